//! Who may read.

use std::net::SocketAddr;
use std::path::Path;
use std::sync::Arc;

use axum::extract::Request;
use axum::http::StatusCode;
use axum::http::header::{AUTHORIZATION, HOST, HeaderValue, WWW_AUTHENTICATE};
use axum::response::{AppendHeaders, IntoResponse, Response};
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use ctutils::CtEq;
use sha2::{Digest, Sha256};

use super::reload::Reloaded;
use super::stream::text;
use crate::config::{SettingsError, read_text, shown_path};
use crate::model::Address;

pub(crate) enum Access {
    /// Any web page can point a name of its own at 127.0.0.1, so the name that a client used must be a local one.
    Local,
    /// The token's hash, so that comparing takes the same time whatever its length.
    Token(Arc<Reloaded<[u8; 32]>>),
    Open,
}

impl Access {
    pub fn choose(
        listen: SocketAddr,
        token_file: Option<&Path>,
        is_open: bool,
    ) -> Result<Self, SettingsError> {
        match token_file {
            Some(path) => {
                let path = path.to_owned();
                Reloaded::new(vec![path.clone()], move || Self::token_in(&path)).map(Self::Token)
            }
            None if is_open => Ok(Self::Open),
            None if listen.ip().to_canonical().is_loopback() => Ok(Self::Local),
            None => Err(SettingsError::invalid(
                format!("--listen {listen}"),
                "other machines could read the names of groups, topics and hosts",
                "Add --web-token-file FILE or --web-client-ca FILE, or --web-open if anyone who can connect may read them",
            )),
        }
    }

    fn token_in(path: &Path) -> Result<[u8; 32], SettingsError> {
        let invalid = |cause: &str| {
            let fix =
                "Give --web-token-file a file that holds one token, as from openssl rand -hex 32";
            SettingsError::invalid(shown_path(path), cause, fix)
        };
        let text = read_text(path).map_err(|cause| invalid(&cause))?;
        match text.expose().trim() {
            "" => Err(invalid("it is empty")),
            token if !token.bytes().all(|byte| byte.is_ascii_graphic()) => {
                Err(invalid("it contains spaces, several lines, or non-ASCII characters"))
            }
            token => Ok(Sha256::digest(token).into()),
        }
    }

    pub(super) fn refusal(&self, request: &Request) -> Option<Response> {
        match self {
            Self::Local if !is_addressed_locally(request) => Some(text(
                StatusCode::FORBIDDEN,
                "the Host header is not a loopback name. Use localhost, or start lagprobe with --web-token-file or --web-open",
            )),
            Self::Token(hash) if !holds_token(request, &hash.get()) => {
                let schemes = [r#"Basic realm="lagprobe""#, r#"Bearer realm="lagprobe""#];
                let why = "send the token in --web-token-file as a bearer token, or as the password of any user";
                let challenges = AppendHeaders(schemes.map(|scheme| (WWW_AUTHENTICATE, scheme)));
                Some((challenges, text(StatusCode::UNAUTHORIZED, why)).into_response())
            }
            Self::Local | Self::Token(_) | Self::Open => None,
        }
    }
}

/// Any port will do, since a tunnel changes it. A request with no host at all is not a browser's.
fn is_addressed_locally(request: &Request) -> bool {
    let headers =
        request.headers().get_all(HOST).iter().map(|host| host.to_str().unwrap_or_default());
    headers.chain(request.uri().authority().map(|authority| authority.as_str())).all(|host| {
        !host.contains('/') && host.parse().is_ok_and(|host: Address| host.is_loopback())
    })
}

fn holds_token(request: &Request, hash: &[u8; 32]) -> bool {
    let offered = request.headers().get(AUTHORIZATION).and_then(offered_token);
    offered.is_some_and(|token| Sha256::digest(token).as_slice().ct_eq(hash.as_slice()).to_bool())
}

fn offered_token(header: &HeaderValue) -> Option<Vec<u8>> {
    let (scheme, credentials) = header.to_str().ok()?.split_once(' ')?;
    match scheme.to_ascii_lowercase().as_str() {
        "bearer" => Some(credentials.trim().into()),
        "basic" => {
            let user_and_password = STANDARD.decode(credentials.trim()).ok()?;
            user_and_password.splitn(2, |&byte| byte == b':').nth(1).map(Vec::from)
        }
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_non_loopback_address_needs_a_token_or_web_open() {
        let token = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&token, "sesame\n").unwrap();
        for text in ["0.0.0.0:9308", "[::]:9308", "192.0.2.1:9308", "[::ffff:192.0.2.1]:9308"] {
            let listen = text.parse().unwrap();
            assert!(Access::choose(listen, None, false).is_err(), "{text}");
            assert!(matches!(Access::choose(listen, None, true), Ok(Access::Open)));
            let with_token = Access::choose(listen, Some(token.path()), false);
            assert!(matches!(with_token, Ok(Access::Token(_))));
        }
        for text in ["127.0.0.1:1", "127.8.8.8:1", "[::1]:1", "[::ffff:127.0.0.1]:1"] {
            let access = Access::choose(text.parse().unwrap(), None, false);
            assert!(matches!(access, Ok(Access::Local)));
        }
    }
}
