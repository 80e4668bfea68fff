//! Unread records that retention is about to delete.

use std::collections::BTreeSet;
use std::time::Duration;

use super::groups_not_ignoring;
use super::kafka_tools::Command;
use super::wording::partition_of;
use crate::analysis::time::OffsetRates;
use crate::analysis::{Age, Analysis, GroupReport, PartitionReport, Status, duration, lag};
use crate::findings::{Code, Finding, Fix, Severity};
use crate::model::{
    Ages, Cause, ErrorCode, Failure, Limits, Topic, counted, human_duration, listed, named,
};

pub(super) fn risks(analysis: &Analysis) -> Vec<Finding> {
    let snapshot = &analysis.snapshot;
    let has_times = snapshot.query.needs.ages != Ages::No;
    // There are far fewer topics than rows, and most often these rule out all of them.
    let may_be_at_risk = |topic: &Topic| {
        let has_deleted =
            || topic.partitions.iter().any(|it| it.log.is_ok_and(|log| log.start > 0));
        topic.configs.deletes() != Some(false)
            && ((has_times && topic.configs.retention().is_some())
                || (analysis.history.is_some() && has_deleted()))
    };
    let at_risk: Vec<_> = snapshot.topics.iter().map(may_be_at_risk).collect();
    let mut findings = Vec::new();
    if !at_risk.contains(&true) {
        return findings;
    }
    for group in analysis.groups() {
        let limits = group.limits();
        for (id, rows) in group.group.rows_by_topic() {
            if at_risk.get(id.index()) != Some(&true) {
                continue;
            }
            let rows = rows.iter().map(|row| lag::of(snapshot, row));
            let rows =
                rows.filter(|row| is_unread(row, limits) && !will_be_read(group, row)).collect();
            let unread = Unread { group, topic: snapshot.topic(id), rows, limits };
            findings.extend(unread.near_retention_time().or_else(|| unread.near_moving_start()));
        }
    }
    findings
}

/// Where a failed request may hide a risk. A denial does not count: Describe alone is enough to run lagprobe.
pub(super) fn unchecked(analysis: &Analysis) -> Option<Finding> {
    let snapshot = &analysis.snapshot;
    let has_failed = |topic: &Topic| {
        let mut times = topic.partitions.iter().flat_map(|partition| partition.record_times.iter());
        topic.configs.failure().is_some()
            || (topic.configs.retention().is_some()
                && times.any(|(_, time)| time.failure().is_some()))
    };
    if snapshot.query.needs.ages == Ages::No || !snapshot.topics.iter().any(has_failed) {
        return None;
    }
    let (mut failures, mut groups, mut topics) =
        (BTreeSet::new(), BTreeSet::new(), BTreeSet::new());
    let is_reported =
        |group: &GroupReport<'_>| !analysis.ignores(Code::RetentionRisk, Some(group.name()));
    for group in groups_not_ignoring(analysis, Code::RetentionUnchecked).filter(is_reported) {
        let limits = group.limits();
        let failure = |row: &PartitionReport<'_>| {
            let configs = &snapshot.topic_named(row.topic)?.configs;
            let Some(retention) = configs.retention() else { return configs.failure() };
            // With an upper bound there is either no risk or a `retention-risk`.
            let age = Age::of(snapshot, row);
            let is_open =
                age.at_most.is_none() && age.at_least < limits.retention_warning_after(retention);
            Age::record_time(snapshot, row)?.failure().filter(|_| is_open)
        };
        for row in group.partitions().filter(|row| is_unread(row, limits)) {
            if let Some(failure) = failure(&row) {
                failures.insert(failure);
                groups.insert(group.name());
                topics.insert(row.topic);
            }
        }
    }
    let failures: Vec<_> = failures.into_iter().map(|id| &snapshot.failures[id]).collect();
    let is_unsupported = |failure: &&Failure| {
        matches!(failure.cause, Cause::NoSharedVersion { .. })
            || failure.code() == Some(ErrorCode::UNSUPPORTED_VERSION)
    };
    let summary = format!(
        "it is not known whether retention will soon delete unread records of {} for {}: a request failed",
        listed(&topics),
        named("group", &groups)
    );
    let finding = Finding::new(Code::RetentionUnchecked, summary)
        .about_groups(&groups)
        .about_topics(&topics)
        .with_evidence_all(&failures);
    (!failures.is_empty()).then(|| match failures.iter().all(is_unsupported) {
        true => finding.with_severity(Severity::Note).fix("These brokers do not give topic settings, so look up the retention in the service's own tools"),
        false => finding.usual_fix(),
    })
}

fn is_unread(row: &PartitionReport<'_>, limits: &Limits) -> bool {
    row.status == Status::Ok && row.lag_without_markers() > Some(limits.allowed_lag())
}

/// Whether history shows that nothing waits there for longer than until the next commit.
fn will_be_read(group: GroupReport<'_>, row: &PartitionReport<'_>) -> bool {
    let Some(trend) = group.trend() else { return false };
    trend
        .partition(row.topic, row.partition)
        .is_some_and(|past| past.waiting_since.is_none() || trend.keeps_up(&past))
}

/// The partitions of one topic in which one group lags.
struct Unread<'a> {
    group: GroupReport<'a>,
    topic: &'a Topic,
    rows: Vec<PartitionReport<'a>>,
    limits: &'a Limits,
}

