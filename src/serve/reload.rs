//! Reading files again, on SIGHUP and when they change.

use std::convert::Infallible;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use tokio::sync::watch;
use tokio::task::spawn_blocking;
use tokio::time::sleep;
use tracing::{info, warn};

use crate::config::{SettingsError, shown_path};
use crate::model::{listed, printable};

const LOOK_EVERY: Duration = Duration::from_secs(1);

type Reader<T> = dyn Fn() -> Result<T, SettingsError> + Send + Sync;

/// A value that is read from files. If they turn bad, the last good value stays.
pub(crate) struct Reloaded<T> {
    paths: Vec<PathBuf>,
    /// Of the files as they were before they were first read.
    first_stamps: Vec<Stamp>,
    read: Box<Reader<T>>,
    value: watch::Sender<T>,
}

/// It changes with a regular file's contents. The inode shows a file or link that was swapped for an older one.
type Stamp = Option<(u64, u64, i64, i64)>;

fn stamps(paths: &[PathBuf]) -> Vec<Stamp> {
    let stamp = |path: &Path| {
        let file = path.metadata().ok().filter(|metadata| metadata.is_file())?;
        Some((file.ino(), file.size(), file.ctime(), file.ctime_nsec()))
    };
    paths.iter().map(|path| stamp(path)).collect()
}

impl<T: Clone + Send + Sync + 'static> Reloaded<T> {
    pub fn new(
        paths: Vec<PathBuf>,
        read: impl Fn() -> Result<T, SettingsError> + Send + Sync + 'static,
    ) -> Result<Arc<Self>, SettingsError> {
        let first_stamps = stamps(&paths);
        Ok(Arc::new(Self {
            paths,
            first_stamps,
            value: watch::Sender::new(read()?),
            read: Box::new(read),
        }))
    }

    pub fn get(&self) -> T {
        self.value.borrow().clone()
    }

    pub(super) fn has_files(&self) -> bool {
        !self.paths.is_empty()
    }

    /// `noun` is for the log. `on_read` is given each new value, or `None` where the files could not be used.
    pub(super) async fn follow(
        self: Arc<Self>,
        noun: &str,
        mut hangups: watch::Receiver<()>,
        on_read: impl Fn(Option<&T>),
    ) -> Infallible {
        let (mut loaded, mut seen) = (self.first_stamps.clone(), self.first_stamps.clone());
        loop {
            let is_asked = tokio::select! {
                Ok(()) = hangups.changed() => true,
                () = sleep(LOOK_EVERY) => false,
            };
            let before = std::mem::replace(
                &mut seen,
                self.off_thread(|it| stamps(&it.paths)).await.unwrap_or_default(),
            );
            // A file that is still changing may be half written.
            if !is_asked && (seen == loaded || seen != before) {
                continue;
            }
            loaded.clone_from(&seen);
            let Some(outcome) = self.off_thread(|it| (it.read)()).await else { continue };
            on_read(outcome.as_ref().ok());
            match outcome {
                Ok(value) => {
                    self.value.send_replace(value);
                    info!(
                        "read the {noun} again from {}",
                        printable(&listed(self.paths.iter().map(|it| shown_path(it))))
                    );
                }
                Err(error) => {
                    warn!("still using the earlier {noun}: {}", printable(&error.to_string()))
                }
            }
        }
    }

    /// The files may be on a slow disk.
    async fn off_thread<R: Send + 'static>(self: &Arc<Self>, work: fn(&Self) -> R) -> Option<R> {
        let this = self.clone();
        spawn_blocking(move || work(&this)).await.ok()
    }
}
