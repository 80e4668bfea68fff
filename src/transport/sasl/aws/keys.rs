//! Getting AWS keys from the source that the settings lead to.

use std::path::Path;

use jiff::Timestamp;
use tokio::time::Instant;

use super::super::renewing::Expiring;
use super::super::web_service::{no_reply, quoted};
use super::sigv4::{Parameters, Signer, query};
use crate::config::{
    AwsKeys, AwsSettings, KeySource, NO_KEYS_FIX, Role, Secret, Url, read_text, shown_path,
};
use crate::model::{Cause, Problem};
use crate::transport::http::{Method, Reply, Request, StatusCode};

const TRUST_FIX: &str = "Set AWS_CA_BUNDLE to a file with the authority's certificate";

type Fetched = Result<Expiring<AwsKeys>, Problem>;

pub(super) struct Fetcher<'a> {
    pub settings: &'a AwsSettings,
    pub region: &'a str,
    pub deadline: Instant,
}

impl Fetcher<'_> {
    pub async fn fetch(&self, source: KeySource) -> Fetched {
        match source {
            // They cost nothing to read, so they are not kept.
            KeySource::Keys(keys) => Ok(Expiring::new(keys, Timestamp::now())),
            KeySource::AssumedRole { role, caller } => {
                let caller = Box::pin(self.fetch(*caller)).await?.into_value();
                self.assume_role(&role, &caller).await
            }
            KeySource::WebIdentity { role, token_file } => {
                self.web_identity(&role, &read_token(&token_file)?).await
            }
            KeySource::Container { url, authorization_file, authorization } => {
                let from_file = authorization_file.as_deref().map(read_token).transpose()?;
                self.container(&url, from_file.or(authorization)).await
            }
            KeySource::Instance(url) => self.instance(&url).await,
        }
    }

    async fn assume_role(&self, role: &Role, caller: &AwsKeys) -> Fetched {
        let (url, region) = self.settings.sts(self.region)?;
        let signer = Signer {
            keys: caller,
            region,
            service: "sts",
            now: Timestamp::now(),
            valid_seconds: 900,
        };
        let mut parameters = sts_parameters("AssumeRole", role);
        parameters.extend(role.external_id.clone().map(|id| ("ExternalId", id)));
        let url =
            Url { query: Some(query(&signer.presign(&url.host(), &url.path, parameters))), ..url };
        let reply = self.send(Request::new(Method::GET, &url)).await?;
        from_sts(&url, role, &reply, caller.session_token.as_ref())
    }

    async fn web_identity(&self, role: &Role, token: &Secret) -> Fetched {
        let (url, _) = self.settings.sts(self.region)?;
        let mut parameters = sts_parameters("AssumeRoleWithWebIdentity", role);
        parameters.push(("WebIdentityToken", token.expose().clone()));
        let reply = self.send(Request::post_form(&url, &query(&parameters))).await?;
        from_sts(&url, role, &reply, Some(token))
    }

    async fn container(&self, url: &Url, authorization: Option<Secret>) -> Fetched {
        let request =
            Request::new(Method::GET, url).header_if_given("Authorization", authorization.as_ref());
        let reply = self.send(request).await?;
        // On ECS the path is all that it takes to get the keys.
        let place = format!("the container credentials endpoint at {}", url.host());
        from_agent(
            &place,
            &reply,
            "Give the task or pod an IAM role, and check AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE",
        )
    }

    async fn instance(&self, base: &Url) -> Fetched {
        const HOPS_FIX: &str =
            "In a container on EC2, also raise the instance's metadata hop limit to 2";
        let send = async |request: Request<'_>| {
            let deadline = self.deadline.min(Instant::now() + self.settings.instance_patience());
            request.send(&self.settings.tls, deadline).await
        };
        let none = |why: &dyn std::fmt::Display| {
            let cause = format!(
                "there are none in the environment or the profile, and {base} gave none: {why}"
            );
            Problem::new("AWS credentials", cause, format!("{NO_KEYS_FIX}. {HOPS_FIX}"))
        };
        let token_url = base.join("latest/api/token");
        let ask = Request::new(Method::PUT, &token_url)
            .header("X-aws-ec2-metadata-token-ttl-seconds", "60");
        // Without a session, the first version of the service may still answer.
        let session = match send(ask).await {
            Ok(reply) => reply.status.is_success().then_some(reply.body),
            Err(Cause::TimedOut) => None,
            Err(cause) => return Err(none(&cause)),
        };
        let read = async |path: &str| {
            let url = base.join(&format!("latest/meta-data/iam/security-credentials/{path}"));
            let request = Request::new(Method::GET, &url)
                .header_if_given("X-aws-ec2-metadata-token", session.as_ref());
            send(request).await.map_err(|cause| none(&cause))
        };
        let roles = read("").await?;
        let role = roles.body.expose().lines().next().filter(|_| roles.status == StatusCode::OK);
        let role = role.ok_or_else(|| none(&format!("it names no role ({})", roles.status)))?;
        let reply = read(role.trim()).await?;
        from_agent(&base.to_string(), &reply, "Check that the instance's role lets EC2 assume it")
    }

    async fn send(&self, request: Request<'_>) -> Result<Reply, Problem> {
        // The path may be a secret.
        let service = Url { path: "/".into(), ..request.url.clone() };
        let reply = request.send(&self.settings.tls, self.deadline).await;
        reply.map_err(|cause| no_reply(&service, &cause, TRUST_FIX))
    }
}

