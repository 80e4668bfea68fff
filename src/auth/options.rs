//! One view of a login's settings, whether they are properties or options of a JAAS entry.

use std::path::{Path, PathBuf};
use std::time::Duration;

use super::classes::{LOGIN_HANDLER, STRIMZI_HANDLER};
use super::mechanism::Mechanism;
use crate::config::Environment;
use crate::config::jaas::{self, Entry};
use crate::config::url::file_url_path;
use crate::config::{Properties, Secret, SettingsError};

/// Keys that show the properties to be librdkafka's, and complete without JAAS.
const OWN_CREDENTIALS: [&str; 5] = [
    "sasl.username",
    "sasl.kerberos.keytab",
    "sasl.kerberos.principal",
    "sasl.oauthbearer.config",
    "sasl.oauthbearer.client.id",
];

/// What a login depends on besides the properties.
#[derive(Default)]
pub(crate) struct LoginSources<'a> {
    pub jaas_file: Option<&'a Path>,
    /// It is used if nothing else names a login module.
    pub storm_jaas_file: Option<&'a Path>,
    pub environment: Environment,
    pub timeout: Duration,
}

impl LoginSources<'_> {
    /// As in Java, `sasl.jaas.config` beats the file that `KAFKA_OPTS` names. The number is the
    /// strength of their options; a JAAS file has that of the properties file.
    fn jaas(&self, properties: &Properties) -> Result<(Vec<Entry>, usize), SettingsError> {
        const PROPERTY: &str = "java.security.auth.login.config";
        let system_property = |name: &str| self.environment.system_property(name);
        let is_complete = OWN_CREDENTIALS.iter().any(|key| properties.get(key).is_some());
        let entries = if let Some(path) = self.jaas_file {
            jaas::read_file(path, "--jaas-config", system_property)?
        } else if let Some(inline) = properties.get("sasl.jaas.config") {
            let entry = jaas::read_inline(&inline.place, inline.value())?;
            return Ok((vec![entry], inline.strength()));
        } else if let Some(location) = system_property(PROPERTY).filter(|_| !is_complete) {
            // A second `=` tells the JDK to read no other file.
            let location = location.trim_start_matches('=');
            let path = file_url_path(location).unwrap_or_else(|| PathBuf::from(location));
            jaas::read_file(&path, &format!("-D{PROPERTY} in KAFKA_OPTS"), system_property)?
        } else if let Some(path) = self.storm_jaas_file.filter(|_| !is_complete) {
            jaas::read_file(path, "the file or its permissions", system_property)?
        } else {
            Vec::new()
        };
        Ok((entries, 0))
    }
}

pub(crate) struct Options<'a> {
    pub mechanism: Mechanism,
    pub properties: &'a Properties,
    pub jaas: Option<Entry>,
    jaas_strength: usize,
    pub environment: &'a Environment,
}

pub(crate) struct Setting {
    pub place: String,
    pub value: Secret,
}

impl Setting {
    pub fn text(&self) -> &str {
        self.value.expose()
    }

    pub fn invalid(&self, cause: impl Into<String>, fix: impl Into<String>) -> SettingsError {
        SettingsError::invalid(&self.place, cause, fix)
    }
}

impl<'a> Options<'a> {
    pub fn read(
        properties: &'a Properties,
        sources: &'a LoginSources,
    ) -> Result<Self, SettingsError> {
        let named = properties.get("sasl.mechanism");
        let mechanism = Mechanism::read(named)?;
        let (entries, jaas_strength) = sources.jaas(properties)?;
        let jaas = mechanism.choose(entries, named.is_none())?;
        jaas.as_ref().map(Entry::refuse_stray_secrets).transpose()?;
        Ok(Self { mechanism, properties, jaas, jaas_strength, environment: &sources.environment })
    }

    /// The strongest of a setting's names; among equals, the first. A name that starts with `sasl.`
    /// is a property, and any other a JAAS option.
    pub fn get(&self, names: &[&str]) -> Option<Setting> {
        let candidates = names.iter().rev().filter_map(|name| self.candidate(name));
        candidates.max_by_key(|&(strength, _)| strength).map(|(_, setting)| setting)
    }

    pub fn text(&self, names: &[&str]) -> Option<String> {
        self.get(names).map(|setting| setting.text().to_owned())
    }

    pub fn is_true(&self, name: &str) -> bool {
        self.get(&[name]).is_some_and(|setting| setting.text().eq_ignore_ascii_case("true"))
    }

    /// The JAAS options that start with `prefix`, each under the rest of its name.
    pub fn with_prefix(&self, prefix: &str) -> impl Iterator<Item = (&str, Setting)> {
        let names = self.jaas.iter().flat_map(|entry| entry.options.keys());
        names.filter_map(move |name| Some((name.strip_prefix(prefix)?, self.get(&[name])?)))
    }

    /// Whether OAUTHBEARER's token is to come from Amazon's callback handler.
    pub fn names_aws_handler(&self) -> bool {
        ["login", "client"].iter().any(|kind| {
            let handler = self.text(&[&format!("sasl.{kind}.callback.handler.class")]);
            handler.is_some_and(|class| class.ends_with(".IAMOAuthBearerLoginCallbackHandler"))
        })
    }

    pub fn names_strimzi_handler(&self) -> bool {
        self.properties.text(LOGIN_HANDLER).is_some_and(|class| class.ends_with(STRIMZI_HANDLER))
    }

    /// Strimzi's handler takes a system property or a variable before the JAAS option.
    pub fn strimzi_override(&self, name: &str) -> Option<Setting> {
        let applies = name.starts_with("oauth.") && self.names_strimzi_handler();
        let (place, value) = self.environment.java_setting(name).filter(|_| applies)?;
        Some(Setting { place, value })
    }

    /// A fault of the login as a whole.
    pub fn invalid(&self, cause: impl Into<String>, fix: impl Into<String>) -> SettingsError {
        let entry = self.jaas.as_ref().map(|entry| entry.place.as_str());
        let mechanism = self.properties.get("sasl.mechanism").map(|named| named.place.as_str());
        SettingsError::invalid(entry.or(mechanism).unwrap_or("sasl.mechanism"), cause, fix)
    }

    fn candidate(&self, name: &str) -> Option<(usize, Setting)> {
        if name.starts_with("sasl.") {
            let property = self.properties.get(name)?;
            let value = Secret::new(property.value().to_owned());
            return Some((property.strength(), Setting { place: property.place.clone(), value }));
        }
        if let Some(setting) = self.strimzi_override(name) {
            return (!setting.text().is_empty()).then_some((usize::MAX, setting));
        }
        let entry = self.jaas.as_ref()?;
        let value = entry.options.get(name).filter(|value| !value.expose().is_empty())?.clone();
        let place = format!("{}, option {name}", entry.place);
        Some((self.jaas_strength, Setting { place, value }))
    }
}
