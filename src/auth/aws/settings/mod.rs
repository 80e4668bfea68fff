//! Amazon MSK's IAM login: whose keys sign it, and for which region.

mod chain;
#[cfg(test)]
pub(super) mod tests;

use std::time::Duration;

use aws_credential_types::Credentials;
pub(crate) use chain::KeySource;

use crate::auth::mechanism::Mechanism;
use crate::auth::options::Options;
use crate::config::Environment;
use crate::config::redact::stray_in;
use crate::config::{Properties, Secret, SettingsError};
use crate::tls::TlsSettings;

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
    pub profile: Option<String>,
    pub sts_region: Option<String>,
    pub adds_default_sources: bool,
    is_fips_asked: bool,
    role: Option<Role>,
    role_keys: Option<Credentials>,
    pub environment: Environment,
}

/// That of Amazon's library. It is part of the principal, and a policy may require it.
const MSK_SESSION_NAME: &str = "aws-msk-iam-auth";

#[derive(Clone, Debug)]
pub(crate) struct Role {
    pub arn: String,
    pub session_name: String,
    pub external_id: Option<String>,
}

impl AwsSettings {
    pub fn read(options: &Options) -> Result<Self, SettingsError> {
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
        let settings = Self {
            is_bearer: options.mechanism == Mechanism::OAuthBearer,
            tls: TlsSettings::read(&tls)?,
            profile: options.text(&["awsProfileName"]),
            role: arn
                .map(|arn| Role::new(arn, session_name.or(Some(MSK_SESSION_NAME)), external_id)),
            role_keys: given_keys(id, secret, session_token),
            sts_region: options.text(&["awsStsRegion"]).filter(|region| region != "aws-global"),
            adds_default_sources: options
                .text(&["awsAddDefaultProviders"])
                .is_none_or(|it| it == "true"),
            is_fips_asked: options.is_true("awsShouldUseFips"),
            environment,
        };
        let brokers = options.properties.text("bootstrap.servers").unwrap_or_default();
        match options.get(&["awsMskRegionProvider"]) {
            Some(class) if settings.region(&brokers).is_none() => Err(class.invalid(
                "lagprobe cannot run this Java class to find the region",
                "Set AWS_REGION",
            )),
            _ => Ok(settings),
        }
    }

    /// A JVM's `-Daws.NAME`.
    fn property(&self, name: &str) -> Option<String> {
        self.environment.system_property(&format!("aws.{name}")).filter(|value| !value.is_empty())
    }

    /// As in Amazon's Java SDK, the system property beats the variable.
    fn setting(&self, property: &str, variable: &str) -> Option<String> {
        self.property(property).or_else(|| self.environment.get(variable).map(Into::into))
    }

    fn is_on(&self, property: &str, variable: &str) -> bool {
        self.setting(property, variable).is_some_and(|value| value.eq_ignore_ascii_case("true"))
    }

    /// For the Security Token Service.
    pub fn uses_fips(&self) -> bool {
        self.is_fips_asked || self.is_on("useFipsEndpoint", "AWS_USE_FIPS_ENDPOINT")
    }

    /// The region in the broker's name, or else the one in the environment.
    pub fn region(&self, broker: &str) -> Option<String> {
        let default = || self.environment.get("AWS_DEFAULT_REGION").map(Into::into);
        region_in(broker).or_else(|| self.setting("region", "AWS_REGION")).or_else(default)
    }

    /// Outside EC2 nothing answers, so by default the SDKs wait only a second.
    pub fn instance_timeout(&self) -> Duration {
        let seconds =
            self.environment.get("AWS_METADATA_SERVICE_TIMEOUT").and_then(|text| text.parse().ok());
        Duration::from_secs(seconds.unwrap_or(1_u32).into())
    }
}

/// A region's id anywhere in a name, as in `kafka-eu-west-1.example.com`. Of several, MSK's own names end with theirs.
fn region_in(host: &str) -> Option<String> {
    const ID: &str = r"\b(?:af|ap|ca|cn|eu|eusc-de|il|me|mx|sa|us)(?:-gov|-iso[a-z]?)?-(?:central|(?:north|south)(?:east|west)?|east|west)-[1-9]\b";
    let host = host.to_ascii_lowercase();
    let found = regex_automata::meta::Regex::new(ID).ok()?.find_iter(&host).last()?;
    host.get(found.range()).map(Into::into)
}

/// `Credentials` hides its secrets in `Debug`, and wipes them when dropped.
fn given_keys(id: Option<&str>, secret: Option<&str>, token: Option<&str>) -> Option<Credentials> {
    let token = token.map(|token| token.trim().into());
    Some(Credentials::new(id?.trim(), secret?.trim(), token, None, "settings"))
}

impl Role {
    fn new(arn: &str, session_name: Option<&str>, external_id: Option<&str>) -> Self {
        let session_name = session_name.unwrap_or("lagprobe").into();
        Self { arn: arn.into(), session_name, external_id: external_id.map(Into::into) }
    }
}
