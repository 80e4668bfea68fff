//! Lag in time: how old it is, and which way it is going.

mod age;
mod climb;
mod direction;
mod fold;
mod health;
mod offset_samples;
mod progress;
mod rates;
mod rhythm;
mod runs;
mod sample;
mod slide;
mod stall_time;
#[cfg(test)]
mod tests;
mod trend_summary;

use std::time::Duration;

pub(crate) use age::{Age, whole_seconds};
pub(crate) use climb::Climbing;
pub(crate) use fold::{OtherCluster, observe};
pub use health::Health;
pub(crate) use health::Trend;
pub(crate) use rates::OffsetRates;
pub(crate) use rhythm::Rhythm;
pub(crate) use sample::settled_topics;
pub(crate) use stall_time::first_stall_time;
pub use trend_summary::Rates;
pub(crate) use trend_summary::TrendSummary;

const SECOND: i64 = 1000;
const MINUTE: i64 = 60 * SECOND;
const HOUR: i64 = 60 * MINUTE;

/// A negative span is no time at all.
pub(crate) fn duration(millis: i64) -> Duration {
    Duration::from_millis(millis.max(0).unsigned_abs())
}

fn push_bounded<T>(items: &mut Vec<T>, item: T, most: usize) {
    items.push(item);
    items.drain(..items.len().saturating_sub(most));
}

/// The upper one, of an even number.
fn median(values: impl IntoIterator<Item = i64>) -> Option<i64> {
    let mut values = Vec::from_iter(values);
    values.sort_unstable();
    values.get(values.len() / 2).copied()
}
