use crate::auth::settings::Login;
use crate::auth::settings::tests::{assert_refused, read, with_variables};

fn java(options: &str) -> String {
    format!("sasl.jaas.config=com.sun.security.auth.module.Krb5LoginModule required {options};")
}

#[test]
fn refuses_what_java_refuses() {
    let two_services = java("useTicketCache=true serviceName=a") + "\nsasl.kerberos.service.name=b";
    assert_refused(&[
        (two_services, "it is `a`, but sasl.kerberos.service.name is `b`"),
        (java(r#"keyTab="/a""#), "Add useKeyTab=true"),
        ("sasl.username=a\nsasl.password=hunter2".into(), "Set sasl.mechanism to PLAIN"),
    ]);
}

#[test]
fn says_which_proof_is_missing_and_how_to_get_one() {
    let both = java(r#"useTicketCache=true useKeyTab=true keyTab="FILE:/absent.keytab""#);
    for (text, cache, expected) in [
        (
            "sasl.mechanism=GSSAPI".into(),
            "KEYRING:persistent:7",
            "a KEYRING cache. Run kinit -c FILE:/tmp/krb5cc_",
        ),
        (java("useTicketCache=true"), "KCM:", "a KCM cache. Run kinit -c FILE:"),
        (
            java(r#"useTicketCache=true ticketCache="/absent""#),
            "KCM:",
            "cache /absent: it cannot be read",
        ),
        (String::new(), "FILE:/absent", "If you did not mean to use Kerberos, set sasl.mechanism"),
        (both, "KCM:", "/absent.keytab: it cannot be read"),
        (java("useKeyTab=true principal=ann"), "", "Write the principal as ann@REALM"),
    ] {
        let sources = with_variables(&[("KRB5CCNAME", cache), ("KRB5_CONFIG", "/dev/null")]);
        let Login::Kerberos(kerberos) = read(&text, &sources).unwrap().login else { panic!() };
        let problem = kerberos.proof(&kerberos.krb5_conf().unwrap()).err().unwrap();
        let said = format!("{problem}. {}", problem.fix);
        assert!(said.contains(expected), "{said}");
    }
}
