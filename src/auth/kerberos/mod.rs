//! Kerberos without a C library: tickets from the KDC, shown to each broker through GSSAPI.

mod cache;
mod cipher;
mod der;
#[cfg(any(test, fuzzing))]
pub(crate) mod fuzzing;
mod gssapi;
mod kdc;
mod keytab;
mod krb5_conf;
mod messages;
mod principal;
mod refusal;
mod settings;
mod tickets;

use std::collections::HashMap;
use std::sync::Arc;

use cache::Ticket;
use kdc::Kdcs;
pub(crate) use krb5_conf::Krb5Conf;
use principal::Principal;
use settings::Credential;
pub(crate) use settings::KerberosSettings;
use tokio::sync::Mutex;
use tokio::time::{Instant, timeout_at};

use super::renewing::{Expiring, Renewing};
use super::session::Session;
use crate::model::{Address, LoginFault, Problem};
use crate::transport::{look_up, name_of};

pub(super) struct Kerberos {
    settings: KerberosSettings,
    granting: Renewing<Ticket>,
    by_host: Mutex<HashMap<String, Arc<Renewing<Ticket>>>>,
}

impl Kerberos {
    pub fn new(settings: &KerberosSettings) -> Self {
        Self {
            settings: settings.clone(),
            granting: Renewing::default(),
            by_host: Mutex::default(),
        }
    }

    pub async fn begin(&self, host: &str, deadline: Instant) -> Result<Session, LoginFault> {
        let kept = self.by_host.lock().await.entry(host.into()).or_default().clone();
        let ticket = kept.get(self.broker_ticket(host, deadline)).await;
        gssapi::begin(&ticket.map_err(LoginFault::Kerberos)?)
    }

    async fn broker_ticket(
        &self,
        host: &str,
        deadline: Instant,
    ) -> Result<Expiring<Ticket>, Problem> {
        let conf = &self.settings.krb5_conf()?;
        let kdcs = Kdcs { conf, deadline };
        let log_in = async {
            Ok(expiring(match self.settings.proof(conf)? {
                Credential::Ticket(ticket) => ticket,
                Credential::Keytab(keytab) => kdcs.log_in(&keytab).await?,
            }))
        };
        let granting = self.granting.get(log_in).await?;
        let full_name = timeout_at(deadline, full_name(host, conf)).await.ok().flatten();
        let host = full_name.as_deref().unwrap_or(host).trim_end_matches('.').to_lowercase();
        let realm = conf.realm_of(&host).unwrap_or(&granting.client.realm).to_owned();
        let service = Principal { components: vec![self.settings.service.clone(), host], realm };
        kdcs.service_ticket(granting, service).await.map(expiring)
    }
}

fn expiring(ticket: Ticket) -> Expiring<Ticket> {
    let expires_at = ticket.expires_at;
    Expiring::new(ticket, expires_at)
}

/// Java's client asks DNS for the name of an IP address, and for the rest of a name that has no domain.
async fn full_name(host: &str, conf: &Krb5Conf) -> Option<String> {
    if let Ok(ip) = host.parse() {
        return name_of(ip).await;
    }
    if host.contains('.') || conf.is_off("dns_canonicalize_hostname") {
        return None;
    }
    let sockets = look_up(&Address { host: host.into(), port: 0 }).await.ok()?;
    let name = name_of(sockets.first()?.ip()).await?;
    name.split('.').next()?.eq_ignore_ascii_case(host).then_some(name)
}
