//! Topics and their logs.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::form::{Bounds, BrokerId, Damage, FailureId, Form, Outcome, convert, enums, structs};
use crate::model::{self, TopicConfigs as Configs};

structs! {
    struct Topic {
        name: String,
        partitions: Vec<Partition>,
        partition_count: Outcome<usize>,
        authorized_operations: Option<i32>,
        configs: TopicConfigs,
    } optional {
        uuid: Option<String>,
    }
    struct Partition {
        number: i32,
        log: Outcome<LogOffsets>,
    } optional {
        replicas: Vec<BrokerId>,
        record_times: RecordTimes,
        first_batch_failure: Option<FailureId>,
        tail: Option<Outcome<Tail>>,
    } without { placement }
    struct LogOffsets { start: i64, end: i64, last_stable: LastStable }
    struct Tail { start: i64, aborted_end: Option<i64> }
}

enums! {
    #[serde(untagged)]
    enum LastStable { At(it: i64), Failed { failure: FailureId } }
    enum RecordTime {
        At(it: i64),
        Own(it: i64),
        InBatch(it: i64),
        OutOfOrder { own: Option<i64>, newest_before: i64 },
        Hidden { earliest: Option<i64>, latest: Option<i64> },
        Either { before_gap: i64, after_gap: i64 },
        Unfinished { earliest: Option<i64>, latest: Option<i64>, failure: Option<FailureId> },
        Missing,
    }
}

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct RecordTimes(BTreeMap<i64, RecordTime>);

/// `{}` claims nothing, and so stands for settings that were not asked for.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum TopicConfigs {
    Denied,
    Failed(FailureId),
    Empty,
    #[serde(untagged)]
    Values(BTreeMap<String, String>),
}

convert! {
    impl for RecordTimes as model::RecordTimes {
        of(times) => Self(times.iter().map(|pair| Form::of(&pair)).collect()),
        into_model(Self(times), bounds) => times.into_model(bounds).map(Into::into),
        is_absent(times) => times.0.is_empty(),
    }
    impl for TopicConfigs as Configs {
        of(configs) => match configs {
            Configs::NotAsked => Self::Values(BTreeMap::new()),
            Configs::Denied => Self::Denied,
            Configs::Failed(id) => Self::Failed(Form::of(id)),
            Configs::Read(values) if values.is_empty() => Self::Empty,
            Configs::Read(values) => Self::Values(values.clone()),
        },
        into_model(it, bounds) => Ok(match it {
            Self::Values(values) if values.is_empty() => Configs::NotAsked,
            Self::Denied => Configs::Denied,
            Self::Failed(id) => Configs::Failed(id.into_model(bounds)?),
            Self::Empty => Configs::Read(BTreeMap::new()),
            Self::Values(values) => Configs::Read(values),
        }),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_outcome_has_a_stored_form_of_its_own() {
        let values = [("retention.ms".to_owned(), "5".to_owned())];
        for (text, configs) in [
            ("{}", Configs::NotAsked),
            (r#""denied""#, Configs::Denied),
            (r#"{"failed":3}"#, Configs::Failed(model::FailureId(3))),
            (r#""empty""#, Configs::from_iter([])),
            (r#"{"retention.ms":"5"}"#, Configs::from_iter(values)),
        ] {
            assert_eq!(serde_json::to_string(&TopicConfigs::of(&configs)).unwrap(), text);
            let stored: TopicConfigs = serde_json::from_str(text).unwrap();
            assert_eq!(stored.into_model(&Bounds { topics: 0, failures: 4 }), Ok(configs));
        }
    }
}
