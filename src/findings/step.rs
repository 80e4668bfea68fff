//! The steps on the way to a lag.

use crate::model::Phase;

/// The steps of `doctor`. A fault in one explains those in later steps, so findings are ordered by this.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Step {
    Settings,
    Dns,
    Tcp,
    Proxy,
    Tls,
    Login,
    Versions,
    Brokers,
    Coordinator,
    Rights,
    Offsets,
}

impl Step {
    pub const ALL: [Self; 11] = [
        Self::Settings,
        Self::Dns,
        Self::Tcp,
        Self::Proxy,
        Self::Tls,
        Self::Login,
        Self::Versions,
        Self::Brokers,
        Self::Coordinator,
        Self::Rights,
        Self::Offsets,
    ];

    /// The name in JSON.
    pub fn key(self) -> &'static str {
        self.names().0
    }

    pub fn title(self) -> &'static str {
        self.names().1
    }

    fn names(self) -> (&'static str, &'static str) {
        match self {
            Self::Settings => ("settings", "Settings"),
            Self::Dns => ("dns", "DNS"),
            Self::Tcp => ("tcp", "TCP"),
            Self::Proxy => ("proxy", "Proxy"),
            Self::Tls => ("tls", "TLS"),
            Self::Login => ("login", "Login"),
            Self::Versions => ("api_versions", "API versions"),
            Self::Brokers => ("brokers", "Brokers"),
            Self::Coordinator => ("coordinator", "Coordinator"),
            Self::Rights => ("rights", "Rights"),
            Self::Offsets => ("offsets", "Offsets"),
        }
    }
}

impl From<Phase> for Step {
    fn from(phase: Phase) -> Self {
        match phase {
            Phase::Dns => Self::Dns,
            Phase::Tcp => Self::Tcp,
            Phase::Proxy => Self::Proxy,
            Phase::Tls => Self::Tls,
            Phase::Versions => Self::Versions,
            Phase::Login => Self::Login,
            Phase::Request => Self::Brokers,
        }
    }
}
