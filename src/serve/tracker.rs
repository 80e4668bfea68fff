//! Telling a change that lasts from one that passes.

use std::time::{Duration, Instant};

pub(super) trait Condition: Copy + Eq {
    /// What is assumed until the receiver is told otherwise.
    const WELL: Self;
}

pub(super) struct Tracker<C> {
    told: C,
    /// Since when the condition has differed from the one told, and whether it has been well since.
    differs: Option<(Instant, bool)>,
}

impl<C: Condition> Default for Tracker<C> {
    fn default() -> Self {
        Self::having_told(C::WELL)
    }
}

impl<C: Condition> Tracker<C> {
    pub fn having_told(told: C) -> Self {
        Self { told, differs: None }
    }

    /// If `seen` is now to be told, gives what was told before.
    ///
    /// Trouble that changes its kind keeps its clock, or a group that wavers between WARNING and CRITICAL would never
    /// be told of. A recovery has a clock of its own.
    pub fn see(&mut self, seen: C, now: Instant, after: Duration) -> Option<C> {
        let earlier = self.differs.take();
        if seen == self.told {
            return None;
        }
        let is_well = seen == C::WELL;
        let since = earlier.filter(|&(_, was_well)| was_well == is_well).map_or(now, |(at, _)| at);
        if now.saturating_duration_since(since) < after {
            self.differs = Some((since, is_well));
            return None;
        }
        Some(std::mem::replace(&mut self.told, seen))
    }

    pub fn told(&self) -> C {
        self.told
    }

    /// Whether a new tracker would do the same.
    pub fn is_at_rest(&self) -> bool {
        self.told == C::WELL && self.differs.is_none()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    impl Condition for char {
        const WELL: Self = 'o';
    }

    /// A letter is a round, and a change must last two more. A round that tells nothing gives a dot.
    fn told(seen: &str) -> String {
        let (mut tracker, start) = (Tracker::default(), Instant::now());
        let rounds = seen.chars().zip(0..).map(|(seen, second)| {
            let now = start + Duration::from_secs(second);
            tracker.see(seen, now, Duration::from_secs(2)).map_or('.', |_| seen)
        });
        rounds.collect()
    }

    #[test]
    fn only_what_lasts_is_told_and_only_once() {
        for (seen, expected) in [
            ("oooooooo", "........"),
            ("occoccoo", "........"),
            ("ccccccoooo", "..c.....o."),
            ("wcwwww", "..w..."),
            ("wwwcccc", "..w..c."),
            ("cccoocoocc", "..c......."),
            ("cccuuuuccc", "..c..u...c"),
            ("cccuuouooo", "..c......o"),
        ] {
            assert_eq!(told(seen), expected, "{seen}");
        }
    }
}
