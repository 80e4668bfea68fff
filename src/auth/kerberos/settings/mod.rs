//! Kerberos: the service to ask for, and the keytab or ticket cache that proves who we are.

#[cfg(test)]
mod tests;

use super::cache::{self, Ticket};
use super::keytab::{self, Keytab};
use super::krb5_conf::Krb5Conf;
use super::principal::Principal;
use crate::auth::options::Options;
use crate::config::Environment;
use crate::config::{SettingsError, shown_name};
use crate::model::Problem;

/// The files that it names are read for each renewal, since `kinit` and key rotation replace them.
#[derive(Clone, Debug)]
pub(crate) struct KerberosSettings {
    pub service: String,
    principal: Option<String>,
    sources: Sources,
    /// Nothing asked for Kerberos: it is only the default mechanism.
    is_unintended: bool,
    environment: Environment,
}

/// A name that is `None` is the system's default.
#[derive(Clone, Debug)]
enum Sources {
    Cache(Option<String>),
    Keytab(Option<String>),
    CacheThenKeytab(Option<String>, Option<String>),
}

pub(crate) enum Credential {
    Ticket(Ticket),
    Keytab(Keytab),
}

impl KerberosSettings {
    pub fn read(options: &Options) -> Result<Self, SettingsError> {
        const SERVICE: [&str; 2] = ["serviceName", "sasl.kerberos.service.name"];
        let mut names = SERVICE.iter().filter_map(|name| options.get(&[name]));
        if let Some(name) = names.find(|name| shown_name(name.text()) != name.text()) {
            let fix = "Give only the first part of the brokers' principal, which is usually kafka";
            return Err(name.invalid("it is more than one word", fix));
        }
        if let [Some(option), Some(property)] = SERVICE.map(|name| options.get(&[name]))
            && option.value != property.value
        {
            let cause =
                format!("it is `{}`, but {} is `{}`", option.text(), SERVICE[1], property.text());
            return Err(option.invalid(cause, "Remove one of them"));
        }
        let is_default = options.properties.get("sasl.mechanism").is_none();
        if let Some(user) = options.get(&["sasl.username"]).filter(|_| is_default) {
            let cause =
                "sasl.mechanism is not set, which means GSSAPI, and that takes no user name";
            return Err(
                user.invalid(cause, "Set sasl.mechanism to PLAIN, SCRAM-SHA-256 or SCRAM-SHA-512")
            );
        }
        let service = options.text(&SERVICE);
        let sources = Sources::read(options)?;
        // librdkafka uses its principal only to run kinit with a keytab.
        let principal = match sources {
            Sources::Cache(_) => options.text(&["principal"]),
            _ => options.text(&["sasl.kerberos.principal", "principal"]),
        };
        Ok(Self {
            is_unintended: is_default && service.is_none() && options.jaas.is_none(),
            service: service.unwrap_or("kafka".into()),
            principal,
            sources,
            environment: options.environment.clone(),
        })
    }

    /// The first part of the principal, which is what Kafka's default rule makes of it.
    pub fn user(&self) -> Option<String> {
        let principal = match self.proof(&self.krb5_conf().ok()?).ok()? {
            Credential::Ticket(ticket) => ticket.client,
            Credential::Keytab(keytab) => keytab.principal,
        };
        principal.components.into_iter().next()
    }

    pub fn krb5_conf(&self) -> Result<Krb5Conf, Problem> {
        Krb5Conf::load(&self.environment)
    }

    pub fn proof(&self, conf: &Krb5Conf) -> Result<Credential, Problem> {
        let principal = self.principal(conf)?;
        let from_cache = |name| {
            let path = cache::locate(name, &self.environment, conf)?;
            cache::read(&path, principal.as_ref()).map(Credential::Ticket)
        };
        let from_keytab = |name| {
            let path = keytab::locate(name, &self.environment, conf);
            Keytab::read(&path, principal.as_ref()).map(Credential::Keytab)
        };
        let proof = match &self.sources {
            Sources::Cache(cache) => from_cache(cache.as_deref()),
            Sources::Keytab(keytab) => from_keytab(keytab.as_deref()),
            Sources::CacheThenKeytab(cache, keytab) => {
                from_cache(cache.as_deref()).or_else(|_| from_keytab(keytab.as_deref()))
            }
        };
        proof.map_err(|mut problem| {
            if self.is_unintended {
                problem.fix += ". If you did not mean to use Kerberos, set sasl.mechanism: its default is GSSAPI";
            }
            problem
        })
    }

    fn principal(&self, conf: &Krb5Conf) -> Result<Option<Principal>, Problem> {
        let parse = |name: &String| {
            Principal::parse(name, conf.library_default("default_realm")).ok_or_else(|| {
                let name = shown_name(name);
                let cause =
                    format!("it sets no default_realm, and the principal {name} names no realm");
                Problem::new(&conf.place, cause, format!("Write the principal as {name}@REALM"))
            })
        };
        self.principal.as_ref().map(parse).transpose()
    }
}

impl Sources {
    fn read(options: &Options) -> Result<Self, SettingsError> {
        if let Some(keytab) = options.text(&["sasl.kerberos.keytab"]) {
            return Ok(Self::Keytab(Some(keytab)));
        }
        let (cache, keytab) = (options.text(&["ticketCache"]), options.text(&["keyTab"]));
        let uses_cache = options.jaas.is_none() || options.is_true("useTicketCache");
        match (uses_cache, options.is_true("useKeyTab")) {
            (true, true) => Ok(Self::CacheThenKeytab(cache, keytab)),
            (true, false) => Ok(Self::Cache(cache)),
            (false, true) => Ok(Self::Keytab(keytab)),
            (false, false) => Err(options.invalid(
                "the login module uses neither a keytab nor the ticket cache",
                r#"Add useKeyTab=true keyTab="..." principal="...", or useTicketCache=true"#,
            )),
        }
    }
}
