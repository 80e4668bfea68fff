//! Amazon MSK's IAM login: a presigned request to connect, sent as JSON or as a bearer token.

mod keys;
mod sigv4;

use std::collections::BTreeMap;

use jiff::Timestamp;
use keys::Fetcher;
use serde_json::{Map, Value};
use sigv4::{Parameters, Signer};
use tokio::time::Instant;

use super::oauth::Bearer;
use super::renewing::Renewing;
use super::{Exchange, Step, bad_challenge};
use crate::config::{AwsKeys, AwsSettings, Secret, Token};
use crate::model::{LoginFault, Problem};
use crate::transport::http::USER_AGENT;

pub(super) struct MskIam {
    settings: AwsSettings,
    keys: Renewing<AwsKeys>,
}

impl MskIam {
    pub fn new(settings: &AwsSettings) -> Self {
        Self { settings: settings.clone(), keys: Renewing::default() }
    }

    pub async fn begin(&self, host: &str, deadline: Instant) -> Result<Box<dyn Exchange>, Problem> {
        let settings = &self.settings;
        let region = &settings.region(host)?;
        let fetch =
            async { Fetcher { settings, region, deadline }.fetch(settings.key_source()?).await };
        let keys = self.keys.get(fetch).await?;
        Ok(if settings.is_bearer {
            Box::new(Bearer::new(&token(&keys, region, Timestamp::now()), &BTreeMap::new()))
        } else {
            Box::new(SignedJson(json(&keys, region, host, Timestamp::now())))
        })
    }
}

fn sign_connect(keys: &AwsKeys, region: &str, host: &str, now: Timestamp) -> Parameters {
    let signer = Signer { keys, region, service: "kafka-cluster", now, valid_seconds: 900 };
    signer.presign(host, "/", vec![("Action", "kafka-cluster:Connect".into())])
}

fn token(keys: &AwsKeys, region: &str, now: Timestamp) -> Token {
    let host = format!("kafka.{region}.amazonaws.com");
    let mut parameters = sign_connect(keys, region, &host, now);
    parameters.push(("User-Agent", USER_AGENT.into()));
    Token::base64_of(&format!("https://{host}/?{}", sigv4::query(&parameters)))
}

fn json(keys: &AwsKeys, region: &str, host: &str, now: Timestamp) -> Secret {
    let mut fields = sign_connect(keys, region, host, now);
    fields.extend([
        ("version", "2020_10_22".into()),
        ("host", host.into()),
        ("user-agent", USER_AGENT.into()),
    ]);
    let fields: Map<_, _> =
        fields.into_iter().map(|(name, value)| (name.to_lowercase(), value.into())).collect();
    Secret::new(Value::from(fields).to_string())
}

/// The mechanism `AWS_MSK_IAM`.
struct SignedJson(Secret);

impl Exchange for SignedJson {
    fn step(&mut self, challenge: Option<&[u8]>) -> Result<Step, LoginFault> {
        match challenge.map(serde_json::from_slice::<Value>) {
            None => Ok(Step::send(self.0.expose().as_str())),
            Some(Ok(receipt)) if receipt.get("request-id").is_some() => Ok(Step::Done),
            Some(_) => Err(bad_challenge("the broker's reply is not MSK's receipt for a login")),
        }
    }
}

#[cfg(test)]
mod tests {
    use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
    use serde_json::json;

    use super::sigv4::tests::example;
    use super::*;

    /// The expected URL was made by aws-msk-iam-sasl-signer-python 1.0.2, which orders it differently.
    #[test]
    fn the_token_agrees_with_amazons_own_signer() {
        let (keys, now) = example(Some("a/b+c="));
        let url = BASE64_URL_SAFE_NO_PAD.decode(token(&keys, "eu-west-1", now).expose()).unwrap();
        let expected = "https://kafka.eu-west-1.amazonaws.com/?Action=kafka-cluster%3AConnect\
            &X-Amz-Algorithm=AWS4-HMAC-SHA256\
            &X-Amz-Credential=AKIDEXAMPLE%2F20150830%2Feu-west-1%2Fkafka-cluster%2Faws4_request\
            &X-Amz-Date=20150830T123600Z&X-Amz-Expires=900&X-Amz-Security-Token=a%2Fb%2Bc%3D\
            &X-Amz-SignedHeaders=host\
            &X-Amz-Signature=8e49a2501cf1513900aaf85b58450546a0155ab72555cc3cf6977d7e283fe472\
            &User-Agent=lagprobe%2F";
        assert_eq!(
            String::from_utf8(url).unwrap(),
            format!("{expected}{}", env!("CARGO_PKG_VERSION"))
        );
    }

    /// The expected signature was made by botocore 1.45.8.
    #[test]
    fn the_json_is_signed_for_the_brokers_own_name() {
        let (keys, now) = example(Some("a/b+c="));
        let host = "b-1.demo.abc123.c2.kafka.eu-west-1.amazonaws.com";
        let sent: Value =
            serde_json::from_str(super::json(&keys, "eu-west-1", host, now).expose()).unwrap();
        let expected = json!({
            "version": "2020_10_22",
            "host": host,
            "user-agent": USER_AGENT,
            "action": "kafka-cluster:Connect",
            "x-amz-algorithm": "AWS4-HMAC-SHA256",
            "x-amz-credential": "AKIDEXAMPLE/20150830/eu-west-1/kafka-cluster/aws4_request",
            "x-amz-date": "20150830T123600Z",
            "x-amz-expires": "900",
            "x-amz-security-token": "a/b+c=",
            "x-amz-signedheaders": "host",
            "x-amz-signature": "2a9bf72ddd36ca9f3677bb729a98e7ccad23a9f2efcaf8cd41a9baad77367651",
        });
        assert_eq!(sent, expected);
    }
}
