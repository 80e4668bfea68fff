//! Where something went wrong, and whether to try it again.

use std::collections::HashMap;
use std::fmt;

use super::{Api, Call, Cause, Endpoint, ErrorCode, LoginFault, ProxyFault};

/// A value, or the reason why it could not be read.
pub(crate) type Observed<T> = Result<T, FailureId>;

/// The steps of talking to a broker, in order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) enum Phase {
    Dns,
    Tcp,
    Proxy,
    Tls,
    Versions,
    Login,
    Request,
}

impl fmt::Display for Phase {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Dns => "name lookup",
            Self::Tcp => "TCP connect",
            Self::Proxy => "proxy handshake",
            Self::Tls => "TLS handshake",
            Self::Versions => "version exchange",
            Self::Login => "login",
            Self::Request => "request",
        })
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Failure {
    pub phase: Phase,
    pub endpoint: Endpoint,
    pub call: Option<Call>,
    pub cause: Cause,
}

impl Failure {
    pub fn code(&self) -> Option<ErrorCode> {
        self.cause.code()
    }

    pub fn is_denial(&self) -> bool {
        self.code().is_some_and(ErrorCode::is_denial)
    }

    /// A close in mid-login may be a rejection too.
    pub fn is_rejected_login(&self) -> bool {
        self.phase == Phase::Login
            && matches!(self.cause, Cause::Login(LoginFault::Rejected { .. }) | Cause::Closed)
    }

    /// Metadata said that there is no such topic, or that there cannot be.
    pub fn is_missing_topic(&self) -> bool {
        self.call.is_some_and(|call| call.api == Api::Metadata)
            && matches!(
                self.code(),
                Some(ErrorCode::UNKNOWN_TOPIC_OR_PARTITION | ErrorCode::INVALID_TOPIC)
            )
    }

    pub fn retry(&self) -> Retry {
        match &self.cause {
            // A close in mid-login may be a rejection, and repeating that could lock the account.
            _ if self.phase == Phase::Login => Retry::Never,
            // A listener without TLS closes on every TLS hello, and a SASL one does so only after a delay.
            Cause::Closed if self.phase == Phase::Tls => Retry::Never,
            // With followers in sync and the setting unknown, they may only be catching up.
            Cause::UnderMinIsr { in_sync: 2.., min_isr: None, .. } => Retry::WhileCatchingUp,
            Cause::UnderMinIsr { .. }
            | Cause::TooManyOpenFiles { .. }
            | Cause::NoBrokers
            | Cause::NoRecords { .. }
            | Cause::Refused
            | Cause::Proxy(ProxyFault::NoRoute { .. })
            | Cause::Closed
            | Cause::CutFrame { .. }
            | Cause::UnlistedBroker { .. } => Retry::Briefly,
            Cause::Kafka { code, .. } => match *code {
                ErrorCode::COORDINATOR_LOAD_IN_PROGRESS | ErrorCode::OFFSET_NOT_AVAILABLE => {
                    Retry::UntilDeadline
                }
                ErrorCode::NOT_COORDINATOR
                | ErrorCode::NOT_LEADER_OR_FOLLOWER
                | ErrorCode::FENCED_LEADER_EPOCH
                | ErrorCode::UNKNOWN_LEADER_EPOCH => Retry::WhileMoving,
                _ if self.is_missing_topic() => Retry::Never,
                code if code.is_retriable() => Retry::Briefly,
                _ => Retry::Never,
            },
            _ => Retry::Never,
        }
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { phase, endpoint, call, cause } = self;
        match call {
            Some(call) => write!(f, "{endpoint}, {call}: {cause}"),
            None => write!(f, "{endpoint}, {phase}: {cause}"),
        }
    }
}

/// Whether the text holds EMFILE or ENFILE as the standard library writes them.
pub(crate) fn says_too_many_open_files(text: &str) -> bool {
    ["(os error 24)", "(os error 23)"].iter().any(|error| text.contains(error))
}

/// How long a failure is worth retrying.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Retry {
    Never,
    /// It may well be permanent, so it must not use up the deadline.
    Briefly,
    /// A leader or coordinator has moved, and the metadata will follow.
    WhileMoving,
    /// A follower may wait a second before it fetches from a new leader.
    WhileCatchingUp,
    /// The broker is working on it.
    UntilDeadline,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct FailureId(pub u32);

/// Each distinct failure once, so that a million rows can share one.
#[derive(Clone, Debug, Default)]
pub(crate) struct Failures {
    all: Vec<Failure>,
    ids: HashMap<Failure, FailureId>,
}

impl Failures {
    pub fn iter(&self) -> impl Iterator<Item = &Failure> {
        self.all.iter()
    }

    pub fn add(&mut self, failure: Failure) -> FailureId {
        *self.ids.entry(failure).or_insert_with_key(|failure| {
            let id = FailureId(u32::try_from(self.all.len()).unwrap_or(u32::MAX));
            self.all.push(failure.clone());
            id
        })
    }
}

impl From<Vec<Failure>> for Failures {
    fn from(all: Vec<Failure>) -> Self {
        Self { all, ids: HashMap::new() }
    }
}

impl std::ops::Index<FailureId> for Failures {
    type Output = Failure;

    #[expect(
        clippy::indexing_slicing,
        reason = "`add` makes each id, and stored ones are checked on loading"
    )]
    fn index(&self, id: FailureId) -> &Failure {
        &self.all[id.0 as usize]
    }
}
