//! Checking each round against what its scene expects.

use super::scene::{MINUTE, Must};
use super::world::GROUP;
use crate::analysis::{CheckState, Health};
use crate::findings::Code;
use crate::report::{Report, Verdict};
use crate::serve::changes::{AlertState, Change};
use crate::serve::tracker::Condition;

pub struct Judge {
    must: Must,
    /// The seconds since then in which the group could be seen.
    elapsed: i64,
    /// The seconds since the last break.
    seen_for: i64,
    /// A break costs up to a round at each end.
    allowance: i64,
    poll_every: i64,
    is_blind: bool,
    is_met: bool,
    /// What the webhook's receiver believes.
    posted: AlertState,
}

impl Judge {
    pub fn new(poll_every: i64) -> Self {
        Self {
            must: Must::StaySilent,
            elapsed: 0,
            seen_for: 0,
            allowance: 0,
            poll_every,
            is_blind: false,
            is_met: true,
            posted: AlertState::HEALTHY,
        }
    }

    pub fn expect(&mut self, must: Must) {
        (self.must, self.elapsed, self.is_met) = (must, 0, false);
        // An earlier break costs nothing, unless the scene is still shaken by it.
        self.allowance *= i64::from(self.seen_for < 10 * MINUTE);
    }

    pub fn tick(&mut self, is_blind: bool) {
        self.elapsed += i64::from(!is_blind);
        self.allowance += if is_blind && !self.is_blind { 2 * self.poll_every } else { 0 };
        (self.seen_for, self.is_blind) = (if is_blind { 0 } else { self.seen_for + 1 }, is_blind);
    }

    pub fn see(
        &mut self,
        report: &Report,
        posts: &[Change],
        is_outage: bool,
    ) -> Result<(), String> {
        let verdict = Verdict::of(report);
        let (group, state) = (report.group(GROUP), verdict.state);
        let health = group.and_then(|group| group.summary().health());
        let must = self.must;
        let wrong = |what: &str| {
            let reasons = Vec::from_iter(verdict.reasons.iter().map(|reason| &reason.text));
            Err(format!("{what}: it must {must:?}, and is {state:?} and {health:?}: {reasons:?}"))
        };
        if Verdict::of_each_group(report).any(|(_, own)| own.state != state) {
            return wrong("check and serve differ");
        }
        for change in posts.iter().filter(|change| change.group().is_some()) {
            if std::mem::replace(&mut self.posted, change.state) != change.previous
                || change.state == AlertState::Gone
            {
                return wrong(&format!("a false post, {}", change.in_words()));
            }
        }
        if is_outage {
            // A group that has yet to be created cannot be missed.
            let is_right = state == CheckState::Unknown || group.is_none();
            return if is_right { Ok(()) } else { wrong("it is out of sight") };
        }
        let is_late = |within| self.elapsed > within + self.allowance;
        match must {
            Must::StaySilent | Must::ShowAnEta { .. } if state != CheckState::Ok => {
                return wrong("a false alarm");
            }
            Must::StaySilent if health == Some(Health::Rewound) => return wrong("a false rewind"),
            Must::StaySilent => {}
            Must::ShowAnEta { within } => {
                self.is_met |= group.is_some_and(|group| group.summary().eta().is_some());
                // A break can hide the whole of it.
                self.is_met |= self.allowance > 0;
                if !self.is_met && is_late(within) {
                    return wrong("it is late");
                }
                let is_draining = self.allowance == 0 && !is_late(3 * within);
                if health == Some(Health::FallingBehind) && is_draining {
                    return wrong("its lag falls");
                }
            }
            Must::Page { within, state: wanted, code } => {
                // Whether a crashing consumer is a member just now is chance.
                let is_named = |found: Code| {
                    found == code || (code == Code::Stalled && found == Code::NoMembers)
                };
                let is_paging = state == wanted
                    && verdict.findings.iter().any(|finding| is_named(finding.code));
                let is_early = self.elapsed < 9 * MINUTE && self.allowance == 0;
                if is_paging && code == Code::FallingBehind && is_early {
                    return wrong("it is early");
                } else if !is_paging && self.is_met && state == CheckState::Ok {
                    return wrong("a false recovery");
                } else if !is_paging && !self.is_met && is_late(within) {
                    return wrong("it is late");
                } else if !is_paging && !self.is_met && state != CheckState::Ok && state != wanted {
                    return wrong("the wrong state");
                } else if is_paging && self.posted != AlertState::Checked(wanted) {
                    return wrong("it was not posted");
                }
                self.is_met |= is_paging;
            }
            Must::Recover { within } => {
                if state != CheckState::Ok && (self.is_met || is_late(within)) {
                    return wrong("no recovery");
                }
                self.is_met = state == CheckState::Ok;
            }
        }
        Ok(())
    }

    pub fn finish(&self) -> Result<(), String> {
        let is_settled = self.seen_for > 5 * MINUTE;
        match self.must {
            _ if !self.is_met && !self.is_blind => Err(format!("it had yet to {:?}", self.must)),
            Must::Recover { .. } if is_settled && self.posted != AlertState::HEALTHY => {
                Err("the recovery was not posted".into())
            }
            _ => Ok(()),
        }
    }
}
