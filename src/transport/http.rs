//! One HTTP/1.1 request on a connection of its own. Redirects are not followed, since it carries credentials.

use std::error::Error;
use std::io;
use std::pin::pin;

use bytes::Bytes;
use http_body_util::{BodyExt, Full, LengthLimitError, Limited};
use hyper::header::{CONNECTION, CONTENT_LENGTH, CONTENT_TYPE, HOST, USER_AGENT as AGENT_HEADER};
use hyper::http::request::Builder;
pub(crate) use hyper::{Method, StatusCode};
use hyper_util::rt::TokioIo;
use tokio::time::{Instant, timeout_at};

use super::{Stream, TlsClient, cause_of, tcp};
use crate::config::{Secret, TlsSettings, Url};
use crate::model::{Cause, TlsFacts};

pub(super) const USER_AGENT: &str = concat!("lagprobe/", env!("CARGO_PKG_VERSION"));
const REPLY_LIMIT_MIB: usize = 1;

pub(crate) struct Request<'a> {
    pub url: &'a Url,
    head: Builder,
    body: Bytes,
}

pub(crate) struct Reply {
    pub status: StatusCode,
    pub body: Secret,
}

impl Reply {
    /// Null if the body is not JSON.
    pub fn json(&self) -> serde_json::Value {
        serde_json::from_str(self.body.expose()).unwrap_or_default()
    }
}

impl<'a> Request<'a> {
    pub fn new(method: Method, url: &'a Url) -> Self {
        let target =
            url.query.as_ref().map_or(url.path.clone(), |query| format!("{}?{query}", url.path));
        let mut head = Builder::new().header(HOST, url.host()).header(AGENT_HEADER, USER_AGENT);
        if method == Method::PUT {
            head = head.header(CONTENT_LENGTH, 0);
        }
        Self {
            url,
            head: head.method(method).uri(target).header(CONNECTION, "close"),
            body: Bytes::new(),
        }
    }

    pub fn post_form(url: &'a Url, form: &str) -> Self {
        Self::post(
            url,
            "application/x-www-form-urlencoded",
            Bytes::copy_from_slice(form.as_bytes()),
        )
    }

    pub fn post(url: &'a Url, content_type: &str, body: Bytes) -> Self {
        Self { body, ..Self::new(Method::POST, url) }.header(CONTENT_TYPE.as_str(), content_type)
    }

    pub fn header(mut self, name: &str, value: &str) -> Self {
        self.head = self.head.header(name, value);
        self
    }

    pub fn header_if_given(self, name: &str, value: Option<&Secret>) -> Self {
        match value {
            Some(value) => self.header(name, value.expose()),
            None => self,
        }
    }

    /// `tls` applies to an `https` URL.
    pub async fn send(self, tls: &TlsSettings, deadline: Instant) -> Result<Reply, Cause> {
        let request = self.head.body(Full::new(self.body)).map_err(|error| Cause::Io {
            detail: format!("the request cannot be written: {error}"),
        })?;
        let attempt = async { exchange(open(self.url, tls).await?, request).await };
        timeout_at(deadline, attempt).await.unwrap_or(Err(Cause::TimedOut))
    }
}

async fn open(url: &Url, tls: &TlsSettings) -> Result<Stream, Cause> {
    let tcp = tcp::connect_to_any(&url.address).await?;
    if !url.is_https {
        return Ok(Box::new(tcp));
    }
    let client = TlsClient::for_web_service(tls).map_err(Cause::Tls)?;
    client.handshake(tcp, &url.address.host, &mut TlsFacts::default()).await
}

async fn exchange(stream: Stream, request: hyper::Request<Full<Bytes>>) -> Result<Reply, Cause> {
    let mut options = hyper::client::conn::http1::Builder::new();
    let handshake = options.title_case_headers(true).handshake(TokioIo::new(stream));
    let (mut sender, connection) = handshake.await.map_err(|error| cause(&error))?;
    let mut reply = pin!(async {
        let (head, body) =
            sender.send_request(request).await.map_err(|error| cause(&error))?.into_parts();
        let body = Limited::new(body, REPLY_LIMIT_MIB << 20)
            .collect()
            .await
            .map_err(|error| cause(&*error))?;
        Ok(Reply {
            status: head.status,
            body: Secret::new(String::from_utf8_lossy(&body.to_bytes()).into()),
        })
    });
    tokio::select! {
        reply = &mut reply => reply,
        // Whatever ended the connection reaches the reply too.
        _ = connection => reply.await,
    }
}

fn cause(error: &(dyn Error + 'static)) -> Cause {
    if error.is::<LengthLimitError>() {
        Cause::malformed(format!("it is larger than the limit of {REPLY_LIMIT_MIB} MiB"))
    } else if let Some(error) = error.source().and_then(|source| source.downcast_ref::<io::Error>())
    {
        cause_of(error)
    } else if error.downcast_ref().is_some_and(hyper::Error::is_parse) {
        Cause::malformed("it is not HTTP")
    } else {
        Cause::Closed
    }
}
