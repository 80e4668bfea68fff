//! Finding a Kafka client's settings in the file that an application has.
//!
//! `formats` turns the text into settings. A framework's profiles and names are applied to those, and `clients` picks
//! one client among the prefixes that are left.

mod clients;
mod config_data;
mod env_file;
mod formats;
mod imports;
mod placeholders;
mod profiles;
mod quarkus;
mod spring;
mod yaml;

use std::path::Path;

use clients::Clients;
use formats::{Format, Parsed};
use placeholders::{Dialect, Placeholders};

use super::{Properties, Property, keys};
use crate::config::{Environment, Secret, SettingsError, shown_path};
use crate::model::listed;

/// Which client of a file to read, and what its placeholders may refer to.
#[derive(Default)]
pub(crate) struct Wanted<'a> {
    pub prefix: Option<&'a str>,
    /// The consumer, even where the file has a main client besides.
    pub consumer: bool,
    pub environment: Environment,
}

/// One key and value of a file, or a variable that replaces one.
#[derive(Clone)]
struct Setting {
    /// The file and line, or the variable.
    source: String,
    /// As it is written.
    key: String,
    /// With dots between its words, and Kafka's own name at the end if it is a client's key.
    name: String,
    value: Secret,
    /// A program may have made the value, so `${` may be in it by chance, as part of a password.
    is_generated: bool,
}

impl Setting {
    fn new(source: String, key: String, value: Secret) -> Self {
        let name = match key.bytes().any(|byte| byte.is_ascii_lowercase()) {
            true => key.clone(),
            false => dotted(&key),
        };
        Self { source, key, name, value, is_generated: false }
    }

    fn generated(source: String, key: String, value: Secret) -> Self {
        Self { is_generated: true, ..Self::new(source, key, value) }
    }

    fn of_variables(environment: &Environment, prefix: &str) -> Vec<Self> {
        let variables = environment.starting_with(prefix).into_iter();
        let setting = |(name, value): (&String, &Secret)| {
            Self::generated("the environment".into(), name.clone(), value.clone())
        };
        variables.map(setting).collect()
    }

    fn place(&self) -> String {
        format!("{} ({})", self.source, self.key)
    }

    fn text(&self) -> &str {
        self.value.expose().trim()
    }
}

/// Names that many applications use, under Kafka's own.
fn usual_variables(variables: &[Setting]) -> Vec<Setting> {
    let has_jaas = variables.iter().any(|it| it.key.contains("JAAS"));
    let renamed = |it: &Setting| {
        let key = match it.key.as_str() {
            "KAFKA_BROKERS" | "KAFKA_BROKER" => "bootstrap.servers",
            "KAFKA_USERNAME" if !has_jaas => "sasl.username",
            "KAFKA_PASSWORD" if !has_jaas => "sasl.password",
            _ => return None,
        };
        Some(Setting { name: format!("kafka.{key}"), ..it.clone() })
    };
    variables.iter().filter_map(renamed).collect()
}

/// `a.b.c` for `A_B_C`, `a.b-c` and `a[b.c]`.
fn dotted(key: &str) -> String {
    let words = key.split(['.', '_', '-', '[', ']']).filter(|word| !word.is_empty());
    Vec::from_iter(words).join(".").to_lowercase()
}

/// Spring's relaxed binding ignores letter case, dashes and underscores.
fn relaxed(name: &str) -> String {
    name.replace(".[", ".").replace('[', ".").replace(['-', '_', ']'], "").to_lowercase()
}

