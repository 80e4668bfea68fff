//! Why a file does not load, and what to do about it.

use std::io;
use std::path::Path;

use serde_json::error::Category;

use super::format::VERSION;
use super::{FileError, Flag, LIMIT_GIB};

pub(crate) enum Unreadable {
    Io(io::Error),
    TooLarge,
    Utf16,
    Gzip,
    NotASnapshot,
    OtherVersion(u32),
    CutShort,
    Damaged(String),
}

impl Unreadable {
    pub(super) fn explain(self, path: &Path, flag: Flag) -> FileError {
        // A foreign file may be precious, so only one that lagprobe wrote is ever to be removed.
        let (if_foreign, if_broken) = match flag {
            Flag::From => {
                ("Give --from a file that --save wrote", "Copy it again, or have it saved again")
            }
            Flag::Save => (
                "It is left as it is. Give --save another path",
                "It is left as it is. Give --save another path, or remove this broken snapshot",
            ),
            Flag::State => (
                "It is left as it is. Give --state another path",
                "It is left as it is. Remove it to start a new history, or give --state another path",
            ),
        };
        let for_reading = |fix| if matches!(flag, Flag::From) { fix } else { if_foreign };
        let (cause, fix) = match self {
            Self::Io(error) => {
                (format!("it cannot be read: {error}"), "Check the path and its permissions")
            }
            Self::TooLarge => (
                format!("it is larger than the limit of {LIMIT_GIB} GiB"),
                for_reading("Save fewer groups, with -g or --group-regex"),
            ),
            Self::Utf16 => (
                "it is in UTF-16".into(),
                for_reading("Convert it back to UTF-8, or copy the original as it is"),
            ),
            Self::Gzip => ("it is compressed with gzip".into(), for_reading("Unpack it first")),
            Self::NotASnapshot => {
                ("it is not a snapshot, as --save and check --state write them".into(), if_foreign)
            }
            Self::OtherVersion(other) => (
                format!(
                    "it is in version {other} of the snapshot format, and this lagprobe reads up to {VERSION}"
                ),
                "Upgrade lagprobe; the file is left as it is",
            ),
            Self::CutShort => ("it is cut short".into(), if_broken),
            Self::Damaged(what) => (format!("it is damaged: {what}"), if_broken),
        };
        FileError::new(path, cause, fix)
    }
}

impl From<io::Error> for Unreadable {
    fn from(error: io::Error) -> Self {
        Self::Io(error)
    }
}

impl From<serde_json::Error> for Unreadable {
    fn from(error: serde_json::Error) -> Self {
        match error.classify() {
            Category::Io => Self::Io(error.into()),
            Category::Eof => Self::CutShort,
            Category::Syntax | Category::Data => Self::Damaged(error.to_string()),
        }
    }
}
