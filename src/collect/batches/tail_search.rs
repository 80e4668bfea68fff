//! Where a log stops holding anything for a consumer, worked out from batch headers. No I/O.

use std::collections::BTreeSet;

use crate::model::{Cause, Tail};
use crate::wire::batch::BatchKind;
use crate::wire::fetch::Fetched;

/// Room for a marker, which takes 78 bytes.
pub(crate) const MARKER_BYTES: i32 = 128;
const FIRST_BYTES: i32 = 4 << 10;
const MOST_BYTES: i32 = 1 << 20;

/// The last batch is looked at first. Unless it is a marker there is nothing to find, so on a topic without
/// transactions the search ends there, with next to no records sent.
pub(crate) struct TailSearch {
    /// The first unread offsets of the groups that lag a little here.
    pub offsets: BTreeSet<i64>,
    /// The last stable offset.
    pub end: i64,
    pub requests: usize,
    stage: Stage,
    tail: Tail,
}

#[derive(Clone, Copy)]
enum Stage {
    LastBatch,
    Forward { next: i64, max_bytes: i32 },
    Done,
}

impl TailSearch {
    /// `end` is the last stable offset.
    pub fn new(offsets: BTreeSet<i64>, end: i64, log_end: i64) -> Self {
        let tail = Tail { start: end, aborted_end: None };
        let mut search = Self { offsets, end, requests: 0, stage: Stage::LastBatch, tail };
        // An open transaction can lie between an aborted batch and its marker, so the last batch settles nothing.
        if end < log_end {
            let first = search.start_from(0);
            search.go_to(first, FIRST_BYTES);
        }
        search
    }

    /// The offset to fetch next, and how many bytes.
    pub fn next(&self) -> Option<(i64, i32)> {
        match self.stage {
            Stage::LastBatch => Some((self.end - 1, MARKER_BYTES)),
            Stage::Forward { next, max_bytes } => Some((next, max_bytes)),
            Stage::Done => None,
        }
    }

    pub fn found(&self) -> Option<Tail> {
        matches!(self.stage, Stage::Done).then_some(self.tail)
    }

    /// Takes in the answer for [`next`](Self::next). `is_crowded` says that the reply had no room left for a marker.
    pub fn learn(&mut self, fetched: &Fetched, is_crowded: bool) -> Result<(), Cause> {
        match self.stage {
            Stage::LastBatch => {
                // A batch that is too large for the request comes cut or not at all, and is no marker.
                let last = fetched.batches().next().transpose()?;
                if last.is_none() && is_crowded {
                    return Ok(());
                }
                let is_marker =
                    last.is_some_and(|last| last.kind == BatchKind::Marker && last.end == self.end);
                let next = self.start_from(if is_marker { 0 } else { self.end });
                self.go_to(if next == self.end - 1 { self.end } else { next }, FIRST_BYTES);
            }
            Stage::Forward { mut next, max_bytes } => {
                for batch in fetched.batches() {
                    let batch = batch?;
                    if next >= self.end || batch.start >= self.end {
                        next = self.end;
                        break;
                    }
                    if batch.end <= next {
                        continue;
                    }
                    if batch.kind == BatchKind::Aborted {
                        self.tail.aborted_end = Some(batch.end);
                    }
                    next =
                        if batch.is_delivered() { self.start_from(batch.end) } else { batch.end };
                }
                self.go_to(next, (max_bytes * 16).min(MOST_BYTES));
            }
            Stage::Done => {}
        }
        Ok(())
    }

    /// Lets the tail start at the first group that is at or past `offset`.
    fn start_from(&mut self, offset: i64) -> i64 {
        let start = self.offsets.range(offset..).next().copied().unwrap_or(self.end);
        self.tail = Tail { start, aborted_end: None };
        start
    }

    fn go_to(&mut self, next: i64, max_bytes: i32) {
        self.stage = if next < self.end { Stage::Forward { next, max_bytes } } else { Stage::Done };
    }
}
