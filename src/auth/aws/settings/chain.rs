//! The sources of AWS keys, in the order of Amazon's Java library for MSK.

use std::path::{Path, PathBuf};

use aws_credential_types::Credentials;

use super::{AwsSettings, Role, given_keys};

/// The first source that is present is used. If it fails no other is tried, as that would log in as somebody else.
#[derive(Debug)]
pub(crate) enum KeySource {
    Keys(Credentials),
    /// It is absent if there is no such profile, or the profile says nothing of keys.
    Profile(String),
    AssumedRole {
        role: Role,
        caller: Vec<KeySource>,
    },
    WebIdentity {
        role: Role,
        token_file: PathBuf,
    },
    Container,
    Instance,
}

impl AwsSettings {
    pub fn key_sources(&self) -> Vec<KeySource> {
        let mut sources = Vec::from_iter(self.profile.clone().map(KeySource::Profile));
        if let Some(role) = self.role.clone() {
            let given = self.role_keys.clone().map(|keys| vec![KeySource::Keys(keys)]);
            let caller = given.unwrap_or_else(|| self.default_sources());
            sources.push(KeySource::AssumedRole { role, caller });
        } else if self.adds_default_sources {
            sources.extend(self.default_sources());
        }
        sources
    }

    fn default_sources(&self) -> Vec<KeySource> {
        let variable = |name| self.environment.get(name);
        let [id, secret, session] =
            ["accessKeyId", "secretAccessKey", "sessionToken"].map(|name| self.property(name));
        let in_properties = given_keys(id.as_deref(), secret.as_deref(), session.as_deref());
        let [id, secret, session] =
            ["AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN"].map(variable);
        let is_in_container =
            ["AWS_CONTAINER_CREDENTIALS_RELATIVE_URI", "AWS_CONTAINER_CREDENTIALS_FULL_URI"]
                .into_iter()
                .any(|name| variable(name).is_some());
        let sources = [
            given_keys(id, secret, session).map(KeySource::Keys),
            in_properties.map(KeySource::Keys),
            self.web_identity(),
            Some(KeySource::Profile(self.default_profile())),
            is_in_container.then_some(KeySource::Container),
            self.may_ask_instance().then_some(KeySource::Instance),
        ];
        sources.into_iter().flatten().collect()
    }

    fn web_identity(&self) -> Option<KeySource> {
        let session_name = self.setting("roleSessionName", "AWS_ROLE_SESSION_NAME");
        let role =
            Role::new(&self.setting("roleArn", "AWS_ROLE_ARN")?, session_name.as_deref(), None);
        let token_file =
            self.setting("webIdentityTokenFile", "AWS_WEB_IDENTITY_TOKEN_FILE")?.into();
        Some(KeySource::WebIdentity { role, token_file })
    }

    pub fn may_ask_instance(&self) -> bool {
        self.environment.is_allowed()
            && !self.is_on("disableEc2Metadata", "AWS_EC2_METADATA_DISABLED")
    }

    pub fn default_profile(&self) -> String {
        self.setting("profile", "AWS_PROFILE").unwrap_or("default".into())
    }

    /// The config file and the credentials file, each with the variable that names it. They may not exist.
    pub fn profile_files(&self) -> [(&'static str, Option<PathBuf>); 2] {
        [
            ("configFile", "AWS_CONFIG_FILE", ".aws/config"),
            ("sharedCredentialsFile", "AWS_SHARED_CREDENTIALS_FILE", ".aws/credentials"),
        ]
        .map(|(property, variable, name)| {
            let in_home = || self.environment.get("HOME").map(|home| Path::new(home).join(name));
            (variable, self.setting(property, variable).map(PathBuf::from).or_else(in_home))
        })
    }
}
