//! What history adds to a group's figures.

use std::time::Duration;

use super::{Health, OffsetRates, Trend};
use crate::analysis::{Coverage, GroupReport, PartitionReport};

#[derive(Clone, Copy, Debug)]
pub(crate) struct TrendSummary {
    pub health: Health,
    /// Whether a commit that can be seen has not moved for too long. Unlike health, it leaves out what has no commit.
    pub is_stalled: Option<bool>,
    pub rates: Rates,
    pub eta: Option<Duration>,
}

impl TrendSummary {
    pub fn of(group: GroupReport<'_>) -> Self {
        let trend = group.trend();
        let of_commits = trend.map_or(Health::Unknown, |trend| trend.health());
        let health = match of_commits {
            // History says nothing of empty partitions that have no commit.
            Health::Unknown if group.exact_lag() == Some(0) => Health::Ok,
            health => health.unless_unmeasured(group.total.lag),
        };
        let is_sampled = group.coverage() <= Coverage::Unverified
            && (group.total.is_plain || group.partitions().all(|row| row.is_sampled()));
        // A sum with a partition left out would be false.
        let has_every_row = is_sampled && group.coverage() == Coverage::Complete;
        let rates = trend.filter(|_| has_every_row).and_then(|trend| trend.rates());
        Self {
            health,
            is_stalled: match of_commits {
                Health::Stalled | Health::Stopped => Some(true),
                Health::Unknown | Health::Rebalancing => (health == Health::Ok).then_some(false),
                _ => is_sampled.then_some(false),
            },
            rates: Rates::at(rates, group.partitions().any(|row| row.committed.is_some())),
            eta: trend
                .filter(|_| health == Health::CatchingUp)
                .and_then(|it| it.time_to_catch_up()),
        }
    }
}

/// Offsets a second on some partitions together. Unknown unless history has seen each of them twice.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct Rates {
    /// How fast the log ends move.
    pub produce_rate: Option<f64>,
    /// How fast the commits move.
    pub consume_rate: Option<f64>,
    /// The time that they were taken over.
    pub span: Option<Duration>,
}

impl Rates {
    pub(in crate::analysis) fn of(rows: &[PartitionReport<'_>], trend: Option<Trend<'_>>) -> Self {
        let rates = trend
            .filter(|_| !rows.is_empty())
            .and_then(|trend| rows.iter().map(|row| trend.rates_on(row)).sum());
        Self::at(rates, rows.iter().any(|row| row.committed.is_some()))
    }

    fn at(rates: Option<OffsetRates>, has_commit: bool) -> Self {
        Self {
            produce_rate: rates.map(|rates| rates.produce),
            consume_rate: rates.filter(|_| has_commit).map(|rates| rates.consume),
            span: rates.map(|rates| rates.span),
        }
    }
}
