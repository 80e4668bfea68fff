//! The HTTP client that aws-config is given. It also describes what went wrong, since the SDK's errors name no service,
//! give no fix, and may quote a secret.

use crate::config::Environment;
use std::sync::Arc;

use aws_smithy_runtime_api::client::http::{
    HttpConnector, HttpConnectorFuture, SharedHttpClient, SharedHttpConnector, http_client_fn,
};
use aws_smithy_runtime_api::client::orchestrator::{HttpRequest, HttpResponse};
use aws_smithy_runtime_api::client::result::ConnectorError;
use aws_smithy_types::body::SdkBody;
use parking_lot::Mutex;
use percent_encoding::percent_decode_str;
use reqwest::{Request, StatusCode};
use tokio::time::Instant;

use super::errors::NO_KEYS_FIX;
use super::settings::AwsSettings;
use crate::auth::web_service::{no_reply, quoted};
use crate::config::Secret;
use crate::model::{Cause, Problem};
use crate::transport::http::{self, Reply};

const TRUST_FIX: &str = "Set AWS_CA_BUNDLE to a file with the authority's certificate";
const SESSION_HEADER: &str = "x-aws-ec2-metadata-token";
const SESSION_TIME_HEADER: &str = "x-aws-ec2-metadata-token-ttl-seconds";
const NO_SESSION: &str = "none";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Service {
    /// The Security Token Service, and single sign-on.
    Amazon,
    Container,
    Instance,
}

#[derive(Clone, Debug)]
pub(super) struct Connector {
    service: Service,
    settings: Arc<AwsSettings>,
    deadline: Instant,
    /// What was wrong with the latest request, if anything.
    problem: Arc<Mutex<Option<Problem>>>,
}

impl Connector {
    pub fn new(settings: Arc<AwsSettings>, deadline: Instant) -> Self {
        Self { service: Service::Amazon, settings, deadline, problem: Arc::default() }
    }

    pub fn client(&self, service: Service) -> SharedHttpClient {
        let connector = SharedHttpConnector::new(Self { service, ..self.clone() });
        http_client_fn(move |_, _| connector.clone())
    }

    pub fn set_problem(&self, problem: Option<Problem>) {
        *self.problem.lock() = problem;
    }

    pub fn take_problem(&self) -> Option<Problem> {
        self.problem.lock().take()
    }

    async fn exchange(&self, request: Request) -> Option<Reply> {
        let asked = request.try_clone()?;
        let outcome = match self.service {
            Service::Instance => self.ask_instance(request).await,
            Service::Container => self.send_directly(request, self.deadline).await,
            Service::Amazon => {
                let AwsSettings { tls, environment, .. } = &*self.settings;
                http::send(request, tls, environment, self.deadline).await
            }
        };
        let problem = match &outcome {
            Ok(reply) if reply.status.is_success() => None,
            outcome => Some(self.explain(&asked, outcome.as_ref())),
        };
        self.set_problem(problem);
        outcome.ok()
    }

    /// A proxy would answer with its own host's keys.
    async fn send_directly(&self, request: Request, deadline: Instant) -> Result<Reply, Cause> {
        http::send(request, &self.settings.tls, &Environment::default(), deadline).await
    }

    /// aws-config knows only IMDSv2. Java's SDK also goes on without a session, which a container on EC2 needs when
    /// the hop limit is 1. So a session that is refused or never arrives becomes one that is not sent.
    async fn ask_instance(&self, mut request: Request) -> Result<Reply, Cause> {
        let headers = request.headers_mut();
        let session_time = headers.get(SESSION_TIME_HEADER).cloned();
        if headers.get(SESSION_HEADER).is_some_and(|session| session == NO_SESSION) {
            headers.remove(SESSION_HEADER);
        }
        let deadline = self.deadline.min(Instant::now() + self.settings.instance_timeout());
        let outcome = self.send_directly(request, deadline).await;
        let Some(session_time) = session_time else { return outcome };
        let body = match outcome {
            Ok(reply) if reply.status.is_success() => reply.body,
            Ok(_) | Err(Cause::TimedOut) => Secret::new(NO_SESSION.into()),
            Err(cause) => return Err(cause),
        };
        let mut reply = Reply { status: StatusCode::OK, headers: Default::default(), body };
        reply.headers.insert(SESSION_TIME_HEADER, session_time);
        Ok(reply)
    }

