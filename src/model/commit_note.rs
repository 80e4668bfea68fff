//! A commit's leader epoch and Storm metadata.

use std::collections::{BTreeMap, BTreeSet};

use super::{TopicId, listed, named};

/// Kept apart from the rows, and only where there is something to keep, so that rows stay small.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct CommitNote {
    pub topic: TopicId,
    pub partition: i32,
    /// Only where the query asks for it, as nearly every commit has one.
    pub leader_epoch: Option<i32>,
    pub spout: Option<Spout>,
}

impl CommitNote {
    pub fn key(&self) -> (TopicId, i32) {
        (self.topic, self.partition)
    }
}

/// The task of a Storm topology that made a commit.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Spout {
    pub topology: String,
    pub task: i32,
}

impl Spout {
    pub fn of_metadata(metadata: &[u8]) -> Option<Self> {
        // Every commit passes through here, and few are worth parsing.
        metadata.starts_with(b"{").then_some(())?;
        let json: serde_json::Value = serde_json::from_slice(metadata).ok()?;
        let task = json.get("taskId")?.as_i64()?.try_into().ok()?;
        Some(Self { topology: json.get("topologyId")?.as_str()?.into(), task })
    }

    /// `tasks 4 and 5 of Storm topology clicks-1-17`, or `None` for no spouts.
    pub fn in_words<'a>(spouts: impl Iterator<Item = &'a Self>) -> Option<String> {
        let mut topologies = BTreeMap::<&str, BTreeSet<i32>>::new();
        for spout in spouts {
            topologies.entry(&spout.topology).or_default().insert(spout.task);
        }
        let words = |(id, tasks)| format!("{} of Storm topology {id}", named("task", tasks));
        (!topologies.is_empty()).then(|| listed(topologies.into_iter().map(words)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_spouts_metadata_is_taken_for_it() {
        let spout = r#"{"topologyId":"clicks-1-17","taskId":4,"threadName":"Thread-9"}"#;
        assert_eq!(
            Spout::of_metadata(spout.as_bytes()),
            Some(Spout { topology: "clicks-1-17".into(), task: 4 })
        );
        for other in [
            "",
            "AgAAAZt2",
            r#"["topologyId",4]"#,
            r#"{"topologyId":"clicks-1-17"}"#,
            r#"{"topologyId":"clicks-1-17","taskId":"4"}"#,
            r#"{"topologyId":"clicks-1-17","taskId":4"#,
        ] {
            assert_eq!(Spout::of_metadata(other.as_bytes()), None, "{other}");
        }
    }
}
