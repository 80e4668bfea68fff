//! Unread records that retention is about to delete.

use std::time::Duration;

use super::kafka_tools::Command;
use super::wording::partition_of;
use crate::analysis::time::{Age, Rates, duration};
use crate::analysis::{GroupReport, PartitionReport, Report, Status};
use crate::findings::{Code, Finding, Fix};
use crate::model::{Ages, Limits, Topic, counted, human_duration};

pub(super) fn findings(report: &Report) -> Vec<Finding> {
    let mut findings = Vec::new();
    if report.snapshot.query.ages == Ages::No && report.history.is_none() {
        return findings;
    }
    for group in report.groups() {
        let limits = report.options.policy.of(group.name());
        let unread: Vec<_> = group
            .partitions()
            .filter(|row| {
                row.status == Status::Ok && row.lag_without_markers() > Some(limits.allowed_lag())
            })
            .collect();
        for rows in unread.chunk_by(|a, b| a.topic == b.topic) {
            let Some(topic) = rows.first().and_then(|row| report.snapshot.topic_named(row.topic))
            else {
                continue;
            };
            let unread = Unread { report, group, topic, rows, limits };
            if topic.configs.deletes() != Some(false) {
                findings
                    .extend(unread.near_retention_time().or_else(|| unread.near_moving_start()));
            }
        }
    }
    findings
}

/// The partitions of one topic in which one group lags.
struct Unread<'a> {
    report: &'a Report,
    group: GroupReport<'a>,
    topic: &'a Topic,
    rows: &'a [PartitionReport<'a>],
    limits: &'a Limits,
}

impl Unread<'_> {
    /// Kafka deletes a segment when its newest record is past retention, so no record goes before its own time.
    fn near_retention_time(&self) -> Option<Finding> {
        let retention = self.topic.configs.retention()?;
        let threshold = self.limits.retention_warning_after(retention);
        let ages = self.rows.iter().map(|row| (row.partition, Age::of(&self.report.snapshot, row)));
        let old: Vec<_> = ages
            .filter(|(_, age)| {
                *age != Age::default() && age.at_most.unwrap_or(age.at_least) >= threshold
            })
            .collect();
        let oldest = old.iter().map(|(_, age)| age.at_most.unwrap_or(age.at_least)).max()?;
        let when = match retention.saturating_sub(oldest) {
            left if left.as_secs() == 0 => "they can be deleted at any moment".into(),
            left if self.topic.configs.retention_bytes().is_some() => {
                format!(
                    "at least {} left, unless retention.bytes comes first",
                    human_duration(left)
                )
            }
            left => format!("at least {} left", human_duration(left)),
        };
        let doubled = retention.max(oldest).as_secs().div_ceil(3600).saturating_mul(2 * 3_600_000);
        let finding = self
            .finding(&when)
            .suspected_if(old.iter().all(|(_, age)| age.for_alarm() < threshold))
            .seen(format!(
                "{} keeps records for {} (retention.ms)",
                self.topic.name,
                human_duration(retention)
            ))
            .seen_all(old.iter().map(|(number, age)| {
                format!("{}-{number}: the first unread record is {age} old", self.topic.name)
            }))
            .fix(Fix::run(
                format!(
                    "Raise retention to {} while the group catches up, if the disks allow",
                    human_duration(Duration::from_millis(doubled))
                ),
                self.alter(&format!("retention.ms={doubled}")),
            ));
        Some(finding.usual_fix())
    }

    /// This needs no rights on the topic's settings, and also sees retention by size.
    fn near_moving_start(&self) -> Option<Finding> {
        // Kafka Streams deletes a repartition topic's records itself, once it has read them.
        let trend =
            self.report.trend(self.group).filter(|_| !self.topic.name.ends_with("-repartition"))?;
        let chased = self.rows.iter().filter_map(|row| {
            let marks = &trend.partition(row.topic, row.partition)?.marks;
            let (first, last) = (*marks.first()?, *marks.last()?);
            let follows_commit = marks.iter().any(|mark| mark.commit == Some(last.start));
            let (margin, size) = (row.committed?.abs_diff(last.start), row.log_size()?);
            let is_near = u128::from(margin) * 100
                <= u128::from(size)
                    * u128::from(100u8.saturating_sub(self.limits.retention_warn_percent()));
            let span = duration(last.at.saturating_sub(first.at));
            let deleted = Rates {
                consume: last.start.saturating_sub(first.start) as f64 / span.as_secs_f64(),
                produce: Rates::between(first, last)?.consume,
            };
            let left = deleted
                .time_to_clear(margin)
                .filter(|_| is_near && !follows_commit && deleted.consume > deleted.produce)?;
            let line = format!(
                "{}: the log start went from {} to {} in {}, and is {} behind the commit",
                partition_of(row),
                first.start,
                last.start,
                human_duration(span),
                counted(margin, "offset")
            );
            Some((left, line))
        });
        let (times, lines): (Vec<_>, Vec<_>) = chased.unzip();
        let finding = self
            .finding(&format!("the next deleted segment may hold them, and at this pace the log start reaches them in about {}", human_duration(*times.iter().min()?)))
            .suspected()
            .seen_all(lines)
            .fix(self.raise_whatever_deletes());
        Some(finding.usual_fix())
    }

    /// Without the present value, a command with a figure in it might lower retention.
    fn raise_whatever_deletes(&self) -> Fix {
        match self.topic.configs.retention_bytes() {
            Some(bytes @ 1..) => Fix::run(
                format!(
                    "Double retention.bytes from {bytes} while the group catches up, if the disks allow"
                ),
                self.alter(&format!("retention.bytes={}", bytes.saturating_mul(2))),
            ),
            _ => Fix::run(
                "See whether retention.ms or retention.bytes is the limit, and raise it with --alter --add-config in place of --describe --all",
                self.configs_tool().flag("--describe").flag("--all").arguments(),
            ),
        }
    }

    fn alter(&self, setting: &str) -> Vec<String> {
        self.configs_tool().flag("--alter").option("--add-config", setting).arguments()
    }

    fn configs_tool(&self) -> Command {
        Command::new("kafka-configs.sh", &self.report.snapshot)
            .option("--entity-type", "topics")
            .option("--entity-name", &self.topic.name)
    }

    fn finding(&self, when: &str) -> Finding {
        let (group, topic) = (self.group.name(), self.topic.name.as_str());
        Finding::new(
            Code::RetentionRisk,
            format!(
                "retention is close to records of {topic} that group {group} has not read: {when}"
            ),
        )
        .about_groups([group])
        .about_topics([topic])
    }
}
