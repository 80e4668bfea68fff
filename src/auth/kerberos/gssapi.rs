//! The GSSAPI mechanism of SASL (RFC 4752), with Kerberos's tokens (RFC 4121).

use std::io::Write;

use jiff::Timestamp;
use rsasl::mechanism::{Authentication, EmptyProvider, MechanismData};
use rsasl::prelude::{MessageSent, SessionError, State};
use rsasl::property::SizedProperty;
use yasna::models::TaggedDerValue;
use yasna::{PCBit, Tag};

use super::cache::Ticket;
use super::cipher::{Cipher, Usage};
use super::der::Der;
use super::messages::{ApplicationReply, ApplicationRequest, nonce};
use super::tickets::session_cipher;
use crate::auth::bad_challenge;
use crate::auth::session::{Session, custom_mechanism};
use crate::model::{LoginFault, Problem};

/// The object identifier 1.2.840.113554.1.2.2, encoded.
const KERBEROS_5: &[u8] = b"\x06\x09\x2a\x86\x48\x86\xf7\x12\x01\x02\x02";
const REQUEST_TOKEN: &[u8] = &[1, 0];
const REPLY_TOKEN: &[u8] = &[2, 0];

const SENT_BY_BROKER: u8 = 1;
const UNDER_BROKERS_SUBKEY: u8 = 4;
const NO_SECURITY_LAYER: u8 = 1;

custom_mechanism!(GSSAPI, b"GSSAPI", Mechanism(None));

pub(super) fn begin(ticket: &Ticket) -> Result<Session, LoginFault> {
    let context = Gssapi::new(ticket).map_err(LoginFault::Kerberos)?;
    Session::start(&GSSAPI, move |_, request| {
        request.satisfy::<SecurityContext>(&context).map(drop)
    })
}

/// rsasl starts a mechanism with no arguments, so this one asks for its security context at the first step.
struct Mechanism(Option<Gssapi>);

struct SecurityContext;

impl SizedProperty<'_> for SecurityContext {
    type Value = Gssapi;
}

impl Authentication for Mechanism {
    fn step(
        &mut self,
        session: &mut MechanismData<'_, '_>,
        input: Option<&[u8]>,
        out: &mut dyn Write,
    ) -> Result<State, SessionError> {
        let Some(context) = &mut self.0 else {
            let context =
                session.need_with::<SecurityContext, _, _>(&EmptyProvider, |it| Ok(it.clone()))?;
            out.write_all(&self.0.insert(context).first_token)?;
            return Ok(State::Running);
        };
        let token = input.unwrap_or_default();
        if !context.is_broker_proven {
            context.accept_proof(token).ok_or_else(|| {
                bad_challenge("the broker did not prove that it holds the service's Kerberos key")
            })?;
            return Ok(State::Running);
        }
        // Kafka never wraps its traffic, whatever it offers: TLS does that work.
        let Some([_layers, _, _, _]) = context.unwrap_token(token).as_deref() else {
            let detail =
                "the broker's offer of security layers is not signed with the session's key";
            return Err(bad_challenge(detail).into());
        };
        out.write_all(&context.wrap(&[NO_SECURITY_LAYER, 0, 0, 0]))?;
        Ok(State::Finished(MessageSent::Yes))
    }
}

#[derive(Clone)]
pub(super) struct Gssapi {
    is_broker_proven: bool,
    first_token: Vec<u8>,
    time: Timestamp,
    sequence_number: u32,
    cipher: Cipher,
    wrap_flags: u8,
}

impl Gssapi {
    pub fn new(ticket: &Ticket) -> Result<Self, Problem> {
        const CHECKSUM_TYPE: i64 = 0x8003;
        const MUTUAL_SEQUENCED_AND_SIGNED: u32 = 2 | 8 | 32;
        // In place of a checksum go 16 zero bytes for no channel binding, and the flags.
        let options =
            [&16_u32.to_le_bytes()[..], &[0; 16], &MUTUAL_SEQUENCED_AND_SIGNED.to_le_bytes()]
                .concat();
        let (cipher, time, sequence_number) = (session_cipher(ticket)?, Timestamp::now(), nonce()?);
        let request = ApplicationRequest {
            ticket,
            time,
            checksum: (CHECKSUM_TYPE, &options),
            sequence_number: Some(sequence_number),
        };
        let first_token = framed(REQUEST_TOKEN, &request.encode(&cipher)?);
        Ok(Self {
            is_broker_proven: false,
            first_token,
            time,
            sequence_number,
            cipher,
            wrap_flags: 0,
        })
    }

