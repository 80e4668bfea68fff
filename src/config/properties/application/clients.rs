//! The Kafka clients in a file, each under its prefix, and the choice among them.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use super::spring::{BINDER, COMMON, STREAM};
use super::{Setting, Wanted, dotted};
use crate::config::properties::keys;
use crate::config::{SettingsError, shown_name, shown_path};
use crate::model::listed;

/// Other programs have `ssl.*` keys too. Only one of these shows that a prefix is a Kafka client's.
const SIGNS_OF_A_CLIENT: [&str; 5] = [
    "bootstrap.servers",
    "security.protocol",
    "sasl.mechanism",
    "sasl.jaas.config",
    "sasl.username",
];
const SIGNS_OF_A_WORKER: [&str; 3] =
    ["offset.storage.topic", "offset.storage.file.filename", "key.converter"];
/// These add to the keys that have no prefix.
const SECTIONS: [&str; 7] = [
    "consumer.",
    "main.consumer.",
    "producer.",
    "admin.",
    "client.",
    "ksql.streams.",
    "ksql.streams.consumer.",
];
const MOST_CLIENTS: usize = 200;

type Keys<'a> = BTreeMap<&'static str, &'a Setting>;

pub(super) struct Clients<'a> {
    /// Each with its name.
    settings: Vec<(String, &'a Setting)>,
    by_prefix: BTreeMap<String, Keys<'a>>,
    /// The prefix of a Connect worker's own keys.
    worker: Option<String>,
}

pub(super) struct Client<'a> {
    pub prefix: String,
    /// Each with its key, weakest first.
    pub settings: Vec<(String, &'a Setting)>,
    /// Empty for a plain client file.
    pub description: Vec<String>,
}

/// The prefix before Kafka's key, which ends the name.
fn split(name: &str) -> Option<(&str, &'static str)> {
    let splits =
        keys::relevant().filter_map(|key| Some((name.strip_suffix(key)?, keys::canonical(key))));
    splits
        .filter(|(prefix, _)| prefix.is_empty() || prefix.ends_with('.'))
        .min_by_key(|(prefix, _)| prefix.len())
}

pub(super) fn is_of_a_client(setting: &Setting) -> bool {
    split(&dotted(&setting.name)).is_some()
}

impl<'a> Clients<'a> {
    /// With `is_exact`, a key without a prefix counts only as Kafka spells it.
    pub fn new(settings: &'a [Setting], is_exact: bool) -> Self {
        let name_of = |setting: &Setting| match split(&dotted(&setting.name)) {
            Some(("", _)) | None if is_exact => setting.key.clone(),
            _ => dotted(&setting.name),
        };
        let settings = Vec::from_iter(settings.iter().map(|it| (name_of(it), it)));
        let mut by_prefix: BTreeMap<String, Keys> = BTreeMap::new();
        for (name, setting) in &settings {
            if let Some((prefix, key)) =
                split(name).filter(|it| by_prefix.len() < MOST_CLIENTS || it.0.is_empty())
            {
                by_prefix.entry(prefix.into()).or_default().insert(key, setting);
            }
        }
        let worker = settings.iter().find_map(|(name, _)| {
            let prefix = SIGNS_OF_A_WORKER.iter().find_map(|sign| name.strip_suffix(sign))?;
            by_prefix.get(prefix)?.contains_key("bootstrap.servers").then(|| prefix.to_owned())
        });
        Self { settings, by_prefix, worker }
    }

    pub fn is_connect_worker(&self) -> bool {
        self.worker.is_some()
    }

    pub fn has_any(&self) -> bool {
        self.by_prefix.contains_key("")
    }

    fn has(&self, prefix: &str, keys: &[&str]) -> bool {
        self.by_prefix.get(prefix).is_some_and(|own| keys.iter().any(|key| own.contains_key(key)))
    }

    fn is_client(&self, prefix: &str) -> bool {
        self.has(prefix, &SIGNS_OF_A_CLIENT)
            || prefix.starts_with(COMMON) && self.by_prefix.contains_key(prefix)
    }

    fn is_mirror_maker(&self) -> bool {
        self.settings.iter().any(|(name, _)| name == "clusters")
    }

