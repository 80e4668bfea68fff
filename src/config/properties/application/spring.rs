//! From the names of Spring Boot and Spring Cloud Stream to Kafka's.

use std::collections::{BTreeMap, HashMap};

use super::placeholders::Placeholders;
use super::{Setting, dotted, letters, relaxed};
use crate::config::properties::keys;
use crate::config::{Secret, SettingsError};
use crate::model::{SettingsFault, SettingsFaultKind};

pub(super) const COMMON: &str = "spring.kafka.";
pub(super) const STREAM: &str = "spring.cloud.stream.kafka.";
pub(super) const BINDER: &str = "spring.cloud.stream.kafka.binder.";
const SECTIONS: [&str; 5] = ["", "consumer.", "producer.", "admin.", "streams."];

/// Under `spring.kafka.` and each of its sections.
const OWN_NAMES: [(&str, &str); 19] = [
    ("bootstrap-servers", "bootstrap.servers"),
    ("security.protocol", "security.protocol"),
    ("client-id", "client.id"),
    ("group-id", "group.id"),
    ("application-id", "group.id"),
    ("auto-offset-reset", "auto.offset.reset"),
    ("isolation-level", "isolation.level"),
    ("ssl.protocol", "ssl.protocol"),
    ("ssl.key-password", "ssl.key.password"),
    ("ssl.key-store-location", "ssl.keystore.location"),
    ("ssl.key-store-password", "ssl.keystore.password"),
    ("ssl.key-store-type", "ssl.keystore.type"),
    ("ssl.key-store-key", "ssl.keystore.key"),
    ("ssl.key-store-certificate-chain", "ssl.keystore.certificate.chain"),
    ("ssl.trust-store-location", "ssl.truststore.location"),
    ("ssl.trust-store-password", "ssl.truststore.password"),
    ("ssl.trust-store-type", "ssl.truststore.type"),
    ("ssl.trust-store-certificates", "ssl.truststore.certificates"),
    ("ssl.bundle", BUNDLE),
];
const BUNDLE: &str = "ssl.bundle";

/// Under `spring.ssl.bundle.jks.NAME.` or `spring.ssl.bundle.pem.NAME.`.
const BUNDLE_NAMES: [(&str, &str); 9] = [
    ("truststore.location", "ssl.truststore.location"),
    ("truststore.certificate", "ssl.truststore.location"),
    ("truststore.password", "ssl.truststore.password"),
    ("keystore.location", "ssl.keystore.location"),
    ("keystore.password", "ssl.keystore.password"),
    ("keystore.certificate", "ssl.certificate.location"),
    ("keystore.private-key", "ssl.key.location"),
    ("keystore.private-key-password", "ssl.key.password"),
    ("key.password", "ssl.key.password"),
];

/// Of two spellings of one client's key, the one of higher rank wins.
struct Spelling {
    text: String,
    prefix: String,
    key: &'static str,
    rank: u8,
}

fn spellings() -> Vec<Spelling> {
    let mut all = Vec::new();
    let mut add = |prefix: &str, text: &str, key, rank| {
        all.push(Spelling { text: format!("{prefix}{text}"), prefix: prefix.into(), key, rank });
    };
    for prefix in SECTIONS.map(|section| format!("{COMMON}{section}")) {
        for (text, key) in OWN_NAMES {
            add(
                &prefix,
                text,
                key,
                if matches!(key, "bootstrap.servers" | "security.protocol") { 3 } else { 1 },
            );
        }
        keys::relevant().for_each(|key| add(&prefix, &format!("properties.{key}"), key, 2));
    }
    add(BINDER, "brokers", "bootstrap.servers", 3);
    for (map, rank) in [("configuration", 1), ("consumer-properties", 2)] {
        keys::relevant().for_each(|key| add(BINDER, &format!("{map}.{key}"), key, rank));
    }
    all
}

