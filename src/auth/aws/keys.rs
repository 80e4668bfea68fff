//! Getting AWS keys through aws-config, from the first source that is present.
//!
//! Its default chain is not used: that has another order than Amazon's library for MSK, and knows no JAAS options.

use std::error::Error;
use std::path::Path;
use std::sync::Arc;
use std::time::SystemTime;

use aws_config::BehaviorVersion;
use aws_config::ecs::EcsCredentialsProvider;
use aws_config::imds::credentials::ImdsCredentialsProvider;
use aws_config::profile::ProfileFileCredentialsProvider;
use aws_config::provider_config::ProviderConfig;
use aws_credential_types::Credentials;
use aws_credential_types::credential_fn::provide_credentials_fn;
use aws_credential_types::provider::error::CredentialsError;
use aws_credential_types::provider::{ProvideCredentials, SharedCredentialsProvider};
use aws_smithy_types::retry::RetryConfig;
use aws_types::region::Region;
use tokio::time::{Instant, timeout_at};

use super::connector::{Connector, Service};
use super::errors::{NO_KEYS_FIX, sdk_message};
use super::process::keys_from;
use super::profiles::Profiles;
use super::settings::{AwsSettings, KeySource, Role};
use crate::config::{Secret, Url, read_text, shown_name, shown_path};
use crate::model::Problem;

const STS_ENDPOINT_VARIABLES: [&str; 2] = ["AWS_ENDPOINT_URL_STS", "AWS_ENDPOINT_URL"];
const CONTAINER_VARIABLES: &str = "the AWS_CONTAINER_* variables";

/// `None` means that a source is absent.
type Found = Result<Option<Credentials>, Problem>;

#[derive(Clone)]
pub(super) struct Fetcher {
    settings: Arc<AwsSettings>,
    /// The region of the Security Token Service.
    region: Region,
    deadline: Instant,
    connector: Connector,
}

impl Fetcher {
    pub fn new(settings: &Arc<AwsSettings>, cluster_region: &str, deadline: Instant) -> Self {
        let region =
            Region::new(settings.sts_region.as_deref().unwrap_or(cluster_region).to_owned());
        let connector = Connector::new(settings.clone(), deadline);
        Self { settings: settings.clone(), region, deadline, connector }
    }

    pub async fn first_of(&self, sources: &[KeySource]) -> Result<Credentials, Problem> {
        for source in sources {
            let found = match source {
                KeySource::Keys(keys) => Some(keys.clone()),
                KeySource::Profile(name) => Box::pin(self.profile(name)).await?,
                KeySource::AssumedRole { role, caller } => {
                    Some(Box::pin(self.assume_role(role, caller)).await?)
                }
                KeySource::WebIdentity { role, token_file } => {
                    Some(Box::pin(self.web_identity(role, token_file)).await?)
                }
                KeySource::Container => self.ask_container().await?,
                KeySource::Instance => self.ask_instance().await?,
            };
            if let Some(keys) = found {
                return Ok(keys);
            }
        }
        Err(self.no_keys_found(sources))
    }

    fn no_keys_found(&self, sources: &[KeySource]) -> Problem {
        if self.settings.adds_default_sources || sources.len() > 1 {
            let profile = self.settings.default_profile();
            let cause = format!(
                "there are none in the environment or in the profile `{}`, and the instance lookup is off",
                shown_name(&profile)
            );
            return Problem::new("AWS credentials", cause, NO_KEYS_FIX);
        }
        let cause =
            "awsAddDefaultProviders is not true, and no awsProfileName or awsRoleArn gives any";
        Problem::new(
            "AWS credentials",
            cause,
            "Name a profile that has keys, or remove awsAddDefaultProviders",
        )
    }

    async fn profile(&self, name: &str) -> Found {
        let mut profiles = Profiles::read(&self.settings).await?;
        if profiles.get(name).is_none() {
            return Ok(None);
        }
        if let Some((first, command)) = profiles.process_behind(name) {
            let (first, keys) = (first.to_owned(), keys_from(first, command, self.deadline).await?);
            if first == name {
                return Ok(Some(keys));
            }
            profiles.set_keys(&first, &keys);
        }
        // The SDK's own providers would skip our checks, and quote a URL that is secret.
        let source = |service| {
            let this = self.clone();
            provide_credentials_fn(move || this.clone().credential_source(service))
        };
        let provider = ProfileFileCredentialsProvider::builder()
            .configure(&self.config(Service::Amazon))
            .profile_files(profiles.files())
            .profile_name(name)
            .with_custom_provider("EcsContainer", source(Service::Container))
            .with_custom_provider("Ec2InstanceMetadata", source(Service::Instance))
            .build();
        let place = format!("AWS profile `{}`", shown_name(name));
        let fix = "Correct the profile, or run `aws sso login` if it uses single sign-on. `aws sts get-caller-identity --profile NAME` tries it";
        self.ask(provider, |error| Problem::new(&place, sdk_message(error), fix)).await
    }

