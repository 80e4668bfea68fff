//! What `serve` remembers across a restart. It is saved on a thread of its own, which no round or request waits for.

use std::fs::DirBuilder;
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Instant;

use tokio::sync::watch;
use tokio::task::spawn_blocking;
use tokio::time::sleep;
use tracing::{info, warn};

use super::state::State;
use crate::config::{SettingsError, shown_path};
use crate::model::printable;
use crate::monitor::Rounds;
use crate::store::{Loaded, Posted, ServeState, ServeStateFile};

/// After a save, wait this many times as long as it took, so a large cluster is saved less often than every round.
const REST: u32 = 20;
const COST: &str = "After a restart, detecting a stall will take the full stall time again, charts will be empty, and the webhook may repeat an alarm or miss a recovery";

pub(crate) enum Location {
    /// The user wants no state.
    Nowhere,
    Given(PathBuf),
    /// Its folder is made if need be. `None` if the environment names none.
    Usual(Option<PathBuf>),
}

/// Without a file, the server still runs.
pub(super) fn load(location: &Location, state: &State) -> (Option<ServeStateFile>, ServeState) {
    let open = |path: &Path, is_our_name| {
        Ok::<_, SettingsError>((
            path.display().to_string(),
            ServeStateFile::open(path, is_our_name)?,
        ))
    };
    let opened = match location {
        Location::Nowhere => return Default::default(),
        Location::Given(path) => open(path, false),
        Location::Usual(Some(path)) => {
            // If this fails, so does the next step.
            let create = |folder| DirBuilder::new().recursive(true).mode(0o700).create(folder);
            let _ = path.parent().map(create);
            open(path, true)
        }
        Location::Usual(None) => Err(SettingsError::invalid(
            "the environment",
            "it has no STATE_DIRECTORY, XDG_STATE_HOME or HOME",
            "Pass --state FILE, or --no-state",
        )),
    };
    state.files.lock().is_state_saved = Some(opened.is_ok());
    let (path, (file, recalled)) = match opened {
        Ok(opened) => opened,
        Err(error) => {
            log_failure(&error);
            return Default::default();
        }
    };
    let remark = match &recalled {
        Loaded::Nothing => String::new(),
        Loaded::Contents(_) => ", and resuming from it".into(),
        Loaded::SetAside { why, now_at } => {
            format!(
                ", starting empty: the file was damaged ({why}), and was moved to {}",
                shown_path(now_at)
            )
        }
    };
    info!("{}", printable(&format!("keeping state in {path}{remark}")));
    (Some(file), if let Loaded::Contents(saved) = recalled { *saved } else { Default::default() })
}

fn log_failure(error: &impl ToString) {
    warn!("no state is kept: {}. {COST}", printable(&error.to_string()));
}

pub(super) struct Saver {
    pub file: Arc<ServeStateFile>,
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
                // An unsaved post would be repeated after a restart, so save at once.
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
            let saved = round.to_save(posted);
            // It is far larger than what is saved of it.
            drop(round);
            file.write(&saved)
        });
        let Ok(outcome) = written.await else { return };
        let was_saved = self.state.files.lock().is_state_saved.replace(outcome.is_ok());
        match (was_saved, outcome) {
            (Some(true), Err(error)) => log_failure(&error),
            (Some(false), Ok(())) => info!("state is kept again"),
            _ => {}
        }
    }
}
