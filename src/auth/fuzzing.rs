//! Entry points for the mechanisms that read text from a broker, for [`crate::fuzzing`].

#![allow(clippy::unwrap_used, reason = "a panic is how a target reports")]

use std::collections::BTreeMap;
use std::sync::LazyLock;

use super::oauth::{Bearer, Token};
use super::scram::Scram;
use super::{Exchange, Step};

/// Kept, so that a salt which comes again costs nothing.
static SCRAMS: LazyLock<[Scram; 2]> =
    LazyLock::new(|| [false, true].map(|is_token| Scram::example("u", is_token)));

/// The broker's messages, one to a line. `@` stands for the client's nonce.
pub(crate) fn login(input: &[u8]) {
    for scram in &*SCRAMS {
        assert!(!ends_well(&mut scram.begin().unwrap(), input), "a signature was guessed");
    }
    ends_well(&mut Bearer::new(&Token::new("abc").unwrap(), &BTreeMap::new()).unwrap(), input);
}

fn ends_well(exchange: &mut dyn Exchange, input: &[u8]) -> bool {
    let Ok(Step::Send(first)) = exchange.step(None) else { return false };
    let mut fields = first.expose().split(|&byte| byte == b',');
    let nonce = fields.find_map(|field| field.strip_prefix(b"r=")).unwrap_or_default();
    for line in input.split(|&byte| byte == b'\n') {
        let message = Vec::from_iter(line.split(|&byte| byte == b'@')).join(nonce);
        match exchange.step(Some(&message)) {
            Ok(Step::Send(_)) => {}
            outcome => return outcome.is_ok(),
        }
    }
    false
}

pub(crate) fn logins() -> Vec<Vec<u8>> {
    let first = "r=@x,s=c2FsdA==,i=4096";
    [
        &format!("{first}\nv=c2lnbmF0dXJl"),
        &format!("{first}\ne=unknown-user"),
        "{\"status\":\"invalid_token\"}\n",
    ]
    .map(Vec::from)
    .into()
}
