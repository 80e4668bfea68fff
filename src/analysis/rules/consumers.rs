//! What the consumers are doing, judged by their history.

use std::collections::BTreeSet;

use super::capacity::{consumers_needed, throughput_needed, what_changed};
use super::groups_heeding;
use super::wording::{self, partition_of, verb};
use crate::analysis::time::{Health, Rates, Trend};
use crate::analysis::{GroupReport, PartitionReport, Report};
use crate::findings::{Code, Finding, Severity};
use crate::model::{Jump, PartitionHistory, counted, human_duration, listed, named, per_second};

const MARKER: &str = "So small a lag may be only a transaction marker, which is never delivered; --read-batches tells, and --allowed-lag 2 exempts it";

pub(super) fn findings(report: &Report) -> Vec<Finding> {
    let mut findings = Vec::new();
    for past in report.groups().filter_map(|group| GroupPast::of(report, group)) {
        let all = [
            past.stopped(),
            past.stalled(),
            past.falling_behind(),
            past.rewound(),
            past.rebalancing(),
            past.skipped(),
        ];
        findings.extend(all.into_iter().flatten());
    }
    findings.extend(without_members(report));
    findings
}

struct GroupPast<'a> {
    group: GroupReport<'a>,
    trend: Trend<'a>,
    troubled: Vec<Troubled<'a>>,
}

/// A partition that is unwell, or that has skipped records.
struct Troubled<'a> {
    row: PartitionReport<'a>,
    past: PartitionHistory,
    health: Option<Health>,
}

impl<'a> GroupPast<'a> {
    fn of(report: &'a Report, group: GroupReport<'a>) -> Option<Self> {
        let trend = report.trend(group)?;
        // A group has the health of its worst partition, so those of a sound group need no second look.
        let is_unwell = report.motion(group)?.health > Health::Unknown;
        let troubled = trend.partitions().filter_map(|(topic, number, past)| {
            let health = is_unwell.then(|| trend.health_of(&past)).flatten();
            if health <= Some(Health::Unknown) && past.skip.is_none() {
                return None;
            }
            Some(Troubled { row: group.partition(topic, number)?, past, health })
        });
        let troubled = troubled.collect();
        Some(Self { group, trend, troubled })
    }

