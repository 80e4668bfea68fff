//! Settings that cannot be used, and addresses that do not lead to a broker.

use std::time::Duration;

use super::{Diagnosis, UNRESOLVABLE, doctor, doctor_at};
use crate::sim::{Action, Api, Authority, ClosedPort, Cluster, Listener, Profile, Tls};
use crate::support::{PASSWORD, USER, shop, with_login, with_tls};

const ABOVE_VERSIONS: &str = "(brokers) (coordinator) (rights) (offsets)";

#[test]
fn bad_settings_are_findings() {
    let ca = Authority::new("ca");
    let sim = with_tls(Tls::issued_by(&ca)).start();
    for (key, value, diagnosis) in [
        ("security.protocol", "TLS", "config-invalid"),
        ("ssl.truststore.location", "absent.pem", "keystore-unreadable"),
        ("ssl.keystore.locaton", "ca.pem", "warning config-key-unknown"),
        ("enable.ssl.certificate.verification", "false", "warning tls-verification-off"),
        ("enable.ssl.certificate.verification", "true", ""),
        ("max.poll.records", "500", ""),
    ] {
        doctor(&sim).trusting(&ca.pem()).property(key, value).json().diagnoses(diagnosis);
    }
}

#[test]
fn a_bad_address_is_an_error_alone_and_a_warning_beside_a_good_one() {
    let (sim, closed) = (shop().start(), ClosedPort::reserve());
    for (address, code, steps) in [
        (UNRESOLVABLE.to_owned(), "dns-failed", "dns (tcp)"),
        (closed.address().to_string(), "connection-refused", "tcp"),
    ] {
        doctor_at(&address)
            .json()
            .diagnoses(code)
            .cites(&[&address])
            .stumbles_on(&format!("{steps} (tls) (login) (api_versions) {ABOVE_VERSIONS}"));
        // Last, so that only a doctor that tries every address meets it.
        doctor_at(format!("{},{address}", sim.bootstrap()))
            .json()
            .diagnoses(&format!("warning {code}"))
            .stumbles_on("(tls) (login)");
    }
}

#[test]
fn another_protocol_is_named_by_its_first_bytes() {
    for (action, diagnosis, fact) in [
        (Action::Raw(b"HTTP/1.1 400 Bad Request\r\n\r\n".into()), "not-kafka", "speaks HTTP"),
        (Action::Raw(b"SSH-2.0-OpenSSH_9.2\r\n".into()), "not-kafka", "speaks SSH"),
        (Action::Close, "not-kafka?", "ZooKeeper"),
        (Action::Cut(12), "malformed-reply", "closed after"),
    ] {
        let sim = shop().start();
        sim.on(Api::ApiVersions).reply(action);
        doctor(&sim)
            .json()
            .diagnoses(diagnosis)
            .cites(&[fact])
            .stumbles_on(&format!("(tls) (login) api_versions {ABOVE_VERSIONS}"));
    }
}

#[test]
fn a_controller_is_named_whatever_else_is_wrong() {
    let sim = Cluster::new(1).profile(Profile::controller()).start();
    for run in [doctor(&sim), doctor(&sim).property("security.protocol", "SSL")] {
        run.json().diagnoses("controller-listener");
    }
}

#[test]
fn a_peer_that_never_speaks_ends_the_run_at_the_deadline() {
    let port = ClosedPort::reserve();
    let _accepting = port.listen();
    for (protocol, moment, steps) in [
        ("PLAINTEXT", "the version exchange", "(tls) (login) api_versions"),
        ("SSL", "the TLS handshake", "tls (login) (api_versions)"),
    ] {
        doctor_at(port.address())
            .property("security.protocol", protocol)
            .args("--timeout 2s")
            .json()
            .diagnoses("timed-out?")
            .cites(&[moment, "within 2s"])
            .stumbles_on(&format!("{steps} {ABOVE_VERSIONS}"));
    }
}

#[test]
fn a_broker_that_falls_silent_is_one_finding_that_names_the_step() {
    std::thread::scope(|scope| {
        for (api, moment) in [
            (Api::SaslAuthenticate, "the login got no answer"),
            (Api::Metadata, "Metadata got no answer"),
            (Api::OffsetFetch, "OffsetFetch got no answer"),
            (Api::ListOffsets, "ListOffsets got no answer"),
        ] {
            scope.spawn(move || {
                let sim = with_login(Listener::plaintext()).start();
                sim.on(api).reply(Action::Silence);
                let run = doctor(&sim).login("PLAIN", USER, PASSWORD).args("-g billing");
                run.with_short_deadline().json().diagnoses("timed-out?").cites(&[moment]);
            });
        }
    });
}

#[test]
fn a_late_answer_is_no_timeout() {
    let sim = shop().start();
    sim.on(Api::OffsetFetch).reply(Action::Delay(Duration::from_millis(300)));
    doctor(&sim).json().diagnoses("");
}
