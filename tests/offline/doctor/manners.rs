//! What a diagnosis must not cost: a locked account, a leaked secret, a request more than is needed.

use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};

use super::{Diagnosis, doctor, doctor_at};
use crate::sim::{Action, Api, Authority, ClosedPort, Listener, Mechanism, Sim, Subject, Tls};
use crate::support::{PASSWORD, USER, at, lag, lagprobe, shop, with_login, with_tls};

fn every_address(sim: &Sim) -> String {
    [1, 2, 3].map(|broker| sim.address(broker).to_string()).join(",")
}

#[test]
fn a_wrong_password_is_tried_once_however_many_addresses_there_are() {
    for mechanism in ["PLAIN", "SCRAM-SHA-512"] {
        let sim = with_login(Listener::plaintext()).start();
        let report = doctor_at(every_address(&sim)).login(mechanism, USER, "wrong").json();
        report.diagnoses("sasl-credentials-rejected");
        assert_eq!(sim.log().logins.len(), 1, "{mechanism}");
    }
}

#[test]
fn a_password_that_is_answered_with_a_close_is_tried_once_too() {
    let sim = with_login(Listener::plaintext()).start();
    sim.on(Api::SaslAuthenticate).reply(Action::Close);
    doctor_at(every_address(&sim)).login("PLAIN", USER, PASSWORD).run().exits(1);
    assert_eq!(sim.log().count(Api::SaslAuthenticate), 1);
}

#[test]
fn a_password_is_not_sent_again_to_a_broker_that_is_slow_to_refuse_it() {
    let sim = with_login(Listener::plaintext()).start();
    sim.on(Api::SaslAuthenticate).reply(Action::Delay(Duration::from_secs(3)));
    doctor(&sim).login("PLAIN", USER, "wrong").with_short_deadline().run().exits(1);
    assert_eq!(sim.log().count(Api::SaslAuthenticate), 1);
}

#[test]
fn a_broker_that_never_answers_a_login_does_not_keep_us_from_the_others() {
    let sim = with_login(Listener::plaintext()).start();
    sim.on(Api::SaslAuthenticate).at(1).reply(Action::Silence);
    sim.on(Api::ApiVersions).at(2).times(1).reply(Action::Delay(Duration::from_millis(300)));
    let run = lagprobe(&format!("lag -g stopped -b {},{}", sim.address(1), sim.address(2)));
    let report = run.login("PLAIN", USER, PASSWORD).args("--timeout 8s").json();
    // Broker 2 coordinates the group, so its commits show that a second login went through.
    assert_eq!(report.json["groups"][0]["partitions"][1]["committed"], 50, "{report}");
}

#[test]
fn a_probe_that_gets_through_sends_no_credentials() {
    let ca = Authority::new("ca");
    let foreign = Listener::tls(Tls::new(Subject::loopback().self_signed()));
    for (listener, protocol, diagnosis) in [
        (Listener::plaintext(), "SASL_SSL", "tls-not-offered"),
        (foreign.clone(), "SASL_PLAINTEXT", "tls-required"),
        (foreign, "SASL_SSL", "tls-untrusted"),
    ] {
        let sim = with_login(listener).start();
        let run = doctor(&sim).login("PLAIN", USER, PASSWORD);
        let run = if protocol == "SASL_SSL" { run.trusting(&ca.pem()) } else { run };
        run.property("security.protocol", protocol).json().diagnoses(diagnosis);
        let log = sim.log();
        assert_eq!([Api::SaslHandshake, Api::SaslAuthenticate].map(|api| log.count(api)), [1, 0]);
        assert!(!log.requests.iter().any(|request| request.mentions(PASSWORD)));
    }
}

#[test]
fn a_probe_shows_no_client_certificate() {
    let ca = Authority::new("ca");
    let tls = Tls::new(Subject::loopback().self_signed()).requiring_clients_of(&ca);
    let (sim, ours) = (with_tls(tls).start(), ca.issue(Subject::new("probe")));
    doctor(&sim)
        .trusting(&ca.pem())
        .property("ssl.certificate.pem", &ours.chain_pem())
        .property("ssl.key.pem", &ours.key_pem())
        .json()
        .diagnoses("tls-untrusted");
    assert!(sim.log().requests.is_empty(), "the certificate would have let it in");
}

#[test]
fn no_output_holds_the_password_whatever_goes_wrong() {
    let no_rights = with_login(Listener::plaintext()).with_authorizer();
    let other_password = with_login(Listener::plaintext()).user(USER, "rotated");
    let tls = with_login(Listener::tls(Tls::new(Subject::loopback().self_signed())));
    let encoded = BASE64_STANDARD.encode(PASSWORD);
    for cluster in [with_login(Listener::plaintext()), no_rights, other_password, tls, shop()] {
        let sim = cluster.start();
        for command in ["doctor", "doctor --format json", "lag"] {
            for mechanism in ["PLAIN", "SCRAM-SHA-256"] {
                let run = at(&sim, command).args("--trace");
                let output = run.login(mechanism, USER, PASSWORD).run().says(&[" ms "]);
                [PASSWORD, &encoded].into_iter().for_each(|secret| output.hides(secret));
            }
        }
    }
}

#[test]
fn no_output_holds_a_store_password_or_a_client_secret() {
    let sim = shop()
        .listener(
            Listener::plaintext()
                .sasl([Mechanism::new("OAUTHBEARER", |_, _| unreachable!("there is no token"))]),
        )
        .start();
    let closed = ClosedPort::reserve();
    let store = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/pki/stores/keytool.p12");
    let oauth = format!(
        "security.protocol=SASL_PLAINTEXT\nsasl.mechanism=OAUTHBEARER\nsasl.oauthbearer.client.id=app
        sasl.oauthbearer.token.endpoint.url=http://{}/token\nsasl.oauthbearer.client.secret",
        closed.address()
    );
    let opening =
        |kind| format!("security.protocol=SSL\nssl.{kind}.location={store}\nssl.{kind}.password");
    for (settings, code) in [
        (oauth, "token-unavailable"),
        (opening("keystore"), "keystore-unreadable"),
        (opening("truststore"), "keystore-unreadable"),
    ] {
        for format in ["text", "json"] {
            let run = doctor(&sim).properties_file(&format!("{settings}={PASSWORD}"));
            let output = run.args("--trace --format").arg(format).run().exits(1);
            assert!(output.stdout.contains(code), "{output:#?}");
            output.hides(PASSWORD);
        }
    }
}

#[test]
fn a_healthy_lag_sends_no_request_for_a_diagnosis() {
    let sim = shop().start();
    lag(&sim).args("-g billing").run().exits(0);
    let log = sim.log();
    let needed = [
        Api::ApiVersions,
        Api::Metadata,
        Api::FindCoordinator,
        Api::ListGroups,
        Api::DescribeGroups,
        Api::ConsumerGroupDescribe,
        Api::ShareGroupDescribe,
        Api::StreamsGroupDescribe,
        Api::DescribeShareGroupOffsets,
        Api::OffsetFetch,
        Api::ListOffsets,
    ];
    for request in &log.requests {
        assert!(needed.contains(&request.api) && !request.mentions("*"), "{request:?}");
    }
    assert_eq!(log.connections.len(), 3, "one for each broker");

    doctor(&sim).args("-g billing").run().exits(0);
    assert_eq!(sim.log().count(Api::DescribeConfigs), 1);
}