    fn those(&self, wanted: impl Fn(&Troubled<'a>) -> bool) -> Option<Vec<&Troubled<'a>>> {
        let found: Vec<_> = self.troubled.iter().filter(|it| wanted(it)).collect();
        (!found.is_empty()).then_some(found)
    }

    fn with_health(&self, health: Health) -> Option<Vec<&Troubled<'a>>> {
        self.those(|it| it.health == Some(health))
    }

    fn finding(&self, code: Code, partitions: &[&Troubled<'_>], predicate: String) -> Finding {
        Finding::new(code, format!("group {} {predicate}", self.group.name()))
            .about_groups([self.group.name()])
            .about_topics(partitions.iter().map(|it| it.row.topic))
    }

    fn since(&self, moment: i64) -> String {
        human_duration(self.trend.since(moment))
    }

    fn wait(&self, Troubled { row, past, .. }: &Troubled<'_>) -> Option<String> {
        let (name, commit, lag) = (partition_of(row), row.committed?, row.lag?);
        let waited = self.since(past.waiting_since?);
        let owner = row.member.map(|owner| format!("; it belongs to {}", wording::member(owner)));
        let owner = owner.unwrap_or_default();
        Some(format!("{name} has been at offset {commit} for {waited}, with a lag of {lag}{owner}"))
    }

    fn stopped(&self) -> Option<Finding> {
        let partitions = self.with_health(Health::Stopped)?;
        let (lag, limit) = (self.group.total, human_duration(self.trend.stall_after()));
        let predicate =
            format!("has stopped: it has no members, a lag of {lag}, and no commit in {limit}");
        let is_marker_sized = may_be_markers(&partitions);
        let finding = self
            .finding(Code::NoMembers, &partitions, predicate)
            .with_severity(Severity::Error)
            .suspected_if(is_marker_sized)
            .seen_all(partitions.iter().filter_map(|it| self.wait(it)));
        Some(finding.fix_if(is_marker_sized, MARKER).usual_fix())
    }

    fn stalled(&self) -> Option<Finding> {
        let partitions = self.with_health(Health::Stalled)?;
        let limit = human_duration(self.trend.stall_after());
        let predicate = format!("has not committed on {} for {limit} or more", names(&partitions));
        let is_marker_sized = may_be_markers(&partitions);
        let advice = if is_marker_sized {
            MARKER
        } else if self.trend.is_alive() {
            "Its other partitions move, so look in the consumer's log for a record at that offset that keeps failing"
        } else {
            "No partition moves, so look for what all its consumers wait on, and take a thread dump of one"
        };
        let finding = self
            .finding(Code::Stalled, &partitions, predicate)
            .suspected_if(is_marker_sized)
            .seen_all(partitions.iter().filter_map(|it| self.wait(it)));
        Some(finding.fix(advice))
    }

    fn falling_behind(&self) -> Option<Finding> {
        let partitions = self.with_health(Health::FallingBehind)?;
        let pasts = || partitions.iter().map(|it| &it.past);
        let rates: Rates = pasts().filter_map(|past| self.trend.rates_of(past)).sum();
        let (produced, consumed) = (per_second(rates.produce), per_second(rates.consume));
        let deficit = per_second(rates.produce - rates.consume);
        let predicate = format!("is falling behind by {deficit} on {}", names(&partitions));
        let busy: BTreeSet<_> =
            partitions.iter().filter_map(|it| Some(it.row.member?.id)).collect();
        let need = match busy.is_empty() {
            true => throughput_needed(rates),
            false => consumers_needed(self.group, self.trend, &busy),
        };
        let finding = self
            .finding(Code::FallingBehind, &partitions, predicate)
            .seen(format!("there, {produced} are produced and {consumed} consumed"))
            .seen_all(what_changed(self.trend, pasts()));
        Some(finding.fix_all(need).usual_fix())
    }

    fn rewound(&self) -> Option<Finding> {
        let partitions = self.with_health(Health::Rewound)?;
        let predicate =
            format!("went back on {}, and is reading records again", names(&partitions));
        let lines = partitions.iter().filter_map(|it| {
            let (name, Jump { at, from, to, .. }) = (partition_of(&it.row), it.past.rewind?);
            Some(format!("{name} went from {from} back to {to}, seen {} ago", self.since(at)))
        });
        Some(self.finding(Code::Rewound, &partitions, predicate).seen_all(lines).usual_fix())
    }

    fn rebalancing(&self) -> Option<Finding> {
        let past = self.trend.past;
        let predicate = match past.rebalancing_since {
            Some(since) if self.trend.is_stuck_rebalancing() => {
                format!("has been rebalancing for {}", self.since(since))
            }
            _ if self.trend.rebalances_repeatedly() => {
                format!(
                    "has rebalanced at least {} times in {}",
                    past.rebalances.len(),
                    self.since(*past.rebalances.first()?)
                )
            }
            _ => return None,
        };
        let state = format!(
            "it is {} now, with {}",
            self.group.state().unwrap_or("in an unknown state"),
            counted(self.group.members().count(), "member")
        );
        Some(self.finding(Code::Rebalancing, &[], predicate).seen(state).usual_fix())
    }

    fn skipped(&self) -> Option<Finding> {
        let partitions = self.those(|it| it.past.skip.is_some())?;
        let skips =
            || partitions.iter().filter_map(|it| Some((partition_of(&it.row), it.past.skip?)));
        let sum = |end: fn(Jump) -> i64| {
            skips().map(|(_, skip)| u128::from(end(skip).abs_diff(skip.from))).sum::<u128>()
        };
        let amount = match (sum(|skip| skip.start), sum(|skip| skip.to)) {
            (least, most) if least == most => counted(least, "offset"),
            (least, most) => format!("between {least} and {most} offsets"),
        };
        let predicate = format!("skipped {amount} of {}", names(&partitions));
        let lines = skips().map(|(name, Jump { at, from, to, start })| {
            format!("{name} was at {from}, behind the log start of {start}, and at {to} when next seen, {} ago", self.since(at))
        });
        Some(self.finding(Code::OffsetsSkipped, &partitions, predicate).seen_all(lines).usual_fix())
    }
}

fn names(partitions: &[&Troubled<'_>]) -> String {
    listed(partitions.iter().map(|it| partition_of(&it.row)))
}

/// Whether every lag is tiny, and no batch was read to tell what it holds.
fn may_be_markers(partitions: &[&Troubled<'_>]) -> bool {
    partitions.iter().all(|Troubled { row, past, .. }| {
        past.marks.last().and_then(|mark| mark.lag()) <= Some(2) && row.in_markers.is_none()
    })
}

/// Groups with lag and no members, where history does not say whether they run.
fn without_members(report: &Report) -> Option<Finding> {
    let is_undecided = |group: &GroupReport<'_>| match report.trend(*group) {
        Some(trend) => trend.health() == Health::Unknown && !trend.is_alive(),
        None => report.snapshot.query.is_doctor(),
    };
    let idle = groups_heeding(report, Code::NoMembers)
        .filter(|group| group.member_count() == Some(0) && group.lag_without_markers() > Some(0));
    let groups: Vec<_> = idle.filter(is_undecided).map(|group| group.name()).collect();
    let finding = Finding::new(
        Code::NoMembers,
        format!(
            "{} {} lag and no members",
            named("group", &groups),
            verb(groups.len(), "has", "have")
        ),
    )
    .about_groups(&groups)
    .seen("a stopped consumer looks like this, and so does a running Storm or Flink job")
    .seen_all(groups.iter().filter_map(|name| {
        Some(format!("{name} was last committed by {}", report.group(name)?.spouts()?))
    }))
    .fix(match report.history {
        Some(_) => {
            "Keep watching for longer than it takes between commits, to see whether they move"
        }
        None => "See whether its commits move: --window, for longer than it takes between commits",
    });
    (!groups.is_empty()).then_some(finding)
}
