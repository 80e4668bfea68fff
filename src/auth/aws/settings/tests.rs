//! These only choose a source. Nothing here uses the network.

use super::*;
use crate::auth::options::LoginSources;
use crate::auth::settings::Login;
use crate::auth::settings::tests::read;

pub(crate) fn settings(options: &str, sources: &LoginSources) -> AwsSettings {
    let text = format!(
        "sasl.mechanism=AWS_MSK_IAM\nsasl.jaas.config=software.amazon.msk.auth.iam.IAMLoginModule required {options};"
    );
    let Login::Aws(aws) = read(&text, sources).unwrap().login else { panic!() };
    *aws
}

/// `variables` is a list of `NAME=value`, each without its `AWS_`, and of `-D` options for the JVM.
fn with(options: &str, variables: &str) -> AwsSettings {
    let (jvm, pairs): (Vec<_>, Vec<_>) =
        variables.split_whitespace().partition(|word| word.starts_with("-D"));
    let pairs = pairs.iter().filter_map(|pair| pair.split_once('='));
    let named = pairs.map(|(name, value)| (format!("AWS_{name}"), value.to_owned()));
    let environment = named.chain([("KAFKA_OPTS".into(), jvm.join(" "))]).collect();
    settings(options, &LoginSources { environment, ..LoginSources::default() })
}

fn describe(sources: &[KeySource]) -> String {
    let words = sources.iter().map(|source| match source {
        KeySource::Keys(keys) => keys.access_key_id().into(),
        KeySource::Profile(name) => format!("[{name}]"),
        KeySource::AssumedRole { role, caller } => {
            format!("{} by ({})", role.arn, describe(caller))
        }
        KeySource::WebIdentity { role, token_file } => {
            format!("{} by {}", role.arn, token_file.display())
        }
        KeySource::Container => "container".into(),
        KeySource::Instance => "instance".into(),
    });
    Vec::from_iter(words).join(", ")
}

#[test]
fn sources_are_tried_in_the_order_of_amazons_library() {
    let keys = "ACCESS_KEY_ID=VARIABLE SECRET_ACCESS_KEY=s";
    let all = format!(
        "{keys} -Daws.accessKeyId=JVM -Daws.secretAccessKey=s ROLE_ARN=pod WEB_IDENTITY_TOKEN_FILE=/token \
         CONTAINER_CREDENTIALS_FULL_URI=http://localhost/keys"
    );
    for (options, variables, expected) in [
        ("", &*all, "VARIABLE, JVM, pod by /token, [default], container, instance"),
        ("", "PROFILE=ops EC2_METADATA_DISABLED=TRUE", "[ops]"),
        ("", "PROFILE=ops -Daws.profile=jvm -Daws.disableEc2Metadata=true", "[jvm]"),
        ("awsProfileName=named", keys, "[named], VARIABLE, [default], instance"),
        ("awsProfileName=named awsAddDefaultProviders=false", keys, "[named]"),
        (
            "awsRoleArn=ops awsAddDefaultProviders=false",
            keys,
            "ops by (VARIABLE, [default], instance)",
        ),
        ("awsRoleArn=ops awsRoleAccessKeyId=JAAS awsRoleSecretAccessKey=s", keys, "ops by (JAAS)"),
    ] {
        assert_eq!(
            describe(&with(options, variables).key_sources()),
            expected,
            "{options} {variables}"
        );
    }
}

#[test]
fn without_the_environment_the_machines_role_is_not_used() {
    assert_eq!(describe(&settings("", &LoginSources::default()).key_sources()), "[default]");
}

#[test]
fn the_region_comes_from_the_brokers_name_and_then_from_the_settings() {
    for (host, variables, expected) in [
        (
            "b-1.my-cluster-2.abc.c2.kafka.eu-west-1.amazonaws.com",
            "REGION=other",
            Some("eu-west-1"),
        ),
        ("b-1.copy-of-us-east-1.abc.c2.kafka.eu-west-1.amazonaws.com", "", Some("eu-west-1")),
        ("boot-x.c1.kafka-serverless.us-gov-west-1.amazonaws.com.", "", Some("us-gov-west-1")),
        ("b-1.a.b.c2.kafka.cn-north-1.amazonaws.com.cn", "", Some("cn-north-1")),
        ("kafka-ap-southeast-2-b1.example.com", "REGION=other", Some("ap-southeast-2")),
        ("kafka-prod-1.example", "REGION=us-east-2 DEFAULT_REGION=other", Some("us-east-2")),
        ("campus-west-1.example", "-Daws.region=ap-south-1 REGION=other", Some("ap-south-1")),
        ("localhost", "", None),
    ] {
        assert_eq!(with("", variables).region(host).as_deref(), expected, "{host}");
    }
}
