//! A client's properties file, and lagprobe run with it.

use std::collections::BTreeMap;
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use serde_json::Value;
use tempfile::NamedTempFile;

use super::lab::script;
use super::outcome::{LAGPROBE, Outcome};
use super::server::Server;

/// The deadline of a run that names none: long, since a loaded machine is not a fault.
pub const TIMEOUT: Duration = Duration::from_secs(60);

#[derive(Clone, Copy, Debug)]
pub enum Listener {
    Plaintext,
    Sasl,
    Tls,
    MutualTls,
    SaslTls,
    /// Advertises ports where only `tap` listens.
    Astray,
}

#[derive(Clone, Copy, Debug)]
pub enum Mechanism {
    Plain,
    Scram256,
    Scram512,
}

#[derive(Clone, Debug)]
pub struct Client {
    properties: BTreeMap<String, String>,
}

impl Client {
    pub(super) fn new(listener: Listener, tls_dir: &Path) -> Self {
        let (address, protocol) = match listener {
            Listener::Plaintext => ("127.0.0.1:19100", "PLAINTEXT"),
            Listener::Sasl => ("127.0.0.1:19101", "SASL_PLAINTEXT"),
            Listener::Tls => ("localhost:19102", "SSL"),
            Listener::MutualTls => ("localhost:19103", "SSL"),
            Listener::SaslTls => ("localhost:19104", "SASL_SSL"),
            Listener::Astray => ("127.0.0.1:19105", "PLAINTEXT"),
        };
        let client = Self::speaking(protocol, address);
        if protocol.ends_with("SSL") { client.trusting(&tls_dir.join("ca.pem")) } else { client }
    }

    /// With no trust store, login or certificate yet.
    pub fn speaking(protocol: &str, address: &str) -> Self {
        Self { properties: BTreeMap::new() }.at(address).set("security.protocol", protocol)
    }

    pub fn trusting(self, pem: &Path) -> Self {
        self.set("ssl.truststore.type", "PEM")
            .set("ssl.truststore.location", &pem.display().to_string())
    }

    /// Presents the key and certificate in this PEM file.
    pub fn showing(self, pem: &Path) -> Self {
        self.set("ssl.keystore.type", "PEM")
            .set("ssl.keystore.location", &pem.display().to_string())
    }

    /// The text of its properties file.
    pub fn properties(&self) -> String {
        self.properties.iter().map(|(key, value)| format!("{key}={value}\n")).collect()
    }

    pub fn set(mut self, key: &str, value: &str) -> Self {
        self.properties.insert(key.into(), value.into());
        self
    }

    pub fn at(self, bootstrap: &str) -> Self {
        self.set("bootstrap.servers", bootstrap)
    }

    /// Logs in as one of the lab's users, with the right password.
    pub fn login(self, mechanism: Mechanism, user: &str) -> Self {
        self.login_with(mechanism, user, &format!("{user}-secret"))
    }

    pub fn login_with(self, mechanism: Mechanism, user: &str, password: &str) -> Self {
        let (name, module) = match mechanism {
            Mechanism::Plain => ("PLAIN", "plain.PlainLoginModule"),
            Mechanism::Scram256 => ("SCRAM-SHA-256", "scram.ScramLoginModule"),
            Mechanism::Scram512 => ("SCRAM-SHA-512", "scram.ScramLoginModule"),
        };
        let jaas = format!(
            r#"org.apache.kafka.common.security.{module} required username="{user}" password="{password}";"#
        );
        self.set("sasl.mechanism", name).set("sasl.jaas.config", &jaas)
    }

    pub fn lag(&self, arguments: &[&str]) -> Outcome {
        self.run("lag", arguments)
    }

    pub fn run(&self, subcommand: &str, arguments: &[&str]) -> Outcome {
        self.complete(Command::new(LAGPROBE).arg(subcommand), arguments)
    }

    /// Starts `serve`, and returns once it listens.
    pub fn serve(&self, arguments: &[&str]) -> Server {
        let file = self.properties_file();
        let mut command = Command::new(LAGPROBE);
        command.env_clear().args(["serve", "--timeout", &format!("{}s", TIMEOUT.as_secs())]);
        Server::start(command.arg("-F").arg(file.path()).args(arguments), file)
    }

    /// Runs `lag` through `tap`, and also returns its counts.
    pub fn tapped_lag(self, arguments: &[&str]) -> (Outcome, Value) {
        let mut tap = Command::new(script("tap"));
        let outcome =
            self.at("127.0.0.1:19106").complete(tap.args(["--", LAGPROBE, "lag"]), arguments);
        let counts = serde_json::from_str(outcome.stderr.lines().last().unwrap()).unwrap();
        (outcome, counts)
    }

    /// Runs a command that ends in lagprobe's subcommand.
    pub fn complete(&self, command: &mut Command, arguments: &[&str]) -> Outcome {
        self.run_with(command, arguments, Outcome::of)
    }

    /// The summary of `commits`, and the lines before it.
    pub fn commits(&self, arguments: &[&str]) -> (Outcome, Vec<Value>) {
        self.run_with(Command::new(LAGPROBE).arg("commits"), arguments, Outcome::of_lines)
    }

    fn properties_file(&self) -> NamedTempFile {
        let file = NamedTempFile::new().unwrap();
        std::fs::write(&file, self.properties()).unwrap();
        file
    }

    fn run_with<T>(
        &self,
        command: &mut Command,
        arguments: &[&str],
        run: fn(&mut Command) -> T,
    ) -> T {
        let file = self.properties_file();
        if !arguments.contains(&"--timeout") {
            command.args(["--timeout", &format!("{}s", TIMEOUT.as_secs())]);
        }
        run(command.arg("-F").arg(file.path()).args(arguments))
    }
}
