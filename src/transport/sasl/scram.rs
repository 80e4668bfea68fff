//! SCRAM (RFC 5802) as Kafka has it: no SASLprep, no channel binding, and `tokenauth` for delegation tokens.

use std::cell::RefCell;
use std::rc::Rc;

use base64::prelude::{BASE64_STANDARD as BASE64, Engine};
use ctutils::CtEq;
use sha2::{Digest, Sha256, Sha512};

use super::crypto::{hmac, random};
use super::{Exchange, Step, bad_challenge};
use crate::config::{ScramHash, ScramSettings, Secret};
use crate::model::LoginFault;

/// Kafka's own minimum. Fewer would let a false broker guess the password cheaply from our proof.
const MIN_ITERATIONS: u32 = 4096;
const MAX_ITERATIONS: u32 = 1_000_000;

pub(super) struct Scram {
    settings: ScramSettings,
    /// Salting is slow by design, and every broker of a cluster gives the same salt.
    latest: RefCell<Option<(Salting, Secret<Vec<u8>>)>>,
}

#[derive(Clone, PartialEq, Eq)]
struct Salting {
    salt: Vec<u8>,
    iterations: u32,
}

struct ScramExchange {
    scram: Rc<Scram>,
    nonce: String,
    /// Known once our proof is sent.
    server_signature: Option<Vec<u8>>,
}

impl Scram {
    pub fn new(settings: &ScramSettings) -> Rc<Self> {
        Rc::new(Self { settings: settings.clone(), latest: RefCell::default() })
    }

    pub fn begin(self: &Rc<Self>) -> Result<impl Exchange + use<>, LoginFault> {
        let nonce =
            BASE64.encode(random::<24>().map_err(|problem| bad_challenge(problem.to_string()))?);
        Ok(ScramExchange { scram: self.clone(), nonce, server_signature: None })
    }

    fn salted_password(&self, salting: Salting) -> Secret<Vec<u8>> {
        let mut latest = self.latest.borrow_mut();
        latest.take_if(|(known, _)| *known != salting);
        let (_, salted) = latest.get_or_insert_with(|| {
            let password = self.settings.login.password.expose().as_bytes();
            let Salting { salt, iterations } = &salting;
            let salted = match self.settings.hash {
                ScramHash::Sha256 => {
                    pbkdf2::pbkdf2_hmac_array::<Sha256, 32>(password, salt, *iterations).to_vec()
                }
                ScramHash::Sha512 => {
                    pbkdf2::pbkdf2_hmac_array::<Sha512, 64>(password, salt, *iterations).to_vec()
                }
            };
            (salting, Secret::new(salted))
        });
        salted.clone()
    }

    fn hmac(&self, key: &[u8], text: &str) -> Secret<Vec<u8>> {
        match self.settings.hash {
            ScramHash::Sha256 => hmac::<Sha256>(key, text),
            ScramHash::Sha512 => hmac::<Sha512>(key, text),
        }
    }

    fn digest(&self, bytes: &[u8]) -> Secret<Vec<u8>> {
        Secret::new(match self.settings.hash {
            ScramHash::Sha256 => Sha256::digest(bytes).to_vec(),
            ScramHash::Sha512 => Sha512::digest(bytes).to_vec(),
        })
    }
}

impl Exchange for ScramExchange {
    fn step(&mut self, challenge: Option<&[u8]>) -> Result<Step, LoginFault> {
        let Some(challenge) = challenge else {
            return Ok(Step::send(format!("n,,{}", self.client_first_bare())));
        };
        let challenge = str::from_utf8(challenge).map_err(|_| not_scram())?;
        if let Some(error) = challenge.strip_prefix("e=") {
            let round = if self.server_signature.is_some() { 2 } else { 1 };
            return Err(LoginFault::Rejected { round, message: error.to_owned() });
        }
        match &self.server_signature {
            None => self.prove(challenge),
            Some(expected) => verify(challenge, expected),
        }
    }
}

impl ScramExchange {
    fn client_first_bare(&self) -> String {
        let ScramSettings { login, is_delegation_token, .. } = &self.scram.settings;
        let user = login.user.replace('=', "=3D").replace(',', "=2C");
        let extension = if *is_delegation_token { ",tokenauth=true" } else { "" };
        format!("n={user},r={}{extension}", self.nonce)
    }

    fn prove(&mut self, server_first: &str) -> Result<Step, LoginFault> {
        let (nonce, salting) = parse_server_first(server_first)?;
        if !nonce.starts_with(&self.nonce) {
            return Err(bad_challenge("the broker's SCRAM nonce does not begin with ours"));
        }
        // `biws` is the header `n,,` in base64.
        let without_proof = format!("c=biws,r={nonce}");
        let signed = format!("{},{server_first},{without_proof}", self.client_first_bare());

        let scram = &self.scram;
        let salted = scram.salted_password(salting);
        let client_key = scram.hmac(salted.expose(), "Client Key");
        let signature = scram.hmac(scram.digest(client_key.expose()).expose(), &signed);
        let proof: Vec<u8> =
            client_key.expose().iter().zip(signature.expose()).map(|(a, b)| a ^ b).collect();
        let server_key = scram.hmac(salted.expose(), "Server Key");
        self.server_signature = Some(scram.hmac(server_key.expose(), &signed).expose().clone());
        Ok(Step::send(format!("{without_proof},p={}", BASE64.encode(proof))))
    }
}

