//! The two messages that a broker sends in SCRAM.

use base64::prelude::{BASE64_STANDARD as BASE64, Engine};

use crate::auth::bad_challenge;
use crate::model::LoginFault;

/// Kafka's own minimum. Fewer would let a fake broker guess the password cheaply from our proof.
const MIN_ITERATIONS: u32 = 4096;
const MAX_ITERATIONS: u32 = 1_000_000;

pub(super) struct ServerFirst<'a> {
    pub text: &'a str,
    pub nonce: &'a str,
    pub salt: Vec<u8>,
    pub iterations: u32,
}

impl<'a> ServerFirst<'a> {
    pub fn parse(message: &'a [u8]) -> Result<Self, LoginFault> {
        let text = str::from_utf8(message).map_err(|_| not_scram())?;
        let mut fields = text.split(',');
        let mut field =
            |name| fields.next().and_then(|field| field.strip_prefix(name)).ok_or_else(not_scram);
        let nonce = field("r=")?;
        let salt = BASE64.decode(field("s=")?).map_err(|_| not_scram())?;
        let count: u64 = field("i=")?.parse().map_err(|_| not_scram())?;
        // rsasl would leave it out of the proof, and the broker would then call the password wrong.
        if fields.next().is_some() {
            return Err(bad_challenge(
                "the broker's SCRAM message has an extension, which Kafka never sends",
            ));
        }
        match u32::try_from(count) {
            Ok(iterations @ MIN_ITERATIONS..=MAX_ITERATIONS) => {
                Ok(Self { text, nonce, salt, iterations })
            }
            _ => Err(bad_challenge(format!(
                "the broker asks for {count} SCRAM iterations; the limits are {MIN_ITERATIONS} and {MAX_ITERATIONS}"
            ))),
        }
    }
}

pub(super) fn server_signature(server_final: &[u8]) -> Result<Vec<u8>, LoginFault> {
    let field = server_final.split(|&byte| byte == b',').next();
    let encoded = field.and_then(|field| field.strip_prefix(b"v="));
    encoded.and_then(|text| BASE64.decode(text).ok()).ok_or_else(not_scram)
}

fn not_scram() -> LoginFault {
    bad_challenge("the broker's reply is not a SCRAM message")
}
