//! Who the broker takes us for, and whom a grant is for.

use crate::analysis::Analysis;

const UNKNOWN_NAME: &str = "<principal>";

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

/// Whose rights were tried. `--principal` changes no login, so it stands in only where the login tells no name.
pub(crate) fn principal(analysis: &Analysis) -> Principal {
    Some(implied(analysis)).filter(Principal::is_known).unwrap_or_else(|| grantee(analysis))
}

pub(super) fn grantee(analysis: &Analysis) -> Principal {
    let Some(given) = &analysis.options.principal else { return implied(analysis) };
    let has_type = given.contains(':') && !given.contains('=') || given.starts_with("User:");
    Principal { name: if has_type { given.clone() } else { format!("User:{given}") }, caveat: None }
}

/// The name that the broker is likely to know us by.
fn implied(analysis: &Analysis) -> Principal {
    let client = &analysis.snapshot.client;
    let shown = analysis
        .snapshot
        .connections
        .iter()
        .find_map(|record| record.tls.as_ref()?.client_certificate.as_ref());
    let (name, caveat) = match (&client.user, shown) {
        (Some(user), _) if client.mechanism.as_deref() == Some("GSSAPI") => (
            user.as_str(),
            Some(
                "If sasl.kerberos.principal.to.local.rules gives us another name, pass that with --principal",
            ),
        ),
        (Some(user), _) => (user.as_str(), None),
        (None, _) if client.protocol.sasl => {
            (UNKNOWN_NAME, Some("The login does not tell our name; pass it with --principal"))
        }
        (None, Some(certificate)) => (
            certificate.subject.as_str(),
            Some(
                "If ssl.principal.mapping.rules gives us another name, pass that with --principal",
            ),
        ),
        (None, None) => (
            "ANONYMOUS",
            Some(
                "User:ANONYMOUS is everyone who connects without credentials, so a login is the safer fix",
            ),
        ),
    };
    Principal { name: format!("User:{name}"), caveat }
}