fn read_token(path: &Path) -> Result<Secret, Problem> {
    let fix =
        "Check that the service account's token is mounted there, and that this user may read it";
    let text = read_text(path).map_err(|cause| Problem::new(shown_path(path), cause, fix))?;
    Ok(Secret::new(text.expose().trim().into()))
}

fn sts_parameters(action: &str, role: &Role) -> Parameters {
    vec![
        ("Action", action.into()),
        ("Version", "2011-06-15".into()),
        ("RoleArn", role.arn.clone()),
        ("RoleSessionName", role.session_name.clone()),
    ]
}

fn from_sts(url: &Url, role: &Role, reply: &Reply, sent: Option<&Secret>) -> Fetched {
    let document = roxmltree::Document::parse(reply.body.expose()).ok();
    let field = |name: &str| {
        document.as_ref()?.descendants().find(|node| node.tag_name().name() == name)?.text()
    };
    temporary_keys(field, "SessionToken").ok_or_else(|| {
        let said: Vec<_> = ["Code", "Message"].into_iter().filter_map(field).collect();
        let said = if said.is_empty() { "no keys".into() } else { quoted(&said.join(": "), sent.as_slice()) };
        let fix = match field("Code") {
            Some("AccessDenied") => "Allow the caller in the role's trust policy, and check the external id if it has one",
            Some(_) => "Check the credentials or token that the role is assumed with, and this machine's clock",
            None => "Check AWS_ENDPOINT_URL_STS and the region",
        };
        Problem::new(url, format!("asked for {}, it answered {}: {said}", role.arn, reply.status), fix)
    })
}

fn from_agent(place: &str, reply: &Reply, fix: &str) -> Fetched {
    let body = reply.json();
    let keys = temporary_keys(|name| body.get(name)?.as_str(), "Token");
    keys.ok_or_else(|| {
        Problem::new(place, format!("it answered {}, with no keys", reply.status), fix)
    })
}

fn temporary_keys<'a>(
    field: impl Fn(&str) -> Option<&'a str>,
    token_field: &str,
) -> Option<Expiring<AwsKeys>> {
    let keys = AwsKeys::new(field("AccessKeyId"), field("SecretAccessKey"), field(token_field))?;
    let expires_at = field("Expiration").and_then(|time| time.trim().parse().ok());
    Some(Expiring::new(keys, expires_at.unwrap_or_else(Timestamp::now)))
}
