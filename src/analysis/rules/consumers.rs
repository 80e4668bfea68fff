//! What the consumers are doing, judged by their history.

use std::collections::BTreeSet;

use super::wording::{self, partition, verb};
use crate::analysis::time::{Health, Rates, Trend};
use crate::analysis::{GroupReport, Report};
use crate::findings::{Code, Finding, Severity};
use crate::model::{
    GroupType, PartitionHistory, counted, human_duration, listed, named, per_second,
};

/// A rate has changed if it is this many times, or this fraction of, what it was.
const CHANGE: f64 = 1.3;
const MARKER: &str = "So small a lag may be only a transaction marker, which is never delivered; --read-batches tells, and --allowed-lag 2 exempts it";

type Tracked<'a> = (&'a str, i32, &'a PartitionHistory);

pub(super) fn findings(report: &Report) -> Vec<Finding> {
    let mut findings = Vec::new();
    for (group, trend) in report.groups().filter_map(|group| Some((group, report.trend(group)?))) {
        let partitions = Vec::from_iter(trend.partitions());
        let history = GroupPast { group, trend, partitions: &partitions };
        let all = [
            history.stopped(),
            history.stalled(),
            history.falling_behind(),
            history.rewound(),
            history.rebalancing(),
            history.skipped(),
        ];
        findings.extend(all.into_iter().flatten());
    }
    findings.extend(without_members(report));
    findings
}

struct GroupPast<'a> {
    group: GroupReport<'a>,
    trend: Trend<'a>,
    partitions: &'a [(&'a str, i32, PartitionHistory)],
}

