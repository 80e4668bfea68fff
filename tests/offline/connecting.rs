//! Client files from end to end: the manual's, and what the program does with a faulty one.

use crate::sim::{Authority, Listener, Mechanism, Subject, Tls};
use crate::support::{lag, lagprobe, shop, with_tls};

const CONNECTION_STRING: &str =
    "Endpoint=sb://example.servicebus.windows.net/;SharedAccessKeyName=NAME;SharedAccessKey=KEY";

#[test]
fn every_file_in_the_manual_connects() {
    let manual = include_str!("../../docs/connecting.md");
    let files =
        manual.split("```properties\n").skip(1).map(|rest| rest.split("```").next().unwrap());
    let authority = Authority::new("ca");
    let user = authority.issue(Subject::new("probe"));
    assert!(files.clone().count() >= 11);
    for file in files {
        let bootstrap = file.lines().next().unwrap().strip_prefix("bootstrap.servers=").unwrap();
        let host = bootstrap.split(':').next().unwrap();
        let mut tls =
            Tls::new(authority.issue(Subject::loopback().names([host, "localhost", "127.0.0.1"])));
        if file.contains("ssl.key") {
            tls = tls.requiring_clients_of(&authority);
        }
        let mut listener = if file.contains("security.protocol") {
            Listener::tls(tls)
        } else {
            Listener::plaintext()
        };
        if file.contains("SASL") {
            listener = listener.sasl(Mechanism::with_passwords());
        }
        let cluster = shop().listener(listener).user("USER", "PASSWORD");
        let sim = cluster.user("$ConnectionString", CONNECTION_STRING).start();
        // A store is recognised by its content, so PEM can stand in for each.
        lagprobe(&format!("lag --resolve {bootstrap}={}", sim.address(1)))
            .properties_file(&file.replace("/etc/kafka/", ""))
            .file("truststore.jks", authority.pem())
            .file("keystore.jks", user.key_store_pem())
            .file("ca.crt", authority.pem())
            .file("user.crt", user.chain_pem())
            .file("user.key", user.key_pem())
            .file(
                "system.pem",
                if file.contains("/etc/kafka/") { String::new() } else { authority.pem() },
            )
            .env("SSL_CERT_FILE", "system.pem")
            .json()
            .is_the_whole_shop();
    }
}

#[test]
fn verification_that_is_turned_off_connects_and_warns() {
    let sim = with_tls(Tls::new(Subject::new("anyone").self_signed())).start();
    let insecure = "security.protocol=ssl\nenable.ssl.certificate.verification=false";
    lag(&sim).properties_file(insecure).run().exits(0).says(&["line 2", "not verified"]);
}

#[test]
fn a_misspelt_key_warns_and_the_run_goes_on() {
    let sim = shop().start();
    let report = lag(&sim).properties_file("sasl.pasword=hunter2").json();
    report.is("complete", 0).finds("config-key-unknown", &["line 1", "sasl.password"]);
    report.output.hides("hunter2");
}

#[test]
fn a_wrong_store_password_stops_the_run_before_any_connection() {
    let sim = shop().start();
    let file =
        "security.protocol=SSL\nssl.keystore.location=user.jks\nssl.keystore.password=hunter2";
    let store = include_bytes!("../pki/stores/keytool.jks");
    let report = lag(&sim).properties_file(file).file("user.jks", store).json();
    report.is("none", 2).warns(&["keystore-unreadable"]);
    report.finds("keystore-unreadable", &["user.jks", "line 2", "ssl.keystore.password"]);
    report.output.hides("hunter2");
}

#[test]
fn a_version_that_the_broker_lacks_is_named() {
    let authority = Authority::new("ca");
    let tls = Tls::issued_by(&authority).only(&rustls::version::TLS12);
    let sim = with_tls(tls).start();
    let run = lag(&sim).trusting(&authority.pem()).property("ssl.enabled.protocols", "TLSv1.3");
    run.json().is("none", 1).finds("tls-incompatible", &["TLS 1.3"]);
}
