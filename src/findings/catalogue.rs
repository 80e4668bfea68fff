//! Every finding code, once. `lagprobe explain` and docs/findings.md are made from this. A code is never reused.

use super::{Severity, Step};
use crate::model::closest;

pub(crate) struct Entry {
    name: &'static str,
    /// Where it usually arises, and how serious it usually is. A rule may say otherwise.
    pub step: Step,
    pub severity: Severity,
    pub meaning: &'static str,
    pub causes: &'static [&'static str],
    pub fix: &'static str,
}

macro_rules! catalogue {
    ($($code:ident $name:literal, $step:ident, $severity:ident: $meaning:literal [$($cause:literal),+ $(,)?] $fix:literal;)*) => {
        /// The kind of a [`Finding`](crate::Finding).
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[non_exhaustive]
        pub enum Code { $(#[doc = $meaning] $code),* }

        impl Code {
            pub(crate) const ALL: &[Self] = &[$(Self::$code),*];

            pub(crate) fn entry(self) -> &'static Entry {
                match self {
                    $(Self::$code => &Entry {
                        name: $name,
                        step: Step::$step,
                        severity: Severity::$severity,
                        meaning: $meaning,
                        causes: &[$($cause),+],
                        fix: $fix,
                    }),*
                }
            }
        }
    };
}

impl Code {
    /// Its permanent name, such as `topic-denied`.
    pub fn as_str(self) -> &'static str {
        self.entry().name
    }

    /// Whether it says that a consumer has lost records, lost its place or stopped.
    pub(crate) fn is_consumer_trouble(self) -> bool {
        use Code::*;
        matches!(self, CommitBeforeLogStart | CommitBeyondLogEnd | OffsetsSkipped)
            || self.is_stall()
    }

    /// Whether it explains why there is lag and no new commit.
    pub(crate) fn is_stall(self) -> bool {
        use Code::*;
        matches!(self, Stalled | NoMembers | BlockedByTransaction | CommitPending)
    }
}

impl std::str::FromStr for Code {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        Self::ALL.iter().copied().find(|code| code.as_str() == name).ok_or_else(|| {
            match closest(name, Self::ALL.iter().map(|code| code.as_str())).first() {
                Some(near) => format!("there is no such finding code; did you mean {near}?"),
                None => "there is no such finding code; `lagprobe explain` lists them".into(),
            }
        })
    }
}

