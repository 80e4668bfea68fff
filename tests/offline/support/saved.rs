//! A snapshot that one run saved, for others to read.

use std::fs;

use tempfile::NamedTempFile;

use super::{Invocation, Output, lagprobe};

pub struct Saved(NamedTempFile);

impl Saved {
    pub fn by(run: Invocation) -> (Self, Output) {
        let file = NamedTempFile::new().unwrap();
        let output = run.arg("--save").path(&file).run();
        (Self(file), output)
    }

    pub fn replay(&self, arguments: &str) -> Invocation {
        lagprobe(arguments).arg("--from").path(&self.0)
    }

    pub fn text(&self) -> String {
        fs::read_to_string(self.0.path()).unwrap()
    }
}
