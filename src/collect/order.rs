//! The rule that a commit is read before the log that it is compared with. No I/O.
//!
//! Both move while we read. A log end from before the commit could give a negative lag, and a commit from before the
//! log start could show a loss that never happened.

use crate::model::LogOffsets;

/// A moment in the order of a round's events. The default comes before all of them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Tick(u64);

#[derive(Default)]
pub(crate) struct Clock(Tick);

impl Clock {
    pub fn tick(&mut self) -> Tick {
        self.0.0 += 1;
        self.0
    }
}

/// The broker answered at some moment between these two.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct ReadTime {
    pub asked: Tick,
    pub answered: Tick,
}

/// The latest read of a log, and what the earlier ones add to it.
#[derive(Clone, Copy)]
pub(crate) struct LogRead {
    pub offsets: LogOffsets,
    time: ReadTime,
    /// When the first read was answered. Later reads keep its start.
    start_known: Tick,
    /// When the read was asked for that this one repeats.
    repeats: Tick,
}

/// What must be read again before a commit can be compared with its log.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Doubt {
    /// The log has not been asked for since this moment, when the commit arrived.
    LogTooEarly(Tick),
    /// The commit is past the end. That takes a second read of the log, after this moment.
    PastEnd(Tick),
    /// The commit is before the start. The consumer may have moved on, so it must be read after this moment.
    BeforeStart(Tick),
}

impl LogRead {
    pub fn after(earlier: Option<Self>, offsets: LogOffsets, time: ReadTime) -> Self {
        match earlier {
            None => Self { offsets, time, start_known: time.answered, repeats: Tick::default() },
            Some(newer) if newer.time.asked > time.asked => newer,
            // Two reads that overlapped may each have asked for the start, and do not confirm each other.
            Some(earlier) if earlier.time.answered > time.asked => {
                let is_same = earlier.offsets.start == offsets.start;
                let start_known = if is_same { earlier.start_known } else { time.answered };
                Self { offsets, time, start_known, ..earlier }
            }
            Some(earlier) => Self { offsets, time, repeats: earlier.time.asked, ..earlier },
        }
    }
}

/// `None` if the two can be compared. `offset` is `None` for a partition with no commit.
pub(super) fn doubt(offset: Option<i64>, commit: ReadTime, log: Option<&LogRead>) -> Option<Doubt> {
    let Some(log) = log.filter(|log| log.time.asked > commit.answered) else {
        return Some(Doubt::LogTooEarly(commit.answered));
    };
    if offset? > log.offsets.end && log.repeats < commit.answered {
        return Some(Doubt::PastEnd(log.time.answered));
    }
    (offset? < log.offsets.start && commit.asked < log.start_known)
        .then_some(Doubt::BeforeStart(log.start_known))
}

#[cfg(test)]
mod tests {
    use super::Doubt::*;
    use super::*;
    use crate::model::LastStable;

    fn during(asked: u64, answered: u64) -> ReadTime {
        ReadTime { asked: Tick(asked), answered: Tick(answered) }
    }

    /// The log holds offsets 10 to 20.
    fn judge(offset: i64, commit: (u64, u64), log_reads: &[(u64, u64)]) -> Option<Doubt> {
        let offsets = LogOffsets { start: 10, end: 20, last_stable: LastStable::At(20) };
        let add =
            |log, &(asked, answered)| Some(LogRead::after(log, offsets, during(asked, answered)));
        doubt(Some(offset), during(commit.0, commit.1), log_reads.iter().fold(None, add).as_ref())
    }

    #[test]
    fn a_log_counts_only_if_it_was_asked_for_after_the_commit_arrived() {
        assert_eq!(judge(15, (1, 2), &[(3, 4)]), None);
        assert_eq!(judge(15, (1, 3), &[(2, 4)]), Some(LogTooEarly(Tick(3))));
        assert_eq!(judge(15, (1, 2), &[]), Some(LogTooEarly(Tick(2))));
        assert_eq!(judge(15, (1, 3), &[(4, 5), (2, 6)]), None);
    }

    #[test]
    fn a_commit_past_the_end_takes_two_reads_of_the_log_in_turn() {
        assert_eq!(judge(20, (1, 2), &[(3, 4)]), None);
        assert_eq!(judge(21, (1, 2), &[(3, 4)]), Some(PastEnd(Tick(4))));
        assert_eq!(judge(21, (1, 2), &[(3, 5), (4, 6)]), Some(PastEnd(Tick(6))));
        assert_eq!(judge(21, (1, 2), &[(3, 4), (5, 6)]), None);
    }

    #[test]
    fn a_commit_before_the_start_must_be_read_after_the_start_was() {
        assert_eq!(judge(10, (1, 2), &[(3, 4)]), None);
        assert_eq!(judge(9, (1, 2), &[(3, 4), (5, 6)]), Some(BeforeStart(Tick(4))));
        assert_eq!(judge(9, (5, 6), &[(3, 4), (7, 8)]), None);
    }
}
