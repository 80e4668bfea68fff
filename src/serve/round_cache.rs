//! The few rounds that are kept for the page after a newer one has come, so that it can pause on what it shows.

use std::sync::Arc;
use std::time::{Duration, Instant};

/// In each of the two lists. A round of a large cluster takes tens of megabytes.
const MOST_ROUNDS: usize = 2;
/// A page that follows the rounds asks every second, and may be paused before it learns of the next.
const SHOWN_FOR: Duration = Duration::from_secs(5);
/// A paused page asks as often, but a browser slows a hidden tab to once a minute.
const PAUSED_FOR: Duration = Duration::from_secs(180);

/// A round, and the time at which it was taken, which a page uses as its key.
pub(super) type Keyed<Round> = (i64, Arc<Round>);

pub(super) struct RoundCache<Round> {
    shown: ExpiringRounds<Round>,
    paused: ExpiringRounds<Round>,
}

/// What a page asks for.
#[derive(Clone, Copy)]
pub(super) struct PageRequest {
    pub paused_on: Option<i64>,
    /// `false` if it wants only the status.
    pub will_show: bool,
}

impl<Round> Default for RoundCache<Round> {
    fn default() -> Self {
        let list = |lifetime| ExpiringRounds { lifetime, rounds: Vec::new() };
        Self { shown: list(SHOWN_FOR), paused: list(PAUSED_FOR) }
    }
}

impl<Round> RoundCache<Round> {
    /// The round to answer from: the one that the page is paused on if that is still here, or else the latest.
    pub fn choose(
        &mut self,
        request: PageRequest,
        latest: Keyed<Round>,
        now: Instant,
    ) -> Arc<Round> {
        self.expire(now);
        let held = request.paused_on.and_then(|name| {
            let mut all = self.paused.named().chain(self.shown.named()).chain([&latest]);
            all.find(|round| round.0 == name).cloned()
        });
        // A page whose round was evicted adds no other until it shows one, or three pages would keep evicting each other.
        let may_add = request.will_show || held.is_some();
        let list = if request.paused_on.is_some() { &mut self.paused } else { &mut self.shown };
        let chosen = held.unwrap_or(latest);
        list.keep(&chosen, may_add, now);
        chosen.1
    }

    pub fn expire(&mut self, now: Instant) {
        for ExpiringRounds { lifetime, rounds } in [&mut self.shown, &mut self.paused] {
            rounds.retain(|&(_, asked)| now.saturating_duration_since(asked) <= *lifetime);
        }
    }
}

struct ExpiringRounds<Round> {
    lifetime: Duration,
    /// Each with when it was last asked for, the longest ago first.
    rounds: Vec<(Keyed<Round>, Instant)>,
}

impl<Round> ExpiringRounds<Round> {
    fn named(&self) -> impl Iterator<Item = &Keyed<Round>> {
        self.rounds.iter().map(|(round, _)| round)
    }

    fn keep(&mut self, round: &Keyed<Round>, may_add: bool, now: Instant) {
        let was_kept = self.rounds.extract_if(.., |(other, _)| other.0 == round.0).count() > 0;
        if was_kept || may_add {
            self.rounds.push((round.clone(), now));
            self.rounds.drain(..self.rounds.len().saturating_sub(MOST_ROUNDS));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const LIVE: PageRequest = PageRequest { paused_on: None, will_show: true };
    const POLL: PageRequest = PageRequest { paused_on: None, will_show: false };

    fn paused(round: i64, will_show: bool) -> PageRequest {
        PageRequest { paused_on: Some(round), will_show }
    }

    /// Takes a request, the latest round and the second, and gives the round that answers.
    fn server() -> impl FnMut(PageRequest, i64, u64) -> Arc<i64> {
        let (mut cache, start) = (RoundCache::default(), Instant::now());
        move |request, latest, second| {
            cache.choose(request, (latest, Arc::new(latest)), start + Duration::from_secs(second))
        }
    }

    #[test]
    fn a_page_can_pause_on_a_round_that_was_just_replaced() {
        let mut ask = server();
        ask(LIVE, 1, 0);
        (1..15).for_each(|second| drop(ask(POLL, 1, second)));
        assert_eq!(*ask(paused(1, true), 2, 15), 1);
        for minute in 1..60 {
            assert_eq!(*ask(paused(1, false), 4 * minute, 60 * minute.unsigned_abs()), 1);
        }
        assert_eq!(*ask(paused(1, true), 999, 4000), 999);
    }

    #[test]
    fn few_rounds_are_kept_whatever_is_asked_and_none_for_long() {
        let mut ask = server();
        let mut given = Vec::new();
        for round in 0..100 {
            let requests = [LIVE, paused(round, true)];
            let request = requests[usize::from(round % 3 == 0)];
            given.push(Arc::downgrade(&ask(request, round, 0)));
        }
        let kept = || given.iter().filter(|round| round.strong_count() > 0).count();
        assert_eq!(kept(), 2 * MOST_ROUNDS);
        ask(POLL, 100, 6);
        assert_eq!(kept(), MOST_ROUNDS);
        ask(POLL, 100, 181);
        assert_eq!(kept(), 0);
    }

    #[test]
    fn a_page_that_lost_its_round_does_not_take_anothers_by_polling() {
        let mut ask = server();
        (1..=3).for_each(|round| drop(ask(paused(round, true), round, 0)));
        let answers = [1, 2, 3].map(|round| *ask(paused(round, false), 4, 1));
        assert_eq!(answers, [4, 2, 3]);
    }
}
