//! Each group's total lag over the recent rounds, for sparklines and charts.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;

const MOST_ROUNDS: usize = 240;
/// With very many groups fewer rounds are kept, to stay near this many points, but never fewer than `FEWEST_ROUNDS`.
const MOST_POINTS: usize = 500_000;
const FEWEST_ROUNDS: usize = 60;

/// A clone shares its points with the original.
#[derive(Clone, Debug, Default)]
pub(crate) struct LagSeries {
    slots: BTreeMap<Arc<str>, Slot>,
    /// Indexes that no group has. What old rounds hold there is from before the next group's `first_seen_at`.
    free: Vec<usize>,
    /// Oldest first.
    rounds: VecDeque<Column>,
}

/// A group's index in each column, and when it was seen.
#[derive(Clone, Copy, Debug)]
struct Slot {
    index: usize,
    first_seen_at: i64,
    seen_at: i64,
}

#[derive(Clone, Debug)]
struct Column {
    at: i64,
    lags: Arc<[Packed]>,
}

/// One group in one round.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Point {
    /// Milliseconds since the Unix epoch.
    pub at: i64,
    /// `None` if it was unknown, or the group could not be read.
    pub lag: Option<u64>,
    /// Part of the group could not be read, so the true lag may be more.
    pub is_lower_bound: bool,
}

/// A lag, with the lowest bit set for a lower bound.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Packed(u64);

impl Packed {
    const UNKNOWN: Self = Self(u64::MAX);

    fn new(lag: Option<u64>, is_lower_bound: bool) -> Self {
        lag.and_then(|lag| lag.checked_mul(2))
            .map_or(Self::UNKNOWN, |doubled| Self(doubled | u64::from(is_lower_bound)))
    }

    fn point(self, at: i64) -> Point {
        let lag = (self != Self::UNKNOWN).then_some(self.0 / 2);
        Point { at, lag, is_lower_bound: lag.is_some() && self.0 % 2 == 1 }
    }
}

impl LagSeries {
    /// Adds a round, given each group's name, its lag, and whether that is a lower bound.
    ///
    /// One that is not newer than the last restarts the series, since a clock must have been set back.
    pub fn add<'a>(
        &mut self,
        at: i64,
        groups: impl IntoIterator<Item = (&'a str, Option<u64>, bool)>,
    ) {
        if self.rounds.back().is_some_and(|latest| at <= latest.at) {
            *self = Self::default();
        }
        let mut lags = Vec::new();
        for (name, lag, is_lower_bound) in groups {
            let index = self.index_of(name, at);
            lags.resize(lags.len().max(index + 1), Packed::UNKNOWN);
            if let Some(slot) = lags.get_mut(index) {
                *slot = Packed::new(lag, is_lower_bound);
            }
        }
        self.rounds.push_back(Column { at, lags: lags.into() });
        self.trim();
    }

    /// Forgets the groups that the latest round lacks. Call it only if that round shows that they are gone.
    pub fn forget_absent(&mut self) {
        self.forget_unseen_since(self.rounds.back().map_or(i64::MAX, |round| round.at));
    }

    /// A point for every kept round since the group was first seen, oldest first.
    pub fn of(
        &self,
        group: &str,
    ) -> impl DoubleEndedIterator<Item = Point> + ExactSizeIterator + Clone + use<'_> {
        let slot = self.slots.get(group).copied();
        let is_earlier = |round: &Column| slot.is_none_or(|slot| round.at < slot.first_seen_at);
        self.rounds.iter().skip(self.rounds.partition_point(is_earlier)).map(move |round| {
            let lag = slot.and_then(|slot| round.lags.get(slot.index));
            lag.unwrap_or(&Packed::UNKNOWN).point(round.at)
        })
    }

    fn index_of(&mut self, name: &str, seen_at: i64) -> usize {
        if let Some(slot) = self.slots.get_mut(name) {
            slot.seen_at = seen_at;
            return slot.index;
        }
        let index = self.free.pop().unwrap_or(self.slots.len());
        self.slots.insert(name.into(), Slot { index, first_seen_at: seen_at, seen_at });
        index
    }

    fn trim(&mut self) {
        let kept = (MOST_POINTS / self.slots.len().max(1)).clamp(FEWEST_ROUNDS, MOST_ROUNDS);
        self.rounds.drain(..self.rounds.len().saturating_sub(kept));
        self.forget_unseen_since(self.rounds.front().map_or(i64::MAX, |round| round.at));
    }

    fn forget_unseen_since(&mut self, moment: i64) {
        let gone = self.slots.extract_if(.., |_, slot| slot.seen_at < moment);
        self.free.extend(gone.map(|(_, slot)| slot.index));
    }
}

