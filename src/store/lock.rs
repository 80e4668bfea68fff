//! Taking turns at a state file.

use std::fs::{File, TryLockError};
use std::io::{self, ErrorKind};
use std::path::Path;
use std::thread::sleep;
use std::time::{Duration, Instant};

use super::destination::{hand_to_owner, resolve};
use super::{FileError, Flag};

const POLL: Duration = Duration::from_millis(20);

/// The lock is held until the file is dropped. `None` if another process keeps it.
pub(super) fn take_turn(path: &Path, patience: Duration) -> Result<Option<File>, FileError> {
    // The state file itself is replaced on every write, so a lock on it would not last.
    let mut name = resolve(path, Flag::State)?;
    name.as_mut_os_string().push(".lock");
    // Opening a named pipe would wait for ever for a reader.
    if name.metadata().is_ok_and(|metadata| !metadata.is_file()) {
        return Err(FileError::new(
            &name,
            "it is not a regular file, so it cannot be the state file's lock",
            "Move it away, or give --state another path",
        ));
    }
    let unusable = |error: io::Error| {
        FileError::new(
            &name,
            format!("it cannot be locked: {error}"),
            "Give --state a path in a writable directory",
        )
    };
    let file = open(&name, path).map_err(unusable)?;
    let started = Instant::now();
    loop {
        match file.try_lock() {
            Ok(()) => return Ok(Some(file)),
            Err(TryLockError::Error(error)) => return Err(unusable(error)),
            Err(TryLockError::WouldBlock) if started.elapsed() >= patience => return Ok(None),
            Err(TryLockError::WouldBlock) => sleep(POLL),
        }
    }
}

fn open(lock: &Path, state: &Path) -> io::Result<File> {
    match File::create_new(lock) {
        Ok(file) => {
            state.metadata().iter().for_each(|state| hand_to_owner(&file, state));
            Ok(file)
        }
        // NFS locks only a file that is open for writing. Elsewhere, one that root left can be locked as it is.
        Err(error) if error.kind() == ErrorKind::AlreadyExists => {
            File::options().append(true).open(lock).or_else(|_| File::open(lock))
        }
        Err(error) => Err(error),
    }
}
