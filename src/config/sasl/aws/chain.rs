//! Which source of AWS credentials applies, in the order of Amazon's Java library for MSK.

use std::net::IpAddr;

use super::super::Environment;
use super::profiles::Profiles;
use super::{AwsKeys, KeySource, Role};
use crate::config::redact::shown_name;
use crate::config::{Secret, Url};
use crate::model::Problem;

const ECS_AGENT: &str = "169.254.170.2";
/// That of ECS, and the two of EKS.
const CONTAINER_AGENTS: [&str; 3] = [ECS_AGENT, "169.254.170.23", "fd00:ec2::23"];
const INSTANCE_METADATA: &str = "http://169.254.169.254";
const LONGEST_ROLE_CHAIN: usize = 8;

pub(crate) const NO_KEYS_FIX: &str = "Set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, name a profile with AWS_PROFILE, or give this machine or container an IAM role";

/// `None` means that a source is absent, so the next is tried. One that is present and broken is an
/// error, since going on would log in as somebody else.
type Found = Result<Option<KeySource>, Problem>;

pub(super) struct Chain<'a>(pub &'a Environment);

impl Chain<'_> {
    pub fn default_profile(&self) -> &str {
        self.0.get("AWS_PROFILE").unwrap_or("default")
    }

    pub fn default_source(&self) -> Result<KeySource, Problem> {
        let steps: [&dyn Fn() -> Found; 5] = [
            &|| Ok(self.variables()),
            &|| Ok(self.web_identity()),
            &|| self.profile(self.default_profile()),
            &|| self.container(),
            &|| self.instance(),
        ];
        steps.iter().find_map(|step| step().transpose()).unwrap_or_else(|| {
            let profile = shown_name(self.default_profile());
            let cause = format!("there are none in the environment or in the profile `{profile}`, and the instance lookup is off");
            Err(Problem::new("AWS credentials", cause, NO_KEYS_FIX))
        })
    }

    pub fn profile(&self, name: &str) -> Found {
        self.follow_profile(&Profiles::load(self.0)?, name, LONGEST_ROLE_CHAIN)
    }

    fn variables(&self) -> Option<KeySource> {
        let [id, secret, session] =
            ["AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN"]
                .map(|name| self.0.get(name));
        AwsKeys::new(id, secret, session).map(KeySource::Keys)
    }

    fn web_identity(&self) -> Option<KeySource> {
        let role =
            Role::new(self.0.get("AWS_ROLE_ARN")?, self.0.get("AWS_ROLE_SESSION_NAME"), None);
        Some(KeySource::WebIdentity {
            role,
            token_file: self.0.get("AWS_WEB_IDENTITY_TOKEN_FILE")?.into(),
        })
    }

    fn follow_profile(&self, profiles: &Profiles, name: &str, hops_left: usize) -> Found {
        let get = |key| profiles.get(name, key);
        let problem =
            |cause: &str, fix: &str| Problem::new(format!("AWS profile `{name}`"), cause, fix);
        let keys = AwsKeys::new(
            get("aws_access_key_id"),
            get("aws_secret_access_key"),
            get("aws_session_token"),
        )
        .map(KeySource::Keys);
        let Some(arn) = get("role_arn") else {
            let needs_a_program = ["sso_session", "sso_start_url", "credential_process"]
                .into_iter()
                .find(|key| get(key).is_some());
            return match (keys, needs_a_program) {
                (None, Some(key)) => Err(problem(
                    &format!("it uses {key}, which lagprobe does not support"),
                    r#"Run eval "$(aws configure export-credentials --format env)" first, with AWS_PROFILE set to that profile"#,
                )),
                (keys, _) => Ok(keys),
            };
        };
        let role = Role::new(arn, get("role_session_name"), get("external_id"));
        if let Some(path) = get("web_identity_token_file") {
            return Ok(Some(KeySource::WebIdentity { role, token_file: path.into() }));
        }
        let caller = match (get("source_profile"), get("credential_source")) {
            (Some(source), _) if source == name => keys,
            (Some(_), _) if hops_left == 0 => {
                return Err(problem(
                    "its source_profile leads round in a circle",
                    "End the chain at a profile with keys",
                ));
            }
            (Some(source), _) => self.follow_profile(profiles, source, hops_left - 1)?,
            (None, Some("Environment")) => self.variables(),
            (None, Some("EcsContainer")) => self.container()?,
            (None, Some("Ec2InstanceMetadata")) => self.instance()?,
            (None, _) => None,
        };
        let caller = caller.ok_or_else(|| {
            problem(
                "there are no credentials to assume its role_arn with",
                "Correct its source_profile or credential_source",
            )
        })?;
        Ok(Some(KeySource::AssumedRole { role, caller: Box::new(caller) }))
    }

    fn container(&self) -> Found {
        const RELATIVE: &str = "AWS_CONTAINER_CREDENTIALS_RELATIVE_URI";
        const FULL: &str = "AWS_CONTAINER_CREDENTIALS_FULL_URI";
        let (variable, url) = match (self.0.get(RELATIVE), self.0.get(FULL)) {
            (Some(path), _) => (RELATIVE, url(RELATIVE, &format!("http://{ECS_AGENT}{path}"))?),
            (None, Some(full)) => (FULL, url(FULL, full)?),
            (None, None) => return Ok(None),
        };
        let is_agent = url
            .address
            .host
            .parse()
            .is_ok_and(|ip: IpAddr| CONTAINER_AGENTS.contains(&&*ip.to_string()));
        if !(url.is_https || url.address.is_loopback() || is_agent) {
            let cause = "credentials may come over plain HTTP only from this machine or its container agent";
            return Err(Problem::new(variable, cause, "Use an https URL"));
        }
        let file = self.0.get("AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE");
        let token = self.0.get("AWS_CONTAINER_AUTHORIZATION_TOKEN");
        Ok(Some(KeySource::Container {
            url,
            authorization_file: file.map(Into::into),
            authorization: token.map(|token| Secret::new(token.into())),
        }))
    }

    fn instance(&self) -> Found {
        const ENDPOINT: &str = "AWS_EC2_METADATA_SERVICE_ENDPOINT";
        let disabled = self.0.get("AWS_EC2_METADATA_DISABLED").unwrap_or_default();
        if disabled.eq_ignore_ascii_case("true") || !self.0.is_allowed() {
            return Ok(None);
        }
        let endpoint = url(ENDPOINT, self.0.get(ENDPOINT).unwrap_or(INSTANCE_METADATA))?;
        Ok(Some(KeySource::Instance(endpoint)))
    }
}

pub(super) fn url(variable: &str, text: &str) -> Result<Url, Problem> {
    Url::parse(text).map_err(|cause| Problem::new(variable, cause, "Correct it, or unset it"))
}
