//! Who the broker takes us for.

use crate::analysis::Report;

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

/// The name that the broker is likely to know us by.
pub(crate) fn principal(report: &Report) -> Principal {
    let client = &report.snapshot.client;
    let shown = report
        .snapshot
        .connections
        .iter()
        .find_map(|record| record.tls.as_ref()?.client_certificate.as_ref());
    let (name, caveat) = match (&report.options.principal, &client.user, shown) {
        (Some(given), ..)
            if given.contains(':') && !given.contains('=') || given.starts_with("User:") =>
        {
            return Principal { name: given.clone(), caveat: None };
        }
        (Some(given), ..) => (given.as_str(), None),
        (None, Some(user), _) if client.mechanism.as_deref() == Some("GSSAPI") => (
            user.as_str(),
            Some(
                "If sasl.kerberos.principal.to.local.rules gives us another name, pass that with --principal",
            ),
        ),
        (None, Some(user), _) => (user.as_str(), None),
        (None, None, _) if client.protocol.sasl => {
            (UNKNOWN_NAME, Some("The login does not tell our name; pass it with --principal"))
        }
        (None, None, Some(certificate)) => (
            certificate.subject.as_str(),
            Some(
                "If ssl.principal.mapping.rules gives us another name, pass that with --principal",
            ),
        ),
        (None, None, None) => (
            "ANONYMOUS",
            Some(
                "User:ANONYMOUS is everyone who connects without credentials, so a login is the safer fix",
            ),
        ),
    };
    Principal { name: format!("User:{name}"), caveat }
}
