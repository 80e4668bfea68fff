//! The primitives that several mechanisms use.

use hmac::{EagerHash, Hmac, KeyInit, Mac};

use crate::config::Secret;
use crate::model::Problem;

pub(super) fn random<const N: usize>() -> Result<[u8; N], Problem> {
    let mut bytes = [0; N];
    let fix = "Allow the getrandom system call";
    getrandom::fill(&mut bytes)
        .map_err(|error| Problem::new("the system's random numbers", error.to_string(), fix))?;
    Ok(bytes)
}

#[expect(clippy::expect_used, reason = "HMAC takes a key of any length")]
pub(super) fn hmac<D: EagerHash>(key: &[u8], data: &[u8]) -> Secret<Vec<u8>> {
    let mac = Hmac::<D>::new_from_slice(key).expect("any length is allowed");
    Secret::new(mac.chain_update(data).finalize().into_bytes().to_vec())
}
