//! `ssl.crl.location`.

use crate::sim::{Api, Authority, Identity, Listener, Sim, Subject, Tls};
use crate::support::{Invocation, PASSWORD, lag, with_login};

fn serving(identity: &Identity) -> Sim {
    with_login(Listener::tls(Tls::new(identity.clone()))).start()
}

fn with_crl(sim: &Sim, ca: &Authority, crl: &str) -> Invocation {
    let run = lag(sim).login_over_tls(ca, "PLAIN", PASSWORD).without_deadline();
    run.file("crl.pem", crl).property("ssl.crl.location", "crl.pem")
}

#[test]
fn a_revoked_broker_gets_no_credentials_however_its_certificate_is_verified() {
    let root = Authority::new("root");
    let middle = root.intermediate("middle");
    let ordinary = root.issue(Subject::loopback());
    let other = root.issue(Subject::new("other"));
    for (issuer, identity, also_trusted) in [
        (&root, ordinary.clone(), String::new()),
        (&middle, middle.issue(Subject::loopback()), String::new()),
        (&root, root.issue(Subject::loopback().authority()), String::new()),
        (&root, ordinary.clone(), ordinary.chain_pem()),
    ] {
        let sim = serving(&identity);
        let run = |revoked| {
            let run = with_crl(&sim, &root, &issuer.crl(-1..1, &[revoked]));
            run.file("ca.pem", root.pem() + &also_trusted)
        };
        let report = run(&identity).property("ssl.endpoint.identification.algorithm", "").json();
        report.is("none", 1).warns(&["tls-cert-revoked"]);
        report.finds("tls-cert-revoked", &["has been revoked", "serial number 01", "crl.pem"]);
        assert_eq!([sim.log().count(Api::SaslAuthenticate), sim.log().logins.len()], [0, 0]);
        run(&other).json().is_the_whole_shop();
    }
}

#[test]
fn a_list_that_cannot_vouch_for_the_broker_stops_the_login_too() {
    let root = Authority::new("root");
    let middle = root.intermediate("middle");
    let sim = serving(&middle.issue(Subject::loopback()));
    for (crl, fact) in [
        (middle.crl(-9..-2, &[]), "the CRL of CN=middle expired at"),
        (middle.crl(2..9, &[]), "is not valid until"),
        (root.crl(-1..1, &[]), "no CRL from the certificate's issuer CN=middle, only from CN=root"),
        (
            Authority::new("middle").crl(-1..1, &[]),
            "signed by another CA that is also named CN=middle",
        ),
    ] {
        let report = with_crl(&sim, &root, &crl).json();
        report
            .is("none", 1)
            .warns(&["tls-crl-unusable"])
            .finds("tls-crl-unusable", &[fact, "crl.pem"]);
    }
    assert_eq!(sim.log().count(Api::SaslAuthenticate), 0);
}

#[test]
fn of_several_lists_the_newest_current_one_decides() {
    let (ca, stranger) = (Authority::new("ca"), Authority::new("stranger"));
    let identity = ca.issue(Subject::loopback());
    let sim = serving(&identity);
    let mut lists = [
        ca.crl(-5..5, &[]),
        ca.crl(-1..5, &[&identity]),
        ca.crl(3..5, &[]),
        stranger.crl(-1..1, &[]),
    ];
    for _ in 0..2 {
        with_crl(&sim, &ca, &lists.concat()).json().warns(&["tls-cert-revoked"]);
        lists.reverse();
    }
    let lists = [ca.crl(-9..-5, &[]), stranger.crl(-1..1, &[&identity]), ca.crl(-5..5, &[])];
    with_crl(&sim, &ca, &lists.concat()).json().is_the_whole_shop();
}

#[test]
fn a_file_that_is_no_list_is_refused_before_connecting() {
    let ca = Authority::new("ca");
    let (sim, crl) = (serving(&ca.issue(Subject::loopback())), ca.crl(-1..1, &[]));
    for (contents, fact) in [
        ("", "holds no certificate revocation list"),
        (&ca.pem(), "holds no certificate revocation list"),
        (&format!("{crl}{crl:.100}"), "damaged or cut short"),
        (&ca.pem().replace("CERTIFICATE", "X509 CRL"), "damaged or cut short"),
    ] {
        let report = with_crl(&sim, &ca, contents).json();
        report.is("none", 2).finds("keystore-unreadable", &["crl.pem", "ssl.crl.location", fact]);
    }
    let absent = with_crl(&sim, &ca, "").property("ssl.crl.location", "absent.crl");
    absent.json().is("none", 2).finds("keystore-unreadable", &["absent.crl", "No such file"]);
    assert_eq!(sim.log().connections, [0; 0]);
}

#[test]
fn a_revocation_is_diagnosed_from_a_snapshot_too() {
    let ca = Authority::new("ca");
    let identity = ca.issue(Subject::loopback());
    let sim = serving(&identity);
    let (saved, _) = crate::support::Saved::by(with_crl(&sim, &ca, &ca.crl(-1..1, &[&identity])));
    saved.replay("lag").json().is("none", 1).warns(&["tls-cert-revoked"]);
}