    pub fn accept_proof(&mut self, token: &[u8]) -> Option<()> {
        let contents = Der::raw(token.into()).contents()?;
        let reply = Der::raw(contents.strip_prefix(KERBEROS_5)?.strip_prefix(REPLY_TOKEN)?.into());
        if let Some(subkey) = ApplicationReply::decode(&reply, &self.cipher, self.time)?.subkey {
            self.cipher = Cipher::new(&subkey)?;
            self.wrap_flags = UNDER_BROKERS_SUBKEY;
        }
        self.is_broker_proven = true;
        Some(())
    }

    /// The payload of a token that the broker has signed but not encrypted.
    pub fn unwrap_token(&self, token: &[u8]) -> Option<Vec<u8>> {
        let (&[5, 4, flags, 0xff, _, _, high, low], rest) = token.split_first_chunk()? else {
            return None;
        };
        let (sequence_number, body) = rest.split_first_chunk()?;
        let mut payload = body.to_vec();
        payload.rotate_left(usize::from(u16::from_be_bytes([high, low])).checked_rem(body.len())?);
        let checksum = payload.split_off(body.len().checked_sub(self.cipher.checksum_length)?);
        let signed = [&payload, &header(flags, 0, *sequence_number)[..]].concat();
        let is_valid = flags & SENT_BY_BROKER != 0
            && self.cipher.verifies(Usage::WrappedByBroker, &signed, &checksum);
        is_valid.then_some(payload)
    }

    fn wrap(&self, payload: &[u8]) -> Vec<u8> {
        let sequence_number = u64::from(self.sequence_number).to_be_bytes();
        let signed = [payload, &header(self.wrap_flags, 0, sequence_number)].concat();
        let checksum = self.cipher.checksum(Usage::WrappedByClient, &signed);
        let length = u8::try_from(checksum.len()).unwrap_or(u8::MAX);
        [&header(self.wrap_flags, length, sequence_number), payload, &checksum].concat()
    }
}

fn framed(token_type: &[u8], message: &Der) -> Vec<u8> {
    let contents = [KERBEROS_5, token_type, message.encoded()].concat();
    let token =
        TaggedDerValue::from_tag_pc_and_bytes(Tag::application(0), PCBit::Constructed, contents);
    yasna::construct_der(|writer| writer.write_tagged_der(&token))
}

fn header(flags: u8, checksum_length: u8, sequence_number: [u8; 8]) -> Vec<u8> {
    [[5, 4, flags, 0xff, 0, checksum_length, 0, 0], sequence_number].concat()
}

#[cfg(test)]
mod tests {
    use super::super::cipher::tests::key;
    use super::super::messages::seal;
    use super::*;
    use crate::auth::kerberos::principal::Principal;

    fn exchange() -> Gssapi {
        let name = Principal::ticket_granting("R", "R");
        let (session_key, expires_at) = (key(18, 32), Timestamp::MAX);
        let (client, der) = (name.clone(), vec![5, 0]);
        Gssapi::new(&Ticket { client, server: name, session_key, expires_at, der }).unwrap()
    }

    fn brokers_proof(cipher: &Cipher, time: Timestamp) -> Vec<u8> {
        let part =
            Der::record([(0, Der::time(time)), (1, Der::integer(time.subsec_microsecond()))]);
        let sealed = seal(cipher, Usage::BrokerReply, &part.application(27)).unwrap();
        framed(REPLY_TOKEN, &Der::record([(2, sealed)]).application(15))
    }

    #[test]
    fn a_broker_must_seal_our_own_time_with_the_session_key() {
        let mut exchange = exchange();
        let (cipher, time) = (exchange.cipher.clone(), exchange.time);
        let other_key = Cipher::new(&key(17, 16)).unwrap();
        for false_proof in
            [vec![], brokers_proof(&other_key, time), brokers_proof(&cipher, Timestamp::UNIX_EPOCH)]
        {
            assert!(exchange.accept_proof(&false_proof).is_none());
        }
        assert!(exchange.accept_proof(&brokers_proof(&cipher, time)).is_some());
    }

    #[test]
    fn an_offer_may_be_rotated_but_not_cut_altered_or_our_own() {
        let exchange = exchange();
        let offer = [7, 0, 1, 0];
        let signed = [&offer[..], &header(SENT_BY_BROKER, 0, [0; 8])].concat();
        let checksum = exchange.cipher.checksum(Usage::WrappedByBroker, &signed);
        let mut rotated = [&header(SENT_BY_BROKER, 12, [0; 8])[..], &checksum, &offer].concat();
        rotated[7] = 12;
        assert_eq!(exchange.unwrap_token(&rotated).unwrap(), offer);
        assert!(
            (0..rotated.len()).all(|length| exchange.unwrap_token(&rotated[..length]).is_none())
        );
        rotated[28] = 1;
        assert_eq!(
            [exchange.unwrap_token(&rotated), exchange.unwrap_token(&exchange.wrap(&offer))],
            [None, None]
        );
    }
}