fn parse_server_first(message: &str) -> Result<(&str, Salting), LoginFault> {
    let mut fields = message.split(',');
    let mut field =
        |name| fields.next().and_then(|field| field.strip_prefix(name)).ok_or_else(not_scram);
    let nonce = field("r=")?;
    let salt = BASE64.decode(field("s=")?).map_err(|_| not_scram())?;
    let count: u64 = field("i=")?.parse().map_err(|_| not_scram())?;
    match u32::try_from(count) {
        Ok(iterations @ MIN_ITERATIONS..=MAX_ITERATIONS) => {
            Ok((nonce, Salting { salt, iterations }))
        }
        _ => Err(bad_challenge(format!(
            "the broker asks for {count} SCRAM iterations; the limits are {MIN_ITERATIONS} and {MAX_ITERATIONS}"
        ))),
    }
}

fn verify(server_final: &str, expected: &[u8]) -> Result<Step, LoginFault> {
    let field = server_final.split(',').next().and_then(|field| field.strip_prefix("v="));
    let signature = field.and_then(|text| BASE64.decode(text).ok()).ok_or_else(not_scram)?;
    if signature.as_slice().ct_eq(expected).to_bool() {
        Ok(Step::Done)
    } else {
        Err(bad_challenge(
            "the broker's SCRAM signature is wrong, so it does not know the password",
        ))
    }
}

fn not_scram() -> LoginFault {
    bad_challenge("the broker's reply is not a SCRAM message")
}

#[cfg(test)]
mod tests {
    use super::super::tests::sent;
    use super::*;
    use crate::config::Password;

    // The example of RFC 7677, section 3.
    const NONCE: &str = "rOprNGfwEbeRWgbNEkqO";
    const SERVER_FIRST: &str =
        "r=rOprNGfwEbeRWgbNEkqO%hvYDpWUa2RaTCAfuxFIlj)hNlF$k0,s=W22ZaJ0SNY7soEsUEjb6gQ==,i=4096";
    const CLIENT_FINAL: &str = "c=biws,r=rOprNGfwEbeRWgbNEkqO%hvYDpWUa2RaTCAfuxFIlj)hNlF$k0,p=dHzbZapWIk4jUhN+Ute9ytag9zjfMHgsqmmiz7AndVQ=";
    const SERVER_FINAL: &str = "v=6rriTRBi23WpRR/wtup+mMhUZUn/dB5nLTJRsjl95G4=";

    fn scram(user: &str, is_delegation_token: bool) -> Rc<Scram> {
        let login = Password {
            user: user.into(),
            password: Secret::new("pencil".into()),
            place: String::new(),
        };
        Scram::new(&ScramSettings { hash: ScramHash::Sha256, login, is_delegation_token })
    }

    fn exchange(scram: &Rc<Scram>) -> ScramExchange {
        ScramExchange { scram: scram.clone(), nonce: NONCE.into(), server_signature: None }
    }

    #[test]
    fn follows_the_example_of_rfc_7677() {
        let mut exchange = exchange(&scram("user", false));
        assert_eq!(sent(&mut exchange, None), format!("n,,n=user,r={NONCE}"));
        assert_eq!(sent(&mut exchange, Some(SERVER_FIRST)), CLIENT_FINAL);
        assert!(matches!(exchange.step(Some(SERVER_FINAL.as_bytes())), Ok(Step::Done)));
    }

    #[test]
    fn escapes_the_user_and_marks_a_delegation_token() {
        let first = sent(&mut exchange(&scram("a=,b", true)), None);
        assert_eq!(first, format!("n,,n=a=3D=2Cb,r={NONCE},tokenauth=true"));
    }

    #[test]
    fn salts_the_password_again_only_for_another_salt() {
        let scram = scram("user", false);
        let proof = |server_first: &str| sent(&mut exchange(&scram), Some(server_first));
        proof(SERVER_FIRST);
        scram.latest.borrow_mut().as_mut().unwrap().1 = Secret::new(vec![0; 32]);
        assert_ne!(proof(SERVER_FIRST), CLIENT_FINAL, "the planted key was not used");
        proof(&SERVER_FIRST.replace("W22Z", "AAAA"));
        assert_eq!(proof(SERVER_FIRST), CLIENT_FINAL);
    }

    #[test]
    fn refuses_a_broker_that_breaks_the_rules() {
        let scram = scram("user", false);
        let first = |from, to| vec![SERVER_FIRST.replace(from, to)];
        let last = |message: &str| vec![SERVER_FIRST.into(), message.to_owned()];
        for (challenges, expected) in [
            (first("4096", "4095"), "asks for 4095 SCRAM iterations"),
            (first("4096", "1000001"), "asks for 1000001 SCRAM iterations"),
            (first("4096", "4294971392"), "asks for 4294971392 SCRAM iterations"),
            (first("r=rOpr", "r=else"), "nonce"),
            (first("r=", "m=needed,r="), "not a SCRAM message"),
            (first("W22Z", "!"), "not a SCRAM message"),
            (last(&SERVER_FINAL.replace("6rri", "7rri")), "signature is wrong"),
            (last("v="), "signature is wrong"),
            (last(""), "not a SCRAM message"),
            (last("e=invalid-proof"), "invalid-proof"),
        ] {
            let mut exchange = exchange(&scram);
            let fault =
                challenges.iter().find_map(|text| exchange.step(Some(text.as_bytes())).err());
            assert!(fault.unwrap().to_string().contains(expected), "{challenges:?}");
        }
    }
}
