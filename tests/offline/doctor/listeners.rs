//! A listener that wants other TLS or login settings than those given.

use super::{Diagnosis, doctor};
use crate::sim::{Action, Api, Authority, Listener, Mechanism, Sim, Subject, Tls};
use crate::support::{
    Invocation, PASSWORD, USER, plain_login_properties, shop, with_login, with_tls,
};

/// The PLAIN login and the CA are there to be used if the protocol calls for them.
fn speaking(protocol: &str, sim: &Sim, ca: &Authority) -> Invocation {
    let run = doctor(sim);
    let run = if protocol.ends_with("SSL") { run.trusting(&ca.pem()) } else { run };
    let run = if protocol.starts_with("SASL") { run.login("PLAIN", USER, PASSWORD) } else { run };
    run.property("security.protocol", protocol)
}

#[test]
fn every_protocol_is_told_what_every_listener_wants() {
    const PROTOCOLS: [&str; 4] = ["PLAINTEXT", "SSL", "SASL_PLAINTEXT", "SASL_SSL"];
    let ca = Authority::new("ca");
    let scram_only = Listener::tls(Tls::issued_by(&ca)).sasl([Mechanism::scram_sha_512()]);
    let mutual = Listener::tls(Tls::issued_by(&ca).requiring_clients_of(&ca));
    #[rustfmt::skip]
    let listeners = [
        (Listener::plaintext(), "PLAINTEXT",
            ["", "tls-not-offered", "sasl-not-offered", "tls-not-offered, sasl-not-offered"]),
        (Listener::tls(Tls::issued_by(&ca)), "SSL",
            ["tls-required", "", "tls-required, sasl-not-offered", "sasl-not-offered"]),
        (Listener::plaintext().sasl([Mechanism::plain()]), "SASL_PLAINTEXT",
            ["sasl-required", "tls-not-offered, sasl-required", "", "tls-not-offered"]),
        (scram_only, "SASL_SSL",
            ["tls-required, sasl-required", "sasl-required",
             "tls-required, sasl-mechanism-disabled", "sasl-mechanism-disabled"]),
        (mutual, "",
            ["tls-required, tls-client-cert-required", "tls-client-cert-required",
             "tls-required, tls-client-cert-required", "tls-client-cert-required"]),
    ];
    for (listener, wanted, diagnoses) in listeners {
        let sim = shop().listener(listener).user(USER, PASSWORD).start();
        for (protocol, diagnosis) in PROTOCOLS.into_iter().zip(diagnoses) {
            let report = speaking(protocol, &sim, &ca).json();
            // Stacked fixes must agree, whatever the order in which they are applied.
            for (key, value) in report.diagnoses(diagnosis).settings().concat().concat() {
                let is_right = key != "security.protocol" || wanted.is_empty() || value == wanted;
                assert!(is_right, "{report}");
            }
        }
    }
}

#[test]
fn a_fault_that_a_probe_found_does_not_borrow_the_evidence_of_the_first() {
    let ca = Authority::new("ca");
    let sim = with_login(Listener::tls(Tls::issued_by(&ca))).start();
    let report = doctor(&sim).trusting(&Authority::new("other").pem()).json();
    report
        .diagnoses("tls-untrusted, sasl-required")
        .stumbles_on("tls login (api_versions) (brokers) (coordinator) (rights) (offsets)")
        .finds("sasl-required", &["SCRAM-SHA-512", "ScramLoginModule"])
        .omits("sasl-required", "trusted");
}

#[test]
fn settings_that_work_at_another_address_are_not_to_be_changed() {
    let ca = Authority::new("ca");
    let mut cluster = shop();
    cluster.broker_mut(2).listener = Listener::tls(Tls::issued_by(&ca));
    let sim = cluster.start();
    let report = doctor(&sim).json();
    report.diagnoses("tls-required").cites(&["broker 2", "advertised.listeners"]);
    assert!(report.settings().concat().is_empty(), "{report}");
}

#[test]
fn a_brokers_certificate_is_judged_by_issuer_name_and_date() {
    let (ca, other) = (Authority::new("ca"), Authority::new("other"));
    let lasting = |days| ca.issue(Subject::loopback().valid_days(days));
    let elsewhere = || Subject::new("broker").names(["kafka.example"]);
    for (identity, diagnosis, fact) in [
        (other.issue(Subject::loopback()), "tls-untrusted", "certificate of CN=other"),
        (Subject::loopback().self_signed(), "tls-untrusted", "self-signed"),
        (other.issue(elsewhere()), "tls-untrusted", "not for the name 127.0.0.1"),
        (ca.issue(elsewhere()), "tls-name-mismatch", "kafka.example:"),
        (lasting(-30..-2), "tls-cert-expired", "expired 2d"),
        (lasting(2..90), "tls-cert-expired", "not valid until"),
        (lasting(-1..29), "warning tls-cert-expiring", "expires in 2"),
        (lasting(-1..31), "", ""),
        (ca.intermediate("middle").issue(Subject::loopback()), "", ""),
    ] {
        let sim = with_tls(Tls::new(identity)).start();
        doctor(&sim).trusting(&ca.pem()).json().diagnoses(diagnosis).cites(&[fact]);
    }
}

