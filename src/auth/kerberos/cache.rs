//! The file ticket cache that `kinit` writes, in its versions 3 and 4.

use std::path::{Path, PathBuf};

use jiff::Timestamp;

use super::krb5_conf::Krb5Conf;
use super::principal::{KerberosKey, Principal};
use crate::config::Environment;
use crate::config::fields::Fields;
use crate::config::fields::Width::{Long, Short};
use crate::config::{file, shown_path};
use crate::model::Problem;

const OTHER_KINDS: [&str; 7] = ["API", "DIR", "KCM", "KEYRING", "MEMORY", "MSLSA", "SCC"];

/// A ticket, with its session key, names and expiry.
#[derive(Clone)]
pub(crate) struct Ticket {
    pub client: Principal,
    pub server: Principal,
    pub session_key: KerberosKey,
    pub expires_at: Timestamp,
    pub der: Vec<u8>,
}

/// The cache of this `name`, or else the default one.
pub(super) fn locate(
    name: Option<&str>,
    environment: &Environment,
    conf: &Krb5Conf,
) -> Result<PathBuf, Problem> {
    let uid = rustix::process::getuid().as_raw().to_string();
    let usual = format!("/tmp/krb5cc_{uid}");
    // Java knows only the usual file, so that comes before whatever krb5.conf prefers.
    let configured =
        || conf.library_default("default_ccache_name").filter(|_| !Path::new(&usual).exists());
    let name = name.or_else(|| environment.get("KRB5CCNAME")).or_else(configured).unwrap_or(&usual);
    let name = name.replace("%{uid}", &uid).replace("%{euid}", &uid).replace("%{TEMP}", "/tmp");
    match name.split_once(':').filter(|(kind, _)| !kind.contains('/')) {
        None => Ok(name.into()),
        Some(("FILE" | "file", path)) => Ok(path.into()),
        Some((kind, _)) if !OTHER_KINDS.contains(&kind) => Ok(name.into()),
        Some((kind, _)) => Err(Problem::new(
            "the ticket cache",
            format!("lagprobe reads only FILE caches, and this is a {kind} cache"),
            format!("Run kinit -c FILE:{usual} and set KRB5CCNAME=FILE:{usual}"),
        )),
    }
}

/// The ticket-granting ticket of the cache's owner, who must be `wanted` if that is given.
pub(super) fn read(path: &Path, wanted: Option<&Principal>) -> Result<Ticket, Problem> {
    let problem = |cause: String| {
        let principal = wanted.map_or("PRINCIPAL".into(), Principal::shown);
        let fix = format!(
            "Run kinit {principal} with KRB5CCNAME=FILE:{}, or use a keytab",
            shown_path(path)
        );
        Problem::new(format!("the ticket cache {}", shown_path(path)), cause, fix)
    };
    let bytes = file::read_limited(path).map_err(problem)?;
    let (owner, tickets) = parse(bytes.expose())
        .ok_or_else(|| problem("it is not a ticket cache, or is cut short".into()))?;
    if let Some(wanted) = wanted.filter(|&wanted| *wanted != owner) {
        return Err(problem(format!("it belongs to {owner}, and not to {}", wanted.shown())));
    }
    let granting = Principal::ticket_granting(&owner.realm, &owner.realm);
    let latest = tickets
        .into_iter()
        .filter(|ticket| ticket.server == granting)
        .max_by_key(|ticket| ticket.expires_at);
    match latest {
        Some(ticket) if Timestamp::now() < ticket.expires_at => Ok(ticket),
        Some(ticket) => {
            Err(problem(format!("the ticket of {owner} expired at {}", ticket.expires_at)))
        }
        None => Err(problem(format!("it has no ticket for {granting}"))),
    }
}

fn parse(bytes: &[u8]) -> Option<(Principal, Vec<Ticket>)> {
    let mut fields = Fields(bytes);
    let is_version_3 = match fields.take(2)? {
        [5, 3] => true,
        [5, 4] => fields.bytes(Short).map(|_header| false)?,
        _ => return None,
    };
    let owner = principal(&mut fields)?;
    let mut tickets = Vec::new();
    while !fields.0.is_empty() {
        tickets.push(ticket(&mut fields, is_version_3)?);
    }
    Some((owner, tickets))
}

fn principal(fields: &mut Fields) -> Option<Principal> {
    let _name_type = fields.number(Long)?;
    Principal::read(fields, Long)
}

fn ticket(fields: &mut Fields, is_version_3: bool) -> Option<Ticket> {
    let (client, server) = (principal(fields)?, principal(fields)?);
    if is_version_3 {
        let _encryption_type_repeated = fields.number(Short)?;
    }
    let session_key = KerberosKey::read(fields, Long)?;
    let _login_and_start_times = fields.take(8)?;
    let expires_at = Timestamp::from_second(fields.number(Long)?.into()).ok()?;
    let _renewal_time_and_flags = fields.take(9)?;
    for _list in ["addresses", "authorization data"] {
        for _ in 0..fields.number(Long)? {
            let _type_and_value = (fields.number(Short)?, fields.bytes(Long)?);
        }
    }
    let der = fields.bytes(Long)?.to_vec();
    let _second_ticket = fields.bytes(Long)?;
    Some(Ticket { client, server, session_key, expires_at, der })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::settings::tests::file_holding;

    /// A cache of `ann@R` with one ticket, for `krbtgt/R@R`.
    fn cache(expires_at: u32) -> Vec<u8> {
        let ann = &b"\0\0\0\x01\0\0\0\x01\0\0\0\x01R\0\0\0\x03ann"[..];
        let granting = b"\0\0\0\x02\0\0\0\x02\0\0\0\x01R\0\0\0\x06krbtgt\0\0\0\x01R";
        let (key, ticket) = (b"\0\x12\0\0\0\x01k", b"\0\0\0\x01t\0\0\0\0");
        let times_and_flags = [&[0; 8][..], &expires_at.to_be_bytes(), &[0; 17]].concat();
        [b"\x05\x04\0\0", ann, ann, granting, key, &times_and_flags, ticket].concat()
    }

    fn read_as(wanted: &str, bytes: &[u8]) -> Result<Ticket, Problem> {
        let file = file_holding(bytes);
        read(file.path(), Principal::parse(wanted, None).as_ref())
    }

    #[test]
    fn gives_only_a_current_ticket_of_the_right_owner() {
        assert_eq!(read_as("ann@R", &cache(u32::MAX)).unwrap().der, b"t");
        let cause = |wanted, expires_at| read_as(wanted, &cache(expires_at)).err().unwrap().cause;
        assert_eq!(cause("ann@R", 60), "the ticket of ann@R expired at 1970-01-01T00:01:00Z");
        assert_eq!(cause("bob@R", u32::MAX), "it belongs to ann@R, and not to bob@R");
    }

    #[test]
    fn a_cut_file_or_a_huge_length_gives_no_ticket() {
        let whole = cache(u32::MAX);
        for length in 0..whole.len() {
            assert!(read_as("", &whole[..length]).is_err());
            assert!(
                read_as("", &[&whole[..length.min(whole.len() - 9)], &[0xff; 8]].concat()).is_err()
            );
        }
    }
}
