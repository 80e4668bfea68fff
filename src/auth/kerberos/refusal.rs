//! What a KDC's error or an unusable key means, and what to change.

use jiff::Timestamp;

use super::messages::KdcError;
use super::principal::{KerberosKey, Principal};
use crate::model::{Problem, human_duration};

pub(super) const STALE_KEYTAB_FIX: &str = "The principal's key has changed since the keytab was made: get a current keytab. `klist -k` and `kvno` show the two versions";

/// `server` is what was asked for, and its realm is the one whose KDC answered.
pub(super) fn explain(error: &KdcError, client: &Principal, server: &Principal) -> Problem {
    let (cause, fix) = match error.code {
        6 => (
            format!("it does not know {client}"),
            "Check the principal's spelling, letter case and realm",
        ),
        7 if server.granted_realm().is_some() => (
            format!("it does not know {server}, so the two realms have no trust"),
            "Correct [domain_realm] or default_realm in krb5.conf, or set up the trust",
        ),
        7 => (
            format!("it does not know the service {server}"),
            "Connect by the host name that is in the broker's principal, set sasl.kerberos.service.name to that principal's first part, and check [domain_realm] in krb5.conf",
        ),
        1 | 18 => (
            format!("{client} is locked, disabled or expired"),
            "Ask the realm's administrator to enable it",
        ),
        14 => (
            format!(
                "it has no AES key for {client} or for {server}, and lagprobe supports only AES"
            ),
            "Give both principals AES keys (in Active Directory, set msDS-SupportedEncryptionTypes), and export their keytabs again",
        ),
        23 => (
            format!("the password of {client} has expired"),
            "Change it, and export the keytab again",
        ),
        24 => (format!("it refuses the keytab's key for {client}"), STALE_KEYTAB_FIX),
        25 => (
            format!(
                "it needs pre-authentication of {client}, which the keytab's AES keys cannot give"
            ),
            "Export the keytab again with AES keys, or run kinit and set useTicketCache=true",
        ),
        20 | 31 | 32 => (format!("it no longer accepts the ticket of {client}"), "Run kinit again"),
        33 | 37 => {
            let skew =
                error.kdc_time.map(|time| time.duration_since(Timestamp::now()).unsigned_abs());
            let skew = skew.map_or("too much".into(), human_duration);
            (format!("its clock and this machine's differ by {skew}"), "Set both clocks by NTP")
        }
        68 => (
            format!("it does not serve the realm {}", server.realm),
            "Check the realm's letter case, and its kdc lines in krb5.conf",
        ),
        _ => (
            format!("it refuses {client} a ticket for {server}"),
            "Look for the reason in the KDC's log",
        ),
    };
    Problem::new(
        format!("the KDC of {}", server.realm),
        format!("{cause} (Kerberos error {})", error.code),
        fix,
    )
}

pub(super) fn unsupported(place: impl std::fmt::Display, key: &KerberosKey) -> Problem {
    let kind = match key.encryption_type {
        1..=3 => "DES".into(),
        16 => "3DES".into(),
        23 | 24 => "RC4".into(),
        25 | 26 => "Camellia".into(),
        other => format!("of type {other}, with {} bytes", key.bytes.expose().len()),
    };
    let fix = "Give the principal AES keys at the KDC (in Active Directory, set msDS-SupportedEncryptionTypes), then export the keytab or run kinit again";
    Problem::new(place, format!("its key is {kind}, and lagprobe supports only AES"), fix)
}
