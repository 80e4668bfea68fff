//! A history that is kept between runs, which take turns to update it.

use std::fs::File;
use std::path::Path;
use std::time::Duration;

use super::destination::Destination;
use super::lock::take_turn;
use super::{FileError, Flag};
use crate::model::{History, Snapshot};

const PATIENCE: Duration = Duration::from_secs(1);

/// The turn lasts from reading to writing, since runs that overlap could record a commit as going backwards.
pub(crate) struct StateFile {
    destination: Destination,
    history: Option<History>,
    /// `None` if another run keeps it. This one then uses the history, and leaves the writing to the other.
    turn: Option<File>,
}

impl StateFile {
    pub fn open(path: &Path) -> Result<Self, FileError> {
        let turn = take_turn(path, PATIENCE)?;
        let (destination, stored) = Destination::open_and_load(path, Flag::State)?;
        Ok(Self { destination, history: stored.and_then(|stored| stored.history), turn })
    }

    pub fn take_history(&mut self) -> History {
        self.history.take().unwrap_or_default()
    }

    /// `false` if it was left to the run that holds the lock.
    pub fn write(&self, snapshot: &Snapshot, history: Option<&History>) -> Result<bool, FileError> {
        if self.turn.is_none() {
            return Ok(false);
        }
        self.destination.write(snapshot, history).map(|()| true)
    }
}
