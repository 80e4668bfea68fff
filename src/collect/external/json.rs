//! Offsets in JSON: the plain form, which Spark writes too, and the reply of Kafka Connect.
//!
//! No message quotes the text, since the wrong file may hold secrets.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Display;

use serde_json::Value;

use crate::model::Problem;

const PLAIN_FORM: &str = r#"Give a Spark checkpoint's folder, the reply of Kafka Connect's offsets route, or {"TOPIC": {"PARTITION": OFFSET}} with the next offset to read"#;
const LONGEST_TOPIC: usize = 249;

/// The next offset to read, by topic and partition. A topic that is read may have none yet.
pub(crate) type Offsets = BTreeMap<String, BTreeMap<i32, i64>>;

/// A problem whose place is not known yet.
#[derive(Debug)]
pub(crate) struct Flaw {
    cause: String,
    fix: &'static str,
}

impl Flaw {
    pub fn new(cause: impl Into<String>, fix: &'static str) -> Self {
        Self { cause: cause.into(), fix }
    }

    pub fn half_written() -> Self {
        let fix = "Try again. A program that writes or copies it should use another name, and then rename it";
        Self::new("it is empty or ends too early, so it may be half written", fix)
    }

    pub fn at(self, place: impl Display) -> Problem {
        Problem::new(place, self.cause, self.fix)
    }
}

pub(crate) fn parse(text: &str) -> Result<Offsets, Flaw> {
    if text.starts_with("v1\n") || text.starts_with("v2\n") {
        return Err(Flaw::new(
            "it is one file of a Spark checkpoint, which may be only a plan",
            "Give the checkpoint's folder",
        ));
    }
    let document = value(text)?;
    let mut offsets = Offsets::new();
    match (
        document.get("offsets").and_then(Value::as_array),
        document.get("error_code").and_then(Value::as_u64),
    ) {
        (Some(entries), _) => add_connect(&mut offsets, entries)?,
        (_, Some(code)) => {
            return Err(Flaw::new(
                format!("it is Kafka Connect's error {code}"),
                "Check the connector's name, and fetch it again",
            ));
        }
        _ if is_plain(&document) => {
            add_plain(&mut offsets, &document)?;
            // The parser keeps only the last of two equal keys. In this form, each key has the only colon.
            if text.matches(':').count()
                != offsets.values().map(|partitions| 1 + partitions.len()).sum::<usize>()
            {
                return Err(Flaw::new(
                    "it names a topic or a partition twice",
                    "Give each once, with its lowest offset",
                ));
            }
        }
        _ => return Err(Flaw::new("it is JSON, but in no known form", PLAIN_FORM)),
    }
    let none = || {
        Flaw::new(
            "it holds no offsets",
            "Wait until the job has stored some. Kafka Connect does that once a minute",
        )
    };
    Some(offsets).filter(|it| !it.is_empty()).ok_or_else(none)
}

pub(super) fn value(text: &str) -> Result<Value, Flaw> {
    serde_json::from_str(text).map_err(|error| match error.is_eof() {
        true => Flaw::half_written(),
        false => Flaw::new(
            format!(
                "it is not one JSON document, from line {}, column {}",
                error.line(),
                error.column()
            ),
            PLAIN_FORM,
        ),
    })
}

/// Whether it has the shape of topics and numbered partitions.
pub(super) fn is_plain(document: &Value) -> bool {
    let is_topic = |it: &Value| {
        it.as_object().is_some_and(|it| it.keys().all(|key| key.parse::<i64>().is_ok()))
    };
    document.as_object().is_some_and(|topics| topics.values().all(is_topic))
}

pub(super) fn add_plain(offsets: &mut Offsets, document: &Value) -> Result<(), Flaw> {
    for (topic, partitions) in document.as_object().into_iter().flatten() {
        partitions_of(offsets, topic)?;
        for (number, offset) in partitions.as_object().into_iter().flatten() {
            // A database's JSON often has its large numbers in quotes.
            let whole = offset.as_i64().or_else(|| offset.as_str()?.parse().ok());
            add(offsets, topic, number.parse().ok(), whole)?;
        }
    }
    Ok(())
}

/// MirrorMaker stores the last record that it copied. A sink has a group, whose commits are shown as they are.
fn add_connect(offsets: &mut Offsets, entries: &[Value]) -> Result<(), Flaw> {
    let other = || {
        Flaw::new(
            "it holds the offsets of a connector that does not copy a Kafka topic",
            "Give those of MirrorSourceConnector",
        )
    };
    let mut clusters = BTreeSet::new();
    for entry in entries {
        let field = |name: &str| entry.get("partition")?.get(name);
        let (topic, number, key, step) = match (field("cluster"), field("group")) {
            (Some(_), None) => (field("topic"), field("partition"), "offset", 1),
            _ => (field("kafka_topic"), field("kafka_partition"), "kafka_offset", 0),
        };
        let topic = topic.and_then(Value::as_str).ok_or_else(other)?;
        clusters.insert(field("cluster").and_then(Value::as_str));
        partitions_of(offsets, topic)?;
        if let Some(stored) = entry.get("offset").filter(|it| !it.is_null()) {
            let next = stored.get(key).and_then(|it| it.as_i64()?.checked_add(step));
            add(offsets, topic, number.and_then(Value::as_i64), next)?;
        }
    }
    let fix = "Keep only the entries of the cluster that it copies from now, for example with jq";
    if clusters.len() > 1 {
        Err(Flaw::new("it holds offsets of several source clusters", fix))
    } else {
        Ok(())
    }
}

fn partitions_of<'a>(
    offsets: &'a mut Offsets,
    topic: &str,
) -> Result<&'a mut BTreeMap<i32, i64>, Flaw> {
    let is_allowed = |c: char| c.is_ascii_alphanumeric() || "._-".contains(c);
    match (1..=LONGEST_TOPIC).contains(&topic.len()) && topic.chars().all(is_allowed) {
        true => Ok(offsets.entry(topic.into()).or_default()),
        false => Err(Flaw::new("it holds a name that no Kafka topic can have", PLAIN_FORM)),
    }
}

/// A job that reads a partition twice is as far behind as the slower of the two.
fn add(
    offsets: &mut Offsets,
    topic: &str,
    number: Option<i64>,
    offset: Option<i64>,
) -> Result<(), Flaw> {
    let (Some(number @ 0..), Some(offset @ 0..)) =
        (number.and_then(|it| i32::try_from(it).ok()), offset)
    else {
        return Err(Flaw::new(
            format!("a partition or an offset of {topic} is not a whole number from 0 up"),
            PLAIN_FORM,
        ));
    };
    let known = partitions_of(offsets, topic)?.entry(number).or_insert(offset);
    *known = offset.min(*known);
    Ok(())
}
