//! Lag in time: how old it is, and which way it is going.

mod age;
mod fold;
mod health;
mod motion;
mod rates;
#[cfg(test)]
mod tests;

use std::time::Duration;

pub(crate) use age::Age;
pub(crate) use fold::{OtherCluster, observe, settled_topics};
pub(crate) use health::{Health, Trend, first_stall_time};
pub(crate) use motion::{Flow, Motion};
pub(crate) use rates::Rates;

const SECOND: i64 = 1000;
const MINUTE: i64 = 60 * SECOND;
const HOUR: i64 = 60 * MINUTE;

/// A negative span is no time at all.
pub(crate) fn duration(millis: i64) -> Duration {
    Duration::from_millis(millis.max(0).unsigned_abs())
}
