//! What the consumers are doing, judged by their history.

use std::collections::BTreeSet;

use super::capacity::{consumers_needed, throughput_needed, what_changed};
use super::wording::{group_finding, partition, partition_of, seconds, verb};
use super::{groups_not_ignoring, stall};
use crate::analysis::time::{Climbing, OffsetRates};
use crate::analysis::{Analysis, GroupReport, Health, PartitionReport, Trend, duration};
use crate::findings::{Code, Finding};
use crate::model::{Jump, PartitionHistory, counted, listed, named, per_second};

pub(super) fn findings(analysis: &Analysis) -> Vec<Finding> {
    let mut findings = Vec::new();
    for past in analysis.groups().filter_map(GroupPast::of) {
        let stuck = past.troubled.iter().filter(|it| it.health >= Some(Health::Stalled));
        let stuck = stuck.map(|it| (it.row, &it.past));
        findings.extend(stall::findings(past.group, past.trend, stuck));
        let all = [past.falling_behind(), past.rewound(), past.rebalancing(), past.skipped()];
        findings.extend(all.into_iter().flatten());
    }
    findings.extend(without_members(analysis));
    findings.extend(may_be_markers(analysis));
    findings
}

struct GroupPast<'a> {
    group: GroupReport<'a>,
    trend: Trend<'a>,
    troubled: Vec<Troubled<'a>>,
}

/// A partition that is unhealthy, or that has skipped records.
struct Troubled<'a> {
    row: PartitionReport<'a>,
    past: PartitionHistory,
    health: Option<Health>,
}

