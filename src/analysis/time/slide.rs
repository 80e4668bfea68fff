//! Whether one partition keeps falling behind, as a quiet one can without showing in its group's total.

use super::SECOND;
use crate::model::{Level, OffsetSample, PartitionHistory, Slide};

/// This many stretches of this length make ten minutes.
const STRETCH: i64 = 150 * SECOND;
const STRETCHES: i64 = 4;
/// A stretch counts if at least one in so many of its records was added to the lag, and at least this many.
const LEAST_SHARE: i64 = 5;
const LEAST_GROWTH: i64 = 3;

pub(super) fn observe_slide(past: &mut PartitionHistory, sample: OffsetSample, has_moved: bool) {
    let Some(lag) = sample.lag() else { return };
    let now = Level { at: sample.at, lag, end: sample.end };
    past.slide = match past.slide {
        // Time in which it could not be read does not count.
        Some(slide) if past.is_out_of_sight => {
            let unseen = past.marks.last().map_or(0, |last| now.at.saturating_sub(last.at));
            let since = Level { at: slide.since.at.saturating_add(unseen), ..slide.since };
            Some(Slide { since, ..slide })
        }
        slide if !has_moved => slide,
        _ if past.keeps_up => None,
        Some(slide) if now.at.saturating_sub(slide.since.at) < STRETCH => Some(slide),
        Some(Slide { since, stretches }) => {
            let least = (now.end.saturating_sub(since.end) / LEAST_SHARE).max(LEAST_GROWTH);
            let has_grown = now.lag.saturating_sub(since.lag) >= least;
            let stretches = if has_grown { stretches.saturating_add(1) } else { 0 };
            Some(Slide { since: now, stretches })
        }
        None => Some(Slide { since: now, stretches: 0 }),
    };
}

/// The least time for which it has fallen behind, if that is long enough for a page.
pub(super) fn long_slide(past: &PartitionHistory) -> Option<i64> {
    let stretches = past.slide?.stretches;
    (stretches >= STRETCHES).then(|| stretches.saturating_mul(STRETCH))
}
