//! The process's limit on open files, and noticing when it is reached.

use std::fs::File;
use std::io;

use crate::model::{Cause, LoginFault, says_too_many_open_files};

#[cfg(unix)]
pub(super) fn soft_limit() -> Option<u64> {
    rustix::process::getrlimit(rustix::process::Resource::Nofile).current
}

#[cfg(not(unix))]
pub(super) fn soft_limit() -> Option<u64> {
    None
}

pub(super) fn exhausted(detail: impl ToString) -> Cause {
    Cause::TooManyOpenFiles { detail: detail.to_string(), limit: soft_limit() }
}

/// The error, if this many more files cannot be opened because of a limit.
pub(crate) fn check_free(count: usize) -> io::Result<()> {
    match (0..count).map(|_| File::open("/")).collect::<io::Result<Vec<_>>>() {
        Err(error) if says_too_many_open_files(&error.to_string()) => Err(error),
        _ => Ok(()),
    }
}

/// Gives the true cause of a failure that only shows a lack of file descriptors.
pub(super) fn unmask(cause: Cause) -> Cause {
    match &cause {
        Cause::Io { .. }
        | Cause::NameNotResolved { .. }
        | Cause::Login(LoginFault::TokenUnavailable(_) | LoginFault::Kerberos(_))
            if says_too_many_open_files(&cause.to_string()) =>
        {
            exhausted(cause)
        }
        // A resolver that cannot open /etc/hosts or a socket may just say that the name is unknown.
        Cause::NameNotResolved { .. } => check_free(2).map_or_else(exhausted, |()| cause),
        _ => cause,
    }
}
