//! HTTP through reqwest, with our TLS rules and our causes. Redirects are not followed, since requests carry secrets.

use std::error::Error;
use std::fmt::Display;
use std::io;

use reqwest::redirect::Policy;
use reqwest::{Body, Client, Method, Request, StatusCode};
use tokio::time::{Instant, timeout_at};

use super::tcp;
use super::web_proxy::WebProxy;
use crate::config::{Environment, Secret, Url};
use crate::model::Cause;
use crate::tls::{TlsClient, TlsSettings, cause_of};

pub(crate) const USER_AGENT: &str = concat!("lagprobe/", env!("CARGO_PKG_VERSION"));
const REPLY_LIMIT_MIB: usize = 1;

pub(crate) struct Reply {
    pub status: StatusCode,
    #[cfg_attr(not(feature = "aws"), expect(dead_code))]
    pub headers: reqwest::header::HeaderMap,
    pub body: Secret,
}

/// The headers' values must be printable ASCII.
pub(crate) fn get(url: &Url, headers: &[(&'static str, &str)]) -> Request {
    let mut request = Request::new(Method::GET, url.expose().clone());
    for &(name, value) in headers {
        value.parse().into_iter().for_each(|value| drop(request.headers_mut().insert(name, value)));
    }
    request
}

pub(crate) fn post(url: &Url, headers: &[(&'static str, &str)], body: impl Into<Body>) -> Request {
    let mut request = get(url, headers);
    (*request.method_mut(), *request.body_mut()) = (Method::POST, Some(body.into()));
    request
}

/// Sends one request on a connection of its own. `tls` applies to an `https` URL, and `environment` may name a proxy.
pub(crate) async fn send(
    request: Request,
    tls: &TlsSettings,
    environment: &Environment,
    deadline: Instant,
) -> Result<Reply, Cause> {
    let tls = match request.url().scheme() {
        "https" => TlsClient::for_web_service(tls).and_then(|client| client.config()),
        _ => TlsClient::unused_config(),
    };
    let mut client = Client::builder()
        .tls_backend_preconfigured(tls.map_err(Cause::Tls)?)
        .user_agent(USER_AGENT)
        .redirect(Policy::none())
        .no_proxy()
        .http1_title_case_headers()
        // It is shared among a name's addresses, so that a silent one does not use it up.
        .connect_timeout(deadline.duration_since(Instant::now()));
    let proxy = WebProxy::for_url(request.url(), environment);
    if let Some(proxy) = &proxy {
        client = client.proxy(proxy.to_reqwest()?);
    }
    let client = client.build().map_err(cause)?;
    let outcome = timeout_at(deadline, exchange(&client, request)).await;
    let outcome = outcome.unwrap_or(Err(Cause::TimedOut));
    let Some(proxy) = proxy else { return outcome };
    let through = |detail: &dyn Display| Cause::Io { detail: format!("through {proxy}: {detail}") };
    match outcome {
        Ok(reply) if reply.status == StatusCode::PROXY_AUTHENTICATION_REQUIRED => {
            Err(through(&"it refused the login"))
        }
        Ok(_) | Err(Cause::Tls(_)) => outcome,
        Err(cause) => Err(through(&cause)),
    }
}

async fn exchange(client: &Client, request: Request) -> Result<Reply, Cause> {
    let mut reply = client.execute(request).await.map_err(cause)?;
    let mut body = Vec::new();
    while let Some(chunk) = reply.chunk().await.map_err(cause)? {
        body.extend(chunk);
        if body.len() > REPLY_LIMIT_MIB << 20 {
            return Err(Cause::malformed(format!(
                "it is larger than the limit of {REPLY_LIMIT_MIB} MiB"
            )));
        }
    }
    let body = Secret::new(String::from_utf8_lossy(Secret::new(body).expose()).into());
    Ok(Reply { status: reply.status(), headers: reply.headers().clone(), body })
}

/// The error itself is never shown, since it quotes the URL.
fn cause(error: reqwest::Error) -> Cause {
    let chain = || std::iter::successors(error.source(), |&error| inner_error(error));
    match chain().filter_map(<dyn Error>::downcast_ref::<io::Error>).last() {
        Some(io) if error.is_dns() => tcp::not_resolved(io),
        Some(io) => cause_of(io),
        None if error.is_timeout() => Cause::TimedOut,
        None if chain().any(|it| it.downcast_ref().is_some_and(hyper::Error::is_parse)) => {
            Cause::malformed("it is not HTTP")
        }
        None if error.is_builder() => Cause::Io { detail: error.without_url().to_string() },
        // A proxy's refusal to open a tunnel.
        None if error.is_connect() => {
            Cause::Io { detail: chain().last().map(ToString::to_string).unwrap_or_default() }
        }
        None => Cause::Closed,
    }
}

/// `source` skips the error that an `io::Error` wraps.
fn inner_error<'a>(error: &'a (dyn Error + 'static)) -> Option<&'a (dyn Error + 'static)> {
    match error.downcast_ref::<io::Error>() {
        Some(io) => Some(io.get_ref()?),
        None => error.source(),
    }
}
