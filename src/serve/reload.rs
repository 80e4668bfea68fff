//! Reading the rules again, on SIGHUP and when their file changes.

use std::convert::Infallible;
use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use tokio::signal::unix::Signal;
use tokio::task::spawn_blocking;
use tokio::time::sleep;
use tracing::{info, warn};

use super::state::State;
use crate::config::{SettingsError, shown_path};
use crate::model::{Policy, counted, printable};
use crate::monitor::Monitor;

const LOOK_EVERY: Duration = Duration::from_secs(1);

pub(crate) struct RulesFile {
    path: PathBuf,
    /// Of the file as it was before it was first read.
    first_stamp: Stamp,
    read: Box<dyn Fn() -> Result<Policy, SettingsError> + Send + Sync>,
}

/// It changes with a regular file's contents. The inode shows a file or link that was swapped for an older one.
type Stamp = Option<(u64, u64, i64, i64)>;

impl RulesFile {
    pub fn new(
        path: PathBuf,
        read: impl Fn() -> Result<Policy, SettingsError> + Send + Sync + 'static,
    ) -> Self {
        let file = Self { path, first_stamp: None, read: Box::new(read) };
        Self { first_stamp: file.stamp(), ..file }
    }

    fn stamp(&self) -> Stamp {
        let file = self.path.metadata().ok().filter(|metadata| metadata.is_file())?;
        Some((file.ino(), file.size(), file.ctime(), file.ctime_nsec()))
    }
}

pub(super) async fn follow(
    file: Option<RulesFile>,
    mut hangups: Signal,
    monitor: &Monitor,
    state: &State,
) -> Infallible {
    let Some(file) = file.map(Arc::new) else {
        while hangups.recv().await.is_some() {
            info!("there is no --rules file to read again, so SIGHUP does nothing");
        }
        return std::future::pending().await;
    };
    state.files.lock().are_rules_current = Some(true);
    let (mut loaded, mut seen) = (file.first_stamp, file.first_stamp);
    loop {
        let is_asked = tokio::select! {
            Some(()) = hangups.recv() => true,
            () = sleep(LOOK_EVERY) => false,
        };
        let before =
            std::mem::replace(&mut seen, off_thread(&file, RulesFile::stamp).await.flatten());
        // A file that is still changing may be half written.
        if !is_asked && (seen == loaded || seen != before) {
            continue;
        }
        loaded = seen;
        let Some(outcome) = off_thread(&file, |file| (file.read)()).await else { continue };
        state.files.lock().are_rules_current = Some(outcome.is_ok());
        match outcome {
            Ok(policy) => {
                let (rules, path) = (counted(policy.rules.len(), "rule"), shown_path(&file.path));
                monitor.set_policy(policy);
                info!("read {rules} from {}", printable(&path));
            }
            Err(error) => {
                warn!("the earlier rules still apply: {}", printable(&error.to_string()))
            }
        }
    }
}

/// The file may be on a slow disk.
async fn off_thread<T: Send + 'static>(
    file: &Arc<RulesFile>,
    work: fn(&RulesFile) -> T,
) -> Option<T> {
    let file = file.clone();
    spawn_blocking(move || work(&file)).await.ok()
}