    async fn credential_source(self, service: Service) -> Result<Credentials, CredentialsError> {
        let found = match service {
            Service::Container => self.ask_container().await,
            _ if self.settings.may_ask_instance() => self.ask_instance().await,
            _ => Ok(None),
        };
        let absent = "its credential_source is not there, or is turned off";
        let keys = found.map_err(|problem| self.connector.set_problem(Some(problem)));
        keys.ok().flatten().ok_or_else(|| CredentialsError::provider_error(absent))
    }

    /// The SDK's own message is not shown, since it quotes the URL.
    async fn ask_container(&self) -> Found {
        let token_file = self.settings.environment.get("AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE");
        token_file.map(|path| read_token(path.as_ref())).transpose()?;
        let explain = |error: &CredentialsError| {
            let (cause, fix) = match error {
                _ if sdk_message(error).contains("auth token") => (
                    "the authorization token holds a line end, or another character that no header may have",
                    "Save the token alone, as with `printf %s`",
                ),
                CredentialsError::InvalidConfiguration(_) => (
                    "it is not an http or https URL, or it is over plain HTTP, which only this machine or its container agent may use",
                    "Use an https URL",
                ),
                _ => (
                    "the endpoint's reply holds no keys",
                    "Correct the URL, and give the task or pod an IAM role",
                ),
            };
            Problem::new(CONTAINER_VARIABLES, cause, fix)
        };
        let provider =
            EcsCredentialsProvider::builder().configure(&self.config(Service::Container));
        self.ask(provider.build(), explain).await
    }

    async fn ask_instance(&self) -> Found {
        self.endpoint(&["AWS_EC2_METADATA_SERVICE_ENDPOINT"])?;
        let config = self.config(Service::Instance);
        let client = aws_config::imds::Client::builder().configure(&config).max_attempts(1);
        let client =
            client.operation_attempt_timeout(self.deadline.duration_since(Instant::now())).build();
        let provider = ImdsCredentialsProvider::builder().configure(&config).imds_client(client);
        let fix = "Check that the instance's role lets EC2 assume it";
        let explain = |error: &CredentialsError| {
            Problem::new("the EC2 instance's role", sdk_message(error), fix)
        };
        self.ask(provider.build(), explain).await
    }

    async fn ask(
        &self,
        provider: impl ProvideCredentials,
        explain: impl Fn(&CredentialsError) -> Problem,
    ) -> Found {
        let outcome = timeout_at(self.deadline, provider.provide_credentials()).await;
        match (outcome, self.connector.take_problem()) {
            (Ok(Ok(keys)), _) => Ok(Some(keys)),
            (_, Some(problem)) => Err(problem),
            (Ok(Err(CredentialsError::CredentialsNotLoaded(_))), None) => Ok(None),
            (Ok(Err(error)), None) => Err(explain(&error)),
            (Err(_), None) => {
                Err(explain(&CredentialsError::unhandled("it gave no keys within --timeout")))
            }
        }
    }

    fn config(&self, service: Service) -> ProviderConfig {
        let has_endpoint = matches!(self.endpoint(&STS_ENDPOINT_VARIABLES), Ok(Some(_)));
        ProviderConfig::without_region()
            .with_region(Some(self.region.clone()))
            .with_use_fips((self.settings.uses_fips() && !has_endpoint).then_some(true))
            .with_retry_config(RetryConfig::disabled())
            .with_http_client(self.connector.client(service))
    }

    async fn assume_role(&self, role: &Role, caller: &[KeySource]) -> Result<Credentials, Problem> {
        let request = self.sts(Some(self.first_of(caller).await?))?.assume_role();
        let request = request.role_arn(&role.arn).role_session_name(&role.session_name);
        let reply = request.set_external_id(role.external_id.clone()).send().await;
        self.role_keys(role, reply.map(|reply| reply.credentials))
    }

