//! The settings of a topic that affect lag, or why they are not known.

use std::collections::BTreeMap;
use std::time::Duration;

use super::FailureId;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) enum TopicConfigs {
    #[default]
    NotAsked,
    /// We lack the DescribeConfigs permission.
    Denied,
    Failed(FailureId),
    /// Those of [`Self::KEYS`] that the broker gave, which may be none.
    Read(BTreeMap<String, String>),
}

impl TopicConfigs {
    pub const KEYS: [&str; 3] = ["cleanup.policy", "retention.ms", "retention.bytes"];

    pub fn get(&self, key: &str) -> Option<&String> {
        if let Self::Read(values) = self { values.get(key) } else { None }
    }

    pub fn iter(&self) -> impl Iterator<Item = (&String, &String)> {
        let values = if let Self::Read(values) = self { Some(values) } else { None };
        values.into_iter().flatten()
    }

    /// Whether no value is known, for whatever reason.
    pub fn is_empty(&self) -> bool {
        self.iter().next().is_none()
    }

    pub fn failure(&self) -> Option<FailureId> {
        if let Self::Failed(failure) = self { Some(*failure) } else { None }
    }

    pub fn compacts(&self) -> Option<bool> {
        self.get("cleanup.policy").map(|policy| policy.contains("compact"))
    }

    /// Whether compaction may have removed records from the middle of its logs.
    pub fn may_have_gaps(&self) -> bool {
        self.compacts() != Some(false)
    }

    pub fn deletes(&self) -> Option<bool> {
        self.get("cleanup.policy").map(|policy| policy.contains("delete"))
    }

    /// The size of a partition from which its oldest records are deleted, if there is one.
    pub fn retention_bytes(&self) -> Option<i64> {
        self.get("retention.bytes")?.parse().ok().filter(|&bytes| bytes >= 0)
    }

    /// The age from which records may be deleted, if there is one.
    pub fn retention(&self) -> Option<Duration> {
        let millis = self.get("retention.ms")?.parse().ok()?;
        (self.deletes() == Some(true)).then_some(Duration::from_millis(millis))
    }

    /// Whether the settings say if, and when, records are deleted by time.
    pub fn show_retention(&self) -> bool {
        let has_time = self.get("retention.ms").is_some_and(|time| time.parse::<i64>().is_ok());
        self.deletes().is_some_and(|deletes| !deletes || has_time)
    }
}

impl FromIterator<(String, String)> for TopicConfigs {
    fn from_iter<I: IntoIterator<Item = (String, String)>>(configs: I) -> Self {
        let is_kept = |(key, _): &(String, String)| Self::KEYS.contains(&key.as_str());
        Self::Read(configs.into_iter().filter(is_kept).collect())
    }
}
