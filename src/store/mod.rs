//! Snapshot and state files: reading them with care, and writing them whole or not at all.

mod destination;
mod error;
pub(crate) mod format;
pub(crate) mod forms;
mod integrity;
mod lock;
mod serve_state;
#[cfg(feature = "serve")]
mod serve_state_file;
mod state;
mod unreadable;

use std::io::{BufReader, ErrorKind, Read};
use std::path::Path;

pub(crate) use destination::Destination;
pub(crate) use error::FileError;
use error::Flag;
pub(crate) use format::Stored;
pub(crate) use serve_state::{Posted, ServeState};
#[cfg(feature = "serve")]
pub(crate) use serve_state_file::{Loaded, ServeStateFile};
pub(crate) use state::StateFile;
use unreadable::Unreadable;

use crate::config::InputFile;

const LIMIT_GIB: u64 = 2;

/// For `--from`. `None` if there is no such file or it is empty, as one fresh from `mktemp` is.
pub(crate) fn load(path: &Path) -> Result<Option<Stored>, FileError> {
    load_for(path, Flag::From)
}

fn load_for(path: &Path, flag: Flag) -> Result<Option<Stored>, FileError> {
    read_limited(path).map_err(|why| why.explain(path, flag))
}

fn read_limited(path: &Path) -> Result<Option<Stored>, Unreadable> {
    let limit = LIMIT_GIB << 30;
    let file = match InputFile::open(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
        opened => opened?,
    };
    if file.size()? > limit {
        return Err(Unreadable::TooLarge);
    }
    format::read(BufReader::new(file.take(limit)))
}
