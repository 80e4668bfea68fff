//! Checks a certificate against `ssl.crl.location`, by the rules that librdkafka gets from OpenSSL.
//!
//! Only the peer's own certificate is looked up. It passes only if its issuer signed a list that is current, that
//! covers it and that does not hold it. A live test compares the verdicts with those of kcat.

use jiff::Timestamp;
use x509_cert::ext::pkix::KeyUsage;

use crate::model::{Problem, TlsFault, hex, listed};
use crate::tls::settings::CrlFile;
use crate::tls::x509::{Algorithms, Certificate, Crl};

/// `others` are the certificates that were presented or are trusted. The issuer must be among them.
pub(super) fn check<'a>(
    file: &CrlFile,
    leaf: &Certificate,
    others: impl Iterator<Item = &'a Certificate>,
    now: Timestamp,
    algorithms: Algorithms<'_>,
) -> Result<(), TlsFault> {
    let unusable = |(cause, fix)| TlsFault::CrlUnusable(Problem::new(&file.place, cause, fix));
    let list = deciding_list(file, leaf, others, now, algorithms).map_err(unusable)?;
    if let Some(revoked_at) = list.revoked_at(leaf) {
        let serial = hex(leaf.serial_number(), "").to_uppercase();
        return Err(TlsFault::Revoked { serial, revoked_at, list: file.place.clone() });
    }
    out_of_date(list, now).map(unusable).map_or(Ok(()), Err)
}

/// A cause and its fix.
type Refusal = (String, String);

/// The newest current list that applies, or else the newest that is out of date. In a tie, a revocation wins.
fn deciding_list<'f, 'a>(
    file: &'f CrlFile,
    leaf: &Certificate,
    others: impl Iterator<Item = &'a Certificate>,
    now: Timestamp,
    algorithms: Algorithms<'_>,
) -> Result<&'f Crl, Refusal> {
    let ca = leaf.issuer();
    let refusal =
        |cause: String| (cause, format!("Put the current, full CRL of {ca} in that file"));
    let mut lists: Vec<&Crl> = file.lists.iter().filter(|it| it.has_issuer_name_of(leaf)).collect();
    let Some(&first) = lists.first() else {
        let held = listed(file.lists.iter().map(Crl::issuer));
        return Err(refusal(format!(
            "it has no CRL from the certificate's issuer {ca}, only from {held}"
        )));
    };
    let mut issuers =
        others.filter(|it| leaf.has_issuer_named_like(it) && leaf.is_signed_by(it, algorithms));
    let Some(issuer) = issuers.next() else {
        let cause = format!("its CRL cannot be verified without the certificate of {ca}");
        return Err((cause, format!("Add the certificate of {ca} to the trust store")));
    };
    if !issuer.permits(KeyUsage::crl_sign) {
        let cause = format!("{ca} may not sign a CRL, since its key usage leaves out cRLSign");
        return Err((cause, format!("Have the certificate of {ca} issued again with cRLSign")));
    }
    lists.retain(|list| list.is_signed_by(issuer, algorithms));
    if lists.is_empty() {
        return Err(match first.unsupported_signature(algorithms) {
            Some(algorithm) => (
                format!("the CRL of {ca} is signed with {algorithm}, which lagprobe cannot verify"),
                "Have the CRL signed with SHA-256 or better".into(),
            ),
            None => refusal(format!(
                "its CRL was altered, or was signed by another CA that is also named {ca}"
            )),
        });
    }
    let covering = lists.into_iter().filter(|list| list.covers(leaf));
    let rank = |list: &&Crl| {
        (out_of_date(list, now).is_none(), list.this_update, list.revoked_at(leaf).is_some())
    };
    covering.max_by_key(rank).ok_or_else(|| {
        refusal(format!(
            "the CRL of {ca} does not cover this certificate: it is a delta or partial CRL, or has an unknown critical extension"
        ))
    })
}

fn out_of_date(list: &Crl, now: Timestamp) -> Option<Refusal> {
    let ca = list.issuer();
    let lapse = match list.next_update {
        _ if now < list.this_update => format!("is not valid until {}", list.this_update),
        Some(next_update) if now >= next_update => format!("expired at {next_update}"),
        _ => return None,
    };
    Some((
        format!("the CRL of {ca} {lapse}"),
        format!("Put the current CRL of {ca} in that file, or correct this host's clock"),
    ))
}