catalogue! {
    ConfigInvalid "config-invalid", Settings, Error:
        "A flag, property or file is not valid."
        ["A missing file or required property", "A value that is misspelt or wrongly quoted"]
        "Correct the flag, line or key that the finding names";
    ConfigKeyUnknown "config-key-unknown", Settings, Warning:
        "A property looks like a security setting but has no effect."
        ["A misspelt key, which Kafka's clients ignore as well"]
        "Use the spelling that the finding suggests";
    KeystoreUnreadable "keystore-unreadable", Settings, Error:
        "A key store, trust store, certificate or key cannot be read."
        ["A wrong path or password", "A file that was truncated or re-encoded in transit", "A key that does not belong to its certificate"]
        "Correct the path or password, or export the store again";
    TlsVerificationOff "tls-verification-off", Settings, Warning:
        "Brokers' certificates are not checked, so anyone on the path can pose as a broker and steal the credentials."
        ["enable.ssl.certificate.verification=false"]
        "Remove that property, and trust the cluster's CA instead";
    CpuUnsupported "cpu-unsupported", Tls, Error:
        "This CPU lacks instructions that lagprobe's TLS code needs."
        ["An x86 CPU older than Broadwell, or an Arm one without the crypto extensions", "A virtual machine with a generic CPU model"]
        "Give the virtual machine the host's CPU model, or use the portable-tls build: the release archive of that name, or `cargo install` with `--features portable-tls`";

    DnsFailed "dns-failed", Dns, Error:
        "A bootstrap name does not resolve."
        ["A misspelt name", "A name known only inside another network, such as a VPC or a Kubernetes cluster"]
        "Check the spelling, and that this host resolves the name (getent hosts NAME)";
    ConnectionRefused "connection-refused", Tcp, Error:
        "No TCP connection can be made to a bootstrap address."
        ["The broker is down", "A wrong port", "The listener is bound to another interface", "A firewall or a missing route"]
        "Check that the broker is running, and compare the address with its `listeners` setting";
    ProxyFailed "proxy-failed", Proxy, Error:
        "A broker cannot be reached through the proxy."
        ["The proxy or tunnel is down", "A wrong login for the proxy", "The proxy cannot resolve or reach the broker, or does not allow its port"]
        "Check the proxy's URL, and that the proxy's own host can reach the broker";
    TooManyOpenFiles "too-many-open-files", Tcp, Error:
        "lagprobe ran out of file descriptors on its own host. The brokers are not at fault."
        ["A very low hard limit on open files", "A program that uses the library and holds many files itself", "The host's own limit, fs.file-max"]
        "Raise the hard limit on open files: ulimit -n in a shell, LimitNOFILE in systemd, or --ulimit nofile in Docker";
    TimedOut "timed-out", Tcp, Error:
        "A step got no answer before the deadline."
        ["A firewall or security group that drops packets", "An overloaded or paused broker", "A proxy with nothing behind it", "A deadline too short for the cluster"]
        "Look at the step that the finding names, or allow more time with --timeout";
    NotKafka "not-kafka", Versions, Error:
        "Something answers at the address, but not in Kafka's protocol."
        ["The port of an HTTP service, such as a REST proxy, Schema Registry or a metrics agent", "ZooKeeper's port", "A proxy or tunnel with no broker behind it"]
        "Use a port from the broker's `listeners` setting";
    ControllerListener "controller-listener", Versions, Error:
        "The address is a KRaft controller's listener, which does not serve groups."
        ["The port was taken from controller.quorum.voters or controller.listener.names"]
        "Use a port from a broker's `advertised.listeners` setting";
    AdvertisedUnreachable "advertised-unreachable", Brokers, Error:
        "The bootstrap address works, but the addresses that the cluster gives for its brokers do not."
        ["advertised.listeners holds localhost, or a name known only inside Docker, Kubernetes or a VPC", "A tunnel or port-forward that covers only the bootstrap address"]
        "Use a listener that is advertised for this network, correct advertised.listeners, or reroute with --resolve";
    AdvertisedWrongBroker "advertised-wrong-broker", Brokers, Error:
        "A broker's advertised address leads to another broker or another cluster."
        ["Several brokers advertise one load balancer", "Crossed port mappings or --resolve flags", "A broker advertises localhost, where another Kafka runs"]
        "Give each broker an address in advertised.listeners that leads to it alone";
    ClustersDiffer "clusters-differ", Brokers, Error:
        "The bootstrap addresses belong to different clusters, so a client may read either. lagprobe shows neither."
        ["An address left over from a migration", "A name that resolves to two clusters"]
        "Keep only the addresses of one cluster in bootstrap.servers";
    SlowBroker "slow-broker", Brokers, Warning:
        "A broker takes over a second to answer a trivial request, or far longer than the others."
        ["Garbage collection or a saturated request queue", "A slow or lossy network path"]
        "Look at that broker's GC log, RequestHandlerAvgIdlePercent and network";
    Throttled "throttled", Brokers, Warning:
        "A broker is delaying lagprobe's requests because of a quota."
        ["A request_percentage quota that is shared with a busy application through the user or client id"]
        "Give lagprobe a user or client.id of its own, or raise the quota with kafka-configs.sh";

    TlsRequired "tls-required", Tls, Error:
        "The listener expects TLS, but the settings do not turn it on."
        ["security.protocol is PLAINTEXT, SASL_PLAINTEXT or unset"]
        "Set security.protocol to SSL or SASL_SSL";
    TlsNotOffered "tls-not-offered", Tls, Error:
        "The settings ask for TLS, but the listener uses plaintext."
        ["The port of another listener"]
        "Use the port of the cluster's TLS listener, or set security.protocol to match this one";
    TlsUntrusted "tls-untrusted", Tls, Error:
        "The broker's certificate does not lead to a trusted CA."
        ["A private CA that is not in the trust store", "The broker does not send its intermediate certificate", "The CA was replaced"]
        "Point ssl.truststore.location at a file that holds the CA's certificate";
    TlsNameMismatch "tls-name-mismatch", Tls, Error:
        "The broker's certificate is trusted, but is not for the host name that was connected to."
        ["Connecting by IP address or by an alias", "advertised.listeners holds a name that the certificate lacks"]
        "Connect by a name in the certificate, or have it issued again with this one";
    TlsCertExpired "tls-cert-expired", Tls, Error:
        "A certificate in the broker's chain has expired, or is not valid yet."
        ["It was not renewed, or the broker has not loaded the new one", "This host's clock is wrong"]
        "Renew the certificate and have the broker reload its key store, or correct this host's clock";
    TlsCertRevoked "tls-cert-revoked", Tls, Error:
        "The broker's certificate is on the revocation list in ssl.crl.location, so no credentials were sent."
        ["The certificate was replaced, and the broker has not loaded the new one", "Its key was stolen, and this is not your broker"]
        "Ask whoever runs the CA why it was revoked. Then give the broker a new key and certificate";
    TlsCrlUnusable "tls-crl-unusable", Tls, Error:
        "No list in ssl.crl.location can tell whether the broker's certificate is revoked, so no credentials were sent."
        ["The CRL has expired, and the file was not refreshed", "It is the CRL of another CA, such as the root in place of the intermediate that issued the certificate"]
        "Put the current CRL of the CA that issued the broker's certificate in that file";
    TlsCertExpiring "tls-cert-expiring", Tls, Warning:
        "A broker's certificate, or ours, expires within 30 days."
        ["Renewal is due"]
        "Renew the certificate before then";
    TlsClientCertRequired "tls-client-cert-required", Tls, Error:
        "The listener requires a client certificate, but the settings have none."
        ["ssl.client.auth=required on the listener"]
        "Set ssl.keystore.location and ssl.keystore.password to a key store with a certificate that the broker trusts";
    TlsClientCertRejected "tls-client-cert-rejected", Tls, Error:
        "The broker refuses our client certificate."
        ["Its issuer is not in the broker's trust store", "It has expired", "An intermediate certificate is missing from the key store", "Its key usage does not allow client authentication"]
        "Use a current certificate, with its whole chain, from a CA that the broker trusts";
    TlsIncompatible "tls-incompatible", Tls, Error:
        "The broker's TLS needs something that lagprobe does not support."
        ["Only TLS 1.0 or 1.1, or only old cipher suites", "A certificate with SHA-1, RSA-1024 or P-521"]
        "Enable TLS 1.2 or 1.3 with ECDHE and AES-GCM, and use RSA-2048, P-256 or P-384 keys signed with SHA-256 or better";

    SaslRequired "sasl-required", Login, Error:
        "The listener requires a SASL login, but none is configured."
        ["security.protocol is PLAINTEXT, SSL or unset"]
        "Set security.protocol to SASL_SSL or SASL_PLAINTEXT, with a mechanism that the listener offers";
    SaslNotOffered "sasl-not-offered", Login, Error:
        "A SASL login is configured, but the listener does not offer SASL."
        ["The port of another listener"]
        "Use the port of the cluster's SASL listener, or set security.protocol to match this one";
    SaslMechanismDisabled "sasl-mechanism-disabled", Login, Error:
        "The listener does not offer the configured SASL mechanism."
        ["sasl.mechanism is unset, which means GSSAPI", "SCRAM-SHA-256 and SCRAM-SHA-512 were confused", "The mechanism belongs to another listener"]
        "Set sasl.mechanism, and the login module, to one that the listener offers";
    SaslCredentialsRejected "sasl-credentials-rejected", Login, Error:
        "The broker rejected the login. lagprobe tries it once per run."
        ["A wrong or rotated password", "A SCRAM user that exists only for the other hash", "An expired token, or one for another audience", "A password that is truncated because it is wrongly quoted"]
        "Check the credentials. The broker's log has the reason, under `Failed authentication`";
    ConnectionRateLimited "connection-rate-limited", Login, Error:
        "Amazon MSK refused the login because the broker is getting too many new connections. It was tried again each second."
        ["Many clients that start or reconnect at once", "A client that opens a connection for each request", "A small broker type, such as kafka.t3.small"]
        "Try again, and find the clients that reconnect often. serve and watch keep their connections";
    TokenUnavailable "token-unavailable", Login, Error:
        "No OAuth token or AWS credentials could be obtained, so no login was tried."
        ["The token endpoint is unreachable, or refuses the client", "A missing token file", "No AWS credentials in any of the usual places"]
        "Correct the endpoint, file or credentials that the finding names";
    KerberosFailed "kerberos-failed", Login, Error:
        "No Kerberos ticket for the broker could be obtained or used."
        ["A keytab without the principal's current key", "An unreachable KDC, or a skewed clock", "A service name or broker host name that the KDC does not know", "An expired ticket cache"]
        "Try the same principal with kinit and kvno, and correct what the finding names";

    ApiVersionMismatch "api-version-mismatch", Versions, Error:
        "A broker and lagprobe share no version of an API that is needed."
        ["A broker older than Kafka 1.1", "Share group lag on a broker older than 4.2", "A Kafka-compatible service that lacks the API"]
        "Upgrade whichever side is older";
    ClientIncompatible "client-incompatible", Versions, Error:
        "The client library named with --client cannot fetch lag or consume on this cluster."
        ["Kafka 4.0 dropped the API versions of old clients", "librdkafka before 2.6.1 fails SCRAM on Kafka 4"]
        "Upgrade the application's client library";
    BrokersDiffer "brokers-differ", Versions, Warning:
        "The brokers offer different API versions."
        ["A rolling upgrade that is under way, or was left unfinished"]
        "Finish the upgrade, so that a client does not work with one broker and fail with another";
    MalformedReply "malformed-reply", Offsets, Error:
        "A reply, or a member's assignment within one, cannot be read."
        ["A proxy that truncates or rewrites replies", "A reply over --max-reply-size", "A client that writes its own format under the protocol type `consumer`"]
        "Connect without the proxy if there is one, and run again with --trace to see the exchange";

    GroupDenied "group-denied", Rights, Error:
        "This user may not describe a group, so its offsets cannot be read."
        ["No ACL allows Describe on the group", "A deny ACL matches", "The broker knows us under another principal"]
        "Allow Describe on the group";
    TopicDenied "topic-denied", Rights, Error:
        "This user may not describe a topic that a group reads, so that group's lag is too low or unknown."
        ["No ACL allows Describe on the topic", "A deny ACL matches", "A PREFIXED ACL on `*`, which is not a wildcard"]
        "Allow Describe on the topic";
    GroupsMayBeHidden "groups-may-be-hidden", Rights, Warning:
        "The list of groups may be incomplete. Kafka silently leaves out those that this user may not describe, and those that have no coordinator."
        ["Rights on some groups only", "No Describe on __consumer_offsets, so an election or a dead broker could remove groups from the list without an error", "Azure Event Hubs, which may list a group only while it runs"]
        "Allow Describe on every group and on __consumer_offsets, name the groups with -g, or accept the risk with --ignore groups-may-be-hidden";
    TopicsMayBeHidden "topics-may-be-hidden", Rights, Warning:
        "A group's lag may be too low, as Kafka silently leaves out commits on topics that this user may not describe."
        ["Rights on some topics only, and a group with no members, so no subscription shows its topics", "A deny ACL on a topic that another group reads", "Commits that an earlier snapshot held, on a topic that a later one did not ask about"]
        "Allow Describe on every topic, name the topics with -t, or accept the risk with --ignore topics-may-be-hidden";
    RightMissing "right-missing", Rights, Error:
        "`lagprobe access` found that a principal lacks a right which the purpose needs."
        ["No ACL allows it", "A deny ACL, which beats any allow", "An ACL with another spelling, pattern type or host"]
        "Remove the deny and add the grants that the finding prints";
    RightUnknown "right-unknown", Rights, Warning:
        "`lagprobe access` cannot tell whether a principal has a right."
        ["The ACLs cannot be read", "It depends on the client's address, or on a broker setting that cannot be read", "An IAM policy or roles decide"]
        "Run it with that principal's own credentials, or as a user who has Describe on the cluster";
    AclsDisagree "acls-disagree", Rights, Warning:
        "The broker's answer is not what the ACLs say. The broker is right."
        ["A super user", "Mapping rules give the login another principal", "An authorizer with roles or rules of its own", "An ACL that has not reached this broker yet"]
        "Check super.users and the mapping rules. The broker's authorizer log shows the principal that it sees";
    ClientRightsMissing "client-rights-missing", Rights, Error:
        "These credentials could not consume as the group. It is checked only with --as-consumer."
        ["No ACL allows Read on the group, or on one of its topics"]
        "Allow Read on the group and its topics";

    CoordinatorUnavailable "coordinator-unavailable", Coordinator, Error:
        "The broker that holds a group's offsets is missing or not ready."
        ["A partition of __consumer_offsets has no leader", "A new leader of such a partition has not heard from the controller, or has not loaded it", "The coordinator is still loading after a restart", "offsets.topic.replication.factor exceeds the number of brokers, so that topic was never created"]
        "Bring back the brokers that hold __consumer_offsets, or wait for them to load it";
    GroupNameTooLong "group-name-too-long", Coordinator, Error:
        "A group's name is too long for Kafka. A string holds 32,767 bytes, and Kafka 4 needs part of that for its error messages."
        ["A shell variable or a file that put more than a name after -g"]
        "Check the name that was given";
    BrokerUnreachable "broker-unreachable", Brokers, Error:
        "One broker cannot be reached, or drops its connections."
        ["It is down, and the cluster has not noticed yet", "A firewall rule, or a wrong advertised address, for that broker alone"]
        "Check that the broker is running and that this host can reach its advertised address";
    UnderMinIsr "under-min-isr", Offsets, Error:
        "A partition has a new leader and fewer in-sync replicas than min.insync.replicas, so its log end cannot be read. Producers with acks=all fail too."
        ["The former leader is still down", "A follower cannot keep up", "min.insync.replicas equals the replication factor"]
        "Bring the missing replicas back in sync. kafka-topics.sh --describe --under-min-isr-partitions lists them";
    PartitionOffline "partition-offline", Offsets, Error:
        "A partition has no leader that answers, so its log end is unknown."
        ["All of its in-sync replicas are down", "The leader lacks the listener that lagprobe connected through", "A failed log directory"]
        "Bring back a broker that holds the partition";

    GroupNotFound "group-not-found", Coordinator, Error:
        "A named group does not exist on this cluster."
        ["A misspelt name, or the wrong cluster", "It never joined or committed", "Its offsets expired (offsets.retention.minutes, 7 days by default)", "The consumer keeps its offsets elsewhere: ZooKeeper, Storm Trident, Spark. See --offsets"]
        "Check the name against the application's group.id";
    OffsetsUnreadable "offsets-unreadable", Offsets, Error:
        "The offsets that --offsets names cannot be read, so that group has no lag."
        ["A wrong path or URL", "A file that is half written, or too large", "A Spark checkpoint of an unknown version, or a partial copy of one"]
        "Correct the path or URL. A program that writes the file should use another name, and then rename it";
    TopicNotFound "topic-not-found", Offsets, Error:
        "A topic or partition does not exist on this cluster."
        ["A misspelt name, or the wrong cluster", "It was deleted, or created again with fewer partitions"]
        "Check the name against kafka-topics.sh --list";
    NoCommit "no-commit", Offsets, Warning:
        "A group has no committed offset for a partition, so its lag there is undefined."
        ["The consumer has not committed yet, or never does", "The commit expired"]
        "Let the consumer commit, or set a starting offset while the group is stopped";
    PartitionUnread "partition-unread", Offsets, Warning:
        "A partition of a topic that a group reads holds records, and has no commit and no owner. The group's lag is a lower bound."
        ["The topic gained partitions, and the group has not rebalanced", "An application that assigns partitions itself, as Storm and Flink do, has not found it", "A stopped group that never committed there, or whose commit expired", "A group that reads only some partitions by design"]
        "Restart a consumer of the group, so that it finds the partition. If the group reads only some partitions by design, pass --ignore partition-unread";
    CommitBeforeLogStart "commit-before-log-start", Offsets, Error:
        "Records were deleted before the group committed them. Those that it had not read yet are lost."
        ["Retention by time or size deleted records before a slow or stopped consumer read them", "Records were deleted with kafka-delete-records.sh", "The offset was reset by hand, or mirrored from another cluster"]
        "Stop the consumers, reset the group to the oldest retained record, and raise retention";
    MarkerDeleted "marker-deleted", Offsets, Note:
        "A commit is just before the log start. The deleted offsets may have been transaction markers, so perhaps no record was lost."
        ["Retention emptied an idle topic that a transactional producer writes", "Retention deleted a last record or two that the consumer had not read"]
        "If the topic's producers use transactions, there is nothing to fix. If they do not, pass --allowed-lag 0, and this counts as a loss";
    ShareStartStale "share-start-stale", Offsets, Note:
        "The start offset that the broker has stored for a share group is before the log start. Its lag may count deleted records, so only a minimum and a maximum are known."
        ["Retention deleted records that the group was done with, before the broker stored its progress", "Retention deleted records before a slow or stopped share group read them"]
        "Have a member fetch from the partition. The broker then moves the start offset, and the lag is exact again";
    CommitBeyondLogEnd "commit-beyond-log-end", Offsets, Error:
        "A group's commit is past the end of the log."
        ["The topic was created again, or the offset was mirrored from another cluster", "An unclean leader election truncated the log", "The offset was set by hand"]
        "Stop the consumers and reset the group to an offset in range";
    OpenTransaction "open-transaction", Offsets, Warning:
        "Part of the lag is behind an open transaction, so a read_committed consumer cannot read it yet."
        ["A transaction in progress, which is normal if it soon ends", "A stalled producer, or a hanging transaction"]
        "If it continues, find the producer with kafka-transactions.sh describe-producers or find-hanging, and restart it or abort the transaction";
    LastStableUnknown "last-stable-unknown", Offsets, Warning:
        "A partition's last stable offset could not be read, so an open transaction there would not be seen. Lag is not affected."
        ["The leader moved or failed between two requests", "The deadline passed first", "A Kafka-compatible service that refuses read_committed requests"]
        "Run this again. If it continues, look in that broker's log";
    MarkersOnly "markers-only", Offsets, Note:
        "A lag is only transaction markers or aborted records, so the group is caught up there. It is checked only with --read-batches."
        ["A transactional producer, and a consumer that commits its last record's offset plus 1"]
        "Nothing to fix. For a lag of 0, commit the consumer's position() in place of the last record's offset plus 1";
    MayBeMarkers "may-be-markers", Offsets, Note:
        "An idle partition has a lag of a few offsets. It may be only transaction markers, so it does not count as a stall until the log grows."
        ["A transactional producer, and a consumer that commits its last record's offset plus 1", "A last record that the consumer has not read"]
        "To find out, pass --read-batches, which needs Read on the topic. If no producer uses transactions, pass --allowed-lag 0";
    OffsetsExpiring "offsets-expiring", Offsets, Warning:
        "The coordinator will soon delete some of a group's commits. It is checked only by doctor --read-batches."
        ["A group that has been stopped for most of offsets.retention.minutes", "A job that commits without joining, as Storm and Flink do, and leaves a quiet partition uncommitted", "A topic that the group no longer subscribes to"]
        "Let the group run and commit before that time is up, or raise offsets.retention.minutes";
    BatchesUnread "batches-unread", Offsets, Warning:
        "Batches that --read-batches or commits needs could not be read. Lag is not affected."
        ["No ACL allows Read on the topic, or on __consumer_offsets", "The deadline passed first", "A batch in a format that lagprobe does not know"]
        "Allow Read on the topic, or more time with --timeout";
    TopicCompacted "topic-compacted", Offsets, Note:
        "The topic is compacted, so its lag in offsets can be far more than the records left to read."
        ["cleanup.policy includes compact"]
        "Read the lag as an upper bound";
    TopicAbandoned "topic-abandoned", Offsets, Warning:
        "A live group has commits on a topic that none of its members subscribes to, and that lag only grows."
        ["The application stopped reading the topic", "The consumers of that topic are down, while others share the group id"]
        "Start that topic's consumers again, or delete the group's offsets on it";
    RetentionRisk "retention-risk", Offsets, Warning:
        "Retention will soon delete records that a group has not read."
        ["A consumer that is stopped, stalled or too slow", "Retention too short for the outages that the consumer has"]
        "Get the consumer reading again before that time is up";
    RetentionUnchecked "retention-unchecked", Offsets, Warning:
        "A request failed, so it is not known whether retention will soon delete unread records or committed offsets."
        ["DescribeConfigs timed out or gave an error", "The search for the first unread record's age did not finish", "A service that does not give these settings; the finding is then a note"]
        "Try again, with more time in --timeout. If it continues, look in that broker's log";
    OffsetsSkipped "offsets-skipped", Offsets, Error:
        "A commit that was behind the log start has jumped into range, so records were never read. It is reported for an hour."
        ["auto.offset.reset moved the consumer forward after retention deleted its next record", "The offset was reset by hand"]
        "Replay the missed records from their source if they matter, and raise the topic's retention";
    AgeUnknown "age-unknown", Offsets, Warning:
        "The age of a first unread record could not be found, or only between bounds."
        ["The deadline passed before the search ended", "In watch or serve, the lookups for one round ran out; the next round continues the search", "Timestamps that are missing or in the future", "A commit in a burst of records with one timestamp, or in a gap left by compaction", "An empty segment, at which Kafka's lookup by time stops", "Remote storage that is busy or failing"]
        "Pass --read-batches, which needs Read on the topic. DescribeConfigs on a topic that is not compacted also gives the exact age within a burst. If time ran out, raise --timeout or --interval. --ignore age-unknown accepts it";
    TimestampsOutOfOrder "timestamps-out-of-order", Offsets, Warning:
        "A record that was already read has a later timestamp than the first unread one, so the age has two possible values. It is a note if they differ by less than a minute."
        ["A producer whose clock is fast, or slow", "Producers that set the time of the event, and not the time of sending", "Old records that were copied or replayed into the topic"]
        "Correct the producers' clocks, or set message.timestamp.type=LogAppendTime on the topic so that the broker stamps new records";
    NoMembers "no-members", Offsets, Note:
        "A group has lag and no members. It is an error once history shows that its commits have stopped too."
        ["The consumer is down", "A batch job that missed a run", "The group was abandoned", "A Storm or Flink job, which commits without joining"]
        "Start the consumer again, or delete the group if it is no longer wanted";
    Stalled "stalled", Offsets, Error:
        "A partition has had lag and no new commit for the stall time, although the group is running."
        ["A record that fails again and again", "A consumer that hangs on something it calls", "Flink checkpoints that fail", "A Storm tuple that fails for ever"]
        "Look in the log of the consumer that the finding names, at the offset that it names";
    BlockedByTransaction "blocked-by-transaction", Offsets, Error:
        "A group has been stuck at the start of an open transaction for the stall time. A read_committed consumer cannot pass it."
        ["A producer that hangs, or has died, with a long transaction.timeout.ms", "A Flink job that was stopped between two checkpoints", "A hanging transaction, which no coordinator knows of"]
        "Find the producer with kafka-transactions.sh describe-producers. Restart it, or abort its transaction";
    CommitPending "commit-pending", Offsets, Error:
        "A group's commit is in a transaction that stays open. Kafka gives a consumer no position on that partition until it ends."
        ["An instance that crashed after sendOffsetsToTransaction, and whose successor has another transactional.id", "A hanging transaction on __consumer_offsets"]
        "Start a producer with the same transactional.id, which aborts the transaction, or wait for its transaction.timeout.ms";
    LimitReached "limit-reached", Offsets, Warning:
        "A group's lag or age has reached a threshold in --rules. check and serve give that as the group's state, and not as a finding."
        ["A consumer that is stopped, stalled or too slow", "A threshold that is too low for the group"]
        "Add --window to see which way the lag is going, or raise the threshold";
    FallingBehind "falling-behind", Offsets, Warning:
        "A group commits, but its lag keeps growing. After ten minutes its check state is WARNING."
        ["A surge in production", "Consumers that have slowed down", "Too few consumers or partitions"]
        "To speed each consumer up, look at the time that it spends per record, then at max.poll.records, fetch.min.bytes and max.partition.fetch.bytes";
    Rewound "rewound", Offsets, Warning:
        "A commit went backwards, and has not yet returned to its earlier offset."
        ["An offset reset or a replay", "A job restored from an old checkpoint", "Two applications that share a group.id"]
        "If no replay was intended, look for a second application with this group.id, or for a restart from old state";
    Rebalancing "rebalancing", Offsets, Warning:
        "A group is stuck in a rebalance, or has rebalanced three times within ten minutes."
        ["A consumer that takes longer than max.poll.interval.ms between polls", "Consumers that crash and restart", "A rolling deployment"]
        "The coordinator's log gives the reason for each rebalance. Lower max.poll.records or raise max.poll.interval.ms, and set group.instance.id so that a restart causes no rebalance";
    PartitionSkew "partition-skew", Offsets, Warning:
        "One partition holds most of a group's lag on its topic."
        ["A hot key", "One slow consumer or host"]
        "If that partition receives the most, spread the producers' keys. If not, look at the consumer that has it";
    IdleMembers "idle-members", Offsets, Note:
        "Some members of a group have no partition."
        ["More consumers than partitions", "The range assignor over several small topics"]
        "Add partitions, or use an assignor that spreads them";
}
