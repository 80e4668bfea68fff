//! The URLs of web services and of files.

use std::fmt;
use std::path::PathBuf;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};

use crate::model::HiddenUrl;

/// An `http` or `https` URL. It prints without its query, which may hold a secret.
#[derive(Clone)]
pub(crate) struct Url(reqwest::Url);

impl Url {
    /// The error never quotes the text.
    pub fn parse(text: &str) -> Result<Self, &'static str> {
        let url =
            reqwest::Url::parse(text).ok().filter(|url| ["http", "https"].contains(&url.scheme()));
        match url {
            None => Err("it is not an http or https URL"),
            Some(url) if url.authority().contains('@') => {
                Err("the URL cannot hold a user name or password")
            }
            Some(url) => Ok(Self(url)),
        }
    }

    pub fn hidden(&self) -> HiddenUrl {
        HiddenUrl(self.0.to_string())
    }

    pub fn expose(&self) -> &reqwest::Url {
        &self.0
    }
}

impl fmt::Display for Url {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}://{}{}", self.0.scheme(), self.0.authority(), self.0.path())
    }
}

impl fmt::Debug for Url {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// Escapes all but RFC 3986's unreserved characters.
pub(crate) fn url_encoded(text: &str) -> String {
    const ESCAPED: &AsciiSet =
        &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');
    utf8_percent_encode(text, ESCAPED).to_string()
}

/// The path in `file:/a`, `file:///a` or `FILE:/a`.
pub(crate) fn file_url_path(url: &str) -> Option<PathBuf> {
    let (_, rest) =
        url.split_once(':').filter(|(scheme, _)| scheme.eq_ignore_ascii_case("file"))?;
    let path = rest.strip_prefix("//localhost").or_else(|| rest.strip_prefix("//")).unwrap_or(rest);
    Some(percent_decode_str(path).decode_utf8_lossy().into_owned().into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn prints_neither_the_query_nor_an_implied_port() {
        for (text, port, shown) in [
            ("HTTPS://idp.example/token?key=hunter2", 443, "https://idp.example/token"),
            ("http://idp.example:80", 80, "http://idp.example/"),
            ("https://[::1]:8443/a", 8443, "https://[::1]:8443/a"),
        ] {
            let url = Url::parse(text).unwrap();
            assert_eq!(url.0.port_or_known_default(), Some(port));
            assert_eq!(url.to_string(), shown);
        }
    }

    #[test]
    fn refuses_what_it_cannot_dial() {
        for text in
            ["idp/token", "ftp://idp", "https://a:b@idp", "https://idp:99999", "https://a b"]
        {
            assert!(Url::parse(text).is_err(), "{text}");
        }
    }

    #[test]
    fn reads_each_form_of_file_url() {
        for url in ["file:/a b", "file:///a%20b", "FILE:/a b", "file://localhost/a b"] {
            assert_eq!(file_url_path(url), Some("/a b".into()), "{url}");
        }
        assert_eq!(file_url_path("https://host/a"), None);
    }
}
