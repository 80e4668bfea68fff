//! What history adds to a row.

use std::time::Duration;

use super::{Health, Rates, Trend};
use crate::analysis::{Coverage, GroupReport, PartitionReport, Status};

#[derive(Clone, Copy, Debug)]
pub(crate) struct Motion {
    pub health: Health,
    pub produce_rate: Option<f64>,
    pub consume_rate: Option<f64>,
    pub eta: Option<Duration>,
}

impl Motion {
    pub fn of(group: GroupReport<'_>, trend: Option<Trend<'_>>) -> Self {
        // What could not be read may be in any state, so it rules out good news and any sum.
        let is_whole = group.coverage() <= Coverage::Unverified
            && group.partitions().all(|row| row.status != Status::BeyondLogEnd);
        let health = trend.map_or(Health::Unknown, |trend| trend.health());
        let health = if is_whole { health } else { health.max(Health::Unknown) };
        let rates: Option<Rates> = trend.filter(|_| is_whole).and_then(|trend| trend.rates());
        Self {
            health,
            produce_rate: rates.map(|rates| rates.produce),
            consume_rate: rates.filter(|_| group.lag().is_some()).map(|rates| rates.consume),
            eta: trend
                .filter(|_| health == Health::CatchingUp)
                .and_then(|trend| trend.time_to_catch_up()),
        }
    }
}

/// Offsets a second on some partitions together. Unknown unless history has seen each of them twice.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Flow {
    pub produce_rate: Option<f64>,
    pub consume_rate: Option<f64>,
}

impl Flow {
    pub fn of(rows: &[PartitionReport<'_>], trend: Option<Trend<'_>>) -> Self {
        let rates: Option<Rates> = trend
            .filter(|_| !rows.is_empty())
            .and_then(|trend| rows.iter().map(|row| trend.rates_on(row)).sum());
        let has_commit = rows.iter().any(|row| row.lag.is_some());
        Self {
            produce_rate: rates.map(|rates| rates.produce),
            consume_rate: rates.filter(|_| has_commit).map(|rates| rates.consume),
        }
    }
}