impl Unread<'_> {
    /// Kafka deletes a segment when its newest record is past retention, so no record goes before its own time.
    fn near_retention_time(&self) -> Option<Finding> {
        let retention = self.topic.configs.retention()?;
        let threshold = self.limits.retention_warning_after(retention);
        let ages = self.rows.iter().map(|row| (row.partition, Age::of(self.group.snapshot(), row)));
        let most = |age: &Age| age.at_most.unwrap_or(age.at_least);
        let old =
            Vec::from_iter(ages.filter(|(_, it)| *it != Age::default() && most(it) >= threshold));
        let oldest = old.iter().map(|(_, age)| most(age)).max()?;
        let remaining = retention.saturating_sub(oldest);
        let left = human_duration(remaining);
        let when = if remaining.as_secs() == 0 {
            "they can be deleted at any moment".into()
        } else if old.iter().any(|(_, age)| age.at_most.is_none()) {
            format!("they can be deleted in {left} or sooner")
        } else if self.topic.configs.retention_bytes().is_some() {
            format!("at least {left} left, unless retention.bytes comes first")
        } else {
            format!("at least {left} left")
        };
        let doubled =
            retention.max(oldest).as_secs().div_ceil(3600).max(1).saturating_mul(2 * 3_600_000);
        let (topic, longer) = (&self.topic.name, human_duration(Duration::from_millis(doubled)));
        let lines = old
            .iter()
            .map(|(number, age)| format!("{topic}-{number}: the first unread record is {age} old"));
        let raise =
            format!("Raise retention to {longer} while the group catches up, if the disks allow");
        let finding = self
            .finding(&when)
            .suspected_if(old.iter().all(|(_, age)| age.at_least < threshold))
            .with_evidence(format!(
                "{topic} keeps records for {} (retention.ms)",
                human_duration(retention)
            ))
            .with_evidence_all(lines)
            .fix(self.alter("retention.ms", doubled).fix(raise));
        Some(finding.usual_fix())
    }

    /// This needs no rights on the topic's settings, and also sees retention by size.
    fn near_moving_start(&self) -> Option<Finding> {
        let trend = self.group.trend()?;
        // Kafka Streams deletes a repartition topic's records itself, once it has read them.
        if self.topic.name.ends_with("-repartition") {
            return None;
        }
        let oldest_percent = 100u8.saturating_sub(self.limits.retention_warn_percent());
        let chased = self.rows.iter().filter_map(|row| {
            let margin = row.committed?.abs_diff(row.log_start?);
            if u128::from(margin) * 100 > u128::from(row.log_size()?) * u128::from(oldest_percent) {
                return None;
            }
            let marks = trend.partition(row.topic, row.partition)?.marks;
            let (first, last) = (*marks.first()?, *marks.last()?);
            let span = duration(last.at.saturating_sub(first.at));
            let deleted = last.start.saturating_sub(first.start) as f64 / span.as_secs_f64();
            let gain = deleted - OffsetRates::between(first, last)?.consume;
            let follows_commit = marks.iter().any(|sample| sample.commit == Some(last.start));
            if gain <= 0.0 || follows_commit {
                return None;
            }
            let left = Duration::try_from_secs_f64(margin as f64 / gain).ok()?;
            let (name, span, margin) = (partition_of(row), human_duration(span), counted(margin, "offset"));
            let (from, to) = (first.start, last.start);
            Some((left, format!("{name}: the log start went from {from} to {to} in {span}, and is {margin} behind the commit")))
        });
        let (times, lines): (Vec<_>, Vec<_>) = chased.unzip();
        let finding = self
            .finding(&format!("the next deleted segment may hold them, and at this pace the log start reaches them in about {}", human_duration(*times.iter().min()?)))
            .suspected()
            .with_evidence_all(lines)
            .fix(self.raise_whatever_deletes());
        Some(finding.usual_fix())
    }

    /// Without the present value, a command with a figure in it might lower retention.
    fn raise_whatever_deletes(&self) -> Fix {
        match self.topic.configs.retention_bytes() {
            Some(bytes @ 1..) => self
                .alter("retention.bytes", bytes.saturating_mul(2))
                .fix(format!("Double retention.bytes from {bytes} while the group catches up, if the disks allow")),
            _ => self.configs_tool().flag("--describe").flag("--all").fix(
                "See whether retention.ms or retention.bytes is the limit, and raise it with --alter --add-config in place of --describe --all",
            ),
        }
    }

    fn alter(&self, key: &str, value: impl std::fmt::Display) -> Command {
        self.configs_tool().flag("--alter").option("--add-config", &format!("{key}={value}"))
    }

    fn configs_tool(&self) -> Command {
        Command::new("kafka-configs.sh", self.group.snapshot())
            .option("--entity-type", "topics")
            .option("--entity-name", &self.topic.name)
    }

    fn finding(&self, when: &str) -> Finding {
        let (group, topic) = (self.group.name(), self.topic.name.as_str());
        let summary = format!(
            "retention will soon delete records of {topic} that group {group} has not read: {when}"
        );
        Finding::new(Code::RetentionRisk, summary).about_groups([group]).about_topics([topic])
    }
}
