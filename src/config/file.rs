//! Reading a settings, key or certificate file within a size limit.

use std::collections::BTreeMap;
use std::io::Read;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use encoding_rs::{UTF_8, WINDOWS_1252};
use parking_lot::Mutex;

use super::{InputFile, Secret, shown_path};

const LIMIT_MIB: u64 = 4;

type Content = Secret<Vec<u8>>;

/// What came through each pipe, by path and inode. Read again, a pipe would be empty or wait for ever for a writer.
static PIPED: Mutex<BTreeMap<(PathBuf, u64), Content>> = Mutex::new(BTreeMap::new());

/// The error is the cause, worded to follow the file's name.
pub(crate) fn read_limited(path: &Path) -> Result<Content, String> {
    let Some(pipe) = path.metadata().ok().filter(|it| !it.is_file()) else { return read(path) };
    let key = (path.to_owned(), pipe.ino());
    let known = PIPED.lock().get(&key).cloned();
    known.map_or_else(
        || read(path).inspect(|bytes| drop(PIPED.lock().insert(key, bytes.clone()))),
        Ok,
    )
}

fn read(path: &Path) -> Result<Content, String> {
    let limit = LIMIT_MIB << 20;
    let mut bytes = Vec::new();
    let read = InputFile::open(path).and_then(|file| file.take(limit + 1).read_to_end(&mut bytes));
    let bytes = Secret::new(bytes);
    match read {
        Ok(length) if length as u64 > limit => {
            Err(format!("it is larger than the limit of {LIMIT_MIB} MiB"))
        }
        Ok(_) => Ok(bytes),
        Err(error) => Err(format!("it cannot be read: {error}")),
    }
}

pub(crate) fn read_text(path: &Path) -> Result<Secret, String> {
    read_limited(path).map(|bytes| decode(bytes.expose()))
}

/// Text as editors save it: whatever its byte-order mark says, or else UTF-8 or Latin-1.
///
/// A statistical detector is no use here. It takes some Latin-1 passwords for Hebrew or Thai.
pub(crate) fn decode(bytes: &[u8]) -> Secret {
    let unmarked = if str::from_utf8(bytes).is_ok() { UTF_8 } else { WINDOWS_1252 };
    Secret::new(unmarked.decode(bytes).0.into_owned())
}

/// Unlike `str::lines`, it also ends a line at a lone carriage return.
pub(crate) fn lines(text: &str) -> impl Iterator<Item = &str> + Clone {
    text.lines().flat_map(|line| line.split('\r'))
}

/// A line of a file, as the place of a problem.
pub(crate) fn line_of(path: &Path, line: usize) -> String {
    format!("{}, line {line}", shown_path(path))
}

/// A file and the setting that names it, as the place of a problem.
pub(crate) fn named_in(path: &Path, setting: &str) -> String {
    format!("{}, named in {setting}", shown_path(path))
}
