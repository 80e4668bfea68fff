//! Faults in the settings, files and credentials on this host.

use std::fmt;

/// A fault on our side, described by the code that met it. None of its text may hold a secret.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Problem {
    /// The flag, file and line, key or URL.
    pub place: String,
    pub cause: String,
    pub fix: String,
}

impl Problem {
    pub fn new(place: impl fmt::Display, cause: impl Into<String>, fix: impl Into<String>) -> Self {
        Self { place: place.to_string(), cause: cause.into(), fix: fix.into() }
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.place, self.cause)
    }
}

/// Something wrong with the settings, whether or not it stops the run.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct SettingsFault {
    pub kind: SettingsFaultKind,
    pub problem: Problem,
}

impl SettingsFault {
    pub fn new(
        kind: SettingsFaultKind,
        place: impl fmt::Display,
        cause: impl Into<String>,
        fix: impl Into<String>,
    ) -> Self {
        Self { kind, problem: Problem::new(place, cause, fix) }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum SettingsFaultKind {
    Invalid,
    UnknownKey,
    KeyStoreUnreadable,
    TlsIncompatible,
    VerificationOff,
}
