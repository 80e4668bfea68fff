//! What went wrong, with its evidence.

use std::fmt;

use jiff::Timestamp;

use super::{Api, BrokerId, ErrorCode, Problem, VersionRange, hex, listed};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Cause {
    NameNotResolved {
        detail: String,
    },
    Refused,
    /// Any other error from the operating system.
    Io {
        detail: String,
    },
    TimedOut,
    /// The deadline passed before this could be asked.
    OutOfTime,
    /// Closed or reset with no byte of a reply.
    Closed,
    CutFrame {
        declared: usize,
        received: usize,
    },
    /// The first bytes of the reply belong to another protocol.
    NotKafka {
        first_bytes: Vec<u8>,
    },
    ReplyTooLarge {
        declared: usize,
        limit: usize,
    },
    Malformed {
        detail: String,
    },
    Tls(TlsFault),
    Login(LoginFault),
    ControllerListener,
    NoSharedVersion {
        api: Api,
        theirs: Option<VersionRange>,
    },
    Kafka {
        code: ErrorCode,
        message: Option<String>,
    },
    /// The coordinator of a share group gave no lag for a partition.
    NoShareLag,
    /// A Fetch gave nothing at an offset before the log end.
    NoRecords {
        offset: i64,
    },
    /// The tail of a log was not read to its end within the bound on requests.
    TooManyBatches,
    /// A member's assignment is not in the consumer protocol's format.
    UnreadableAssignment {
        member: String,
    },
    /// A limit of this process or of the host. `limit` is the process's.
    TooManyOpenFiles {
        detail: String,
        limit: Option<u64>,
    },
    /// OFFSET_NOT_AVAILABLE from a leader that lacks in-sync replicas. `min_isr` is `None` if it could not be read.
    UnderMinIsr {
        in_sync: u16,
        replicas: u16,
        min_isr: Option<u16>,
    },
    GroupNameTooLong {
        bytes: usize,
    },
    /// Groups changed brokers during every attempt to list them.
    CoordinatorsMoving,
    /// Metadata that lists no broker at all.
    NoBrokers,
    /// A leader or coordinator that the cluster's broker list does not hold.
    UnlistedBroker {
        broker: BrokerId,
    },
    /// The node that answered denies being the broker that was advertised there.
    WrongBroker,
    /// It listed the very groups of another broker, so both addresses seem to lead to one node.
    SameGroupsAs {
        broker: BrokerId,
    },
}

impl Cause {
    pub fn kafka(code: ErrorCode) -> Self {
        Self::Kafka { code, message: None }
    }

    pub fn malformed(detail: impl Into<String>) -> Self {
        Self::Malformed { detail: detail.into() }
    }

    pub fn omitted() -> Self {
        Self::malformed("it leaves out something that was asked for")
    }

    pub fn code(&self) -> Option<ErrorCode> {
        if let &Self::Kafka { code, .. } = self { Some(code) } else { None }
    }

    /// Its text, without saying that it was in a reply.
    pub fn detail(&self) -> String {
        if let Self::Malformed { detail } = self { detail.clone() } else { self.to_string() }
    }

    /// An error-code field of a reply.
    pub fn check(code: i16, message: Option<&str>) -> Result<(), Self> {
        let message = message.filter(|text| !text.is_empty());
        if code == 0 {
            Ok(())
        } else {
            Err(Self::Kafka { code: ErrorCode(code), message: message.map(str::to_owned) })
        }
    }

    /// Whether the peer answered with a TLS alert or handshake record.
    pub fn is_tls_record(&self) -> bool {
        matches!(self, Self::NotKafka { first_bytes } if matches!(first_bytes.as_slice(), [0x15 | 0x16, 3, ..]))
    }
}