/// `abc` for `A_B_C`, `a.b-c` and `a.bC`, since a variable's name does not show where the dots go.
fn letters(key: &str) -> String {
    dotted(key).replace('.', "")
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Framework {
    Spring,
    /// Micronaut's files are alike.
    Quarkus,
    None,
}

impl Framework {
    fn of(path: &Path, file: &Parsed, environment: &Environment) -> Self {
        let has = |prefixes: &[&str]| {
            let mut names = file.documents.iter().flatten().map(|it| it.name.as_str());
            names.any(|name| prefixes.iter().any(|prefix| name.starts_with(prefix)))
        };
        let is_application = profiles::is_application_file(path);
        let is_quarkus = has(&["quarkus.", "mp.messaging.", "micronaut.", "%"])
            || is_application && has(&["kafka."]);
        // The files beside it may hold all that there is of Kafka.
        let needs_others = environment.java_setting("spring.profiles.active").is_some()
            || !file.documents.iter().flatten().any(clients::is_of_a_client);
        let suggests_spring = has(&["spring."]) || is_application && needs_others && !is_quarkus;
        if has(&[spring::COMMON])
            || suggests_spring && !has(&["bootstrap.servers", "security.protocol"])
        {
            Self::Spring
        } else if is_quarkus {
            Self::Quarkus
        } else {
            Self::None
        }
    }
}

impl Properties {
    /// Adds the settings of one client from the content of the file at `path`.
    pub fn load(
        &mut self,
        path: &Path,
        bytes: &[u8],
        wanted: &Wanted,
    ) -> Result<(), SettingsError> {
        let file = formats::parse(path, bytes, &mut self.warnings)?;
        let (format, framework) = (file.format, Framework::of(path, &file, &wanted.environment));
        let variables =
            if format == Format::Variables { file.documents.concat() } else { Vec::new() };
        // A file's own variable beats the shell's, unless it refers to that.
        let own = variables.iter().filter(|it| !it.text().contains(&format!("${{{}", it.key)));
        let environment = &wanted.environment.clone().without(own.map(|it| it.key.as_str()));
        let dialect = match (framework, format) {
            (Framework::Spring, Format::Properties | Format::Yaml) => Dialect::Spring,
            _ => Dialect::Other,
        };
        let (mut settings, profiles) = match framework {
            Framework::Spring => {
                config_data::active_settings(path, file, environment, dialect, &mut self.warnings)?
            }
            Framework::Quarkus => {
                quarkus::active_settings(path, file, environment, &mut self.warnings)?
            }
            Framework::None => (file.documents.concat(), Vec::new()),
        };
        let has_placeholders = framework != Framework::None || format != Format::Properties;
        let placeholders = Placeholders::new(&settings, environment, dialect);
        self.variables = variables
            .iter()
            .filter_map(|it| Some((it.key.clone(), placeholders.expand(it.value.expose()).ok()?)))
            .collect();
        settings.splice(..0, usual_variables(&variables));
        match framework {
            Framework::Spring => {
                settings = spring::translate(settings, &placeholders, &mut self.warnings)?
            }
            Framework::Quarkus => quarkus::add_tls_configurations(&mut settings),
            Framework::None => {}
        }
        let clients = Clients::new(&settings, format == Format::Properties);
        let client = clients.choose(path, wanted)?;
        if client.prefix.is_empty() && format == Format::Yaml && !clients.has_any() {
            let fix =
                "Give the file that holds the Kafka client's settings, such as bootstrap.servers";
            return Err(SettingsError::invalid(
                shown_path(path),
                "it is YAML or JSON, and holds no Kafka client",
                fix,
            ));
        }
        for (key, setting) in client.settings {
            let mut property = Property::of_file(setting.place(), setting.value.clone());
            if has_placeholders && keys::is_relevant(&key) {
                match placeholders.value_of(setting) {
                    Ok(value) if framework != Framework::None && key.ends_with(".location") => {
                        property.value = Secret::new(profiles::resource(path, value.expose()));
                    }
                    Ok(value) => property.value = value,
                    // Such as ${random.uuid}. No connection depends on it.
                    Err(_) if keys::DESCRIPTIVE.contains(&key.as_str()) => continue,
                    Err(cause) => property.unresolved = Some(cause),
                }
            }
            self.add(&key, property);
        }
        self.key_prefix = match (framework, format) {
            (Framework::Spring, Format::Properties) => Some("spring.kafka.properties.".into()),
            (Framework::None, Format::Properties) if client.prefix == "consumer." => {
                Some(client.prefix.clone())
            }
            _ => None,
        };
        let kind = match (framework, format) {
            (Framework::Spring, _) => "Spring Boot's settings",
            (Framework::Quarkus, _) => "Quarkus's or Micronaut's settings",
            _ if clients.is_connect_worker() => "a Kafka Connect worker's settings",
            (_, Format::Variables) => "environment variables",
            (_, Format::Yaml) => "YAML",
            (_, Format::Properties) if client.description.is_empty() => return Ok(()),
            (_, Format::Properties) => "properties",
        };
        let profiles =
            (!profiles.is_empty()).then(|| format!("for the profile {}", listed(profiles)));
        let parts =
            [format!("read as {kind}")].into_iter().chain(profiles).chain(client.description);
        self.reading = Some(Vec::from_iter(parts).join("; "));
        Ok(())
    }

    /// A placeholder with no value is an error only in a setting that is used, and that nothing has replaced.
    pub fn refuse_unresolved(&self, is_used: impl Fn(&str) -> bool) -> Result<(), SettingsError> {
        let mut used = self.iter().filter(|(key, _)| is_used(key));
        let fix = "Set that variable as the application has it, or give the whole value with -X";
        used.find_map(|(_, it)| Some(it.invalid(it.unresolved.as_ref()?, fix))).map_or(Ok(()), Err)
    }
}
