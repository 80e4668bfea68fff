//! A URL that may hold a secret.

/// It has been checked as an `http` or `https` URL, and never prints.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct HiddenUrl(pub String);

impl std::fmt::Debug for HiddenUrl {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("<url>")
    }
}