impl<'a> GroupPast<'a> {
    fn of(group: GroupReport<'a>) -> Option<Self> {
        let trend = group.trend()?;
        // A group has the health of its worst partition, so those of a healthy group need no check.
        let is_unhealthy = group.trend_summary()?.health > Health::Unknown;
        let troubled = trend.partitions().filter_map(|(topic, number, past)| {
            let health = is_unhealthy.then(|| trend.health_of(&past)).flatten();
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
        group_finding(code, self.group, &predicate)
            .about_topics(partitions.iter().map(|it| it.row.topic))
    }

    fn since(&self, moment: i64) -> String {
        seconds(self.trend.since(moment))
    }

    fn falling_behind(&self) -> Option<Finding> {
        let climb = self.trend.climbing().or_else(|| self.trend.long_climb());
        // A stall explains the growth of the total.
        let climb =
            climb.filter(|_| self.troubled.iter().all(|it| it.health < Some(Health::Stalled)));
        let has_turned = climb.is_some() && self.trend.climbing().is_none();
        let partitions = self.with_health(Health::FallingBehind).unwrap_or_default();
        let pasts = || partitions.iter().map(|it| &it.past);
        let lately: OffsetRates = pasts().filter_map(|past| self.trend.rates_of(past)).sum();
        let slid_for =
            pasts().filter_map(|past| self.trend.long_slide(past)).max().unwrap_or_default();
        let climb = climb.filter(|_| slid_for.is_zero() || self.trend.long_climb().is_some());
        let on = names(&partitions);
        let (rates, predicate) = match climb {
            Some(Climbing { lasted, from, to, rates: Some(rates), .. }) => {
                let (lasted, growth) = (seconds(duration(lasted)), format!("from {from} to {to}"));
                (rates, format!("has been falling behind for {lasted}: its lag grew {growth}"))
            }
            _ if !slid_for.is_zero() => (
                lately,
                format!("has been falling behind on {on} for {} or more", seconds(slid_for)),
            ),
            _ if lately.produce > lately.consume => {
                let deficit = per_second(lately.produce - lately.consume);
                (lately, format!("is falling behind by {deficit} on {on}"))
            }
            _ => return None,
        };
        let lagging = self.group.partitions().filter(|row| match partitions.is_empty() {
            true => row.lag > Some(0),
            false => self.group.health_of(row) == Some(Health::FallingBehind),
        });
        let busy = BTreeSet::from_iter(lagging.filter_map(|row| Some(row.member?.id)));
        let need = match busy.is_empty() {
            true => throughput_needed(rates),
            false => consumers_needed(self.group, self.trend, &busy),
        };
        let (produced, consumed, span) =
            (per_second(rates.produce), per_second(rates.consume), seconds(rates.span));
        let turned =
            "the lag has begun to fall, and this finding clears if it falls for two minutes";
        let finding = self
            .finding(Code::FallingBehind, &partitions, predicate)
            .with_evidence(format!(
                "over the last {span}, {produced} were produced and {consumed} consumed"
            ))
            .with_evidence_if(has_turned, turned)
            .with_evidence_all(what_changed(pasts()).filter(|_| !partitions.is_empty()));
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
        Some(
            self.finding(Code::Rewound, &partitions, predicate)
                .with_evidence_all(lines)
                .usual_fix(),
        )
    }

    fn rebalancing(&self) -> Option<Finding> {
        let past = self.trend.past;
        let predicate = match past.rebalancing_since {
            Some(since) if self.trend.is_stuck_rebalancing() => {
                format!("has been rebalancing for {}", self.since(since))
            }
            _ if self.trend.rebalances_repeatedly() => {
                let (count, first) = (past.rebalances.len(), *past.rebalances.first()?);
                format!("has rebalanced at least {count} times in {}", self.since(first))
            }
            _ => return None,
        };
        let state = self.group.state().unwrap_or("in an unknown state");
        let state =
            format!("it is {state} now, with {}", counted(self.group.members().count(), "member"));
        Some(self.finding(Code::Rebalancing, &[], predicate).with_evidence(state).usual_fix())
    }

    fn skipped(&self) -> Option<Finding> {
        let partitions = self.those(|it| it.past.skip.is_some())?;
        let skips =
            || partitions.iter().filter_map(|it| Some((partition_of(&it.row), it.past.skip?)));
        let sum = |end: fn(Jump) -> i64| {
            skips().map(|(_, skip)| u128::from(end(skip).abs_diff(skip.from))).sum::<u128>()
        };
        let amount = match (sum(|skip| skip.start), sum(|skip| skip.to)) {
            // A spout reads on while one failed tuple holds its commit back.
            (_, most) if partitions.iter().any(|it| it.row.spout().is_some()) => {
                format!("up to {}", counted(most, "offset"))
            }
            (least, most) if least == most => counted(least, "offset"),
            (least, most) => format!("between {least} and {most} offsets"),
        };
        let predicate = format!("skipped {amount} of {}", names(&partitions));
        let lines = skips().map(|(name, Jump { at, from, to, start })| {
            format!("{name} was at {from}, behind the log start of {start}, and at {to} when next seen, {} ago", self.since(at))
        });
        Some(
            self.finding(Code::OffsetsSkipped, &partitions, predicate)
                .with_evidence_all(lines)
                .usual_fix(),
        )
    }
}

fn names(partitions: &[&Troubled<'_>]) -> String {
    listed(partitions.iter().map(|it| partition_of(&it.row)))
}

/// Groups whose health is unknown because the batches of a small lag were not read.
fn may_be_markers(analysis: &Analysis) -> Option<Finding> {
    let unknown = groups_not_ignoring(analysis, Code::MayBeMarkers)
        .filter(|&group| group.trend_summary().is_some_and(|it| it.health == Health::Unknown));
    let idle = unknown.filter_map(|group| {
        let trend = group.trend()?;
        let is_in_doubt = |past: &PartitionHistory| {
            past.is_idle_unproven() && trend.health_of(past) == Some(Health::Unknown)
        };
        let mut partitions = trend.partitions().filter(|(.., past)| is_in_doubt(past)).peekable();
        partitions.peek()?;
        Some((group.name(), listed(partitions.map(|(topic, number, _)| partition(topic, number)))))
    });
    let idle = Vec::from_iter(idle);
    let groups = || idle.iter().map(|&(name, _)| name);
    let summary = format!(
        "a small lag of {} may be only transaction markers, so it does not count as a stall",
        named("group", groups())
    );
    let lines = idle.iter().map(|(name, on)| {
        format!("{name} is a few offsets behind on {on}, and no record has arrived there")
    });
    let finding =
        Finding::new(Code::MayBeMarkers, summary).about_groups(groups()).with_evidence_all(lines);
    (!idle.is_empty()).then(|| finding.usual_fix())
}

/// Groups with lag and no members, where history does not say whether they run.
fn without_members(analysis: &Analysis) -> Option<Finding> {
    let is_undecided = |group: &GroupReport<'_>| match group.trend() {
        Some(trend) => trend.health() == Health::Unknown && !trend.is_alive(),
        None => analysis.snapshot.query.needs.diagnosis,
    };
    let idle = groups_not_ignoring(analysis, Code::NoMembers)
        .filter(|group| !group.group.is_external())
        .filter(|group| group.member_count() == Some(0) && group.lag_without_markers() > Some(0));
    let groups: Vec<_> = idle.filter(is_undecided).map(|group| group.name()).collect();
    let (who, has) = (named("group", &groups), verb(groups.len(), "has", "have"));
    let spouts = groups.iter().filter_map(|name| {
        Some(format!("{name} was last committed by {}", analysis.group(name)?.spouts()?))
    });
    let finding = Finding::new(Code::NoMembers, format!("{who} {has} lag and no members"))
        .about_groups(&groups)
        .with_evidence(
            "a stopped consumer looks like this, and so does a running Storm or Flink job",
        )
        .with_evidence_all(spouts)
        .fix(match analysis.history {
            Some(_) => {
                "Keep watching for longer than it takes between commits, to see whether they move"
            }
            None => {
                "See whether its commits move: --window, for longer than it takes between commits"
            }
        });
    (!groups.is_empty()).then_some(finding)
}
