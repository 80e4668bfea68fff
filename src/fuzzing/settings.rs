//! The way in to this module's private parsers, for [`crate::fuzzing`].

use std::path::Path;

use crate::auth::Token;
use crate::config::{Properties, Url, file, jaas};
use crate::model::{Address, SecurityProtocol, parse_duration};
use crate::tls::{Opener, Passwords};

/// References are not expanded, since they name files. Each value is read in every form that one can take.
pub(crate) fn properties(input: &[u8]) {
    let mut properties = Properties::default();
    // An import names a file too.
    if file::decode(input).expose().to_lowercase().contains("import") {
        return;
    }
    if properties.load(Path::new("/absent/input"), input, &Default::default()).is_err() {
        return;
    }
    properties.warnings(SecurityProtocol::default());
    for key in ["bootstrap.servers", "sasl.oauthbearer.token.endpoint.url", "sasl.password"] {
        let value = properties.text(key).unwrap_or_default();
        let _ = (Address::parse_list(&value), Url::parse(&value), parse_duration(&value));
        let _ = Token::new(&value).map(|token| token.expiry());
    }
}

pub(crate) fn jaas(path: &Path) {
    let _ = jaas::read_file(path, "input", |name| (name.len() % 2 == 0).then(|| name.into()));
    let _ = file::read_text(path).map(|text| jaas::read_inline("input", text.expose()));
}

/// Without a password no checksum is checked, so a changed store is read all the way.
pub(crate) fn key_store(input: &[u8]) {
    for passwords in [
        Passwords { store: None, key: Some("key-secret") },
        Passwords { store: Some("store-secret"), key: None },
    ] {
        let opener = Opener::new(passwords);
        for entry in opener.open(input).unwrap_or_default().keys {
            let _ = opener.unlock(&entry).map(|key| key.to_rustls());
        }
    }
}