/// For `serve`'s state file.
impl LagSeries {
    pub fn times(&self) -> impl Iterator<Item = i64> {
        self.rounds.iter().map(|round| round.at)
    }

    pub fn packed_by_group(&self) -> BTreeMap<String, Vec<u64>> {
        let lags =
            |name| self.of(name).map(|it| Packed::new(it.lag, it.is_lower_bound).0).collect();
        self.slots.keys().map(|name| (name.to_string(), lags(name))).collect()
    }

    pub fn from_packed(times: Vec<i64>, groups: &BTreeMap<String, Vec<u64>>) -> Self {
        let mut series = Self::default();
        for (age, at) in times.into_iter().rev().take(MOST_ROUNDS).enumerate().rev() {
            let points = groups.iter().filter_map(|(name, lags)| {
                let point = Packed(*lags.iter().nth_back(age)?).point(at);
                Some((&**name, point.lag, point.is_lower_bound))
            });
            series.add(at, points);
        }
        series
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn lags(series: &LagSeries, group: &str) -> Vec<Option<u64>> {
        series.of(group).map(|point| point.lag).collect()
    }

    #[test]
    fn unknown_absent_and_partial_lags_stay_what_they_are() {
        let mut series = LagSeries::default();
        series.add(1, [("b", Some(0), false)]);
        series.add(2, [("a", Some(7), true), ("b", None, true)]);
        series.add(3, []);
        series.add(4, [("b", Some(u64::MAX), false)]);
        assert_eq!(lags(&series, "b"), [Some(0), None, None, None]);
        assert_eq!(lags(&series, "a"), [Some(7), None, None]);
        assert_eq!(
            series.of("a").next(),
            Some(Point { at: 2, lag: Some(7), is_lower_bound: true })
        );
        assert_eq!(lags(&series, "never"), []);
        series.add(4, [("a", Some(1), false)]);
        assert_eq!(lags(&series, "a"), [Some(1)]);
    }

    #[test]
    fn a_group_has_no_points_from_before_it_existed() {
        let mut series = LagSeries::default();
        series.add(1, [("steady", Some(1), false), ("again", Some(5), false)]);
        series.add(2, [("steady", Some(2), false)]);
        series.forget_absent();
        // It takes the index that was freed.
        series.add(3, [("steady", Some(3), false), ("new", None, true)]);
        series.add(4, [("new", Some(8), false), ("again", Some(6), false)]);
        assert_eq!(lags(&series, "steady"), [Some(1), Some(2), Some(3), None]);
        assert_eq!(lags(&series, "new"), [None, Some(8)]);
        assert_eq!(lags(&series, "again"), [Some(6)]);

        let stored = LagSeries::from_packed(series.times().collect(), &series.packed_by_group());
        for group in ["steady", "new", "again"] {
            assert!(stored.of(group).eq(series.of(group)), "{group}");
        }
    }

    #[test]
    fn groups_that_come_and_go_neither_pile_up_nor_inherit_a_past() {
        let mut series = LagSeries::default();
        for round in 0..1000 {
            let name = format!("console-{round}");
            series.add(round, [("steady", Some(1), false), (name.as_str(), Some(2), false)]);
            assert_eq!(series.of(&name).filter_map(|point| point.lag).count(), 1);
        }
        assert_eq!(lags(&series, "steady"), [Some(1); MOST_ROUNDS]);
        assert!(series.rounds.iter().all(|round| round.lags.len() <= MOST_ROUNDS + 2));
    }
}
