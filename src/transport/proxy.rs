//! Reaching a broker through a SOCKS5 or HTTP proxy.

use std::fmt;

use base64::prelude::{BASE64_STANDARD as BASE64, Engine};
use futures_util::future::BoxFuture;
use hyper::header::{HOST, PROXY_AUTHORIZATION};
use hyper::{Request, StatusCode};
use hyper_util::rt::TokioIo;
use percent_encoding::percent_decode_str;
use tokio_socks::Error as SocksError;
use tokio_socks::tcp::Socks5Stream;

use super::{Duplex, Stream, tcp};
use crate::config::Secret;
use crate::model::{Address, Cause, ProxyFault, says_too_many_open_files};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Scheme {
    /// The proxy looks names up.
    Socks5h,
    Socks5,
    Http,
}

/// Each with its usual port.
const SCHEMES: [(&str, Scheme, u16); 3] = [
    ("socks5h", Scheme::Socks5h, 1080),
    ("socks5", Scheme::Socks5, 1080),
    ("http", Scheme::Http, 80),
];

/// It prints without its login.
#[derive(Clone, Debug)]
pub(crate) struct Proxy {
    scheme: Scheme,
    address: Address,
    login: Option<(Secret, Secret)>,
}

impl Proxy {
    /// The error never quotes the text.
    pub fn parse(text: &str) -> Result<Self, &'static str> {
        const FORM: &str = "it is not a socks5h://, socks5:// or http:// URL";
        let url = reqwest::Url::parse(text.trim()).map_err(|_| FORM)?;
        let &(_, scheme, port) = SCHEMES.iter().find(|it| it.0 == url.scheme()).ok_or(FORM)?;
        // Part of the password would be taken for the host, and be shown.
        if url.path().len() > 1 || url.query().or(url.fragment()).is_some() {
            return Err("it has a `/`, `?` or `#`, which a password must write as %2F, %3F or %23");
        }
        let address = format!("{}:{}", url.host_str().ok_or(FORM)?, url.port().unwrap_or(port));
        let decoded = |text| Secret::new(percent_decode_str(text).decode_utf8_lossy().into());
        let login = url.authority().contains('@');
        let login = login.then(|| (decoded(url.username()), decoded(url.password().unwrap_or(""))));
        Ok(Self { scheme, address: address.parse().map_err(|_| FORM)?, login })
    }

    pub fn resolves_names(&self) -> bool {
        self.scheme != Scheme::Socks5
    }

    /// A connection to the proxy itself.
    pub async fn open(&self) -> Result<Stream, Cause> {
        tcp::connect(&self.address).await.map_err(|cause| match cause.to_string() {
            detail if says_too_many_open_files(&detail) => cause,
            detail => Cause::Proxy(ProxyFault::Unreachable { detail }),
        })
    }

    /// Asks it to join that connection to `target`.
    pub async fn tunnel(&self, stream: Stream, target: &Address) -> Result<Stream, Cause> {
        match self.scheme {
            Scheme::Http => self.http_connect(stream, target).await.map_err(Cause::Proxy),
            Scheme::Socks5 | Scheme::Socks5h => self.socks_connect(stream, target).await,
        }
    }

    async fn socks_connect(&self, stream: Stream, target: &Address) -> Result<Stream, Cause> {
        let target = (target.host.as_str(), target.port);
        let outcome = match &self.login {
            Some((user, password)) => {
                let (user, password) = (user.expose(), password.expose());
                Socks5Stream::connect_with_password_and_socket(stream, target, user, password).await
            }
            None => Socks5Stream::connect_with_socket(stream, target).await,
        };
        outcome.map(Socks5Stream::into_inner).map_err(|error| {
            let detail = format!("SOCKS5 says: {}", error.to_string().to_lowercase());
            Cause::Proxy(match error {
                SocksError::NoAcceptableAuthMethods
                | SocksError::AuthorizationRequired
                | SocksError::InvalidAuthValues(_)
                | SocksError::PasswordAuthFailure(_) => self.refused(detail),
                // `ssh -D` sends no reply if it cannot connect.
                SocksError::Io(_) => return Cause::Closed,
                SocksError::InvalidResponseVersion | SocksError::InvalidReservedByte => {
                    ProxyFault::NotAProxy { detail: "its reply is not SOCKS5".into() }
                }
                _ => ProxyFault::NoRoute { detail },
            })
        })
    }

    async fn http_connect(&self, stream: Stream, target: &Address) -> Result<Stream, ProxyFault> {
        let garbled = |error: hyper::Error| ProxyFault::NotAProxy { detail: error.to_string() };
        let mut request = Request::connect(target.to_string()).header(HOST, target.to_string());
        if let Some((user, password)) = &self.login {
            let pair = Secret::new(format!("{}:{}", user.expose(), password.expose()));
            let basic = format!("Basic {}", BASE64.encode(pair.expose()));
            request = request.header(PROXY_AUTHORIZATION, basic);
        }
        let request = request.body(String::new());
        let request = request.map_err(|error| ProxyFault::NoRoute { detail: error.to_string() })?;
        match send_connect(stream, request).await.map_err(garbled)? {
            Ok(tunnel) => Ok(tunnel),
            // tinyproxy answers a wrong password with 401.
            Err(
                status @ (StatusCode::PROXY_AUTHENTICATION_REQUIRED | StatusCode::UNAUTHORIZED),
            ) => Err(self.refused(format!("it answered {status}"))),
            Err(status) => Err(ProxyFault::NoRoute { detail: format!("it answered {status}") }),
        }
    }

    fn refused(&self, detail: String) -> ProxyFault {
        let given = if self.login.is_some() { "" } else { ", and the URL holds no login" };
        ProxyFault::LoginRefused { detail: detail + given }
    }
}

