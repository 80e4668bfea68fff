//! The rules file: limits, labels and webhooks by group pattern, in TOML.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::path::Path;
use std::time::Duration;

use serde::de::Error;
use serde::{Deserialize, Deserializer};
use toml::{Spanned, Value};

use super::labels;
use super::toml_file::TomlFile;
use crate::config::{SettingsError, Url, shown_name, shown_path, shown_value};
use crate::findings::Code;
use crate::model::{HiddenUrl, Limits, NamePattern, Rule, closest, listed};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct RulesFile {
    #[serde(default)]
    group: Vec<Table>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
struct Table {
    r#match: Spanned<String>,
    cluster: Option<Spanned<String>>,
    #[serde(default)]
    labels: BTreeMap<Spanned<String>, String>,
    webhook: Option<Spanned<String>>,
    #[serde(default, deserialize_with = "offsets")]
    warn_lag: Option<u64>,
    #[serde(default, deserialize_with = "offsets")]
    crit_lag: Option<u64>,
    #[serde(default, deserialize_with = "duration")]
    warn_age: Option<Duration>,
    #[serde(default, deserialize_with = "duration")]
    crit_age: Option<Duration>,
    #[serde(default, deserialize_with = "duration")]
    stall_after: Option<Duration>,
    #[serde(default, deserialize_with = "offsets")]
    allowed_lag: Option<u64>,
    #[serde(default, deserialize_with = "percent")]
    retention_warn: Option<u8>,
    #[serde(default, deserialize_with = "codes")]
    ignore: Vec<&'static str>,
}

/// A command that does not post needs none of their secrets.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Webhooks {
    Unused,
    #[cfg_attr(not(feature = "serve"), expect(dead_code))]
    Used,
}

