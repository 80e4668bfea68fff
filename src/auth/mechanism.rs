//! The mechanisms, and the Java login module that goes with each.

use crate::config::jaas::Entry;
use crate::config::{Property, SettingsError};
use crate::model::closest;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Mechanism {
    Plain,
    ScramSha256,
    ScramSha512,
    OAuthBearer,
    Gssapi,
    AwsMskIam,
}

impl Mechanism {
    const ALL: [Self; 6] = [
        Self::Plain,
        Self::ScramSha256,
        Self::ScramSha512,
        Self::OAuthBearer,
        Self::Gssapi,
        Self::AwsMskIam,
    ];

    /// Java and librdkafka both default to GSSAPI.
    pub fn read(property: Option<&Property>) -> Result<Self, SettingsError> {
        let Some(property) = property else { return Ok(Self::Gssapi) };
        let name = property.value();
        Self::ALL.into_iter().find(|known| known.name().eq_ignore_ascii_case(name)).ok_or_else(
            || {
                let names = Self::ALL.map(Self::name);
                let near = closest(name, names);
                // Only a near miss is quoted: anything else may be a secret on the wrong line.
                let (cause, choices) = match near.as_slice() {
                    [] => ("it is not a mechanism that lagprobe knows".into(), names.join(", ")),
                    near => (format!("`{name}` is not a mechanism"), near.join(" or ")),
                };
                property.invalid(cause, format!("Use {choices}"))
            },
        )
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Plain => "PLAIN",
            Self::ScramSha256 => "SCRAM-SHA-256",
            Self::ScramSha512 => "SCRAM-SHA-512",
            Self::OAuthBearer => "OAUTHBEARER",
            Self::Gssapi => "GSSAPI",
            Self::AwsMskIam => "AWS_MSK_IAM",
        }
    }

    pub fn module(self) -> &'static str {
        match self {
            Self::Plain => "org.apache.kafka.common.security.plain.PlainLoginModule",
            Self::ScramSha256 | Self::ScramSha512 => {
                "org.apache.kafka.common.security.scram.ScramLoginModule"
            }
            Self::OAuthBearer => {
                "org.apache.kafka.common.security.oauthbearer.OAuthBearerLoginModule"
            }
            Self::Gssapi => "com.sun.security.auth.module.Krb5LoginModule",
            Self::AwsMskIam => "software.amazon.msk.auth.iam.IAMLoginModule",
        }
    }

    /// Flink and Spark put a prefix of their own before Kafka's class names.
    fn uses(self, class: &str) -> bool {
        class
            .strip_suffix(self.module())
            .is_some_and(|prefix| prefix.is_empty() || prefix.ends_with('.'))
    }

    /// The entry that serves this mechanism. `is_default` says that `sasl.mechanism` is not set.
    pub fn choose(
        self,
        entries: Vec<Entry>,
        is_default: bool,
    ) -> Result<Option<Entry>, SettingsError> {
        let position = |wanted: Self| entries.iter().position(|entry| wanted.uses(&entry.class));
        // The JDK has a PLAIN client of its own, so Java accepts that with SCRAM's module too.
        let fallback = || position(Self::ScramSha256).filter(|_| self == Self::Plain);
        match (position(self).or_else(fallback), entries.first()) {
            (Some(index), _) => Ok(entries.into_iter().nth(index)),
            (None, Some(entry)) => Err(self.mismatch(entry, is_default)),
            (None, None) => Ok(None),
        }
    }

    fn mismatch(self, entry: &Entry, is_default: bool) -> SettingsError {
        let Entry { place, class, .. } = entry;
        let (name, module) = (self.name(), self.module());
        let served: Vec<_> =
            Self::ALL.into_iter().filter(|other| other.uses(class)).map(Self::name).collect();
        let served = served.join(" or ");
        let (cause, fix) = if served.is_empty() {
            let modules = Self::ALL.map(Self::module);
            let meant = closest(class, modules).first().copied().filter(|_| is_default);
            let shown = if class.ends_with("LoginModule") { class } else { "its first word" };
            (
                format!("{shown} is not a login module that lagprobe knows"),
                format!("Use {}; lagprobe cannot run Java classes", meant.unwrap_or(module)),
            )
        } else if is_default {
            (
                format!(
                    "the login module is for {served}, but sasl.mechanism is not set, which means {name}"
                ),
                format!("Set sasl.mechanism to {served}"),
            )
        } else {
            (
                format!("the login module is for {served}, but sasl.mechanism is {name}"),
                format!("Use {module}, or set sasl.mechanism to {served}"),
            )
        };
        SettingsError::invalid(place, cause, fix)
    }
}