impl<'a> GroupPast<'a> {
    fn those(&self, wanted: impl Fn(&PartitionHistory) -> bool) -> Option<Vec<Tracked<'a>>> {
        let all = self.partitions.iter().map(|(topic, number, past)| (*topic, *number, past));
        Some(Vec::from_iter(all.filter(|(.., past)| wanted(past))))
            .filter(|found| !found.is_empty())
    }

    fn with_health(&self, health: Health) -> Option<Vec<Tracked<'a>>> {
        self.those(|past| self.trend.health_of(past) == Some(health))
    }

    fn finding(&self, code: Code, partitions: &[Tracked<'_>], predicate: String) -> Finding {
        Finding::new(code, format!("group {} {predicate}", self.group.name()))
            .about_groups([self.group.name()])
            .about_topics(partitions.iter().map(|&(topic, ..)| topic))
    }

    fn waits(&self, partitions: &[Tracked<'a>]) -> Vec<String> {
        let wanted: BTreeSet<_> =
            partitions.iter().map(|&(topic, number, _)| (topic, number)).collect();
        let rows =
            self.group.partitions().filter(|row| wanted.contains(&(row.topic, row.partition)));
        let lines = rows.filter_map(|row| {
            let waited = human_duration(
                self.trend.since(self.trend.partition(row.topic, row.partition)?.waiting_since?),
            );
            let member = row.member.map_or_else(String::new, |member| {
                format!("; it belongs to {}", wording::member(member))
            });
            Some(format!(
                "{}-{} has been at offset {} for {waited}, with a lag of {}{member}",
                row.topic, row.partition, row.committed?, row.lag?
            ))
        });
        lines.collect()
    }

    fn stopped(&self) -> Option<Finding> {
        let partitions = self.with_health(Health::Stopped)?;
        let limit = human_duration(self.trend.stall_after());
        let finding = self.finding(
            Code::NoMembers,
            &partitions,
            format!(
                "has stopped: it has no members, a lag of {}, and no commit in {limit}",
                self.group.total
            ),
        );
        let is_marker_sized = self.may_be_markers(&partitions);
        let finding = finding.with_severity(Severity::Error).seen_all(self.waits(&partitions));
        Some(finding.suspected_if(is_marker_sized).fix_if(is_marker_sized, MARKER).usual_fix())
    }

    fn may_be_markers(&self, partitions: &[Tracked<'_>]) -> bool {
        let checked = self.group.partitions().filter(|row| row.in_markers.is_some());
        let checked: BTreeSet<_> = checked.map(|row| (row.topic, row.partition)).collect();
        partitions.iter().all(|(topic, number, past)| {
            past.marks.last().and_then(|mark| mark.lag()) <= Some(2)
                && !checked.contains(&(*topic, *number))
        })
    }

    fn stalled(&self) -> Option<Finding> {
        let partitions = self.with_health(Health::Stalled)?;
        let limit = human_duration(self.trend.stall_after());
        let is_marker_sized = self.may_be_markers(&partitions);
        let advice = match self.trend.is_alive() {
            _ if is_marker_sized => MARKER,
            true => {
                "Its other partitions move, so look in the consumer's log for a record at that offset that keeps failing"
            }
            false => {
                "No partition moves, so look for what all its consumers wait on, and take a thread dump of one"
            }
        };
        let finding = self.finding(
            Code::Stalled,
            &partitions,
            format!("has not committed on {} for {limit} or more", names(&partitions)),
        );
        Some(finding.seen_all(self.waits(&partitions)).suspected_if(is_marker_sized).fix(advice))
    }

    fn falling_behind(&self) -> Option<Finding> {
        let partitions = self.with_health(Health::FallingBehind)?;
        let rates: Rates =
            partitions.iter().filter_map(|(.., past)| self.trend.rates_of(past)).sum();
        let deficit = per_second(rates.produce - rates.consume);
        let finding = self
            .finding(
                Code::FallingBehind,
                &partitions,
                format!("is falling behind by {deficit} on {}", names(&partitions)),
            )
            .seen(format!(
                "there, {} are produced and {} consumed",
                per_second(rates.produce),
                per_second(rates.consume)
            ))
            .seen_all(self.what_changed(&partitions))
            .fix_all(self.consumers_needed(&partitions, rates));
        Some(finding.usual_fix())
    }

    /// Sets the later half of the samples against the earlier.
    fn what_changed(&self, partitions: &[Tracked<'_>]) -> Option<String> {
        let halves = partitions.iter().map(|(.., past)| {
            let span = self.trend.span_of(past);
            let middle = *span.get(span.len() / 2)?;
            Rates::between(*span.first()?, middle).zip(Rates::between(middle, *span.last()?))
        });
        let (before, after): (Vec<_>, Vec<_>) = halves.collect::<Option<_>>()?;
        let (before, after): (Rates, Rates) = (before.into_iter().sum(), after.into_iter().sum());
        let change = |from, to| format!("from {} to {}", per_second(from), per_second(to));
        let surge = (after.produce > before.produce * CHANGE)
            .then(|| format!("production surged {}", change(before.produce, after.produce)));
        let slowdown = (after.consume * CHANGE < before.consume)
            .then(|| format!("the consumers slowed {}", change(before.consume, after.consume)));
        let changes: Vec<_> = surge.into_iter().chain(slowdown).collect();
        Some(if changes.is_empty() {
            "both rates were steady, so it is short of capacity".into()
        } else {
            changes.join(", and ")
        })
    }

    /// A member that falls behind is working flat out, so its rate is what one member can do.
    fn consumers_needed(&self, partitions: &[Tracked<'_>], behind: Rates) -> Option<String> {
        let is_behind = |topic, number| {
            partitions.iter().any(|&(own, own_number, _)| (own, own_number) == (topic, number))
        };
        let busy: BTreeSet<_> = self
            .group
            .partitions()
            .filter(|row| is_behind(row.topic, row.partition))
            .filter_map(|row| row.member)
            .collect();
        if busy.is_empty() {
            return (behind.consume > 0.0).then(|| {
                format!(
                    "It needs {:.1} times its present throughput on those partitions",
                    behind.produce / behind.consume
                )
            });
        }
        let rates = |row: crate::PartitionReport<'_>| {
            self.trend.rates_of(&self.trend.partition(row.topic, row.partition)?)
        };
        let of_busy: Rates = self
            .group
            .partitions()
            .filter(|row| row.member.is_some_and(|member| busy.contains(&member)))
            .filter_map(rates)
            .sum();
        let capacity =
            Some(of_busy.consume / busy.len() as f64).filter(|&capacity| capacity > 0.0)?;
        let produced: Vec<_> =
            self.group.partitions().filter_map(rates).map(|rates| rates.produce).collect();
        let needed = (produced.iter().sum::<f64>() / capacity).ceil();
        let (members, most) = (self.group.member_count()?, self.group.total.partitions);
        let basis = format!(
            "At {} each, {needed} consumers would keep up; it has {members}",
            per_second(capacity)
        );
        let is_shared = self.group.group_type() == Some(GroupType::Share);
        Some(if is_shared {
            basis
        } else if needed > most as f64 {
            format!(
                "{basis}, and its {} allow no more than {most}: add partitions, or make each consumer faster",
                counted(most, "partition")
            )
        } else if needed <= members as f64 || produced.iter().any(|&rate| rate > capacity) {
            format!(
                "{basis}, but the load is uneven: spread the producers' keys, or make each consumer faster"
            )
        } else {
            format!("{basis}, and its {} allow that many", counted(most, "partition"))
        })
    }

    fn rewound(&self) -> Option<Finding> {
        let partitions = self.with_health(Health::Rewound)?;
        let lines = partitions.iter().filter_map(|(topic, number, past)| {
            let jump = past.rewind?;
            Some(format!(
                "{topic}-{number} went from {} back to {}, seen {} ago",
                jump.from,
                jump.to,
                human_duration(self.trend.since(jump.at))
            ))
        });
        Some(
            self.finding(
                Code::Rewound,
                &partitions,
                format!("went back on {}, and is reading records again", names(&partitions)),
            )
            .seen_all(lines)
            .usual_fix(),
        )
    }

    fn rebalancing(&self) -> Option<Finding> {
        let past = self.trend.past;
        let predicate = match past.rebalancing_since {
            Some(since) if self.trend.is_stuck_rebalancing() => {
                format!("has been rebalancing for {}", human_duration(self.trend.since(since)))
            }
            _ if self.trend.rebalances_repeatedly() => {
                format!(
                    "has rebalanced at least {} times in {}",
                    past.rebalances.len(),
                    human_duration(self.trend.since(*past.rebalances.first()?))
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
        let partitions = self.those(|past| past.skip.is_some())?;
        let skips = || {
            partitions.iter().filter_map(|&(topic, number, past)| Some((topic, number, past.skip?)))
        };
        let sum = |end: fn(crate::model::Jump) -> i64| {
            skips().map(|(.., skip)| u128::from(end(skip).abs_diff(skip.from))).sum::<u128>()
        };
        let (least, most) = (sum(|skip| skip.start), sum(|skip| skip.to));
        let amount = if least == most {
            counted(least, "offset")
        } else {
            format!("between {least} and {most} offsets")
        };
        let lines = skips().map(|(topic, number, skip)| {
            let ago = human_duration(self.trend.since(skip.at));
            format!("{topic}-{number} was at {}, behind the log start of {}, and at {} when next seen, {ago} ago", skip.from, skip.start, skip.to)
        });
        Some(
            self.finding(
                Code::OffsetsSkipped,
                &partitions,
                format!("skipped {amount} of {}", names(&partitions)),
            )
            .seen_all(lines)
            .usual_fix(),
        )
    }
}

fn names(partitions: &[Tracked<'_>]) -> String {
    listed(partitions.iter().map(|&(topic, number, _)| partition(topic, number)))
}

/// Groups with lag and no members, where history does not say whether they run.
fn without_members(report: &Report) -> Option<Finding> {
    let is_undecided = |group: &GroupReport<'_>| match report.trend(*group) {
        Some(trend) => trend.health() == Health::Unknown && !trend.is_alive(),
        None => report.snapshot.query.is_doctor(),
    };
    let idle = report
        .groups()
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