    /// Only the origin is shown. On ECS anyone who knows the path can get the keys.
    fn explain(&self, asked: &Request, outcome: Result<&Reply, &Cause>) -> Problem {
        let origin = format!("{}/", asked.url().origin().ascii_serialization());
        match (self.service, outcome) {
            (Service::Instance, outcome) => {
                let why = outcome.map_or_else(Cause::to_string, |reply| {
                    format!("it names no role ({})", reply.status)
                });
                Problem::new(
                    "AWS credentials",
                    format!(
                        "there are none in the environment or the profile, and {origin} gave none: {why}"
                    ),
                    format!(
                        "{NO_KEYS_FIX}. In a container on EC2, also raise the instance's metadata hop limit to 2"
                    ),
                )
            }
            (_, Err(cause)) => no_reply(origin, cause, TRUST_FIX),
            (Service::Container, Ok(reply)) => Problem::new(
                format!("the container credentials endpoint at {}", asked.url().authority()),
                format!("it answered {}, with no keys", reply.status),
                "Give the task or pod an IAM role, and check AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE",
            ),
            (Service::Amazon, Ok(reply)) => refusal(&origin, asked, reply),
        }
    }
}

impl HttpConnector for Connector {
    fn call(&self, request: HttpRequest) -> HttpConnectorFuture {
        let connector = self.clone();
        HttpConnectorFuture::new(async move {
            let reply = async { from_reply(&connector.exchange(to_request(request)?).await?) };
            reply.await.ok_or_else(|| ConnectorError::other("the request failed".into(), None))
        })
    }
}

fn to_request(request: HttpRequest) -> Option<Request> {
    let request = request.try_into_http1x().ok()?;
    request.map(|body| body.bytes().unwrap_or_default().to_vec()).try_into().ok()
}

fn from_reply(reply: &Reply) -> Option<HttpResponse> {
    let mut response = hyper::Response::new(SdkBody::from(reply.body.expose().trim()));
    (*response.status_mut(), *response.headers_mut()) = (reply.status, reply.headers.clone());
    response.headers_mut().remove("content-length");
    response.try_into().ok()
}

/// The Security Token Service is asked with a form and answers in XML. Single sign-on uses JSON.
fn refusal(origin: &str, asked: &Request, reply: &Reply) -> Problem {
    let body =
        String::from_utf8_lossy(asked.body().and_then(|it| it.as_bytes()).unwrap_or_default());
    let parameter = |name: &str| {
        let value = body.split('&').find_map(|pair| pair.strip_prefix(name)?.strip_prefix('='))?;
        Some(percent_decode_str(value).decode_utf8_lossy().into_owned())
    };
    let Some(role) = parameter("RoleArn") else {
        let fix =
            "Run `aws sso login` for the profile, and check its sso_account_id and sso_role_name";
        return Problem::new(origin, format!("single sign-on answered {}", reply.status), fix);
    };
    let document = roxmltree::Document::parse(reply.body.expose()).ok();
    let field = |name: &str| {
        document.as_ref()?.descendants().find(|node| node.tag_name().name() == name)?.text()
    };
    let session = asked.headers().get("x-amz-security-token").and_then(|token| token.to_str().ok());
    let secrets = [session.map(Into::into), parameter("WebIdentityToken")];
    let secrets = Vec::from_iter(secrets.into_iter().flatten().map(Secret::new));
    let said = match Vec::from_iter(["Code", "Message"].into_iter().filter_map(field)).join(": ") {
        said if said.is_empty() => "no keys".into(),
        said => quoted(&said, &Vec::from_iter(&secrets)),
    };
    let fix = match field("Code") {
        Some("AccessDenied") => {
            "Allow the caller in the role's trust policy, and check the external id if it has one"
        }
        Some(_) => {
            "Check the credentials or token that the role is assumed with, and this machine's clock"
        }
        None => "Check AWS_ENDPOINT_URL_STS and the region",
    };
    Problem::new(origin, format!("asked for {role}, it answered {}: {said}", reply.status), fix)
}