#[test]
fn a_pinned_certificate_that_has_expired_works_with_a_warning() {
    let identity = Subject::loopback().valid_days(-30..-2).self_signed();
    let sim = with_tls(Tls::new(identity.clone())).start();
    let report = doctor(&sim).trusting(&identity.chain_pem()).json();
    report.diagnoses("warning tls-cert-expiring").cites(&["expired 2d"]);
}

#[test]
fn our_certificate_is_judged_under_both_versions_of_tls() {
    let (ca, other) = (Authority::new("ca"), Authority::new("other"));
    let lasting = |days| ca.issue(Subject::new("probe").valid_days(days));
    for version in rustls::ALL_VERSIONS {
        let listener = Listener::tls(Tls::issued_by(&ca).requiring_clients_of(&ca).only(version));
        let sim = shop().listener(listener).start();
        for (identity, diagnosis, fact) in [
            (other.issue(Subject::new("probe")), "tls-client-cert-rejected", "issuer CN=other"),
            (lasting(-30..-2), "tls-client-cert-rejected", "expired 2d"),
            (lasting(-1..10), "warning tls-cert-expiring", "our certificate CN=probe"),
            (lasting(-1..90), "", ""),
        ] {
            let report = doctor(&sim).trusting(&ca.pem()).showing(&identity).json();
            report.diagnoses(diagnosis).cites(&[fact]);
        }
    }
}

#[test]
fn no_shared_version_of_tls_is_incompatible() {
    let ca = Authority::new("ca");
    let sim = with_tls(Tls::issued_by(&ca).only(&rustls::version::TLS12)).start();
    for (versions, diagnosis) in [("TLSv1.3", "tls-incompatible"), ("TLSv1.2", "")] {
        let run = doctor(&sim).trusting(&ca.pem()).property("ssl.enabled.protocols", versions);
        run.json().diagnoses(diagnosis);
    }
}

#[test]
fn scram_tells_an_unknown_user_from_a_wrong_password() {
    let sim = with_login(Listener::plaintext()).start();
    for (user, password, diagnosis, fact) in [
        ("ghost", PASSWORD, "sasl-credentials-rejected", "Check the user name"),
        (USER, "wrong", "sasl-credentials-rejected", "Correct the password"),
        (USER, PASSWORD, "", ""),
    ] {
        let report = doctor(&sim).login("SCRAM-SHA-256", user, password).json();
        report.diagnoses(diagnosis).cites(&[fact]);
    }
}

#[test]
fn a_rejection_says_which_of_several_passwords_was_used() {
    let sim = with_login(Listener::plaintext()).start();
    let file = plain_login_properties(PASSWORD);
    let report = doctor(&sim).properties_file(&file).env("LAGPROBE_SASL_PASSWORD", "stale").json();
    report.diagnoses("sasl-credentials-rejected").cites(&["came from LAGPROBE_SASL_PASSWORD"]);
}

#[test]
fn a_login_that_is_set_up_needs_only_the_protocol_if_it_is_on_offer() {
    let sim = shop().listener(Listener::plaintext().sasl([Mechanism::plain()])).start();
    for (mechanism, keys) in [("PLAIN", 1), ("SCRAM-SHA-512", 3)] {
        let run = doctor(&sim).login(mechanism, USER, PASSWORD);
        let report = run.property("security.protocol", "PLAINTEXT").json();
        report.diagnoses("sasl-required, warning config-key-unknown");
        assert_eq!(report.settings()[0][0].len(), keys, "{report}");
    }
}

#[test]
fn a_close_in_mid_login_blames_the_credentials_only_once_they_were_sent() {
    for (api, diagnosis) in [
        (Api::SaslAuthenticate, "sasl-credentials-rejected?"),
        (Api::SaslHandshake, "broker-unreachable?"),
    ] {
        let sim = with_login(Listener::plaintext()).start();
        sim.on(api).reply(Action::Close);
        doctor(&sim).login("PLAIN", USER, PASSWORD).json().diagnoses(diagnosis);
    }
}
