//! The presigned request to connect, in the two forms that MSK takes.

use std::time::{Duration, SystemTime};

use aws_credential_types::Credentials;
use aws_sigv4::http_request::{
    SignableBody, SignableRequest, SignatureLocation, SigningSettings, sign,
};
use aws_sigv4::sign::v4::SigningParams;
use serde_json::{Map, Value};

use crate::auth::oauth::Token;
use crate::config::{Secret, url_encoded};
use crate::model::Problem;
use crate::transport::http::USER_AGENT;

const ACTION: &str = "kafka-cluster:Connect";
const VALID_FOR: Duration = Duration::from_secs(900);

pub(super) struct Signer<'a> {
    pub keys: &'a Credentials,
    pub region: &'a str,
    pub now: SystemTime,
}

impl Signer<'_> {
    /// For OAUTHBEARER.
    pub fn token(&self) -> Result<Token, Problem> {
        let host = format!("kafka.{}.amazonaws.com", self.region);
        let mut parameters = self.presign(&host)?;
        parameters.push(("User-Agent".into(), USER_AGENT.into()));
        let pairs = parameters.iter().map(|(name, value)| format!("{name}={}", url_encoded(value)));
        Ok(Token::base64_of(&format!("https://{host}/?{}", Vec::from_iter(pairs).join("&"))))
    }

    /// For `AWS_MSK_IAM`.
    pub fn json(&self, host: &str) -> Result<Secret, Problem> {
        let signed =
            self.presign(host)?.into_iter().map(|(name, value)| (name.to_lowercase(), value));
        let rest = [("version", "2020_10_22"), ("host", host), ("user-agent", USER_AGENT)];
        let fields = signed.chain(rest.map(|(name, value)| (name.into(), value.into())));
        let fields: Map<_, _> = fields.map(|(name, value)| (name, value.into())).collect();
        Ok(Secret::new(Value::from(fields).to_string()))
    }

    /// The parameters of the query, with the signature last.
    fn presign(&self, host: &str) -> Result<Vec<(String, String)>, Problem> {
        let cannot = |error: &dyn std::error::Error| {
            Problem::new(
                host,
                format!("no login can be signed for it: {error}"),
                "Check the broker's name and the region",
            )
        };
        let mut settings = SigningSettings::default();
        (settings.signature_location, settings.expires_in) =
            (SignatureLocation::QueryParams, Some(VALID_FOR));
        let identity = self.keys.clone().into();
        let signer =
            SigningParams::builder().identity(&identity).region(self.region).name("kafka-cluster");
        let signer = signer.time(self.now).settings(settings).build().map_err(|it| cannot(&it))?;
        let url = format!("https://signed.invalid/?Action={}", url_encoded(ACTION));
        let request =
            SignableRequest::new("GET", url, [("host", host)].into_iter(), SignableBody::empty());
        let signed =
            sign(request.map_err(|it| cannot(&it))?, &signer.into()).map_err(|it| cannot(&it))?;
        let added = signed
            .output()
            .params()
            .iter()
            .map(|(name, value)| ((*name).into(), value.to_string()));
        let mut parameters =
            Vec::from_iter(added.chain([("Action".to_owned(), ACTION.to_owned())]));
        parameters.sort_by_key(|(name, _)| (name == "X-Amz-Signature", name.clone()));
        Ok(parameters)
    }
}

#[cfg(test)]
mod tests {
    use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
    use serde_json::json;

    use super::*;

    /// With the keys and time of AWS's published test suite.
    fn sign<T>(sign: impl Fn(Signer<'_>) -> Result<T, Problem>) -> T {
        let secret = "wJalrXUtnFEMI/K7MDENG+bPxRfiCYEXAMPLEKEY";
        let keys = &Credentials::new("AKIDEXAMPLE", secret, Some("a/b+c=".into()), None, "test");
        let now = "2015-08-30T12:36:00Z".parse::<jiff::Timestamp>().unwrap().into();
        sign(Signer { keys, region: "eu-west-1", now }).unwrap()
    }

    /// The expected URL was made by aws-msk-iam-sasl-signer-python 1.0.2, which orders it differently.
    #[test]
    fn the_token_agrees_with_amazons_own_signer() {
        let url = BASE64_URL_SAFE_NO_PAD.decode(sign(|signer| signer.token()).expose()).unwrap();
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
        let host = "b-1.demo.abc123.c2.kafka.eu-west-1.amazonaws.com";
        let sent: Value = serde_json::from_str(sign(|signer| signer.json(host)).expose()).unwrap();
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
