//! An amount, as far as it is known.

use std::fmt;

/// The true value lies within its bounds, and it is exact only where they meet. The default is unknown.
///
/// Amounts are never negative, so `T::default()` is the lower bound of one that was not measured.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Figure<T> {
    /// `None` if no part of it was measured.
    least: Option<T>,
    most: Option<T>,
}

impl<T: Copy + Ord + Default> Figure<T> {
    pub(super) fn exactly(value: T) -> Self {
        Self::between(value, value)
    }

    pub(super) fn between(least: T, most: T) -> Self {
        Self { least: Some(least.min(most)), most: Some(most) }
    }

    pub(super) fn at_least(least: T) -> Self {
        Self { least: Some(least), most: None }
    }

    /// For an amount that was not measured, and cannot be more than this.
    pub(super) fn at_most(most: T) -> Self {
        Self { least: None, most: Some(most) }
    }

    /// The same, where there may be parts that it does not cover.
    pub(super) fn or_more_if(self, may_be_short: bool) -> Self {
        Self { most: self.most.filter(|_| !may_be_short), ..self }
    }

    pub(super) fn max(self, other: Self) -> Self {
        let most = self.most.zip(other.most).map(|(a, b)| a.max(b));
        Self { least: self.least.max(other.least), most }
    }

    /// The true value, if it is known.
    pub fn exact(self) -> Option<T> {
        self.most.filter(|&most| most == self.least())
    }

    /// The part that is known, if any is. The true value is at least this.
    pub fn known(self) -> Option<T> {
        self.least.or(self.exact())
    }

    /// The lower bound, which is zero if nothing was measured.
    pub fn least(self) -> T {
        self.least.unwrap_or_default()
    }

    /// The upper bound, if there is one.
    pub fn most(self) -> Option<T> {
        self.most
    }

    /// Whether its bounds meet.
    pub fn is_exact(self) -> bool {
        self.exact().is_some()
    }

    /// Whether the true value is `limit` or more. `None` if the bounds lie on both sides of it.
    pub(crate) fn reaches(self, limit: T) -> Option<bool> {
        if self.least() >= limit {
            Some(true)
        } else {
            self.most.filter(|&most| most < limit).map(|_| false)
        }
    }
}

impl Figure<u64> {
    /// A sum too large to hold becomes a lower bound.
    pub(super) fn plus(self, other: Self) -> Self {
        let least = match (self.least, other.least) {
            (Some(a), Some(b)) => a.checked_add(b).or(Some(a)),
            (a, b) => a.or(b),
        };
        Self { least, most: self.most.zip(other.most).and_then(|(a, b)| a.checked_add(b)) }
    }

    pub(crate) fn minus(self, part: u64) -> Self {
        let less = |bound: Option<u64>| bound.map(|bound| bound.saturating_sub(part));
        Self { least: less(self.least), most: less(self.most) }
    }

    /// The sum of no figures is exactly 0.
    pub(super) fn sum(figures: impl IntoIterator<Item = Self>) -> Self {
        figures.into_iter().fold(Self::at_most(0), Self::plus)
    }
}

/// `110`, `>=110` for an amount that may be more, or `unknown`.
impl fmt::Display for Figure<u64> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.known() {
            Some(known) => write!(f, "{}{known}", if self.is_exact() { "" } else { ">=" }),
            None => f.write_str("unknown"),
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    /// A true value, and a figure of any kind that is right about it.
    fn known_in_part() -> impl Strategy<Value = (u64, Figure<u64>)> {
        let value = prop_oneof![9 => 0..5u64, 1 => Just(u64::MAX - 9)];
        (value, 0..3u64, 0..3u64, 0..5).prop_map(|(value, below, above, kind)| {
            let (least, most) = (value.saturating_sub(below), value + above);
            let figure = match kind {
                0 => Figure::exactly(value),
                1 => Figure::between(least, most),
                2 => Figure::at_least(least),
                3 => Figure::at_most(most),
                _ => Figure::default(),
            };
            (value, figure)
        })
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 2000, rng_seed: RngSeed::Fixed(3), ..Default::default() })]

        #[test]
        fn sums_and_maxima_claim_only_what_is_true(parts in prop::collection::vec(known_in_part(), 1..5), limit in 0..12u64) {
            let values = || parts.iter().map(|&(value, _)| u128::from(value));
            let figures = || parts.iter().map(|&(_, figure)| figure);
            let results = [
                (values().sum(), Figure::sum(figures())),
                (values().max().unwrap(), figures().reduce(Figure::max).unwrap()),
            ];
            for (truth, figure) in results {
                prop_assert!(u128::from(figure.least()) <= truth);
                prop_assert!(figure.most().is_none_or(|most| u128::from(most) >= truth));
                prop_assert!(figure.exact().is_none_or(|exact| u128::from(exact) == truth));
                prop_assert!(figure.reaches(limit).is_none_or(|it| it == (truth >= limit.into())));
            }
        }
    }

    #[test]
    fn what_was_not_measured_is_zero_only_if_it_cannot_be_more() {
        let (empty, unread) = (Figure::at_most(0), Figure::at_most(50));
        let text = |parts: &[Figure<u64>]| Figure::sum(parts.iter().copied()).to_string();
        assert_eq!(text(&[empty, empty]), "0");
        assert_eq!(text(&[empty, unread]), "unknown");
        assert_eq!(text(&[Figure::exactly(7), empty]), "7");
        assert_eq!(text(&[Figure::exactly(0), unread]), ">=0");
        assert_eq!(empty.or_more_if(true).to_string(), "unknown");
    }
}
