//! Work that is spread badly over a group's partitions or members.

use std::collections::BTreeSet;

use super::wording::{self, group_finding, partition_of};
use crate::analysis::{Analysis, Coverage, GroupReport, Health, PartitionReport};
use crate::findings::{Code, Finding};
use crate::model::{GroupType, counted, listed, per_second};

/// A partition is skewed with at least this lag, most of its topic's, and this many times the median of the others.
const SKEW_LAG: u64 = 1000;
const SKEW_TIMES: u64 = 10;
/// A partition is hot if it receives more than this many times the median of the others.
const HOT_TIMES: f64 = 2.0;

pub(super) fn findings(analysis: &Analysis) -> impl Iterator<Item = Finding> {
    let is_wanted = analysis.snapshot.query.needs.diagnosis || analysis.history.is_some();
    let groups = analysis.groups().filter(move |_| is_wanted);
    groups.flat_map(|group| skews(group).into_iter().chain(idle_members(group)))
}

fn skews(group: GroupReport<'_>) -> Vec<Finding> {
    if group.lag().is_some_and(|lag| lag < SKEW_LAG) {
        return Vec::new();
    }
    let rows: Vec<_> = group.partitions().filter(|row| row.lag.is_some()).collect();
    let topics = rows.chunk_by(|a, b| a.topic == b.topic);
    topics.filter_map(|rows| skew(group, rows)).collect()
}

/// `rows` are those of one topic that have a lag.
fn skew(group: GroupReport<'_>, rows: &[PartitionReport<'_>]) -> Option<Finding> {
    let worst = rows.iter().max_by_key(|row| row.lag)?;
    let lag = worst.lag? - worst.held_by_transaction().unwrap_or(0);
    let others =
        rows.iter().filter(|row| row.partition != worst.partition).filter_map(|row| row.lag);
    if lag < SKEW_LAG || lag <= others.clone().fold(0, u64::saturating_add) {
        return None;
    }
    let mut others: Vec<_> = others.collect();
    others.sort_unstable();
    let median = *others.get(others.len() / 2)?;
    if lag / SKEW_TIMES < median || group.health_of(worst) == Some(Health::Ok) {
        return None;
    }
    let (name, partition) = (group.name(), partition_of(worst));
    let summary = format!("{partition} holds most of the lag of group {name} on that topic");
    let finding = Finding::new(Code::PartitionSkew, summary)
        .about_groups([name])
        .about_topics([worst.topic])
        .with_evidence(match others.len() {
            1 => format!("its lag is {lag}, and that of the other partition is {median}"),
            count => format!("its lag is {lag}, and the median of the other {count} is {median}"),
        })
        .with_evidence_all(
            worst.member.map(|owner| format!("it belongs to {}", wording::member(owner))),
        );
    let Some((own, typical)) = inflow(group, worst, rows) else {
        return Some(finding.usual_fix());
    };
    let advice = if own > typical * HOT_TIMES {
        "It receives far more than its share, so look for a hot key among the producers"
    } else {
        "It receives no more than its share, so look at the consumer that has it"
    };
    let (own, typical) = (per_second(own), per_second(typical));
    Some(
        finding
            .with_evidence(format!("it receives {own}, and the others typically {typical}"))
            .fix(advice),
    )
}

/// The produce rate of one partition and the median of the others', if history saw any records arrive.
fn inflow(
    group: GroupReport<'_>,
    worst: &PartitionReport<'_>,
    rows: &[PartitionReport<'_>],
) -> Option<(f64, f64)> {
    let rate = |row: &PartitionReport<'_>| group.rates_over(&[*row])?.produce_rate;
    let others = rows.iter().filter(|row| row.partition != worst.partition);
    let mut others: Vec<_> = others.filter_map(rate).collect();
    others.sort_by(f64::total_cmp);
    Some((rate(worst)?, *others.get(others.len() / 2)?))
        .filter(|(own, typical)| own + typical > 0.0)
}

fn idle_members(group: GroupReport<'_>) -> Option<Finding> {
    // A Streams member may hold only standby tasks, and with -t a member may be busy on another topic.
    let can_tell = matches!(group.group_type()?, GroupType::Classic | GroupType::Consumer)
        && group.state() == Some("Stable")
        && group.coverage() == Coverage::Complete
        && group.total.partitions > 0
        && group.snapshot().query.selects_every_topic();
    let members = group.member_count().filter(|_| can_tell)?;
    let owners = || group.group.rows.iter().filter_map(|row| row.member);
    let mut busy = BTreeSet::new();
    if owners().any(|owner| busy.insert(owner) && busy.len() == members) {
        return None;
    }
    let idle = group.members().zip(0..).filter(|(_, index)| !busy.contains(index));
    let idle: Vec<_> = idle.map(|(member, _)| member).collect();
    let assigned = (!idle.is_empty()).then(|| owners().count())?;
    let advice = match assigned < members {
        true => "They are standbys. To give them work, add partitions",
        false => {
            "There are enough partitions, so try a partition.assignment.strategy that spreads them, such as CooperativeStickyAssignor"
        }
    };
    let (count, all) = (idle.len(), counted(members, "member"));
    let predicate = format!("gives no partition to {count} of its {all}");
    let finding = group_finding(Code::IdleMembers, group, &predicate)
        .with_evidence(format!("it has {} to assign", counted(assigned, "partition")))
        .with_evidence(format!("idle: {}", listed(idle.into_iter().map(wording::member))));
    Some(finding.fix(advice))
}
