//! Snapshot and state files: reading them with care, and writing them whole or not at all.

mod destination;
pub(crate) mod format;
mod integrity;
mod state;
mod unreadable;

use std::fs::File;
use std::io::{BufReader, ErrorKind, Read};
use std::path::Path;

pub(crate) use destination::Destination;
pub(crate) use format::Stored;
pub(crate) use state::StateFile;
use unreadable::Unreadable;

use crate::config::SettingsError;

const LIMIT_GIB: u64 = 2;

/// `None` if there is no such file or it is empty, as one fresh from `mktemp` is.
pub(crate) fn load(path: &Path) -> Result<Option<Stored>, SettingsError> {
    read_limited(path).map_err(|why| why.explain(path))
}

fn read_limited(path: &Path) -> Result<Option<Stored>, Unreadable> {
    let limit = LIMIT_GIB << 30;
    let file = match File::open(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
        opened => opened?,
    };
    if file.metadata()?.len() > limit {
        return Err(Unreadable::TooLarge);
    }
    format::read(BufReader::new(file.take(limit)))
}