/// The tunnel, or the status that refuses it.
fn send_connect(
    stream: impl Duplex + 'static,
    request: Request<String>,
) -> BoxFuture<'static, hyper::Result<Result<Stream, StatusCode>>> {
    Box::pin(async move {
        let mut http = hyper::client::conn::http1::Builder::new();
        let (mut sender, connection) =
            http.title_case_headers(true).handshake(TokioIo::new(stream)).await?;
        let exchange = async move {
            let reply = sender.send_request(request).await?;
            if !reply.status().is_success() {
                return Ok(Err(reply.status()));
            }
            Ok(Ok(Box::new(TokioIo::new(hyper::upgrade::on(reply).await?)) as Stream))
        };
        // A failure of the connection reaches the exchange too.
        let drive = async move {
            let _ = connection.with_upgrades().await;
            Ok(())
        };
        tokio::try_join!(exchange, drive).map(|(outcome, ())| outcome)
    })
}

impl fmt::Display for Proxy {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let scheme = SCHEMES.iter().find(|it| it.1 == self.scheme).map_or("", |it| it.0);
        write!(f, "{scheme}://{}", self.address)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn prints_no_login() {
        for (text, shown, password) in [
            ("socks5h://localhost", "socks5h://localhost:1080", None),
            ("SOCKS5://ann:a%40b%2F@[::1]:9/", "socks5://[::1]:9", Some("a@b/")),
            ("http://ann:p@ss@proxy:80", "http://proxy:80", Some("p@ss")),
        ] {
            let proxy = Proxy::parse(text).unwrap();
            assert_eq!(proxy.to_string(), shown);
            assert_eq!(proxy.login.as_ref().map(|it| it.1.expose().as_str()), password);
        }
    }

    #[test]
    fn refuses_what_it_cannot_dial() {
        for text in ["proxy:1080", "https://proxy", "socks5://", "http://ann:12/34@proxy"] {
            assert!(Proxy::parse(text).is_err(), "{text}");
        }
    }
}
