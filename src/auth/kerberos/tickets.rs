//! Getting tickets: first a ticket-granting ticket, and then a service ticket for each broker.

use jiff::Timestamp;

use super::cache::Ticket;
use super::cipher::{Cipher, ENCRYPTION_TYPES, Usage};
use super::der::Der;
use super::kdc::Kdcs;
use super::keytab::Keytab;
use super::messages::{ApplicationRequest, KdcError, TicketRequest, sealed_timestamp};
use super::principal::Principal;
use super::refusal;
use crate::model::Problem;

const PREAUTH_REQUIRED: i64 = 25;
const MOST_REALMS: usize = 8;

impl Kdcs<'_> {
    pub async fn log_in(&self, keytab: &Keytab) -> Result<Ticket, Problem> {
        let Keytab { place, principal: client, keys } = keytab;
        let ciphers: Vec<_> = keys.iter().filter_map(Cipher::new).collect();
        if let Some(key) = keys.first().filter(|_| ciphers.is_empty()) {
            return Err(refusal::unsupported(place, key));
        }
        let cipher_of = |kind: &i64| ciphers.iter().find(|cipher| cipher.encryption_type == *kind);
        // The KDC seals its reply under the first type that the principal has, so the keytab's go first.
        let mut types = ENCRYPTION_TYPES;
        types.sort_by_key(|kind| cipher_of(kind).is_none());

        let server = Principal::ticket_granting(&client.realm, &client.realm);
        let request = TicketRequest::new(Some(client), &server, &types)?;
        let mut reply = self.ask(&server.realm, &request.encode(None)).await?;
        let demand = KdcError::decode(&reply).filter(|error| error.code == PREAUTH_REQUIRED);
        if let Some(cipher) =
            demand.and_then(|error| error.encryption_types.iter().find_map(cipher_of))
        {
            reply =
                self.ask(&server.realm, &request.encode(Some(&sealed_timestamp(cipher)?))).await?;
        }
        self.check(&request, &reply, client, &server)?;
        ciphers.iter().find_map(|cipher| request.ticket(&reply, cipher)).ok_or_else(|| {
            Problem::new(
                place,
                format!("none of its keys for {client} decrypts the KDC's reply"),
                refusal::STALE_KEYTAB_FIX,
            )
        })
    }

    /// Crosses to the service's realm, and on to any other that a KDC refers us to.
    pub async fn service_ticket(
        &self,
        mut granting: Ticket,
        mut service: Principal,
    ) -> Result<Ticket, Problem> {
        for _ in 0..MOST_REALMS {
            let Some(realm) = granting.server.granted_realm() else { break };
            if realm != service.realm {
                granting = self
                    .ticket(&granting, &Principal::ticket_granting(&service.realm, realm))
                    .await?;
                continue;
            }
            granting = self.ticket(&granting, &service).await?;
            match granting.server.granted_realm() {
                Some(referral) => service.realm = referral.into(),
                None => return Ok(granting),
            }
        }
        let fix = "Map the broker's domain to its realm under [domain_realm]";
        Err(Problem::new(
            &self.conf.place,
            format!("the KDCs' referrals do not lead to {service}"),
            fix,
        ))
    }

    async fn ticket(&self, granting: &Ticket, server: &Principal) -> Result<Ticket, Problem> {
        let cipher = session_cipher(granting)?;
        let request = TicketRequest::new(None, server, &ENCRYPTION_TYPES)?;
        let checksum = cipher.checksum(Usage::RequestChecksum, request.body.encoded());
        let checksum = (cipher.checksum_type, checksum.as_slice());
        let proof = ApplicationRequest {
            ticket: granting,
            time: Timestamp::now(),
            checksum,
            sequence_number: None,
        };
        let reply = self.ask(&server.realm, &request.encode(Some(&proof.encode(&cipher)?))).await?;
        self.check(&request, &reply, &granting.client, server)?;
        request.ticket(&reply, &cipher).ok_or_else(|| self.not_a_ticket(server))
    }

    fn check(
        &self,
        request: &TicketRequest,
        reply: &Der,
        client: &Principal,
        server: &Principal,
    ) -> Result<(), Problem> {
        match KdcError::decode(reply) {
            Some(error) => Err(refusal::explain(&error, client, server)),
            None => request.reply_fields(reply).map(drop).ok_or_else(|| self.not_a_ticket(server)),
        }
    }

    fn not_a_ticket(&self, server: &Principal) -> Problem {
        let fix = format!("Check the realm's kdc lines in {}", self.conf.place);
        Problem::new(
            format!("the KDC of {}", server.realm),
            "its reply is not a ticket for this request",
            fix,
        )
    }
}

pub(super) fn session_cipher(ticket: &Ticket) -> Result<Cipher, Problem> {
    let key = &ticket.session_key;
    Cipher::new(key)
        .ok_or_else(|| refusal::unsupported(format!("the ticket for {}", ticket.server), key))
}
