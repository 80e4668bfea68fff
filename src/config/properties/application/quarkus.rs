//! The profiles and TLS configurations of Quarkus, and the environments of Micronaut.

use std::path::Path;

use super::formats::Parsed;
use super::profiles::{documents_of, items, profile_of};
use super::{Framework, Setting, dotted};
use crate::config::{Environment, SettingsError, shown_name};
use crate::model::SettingsFault;

/// Under `quarkus.tls.NAME.`, and Kafka's name for each.
const TLS_KEYS: [(&str, &str); 11] = [
    ("trust-store.p12.path", "ssl.truststore.location"),
    ("trust-store.jks.path", "ssl.truststore.location"),
    ("trust-store.pem.certs", "ssl.truststore.location"),
    ("trust-store.p12.password", "ssl.truststore.password"),
    ("trust-store.jks.password", "ssl.truststore.password"),
    ("key-store.p12.path", "ssl.keystore.location"),
    ("key-store.jks.path", "ssl.keystore.location"),
    ("key-store.p12.password", "ssl.keystore.password"),
    ("key-store.jks.password", "ssl.keystore.password"),
    (".key", "ssl.key.location"),
    (".cert", "ssl.certificate.location"),
];

/// Weakest first, and the active profiles.
pub(super) fn active_settings(
    path: &Path,
    file: Parsed,
    environment: &Environment,
    warnings: &mut Vec<SettingsFault>,
) -> Result<(Vec<Setting>, Vec<String>), SettingsError> {
    let own_profile = profile_of(path);
    let chosen = ["quarkus.profile", "micronaut.environments"]
        .into_iter()
        .find_map(|name| environment.java_setting(name));
    let mut profiles = chosen.map(|(_, list)| items(list.expose())).unwrap_or_default();
    profiles.extend(own_profile.map(str::to_owned));
    let own = file.documents;
    let is_micronaut = own.iter().flatten().any(|it| it.name.starts_with("micronaut."));
    if profiles.is_empty() && !is_micronaut {
        profiles.push("prod".into());
    }
    let mut all = documents_of(Framework::Quarkus, None, path, &own, warnings)?.concat();
    for profile in &profiles {
        all.extend(documents_of(Framework::Quarkus, Some(profile), path, &own, warnings)?.concat());
    }

    let (profiled, mut settings): (Vec<_>, Vec<_>) =
        all.into_iter().partition(|it| it.name.starts_with('%'));
    settings.extend(profiled.into_iter().filter_map(|setting| {
        let (names, name) = setting.name.strip_prefix('%')?.split_once('.')?;
        let name = name.to_owned();
        items(names).iter().any(|it| profiles.contains(it)).then_some(Setting { name, ..setting })
    }));
    settings.extend(
        ["KAFKA_", "MP_MESSAGING_"]
            .into_iter()
            .flat_map(|it| Setting::of_variables(environment, it)),
    );
    Ok((settings, profiles.iter().map(|name| shown_name(name)).collect()))
}

/// Gives each client the stores of the TLS configuration that it names.
pub(super) fn add_tls_configurations(settings: &mut Vec<Setting>) {
    const MOST: usize = 64;
    let users = settings.iter().filter_map(|it| {
        Some((
            dotted(&it.name).strip_suffix("tls.configuration.name")?.to_owned(),
            format!("quarkus.tls.{}.", it.text()),
        ))
    });
    let mut added = Vec::new();
    for (prefix, configuration) in users.take(MOST) {
        for setting in settings.iter().filter(|it| it.name.starts_with(&configuration)) {
            let key = TLS_KEYS.iter().find(|(ending, _)| setting.name.ends_with(ending));
            added.extend(
                key.map(|(_, key)| Setting { name: format!("{prefix}{key}"), ..setting.clone() }),
            );
        }
    }
    settings.append(&mut added);
}
