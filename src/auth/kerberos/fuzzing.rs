//! Entry points for the readers of Kerberos messages, for [`crate::fuzzing`].

#![allow(clippy::unwrap_used, reason = "a panic is how a target reports")]

use jiff::Timestamp;

use super::cache::Ticket;
use super::cipher::{Cipher, Usage};
use super::der::Der;
use super::gssapi::Gssapi;
use super::messages::{ApplicationReply, KdcError, TicketRequest, seal};
use super::principal::{KerberosKey, Principal};
use crate::config::Secret;

const TIME: Timestamp = Timestamp::UNIX_EPOCH;
const NONCE: u32 = 7;

/// As a whole message, and as the part that a peer with the right key has sealed.
pub(crate) fn message(input: &[u8]) {
    let (encryption_type, length) = if input.len().is_multiple_of(2) { (17, 16) } else { (20, 32) };
    let session_key = KerberosKey { encryption_type, bytes: Secret::new(vec![1; length]) };
    let (cipher, name) = (Cipher::new(&session_key).unwrap(), Principal::ticket_granting("R", "R"));
    let message = Der::raw(input.into());
    let sealed = |usage| seal(&cipher, usage, &message).unwrap();

    KdcError::decode(&message);
    let mut request = TicketRequest::new(None, &name, &[encryption_type]).unwrap();
    request.nonce = NONCE;
    request.ticket(&message, &cipher);
    request.ticket(&ticket_reply(sealed(Usage::ServiceTicketReply)), &cipher);
    ApplicationReply::decode(&message, &cipher, TIME);
    let reply = Der::record([(2, sealed(Usage::BrokerReply))]).application(15);
    ApplicationReply::decode(&reply, &cipher, TIME);

    let (client, der) = (name.clone(), input.into());
    let ticket = Ticket { client, server: name, session_key, expires_at: TIME, der };
    let mut exchange = Gssapi::new(&ticket).unwrap();
    assert!(exchange.unwrap_token(input).is_none() && exchange.accept_proof(input).is_none());
}

pub(crate) fn messages() -> Vec<Vec<u8>> {
    let types = Der::list([Der::record([(0, Der::integer(18))])]);
    let hints =
        Der::list([Der::record([(1, Der::integer(19)), (2, Der::octets(types.encoded()))])]);
    let error = [(4, Der::time(TIME)), (6, Der::integer(25)), (12, Der::octets(hints.encoded()))];
    let messages = [
        Der::record(error).application(30),
        ticket_part(NONCE),
        Der::record([(0, Der::time(TIME)), (1, Der::integer(0)), (2, key())]).application(27),
        ticket_reply(Der::record([(2, Der::octets(&[2; 48]))])),
        Der::raw([[5, 4, 1, 0xff, 0, 12, 0, 12], [0; 8], [3; 8], [3; 8]].concat()),
    ];
    messages.map(|message| message.encoded().to_vec()).into()
}

/// What a KDC seals in its reply.
pub(super) fn ticket_part(nonce: u32) -> Der {
    let fields = [
        (0, key()),
        (2, Der::integer(nonce)),
        (7, Der::time(TIME)),
        (9, Der::text("R")),
        (10, name()),
    ];
    Der::record(fields).application(26)
}

pub(super) fn ticket_reply(sealed: Der) -> Der {
    Der::record([(3, Der::text("R")), (4, name()), (5, Der::integer(0)), (6, sealed)])
        .application(13)
}

fn name() -> Der {
    Der::record([(0, Der::integer(2)), (1, Der::list(["krbtgt", "R"].map(Der::text)))])
}

fn key() -> Der {
    Der::record([(0, Der::integer(17)), (1, Der::octets(&[1; 16]))])
}
