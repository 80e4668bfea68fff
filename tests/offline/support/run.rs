//! One run of the executable, in an empty environment and a directory of its own.

use std::fs::{self, File};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::thread::sleep;
use std::time::{Duration, Instant};

use tempfile::TempDir;

use super::server::Server;
use super::terminal::Terminal;
use super::{Report, USER, assert_holds, login_module};
use crate::sim::{Authority, Identity, Sim};

/// Far beyond any honest run, however loaded the machine. It turns a hang into a failure.
const WATCHDOG: Duration = Duration::from_secs(90);
/// Under this cap on address space, in KiB, allocating for a hostile length aborts the program
/// where it would otherwise go unnoticed. macOS does not let it be set.
///
/// The stack is smaller than a thread's 2 MiB, so `watch` and `serve` can collect whatever any test does.
const LIMIT_MEMORY_AND_RUN: &str =
    r#"ulimit -v "${MEMORY_KIB:-1048576}" 2>/dev/null; ulimit -s 1536; exec "$0" "$@""#;

#[must_use]
pub struct Invocation {
    command: Command,
    directory: TempDir,
}

#[derive(Debug)]
pub struct Output {
    /// `None` if a signal ended the program.
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

/// `lagprobe` with these arguments, split at spaces.
pub fn lagprobe(arguments: &str) -> Invocation {
    lagprobe_as(env!("CARGO_BIN_EXE_lagprobe"), arguments)
}

/// The same, through a link to it.
pub fn lagprobe_as(program: &str, arguments: &str) -> Invocation {
    let directory = tempfile::tempdir().unwrap();
    let mut command = Command::new("/bin/sh");
    command.args(["-c", LIMIT_MEMORY_AND_RUN, program]);
    command.env_clear().current_dir(&directory).stdin(Stdio::null());
    Invocation { command, directory }.args(arguments)
}

/// A subcommand and its arguments, bootstrapping from broker 1.
pub fn at(sim: &Sim, arguments: &str) -> Invocation {
    lagprobe(arguments).arg("-b").arg(&sim.bootstrap())
}

pub fn lag(sim: &Sim) -> Invocation {
    at(sim, "lag")
}

/// The lines of a properties file for a PLAIN login as [`USER`].
pub fn plain_login_properties(password: &str) -> String {
    format!(
        "security.protocol=SASL_PLAINTEXT\nsasl.mechanism=PLAIN\nsasl.username={USER}\nsasl.password={password}"
    )
}

impl Invocation {
    /// Split at spaces.
    pub fn args(mut self, arguments: &str) -> Self {
        self.command.args(arguments.split_whitespace());
        self
    }

    pub fn arg(mut self, argument: &str) -> Self {
        self.command.arg(argument);
        self
    }

    pub fn path(mut self, path: impl AsRef<Path>) -> Self {
        self.command.arg(path.as_ref());
        self
    }

    pub fn env(mut self, name: &str, value: &str) -> Self {
        self.command.env(name, value);
        self
    }

    pub fn property(self, key: &str, value: &str) -> Self {
        self.arg("-X").arg(&format!("{key}={value}"))
    }

    /// Writes a file into the working directory.
    pub fn file(self, name: &str, contents: impl AsRef<[u8]>) -> Self {
        let path = self.directory.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, contents).unwrap();
        self
    }

    /// Writes `client.properties` and passes it with `-F`.
    pub fn properties_file(self, contents: &str) -> Self {
        self.file("client.properties", contents).args("-F client.properties")
    }

    /// SASL_PLAINTEXT with these credentials.
    pub fn login(self, mechanism: &str, user: &str, password: &str) -> Self {
        self.property("security.protocol", "SASL_PLAINTEXT")
            .property("sasl.mechanism", mechanism)
            .property("sasl.jaas.config", &login_module(mechanism, user, password))
    }

    /// SSL, trusting these certificates.
    pub fn trusting(self, pem: &str) -> Self {
        self.file("ca.pem", pem)
            .property("security.protocol", "SSL")
            .property("ssl.truststore.type", "PEM")
            .property("ssl.truststore.location", "ca.pem")
    }

    /// SASL_SSL as [`USER`], trusting this authority.
    pub fn login_over_tls(self, ca: &Authority, mechanism: &str, password: &str) -> Self {
        let run = self.trusting(&ca.pem()).login(mechanism, USER, password);
        run.property("security.protocol", "SASL_SSL")
    }

