//! TLS, trust stores and client certificates.

use rustls::version::{TLS12, TLS13};

use crate::sim::{Api, Authority, ClosedPort, Identity, Listener, Sim, Subject, Tls};
use crate::support::{PASSWORD, USER, lag, lagprobe, with_login, with_tls};

fn serving(identity: Identity) -> Sim {
    with_tls(Tls::new(identity)).start()
}

#[test]
fn both_versions_of_tls_work_by_name_and_by_address() {
    let ca = Authority::new("ca");
    for version in [&TLS12, &TLS13] {
        let tls = Tls::issued_by(&ca).only(version);
        let sim = with_tls(tls).start();
        sim.change(|cluster| cluster.broker_mut(2).host = "localhost".into());
        lag(&sim).trusting(&ca.pem()).json().is_the_whole_shop();
    }
}

#[test]
fn chains_and_self_signed_certificates_that_java_trusts_are_trusted() {
    let ca = Authority::new("ca");
    let through_intermediate = ca.intermediate("issuing").issue(Subject::loopback());
    let by_keytool = Subject::loopback().self_signed();
    let by_openssl = Subject::loopback().authority().self_signed();
    for (trusted, identity) in [
        (Authority::new("another").pem() + &ca.pem(), through_intermediate),
        (by_keytool.chain_pem(), by_keytool),
        (by_openssl.chain_pem(), by_openssl),
    ] {
        lag(&serving(identity)).trusting(&trusted).json().is_the_whole_shop();
    }
}

#[test]
fn a_certificate_that_should_not_be_trusted_gets_no_credentials() {
    let ca = Authority::new("ca");
    for (identity, code) in [
        (Authority::new("ca").issue(Subject::loopback()), "tls-untrusted"),
        (Subject::loopback().self_signed(), "tls-untrusted"),
        (ca.issue(Subject::new("other").names(["kafka.example"])), "tls-name-mismatch"),
        (ca.issue(Subject::loopback().valid_days(-30..-1)), "tls-cert-expired"),
    ] {
        let sim = with_login(Listener::tls(Tls::new(identity))).start();
        lag(&sim)
            .login_over_tls(&ca, "PLAIN", PASSWORD)
            .without_deadline()
            .json()
            .is("none", 1)
            .warns(&[code]);
        let log = sim.log();
        assert_eq!([log.count(Api::SaslAuthenticate), log.count(Api::Metadata)], [0, 0]);
    }
}

#[test]
fn without_a_trust_store_the_systems_roots_decide() {
    let ca = Authority::new("ca");
    // A broker gets Java's leniency under these roots too.
    let sim = serving(ca.issue(Subject::loopback().authority()));
    let run = || lag(&sim).property("security.protocol", "SSL");
    run().json().is("none", 1).warns(&["tls-untrusted"]);
    run().file("roots.pem", ca.pem()).env("SSL_CERT_FILE", "roots.pem").json().is_the_whole_shop();
}

#[test]
fn turning_off_the_name_check_leaves_the_chain_checked() {
    let ca = Authority::new("ca");
    let sim = serving(ca.issue(Subject::new("other").names(["kafka.example"])));
    let run = || lag(&sim).properties_file("ssl.endpoint.identification.algorithm=\n");
    run().trusting(&ca.pem()).json().is("complete", 0);
    run().trusting(&Authority::new("another").pem()).json().is("none", 1);
}

#[test]
fn resolve_dials_elsewhere_and_checks_the_advertised_name() {
    let (ca, tunnel_end) = (Authority::new("ca"), ClosedPort::reserve());
    let advertised = format!("localhost:{}", tunnel_end.address().port());
    let sim = serving(ca.issue(Subject::new("broker").names(["localhost"])));
    sim.change(|cluster| {
        cluster.brokers.values_mut().for_each(|broker| broker.host = "localhost".into());
        cluster.broker_mut(1).port = tunnel_end.address().port();
    });
    let arguments = format!("lag -b {advertised} --resolve {advertised}={}", sim.address(1));
    lagprobe(&arguments).trusting(&ca.pem()).json().is_the_whole_shop();
}

#[test]
fn a_client_certificate_is_presented_and_is_needed() {
    let ca = Authority::new("ca");
    let ours = ca.intermediate("clients").issue(Subject::new(USER));
    let foreign = Authority::new("another").issue(Subject::new(USER));
    for version in [&TLS12, &TLS13] {
        let tls = Tls::issued_by(&ca).requiring_clients_of(&ca).only(version);
        let sim = with_tls(tls).super_user("CN=probe").start();
        let run = || lag(&sim).trusting(&ca.pem()).without_deadline();
        run().showing(&ours).json().is_the_whole_shop();
        run().showing(&foreign).json().is("none", 1).warns(&["tls-client-cert-rejected"]);
        run().json().is("none", 1).warns(&["tls-client-cert-required"]);
    }
}

#[test]
fn certificates_and_the_key_may_stand_in_the_properties_file() {
    let ca = Authority::new("ca");
    let client = ca.issue(Subject::new(USER));
    let tls = Tls::issued_by(&ca).requiring_clients_of(&ca);
    let sim = with_tls(tls).start();
    let continued = |pem: String| pem.trim_end().replace('\n', " \\\n  ");
    let file = format!(
        "security.protocol=SSL\nssl.truststore.type=PEM\nssl.keystore.type=PEM\n\
         ssl.truststore.certificates={}\nssl.keystore.certificate.chain={}\nssl.keystore.key={}\n",
        continued(ca.pem()),
        continued(client.chain_pem()),
        continued(client.key_pem()),
    );
    let report = lag(&sim).properties_file(&file).args("--trace").json();
    report.is_the_whole_shop().output.hides(client.key_pem().lines().nth(1).unwrap());
}

#[test]
fn a_key_that_is_not_the_certificates_is_refused_before_connecting() {
    let ca = Authority::new("ca");
    let [one, other] = [(); 2].map(|()| ca.issue(Subject::new(USER)));
    let sim = serving(ca.issue(Subject::loopback()));
    let run = lag(&sim).trusting(&ca.pem()).showing(&one);
    run.file("client.pem", other.key_pem() + &one.chain_pem()).run().exits(2).says(&["key"]);
    assert_eq!(sim.log().connections, [0; 0]);
}

#[test]
fn a_login_works_over_tls() {
    let ca = Authority::new("ca");
    let sim = with_login(Listener::tls(Tls::issued_by(&ca))).start();
    for mechanism in ["PLAIN", "SCRAM-SHA-512"] {
        lag(&sim)
            .login_over_tls(&ca, mechanism, PASSWORD)
            .without_deadline()
            .json()
            .is_the_whole_shop();
    }
}

#[test]
fn credentials_go_only_over_the_transport_that_was_configured() {
    let ca = Authority::new("ca");
    let plain = with_login(Listener::plaintext()).start();
    lag(&plain).login_over_tls(&ca, "PLAIN", PASSWORD).without_deadline().json().is("none", 1);
    let secure = with_login(Listener::tls(Tls::issued_by(&ca))).start();
    lag(&secure).login("PLAIN", USER, PASSWORD).without_deadline().json().is("none", 1);
    assert_eq!([plain.log().logins, secure.log().logins], [[], []]);
}
