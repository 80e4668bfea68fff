//! A history that is kept between runs, which take turns to update it.

use std::fs::{File, TryLockError};
use std::io;
use std::path::Path;
use std::thread::sleep;
use std::time::{Duration, Instant};

use super::destination::{Destination, resolve};
use crate::config::SettingsError;
use crate::model::{History, Snapshot};

const PATIENCE: Duration = Duration::from_secs(1);
const POLL: Duration = Duration::from_millis(20);

/// The turn lasts from reading to writing, since runs that overlap could record a commit as going backwards.
pub(crate) struct StateFile {
    destination: Destination,
    history: Option<History>,
    /// `None` if another run keeps it. This one then uses the history, and leaves the writing to the other.
    turn: Option<File>,
}

impl StateFile {
    pub fn open(path: &Path) -> Result<Self, SettingsError> {
        let turn = take_turn(path)?;
        let (destination, stored) = Destination::open(path)?;
        Ok(Self { destination, history: stored.and_then(|stored| stored.history), turn })
    }

    pub fn take_history(&mut self) -> History {
        self.history.take().unwrap_or_default()
    }

    pub fn write(
        &self,
        snapshot: &Snapshot,
        history: Option<&History>,
    ) -> Result<(), SettingsError> {
        if self.turn.is_some() { self.destination.write(snapshot, history) } else { Ok(()) }
    }
}

fn take_turn(path: &Path) -> Result<Option<File>, SettingsError> {
    // The state file itself is replaced on every write, so a lock on it would not last.
    let mut name = resolve(path)?.into_os_string();
    name.push(".lock");
    let unusable = |error: io::Error| {
        SettingsError::invalid(
            name.display(),
            format!("it cannot be locked: {error}"),
            "Keep the state file in a writable directory",
        )
    };
    let file = File::options().create(true).append(true).open(&name).map_err(unusable)?;
    let started = Instant::now();
    loop {
        match file.try_lock() {
            Ok(()) => return Ok(Some(file)),
            Err(TryLockError::Error(error)) => return Err(unusable(error)),
            Err(TryLockError::WouldBlock) if started.elapsed() >= PATIENCE => return Ok(None),
            Err(TryLockError::WouldBlock) => sleep(POLL),
        }
    }
}
