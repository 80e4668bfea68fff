//! A secret is planted in every position where one could be typed by mistake, and every output is searched for it.

mod arguments;
#[cfg(feature = "serve")]
mod serve;
mod settings;

use std::fs;

use crate::support::Invocation;

const SECRET: &str = "Zq7pLanted9";

/// Secrets whose form gives them away, so that they are hidden even where a name belongs.
fn unmistakable() -> [String; 5] {
    [
        format!("sasl.password={SECRET}"),
        format!("password={SECRET}"),
        format!("http://127.0.0.1:1/hooks/T0/{SECRET}{SECRET}"),
        format!("eyJhbGciOiJub25lIn0.{SECRET}.{SECRET}"),
        format!("-----BEGIN PRIVATE KEY----- {SECRET} -----END PRIVATE KEY-----"),
    ]
}

/// A password, and a key in base64. Where a name belongs, nothing tells them from one.
fn bare() -> [String; 2] {
    [SECRET.into(), format!("/{SECRET}/K7MDENG+bPxRfiCY")]
}

/// All that the run prints, and all that it stores in the file after `flag`.
fn outputs(run: Invocation, flag: &str) -> String {
    let directory = tempfile::tempdir().unwrap();
    let file = directory.path().join("stored");
    let output = run.arg(flag).path(&file).run();
    [output.stdout, output.stderr, fs::read_to_string(file).unwrap_or_default()].concat()
}

/// Collects every leak, so that one run of the test shows them all.
#[derive(Default)]
struct Leaks(Vec<String>);

impl Leaks {
    fn search(&mut self, position: &str, output: &str) {
        let secret = SECRET.to_lowercase();
        let line = output.lines().find(|line| line.to_lowercase().contains(&secret));
        self.0.extend(line.map(|line| format!("{position}\n    {line:.300}")));
    }

    #[track_caller]
    fn assert_none(self) {
        assert!(self.0.is_empty(), "{}", self.0.join("\n"));
    }
}
