//! The principal that the broker knows us as, and the one that a grant is for.

use crate::analysis::Analysis;

const UNKNOWN_NAME: &str = "<principal>";
const KERBEROS_RULES: &str =
    "If sasl.kerberos.principal.to.local.rules gives us another name, pass that with --principal";
const MAPPING_RULES: &str =
    "If ssl.principal.mapping.rules gives us another name, pass that with --principal";
const NO_NAME: &str = "The login does not show our principal; pass it with --principal";
const ANONYMOUS: &str =
    "User:ANONYMOUS is everyone who connects without credentials, so a login is the safer fix";

pub(crate) struct Principal {
    pub name: String,
    /// Why the broker may know us by another name.
    pub caveat: Option<&'static str>,
}

impl Principal {
    pub fn is_known(&self) -> bool {
        !self.name.ends_with(UNKNOWN_NAME)
    }
}

/// Whose rights were tried. `--principal` changes no login, so it is used only where the login shows no name.
pub(crate) fn principal(analysis: &Analysis) -> Principal {
    Some(implied(analysis)).filter(Principal::is_known).unwrap_or_else(|| grantee(analysis))
}

pub(super) fn shows_name(analysis: &Analysis) -> bool {
    implied(analysis).is_known()
}

pub(super) fn grantee(analysis: &Analysis) -> Principal {
    let Some(given) = &analysis.options.principal else { return implied(analysis) };
    let has_type = given.contains(':') && !given.contains('=') || given.starts_with("User:");
    Principal { name: if has_type { given.clone() } else { format!("User:{given}") }, caveat: None }
}

/// The name that the broker is likely to know us by.
fn implied(analysis: &Analysis) -> Principal {
    let client = &analysis.snapshot.client;
    let mut connections = analysis.snapshot.connections.iter();
    let shown = connections.find_map(|record| record.tls.as_ref()?.client_certificate.as_ref());
    let is_kerberos = client.mechanism.as_deref() == Some("GSSAPI");
    let (name, caveat) = match (&client.user, shown) {
        (Some(user), _) => (&**user, is_kerberos.then_some(KERBEROS_RULES)),
        (None, _) if client.protocol.sasl => (UNKNOWN_NAME, Some(NO_NAME)),
        (None, Some(certificate)) => (&*certificate.subject, Some(MAPPING_RULES)),
        (None, None) => ("ANONYMOUS", Some(ANONYMOUS)),
    };
    Principal { name: format!("User:{name}"), caveat }
}