    /// The prefixes whose keys a client gets, weakest first and ending with its own.
    fn lineage(&self, prefix: &str) -> Vec<String> {
        let mut lineage = Vec::new();
        if prefix.is_empty() || SECTIONS.contains(&prefix) || self.is_mirror_maker() {
            lineage.push("");
        }
        let sibling = prefix.strip_suffix("consumer.").map(|parent| format!("{parent}kafka."));
        match prefix {
            "main.consumer." => lineage.push("consumer."),
            "consumer." => lineage.push("client."),
            _ if prefix.starts_with("mp.messaging.") => {
                lineage.extend(["kafka.", "mp.messaging.connector.smallrye.kafka."])
            }
            _ if prefix.starts_with("kafka.consumers.") => lineage.push("kafka.consumers.default."),
            _ if prefix.ends_with(BINDER) => lineage.extend([COMMON, "spring.kafka.consumer."]),
            _ if prefix.starts_with(STREAM) => lineage.extend([
                COMMON,
                "spring.kafka.consumer.",
                BINDER,
                "spring.cloud.stream.kafka.default.consumer.",
            ]),
            _ => lineage.extend(sibling.as_deref()),
        }
        lineage.extend(prefix.match_indices('.').filter_map(|(dot, _)| prefix.get(..=dot)));
        // A parent comes before its children.
        lineage.sort_by_key(|it| (*it == prefix, it.starts_with("kafka.consumers.")));
        lineage.dedup();
        lineage
            .into_iter()
            .filter(|it| *it == prefix || self.by_prefix.contains_key(*it))
            .map(Into::into)
            .collect()
    }

    /// A sink gets only the worker's address. So does REST Proxy's client, where the other keys are its web server's.
    fn inherits(&self, prefix: &str, parent: &str, key: &str) -> bool {
        let is_sink = self.worker.as_deref() == Some(parent) && !prefix.ends_with("admin.");
        let is_rest_proxy = parent.is_empty() && self.is_client("client.");
        prefix == parent
            || key == "bootstrap.servers"
            || key.starts_with("config.providers")
            || !(is_sink || is_rest_proxy)
    }

    fn settings_of(&self, prefix: &str) -> Vec<(String, &'a Setting)> {
        let providers =
            self.settings.iter().filter(|(name, _)| name.starts_with("config.providers"));
        let mut settings = Vec::from_iter(providers.cloned());
        for parent in self.lineage(prefix) {
            for (name, setting) in &self.settings {
                let Some(key) = name.strip_prefix(&parent) else { continue };
                // Another client's key is no misspelling of this one's.
                let is_own =
                    parent.is_empty() || split(name).is_none_or(|(owner, _)| owner == parent);
                if is_own && self.inherits(prefix, &parent, key) {
                    settings.push((key.to_owned(), *setting));
                }
            }
        }
        settings
    }

    /// What decides where and as whom it connects.
    fn connection_of(&self, prefix: &str) -> BTreeMap<&'static str, &'a str> {
        let lineage = self.lineage(prefix);
        let own = lineage.iter().filter_map(|parent| Some((parent, self.by_prefix.get(parent)?)));
        let all = own.flat_map(|(parent, keys)| {
            keys.iter().filter(move |(key, _)| self.inherits(prefix, parent, key))
        });
        all.filter(|(key, _)| keys::is_known(key))
            .map(|(&key, setting)| (key, setting.text()))
            .collect()
    }

    /// The clients that the application may consume with.
    fn candidates(&self) -> Vec<&str> {
        let is_consumer = |it: &str| {
            it.ends_with("consumer.") || it.contains("incoming.") || it.contains("consumers.")
        };
        let is_client = |it: &&str| {
            self.is_client(it)
                || is_consumer(it) && self.lineage(it).iter().any(|it| self.is_client(it))
        };
        let mut all = Vec::from_iter(self.by_prefix.keys().map(String::as_str).filter(is_client));
        let mut prefer = |is_better: &dyn Fn(&str) -> bool| {
            if all.iter().any(|it| is_better(it)) {
                all.retain(|it| is_better(it));
            }
        };
        prefer(&|it| it.starts_with("spring."));
        prefer(&|it| {
            !["producer", "outgoing.", "admin.", "sinks."].iter().any(|word| it.contains(word))
        });
        let parents = BTreeSet::from_iter(
            all.iter().flat_map(|it| self.lineage(it).into_iter().rev().skip(1)),
        );
        all.retain(|it| !parents.contains(*it));
        all
    }

