//! Amazon MSK's IAM login: a presigned request to connect, sent as JSON or as a bearer token.

mod connector;
mod errors;
mod keys;
mod process;
mod profiles;
mod settings;
mod signing;

use std::collections::BTreeMap;
use std::io::Write;
use std::sync::Arc;
use std::time::SystemTime;

use aws_credential_types::Credentials;
use jiff::Timestamp;
use keys::Fetcher;
use profiles::Profiles;
use rsasl::mechanism::{Authentication, EmptyProvider, MechanismData};
use rsasl::prelude::{MessageSent, Property, SessionError, State};
use serde_json::Value;
pub(crate) use settings::AwsSettings;
use signing::Signer;
use tokio::time::Instant;

use super::oauth::Bearer;
use super::renewing::{Expiring, Renewing};
use super::session::{Session, custom_mechanism};
use super::{Exchange, bad_challenge};
use crate::model::LoginFault::TokenUnavailable;
use crate::model::{LoginFault, Problem};

pub(super) struct MskIam {
    settings: Arc<AwsSettings>,
    keys: Renewing<Credentials>,
}

impl MskIam {
    pub fn new(settings: &AwsSettings) -> Self {
        Self { settings: Arc::new(settings.clone()), keys: Renewing::default() }
    }

    pub async fn begin(
        &self,
        host: &str,
        deadline: Instant,
    ) -> Result<Box<dyn Exchange>, LoginFault> {
        let region = &self.region(host).await.map_err(TokenUnavailable)?;
        let keys = self.keys.get(Box::pin(self.fetch(region, deadline))).await;
        let signer =
            Signer { keys: &keys.map_err(TokenUnavailable)?, region, now: SystemTime::now() };
        if self.settings.is_bearer {
            let token = signer.token().map_err(TokenUnavailable)?;
            return Ok(Box::new(Bearer::new(&token, &BTreeMap::new())?));
        }
        let json = signer.json(host).map_err(TokenUnavailable)?;
        let session = Session::start(&AWS_MSK_IAM, move |_, request| {
            request.satisfy::<SignedJson>(json.expose()).map(drop)
        })?;
        Ok(Box::new(session))
    }

    /// Keys with no expiry are read again for each login, since tools replace them in their files.
    async fn fetch(
        &self,
        region: &str,
        deadline: Instant,
    ) -> Result<Expiring<Credentials>, Problem> {
        let keys = Fetcher::new(&self.settings, region, deadline)
            .first_of(&self.settings.key_sources())
            .await?;
        let expiry = keys.expiry().and_then(|time| Timestamp::try_from(time).ok());
        Ok(Expiring::new(keys, expiry.unwrap_or_else(Timestamp::now)))
    }

    async fn region(&self, host: &str) -> Result<String, Problem> {
        if let Some(region) = self.settings.region(host) {
            return Ok(region);
        }
        let profiles = Profiles::read(&self.settings).await?;
        let names =
            self.settings.profile.clone().into_iter().chain([self.settings.default_profile()]);
        let mut regions = names.filter_map(|name| profiles.get(&name)?.get("region"));
        regions.next().map(Into::into).ok_or_else(|| {
            let cause = format!("it is not set, and the name {host} does not tell the region");
            Problem::new("AWS_REGION", cause, "Set AWS_REGION to the cluster's region")
        })
    }
}

custom_mechanism!(AWS_MSK_IAM, b"AWS_MSK_IAM", Mechanism);

struct Mechanism;

struct SignedJson;

impl Property<'_> for SignedJson {
    type Value = str;
}

impl Authentication for Mechanism {
    fn step(
        &mut self,
        session: &mut MechanismData<'_, '_>,
        input: Option<&[u8]>,
        out: &mut dyn Write,
    ) -> Result<State, SessionError> {
        match input.map(serde_json::from_slice::<Value>) {
            None => session.need_with::<SignedJson, _, _>(&EmptyProvider, |json| {
                out.write_all(json.as_bytes())?;
                Ok(State::Running)
            }),
            Some(Ok(receipt)) if receipt.get("request-id").is_some() => {
                Ok(State::Finished(MessageSent::No))
            }
            Some(_) => {
                Err(bad_challenge("the broker's reply is not MSK's receipt for a login").into())
            }
        }
    }
}
