//! Keytab files, in the format that MIT Kerberos, Heimdal and `ktpass` all write.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::krb5_conf::Krb5Conf;
use super::principal::{KerberosKey, Principal};
use crate::config::Environment;
use crate::config::fields::Fields;
use crate::config::fields::Width::{Long, Short};
use crate::config::{file, shown_path};
use crate::model::{Problem, listed};

/// One principal's keys, the newest first.
pub(crate) struct Keytab {
    pub place: String,
    pub principal: Principal,
    pub keys: Vec<KerberosKey>,
}

struct Entry {
    principal: Principal,
    version: u32,
    key: KerberosKey,
}

/// The keytab of this `name`, or else the default one.
pub(super) fn locate(name: Option<&str>, environment: &Environment, conf: &Krb5Conf) -> PathBuf {
    let name = name
        .or_else(|| environment.get("KRB5_CLIENT_KTNAME"))
        .or_else(|| conf.library_default("default_keytab_name"));
    if let Some(name) = name {
        let path = ["FILE:", "WRFILE:", "file:"].iter().find_map(|kind| name.strip_prefix(kind));
        return path.unwrap_or(name).into();
    }
    let in_home = environment.get("HOME").map(|home| Path::new(home).join("krb5.keytab"));
    in_home.filter(|path| path.exists()).unwrap_or("/etc/krb5.keytab".into())
}

impl Keytab {
    /// With no `wanted` principal, it takes the file's first, as `kinit -k` may.
    pub fn read(path: &Path, wanted: Option<&Principal>) -> Result<Self, Problem> {
        let place = shown_path(path);
        let bytes = file::read_limited(path).map_err(|cause| {
            Problem::new(&place, cause, "Correct the keytab's path, or let this user read it")
        })?;
        let entries = parse(bytes.expose()).unwrap_or_default();
        let Some(first) = entries.first() else {
            let fix =
                "Export it again, and copy it as binary data; `klist -k` must be able to list it";
            return Err(Problem::new(place, "it is not a keytab, or is empty or cut short", fix));
        };
        let principal = wanted.unwrap_or(&first.principal).clone();
        let (mut own, others): (Vec<_>, Vec<_>) =
            entries.into_iter().partition(|entry| entry.principal == principal);
        if own.is_empty() {
            let held: BTreeSet<_> =
                others.iter().map(|entry| entry.principal.to_string()).collect();
            let cause =
                format!("it has no key for {}, only for {}", principal.shown(), listed(held));
            let fix = "Name one of those as the principal; letter case counts";
            return Err(Problem::new(place, cause, fix));
        }
        own.sort_by_key(|entry| Reverse(entry.version));
        Ok(Self { place, principal, keys: own.into_iter().map(|entry| entry.key).collect() })
    }
}

fn parse(bytes: &[u8]) -> Option<Vec<Entry>> {
    let mut fields = Fields(bytes.strip_prefix(&[5, 2])?);
    let mut entries = Vec::new();
    while let Some(size) = fields.number(Long).map(u32::cast_signed).filter(|&size| size != 0) {
        let record = fields.take(size.unsigned_abs().try_into().ok()?)?;
        // A negative size marks the hole that a deleted entry left.
        if size > 0 {
            entries.push(entry(Fields(record))?);
        }
    }
    Some(entries)
}

fn entry(mut fields: Fields) -> Option<Entry> {
    let principal = Principal::read(&mut fields, Short)?;
    let _name_type_and_time = fields.take(8)?;
    let low_byte_of_version = *fields.take(1)?.first()?;
    let key = KerberosKey::read(&mut fields, Short)?;
    let version = fields.number(Long).filter(|&version| version != 0);
    Some(Entry { principal, version: version.unwrap_or(low_byte_of_version.into()), key })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::settings::tests::file_holding;

    /// An entry for `a/b@R`, whose one-byte key is the low byte of its version.
    fn record(version: u32) -> Vec<u8> {
        let low = version.to_be_bytes()[3];
        let name = b"\0\0\0\x1f\0\x02\0\x01R\0\x01a\0\x01b\0\0\0\x01\0\0\0\0";
        let mut record = [name, &[low, 0, 18, 0, 1, low][..], &version.to_be_bytes()].concat();
        record[3] = u8::try_from(record.len() - 4).unwrap();
        record
    }

    fn read(bytes: &[u8], wanted: &str) -> Result<Keytab, Problem> {
        let file = file_holding(bytes);
        Keytab::read(file.path(), Principal::parse(wanted, Some("R")).as_ref())
    }

    #[test]
    fn skips_holes_and_puts_the_newest_key_first() {
        let hole = [0xff, 0xff, 0xff, 0xfe, 0, 0];
        let keytab =
            read(&[&[5, 2][..], &record(255), &hole, &record(257)].concat(), "a/b").unwrap();
        let keys: Vec<_> = keytab.keys.iter().map(|key| key.bytes.expose()[0]).collect();
        assert_eq!(keys, [1, 255]);
    }

    #[test]
    fn says_whose_keys_it_has_instead() {
        let problem = read(&[&[5, 2][..], &record(1), &record(2)].concat(), "A/b@R").err().unwrap();
        assert_eq!(problem.cause, "it has no key for A/b@R, only for a/b@R");
    }

    #[test]
    fn a_cut_file_gives_no_key() {
        let whole = [&[5, 2][..], &record(1)].concat();
        for length in 0..whole.len() {
            assert!(read(&whole[..length], "a/b").err().unwrap().cause.contains("cut short"));
        }
    }
}
