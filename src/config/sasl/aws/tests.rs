//! These only choose a source. Nothing here uses the network.

use super::super::tests::{read, with_variables};
use super::super::{Login, LoginSources};
use super::*;
use crate::config::tests::file_holding;

const CONFIG: &str = "
[default]
aws_access_key_id = DEFAULT
aws_secret_access_key = s
[profile regional]
region = ap-south-1
[profile chained]
role_arn = outer
source_profile = own
[profile own]
role_arn = inner
source_profile = own
aws_access_key_id = OWN
aws_secret_access_key = s
[profile web]
role_arn = pod
web_identity_token_file = /token
[profile machine]
role_arn = admin
credential_source = Ec2InstanceMetadata
[profile circle]
role_arn = a
source_profile = circle2
[profile circle2]
role_arn = b
source_profile = circle
[profile orphan]
role_arn = a
[profile sso]
sso_session = company
";

fn settings(options: &str, sources: &LoginSources) -> AwsSettings {
    let text = format!(
        "sasl.mechanism=AWS_MSK_IAM\nsasl.jaas.config=software.amazon.msk.auth.iam.IAMLoginModule required {options};"
    );
    let Login::Aws(aws) = read(&text, sources).unwrap().login else { panic!() };
    *aws
}

/// `variables` is a list of `NAME=value`, each without its `AWS_`.
fn with_config<T>(options: &str, variables: &str, check: impl Fn(&AwsSettings) -> T) -> T {
    let file = file_holding(CONFIG);
    let all = format!(
        "CONFIG_FILE={} EC2_METADATA_SERVICE_ENDPOINT=http://127.0.0.1:1 {variables}",
        file.path().display()
    );
    let pairs = all.split_whitespace().filter_map(|pair| pair.split_once('='));
    let environment = pairs.map(|(name, value)| (format!("AWS_{name}"), value)).collect();
    check(&settings(options, &LoginSources { environment, ..LoginSources::default() }))
}

fn describe(source: &KeySource) -> String {
    match source {
        KeySource::Keys(keys) => keys.id.clone(),
        KeySource::AssumedRole { role, caller } => format!("{} by {}", role.arn, describe(caller)),
        KeySource::WebIdentity { role, token_file } => {
            format!("{} by {}", role.arn, token_file.display())
        }
        KeySource::Container { url, .. } | KeySource::Instance(url) => url.to_string(),
    }
}

#[test]
fn sources_are_tried_in_the_order_of_amazons_library() {
    let keys = "ACCESS_KEY_ID=VARIABLE SECRET_ACCESS_KEY=s";
    let web = "ROLE_ARN=pod WEB_IDENTITY_TOKEN_FILE=/token";
    let container = "CONTAINER_CREDENTIALS_FULL_URI=http://localhost/keys";
    for (options, variables, expected) in [
        ("", format!("{keys} {web}"), "VARIABLE"),
        ("", web.into(), "pod by /token"),
        ("", container.into(), "DEFAULT"),
        ("", format!("PROFILE=regional {container}"), "http://localhost/keys"),
        ("", "PROFILE=absent".into(), "http://127.0.0.1:1/"),
        ("awsProfileName=chained", keys.into(), "outer by inner by OWN"),
        ("awsProfileName=web", String::new(), "pod by /token"),
        ("awsProfileName=machine", String::new(), "admin by http://127.0.0.1:1/"),
        ("awsProfileName=absent", keys.into(), "VARIABLE"),
        ("awsRoleArn=ops", keys.into(), "ops by VARIABLE"),
        (
            "awsRoleArn=ops awsRoleAccessKeyId=JAAS awsRoleSecretAccessKey=s",
            keys.into(),
            "ops by JAAS",
        ),
    ] {
        let source = with_config(options, &variables, |aws| aws.key_source().unwrap());
        assert_eq!(describe(&source), expected, "{options} {variables}");
    }
}

#[test]
fn a_broken_source_is_reported_and_not_passed_over() {
    for (variables, expected) in [
        ("PROFILE=circle", "in a circle"),
        ("PROFILE=orphan", "`orphan`: there are no credentials to assume its role_arn with"),
        ("PROFILE=sso", "it uses sso_session"),
        (
            "PROFILE=absent EC2_METADATA_DISABLED=TRUE",
            "in the profile `absent`, and the instance lookup is off",
        ),
        (
            "PROFILE=absent CONTAINER_CREDENTIALS_FULL_URI=http://far.invalid/",
            "over plain HTTP only",
        ),
        ("PROFILE=absent CONTAINER_CREDENTIALS_FULL_URI=nonsense", "not an http or https URL"),
    ] {
        let problem = with_config("", variables, |aws| aws.key_source().unwrap_err());
        assert!(problem.to_string().contains(expected), "{problem}");
    }
}

#[test]
fn without_the_environment_the_machines_role_is_not_used() {
    let problem = settings("", &LoginSources::default()).key_source().unwrap_err();
    assert!(problem.cause.ends_with("the instance lookup is off"));
}

#[test]
fn the_region_comes_from_the_brokers_name_and_then_from_the_settings() {
    for (host, variables, expected) in [
        (
            "b-1.my-cluster-2.abc.c2.kafka.eu-west-1.amazonaws.com",
            "REGION=other",
            Some("eu-west-1"),
        ),
        ("boot-x.c1.kafka-serverless.us-gov-west-1.amazonaws.com.", "", Some("us-gov-west-1")),
        ("b-1.a.b.c2.kafka.cn-north-1.amazonaws.com.cn", "", Some("cn-north-1")),
        ("kafka-prod-1.example", "REGION=us-east-2 PROFILE=regional", Some("us-east-2")),
        ("localhost", "PROFILE=regional", Some("ap-south-1")),
        ("localhost", "", None),
    ] {
        assert_eq!(with_config("", variables, |aws| aws.region(host).ok()).as_deref(), expected);
    }
}

#[test]
fn the_token_service_is_in_the_clusters_region_unless_another_is_named() {
    for (options, region, expected) in [
        ("", "cn-north-1", "https://sts.cn-north-1.amazonaws.com.cn/"),
        ("awsStsRegion=us-west-2", "eu-west-1", "https://sts.us-west-2.amazonaws.com/"),
    ] {
        assert_eq!(
            settings(options, &with_variables(&[])).sts(region).unwrap().0.to_string(),
            expected
        );
    }
}