/// Spring's settings for Kafka, as `PREFIX.KAFKA-KEY`, weakest first. Those under other names stay as they are.
pub(super) fn translate(
    settings: Vec<Setting>,
    placeholders: &Placeholders<'_>,
    warnings: &mut Vec<SettingsFault>,
) -> Result<Vec<Setting>, SettingsError> {
    let spellings = spellings();
    let by_letters: HashMap<_, _> = spellings.iter().map(|it| (letters(&it.text), it)).collect();
    let without_map: HashMap<_, _> =
        spellings.iter().map(|it| (letters(&format!("{}{}", it.prefix, it.key)), it)).collect();
    let mut ranked = Vec::new();
    for setting in &settings {
        // Each of several binders has a whole environment of its own.
        let (binder, name) = match setting.name.split_once(".environment.") {
            Some((binder, name)) => (format!("{binder}.environment."), name),
            None => (String::new(), &*setting.name),
        };
        let is_variable = setting.key != setting.name;
        match (by_letters.get(&letters(name)), without_map.get(&letters(name))) {
            (Some(Spelling { text, prefix, key, rank }), _)
                if is_variable || relaxed(text) == relaxed(name) =>
            {
                let named = |key, from: &Setting| Setting {
                    name: format!("{binder}{prefix}{key}"),
                    ..from.clone()
                };
                match *key {
                    BUNDLE => {
                        let (before, name) = (ranked.len(), filled_in(setting, placeholders));
                        ranked
                            .extend(bundle(&settings, &name).map(|(key, it)| (4, named(key, it))));
                        if ranked.len() == before && !name.is_empty() {
                            let fix = "Add that bundle's stores under spring.ssl.bundle, or set the variable that names it";
                            return Err(SettingsError::invalid(
                                setting.place(),
                                "no SSL bundle of that name is in the files",
                                fix,
                            ));
                        }
                    }
                    // Spring takes an empty one as not given.
                    "security.protocol" if filled_in(setting, placeholders).is_empty() => {}
                    key => ranked.push((*rank, named(key, setting))),
                }
            }
            (Some(meant), _) | (_, Some(meant)) => warnings.push(SettingsFault::new(
                SettingsFaultKind::UnknownKey,
                setting.place(),
                "Spring Boot has no such key, and ignores it, as lagprobe does",
                format!("Spell it {}", meant.text),
            )),
            _ if name.starts_with(STREAM) && relaxed(name).contains(".consumer.configuration.") => {
                let name = dotted(name).replace(".consumer.configuration.", ".consumer.");
                ranked.push((2, Setting { name, ..setting.clone() }));
            }
            _ if name.starts_with(STREAM) && letters(name).ends_with("defaultbrokerport") => {
                warnings.push(SettingsFault::new(
                    SettingsFaultKind::UnknownKey,
                    setting.place(),
                    "lagprobe does not apply it",
                    "Give each broker's port, or pass -b",
                ))
            }
            // A key of Kafka's with no prefix can only feed a placeholder.
            _ if name.starts_with("spring.") || keys::is_relevant(name) => {}
            _ => ranked.push((0, setting.clone())),
        }
    }
    ranked.extend(
        [COMMON, BINDER]
            .into_iter()
            .filter_map(|prefix| Some((0, jaas(&settings, prefix, placeholders)?))),
    );
    ranked.sort_by_key(|&(rank, _)| rank);
    Ok(ranked.into_iter().map(|(_, setting)| setting).collect())
}

/// A placeholder with no value stays, and is reported if the setting is used.
fn filled_in(setting: &Setting, placeholders: &Placeholders<'_>) -> String {
    placeholders.expand(setting.text()).map_or(setting.text().into(), |it| it.expose().clone())
}

fn bundle<'a>(
    settings: &'a [Setting],
    name: &str,
) -> impl Iterator<Item = (&'static str, &'a Setting)> {
    let names = ["jks", "pem"].map(|kind| {
        BUNDLE_NAMES
            .map(|(text, key)| (letters(&format!("spring.ssl.bundle.{kind}.{name}.{text}")), key))
    });
    let by_letters: HashMap<_, _> = names.into_iter().flatten().collect();
    settings.iter().filter_map(move |it| Some((*by_letters.get(&letters(&it.name))?, it)))
}

/// `jaas.login-module` and `jaas.options.*`, as `sasl.jaas.config`.
fn jaas(settings: &[Setting], prefix: &str, placeholders: &Placeholders<'_>) -> Option<Setting> {
    let find = |name: &str| {
        let name = letters(&format!("{prefix}jaas.{name}"));
        settings.iter().rfind(|it| letters(&it.name) == name)
    };
    let start = format!("{prefix}jaas.options.");
    let options: BTreeMap<_, _> =
        settings.iter().filter_map(|it| Some((it.name.strip_prefix(&start)?, it))).collect();
    let is_enabled = prefix == BINDER
        || !filled_in(find("enabled")?, placeholders).eq_ignore_ascii_case("false");
    let first = *options.values().next().filter(|_| is_enabled)?;
    let module =
        find("login-module").map_or("com.sun.security.auth.module.Krb5LoginModule", Setting::text);
    let quoted = options.iter().map(|(name, it)| {
        format!(
            " {name}=\"{}\"",
            filled_in(it, placeholders).replace('\\', r"\\").replace('"', "\\\"")
        )
    });
    let value = Secret::new(format!("{module} required{};", String::from_iter(quoted)));
    Some(Setting {
        source: first.source.clone(),
        key: format!("{prefix}jaas"),
        name: format!("{prefix}sasl.jaas.config"),
        value,
        is_generated: options.values().all(|it| placeholders.value_of(it).is_ok()),
    })
}
