//! The state file of `serve`: a header line and a line of JSON, as in a snapshot, but compressed with gzip.

use std::fs::{self, File};
use std::io::{self, BufReader, BufWriter, ErrorKind, Read};
use std::path::{Path, PathBuf};
use std::time::Duration;

use flate2::Compression;
use flate2::read::GzDecoder;
use flate2::write::GzEncoder;
use tempfile::NamedTempFile;

use super::destination::{replace, resolve, unwritable};
use super::format::Header;
use super::lock::take_turn;
use super::serve_state::{NAME, ServeState, VERSION};
use super::{FileError, Flag, LIMIT_GIB, Unreadable};

/// A server that is stopping keeps its lock while it ends its posts and saves.
const PATIENCE: Duration = Duration::from_secs(10);

/// A file that no other process writes while this lives.
pub(crate) struct ServeStateFile {
    path: PathBuf,
    _turn: File,
}

pub(crate) enum Loaded {
    Nothing,
    Contents(Box<ServeState>),
    /// It is ours, and could not be read. Left in its place, it would keep every later start from remembering.
    SetAside {
        why: String,
        now_at: PathBuf,
    },
}

impl ServeStateFile {
    /// A file that is foreign, newer or in use is an error, and is left as it is. Under a name that we chose, none
    /// is foreign.
    pub fn open(path: &Path, is_our_name: bool) -> Result<(Self, Loaded), FileError> {
        let Some(turn) = take_turn(path, PATIENCE)? else {
            let fix = "Give each server a --state file of its own";
            return Err(FileError::new(path, "another process holds its lock", fix));
        };
        let file = Self { path: resolve(path, Flag::State)?, _turn: turn };
        let recalled = file.read(is_our_name)?;
        file.draft().map_err(|error| unwritable(path, Flag::State, &error))?;
        Ok((file, recalled))
    }

    pub fn write(&self, contents: &ServeState) -> Result<(), FileError> {
        let write = |file: &File| {
            let mut out = BufWriter::new(GzEncoder::new(file, Compression::fast()));
            contents.write(&mut out)?;
            out.into_inner()?.try_finish()
        };
        let written = self.draft().and_then(|draft| replace(&self.path, draft, write));
        written.map_err(|error| unwritable(&self.path, Flag::State, &error))
    }

    fn read(&self, is_our_name: bool) -> Result<Loaded, FileError> {
        let refusal = |cause: String, fix| FileError::new(&self.path, cause, fix);
        let file = match File::open(&self.path) {
            Ok(file) if file.metadata().is_ok_and(|metadata| metadata.len() == 0) => {
                return Ok(Loaded::Nothing);
            }
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Loaded::Nothing),
            opened => {
                opened.map_err(|error| Unreadable::Io(error).explain(&self.path, Flag::State))?
            }
        };
        let mut input = BufReader::new(GzDecoder::new(file).take(LIMIT_GIB << 30));
        match Header::version_of(NAME, &mut input) {
            Some(VERSION) => {}
            Some(other) => {
                let cause = format!(
                    "it is in version {other} of its format, and this lagprobe reads up to {VERSION}"
                );
                return Err(refusal(cause, "Upgrade lagprobe; the file is left as it is"));
            }
            None if is_our_name => return self.set_aside("it has no header".into()),
            None => {
                return Err(refusal(
                    "it is not a state file of serve".into(),
                    "It is left as it is. Give --state another path",
                ));
            }
        }
        ServeState::read(input)
            .map(|it| Loaded::Contents(it.into()))
            .or_else(|why| self.set_aside(why))
    }

    fn set_aside(&self, why: String) -> Result<Loaded, FileError> {
        let now_at = self.beside(".damaged");
        fs::rename(&self.path, &now_at)
            .map_err(|error| unwritable(&self.path, Flag::State, &error))?;
        Ok(Loaded::SetAside { why, now_at })
    }

    /// It always has the same name, so drafts do not pile up however often the process is killed.
    fn draft(&self) -> io::Result<NamedTempFile> {
        let path = std::path::absolute(self.beside(".draft"))?;
        // If this fails, so does the next step.
        let _ = fs::remove_file(&path);
        let (folder, name) =
            path.parent().zip(path.file_name()).ok_or(ErrorKind::InvalidFilename)?;
        tempfile::Builder::new().prefix(name).rand_bytes(0).tempfile_in(folder)
    }

    fn beside(&self, suffix: &str) -> PathBuf {
        let mut path = self.path.clone();
        path.as_mut_os_string().push(suffix);
        path
    }
}
