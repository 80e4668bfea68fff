//! Messages for the failures of a service that issues tokens or keys.

use percent_encoding::percent_decode_str;

use crate::config::Secret;
use crate::model::{Cause, Problem, TlsFault};

const HIDDEN: &str = "<secret>";
const LONGEST_QUOTE: usize = 300;
/// A word that shares this many characters with a secret is taken to be a piece of it.
const LEAK_LENGTH: usize = 8;

/// `trust_fix` says how to trust another authority for this service.
pub(super) fn no_reply(service: impl std::fmt::Display, cause: &Cause, trust_fix: &str) -> Problem {
    let fix = match cause {
        Cause::Tls(TlsFault::Untrusted { .. }) => trust_fix,
        Cause::Tls(TlsFault::CrlUnusable(problem)) => &problem.fix,
        Cause::Tls(TlsFault::Unfit { .. } | TlsFault::Revoked { .. }) => {
            "Have the service's certificate issued again, as an ordinary server certificate"
        }
        Cause::Tls(_) => {
            "Check that the URL's host is one that its certificate names, and that the certificate is current"
        }
        Cause::Malformed { .. } => "Check the URL's scheme, port and path",
        Cause::TimedOut => {
            "Check that this machine can reach it, or raise --timeout. HTTPS_PROXY names a proxy"
        }
        _ => {
            "Check the URL, and that this machine can reach it. HTTPS_PROXY names a proxy, and NO_PROXY its exceptions"
        }
    };
    Problem::new(service, cause.to_string(), fix)
}

/// The start of a service's own message, without the secrets that it may have echoed, whole, cut or URL-encoded.
pub(super) fn quoted(message: &str, secrets: &[&Secret]) -> String {
    let secrets =
        secrets.iter().map(|secret| secret.expose().trim()).filter(|secret| !secret.is_empty());
    let message =
        secrets.clone().fold(message.to_owned(), |text, secret| text.replace(secret, HIDDEN));
    let leaks_secret = |word: &str| {
        let decoded = percent_decode_str(word).decode_utf8_lossy().replace('+', " ");
        let chars: Vec<char> = decoded.chars().collect();
        secrets.clone().map(|secret| secret.replace('+', " ")).any(|secret| {
            decoded.contains(&secret)
                || chars.windows(LEAK_LENGTH).any(|run| secret.contains(&String::from_iter(run)))
        })
    };
    let start: String = message.chars().take(LONGEST_QUOTE).collect();
    let words = start
        .split_whitespace()
        .map(|word| if leaks_secret(&word.replace(HIDDEN, " ")) { HIDDEN } else { word });
    words.collect::<Vec<_>>().join(" ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn hides_a_secret_however_it_is_echoed() {
        let secrets = ["Zm9v+YmFy/cXV4=", "a b&c"].map(|text| Secret::new(text.into()));
        for (message, expected) in [
            ("bad secret 'Zm9v+YmFy/cXV4='.\r\nTrace 1", "bad secret '<secret>'. Trace 1"),
            ("got token=Zm9v%2bYmFy%2FcXV4%3D today", "got <secret> today"),
            ("got Zm9v+YmFy... today", "got <secret> today"),
            ("got a b&c or a+b%26c", "got <secret> or <secret>"),
        ] {
            assert_eq!(quoted(message, &secrets.each_ref()), expected);
        }
        assert_eq!(quoted(&"é".repeat(9999), &[]).chars().count(), LONGEST_QUOTE);
    }
}
