//! Headless Chromium, driven over WebDriver.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpStream;
use std::process::{Child, Command, Stdio};

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::support::server::{PATIENCE, Response, eventually};

/// WebDriver's codes for keys that have no character.
pub const DOWN: &str = "\u{e015}";
pub const ENTER: &str = "\u{e007}";
pub const ESCAPE: &str = "\u{e00c}";
pub const LEFT: &str = "\u{e012}";

pub struct Browser {
    driver: Child,
    port: u16,
    session: String,
    _home: TempDir,
}

impl Browser {
    /// It can reach nothing but 127.0.0.1.
    pub fn start() -> Self {
        let home = tempfile::tempdir().unwrap();
        let mut driver = Command::new("chromedriver")
            .arg("--port=0")
            .envs([("HOME", home.path()), ("TMPDIR", home.path())])
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()
            .expect("chromedriver is missing: install chromium and chromium-driver");
        let port = BufReader::new(driver.stdout.as_mut().unwrap()).lines().find_map(|line| {
            line.ok()?.split_once("successfully on port ")?.1.strip_suffix('.')?.parse().ok()
        });
        let mut browser = Self { driver, port: port.unwrap(), session: String::new(), _home: home };
        let arguments = [
            "--headless",
            "--no-sandbox", // CI runs as root.
            "--disable-gpu",
            "--disable-dev-shm-usage",
            "--no-proxy-server",
            "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
            "--window-size=1300,900",
        ];
        let wanted = json!({"goog:chromeOptions": {"args": arguments}});
        let session = browser.post("", json!({"capabilities": {"alwaysMatch": wanted}}));
        browser.session = format!("/{}", session["sessionId"].as_str().unwrap());
        browser
    }

    pub fn go(&self, url: &str) {
        self.post("/url", json!({"url": url}));
    }

    /// Follows a link to another view of the page that is open.
    pub fn visit(&self, view: &str) {
        self.value(&format!("location.hash = {}", json!(format!("#/{view}"))));
    }

    pub fn reload(&self) {
        self.post("/refresh", json!({}));
    }

    /// The value of a JavaScript expression, awaited.
    pub fn value(&self, expression: &str) -> Value {
        self.post("/execute/sync", json!({"script": format!("return {expression}"), "args": []}))
    }

    /// A command of Chromium's DevTools protocol.
    pub fn devtools(&self, command: &str, parameters: Value) {
        self.post("/goog/cdp/execute", json!({"cmd": command, "params": parameters}));
    }

    /// Presses a key for each character.
    pub fn press(&self, keys: &str) {
        let strokes = keys.chars().flat_map(|key| {
            ["keyDown", "keyUp"].map(|stroke| json!({"type": stroke, "value": key}))
        });
        let keyboard = json!({"type": "key", "id": "keys", "actions": Vec::from_iter(strokes)});
        self.post("/actions", json!({"actions": [keyboard]}));
    }

    /// Clicks the first link or button that shows this text, once there is one.
    #[track_caller]
    pub fn click(&self, text: &str) {
        let find = format!(
            "[...document.querySelectorAll('a, button')].find(e => e.innerText.includes({}))",
            json!(text)
        );
        self.wait(&find, |found| !found.is_null());
        let found = self.value(&find);
        let id = found.as_object().unwrap().values().next().unwrap().as_str().unwrap();
        self.post(&format!("/element/{id}/click"), json!({}));
    }

    /// What the elements that match show now.
    pub fn texts(&self, selector: &str) -> Value {
        self.value(&texts_of(selector))
    }

    /// Waits until the elements that match show exactly these texts.
    #[track_caller]
    pub fn shows(&self, selector: &str, texts: &[&str]) {
        self.wait(&texts_of(selector), |shown| *shown == json!(texts));
    }

    /// Waits until one of the elements that match shows all of these.
    #[track_caller]
    pub fn mentions(&self, selector: &str, facts: &[&str]) {
        self.wait(&texts_of(selector), |shown| {
            let mut texts = shown.as_array().unwrap().iter().filter_map(Value::as_str);
            texts.any(|text| facts.iter().all(|fact| text.contains(fact)))
        });
    }

    #[track_caller]
    pub fn wait(&self, expression: &str, is_done: impl Fn(&Value) -> bool) {
        eventually(|| match self.value(expression) {
            value if is_done(&value) => Ok(()),
            value => Err(format!("{expression} is {value}")),
        });
    }

    /// Errors since the last call: exceptions, failed requests and breaches of the policy.
    pub fn console(&self) -> Vec<String> {
        let entries = self.post("/se/log", json!({"type": "browser"}));
        entries.as_array().unwrap().iter().map(|entry| entry["message"].to_string()).collect()
    }

    fn post(&self, path: &str, body: Value) -> Value {
        let answer = self.request("POST", path, &body.to_string()).unwrap()["value"].take();
        assert!(answer.get("error").is_none(), "{path} {body}: {}", answer["message"]);
        answer
    }

    fn request(&self, method: &str, path: &str, body: &str) -> std::io::Result<Value> {
        let mut stream = TcpStream::connect(("127.0.0.1", self.port))?;
        stream.set_read_timeout(Some(PATIENCE))?;
        let (session, length) = (&self.session, body.len());
        let head = format!("Host: 127.0.0.1\r\nContent-Length: {length}\r\n");
        let request = format!("{method} /session{session}{path} HTTP/1.1\r\n{head}\r\n{body}");
        stream.write_all(request.as_bytes())?;
        Ok(Response::read(stream)?.json())
    }
}

impl Drop for Browser {
    fn drop(&mut self) {
        if std::thread::panicking() {
            let text = json!({"script": "return document.body.innerText", "args": []}).to_string();
            eprintln!("the page showed: {:?}", self.request("POST", "/execute/sync", &text));
        }
        let _ = self.request("DELETE", "", "");
        let _ = self.driver.kill();
        let _ = self.driver.wait();
    }
}

/// What a person sees of each element, with runs of white space as one space.
fn texts_of(selector: &str) -> String {
    format!(
        r"[...document.querySelectorAll({})].map(e => e.innerText.replace(/\s+/g, ' ').trim())",
        json!(selector)
    )
}