    /// With this client certificate, in the key store `client.pem`.
    pub fn showing(self, identity: &Identity) -> Self {
        self.file("client.pem", identity.key_store_pem())
            .property("ssl.keystore.type", "PEM")
            .property("ssl.keystore.location", "client.pem")
    }

    /// Lowers the cap on address space.
    pub fn within_megabytes(self, megabytes: u64) -> Self {
        self.env("MEMORY_KIB", &(megabytes * 1_000_000 / 1024).to_string())
    }

    /// A deadline so far off that a run which waits for it meets the watchdog instead.
    pub fn without_deadline(self) -> Self {
        self.args("--timeout 1h")
    }

    /// For a run that has to wait for its deadline: short, yet enough for the healthy brokers.
    pub fn with_short_deadline(self) -> Self {
        self.args("--timeout 4s")
    }

    pub fn run(mut self) -> Output {
        let path = self.directory.path().join("stdout");
        let output = self.wait(File::create(&path).unwrap().into());
        Output { stdout: fs::read_to_string(path).unwrap(), ..output }
    }

    /// For `serve`. It returns once the program listens.
    pub fn start(mut self) -> Server {
        Server::start(&mut self.command, self.directory)
    }

    pub fn start_with_tls(mut self) -> Server {
        Server::announcing(
            "listening on https://",
            self.command.args(["--listen", "127.0.0.1:0"]),
            self.directory,
        )
    }

    pub fn json(self) -> Report {
        Report::parse(self.args("--format json").run())
    }

    /// With standard output on a terminal of this width.
    pub fn run_on_terminal(mut self, columns: u16) -> Output {
        let (terminal, stdout) = Terminal::open(columns);
        self.command.env("TERM", "xterm-256color");
        let output = self.wait(stdout.into());
        drop(self);
        Output { stdout: terminal.contents(), ..output }
    }

    /// As a shell starts a job: in a process group of its own, reading and writing this terminal.
    #[cfg_attr(not(feature = "watch"), expect(dead_code))]
    pub fn spawn_as_job(&mut self, terminal: &File) -> Child {
        let [stdin, stdout] = [(); 2].map(|()| terminal.try_clone().unwrap());
        self.command.process_group(0).stdin(stdin).stdout(stdout).spawn().unwrap()
    }

    /// With standard output going here.
    pub fn run_into(mut self, stdout: impl Into<Stdio>) -> Output {
        self.wait(stdout.into())
    }

    fn wait(&mut self, stdout: Stdio) -> Output {
        let path = self.directory.path().join("stderr");
        self.command.stdout(stdout).stderr(File::create(&path).unwrap());
        let (mut child, started) = (self.command.spawn().unwrap(), Instant::now());
        while child.try_wait().unwrap().is_none() && started.elapsed() < WATCHDOG {
            sleep(Duration::from_millis(2));
        }
        child.kill().unwrap();
        let status = child.wait().unwrap().code();
        let stderr = fs::read_to_string(path).unwrap();
        let command = &self.command;
        assert!(matches!(status, Some(0..=3)), "{command:?} hung or died ({status:?}): {stderr}");
        assert!(!stderr.contains("panicked"), "{command:?}: {stderr}");
        Output { status, stdout: String::new(), stderr }
    }
}

impl Output {
    #[track_caller]
    pub fn exits(self, status: i32) -> Self {
        assert_eq!(self.status, Some(status), "{}\n{}", self.stdout, self.stderr);
        self
    }

    /// Asserts that standard error holds each of these.
    #[track_caller]
    pub fn says(self, facts: &[&str]) -> Self {
        assert_holds(&self.stderr, facts);
        self
    }

    #[track_caller]
    pub fn hides(&self, secret: &str) {
        assert!(!self.stdout.contains(secret) && !self.stderr.contains(secret), "{self:#?}");
    }

    /// Asserts that lines of standard output with these words among theirs come in this order.
    #[track_caller]
    pub fn shows(self, rows: &[&str]) -> Self {
        let mut lines = self.stdout.lines();
        for row in rows {
            let matches = |line: &str| {
                let mut words = line.split_whitespace();
                row.split(' ').all(|wanted| words.any(|word| word == wanted))
            };
            assert!(lines.any(matches), "no {row:?} at its place in:\n{}", self.stdout);
        }
        self
    }
}
