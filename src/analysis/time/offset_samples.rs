//! Which of a partition's observations are kept, and what they tell of a record's wait.

use super::{MINUTE, SECOND};
use crate::model::{OffsetSample, PartitionHistory};

/// Trends look this far back.
const HORIZON: i64 = 30 * MINUTE;
const MOST_SAMPLES: usize = 10;
/// While a commit stands still, this many samples are kept, this far apart, for the rate of production.
const STILL_SAMPLES: usize = 3;
const STILL_SAMPLE_EVERY: i64 = 30 * SECOND;

pub(super) fn add_sample(marks: &mut Vec<OffsetSample>, sample: OffsetSample) {
    if let [.., before, last] = **marks {
        let is_unchanged =
            [last, sample].iter().all(|later| OffsetSample { at: before.at, ..*later } == before);
        let only_stood_for_now =
            !last.is_trough && last.at.saturating_sub(before.at) < STILL_SAMPLE_EVERY;
        if is_unchanged || only_stood_for_now {
            marks.pop();
        }
    }
    let first_still = marks.iter().rposition(|sample| sample.is_trough).unwrap_or(0) + 1;
    let kept = if sample.is_trough { 0 } else { STILL_SAMPLES - 1 };
    if first_still + kept < marks.len() {
        marks.drain(first_still..marks.len() - kept);
    }
    marks.push(sample);

    // One sample from beyond the horizon stays, so that a long stall keeps its beginning.
    let older = marks.partition_point(|old| sample.at.saturating_sub(old.at) > HORIZON);
    marks.drain(..older.saturating_sub(1));
    if marks.len() > MOST_SAMPLES {
        // Drop the sample that leaves the smallest gap for its age. The oldest and the newest two always stay.
        let gaps = marks.windows(3).take(MOST_SAMPLES - 2).map(|three| match three {
            [before, this, after] => {
                after.at.saturating_sub(before.at).saturating_mul(1000)
                    / sample.at.saturating_sub(this.at).max(1)
            }
            _ => i64::MAX,
        });
        marks.remove(gaps.zip(1..).min().map_or(1, |(_, index)| index));
    }
}

/// The last moment at which the log did not yet hold the first unread record, and the first at which it did.
pub(super) fn arrival_of_first_unread(past: &PartitionHistory) -> Option<(Option<i64>, i64)> {
    let commit = past.marks.last().filter(|latest| latest.share_lag.is_none())?.commit?;
    let held = past.marks.iter().find(|sample| sample.end > commit)?.at;
    let absent = past.marks.iter().rfind(|sample| sample.end <= commit).map(|sample| sample.at);
    Some((absent, past.waiting_since.map_or(held, |since| since.min(held))))
}
