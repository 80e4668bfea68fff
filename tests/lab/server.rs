//! A running `lagprobe serve`, and a small HTTP client. Shared by the offline and the live tests.

#![allow(dead_code, reason = "the offline and the live tests each use a part")]

use std::collections::BTreeMap;
use std::fmt::Debug;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{SocketAddr, TcpStream};
use std::process::{Child, Command, Stdio};
use std::thread::sleep;
use std::time::{Duration, Instant};

use serde_json::Value;
use tempfile::NamedTempFile;

/// Far beyond any honest wait, however loaded the machine.
pub const PATIENCE: Duration = Duration::from_secs(120);

/// Tries until it works. The last error is shown if it never does.
#[track_caller]
pub fn eventually<T, E: Debug>(mut attempt: impl FnMut() -> Result<T, E>) -> T {
    let started = Instant::now();
    loop {
        match attempt() {
            Ok(value) => return value,
            Err(last) => assert!(started.elapsed() < PATIENCE, "it never happened: {last:?}"),
        }
        sleep(Duration::from_millis(50));
    }
}

/// A program that listens on loopback, and is killed when this is dropped.
pub struct Server {
    pub address: SocketAddr,
    child: Child,
    log: NamedTempFile,
    /// Whatever must last as long as the program, such as its files.
    _kept: Box<dyn Send + Sync>,
}

impl Server {
    /// `command` ends in the arguments of `lagprobe serve`.
    pub fn start(command: &mut Command, kept: impl Send + Sync + 'static) -> Self {
        Self::announcing("listening on http://", command.args(["--listen", "127.0.0.1:0"]), kept)
    }

    /// For any program that writes its address to standard error, after these words.
    pub fn announcing(
        words: &str,
        command: &mut Command,
        kept: impl Send + Sync + 'static,
    ) -> Self {
        let log = NamedTempFile::new().unwrap();
        command.stdin(Stdio::null()).stderr(log.reopen().unwrap());
        let child = command.spawn().unwrap_or_else(|error| panic!("{command:?}: {error}"));
        let mut server = Self { address: ([0; 4], 0).into(), child, log, _kept: Box::new(kept) };
        server.address = eventually(|| {
            let log = server.log();
            assert!(server.is_running(), "{command:?} ended: {}", server.log());
            let address = || log.split_once(words)?.1.split_once([' ', '\n'])?.0.parse().ok();
            address().ok_or_else(|| log.clone())
        });
        server
    }

    pub fn log(&self) -> String {
        String::from_utf8_lossy(&std::fs::read(&self.log).unwrap()).into()
    }

    #[track_caller]
    pub fn await_log(&self, words: &str) {
        eventually(|| Some(self.log()).filter(|log| !log.contains(words)).map_or(Ok(()), Err));
    }

    pub fn is_running(&mut self) -> bool {
        self.child.try_wait().unwrap().is_none()
    }

    /// Such as `TERM`.
    pub fn signal(&self, name: &str) {
        let kill = format!("kill -s {name} {}", self.child.id());
        assert!(Command::new("/bin/sh").args(["-c", &kill]).status().unwrap().success());
    }

    pub fn await_exit(&mut self) -> Option<i32> {
        eventually(|| self.child.try_wait().unwrap().ok_or("it is still running")).code()
    }

    /// Opens a connection, and writes this to it.
    pub fn send(&self, text: &str) -> TcpStream {
        let mut stream = TcpStream::connect(self.address).unwrap();
        stream.set_read_timeout(Some(PATIENCE)).unwrap();
        stream.write_all(text.as_bytes()).unwrap();
        stream
    }

    /// A GET whose reply has not been read yet. `Host` is added unless it is given.
    pub fn ask(&self, path: &str, headers: &[&str]) -> TcpStream {
        let host = format!("Host: {}", self.address);
        let host = (!headers.iter().any(|header| header.starts_with("Host:"))).then_some(&*host);
        let lines: String = headers.iter().chain(&host).map(|line| format!("{line}\r\n")).collect();
        self.send(&format!("GET {path} HTTP/1.1\r\n{lines}\r\n"))
    }

    pub fn get_with(&self, path: &str, headers: &[&str]) -> Response {
        Response::read(self.ask(path, headers)).unwrap()
    }

    pub fn get(&self, path: &str) -> Response {
        self.get_with(path, &[])
    }