    pub fn choose(&self, path: &Path, wanted: &Wanted) -> Result<Client<'a>, SettingsError> {
        let is_main = self.is_client("") && !self.is_mirror_maker() && !self.is_client("client.");
        let main = self.worker.as_deref().or(is_main.then_some(""));
        let mut chosen = match (wanted.prefix, main) {
            (Some(prefix), _) => vec![self.named(path, prefix)?],
            (None, Some(main)) if wanted.consumer => vec![self.consumer_of(main)],
            (None, Some(main)) => vec![main.to_owned()],
            (None, None) => self.candidates().into_iter().map(Into::into).collect(),
        };
        if BTreeSet::from_iter(chosen.iter().map(|it| self.connection_of(it))).len() > 1 {
            let cause = format!(
                "it holds {} Kafka clients that connect differently: {}",
                chosen.len(),
                shown(&chosen)
            );
            return Err(SettingsError::invalid(
                shown_path(path),
                cause,
                "Choose one with --config-prefix PREFIX",
            ));
        }
        let (is_one, prefix) = (chosen.len() <= 1, chosen.pop().unwrap_or_default());
        let mut settings = self.settings_of(&prefix);
        // A worker's group consumes nothing.
        let has_group = is_one && self.worker.as_ref() != Some(&prefix);
        settings.retain(|(key, _)| has_group || key != "group.id");
        Ok(Client { description: self.describe(&prefix), settings, prefix })
    }

    fn consumer_of(&self, main: &str) -> String {
        let sections = ["main.consumer.", "ksql.streams.consumer.", "consumer."]
            .map(|it| format!("{main}{it}"));
        let is_there = |it: &String| {
            self.by_prefix.contains_key(it)
                || self.worker.is_some() && *it == format!("{main}consumer.")
        };
        sections.into_iter().find(is_there).unwrap_or(main.into())
    }

    fn named(&self, path: &Path, given: &str) -> Result<String, SettingsError> {
        let prefix = Some(dotted(given.trim_end_matches('*')))
            .filter(|it| !it.is_empty())
            .map(|it| it + ".")
            .unwrap_or_default();
        if self.by_prefix.contains_key(&prefix)
            || self.worker.as_ref().is_some_and(|it| self.consumer_of(it) == prefix)
        {
            return Ok(prefix);
        }
        let cause = format!("{} has no Kafka client under that prefix", shown_path(path));
        let known = Vec::from_iter(self.by_prefix.keys().cloned());
        Err(SettingsError::invalid(
            "--config-prefix",
            cause,
            format!("Its prefixes are {}", shown(&known)),
        ))
    }

    fn describe(&self, prefix: &str) -> Vec<String> {
        let mut lineage = self.lineage(prefix);
        lineage.retain(|it| self.by_prefix.contains_key(it));
        let consumer = self.consumer_of(prefix);
        let mut lines = Vec::new();
        match self.worker.as_deref() {
            Some(worker) if worker != prefix && !prefix.ends_with("admin.") => lines.push(format!(
                "the keys under {}, which gets only bootstrap.servers from the worker. A connector can override them", shown_name(prefix)
            )),
            _ if !prefix.is_empty() => lines.push(format!("the keys under {}", shown(&lineage))),
            _ => {}
        }
        if !prefix.ends_with("consumer.")
            && consumer != prefix
            && self.connection_of(&consumer) != self.connection_of(prefix)
        {
            lines.push(format!(
                "its consumers connect differently, with {}*, which `doctor --as-consumer` judges",
                shown_name(&consumer)
            ));
        }
        lines
    }
}

/// All of them, each as `--config-prefix` takes it.
fn shown(prefixes: &[String]) -> String {
    let quoted = Vec::from_iter(prefixes.iter().map(|it| format!("'{}'", shown_name(it))));
    if quoted.is_empty() { listed(quoted) } else { quoted.join(", ") }
}
