//! What the user counts as trouble, for all groups and by pattern.

use std::collections::BTreeMap;
use std::time::Duration;

use super::{HiddenUrl, NamePattern};

/// One marker ends each transaction, and those of two producers can follow each other.
pub(crate) const POSSIBLE_MARKERS: u64 = 2;
/// Where transactions are known to be used, each instance of an application may end one at the same time.
pub(crate) const MOST_MARKERS: u64 = 32;

/// A field that is `None` falls back on the flags, and then on its default.
#[derive(Clone, Debug, Default)]
pub(crate) struct Limits {
    pub warn_lag: Option<u64>,
    pub crit_lag: Option<u64>,
    pub warn_age: Option<Duration>,
    pub crit_age: Option<Duration>,
    pub stall_after: Option<Duration>,
    /// A partition with no more lag than this counts as caught up.
    pub allowed_lag: Option<u64>,
    pub retention_warn_percent: Option<u8>,
    /// Finding codes.
    pub ignored: Vec<&'static str>,
}

impl Limits {
    pub fn allowed_lag(&self) -> u64 {
        self.allowed_lag.unwrap_or(0)
    }

    /// Whether a small lag is assumed to be transaction markers. Setting the allowed lag turns this off.
    pub fn guesses_markers(&self) -> bool {
        self.allowed_lag.is_none()
    }

    /// How much of the retention may be used up before a warning.
    pub fn retention_warn_percent(&self) -> u8 {
        self.retention_warn_percent.unwrap_or(80)
    }

    pub fn retention_warning_after(&self, retention: Duration) -> Duration {
        retention / 100 * self.retention_warn_percent().into()
    }

    pub fn has_threshold(&self) -> bool {
        self.warn_lag.or(self.crit_lag).is_some() || self.has_age_threshold()
    }

    pub fn has_age_threshold(&self) -> bool {
        self.warn_age.or(self.crit_age).is_some()
    }

    /// These, with `fallback`'s where they have none.
    pub fn or(self, fallback: &Self) -> Self {
        Self {
            warn_lag: self.warn_lag.or(fallback.warn_lag),
            crit_lag: self.crit_lag.or(fallback.crit_lag),
            warn_age: self.warn_age.or(fallback.warn_age),
            crit_age: self.crit_age.or(fallback.crit_age),
            stall_after: self.stall_after.or(fallback.stall_after),
            allowed_lag: self.allowed_lag.or(fallback.allowed_lag),
            retention_warn_percent: self.retention_warn_percent.or(fallback.retention_warn_percent),
            ignored: self.ignored,
        }
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Rule {
    pub pattern: NamePattern,
    /// The only cluster that it applies to.
    pub cluster: Option<String>,
    pub limits: Limits,
    pub labels: BTreeMap<String, String>,
    /// It takes the place of `--webhook`. Only `serve` reads it.
    pub webhook: Option<HiddenUrl>,
    /// The file that holds that URL.
    pub webhook_file: Option<std::path::PathBuf>,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Policy {
    pub flags: Limits,
    pub rules: Vec<Rule>,
    /// The cluster's name in the config file.
    pub cluster: Option<String>,
}

impl Policy {
    /// Those that apply to this cluster, each with its number in the file.
    pub fn own_rules(&self) -> impl Iterator<Item = (usize, &Rule)> {
        (1..)
            .zip(&self.rules)
            .filter(|(_, rule)| rule.cluster.is_none() || rule.cluster == self.cluster)
    }

    /// The first rule that matches wins.
    pub fn rule_of(&self, group: &str) -> Option<&Rule> {
        self.own_rules().map(|(_, rule)| rule).find(|rule| rule.pattern.matches(group))
    }

    pub fn of(&self, group: &str) -> &Limits {
        self.rule_of(group).map_or(&self.flags, |rule| &rule.limits)
    }

    pub fn labels_of(&self, group: &str) -> &BTreeMap<String, String> {
        static NONE: BTreeMap<String, String> = BTreeMap::new();
        self.rule_of(group).map_or(&NONE, |rule| &rule.labels)
    }

    pub fn has_age_threshold(&self) -> bool {
        self.flags.has_age_threshold()
            || self.rules.iter().any(|rule| rule.limits.has_age_threshold())
    }
}