/// What a rule leaves out comes from `flags`. `clusters` are those of the config file, if the run names one.
pub(crate) fn read(
    path: &Path,
    flags: &Limits,
    clusters: &[String],
    webhooks: Webhooks,
) -> Result<Vec<Rule>, SettingsError> {
    const FORM: &str = "Write each rule as [[group]], then match = 'PATTERN' and limits named like the flags, with durations and labels in quotes";
    let invalid = |cause: String, fix| SettingsError::invalid(shown_path(path), cause, fix);
    let toml = TomlFile::read(path, "--rules")?;
    let file: RulesFile = toml.parse(FORM)?;
    if file.group.is_empty() {
        // A template that came out empty would otherwise turn every threshold off, and all would look well.
        return Err(invalid("it contains no rule".into(), FORM));
    }
    let mut patterns: Vec<NamePattern> = Vec::new();
    for Table { r#match, .. } in &file.group {
        let pattern = NamePattern::compile_beside(r#match.get_ref(), &patterns);
        patterns.push(pattern.map_err(|error| {
            let place = toml.place_at(r#match.span().start);
            SettingsError::invalid(place, error.to_string(), "Correct the pattern after `match`")
        })?);
    }
    let rules = file.group.into_iter().zip(patterns).zip(1..).map(|((rule, pattern), number)| {
        let cluster = rule.cluster.map(|name| known_cluster(name, clusters, &toml)).transpose()?;
        let webhook_file = rule.webhook.as_ref().and_then(|text| Some(toml.beside(text.get_ref().strip_prefix("${file:")?.strip_suffix('}')?.as_ref())));
        let webhook = rule.webhook.map(|text| webhook(&text, webhooks, &toml)).transpose()?.flatten();
        let labels = labels::checked(rule.labels, &toml)?;
        let own = Limits {
            warn_lag: rule.warn_lag,
            crit_lag: rule.crit_lag,
            warn_age: rule.warn_age,
            crit_age: rule.crit_age,
            stall_after: rule.stall_after,
            allowed_lag: rule.allowed_lag,
            retention_warn_percent: rule.retention_warn,
            ignored: rule.ignore,
        };
        let limits = own.clone().or(flags);
        // A rule may well set a critical threshold below the warning that it inherits.
        match inverted_threshold(&own, &limits) {
            None => Ok(Rule { pattern, cluster, limits, labels, webhook, webhook_file }),
            Some(measure) => Err(SettingsError::invalid(
                format!("{}, rule {number}", shown_path(path)),
                format!("warn-{measure} is above the crit-{measure} that applies, so it could never warn"),
                format!("Lower it, or give the rule a higher crit-{measure}"),
            )),
        }
    });
    rules.collect()
}

/// A rule that silently never applied would turn its thresholds off.
fn known_cluster(
    name: Spanned<String>,
    clusters: &[String],
    toml: &TomlFile,
) -> Result<String, SettingsError> {
    let (place, name) = (toml.place_at(name.span().start), name.into_inner());
    let (cause, fix) = match closest(&name, clusters.iter().map(String::as_str)).first() {
        _ if clusters.contains(&name) => return Ok(name),
        _ if clusters.is_empty() => (
            "this run names no cluster",
            "Pass --cluster NAME, or use rules without `cluster`".into(),
        ),
        Some(near) => ("the config file has none of that name", format!("Did you mean {near}?")),
        None => (
            "the config file has none of that name",
            format!("Its clusters are {}", listed(clusters)),
        ),
    };
    Err(SettingsError::invalid(
        place,
        format!("the rule is for cluster {}, but {cause}", shown_name(&name)),
        fix,
    ))
}

fn webhook(
    text: &Spanned<String>,
    webhooks: Webhooks,
    toml: &TomlFile,
) -> Result<Option<HiddenUrl>, SettingsError> {
    let invalid = |cause, fix| SettingsError::invalid(toml.place_at(text.span().start), cause, fix);
    if !["${env:", "${file:"].iter().any(|start| text.get_ref().starts_with(start)) {
        return Err(invalid(
            "a webhook's URL is a secret, so it cannot stand in the rules",
            "Write webhook = \"${env:NAME}\" or \"${file:PATH}\"",
        ));
    }
    if webhooks == Webhooks::Unused {
        return Ok(None);
    }
    let url = Url::parse(toml.secret(text)?.expose());
    Ok(Some(
        url.map_err(|cause| invalid(cause, "Put https://HOST/PATH where the reference leads"))?
            .hidden(),
    ))
}

/// `lag` or `age`, if the warning threshold of `warning` is above the critical one of `critical`.
pub(super) fn inverted_threshold(warning: &Limits, critical: &Limits) -> Option<&'static str> {
    if critical.crit_lag.is_some() && warning.warn_lag > critical.crit_lag {
        Some("lag")
    } else if critical.crit_age.is_some() && warning.warn_age > critical.crit_age {
        Some("age")
    } else {
        None
    }
}

/// A value is read as the flag of its name would read it, whether or not it is in quotes.
fn as_flag<'de, D: Deserializer<'de>, T, E: Display>(
    input: D,
    parse: impl Fn(&str) -> Result<T, E>,
) -> Result<Option<T>, D::Error> {
    let text = match Value::deserialize(input)? {
        Value::String(text) => text,
        Value::Integer(number) => number.to_string(),
        Value::Float(number) => format!("{number:?}"),
        other => other.type_str().to_owned(),
    };
    parse(&text).map(Some).map_err(|why| {
        D::Error::custom(format!("invalid value '{}': {why}", shown_value(&text, [])))
    })
}

fn offsets<'de, D: Deserializer<'de>>(input: D) -> Result<Option<u64>, D::Error> {
    as_flag(input, super::values::count)
}

fn duration<'de, D: Deserializer<'de>>(input: D) -> Result<Option<Duration>, D::Error> {
    as_flag(input, super::values::positive_duration)
}

fn percent<'de, D: Deserializer<'de>>(input: D) -> Result<Option<u8>, D::Error> {
    as_flag(input, super::values::percent)
}

fn codes<'de, D: Deserializer<'de>>(input: D) -> Result<Vec<&'static str>, D::Error> {
    let known = || Code::ALL.iter().map(|code| code.as_str());
    let code = |name: String| match name.parse::<Code>() {
        // Dropping the finding for some groups would leave the coverage unverified, and unexplained.
        Ok(Code::GroupsMayBeHidden | Code::TopicsMayBeHidden) => {
            Err(format!("{name} applies to the whole run, so pass --ignore {name}"))
        }
        Ok(code) => Ok(code.as_str()),
        Err(why) => Err(format!("`{}`: {why}", shown_value(&name, known()))),
    };
    let names = Vec::<String>::deserialize(input)?;
    names.into_iter().map(|name| code(name).map_err(D::Error::custom)).collect()
}