    #[track_caller]
    pub fn await_ok(&self, path: &str) {
        eventually(|| match self.get(path).status {
            200 => Ok(()),
            status => Err((path, status)),
        });
    }

    pub fn metrics(&self) -> Metrics {
        let response = self.get("/metrics");
        assert_eq!(response.status, 200, "{}", response.text());
        Metrics::parse(response.text())
    }

    /// The first scrape in which this series has this value.
    #[track_caller]
    pub fn await_metric(&self, series: &str, value: f64) -> Metrics {
        eventually(|| {
            let metrics = self.metrics();
            if metrics.get(series) == Some(value) { Ok(metrics) } else { Err((series, metrics)) }
        })
    }

    /// The first scrape after so many more rounds have ended. The second is the first that surely began later.
    pub fn await_rounds(&self, count: u32) -> Metrics {
        let wanted = self.metrics().rounds() + f64::from(count);
        eventually(|| Some(self.metrics()).filter(|now| now.rounds() >= wanted).ok_or("no round"))
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
        assert!(std::thread::panicking() || !self.log().contains("panicked"), "{}", self.log());
    }
}

pub struct Response {
    pub status: u16,
    /// In lower case.
    pub head: String,
    pub body: Vec<u8>,
}

impl Response {
    /// A body that is cut short is an error.
    pub fn read(stream: impl Read) -> io::Result<Self> {
        let mut stream = BufReader::new(stream);
        let mut head = String::new();
        while stream.read_line(&mut head)? > "\r\n".len() {}
        let status = head.split(' ').nth(1).and_then(|status| status.parse().ok());
        let status = status.ok_or(io::ErrorKind::UnexpectedEof)?;
        let mut response = Self { status, head: head.to_lowercase(), body: Vec::new() };
        if let Some(length) = response.header("content-length") {
            response.body = vec![0; length.parse().unwrap()];
            return stream.read_exact(&mut response.body).map(|()| response);
        }
        loop {
            let mut line = String::new();
            stream.read_line(&mut line)?;
            let length = usize::from_str_radix(line.trim(), 16).map_err(io::Error::other)?;
            let mut chunk = vec![0; length + "\r\n".len()];
            stream.read_exact(&mut chunk)?;
            response.body.extend(&chunk[..length]);
            if length == 0 {
                return Ok(response);
            }
        }
    }

    pub fn header(&self, name: &str) -> Option<&str> {
        self.head.lines().find_map(|line| Some(line.strip_prefix(name)?.strip_prefix(':')?.trim()))
    }

    pub fn text(&self) -> &str {
        str::from_utf8(&self.body).unwrap()
    }

    pub fn json(&self) -> Value {
        serde_json::from_slice(&self.body)
            .unwrap_or_else(|error| panic!("{error}: {}", self.text()))
    }
}

/// Values by series, each written as it is in the scrape.
#[derive(Debug)]
pub struct Metrics(pub BTreeMap<String, f64>);

impl Metrics {
    /// Also checks that no series comes twice, and that no number stands for an unknown.
    pub fn parse(text: &str) -> Self {
        let mut values = BTreeMap::new();
        for line in text.split_terminator('\n').filter(|line| !line.starts_with('#')) {
            let (series, value) = line.rsplit_once(' ').unwrap();
            let value: f64 = value.parse().unwrap();
            assert!(value >= 0.0 && values.insert(series.to_owned(), value).is_none(), "{line}");
        }
        Self(values)
    }

    pub fn get(&self, series: &str) -> Option<f64> {
        self.0.get(series).copied()
    }

    pub fn rounds(&self) -> f64 {
        self.get("lagprobe_rounds_total").unwrap()
    }

    /// Asserts each line, which is a series and its value.
    #[track_caller]
    pub fn has(&self, lines: &str) -> &Self {
        for line in lines.lines().map(str::trim).filter(|line| !line.is_empty()) {
            let (series, value) = line.rsplit_once(' ').unwrap();
            assert_eq!(self.get(series), Some(value.parse().unwrap()), "{series} in {self:#?}");
        }
        self
    }

    /// Asserts that no series holds any of these.
    #[track_caller]
    pub fn lacks(&self, parts: &[&str]) -> &Self {
        let found = self.0.keys().find(|series| parts.iter().any(|part| series.contains(part)));
        assert_eq!(found, None, "in {self:#?}");
        self
    }
}
