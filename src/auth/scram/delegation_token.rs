//! SCRAM with Kafka's `tokenauth` extension. The extension is signed too, and rsasl's SCRAM cannot send one.

use std::io::Write;
use std::marker::PhantomData;

use base64::prelude::{BASE64_STANDARD as BASE64, Engine};
use ctutils::CtEq;
use hmac::EagerHash;
use rsasl::mechanism::{Authentication, EmptyProvider, MechanismData, ProviderExt, ThisProvider};
use rsasl::mechanisms::scram::properties::{Iterations, Salt, SaltedPassword};
use rsasl::prelude::{Mechanism, MessageSent, SessionError, State};
use rsasl::property::AuthId;
use sha2::{Sha256, Sha512};

use super::messages::{ServerFirst, server_signature};
use super::settings::ScramHash;
use crate::auth::bad_challenge;
use crate::auth::crypto::{hmac, random};
use crate::auth::session::custom_mechanism;

custom_mechanism!(SHA_256, b"SCRAM-SHA-256", TokenScram::<Sha256>::default());
custom_mechanism!(SHA_512, b"SCRAM-SHA-512", TokenScram::<Sha512>::default());

pub(super) fn mechanism(hash: ScramHash) -> &'static Mechanism {
    match hash {
        ScramHash::Sha256 => &SHA_256,
        ScramHash::Sha512 => &SHA_512,
    }
}

#[derive(Default)]
struct TokenScram<D> {
    nonce: String,
    /// Our first message, without its header.
    client_first: String,
    /// Known once our proof is sent.
    server_signature: Option<Vec<u8>>,
    hash: PhantomData<fn() -> D>,
}

impl<D: EagerHash> Authentication for TokenScram<D> {
    fn step(
        &mut self,
        session: &mut MechanismData<'_, '_>,
        input: Option<&[u8]>,
        out: &mut dyn Write,
    ) -> Result<State, SessionError> {
        match (input, &self.server_signature) {
            (None, _) => self.greet(session, out)?,
            (Some(message), None) => self.prove(session, &ServerFirst::parse(message)?, out)?,
            (Some(message), Some(expected)) => {
                let is_right = server_signature(message)?.as_slice().ct_eq(expected).to_bool();
                let finished = is_right.then_some(State::Finished(MessageSent::No));
                return finished.ok_or(SessionError::MutualAuthenticationFailed);
            }
        }
        Ok(State::Running)
    }
}

impl<D: EagerHash> TokenScram<D> {
    fn greet(
        &mut self,
        session: &MechanismData<'_, '_>,
        out: &mut dyn Write,
    ) -> Result<(), SessionError> {
        let escaped = |id: &str| Ok(id.replace('=', "=3D").replace(',', "=2C"));
        let token_id = session.need_with::<AuthId, _, _>(&EmptyProvider, escaped)?;
        self.nonce =
            BASE64.encode(random::<24>().map_err(|problem| bad_challenge(problem.to_string()))?);
        self.client_first = format!("n={token_id},r={},tokenauth=true", self.nonce);
        Ok(write!(out, "n,,{}", self.client_first)?)
    }

    fn prove(
        &mut self,
        session: &MechanismData<'_, '_>,
        server: &ServerFirst<'_>,
        out: &mut dyn Write,
    ) -> Result<(), SessionError> {
        if !server.nonce.starts_with(&self.nonce) {
            return Err(bad_challenge("the broker's SCRAM nonce does not begin with ours").into());
        }
        let salting = ThisProvider::<Salt>::with(&server.salt)
            .and(ThisProvider::<Iterations>::with(&server.iterations));
        let keys =
            |salted: &[u8]| Ok([b"Client Key", b"Server Key"].map(|name| hmac::<D>(salted, name)));
        let [client_key, server_key] = session.need_with::<SaltedPassword, _, _>(&salting, keys)?;

        // `biws` is the header `n,,` in base64.
        let without_proof = format!("c=biws,r={}", server.nonce);
        let signed = format!("{},{},{without_proof}", self.client_first, server.text);
        let signature = hmac::<D>(&D::digest(client_key.expose()), signed.as_bytes());
        let proof =
            Vec::from_iter(client_key.expose().iter().zip(signature.expose()).map(|(a, b)| a ^ b));
        self.server_signature =
            Some(hmac::<D>(server_key.expose(), signed.as_bytes()).expose().clone());
        Ok(write!(out, "{without_proof},p={}", BASE64.encode(proof))?)
    }
}
