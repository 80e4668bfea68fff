//! Settings, connections and failures.

use std::collections::BTreeMap;
use std::net::SocketAddr;
use std::time::Duration;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::form::{Bounds, BrokerId, Damage, FailureId, Form, convert, enums, structs};
use crate::model;

structs! {
    struct Address { host: String, port: u16 }
    struct Endpoint { broker: Option<BrokerId>, address: Address }
    struct Call { api: Api, version: i16 }
    struct VersionRange { min: i16, max: i16 }
    struct Failure { phase: Phase, endpoint: Endpoint, call: Option<Call>, cause: Cause }
    struct Problem { place: String, cause: String, fix: String }
    struct SettingsFault { kind: SettingsFaultKind, problem: Problem }
    struct SecurityProtocol { tls: bool, sasl: bool }
    struct ClientProfile {
        bootstrap: Vec<Address>,
        reroutes: Vec<(Address, Address)>,
        protocol: SecurityProtocol,
        mechanism: Option<String>,
        user: Option<String>,
        #[serde(default)] password_place: Option<String>,
        #[serde(default)] unused_mechanism: Option<String>,
        aws_iam: bool,
        trust: Option<String>,
        client_certificate: Option<CertificateFacts>,
        properties_file: Option<String>,
        auto_offset_reset: Option<String>,
        timeout: Duration,
        warnings: Vec<SettingsFault>,
    } optional {
        proxy: Option<String>,
        file_reading: Option<String>,
        key_prefix: Option<String>,
        named_cluster: Option<String>,
    }
    struct ConnectionRecord {
        endpoint: Endpoint,
        socket: Option<SocketAddr>,
        phases: Vec<(Phase, Duration)>,
        tls: Option<TlsFacts>,
        versions: Option<ApiRanges>,
        mechanisms: Vec<String>,
        failure: Option<FailureId>,
    }
    struct TlsFacts {
        version: Option<String>,
        chain: Vec<CertificateFacts>,
        client_certificate_request: Option<Vec<String>>,
        client_certificate: Option<CertificateFacts>,
    }
    struct CertificateFacts {
        subject: String,
        issuer: String,
        names: Vec<String>,
        not_before: Timestamp,
        not_after: Timestamp,
    }
    struct ListenerProbe { address: Address, tls: Option<TlsFacts>, wants: ListenerWants }
}

enums! {
    #[derive(PartialEq, Eq, PartialOrd, Ord)]
    #[expect(clippy::enum_variant_names, reason = "these are Kafka's names")]
    enum Api {
        Fetch,
        ListOffsets,
        Metadata,
        OffsetFetch,
        FindCoordinator,
        DescribeGroups,
        ListGroups,
        SaslHandshake,
        ApiVersions,
        DescribeAcls,
        DescribeConfigs,
        SaslAuthenticate,
        ConsumerGroupDescribe,
        ShareGroupDescribe,
        StreamsGroupDescribe,
        DescribeShareGroupOffsets,
    }
    enum Cause {
        NameNotResolved { detail: String },
        Refused,
        Io { detail: String },
        TimedOut,
        OutOfTime,
        Closed,
        CutFrame { declared: usize, received: usize },
        NotKafka { first_bytes: Vec<u8> },
        ReplyTooLarge { declared: usize, limit: usize },
        Malformed { detail: String },
        Proxy(it: ProxyFault),
        OffsetsUnreadable(it: Problem),
        Tls(it: TlsFault),
        Login(it: LoginFault),
        ControllerListener,
        NoSharedVersion { api: Api, theirs: Option<VersionRange> },
        Kafka { code: ErrorCode, message: Option<String> },
        NoShareLag,
        NoRecords { offset: i64 },
        TooManyBatches,
        UnreadableAssignment { member: String },
        TooManyOpenFiles { detail: String, limit: Option<u64> },
        UnderMinIsr { in_sync: u16, replicas: u16, min_isr: Option<u16> },
        GroupNameTooLong { bytes: usize },
        CoordinatorsMoving,
        NoBrokers,
        UnlistedBroker { broker: BrokerId },
        WrongBroker,
        SameGroupsAs { broker: BrokerId },
    }
    enum ProxyFault {
        Unreachable { detail: String },
        NotAProxy { detail: String },
        LoginRefused { detail: String },
        NoRoute { detail: String },
    }
    enum TlsFault {
        Untrusted { detail: String },
        Unfit { detail: String },
        NameMismatch,
        OutsideValidity,
        Revoked { serial: String, revoked_at: Timestamp, list: String },
        CrlUnusable(it: Problem),
        Alert { name: String },
        Incompatible { reason: String },
        CpuUnsupported,
    }
    enum LoginFault {
        NotOffered,
        MechanismDisabled { offered: Vec<String> },
        Rejected { round: u8, message: String },
        RateLimited { message: String },
        BadChallenge { detail: String },
        TokenUnavailable(it: Problem),
        Kerberos(it: Problem),
    }
    enum SettingsFaultKind { Invalid, UnknownKey, KeyStoreUnreadable, TlsIncompatible, VerificationOff }
    enum Phase { Dns, Tcp, Proxy, Tls, Versions, Login, Request }
    enum ListenerWants { NoLogin, Sasl(it: Vec<String>), ClientCertificate, Controllers, Unknown }
}

#[derive(Serialize, Deserialize)]
pub(crate) struct ErrorCode(i16);

#[derive(Serialize, Deserialize)]
pub(crate) struct ApiRanges(BTreeMap<i16, VersionRange>);

convert! {
    impl for ErrorCode as model::ErrorCode {
        of(code) => Self(code.0),
        into_model(Self(code), _) => Ok(model::ErrorCode(code)),
    }
    impl for ApiRanges as model::ApiRanges {
        of(ranges) => Self(Form::of(&ranges.0)),
        into_model(Self(ranges), bounds) => ranges.into_model(bounds).map(model::ApiRanges),
    }
}
