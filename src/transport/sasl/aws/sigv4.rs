//! AWS Signature Version 4, for a GET request that carries its signature in the query.

use jiff::Timestamp;
use sha2::{Digest, Sha256};

use super::super::crypto::hmac;
use crate::config::{AwsKeys, Secret, url_encoded};
use crate::model::hex;

const ALGORITHM: &str = "AWS4-HMAC-SHA256";

pub(super) type Parameters = Vec<(&'static str, String)>;

pub(super) struct Signer<'a> {
    pub keys: &'a AwsKeys,
    pub region: &'a str,
    pub service: &'a str,
    pub now: Timestamp,
    pub valid_seconds: u32,
}

impl Signer<'_> {
    /// Adds the signature, and the parameters that it covers.
    pub fn presign(&self, host: &str, path: &str, mut parameters: Parameters) -> Parameters {
        let Self { keys, region, service, now, valid_seconds } = self;
        let time = now.strftime("%Y%m%dT%H%M%SZ").to_string();
        let scope = format!("{}/{region}/{service}/aws4_request", now.strftime("%Y%m%d"));
        parameters.extend([
            ("X-Amz-Algorithm", ALGORITHM.into()),
            ("X-Amz-Credential", format!("{}/{scope}", keys.id)),
            ("X-Amz-Date", time.clone()),
            ("X-Amz-Expires", valid_seconds.to_string()),
            ("X-Amz-SignedHeaders", "host".into()),
        ]);
        parameters.extend(
            keys.session_token.iter().map(|token| ("X-Amz-Security-Token", token.expose().clone())),
        );
        parameters.sort();

        let no_body = sha256("");
        let request =
            format!("GET\n{path}\n{}\nhost:{host}\n\nhost\n{no_body}", query(&parameters));
        let signed = format!("{ALGORITHM}\n{time}\n{scope}\n{}", sha256(&request));
        let root = Secret::new(format!("AWS4{}", keys.secret.expose()).into_bytes());
        let key = scope.split('/').fold(root, |key, part| hmac::<Sha256>(key.expose(), part));
        parameters
            .push(("X-Amz-Signature", hex(hmac::<Sha256>(key.expose(), &signed).expose(), "")));
        parameters
    }
}

pub(super) fn query(parameters: &Parameters) -> String {
    let pairs = parameters.iter().map(|(name, value)| format!("{name}={}", url_encoded(value)));
    pairs.collect::<Vec<_>>().join("&")
}

fn sha256(text: &str) -> String {
    hex(&Sha256::digest(text), "")
}

#[cfg(test)]
pub(super) mod tests {
    use super::*;

    /// The keys and time of AWS's published test suite.
    pub fn example(session_token: Option<&str>) -> (AwsKeys, Timestamp) {
        let keys = AwsKeys::new(
            Some("AKIDEXAMPLE"),
            Some("wJalrXUtnFEMI/K7MDENG+bPxRfiCYEXAMPLEKEY"),
            session_token,
        );
        (keys.unwrap(), "2015-08-30T12:36:00Z".parse().unwrap())
    }

    #[test]
    fn agrees_with_the_published_test_suite() {
        let token = "6e86291e8372ff2a2260956d9b8aae1d763fbf315fa00fa31553b73ebf194267";
        let unordered = vec![("Param2", "value2".into()), ("Param1", "value1".into())];
        for (session_token, parameters, expected) in [
            (None, vec![], "e93c787ed7f371d5c6b165c1b38ede9550f4dce4144713e844b25b7192d3865d"),
            (None, unordered, "86012e2c9ad4d77369f5d81c11f75158aae4f895a085212cc6d3f923d300bed5"),
            (
                Some(token),
                vec![],
                "7ff2b50b376cb4d151970630573d6291dc128cc5c2a12ffb237f73cc53f67b6c",
            ),
        ] {
            let (keys, now) = example(session_token);
            let signer = Signer {
                keys: &keys,
                region: "us-east-1",
                service: "service",
                now,
                valid_seconds: 3600,
            };
            assert_eq!(
                signer.presign("example.amazonaws.com", "/", parameters).pop().unwrap().1,
                expected
            );
        }
    }

    #[test]
    fn agrees_with_botocore_on_a_port_a_path_and_a_space() {
        let (keys, now) = example(None);
        let signer =
            Signer { keys: &keys, region: "eu-west-1", service: "sts", now, valid_seconds: 900 };
        let parameters =
            vec![("Action", "AssumeRole".into()), ("RoleArn", "arn:aws:iam::1:role/a b".into())];
        let signature = signer.presign("127.0.0.1:4566", "/sts", parameters).pop().unwrap().1;
        assert_eq!(signature, "ac2b3bc4e4bc5396b0f8cafdb097d9b962a41784f24bf5b6c8c2f0e455b3994e");
    }
}
