//! Debouncing: only a change that lasts is reported.

use std::time::{Duration, Instant};

pub(super) trait Condition: Copy + Eq {
    /// What is assumed until the receiver is told otherwise.
    const HEALTHY: Self;
}

pub(super) struct Tracker<C> {
    reported: C,
    /// Since when the condition has differed from the reported one, and whether it has been healthy since.
    differs: Option<(Instant, bool)>,
}

impl<C: Condition> Default for Tracker<C> {
    fn default() -> Self {
        Self::with_reported(C::HEALTHY)
    }
}

impl<C: Condition> Tracker<C> {
    pub fn with_reported(reported: C) -> Self {
        Self { reported, differs: None }
    }

    /// If `seen` must now be reported, gives what was reported before.
    ///
    /// A change from one problem to another keeps the timer, or a group that flaps between WARNING and CRITICAL would never
    /// be reported. A recovery restarts the timer.
    pub fn see(&mut self, seen: C, now: Instant, after: Duration) -> Option<C> {
        let earlier = self.differs.take();
        if seen == self.reported {
            return None;
        }
        let is_healthy = seen == C::HEALTHY;
        let since =
            earlier.filter(|&(_, was_healthy)| was_healthy == is_healthy).map_or(now, |(at, _)| at);
        if now.saturating_duration_since(since) < after {
            self.differs = Some((since, is_healthy));
            return None;
        }
        Some(std::mem::replace(&mut self.reported, seen))
    }

    pub fn reported(&self) -> C {
        self.reported
    }

    /// Whether a new tracker would do the same.
    pub fn is_idle(&self) -> bool {
        self.reported == C::HEALTHY && self.differs.is_none()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    impl Condition for char {
        const HEALTHY: Self = 'o';
    }

    /// A letter is a round, and a change must last two more. A round that tells nothing gives a dot.
    fn reported(seen: &str) -> String {
        let (mut tracker, start) = (Tracker::default(), Instant::now());
        let rounds = seen.chars().zip(0..).map(|(seen, second)| {
            let now = start + Duration::from_secs(second);
            tracker.see(seen, now, Duration::from_secs(2)).map_or('.', |_| seen)
        });
        rounds.collect()
    }

    #[test]
    fn only_a_lasting_change_is_reported_and_only_once() {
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
            assert_eq!(reported(seen), expected, "{seen}");
        }
    }
}
