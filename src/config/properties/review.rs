//! Warnings about properties that will not do what their author meant.

use super::{Properties, Property, keys};
use crate::config::SettingsError;
use crate::model::{Problem, SecurityProtocol, SettingsFault, SettingsFaultKind};

const MOST_WARNINGS: usize = 20;

/// What frameworks and container images put before a client's keys. Longer ones come first.
const PREFIXES: [&str; 4] = ["spring.kafka.properties.", "spring.kafka.", "kafka.", "properties."];

const LOGIN_KEYS: &[&str] = &[
    "sasl.jaas.config",
    "sasl.username",
    "sasl.password",
    "sasl.kerberos.keytab",
    "sasl.oauthbearer.token.endpoint.url",
];

impl Properties {
    pub fn warnings(&self, protocol: SecurityProtocol) -> Vec<SettingsFault> {
        let ignored = self
            .near_misses()
            .chain(self.unused(protocol))
            .map(|problem| SettingsFault { kind: SettingsFaultKind::UnknownKey, problem });
        self.warnings.iter().cloned().chain(ignored).take(MOST_WARNINGS).collect()
    }

    /// An error stops the run before any warning, and a misspelt key is often why there is one.
    pub fn with_near_miss(&self, mut error: SettingsError) -> SettingsError {
        if let Some(near_miss) = self.near_misses().next() {
            error.0.problem.cause += &format!(". See also {near_miss}");
        }
        error
    }

    fn near_misses(&self) -> impl Iterator<Item = Problem> {
        let unknown = self.iter().filter(|(key, _)| !keys::is_relevant(key));
        unknown.filter_map(|(key, property)| self.misspelt(key, property))
    }

    /// Whether they hold credentials, even if `security.protocol` uses no login.
    pub fn has_login(&self) -> bool {
        self.latest(LOGIN_KEYS).is_some()
    }

    /// A stray piece of a password also parses as a key, so only one close to a real key is shown.
    fn misspelt(&self, key: &str, property: &Property) -> Option<Problem> {
        let source = property.place.strip_suffix(&format!(" ({key})")).unwrap_or(&property.place);
        if matches!(key, "username" | "password") && property.value().starts_with(['"', '\'']) {
            return Some(Problem::new(
                source,
                "it is ignored, though it looks like a part of sasl.jaas.config",
                "End the line before it with a backslash, with no space after that",
            ));
        }
        // If the right key is set too, this one is probably meant for another program.
        let meant = likely_key(key).filter(|meant| self.even_if_empty(meant).is_none())?;
        let place = if property.value().is_empty() { source } else { &property.place };
        let cause = format!("this key is unknown and ignored; it may be meant as {meant}");
        Some(Problem::new(place, cause, format!("Spell it {meant}")))
    }

    /// Settings that `security.protocol` leaves unused. As in the user's own client, they never change the protocol.
    fn unused(&self, protocol: SecurityProtocol) -> Option<Problem> {
        let chosen = self.get("security.protocol");
        let overridden =
            |property: &Property| property.from_file && chosen.is_some_and(|p| !p.from_file);
        let idle = |keys: &[&str], used: bool| {
            let (_, property) = self.latest(keys)?;
            (!used && !overridden(property)).then_some(property)
        };
        let login = idle(LOGIN_KEYS, protocol.sasl);
        // The JVM's trust store serves other connections too.
        let store = idle(&[keys::TRUST, keys::CLIENT_KEY].concat(), protocol.tls)
            .filter(|it| !it.place.starts_with("-D"));
        let fitting = SecurityProtocol {
            sasl: protocol.sasl || login.is_some(),
            tls: protocol.tls || store.is_some(),
        };
        let why = match chosen {
            Some(_) => format!("security.protocol is {protocol}"),
            None => "security.protocol is not set, which means PLAINTEXT".into(),
        };
        let or_tls = if fitting.tls { "" } else { " or SASL_SSL" };
        Some(Problem::new(
            &login.or(store)?.place,
            format!("it is ignored, because {why}"),
            format!("Set security.protocol to {fitting}{or_tls}, or remove this setting"),
        ))
    }
}

fn likely_key(key: &str) -> Option<&'static str> {
    const MAX_TYPOS: usize = 2;
    let key = key.to_lowercase().replace(['_', '-'], ".");
    let key = PREFIXES.iter().find_map(|prefix| key.strip_prefix(prefix)).unwrap_or(&key);
    let by_meaning = match key {
        "sasl.user" | "sasl.plain.username" | "sasl.scram.username" => Some("sasl.username"),
        "sasl.plain.password" | "sasl.scram.password" => Some("sasl.password"),
        "ssl.cafile" | "ssl.ca.file" => Some("ssl.ca.location"),
        "ssl.certfile" | "ssl.cert.location" => Some("ssl.certificate.location"),
        "ssl.keyfile" | "ssl.key.file" => Some("ssl.key.location"),
        "ssl.truststore" | "ssl.truststore.path" => Some("ssl.truststore.location"),
        "ssl.keystore" | "ssl.keystore.path" => Some("ssl.keystore.location"),
        _ => None,
    };
    let by_spelling = keys::all()
        .filter(|known| known.len().abs_diff(key.len()) <= MAX_TYPOS)
        .map(|known| (strsim::osa_distance(key, known), known))
        .filter(|&(typos, _)| typos <= MAX_TYPOS)
        .min();
    by_meaning.or(by_spelling.map(|(_, known)| known))
}
