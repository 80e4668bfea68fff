//! Why a group falls behind, and what it would take to keep up.

use std::collections::BTreeSet;

use super::wording::verb;
use crate::analysis::time::OffsetRates;
use crate::analysis::{GroupReport, Trend};
use crate::model::{GroupType, PartitionHistory, counted, per_second};

/// A rate has changed if it is this many times, or this fraction of, what it was.
const CHANGE: f64 = 1.3;

/// Compares the later half of the time in which lag grew with the earlier half.
pub(super) fn what_changed<'a>(
    partitions: impl Iterator<Item = &'a PartitionHistory>,
) -> Option<String> {
    let halves = partitions.map(OffsetRates::halves);
    let (before, after): (Vec<_>, Vec<_>) = halves.collect::<Option<_>>()?;
    let (before, after): (OffsetRates, OffsetRates) =
        (before.into_iter().sum(), after.into_iter().sum());
    let change = |from, to| format!("from {} to {}", per_second(from), per_second(to));
    let surge = (after.produce > before.produce * CHANGE)
        .then(|| format!("production surged {}", change(before.produce, after.produce)));
    let slowdown = (after.consume * CHANGE < before.consume)
        .then(|| format!("the consumers slowed {}", change(before.consume, after.consume)));
    let changes = surge.into_iter().chain(slowdown).reduce(|a, b| format!("{a}, and {b}"));
    changes.or(Some("both rates were steady, so it is short of capacity".into()))
}

/// For a group whose members are not known. `behind` are the rates where it falls behind.
pub(super) fn throughput_needed(behind: OffsetRates) -> Option<String> {
    let times = (behind.consume > 0.0).then(|| behind.produce / behind.consume)?;
    Some(format!("It needs {times:.1} times its present throughput on those partitions"))
}

/// `busy` are the ids of the members that fall behind. They work at full speed, so their rate is what one member can do.
pub(super) fn consumers_needed(
    group: GroupReport<'_>,
    trend: Trend<'_>,
    busy: &BTreeSet<&str>,
) -> Option<String> {
    let rates = group.partitions().filter_map(|row| Some((row.member, trend.rates_on(&row)?)));
    let rates: Vec<_> = rates.collect();
    let of_busy = rates.iter().filter(|(member, _)| member.is_some_and(|it| busy.contains(it.id)));
    let capacity = of_busy.map(|(_, rates)| rates.consume).sum::<f64>() / busy.len() as f64;
    let capacity = Some(capacity).filter(|&capacity| capacity > 0.0)?;
    let produced = || rates.iter().map(|(_, rates)| rates.produce);
    let needed = (produced().sum::<f64>() / capacity).ceil();
    let (members, most) = (group.member_count()?, group.total.partitions);
    let (each, room) = (per_second(capacity), counted(most, "partition"));
    let (consumers, allow) = (counted(needed, "consumer"), verb(most, "allows", "allow"));
    let basis = format!("At {each} each, {consumers} would keep up; it has {members}");
    Some(if group.group_type() == Some(GroupType::Share) {
        basis
    } else if needed > most as f64 {
        format!(
            "{basis}, and its {room} {allow} no more than {most}: add partitions, or make each consumer faster"
        )
    } else if needed <= members as f64 || produced().any(|rate| rate > capacity) {
        format!(
            "{basis}, but the load is uneven: spread the producers' keys, or make each consumer faster"
        )
    } else {
        format!("{basis}, and its {room} {allow} that many")
    })
}