    async fn web_identity(&self, role: &Role, token_file: &Path) -> Result<Credentials, Problem> {
        let request = self.sts(None)?.assume_role_with_web_identity();
        let request = request.role_arn(&role.arn).role_session_name(&role.session_name);
        let reply = request.web_identity_token(read_token(token_file)?.expose()).send().await;
        self.role_keys(role, reply.map(|reply| reply.credentials))
    }

    fn sts(&self, caller: Option<Credentials>) -> Result<aws_sdk_sts::Client, Problem> {
        let mut config = self.sts_config()?.http_client(self.connector.client(Service::Amazon));
        config.set_credentials_provider(caller.map(SharedCredentialsProvider::new));
        Ok(aws_sdk_sts::Client::from_conf(config.build()))
    }

    fn sts_config(&self) -> Result<aws_sdk_sts::config::Builder, Problem> {
        let endpoint = self.endpoint(&STS_ENDPOINT_VARIABLES)?;
        let mut config = aws_sdk_sts::Config::builder()
            .behavior_version(BehaviorVersion::latest())
            .region(self.region.clone())
            .use_fips(self.settings.uses_fips() && endpoint.is_none())
            .retry_config(RetryConfig::disabled());
        config.set_endpoint_url(endpoint.map(|url| url.to_string()));
        Ok(config)
    }

    fn role_keys(
        &self,
        role: &Role,
        reply: Result<Option<aws_sdk_sts::types::Credentials>, impl Error>,
    ) -> Result<Credentials, Problem> {
        let Some(keys) = reply.ok().flatten() else {
            let cause =
                format!("the Security Token Service of {} gave no keys for it", self.region);
            let no_keys =
                Problem::new(&role.arn, cause, "Check AWS_ENDPOINT_URL_STS and the region");
            return Err(self.connector.take_problem().unwrap_or(no_keys));
        };
        let (expiry, token) =
            (SystemTime::try_from(keys.expiration).ok(), Some(keys.session_token));
        Ok(Credentials::new(keys.access_key_id, keys.secret_access_key, token, expiry, "role"))
    }

    /// The URL in the first of these variables that is set.
    fn endpoint(&self, variables: &[&str]) -> Result<Option<Url>, Problem> {
        let given =
            variables.iter().find_map(|name| Some((name, self.settings.environment.get(name)?)));
        let parse = |(name, text)| {
            Url::parse(text).map_err(|cause| Problem::new(name, cause, "Correct it, or unset it"))
        };
        given.map(parse).transpose()
    }
}

fn read_token(path: &Path) -> Result<Secret, Problem> {
    let fix =
        "Check that the service account's token is mounted there, and that this user may read it";
    let text = read_text(path).map_err(|cause| Problem::new(shown_path(path), cause, fix))?;
    Ok(Secret::new(text.expose().trim().into()))
}

#[cfg(test)]
mod tests {
    use aws_smithy_runtime_api::client::http::{
        HttpConnector, HttpConnectorFuture, SharedHttpConnector, http_client_fn,
    };
    use aws_smithy_runtime_api::client::orchestrator::HttpRequest;
    use aws_smithy_runtime_api::client::result::ConnectorError;

    use super::*;
    use crate::auth::aws::settings::tests::settings;

    /// It sends nothing, and fails with the URL.
    #[derive(Debug)]
    struct Echo;

    impl HttpConnector for Echo {
        fn call(&self, request: HttpRequest) -> HttpConnectorFuture {
            HttpConnectorFuture::ready(Err(ConnectorError::other(request.uri().into(), None)))
        }
    }

    #[tokio::test]
    async fn the_token_service_is_in_the_clusters_region_unless_another_is_named() {
        for (options, region, expected) in [
            ("", "cn-north-1", "https://sts.cn-north-1.amazonaws.com.cn/"),
            ("awsStsRegion=us-west-2", "eu-west-1", "https://sts.us-west-2.amazonaws.com/"),
            ("awsShouldUseFips=true", "us-east-2", "https://sts-fips.us-east-2.amazonaws.com/"),
        ] {
            let aws = settings(options, &Default::default());
            let config = Fetcher::new(&aws.into(), region, Instant::now()).sts_config().unwrap();
            let config =
                config.http_client(http_client_fn(|_, _| SharedHttpConnector::new(Echo))).build();
            let error =
                aws_sdk_sts::Client::from_conf(config).assume_role_with_web_identity().send().await;
            assert!(sdk_message(&error.unwrap_err()).ends_with(expected), "{options}");
        }
    }
}
