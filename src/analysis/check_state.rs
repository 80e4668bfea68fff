//! The four states of a monitoring plugin.

/// Whether someone should be paged, as `lagprobe check` says it. The most urgent sorts last.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum CheckState {
    /// Everything was read, and nothing is wrong.
    Ok,
    /// Trouble is on its way, as for a group that keeps falling behind.
    Warning,
    /// Something could not be read or judged.
    Unknown,
    /// A consumer has stopped, or has lost records or its place.
    Critical,
}

impl CheckState {
    /// As `check` prints it.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Ok => "OK",
            Self::Warning => "WARNING",
            Self::Critical => "CRITICAL",
            Self::Unknown => "UNKNOWN",
        }
    }

    /// By the convention of monitoring plugins.
    pub fn exit_status(self) -> u8 {
        match self {
            Self::Ok => 0,
            Self::Warning => 1,
            Self::Critical => 2,
            Self::Unknown => 3,
        }
    }
}
