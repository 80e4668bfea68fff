//! The findings that concern one group or one topic.

use std::borrow::Cow;

use super::Report;
use crate::analysis::Coverage;
use crate::diagnose::rules::narrowed;
use crate::findings::{Code, Finding, Severity, Step};

impl Report {
    /// What explains its lag comes first. A finding that it shares with others is worded for this group alone.
    pub(crate) fn findings_of_group(&self, name: &str) -> Vec<Cow<'_, Finding>> {
        let group = self.group(name);
        let is_own = |it: &&Finding| {
            self.concerns_group(it, name) && !self.analysis.ignores(it.code, Some(name))
        };
        let own = Vec::from_iter(self.findings().iter().filter(is_own));
        let is_shared = |finding: &Finding| {
            let is_anothers = |topic: &String| !group.is_some_and(|it| narrowed::reads(it, topic));
            finding.groups().len() > 1 || finding.topics().iter().any(is_anothers)
        };
        let mut findings = reworded(own, is_shared, || {
            let mut alone = narrowed::to_group(&self.analysis, name);
            alone.retain(|finding| self.concerns_group(finding, name));
            alone
        });

        let is_short = group.is_none_or(|group| group.coverage() >= Coverage::Partial);
        if is_short && !findings.iter().any(|finding| finding.explains_a_gap()) {
            let causes = self.findings().iter().filter(|finding| {
                may_hide(finding, finding.groups()) && !self.concerns_group(finding, name)
            });
            findings.extend(causes.map(Cow::Borrowed));
        }
        findings.sort_by_key(|finding| relevance(finding));
        findings
    }

    /// A failure that cost several topics is worded for this one alone.
    pub(crate) fn findings_of_topic(&self, name: &str) -> Vec<Cow<'_, Finding>> {
        let is_absent = self.analysis.topic(name).is_none();
        let own = Vec::from_iter(self.findings().iter().filter(|finding| {
            self.concerns_topic(finding, name) || (is_absent && may_hide(finding, finding.topics()))
        }));
        let is_shared = |finding: &Finding| finding.topics().len() > 1 && finding.explains_a_gap();
        reworded(own, is_shared, || narrowed::to_topic(&self.analysis, name))
    }

    /// Whether it names the group, or names no group and a topic of this one.
    pub(crate) fn concerns_group(&self, finding: &Finding, name: &str) -> bool {
        match finding.groups() {
            [] => self
                .group(name)
                .is_some_and(|group| group.topic_names().any(|it| finding.names_topic(it))),
            _ => finding.names_group(name),
        }
    }

    /// Whether it names the topic, or names no topic and a group that reads this one.
    pub(crate) fn concerns_topic(&self, finding: &Finding, name: &str) -> bool {
        match finding.topics() {
            // Topics that may be hidden do not affect one that is visible.
            [] if finding.code == Code::TopicsMayBeHidden => false,
            [] => {
                let mut groups = finding.groups().iter().filter_map(|group| self.group(group));
                groups.any(|group| narrowed::reads(group, name))
            }
            _ => finding.names_topic(name),
        }
    }
}

impl Finding {
    /// Whether it tells why a lag is unknown, or is what it is.
    pub(crate) fn explains_lag(&self) -> bool {
        relevance(self) != Relevance::Aside
    }
}

/// What a finding says about a group's lag. The most relevant sorts first.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Relevance {
    /// It cannot be read, or the consumer has stopped or lost its place.
    Fault,
    /// It gives the group its health.
    Trend,
    /// It accounts for a part of the lag.
    Part,
    /// A consequence of the lag, or a doubt about something else.
    Aside,
}

fn relevance(finding: &Finding) -> Relevance {
    use Code::*;
    match finding.code {
        _ if finding.explains_a_gap() => Relevance::Fault,
        OffsetsSkipped | OffsetsExpiring | RetentionRisk | RetentionUnchecked | AgeUnknown
        | TimestampsOutOfOrder | LastStableUnknown | BatchesUnread | TopicCompacted
        | IdleMembers | LimitReached | MarkerDeleted | GroupsMayBeHidden | TopicsMayBeHidden => {
            Relevance::Aside
        }
        _ if finding.severity == Severity::Error => Relevance::Fault,
        FallingBehind | Rebalancing | Rewound => Relevance::Trend,
        _ => Relevance::Part,
    }
}

/// Whether it may be why a group or topic is missing. `others` are the groups or topics that it names.
///
/// A failed broker may hide more than the finding names.
fn may_hide(finding: &Finding, others: &[String]) -> bool {
    let is_doubt = matches!(finding.code, Code::GroupsMayBeHidden | Code::TopicsMayBeHidden);
    let is_wide = finding.step <= Step::Coordinator && finding.code != Code::GroupNotFound;
    (finding.explains_a_gap() || is_doubt) && (is_wide || others.is_empty())
}

/// Puts the counterpart from `alone` in the place of each shared finding. Where that is in doubt, the shared one stays.
fn reworded<'a>(
    findings: Vec<&'a Finding>,
    is_shared: impl Fn(&Finding) -> bool,
    alone: impl FnOnce() -> Vec<Finding>,
) -> Vec<Cow<'a, Finding>> {
    let alone = std::cell::LazyCell::new(alone);
    let counterpart = |finding: &Finding| {
        let topic = finding.subject.topic.as_deref();
        let mut likes = alone.iter().filter(|other| {
            other.code == finding.code
                && (topic.is_none() || other.subject.topic.as_deref() == topic)
        });
        let only = likes.next().filter(|_| likes.next().is_none())?;
        Some(only.clone().with_severity(finding.severity))
    };
    let best = |finding: &'a Finding| {
        let own = is_shared(finding).then(|| counterpart(finding)).flatten();
        own.map_or(Cow::Borrowed(finding), Cow::Owned)
    };
    findings.into_iter().map(best).collect()
}
