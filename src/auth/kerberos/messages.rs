//! The messages of RFC 4120, section 5. Field numbers are that section's.

use jiff::{SignedDuration, Timestamp};

use super::cache::Ticket;
use super::cipher::{Cipher, Usage};
use super::der::Der;
use super::principal::{KerberosKey, Principal};
use crate::auth::crypto::random;
use crate::config::Secret;
use crate::model::Problem;

const VERSION: u8 = 5;
const AP_REQUEST: u8 = 14;
const AP_REPLY: u8 = 15;
const ERROR: u8 = 30;
/// The KDC cuts this down to its own limit.
const WANTED_LIFETIME: SignedDuration = SignedDuration::from_hours(24);

/// The reply's number is the request's plus one.
#[derive(Clone, Copy)]
pub(super) enum Purpose {
    Login = 10,
    ServiceTicket = 12,
}

pub(super) struct TicketRequest {
    purpose: Purpose,
    pub nonce: u32,
    pub body: Der,
}

pub(super) struct KdcError {
    pub code: i64,
    pub kdc_time: Option<Timestamp>,
    /// The encryption types that the KDC accepts for pre-authentication, in its order of preference.
    pub encryption_types: Vec<i64>,
}

impl TicketRequest {
    /// A login names its client; a request for a service ticket proves it with a ticket instead.
    pub fn new(
        client: Option<&Principal>,
        server: &Principal,
        encryption_types: &[i64],
    ) -> Result<Self, Problem> {
        const ALLOW_REFERRALS: u32 = 15;
        let (purpose, flags) = match client {
            Some(_) => (Purpose::Login, [].as_slice()),
            None => (Purpose::ServiceTicket, [ALLOW_REFERRALS].as_slice()),
        };
        let nonce = nonce()?;
        let mut fields = vec![(0, Der::flags(flags))];
        fields.extend(client.map(|client| (1, client_name(client))));
        fields.extend([
            (2, Der::text(&server.realm)),
            (3, server_name(server)),
            (5, Der::time(Timestamp::now() + WANTED_LIFETIME)),
            (7, Der::integer(nonce)),
            (8, Der::list(encryption_types.iter().copied().map(Der::integer))),
        ]);
        Ok(Self { purpose, nonce, body: Der::record(fields) })
    }

    /// `proof` is a sealed timestamp for a login, and an application request for a service ticket.
    pub fn encode(&self, proof: Option<&Der>) -> Der {
        let proof_type = match self.purpose {
            Purpose::Login => 2,
            Purpose::ServiceTicket => 1,
        };
        let proof = proof.map(|proof| {
            Der::record([(1, Der::integer(proof_type)), (2, Der::octets(proof.encoded()))])
        });
        let mut fields = vec![(1, Der::integer(VERSION)), (2, Der::integer(self.purpose as u8))];
        fields.extend(proof.map(|proof| (3, Der::list([proof]))));
        fields.push((4, Der::raw(self.body.encoded().to_vec())));
        Der::record(fields).application(self.purpose as u8)
    }

    /// `None` for another kind of message.
    pub fn reply_fields(&self, reply: &Der) -> Option<Der> {
        reply.as_application(self.purpose as u8 + 1)
    }

    /// `None` unless the reply is sealed with that key, and answers this very request.
    pub fn ticket(&self, reply: &Der, cipher: &Cipher) -> Option<Ticket> {
        let reply = self.reply_fields(reply)?;
        let usage = match self.purpose {
            Purpose::Login => Usage::LoginReply,
            Purpose::ServiceTicket => Usage::ServiceTicketReply,
        };
        let sealed = open(cipher, usage, &reply.field(6)?)?;
        // MIT's KDC gives both kinds of reply the second of these tags.
        let part = sealed.as_application(25).or_else(|| sealed.as_application(26))?;
        if part.field(2)?.as_integer()? != i64::from(self.nonce) {
            return None;
        }
        Some(Ticket {
            client: principal(&reply.field(3)?, &reply.field(4)?)?,
            server: principal(&part.field(9)?, &part.field(10)?)?,
            session_key: key(&part.field(0)?)?,
            expires_at: part.field(7)?.as_time()?,
            der: reply.field(5)?.encoded().to_vec(),
        })
    }
}

impl KdcError {
    pub fn decode(reply: &Der) -> Option<Self> {
        let error = reply.as_application(ERROR)?;
        Some(Self {
            code: error.field(6)?.as_integer()?,
            kdc_time: error.field(4).and_then(|time| time.as_time()),
            encryption_types: offered_encryption_types(&error).unwrap_or_default(),
        })
    }
}

fn offered_encryption_types(error: &Der) -> Option<Vec<i64>> {
    const ETYPE_INFO_2: i64 = 19;
    let hints = Der::raw(error.field(12)?.as_octets()?).items()?;
    let hint = hints
        .iter()
        .find(|hint| hint.field(1).and_then(|kind| kind.as_integer()) == Some(ETYPE_INFO_2))?;
    Der::raw(hint.field(2)?.as_octets()?)
        .items()?
        .iter()
        .map(|entry| entry.field(0)?.as_integer())
        .collect()
}

pub(super) fn sealed_timestamp(cipher: &Cipher) -> Result<Der, Problem> {
    seal(cipher, Usage::Timestamp, &Der::record(time_fields(Timestamp::now())))
}

/// Shows a ticket, and that we hold its session key now.
pub(super) struct ApplicationRequest<'a> {
    pub ticket: &'a Ticket,
    pub time: Timestamp,
    pub checksum: (i64, &'a [u8]),
    /// Given for a broker, which must then prove itself in turn.
    pub sequence_number: Option<u32>,
}

