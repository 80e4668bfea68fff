//! Writing a file whole or not at all.

use std::fs;
use std::io::{self, BufWriter};
use std::path::{Path, PathBuf};

use super::{Stored, format, load};
use crate::config::SettingsError;
use crate::model::{History, Snapshot};

/// Linux's own limit. It ends a circle of links, which then fails to open.
const MOST_LINKS: usize = 40;

/// A file that may be written: one that is absent, empty or a readable snapshot.
pub(crate) struct Destination {
    path: PathBuf,
}

impl Destination {
    /// Also gives what the file holds now.
    pub fn open(path: &Path) -> Result<(Self, Option<Stored>), SettingsError> {
        let destination = Self { path: resolve(path)? };
        let present = load(path)?;
        // Found out now, and not after a long window.
        destination.draft().map_err(|error| destination.unwritable(&error))?;
        Ok((destination, present))
    }

    pub fn write(
        &self,
        snapshot: &Snapshot,
        history: Option<&History>,
    ) -> Result<(), SettingsError> {
        let write = || -> io::Result<()> {
            let draft = self.draft()?;
            format::write(BufWriter::new(draft.as_file()), snapshot, history)?;
            if let Ok(old) = fs::metadata(&self.path) {
                draft.as_file().set_permissions(old.permissions())?;
            }
            draft.as_file().sync_all()?;
            draft.persist(&self.path)?;
            Ok(())
        };
        write().map_err(|error| self.unwritable(&error))
    }

    /// In the same directory, so that a rename puts it in place in one step.
    fn draft(&self) -> io::Result<tempfile::NamedTempFile> {
        let directory = self.path.parent().filter(|parent| !parent.as_os_str().is_empty());
        tempfile::Builder::new()
            .prefix(".lagprobe-")
            .tempfile_in(directory.unwrap_or(Path::new(".")))
    }

    fn unwritable(&self, error: &io::Error) -> SettingsError {
        SettingsError::invalid(
            self.path.display(),
            format!("it cannot be written: {}", error.kind()),
            "Check that its directory exists, is writable and has room",
        )
    }
}

/// The file behind a path, which need not exist yet. Renaming onto a symbolic link would replace the link.
pub(super) fn resolve(path: &Path) -> Result<PathBuf, SettingsError> {
    if fs::metadata(path).is_ok_and(|metadata| !metadata.is_file()) {
        return Err(SettingsError::invalid(
            path.display(),
            "it is not a regular file",
            "Give the path of a file",
        ));
    }
    // `canonicalize` gives up on a link whose target does not exist yet.
    let follow = |link: &PathBuf| Some(link.parent()?.join(fs::read_link(link).ok()?));
    let targets = std::iter::successors(Some(path.to_owned()), follow);
    let file = targets.take(MOST_LINKS).last().unwrap_or_default();
    Ok(fs::canonicalize(&file).unwrap_or(file))
}
