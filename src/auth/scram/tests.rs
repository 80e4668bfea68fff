//! rsasl draws its own nonce, so these tests play the broker's side in place of a published example.

use base64::prelude::{BASE64_STANDARD as BASE64, Engine};
use sha2::Digest;

use super::*;
use crate::auth::crypto::hmac;
use crate::auth::session::tests::sent;

/// The salt of RFC 7677, section 3.
const SALTING: &str = "s=W22ZaJ0SNY7soEsUEjb6gQ==,i=4096";

fn nonce_in(client_first: &str) -> &str {
    client_first.split(',').find_map(|field| field.strip_prefix("r=")).unwrap()
}

/// The proof and the broker's last message that the password `pencil` gives.
fn expected(client_first: &str, server_first: &str) -> (String, String) {
    let ServerFirst { nonce, salt, iterations, .. } =
        ServerFirst::parse(server_first.as_bytes()).unwrap();
    let salted = pbkdf2::pbkdf2_hmac_array::<Sha256, 32>(b"pencil", &salt, iterations);
    let [client_key, server_key] =
        [b"Client Key", b"Server Key"].map(|name| hmac::<Sha256>(&salted, name));
    let signed =
        format!("{},{server_first},c=biws,r={nonce}", client_first.strip_prefix("n,,").unwrap());
    let signature = hmac::<Sha256>(&Sha256::digest(client_key.expose()), signed.as_bytes());
    let proof =
        Vec::from_iter(client_key.expose().iter().zip(signature.expose()).map(|(a, b)| a ^ b));
    (
        format!("c=biws,r={nonce},p={}", BASE64.encode(proof)),
        format!(
            "v={}",
            BASE64.encode(hmac::<Sha256>(server_key.expose(), signed.as_bytes()).expose())
        ),
    )
}

/// Whether the client's proof is right. If so, it must accept the broker's.
fn logs_in(scram: &Scram, salting: &str) -> bool {
    let mut exchange = scram.begin().unwrap();
    let first = sent(&mut exchange, None);
    let server_first = format!("r={}more,{salting}", nonce_in(&first));
    let (proof, server_final) = expected(&first, &server_first);
    let is_right = sent(&mut exchange, Some(&server_first)) == proof;
    assert_eq!(matches!(exchange.step(Some(server_final.as_bytes())), Ok(Step::Done)), is_right);
    is_right
}

#[test]
fn these_tests_follow_the_example_of_rfc_7677() {
    let nonce = "rOprNGfwEbeRWgbNEkqO%hvYDpWUa2RaTCAfuxFIlj)hNlF$k0";
    let (proof, last) =
        expected("n,,n=user,r=rOprNGfwEbeRWgbNEkqO", &format!("r={nonce},{SALTING}"));
    assert!(proof.ends_with(",p=dHzbZapWIk4jUhN+Ute9ytag9zjfMHgsqmmiz7AndVQ="));
    assert_eq!(last, "v=6rriTRBi23WpRR/wtup+mMhUZUn/dB5nLTJRsjl95G4=");
}

#[test]
fn escapes_the_user_and_marks_only_a_delegation_token() {
    for (is_token, extension) in [(false, ""), (true, ",tokenauth=true")] {
        let first = sent(&mut Scram::example("a=,b", is_token).begin().unwrap(), None);
        assert_eq!(first, format!("n,,n=a=3D=2Cb,r={}{extension}", nonce_in(&first)));
    }
}

#[test]
fn salts_the_password_again_only_for_another_salt() {
    for scram in [false, true].map(|is_token| Scram::example("user", is_token)) {
        assert!(logs_in(&scram, SALTING));
        scram.latest.lock().as_mut().unwrap().password = Secret::new(vec![0; 32]);
        assert!(!logs_in(&scram, SALTING), "the planted key was not used");
        assert!(logs_in(&scram, &SALTING.replace("W22Z", "AAAA")));
        assert!(logs_in(&scram, SALTING));
    }
}

#[test]
fn refuses_a_broker_that_breaks_the_rules() {
    let good = format!("r=NONCEmore,{SALTING}");
    let first = |from, to| vec![good.replace(from, to)];
    let last = |message: &str| vec![good.clone(), message.to_owned()];
    for scram in [false, true].map(|is_token| Scram::example("user", is_token)) {
        for (challenges, expected) in [
            (first("4096", "4095"), "asks for 4095 SCRAM iterations"),
            (first("4096", "1000001"), "asks for 1000001 SCRAM iterations"),
            (first("4096", "4294971392"), "asks for 4294971392 SCRAM iterations"),
            (first("4096", "4096,x=y"), "has an extension"),
            (first("NONCE", "else"), "nonce"),
            (first("r=", "m=needed,r="), "not a SCRAM message"),
            (first("W22Z", "!"), "not a SCRAM message"),
            (vec!["r=a,".into()], "not a SCRAM message"),
            (vec!["r=a,s=,i".into()], "not a SCRAM message"),
            (last("v=7rriTRBi23WpRR/wtup+mMhUZUn/dB5nLTJRsjl95G4="), "signature is wrong"),
            (last("v="), "signature is wrong"),
            (last("v"), "not a SCRAM message"),
            (last(""), "not a SCRAM message"),
            (last("e=invalid-proof"), "invalid-proof"),
            (last("e=the account is locked"), "the account is locked"),
        ] {
            let mut exchange = scram.begin().unwrap();
            let client_first = sent(&mut exchange, None);
            let mut messages =
                challenges.iter().map(|text| text.replace("NONCE", nonce_in(&client_first)));
            let fault = messages.find_map(|text| exchange.step(Some(text.as_bytes())).err());
            assert!(fault.unwrap().to_string().contains(expected), "{challenges:?}");
        }
    }
}
