//! How gently a leader must be asked about a tiered topic.
//!
//! From Kafka 4.0, every lookup by time on a tiered topic is a task in the pool that serves consumers' remote
//! reads, even if it finds a local record. By default the pool has 10 threads and a queue of 100. When that is
//! full, the broker rejects lookups and consumers' fetches alike.

use std::time::Duration;

use crate::collect::leaders::Load;

/// The pauses after one rejection and after each that follows it. Then the round gives up on that broker.
const PAUSES: [Duration; 3] =
    [Duration::from_millis(250), Duration::from_millis(500), Duration::from_secs(1)];
/// A quarter of the default queue, and half of the default threads.
const MOST_IN_QUEUE: usize = 25;
const MOST_REMOTE_READS: usize = 5;
const MOST_REQUESTS_IN_FLIGHT: usize = 64;

/// How much one broker's pool is given at a time. A broker serves a connection's requests one after another, so
/// the size of a request bounds the tasks in the pool, however many requests are in flight.
pub(super) struct Pace {
    per_request: usize,
    in_flight: usize,
    /// Since the last requests that all passed.
    rejections: usize,
}

impl Default for Pace {
    fn default() -> Self {
        Self { per_request: MOST_IN_QUEUE, in_flight: 1, rejections: 0 }
    }
}

impl Pace {
    /// The lookups in a request, and the requests to send before waiting for their replies.
    pub fn allows(&self, load: Load) -> (usize, usize) {
        match load {
            Load::Direct => (usize::MAX, usize::MAX),
            _ if self.rejections > 0 => (1, 1),
            Load::Pooled => (self.per_request, self.in_flight),
            Load::Remote => (self.per_request.min(MOST_REMOTE_READS), 1),
        }
    }

    pub fn note_success(&mut self) {
        if std::mem::take(&mut self.rejections) == 0 {
            self.in_flight = (self.in_flight * 8).min(MOST_REQUESTS_IN_FLIGHT);
        }
    }

    /// How long to wait before trying again, if that is still worth it.
    pub fn note_rejection(&mut self) -> Option<Duration> {
        self.per_request = self.per_request.div_ceil(2);
        (self.in_flight, self.rejections) = (1, self.rejections + 1);
        PAUSES.get(self.rejections - 1).copied()
    }
}
