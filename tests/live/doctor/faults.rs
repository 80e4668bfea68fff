//! What the lab shows as it stands.

use std::path::Path;

use super::{Diagnosis, UNRESOLVABLE};
use crate::support::{Client, Lab, Listener, Mechanism};

#[test]
#[ignore = "needs the lab"]
fn a_healthy_group_has_no_finding_on_any_listener_or_release() {
    let lab = Lab::take();
    let keystore = lab.tls_file("probe-keystore.pem");
    for (client, unused) in [
        (lab.as_user("probe"), "(tls)"),
        (lab.client(Listener::SaslTls).login(Mechanism::Scram512, "probe"), ""),
        (lab.client(Listener::MutualTls).showing(Path::new(&keystore)), "(login)"),
    ] {
        client.doctor("-g billing").diagnoses("").stumbles_on(unused);
    }
    for (release, port) in lab.old_brokers() {
        let outcome = lab.as_admin().at(&format!("127.0.0.1:{port}")).doctor("-g billing");
        let guess = outcome.diagnoses("").json["steps"][5]["learned"].to_string();
        assert!(guess.contains(release.rsplit_once('.').unwrap().0), "{release}: {guess}");
    }
}

#[test]
#[ignore = "needs the lab"]
fn a_wrong_address_is_named_for_what_it_is() {
    let lab = Lab::take();
    lab.old_brokers();
    for (address, diagnosis, fact) in [
        (UNRESOLVABLE, "dns-failed", UNRESOLVABLE),
        ("127.0.0.1:19106", "connection-refused", "127.0.0.1:19106"),
        ("127.0.0.1:19109", "controller-listener", "KRaft"),
        ("127.0.0.1:19110", "not-kafka", "not Kafka"),
        ("127.0.0.1:19400", "not-kafka?", "ZooKeeper"),
        ("127.0.0.1:19105", "advertised-unreachable", "127.0.0.1:19206"),
        ("127.0.0.1:19100,127.0.0.1:19440", "clusters-differ", "127.0.0.1:19440"),
        ("127.0.0.1:19100,127.0.0.1:19106", "warning connection-refused", "127.0.0.1:19106"),
        ("127.0.0.1:19100,127.0.0.1:19200", "", ""),
    ] {
        lab.as_admin().at(address).doctor("-g billing").diagnoses(diagnosis).cites(&[fact]);
    }
}

#[test]
#[ignore = "needs the lab"]
fn reroutes_must_be_complete_and_uncrossed() {
    let lab = Lab::take();
    for (brokers, diagnosis) in [
        (&[1, 2, 3][..], ""),
        (&[1], "advertised-unreachable?"),
        (&[1, 3, 2], "advertised-wrong-broker"),
        (&[1, 1, 1], "advertised-wrong-broker"),
    ] {
        let reroutes = brokers
            .iter()
            .zip(1..)
            .map(|(to, from)| format!(" --resolve 127.0.0.1:19{from}06=127.0.0.1:19{to}05"));
        let arguments = format!("-g billing{}", String::from_iter(reroutes));
        lab.client(Listener::Astray).doctor(&arguments).diagnoses(diagnosis);
    }
}

#[test]
#[ignore = "needs the lab"]
fn each_user_and_group_gets_its_own_diagnosis() {
    let lab = Lab::take();
    #[rustfmt::skip]
    let cases = [
        ("nobody", "", "groups-may-be-hidden?", "no group is visible"),
        ("nobody", "-g billing", "group-denied", "FindCoordinator"),
        ("partial", "-g mixed", "topic-denied", "topic payments"),
        ("partial", "-g mixed-modern", "topic-denied", "does not say which topic"),
        ("partial", "-g mixed-idle", "warning topics-may-be-hidden?", "may be too low"),
        ("partial", "-g mixed-idle -t payments", "topic-denied", "topic payments"),
        ("partial", "-g mixed-idle -t orders", "", ""),
        ("partial", "--group-regex billing", "warning groups-may-be-hidden?", "__consumer_offsets"),
        ("probe", "-g mixed-idle -g mixed-modern -g jobs -g wordcount -g connect-cluster", "", ""),
        ("probe", "-g billing --as-consumer", "client-rights-missing", "group billing and topic orders"),
        ("reader", "-g modern --as-consumer", "client-rights-missing", "Read on group modern\""),
        ("probe", "-g biling", "group-not-found", "Did you mean billing?"),
        ("probe", "-g billing -t ordres", "topic-not-found", "Did you mean orders?"),
        ("probe", "-g fresh", "warning no-commit", "the 100 offsets retained"),
        ("probe", "-g lost", "commit-before-log-start", "500 offsets of trimmed-0"),
        ("probe", "-g beyond", "commit-beyond-log-end", "950 offsets past"),
        ("probe", "-g blocked", "warning open-transaction", "last stable offset 6"),
        ("probe", "-t trimmed --offset 0:599", "commit-before-log-start", "1 offset of"),
        ("probe", "-t trimmed --offset 0:1001", "commit-beyond-log-end", "1 offset past"),
        ("probe", "-t trimmed --offset 0:600 --offset 0:1000", "", ""),
        ("probe", "-t txn --offset 0:10", "", ""),
        ("reader", "-t connect-configs --offset 0:0", "note topic-compacted", "cleanup.policy=compact"),
        ("reader", "-t orders --offset 0:0", "", ""),
        ("probe", "-g billing --max-reply-size 300", "malformed-reply", "--max-reply-size"),
        ("probe", "-g billing -X sasl.mechanism=SCRAM-SHA-1", "config-invalid", "sasl.mechanism"),
        ("probe", "-g billing -X sasl.kerberos.service.nam=x", "warning config-key-unknown", "service.name"),
    ];
    for (user, arguments, diagnosis, fact) in cases {
        lab.as_user(user).doctor(arguments).diagnoses(diagnosis).cites(&[fact]);
    }
}

#[test]
#[ignore = "needs the lab"]
fn weak_or_broken_trust_is_reported() {
    let lab = Lab::take();
    let unchecked = Client::speaking("SSL", "localhost:19102");
    let unchecked = unchecked.set("enable.ssl.certificate.verification", "false");
    unchecked.doctor("-g billing").diagnoses("warning tls-verification-off");
    let misread = lab.client(Listener::Tls).trusting(Path::new(&lab.tls_file("openssl.log")));
    misread.doctor("-g billing").diagnoses("keystore-unreadable");
}

#[test]
#[ignore = "needs the lab and qemu-user-static"]
#[cfg(all(target_arch = "x86_64", not(feature = "portable-tls")))]
fn an_old_cpu_costs_only_tls() {
    let lab = Lab::take();
    for (listener, diagnosis) in [(Listener::Tls, "cpu-unsupported"), (Listener::Plaintext, "")] {
        let mut emulator = std::process::Command::new("qemu-x86_64-static");
        emulator.args(["-cpu", "Westmere", crate::support::LAGPROBE, "doctor"]);
        lab.client(listener).complete(&mut emulator, &["-g", "billing"]).diagnoses(diagnosis);
    }
}