impl fmt::Display for Cause {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NameNotResolved { detail }
            | Self::Io { detail }
            | Self::TooManyOpenFiles { detail, .. } => f.write_str(detail),
            Self::UnderMinIsr { in_sync, replicas, min_isr } => {
                let code = ErrorCode::OFFSET_NOT_AVAILABLE;
                write!(f, "{code} with {in_sync} of {replicas} replicas in sync")?;
                min_isr.map_or(Ok(()), |least| write!(f, ", and min.insync.replicas is {least}"))
            }
            Self::GroupNameTooLong { bytes } => {
                write!(f, "a group name of {bytes} bytes is too long for the request or its reply")
            }
            Self::Refused => f.write_str("connection refused"),
            Self::TimedOut => f.write_str("no answer before the deadline"),
            Self::OutOfTime => f.write_str("the deadline passed before this could be asked"),
            Self::NoShareLag => f.write_str("the reply holds no lag for the partition"),
            Self::CoordinatorsMoving => {
                f.write_str("groups kept moving between brokers while they were listed")
            }
            Self::NoRecords { offset } => {
                write!(f, "it gives no records at offset {offset}, which is before the log end")
            }
            Self::TooManyBatches => {
                f.write_str("the batches were too many or too large to read in one round")
            }
            Self::NoBrokers => f.write_str("the reply lists no broker"),
            Self::UnreadableAssignment { member } => {
                write!(f, "the assignment of member {member} cannot be decoded")
            }
            Self::Closed => f.write_str("the connection was closed without a reply"),
            Self::CutFrame { declared, received } => {
                write!(
                    f,
                    "the connection was closed after {received} of the reply's {declared} bytes"
                )
            }
            Self::NotKafka { first_bytes } if self.is_tls_record() => {
                write!(f, "the reply is a TLS record ({})", hex(first_bytes, " "))
            }
            Self::NotKafka { first_bytes } => {
                write!(
                    f,
                    "the reply begins \"{}\" ({})",
                    first_bytes.escape_ascii(),
                    hex(first_bytes, " ")
                )
            }
            Self::ReplyTooLarge { declared, limit } => {
                write!(
                    f,
                    "the reply declares {declared} bytes, over the limit of {limit} (--max-reply-size)"
                )
            }
            Self::Malformed { detail } => write!(f, "malformed reply: {detail}"),
            Self::Tls(fault) => fault.fmt(f),
            Self::Login(fault) => fault.fmt(f),
            Self::ControllerListener => {
                f.write_str("it offers a controller's APIs, and none for groups")
            }
            Self::NoSharedVersion { api, theirs: Some(theirs) } => {
                write!(f, "it speaks {api} versions {theirs}, lagprobe {}", api.ours())
            }
            Self::NoSharedVersion { api, theirs: None } => {
                write!(f, "it does not offer {api}; lagprobe speaks versions {}", api.ours())
            }
            Self::Kafka { code, message: Some(message) } => write!(f, "{code}: {message}"),
            Self::Kafka { code, message: None } => code.fmt(f),
            Self::UnlistedBroker { broker } => {
                write!(f, "it points to broker {broker}, which the cluster does not list")
            }
            Self::WrongBroker => {
                f.write_str("the node that answers there has another node id or cluster id")
            }
            Self::SameGroupsAs { broker } => {
                write!(f, "it lists exactly the groups that broker {broker} lists")
            }
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum TlsFault {
    /// The broker's chain does not lead to a trusted certificate.
    Untrusted {
        detail: String,
    },
    /// A certificate of the chain may not be used as it is, whoever trusts its issuer.
    Unfit {
        detail: String,
    },
    NameMismatch,
    /// A certificate of the broker's chain has expired or is not valid yet.
    OutsideValidity,
    /// The certificate is on a revocation list. `list` is the file, and the setting that names it.
    Revoked {
        serial: String,
        revoked_at: Timestamp,
        list: String,
    },
    /// No list in `ssl.crl.location` can tell whether the certificate is revoked.
    CrlUnusable(Problem),
    /// The broker ended the connection with this TLS alert.
    Alert {
        name: String,
    },
    /// No shared version or cipher, or a key or signature that lagprobe cannot verify.
    Incompatible {
        reason: String,
    },
    CpuUnsupported,
}

impl fmt::Display for TlsFault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Untrusted { detail } | Self::Unfit { detail } => {
                write!(f, "the certificate is not trusted: {detail}")
            }
            Self::NameMismatch => f.write_str("the certificate is for another name"),
            Self::OutsideValidity => f.write_str("a certificate is outside its period of validity"),
            Self::Revoked { serial, revoked_at, list } => write!(
                f,
                "the certificate with serial number {serial} was revoked at {revoked_at}, says {list}"
            ),
            Self::CrlUnusable(problem) => problem.fmt(f),
            Self::Alert { name } => write!(f, "the broker sent the TLS alert {name}"),
            Self::Incompatible { reason } => f.write_str(reason),
            Self::CpuUnsupported => {
                f.write_str("this CPU lacks instructions that the TLS code needs")
            }
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum LoginFault {
    /// The listener has no SASL.
    NotOffered,
    MechanismDisabled {
        offered: Vec<String>,
    },
    /// `round` counts the client's messages from 1.
    Rejected {
        round: u8,
        message: String,
    },
    /// The broker takes no more new connections for the moment, whatever their credentials.
    RateLimited {
        message: String,
    },
    /// The broker's side of the exchange is not acceptable.
    BadChallenge {
        detail: String,
    },
    TokenUnavailable(Problem),
    Kerberos(Problem),
}

impl std::error::Error for LoginFault {}

impl fmt::Display for LoginFault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NotOffered => {
                write!(f, "{}: the listener has no SASL", ErrorCode::ILLEGAL_SASL_STATE)
            }
            Self::MechanismDisabled { offered } => {
                write!(
                    f,
                    "{}: the listener offers {}",
                    ErrorCode::UNSUPPORTED_SASL_MECHANISM,
                    listed(offered)
                )
            }
            Self::Rejected { message, .. } | Self::RateLimited { message } => f.write_str(message),
            Self::BadChallenge { detail } => f.write_str(detail),
            Self::TokenUnavailable(problem) | Self::Kerberos(problem) => problem.fmt(f),
        }
    }
}
