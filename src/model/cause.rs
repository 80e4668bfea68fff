//! What went wrong, with its evidence.

use jiff::Timestamp;

use super::{Api, BrokerId, ErrorCode, Problem, VersionRange, hex, listed};

#[derive(Clone, Debug, PartialEq, Eq, Hash, thiserror::Error)]
pub(crate) enum Cause {
    #[error("{detail}")]
    NameNotResolved { detail: String },
    #[error("connection refused")]
    Refused,
    /// Any other error from the operating system.
    #[error("{detail}")]
    Io { detail: String },
    #[error("no answer before the deadline")]
    TimedOut,
    #[error("the deadline passed before this could be asked")]
    OutOfTime,
    /// Closed or reset with no byte of a reply.
    #[error("the connection was closed without a reply")]
    Closed,
    #[error("the connection was closed after {received} of the reply's {declared} bytes")]
    CutFrame { declared: usize, received: usize },
    /// The first bytes of the reply belong to another protocol.
    #[error("the reply {} ({})", describe_start(.first_bytes), hex(.first_bytes, " "))]
    NotKafka { first_bytes: Vec<u8> },
    #[error("the reply declares {declared} bytes, over the limit of {limit} (--max-reply-size)")]
    ReplyTooLarge { declared: usize, limit: usize },
    #[error("malformed reply: {detail}")]
    Malformed { detail: String },
    #[error("{0}")]
    Proxy(ProxyFault),
    #[error("{0}")]
    Tls(TlsFault),
    #[error("{0}")]
    Login(LoginFault),
    #[error("it offers a controller's APIs, and none for groups")]
    ControllerListener,
    #[error("{} {}", describe_versions(*.api, *.theirs), .api.ours())]
    NoSharedVersion { api: Api, theirs: Option<VersionRange> },
    #[error("{code}{}", suffix(": ", .message))]
    Kafka { code: ErrorCode, message: Option<String> },
    /// The coordinator of a share group gave no lag for a partition.
    #[error("the reply holds no lag for the partition")]
    NoShareLag,
    /// A Fetch gave nothing at an offset before the log end.
    #[error("it gives no records at offset {offset}, which is before the log end")]
    NoRecords { offset: i64 },
    /// The tail of a log was not read to its end within the bound on requests.
    #[error("the batches were too many or too large to read in one round")]
    TooManyBatches,
    /// A member's assignment is not in the consumer protocol's format.
    #[error("the assignment of member {member} cannot be decoded")]
    UnreadableAssignment { member: String },
    /// A limit of this process or of the host. `limit` is the process's.
    #[error("{detail}")]
    TooManyOpenFiles { detail: String, limit: Option<u64> },
    /// OFFSET_NOT_AVAILABLE from a leader that lacks in-sync replicas. `min_isr` is `None` if it could not be read.
    #[error(
        "{} with {in_sync} of {replicas} replicas in sync{}",
        ErrorCode::OFFSET_NOT_AVAILABLE,
        suffix(", and min.insync.replicas is ", .min_isr)
    )]
    UnderMinIsr { in_sync: u16, replicas: u16, min_isr: Option<u16> },
    #[error("a group name of {bytes} bytes is too long for the request or its reply")]
    GroupNameTooLong { bytes: usize },
    /// Those of an external group.
    #[error("{0}")]
    OffsetsUnreadable(Problem),
    /// Groups changed brokers during every attempt to list them.
    #[error("groups kept moving between brokers while they were listed")]
    CoordinatorsMoving,
    /// Metadata that lists no broker at all.
    #[error("the reply lists no broker")]
    NoBrokers,
    /// A leader or coordinator that the cluster's broker list does not hold.
    #[error("it points to broker {broker}, which the cluster does not list")]
    UnlistedBroker { broker: BrokerId },
    /// The node that answered denies being the broker that was advertised there.
    #[error("the node that answers there has another node id or cluster id")]
    WrongBroker,
    /// It listed the very groups of another broker, so both addresses seem to lead to one node.
    #[error("it lists exactly the groups that broker {broker} lists")]
    SameGroupsAs { broker: BrokerId },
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
        let message = message.filter(|text| !text.is_empty()).map(str::to_owned);
        if code == 0 { Ok(()) } else { Err(Self::Kafka { code: ErrorCode(code), message }) }
    }

    /// Whether the peer answered with a TLS alert or handshake record.
    pub fn is_tls_record(&self) -> bool {
        matches!(self, Self::NotKafka { first_bytes } if is_tls_record(first_bytes))
    }
}