impl ApplicationRequest<'_> {
    pub fn encode(&self, cipher: &Cipher) -> Result<Der, Problem> {
        const MUTUAL_REQUIRED: u32 = 2;
        let Self { ticket, time, checksum: (checksum_type, checksum), sequence_number } = *self;
        let (usage, flags) = match sequence_number {
            Some(_) => (Usage::BrokerAuthenticator, [MUTUAL_REQUIRED].as_slice()),
            None => (Usage::RequestAuthenticator, [].as_slice()),
        };
        let mut fields = vec![
            (0, Der::integer(VERSION)),
            (1, Der::text(&ticket.client.realm)),
            (2, client_name(&ticket.client)),
            (3, Der::record([(0, Der::integer(checksum_type)), (1, Der::octets(checksum))])),
            (4, Der::integer(time.subsec_microsecond())),
            (5, Der::time(time)),
        ];
        fields.extend(sequence_number.map(|number| (7, Der::integer(number))));
        let request = Der::record([
            (0, Der::integer(VERSION)),
            (1, Der::integer(AP_REQUEST)),
            (2, Der::flags(flags)),
            (3, Der::raw(ticket.der.clone())),
            (4, seal(cipher, usage, &Der::record(fields).application(2))?),
        ]);
        Ok(request.application(AP_REQUEST))
    }
}

pub(super) struct ApplicationReply {
    pub subkey: Option<KerberosKey>,
}

impl ApplicationReply {
    /// `None` unless the broker has sealed our own request's time with the session key.
    pub fn decode(reply: &Der, cipher: &Cipher, time: Timestamp) -> Option<Self> {
        let part = open(cipher, Usage::BrokerReply, &reply.as_application(AP_REPLY)?.field(2)?)?
            .as_application(27)?;
        let is_echoed = |(number, ours): (u64, Der)| {
            part.field(number).is_some_and(|theirs| theirs.encoded() == ours.encoded())
        };
        time_fields(time)
            .into_iter()
            .all(is_echoed)
            .then(|| Self { subkey: part.field(2).as_ref().and_then(key) })
    }
}

/// A random number that is positive even for a peer that reads it as signed.
pub(super) fn nonce() -> Result<u32, Problem> {
    Ok(u32::from_be_bytes(random()?) >> 2)
}

/// Gives an `EncryptedData`.
pub(super) fn seal(cipher: &Cipher, usage: Usage, plain: &Der) -> Result<Der, Problem> {
    let sealed = cipher.encrypt(usage, random()?, plain.encoded());
    Ok(Der::record([(0, Der::integer(cipher.encryption_type)), (2, Der::octets(&sealed))]))
}

fn open(cipher: &Cipher, usage: Usage, sealed: &Der) -> Option<Der> {
    cipher.decrypt(usage, &sealed.field(2)?.as_octets()?).map(Der::raw)
}

fn time_fields(time: Timestamp) -> [(u64, Der); 2] {
    [(0, Der::time(time)), (1, Der::integer(time.subsec_microsecond()))]
}

/// The type is only a hint, but MIT's KDC refers to another realm only for a host's service.
fn server_name(server: &Principal) -> Der {
    const SERVICE_INSTANCE: u8 = 2;
    const HOST_SERVICE: u8 = 3;
    name(if server.granted_realm().is_some() { SERVICE_INSTANCE } else { HOST_SERVICE }, server)
}

fn client_name(client: &Principal) -> Der {
    const PRINCIPAL: u8 = 1;
    name(PRINCIPAL, client)
}

fn name(name_type: u8, principal: &Principal) -> Der {
    let components = Der::list(principal.components.iter().map(|part| Der::text(part)));
    Der::record([(0, Der::integer(name_type)), (1, components)])
}

fn principal(realm: &Der, name: &Der) -> Option<Principal> {
    let components = name.field(1)?.items()?.iter().map(Der::as_text).collect::<Option<_>>()?;
    Some(Principal { components, realm: realm.as_text()? })
}

fn key(key: &Der) -> Option<KerberosKey> {
    Some(KerberosKey {
        encryption_type: key.field(0)?.as_integer()?,
        bytes: Secret::new(key.field(1)?.as_octets()?),
    })
}

#[cfg(test)]
mod tests {
    use super::super::cipher::tests::key;
    use super::super::fuzzing::{ticket_part, ticket_reply};
    use super::*;

    fn reply(nonce: u32, cipher: &Cipher) -> Der {
        ticket_reply(seal(cipher, Usage::ServiceTicketReply, &ticket_part(nonce)).unwrap())
    }

    #[test]
    fn a_replayed_cut_or_altered_reply_gives_no_other_key() {
        let cipher = Cipher::new(&key(17, 16)).unwrap();
        let request =
            TicketRequest::new(None, &Principal::ticket_granting("R", "R"), &[17]).unwrap();
        let session_key = |bytes: &[u8]| {
            request.ticket(&Der::raw(bytes.into()), &cipher).map(|ticket| ticket.session_key.bytes)
        };
        let whole = reply(request.nonce, &cipher).encoded().to_vec();
        let expected = session_key(&whole).unwrap();
        assert_eq!(session_key(reply(request.nonce + 1, &cipher).encoded()), None);
        for at in 0..whole.len() {
            assert_eq!(session_key(&whole[..at]), None);
            for byte in [0, 0x80, 0x88, 0xff] {
                let altered = [&whole[..at], &[byte], &whole[at + 1..]].concat();
                assert!(session_key(&altered).is_none_or(|key| key == expected));
            }
        }
    }
}
