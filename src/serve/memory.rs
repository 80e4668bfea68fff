//! What `serve` remembers across a restart. It is saved on a thread of its own, which no round or request waits for.

use std::fs::DirBuilder;
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Instant;

use jiff::Timestamp;
use tokio::sync::watch;
use tokio::task::spawn_blocking;
use tokio::time::sleep;
use tracing::{info, warn};

use super::state::State;
use crate::config::{SettingsError, shown_path};
use crate::model::printable;
use crate::monitor::{Past, Rounds};
use crate::store::{MemoryFile, Posted, Recalled, ServeState};

/// Saving rests for so many times as long as it took, so a large cluster is saved less often than every round.
const REST: u32 = 20;
const COST: &str = "After a restart, stalls will take their full time to show again, charts will be empty, and the webhook may repeat an alarm or miss a recovery";

pub(crate) enum Location {
    /// The user wants no state.
    Nowhere,
    Given(PathBuf),
    /// Its folder is made if need be. `None` if the environment names none.
    Usual(Option<PathBuf>),
}

#[derive(Default)]
pub(super) struct Memory {
    pub past: Past,
    pub posted: Posted,
}

impl Memory {
    pub fn resumed(stored: ServeState, now: Timestamp) -> Self {
        let ServeState { history, series, posted } = stored;
        Self { past: Past { history, series }.resumed(now), posted }
    }

    pub fn into_stored(self) -> ServeState {
        ServeState { history: self.past.history, series: self.past.series, posted: self.posted }
    }
}

/// Without a file, the server runs all the same.
pub(super) fn recall(location: &Location, state: &State) -> (Option<MemoryFile>, Memory) {
    let open = |path: &Path, is_our_name| {
        Ok::<_, SettingsError>((shown_path(path), MemoryFile::open(path, is_our_name)?))
    };
    let opened = match location {
        Location::Nowhere => return Default::default(),
        Location::Given(path) => open(path, false),
        Location::Usual(Some(path)) => {
            // If this fails, so does the next step.
            let _ = path
                .parent()
                .map(|folder| DirBuilder::new().recursive(true).mode(0o700).create(folder));
            open(path, true)
        }
        Location::Usual(None) => Err(SettingsError::invalid(
            "the environment",
            "it has no STATE_DIRECTORY, XDG_STATE_HOME or HOME",
            "Pass --state FILE, or --no-state",
        )),
    };
    state.note(|upkeep| upkeep.is_state_saved = Some(opened.is_ok()));
    let (path, (file, recalled)) = match opened {
        Ok(opened) => opened,
        Err(error) => {
            log_failure(&error);
            return Default::default();
        }
    };
    let (remark, memory) = match recalled {
        Recalled::Nothing => (String::new(), Memory::default()),
        Recalled::Contents(stored) => {
            (", and going on from what it holds".into(), Memory::resumed(*stored, Timestamp::now()))
        }
        Recalled::SetAside { why, now_at } => (
            format!(", afresh: the file was damaged ({why}), and is now {}", shown_path(&now_at)),
            Memory::default(),
        ),
    };
    info!("{}", printable(&format!("keeping state in {path}{remark}")));
    (Some(file), memory)
}

fn log_failure(error: &impl ToString) {
    warn!("no state is kept: {}. {COST}", printable(&error.to_string()));
}

pub(super) struct Saver {
    pub file: Arc<MemoryFile>,
    pub rounds: Rounds,
    pub posted: watch::Receiver<Posted>,
    pub state: Arc<State>,
}

impl Saver {
    /// Saves after each round and each post, and once more when `stop` ends.
    pub async fn run(mut self, stop: impl Future) {
        let mut stop = std::pin::pin!(stop);
        let mut rest = std::time::Duration::ZERO;
        loop {
            let (rounds, posted) = (&mut self.rounds, &mut self.posted);
            let is_last = tokio::select! {
                _ = &mut stop => true,
                // A post that is not remembered would be made again, so it does not wait.
                Ok(()) = posted.changed() => false,
                Ok(()) = async { sleep(rest).await; rounds.changed().await } => false,
            };
            let started = Instant::now();
            self.save().await;
            rest = started.elapsed() * REST;
            if is_last {
                return;
            }
        }
    }

    async fn save(&mut self) {
        let Some(round) = self.rounds.borrow_and_update().clone() else { return };
        let (file, posted) = (self.file.clone(), self.posted.borrow_and_update().clone());
        let written = spawn_blocking(move || {
            let memory = Memory { past: round.past(), posted };
            // It is far larger than what is saved of it.
            drop(round);
            file.write(&memory.into_stored())
        });
        let Ok(outcome) = written.await else { return };
        let was_saved = self.state.note(|upkeep| upkeep.is_state_saved.replace(outcome.is_ok()));
        match (was_saved, outcome) {
            (Some(true), Err(error)) => log_failure(&error),
            (Some(false), Ok(())) => info!("state is kept again"),
            _ => {}
        }
    }
}