fn is_tls_record(first_bytes: &[u8]) -> bool {
    matches!(first_bytes, [0x15 | 0x16, 3, ..])
}

fn describe_start(first_bytes: &[u8]) -> String {
    let text = first_bytes.escape_ascii();
    if is_tls_record(first_bytes) { "is a TLS record".into() } else { format!("begins \"{text}\"") }
}

fn describe_versions(api: Api, theirs: Option<VersionRange>) -> String {
    match theirs {
        Some(theirs) => format!("it speaks {api} versions {theirs}, lagprobe"),
        None => format!("it does not offer {api}; lagprobe speaks versions"),
    }
}

/// Empty if there is no value.
fn suffix(lead: &str, value: &Option<impl std::fmt::Display>) -> String {
    value.as_ref().map(|value| format!("{lead}{value}")).unwrap_or_default()
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, thiserror::Error)]
pub(crate) enum ProxyFault {
    #[error("the proxy cannot be reached: {detail}")]
    Unreachable { detail: String },
    #[error("the proxy does not answer as one: {detail}")]
    NotAProxy { detail: String },
    #[error("the proxy refused the login: {detail}")]
    LoginRefused { detail: String },
    #[error("the proxy cannot reach it: {detail}")]
    NoRoute { detail: String },
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, thiserror::Error)]
pub(crate) enum TlsFault {
    /// The broker's chain does not lead to a trusted certificate.
    #[error("the certificate is not trusted: {detail}")]
    Untrusted { detail: String },
    /// A certificate of the chain may not be used as it is, whoever trusts its issuer.
    #[error("the certificate is not trusted: {detail}")]
    Unfit { detail: String },
    #[error("the certificate is for another name")]
    NameMismatch,
    /// A certificate of the broker's chain has expired or is not valid yet.
    #[error("a certificate is outside its period of validity")]
    OutsideValidity,
    /// The certificate is on a revocation list. `list` is the file, and the setting that names it.
    #[error("the certificate with serial number {serial} was revoked at {revoked_at}, says {list}")]
    Revoked { serial: String, revoked_at: Timestamp, list: String },
    /// No list in `ssl.crl.location` can tell whether the certificate is revoked.
    #[error("{0}")]
    CrlUnusable(Problem),
    #[error("the broker sent the TLS alert {name}")]
    Alert { name: String },
    /// No shared version or cipher, or a key or signature that lagprobe cannot verify.
    #[error("{reason}")]
    Incompatible { reason: String },
    #[error("this CPU lacks instructions that the TLS code needs")]
    CpuUnsupported,
}

impl TlsFault {
    pub fn untrusted(detail: impl Into<String>) -> Self {
        Self::Untrusted { detail: detail.into() }
    }

    pub fn unfit(detail: impl Into<String>) -> Self {
        Self::Unfit { detail: detail.into() }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, thiserror::Error)]
pub(crate) enum LoginFault {
    #[error("{}: the listener has no SASL", ErrorCode::ILLEGAL_SASL_STATE)]
    NotOffered,
    #[error("{}: the listener offers {}", ErrorCode::UNSUPPORTED_SASL_MECHANISM, listed(.offered))]
    MechanismDisabled { offered: Vec<String> },
    /// `round` counts the client's messages from 1.
    #[error("{message}")]
    Rejected { round: u8, message: String },
    /// The broker takes no more new connections for the moment, whatever their credentials.
    #[error("{message}")]
    RateLimited { message: String },
    /// The broker's side of the exchange is not acceptable.
    #[error("{detail}")]
    BadChallenge { detail: String },
    #[error("{0}")]
    TokenUnavailable(Problem),
    #[error("{0}")]
    Kerberos(Problem),
}
