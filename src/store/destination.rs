//! Writing a file whole or not at all.

use std::fs::{self, File, Metadata};
use std::io::{self, BufWriter};
use std::os::unix::fs::{MetadataExt, fchown};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

use super::{FileError, Flag, Stored, format, load_for};
use crate::model::{History, Snapshot};

/// Linux's own limit. It ends a circle of links, which then fails to open.
const MOST_LINKS: usize = 40;

/// A file that may be written: one that is absent, empty or a readable snapshot.
pub(crate) struct Destination {
    path: PathBuf,
    flag: Flag,
}

impl Destination {
    /// For `--save`.
    pub fn open(path: &Path) -> Result<Self, FileError> {
        Self::open_and_load(path, Flag::Save).map(|(destination, _)| destination)
    }

    /// Also gives what the file holds now.
    pub(super) fn open_and_load(
        path: &Path,
        flag: Flag,
    ) -> Result<(Self, Option<Stored>), FileError> {
        let destination = Self { path: resolve(path, flag)?, flag };
        let present = load_for(path, flag)?;
        // Found out now, and not after a long window.
        destination.draft().map_err(|error| destination.unwritable(&error))?;
        Ok((destination, present))
    }

    pub fn write(&self, snapshot: &Snapshot, history: Option<&History>) -> Result<(), FileError> {
        let write = |file: &File| format::write(BufWriter::new(file), snapshot, history);
        self.draft()
            .and_then(|draft| replace(&self.path, draft, write))
            .map_err(|error| self.unwritable(&error))
    }

    /// In the same directory, so that a rename puts it in place in one step.
    fn draft(&self) -> io::Result<NamedTempFile> {
        let directory = self.path.parent().filter(|parent| !parent.as_os_str().is_empty());
        tempfile::Builder::new()
            .prefix(".lagprobe-")
            .tempfile_in(directory.unwrap_or(Path::new(".")))
    }

    fn unwritable(&self, error: &io::Error) -> FileError {
        unwritable(&self.path, self.flag, error)
    }
}

/// Fills the draft, and puts it in the place of the file, with that one's owner and permissions.
pub(super) fn replace(
    path: &Path,
    draft: NamedTempFile,
    write: impl FnOnce(&File) -> io::Result<()>,
) -> io::Result<()> {
    write(draft.as_file())?;
    if let Ok(old) = fs::metadata(path) {
        hand_to_owner(draft.as_file(), &old);
        draft.as_file().set_permissions(old.permissions())?;
    }
    draft.as_file().sync_all()?;
    draft.persist(path)?;
    Ok(())
}

/// A run as root must not take a file from the service that uses it. Others may not give files away, and need not.
pub(super) fn hand_to_owner(file: &File, of: &Metadata) {
    let _ = fchown(file, Some(of.uid()), Some(of.gid()));
}

pub(super) fn unwritable(path: &Path, flag: Flag, error: &io::Error) -> FileError {
    FileError::new(
        path,
        format!("it cannot be written: {}", error.kind()),
        format!("Give {} a path in a directory that exists, is writable and has room", flag.name()),
    )
}

/// The file behind a path, which need not exist yet. Renaming onto a symbolic link would replace the link.
pub(super) fn resolve(path: &Path, flag: Flag) -> Result<PathBuf, FileError> {
    if fs::metadata(path).is_ok_and(|metadata| !metadata.is_file()) {
        return Err(FileError::new(
            path,
            "it is not a regular file",
            format!("Give {} the path of a file", flag.name()),
        ));
    }
    // `canonicalize` gives up on a link whose target does not exist yet.
    let follow = |link: &PathBuf| Some(link.parent()?.join(fs::read_link(link).ok()?));
    let targets = std::iter::successors(Some(path.to_owned()), follow);
    let file = targets.take(MOST_LINKS).last().unwrap_or_default();
    Ok(fs::canonicalize(&file).unwrap_or(file))
}
