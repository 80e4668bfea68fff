//! Whether one partition keeps falling behind, as a quiet one can without showing in its group's total.

use super::SECOND;
use crate::model::{Level, OffsetSample, PartitionHistory, Slide};

/// So many stretches of this length make ten minutes.
const STRETCH: i64 = 150 * SECOND;
const STRETCHES: i64 = 4;
/// A stretch counts if at least one in so many of its records was added to the lag, and at least this many.
const LEAST_SHARE: i64 = 5;
const LEAST_GROWTH: i64 = 3;

pub(super) fn observe_slide(past: &mut PartitionHistory, mark: OffsetSample, has_moved: bool) {
    let Some(lag) = mark.lag() else { return };
    let now = Level { at: mark.at, lag, end: mark.end };
    past.slide = match past.slide {
        // Time out of sight does not count.
        Some(slide) if past.is_out_of_sight => {
            let unseen = past.marks.last().map_or(0, |last| now.at.saturating_sub(last.at));
            Some(Slide {
                since: Level { at: slide.since.at.saturating_add(unseen), ..slide.since },
                ..slide
            })
        }
        slide if !has_moved => slide,
        _ if past.keeps_up => None,
        Some(slide) if now.at.saturating_sub(slide.since.at) < STRETCH => Some(slide),
        Some(Slide { since, stretches }) => {
            let least = (now.end.saturating_sub(since.end) / LEAST_SHARE).max(LEAST_GROWTH);
            let has_grown = now.lag.saturating_sub(since.lag) >= least;
            Some(Slide {
                since: now,
                stretches: if has_grown { stretches.saturating_add(1) } else { 0 },
            })
        }
        None => Some(Slide { since: now, stretches: 0 }),
    };
}

/// The least time for which it has fallen behind, if that is long enough for a page.
pub(super) fn long_slide(past: &PartitionHistory) -> Option<i64> {
    let stretches = past.slide?.stretches;
    (stretches >= STRETCHES).then(|| stretches.saturating_mul(STRETCH))
}
