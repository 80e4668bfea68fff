//! Amazon MSK's IAM login: whose keys sign it, and for which region.

mod chain;
mod profiles;
#[cfg(test)]
mod tests;

use std::path::PathBuf;
use std::time::Duration;

use chain::Chain;
pub(crate) use chain::NO_KEYS_FIX;
use profiles::Profiles;

use super::Environment;
use super::mechanism::Mechanism;
use super::options::Options;
use crate::config::properties::Properties;
use crate::config::redact::stray_in;
use crate::config::{Secret, SettingsError, TlsSettings, Url};
use crate::model::Problem;

/// Their values appear in messages, ours or those of AWS.
const SHOWN_VARIABLES: [&str; 6] = [
    "AWS_ACCESS_KEY_ID",
    "AWS_DEFAULT_REGION",
    "AWS_PROFILE",
    "AWS_REGION",
    "AWS_ROLE_ARN",
    "AWS_ROLE_SESSION_NAME",
];

/// The files that it names are read for each renewal, since tools replace the keys in them.
#[derive(Clone, Debug)]
pub(crate) struct AwsSettings {
    /// The login travels as an OAUTHBEARER token, and not by `AWS_MSK_IAM`.
    pub is_bearer: bool,
    pub tls: TlsSettings,
    profile: Option<String>,
    role: Option<Role>,
    role_keys: Option<AwsKeys>,
    sts_region: Option<String>,
    environment: Environment,
}

#[derive(Clone, Debug)]
pub(crate) struct AwsKeys {
    pub id: String,
    pub secret: Secret,
    pub session_token: Option<Secret>,
}

#[derive(Clone, Debug)]
pub(crate) struct Role {
    pub arn: String,
    pub session_name: String,
    pub external_id: Option<String>,
}

#[derive(Debug)]
pub(crate) enum KeySource {
    Keys(AwsKeys),
    AssumedRole { role: Role, caller: Box<KeySource> },
    WebIdentity { role: Role, token_file: PathBuf },
    Container { url: Url, authorization_file: Option<PathBuf>, authorization: Option<Secret> },
    Instance(Url),
}

impl AwsSettings {
    /// Whether OAUTHBEARER's token is to come from Amazon's callback handler.
    pub(super) fn is_handler(options: &Options) -> bool {
        ["login", "client"].iter().any(|kind| {
            let handler = options.text(&[&format!("sasl.{kind}.callback.handler.class")]);
            handler.is_some_and(|class| class.ends_with(".IAMOAuthBearerLoginCallbackHandler"))
        })
    }

    pub(super) fn read(options: &Options) -> Result<Self, SettingsError> {
        let environment = options.environment.clone();
        for name in SHOWN_VARIABLES {
            if let Some(found) = environment.get(name).and_then(|value| stray_in(name, value)) {
                let fix = "Give each variable only its own value";
                return Err(SettingsError::invalid(name, format!("its value holds {found}"), fix));
            }
        }
        let mut tls = Properties::default();
        if let Some(path) = environment.get("AWS_CA_BUNDLE") {
            tls.set("AWS_CA_BUNDLE", "ssl.truststore.location", Secret::new(path.into()));
        }
        let settings =
            ["Arn", "SessionName", "ExternalId", "AccessKeyId", "SecretAccessKey", "SessionToken"]
                .map(|name| options.get(&[&format!("awsRole{name}")]));
        let [arn, session_name, external_id, id, secret, session_token] =
            settings.each_ref().map(|setting| setting.as_ref().map(|setting| setting.text()));
        Ok(Self {
            is_bearer: options.mechanism == Mechanism::OAuthBearer,
            tls: TlsSettings::read(&tls)?,
            profile: options.text(&["awsProfileName"]),
            role: arn.map(|arn| Role::new(arn, session_name, external_id)),
            role_keys: AwsKeys::new(id, secret, session_token),
            sts_region: options.text(&["awsStsRegion"]).filter(|region| region != "aws-global"),
            environment,
        })
    }

    pub fn key_source(&self) -> Result<KeySource, Problem> {
        let chain = Chain(&self.environment);
        if let Some(name) = &self.profile
            && let Some(source) = chain.profile(name)?
        {
            return Ok(source);
        }
        let Some(role) = self.role.clone() else { return chain.default_source() };
        let caller = match &self.role_keys {
            Some(keys) => KeySource::Keys(keys.clone()),
            None => chain.default_source()?,
        };
        Ok(KeySource::AssumedRole { role, caller: Box::new(caller) })
    }

    /// The region in the broker's name, or else the configured one.
    pub fn region(&self, broker: &str) -> Result<String, Problem> {
        let chain = Chain(&self.environment);
        let variable = || {
            ["AWS_REGION", "AWS_DEFAULT_REGION"]
                .into_iter()
                .find_map(|name| self.environment.get(name))
        };
        let in_profile = || {
            let name = self.profile.as_deref().unwrap_or(chain.default_profile());
            Profiles::load(&self.environment).ok()?.get(name, "region").map(str::to_owned)
        };
        let region = region_in(broker).or_else(variable).map(str::to_owned).or_else(in_profile);
        region.ok_or_else(|| {
            let cause = format!("it is not set, and the name {broker} does not tell the region");
            Problem::new("AWS_REGION", cause, "Set AWS_REGION to the cluster's region")
        })
    }

    /// Away from EC2 nothing answers, so by default the SDKs wait only a second.
    pub fn instance_patience(&self) -> Duration {
        let seconds =
            self.environment.get("AWS_METADATA_SERVICE_TIMEOUT").and_then(|text| text.parse().ok());
        Duration::from_secs(seconds.unwrap_or(1_u32).into())
    }

    /// The Security Token Service to ask for a role's keys, and its region.
    pub fn sts<'a>(&'a self, cluster_region: &'a str) -> Result<(Url, &'a str), Problem> {
        let region = self.sts_region.as_deref().unwrap_or(cluster_region);
        let suffix = if region.starts_with("cn-") { ".cn" } else { "" };
        let given = ["AWS_ENDPOINT_URL_STS", "AWS_ENDPOINT_URL"]
            .into_iter()
            .find_map(|name| Some(chain::url(name, self.environment.get(name)?)));
        let regional =
            || chain::url("the AWS region", &format!("https://sts.{region}.amazonaws.com{suffix}"));
        Ok((given.unwrap_or_else(regional)?, region))
    }
}

/// MSK's names end in `REGION.amazonaws.com`, with `.cn` after it in China.
fn region_in(host: &str) -> Option<&str> {
    let rest = host.trim_end_matches('.').trim_end_matches(".cn").strip_suffix(".amazonaws.com")?;
    // A load balancer's name may have `elb` after the region.
    rest.rsplit('.').take(2).find(|label| {
        label.matches('-').count() >= 2 && label.ends_with(|c: char| c.is_ascii_digit())
    })
}

impl AwsKeys {
    pub fn new(
        id: Option<&str>,
        secret: Option<&str>,
        session_token: Option<&str>,
    ) -> Option<Self> {
        let hidden = |text: &str| Secret::new(text.trim().into());
        Some(Self {
            id: id?.trim().into(),
            secret: hidden(secret?),
            session_token: session_token.map(hidden),
        })
    }
}

impl Role {
    fn new(arn: &str, session_name: Option<&str>, external_id: Option<&str>) -> Self {
        // The default is fixed, because MSK refuses a renewal under another session name.
        let session_name = session_name.unwrap_or("lagprobe").into();
        Self { arn: arn.into(), session_name, external_id: external_id.map(Into::into) }
    }
}
