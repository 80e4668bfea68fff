//! Sending lookups by time to one leader, no faster than its tiered storage can take them.

use std::collections::{BTreeMap, VecDeque};

use futures_util::future::join_all;
use tokio::time::{Instant, sleep};

use super::tiers::{Load, Pace};
use crate::client::{Connection, Failed};
use crate::collect::leaders::PartitionKey;
use crate::collect::round::Round;
use crate::model::{Api, ErrorCode, FailureId, Observed};
use crate::wire::list_offsets::{MAX_TIMESTAMP, MAX_TIMESTAMP_FROM};

/// What a broker answers when the queue of its pool is full, and also when remote storage fails.
const UNKNOWN_SERVER_ERROR: ErrorCode = ErrorCode(-1);

type Lookup = (PartitionKey, i64);

/// Lookups that do not depend on each other's answers.
#[derive(Default)]
pub(super) struct TimeLookups {
    max_timestamps: Vec<Lookup>,
    /// A request can name a partition only once, so each partition's first lookup has rank 0, and so on.
    by_rank: BTreeMap<(Load, usize), Vec<Lookup>>,
}

impl TimeLookups {
    pub fn add(&mut self, key: PartitionKey, times: impl Iterator<Item = (i64, Load)>) {
        for (rank, (time, load)) in times.enumerate() {
            match time {
                MAX_TIMESTAMP => self.max_timestamps.push((key, time)),
                _ => self.by_rank.entry((load, rank)).or_default().push((key, time)),
            }
        }
    }

    fn of(&self, load: Load) -> VecDeque<Vec<Lookup>> {
        self.by_rank.range((load, 0)..=(load, usize::MAX)).map(|(_, it)| it.clone()).collect()
    }
}

impl Round<'_> {
    /// Adds the answers to each partition's index.
    pub(super) async fn look_up_times(
        &self,
        connection: &Connection,
        lookups: &TimeLookups,
        pace: &mut Pace,
    ) -> Failed<PartitionKey> {
        let direct = lookups.of(Load::Direct);
        let paced = async {
            let mut failed = self.ask_pool(connection, lookups, Load::Pooled, pace).await;
            failed.extend(self.ask_pool(connection, lookups, Load::Remote, pace).await);
            failed
        };
        let (mut failed, direct, paced) = tokio::join!(
            biased;
            self.ask_max_timestamps(connection, &lookups.max_timestamps),
            join_all(direct.iter().map(|lookups| self.ask_times(connection, lookups))),
            paced,
        );
        failed.extend(direct.into_iter().flatten().map(|((key, _), failure)| (key, failure)));
        failed.extend(paced);
        failed
    }

    async fn ask_max_timestamps(
        &self,
        connection: &Connection,
        lookups: &[Lookup],
    ) -> Failed<PartitionKey> {
        // An older broker would take it for a time, and answer with its first record.
        let answers = match connection.versions.chosen(Api::ListOffsets) {
            Some(MAX_TIMESTAMP_FROM..) => self.ask_special(connection, lookups).await,
            _ => lookups.iter().map(|&(key, _)| (key, Ok(None))).collect(),
        };
        let learn = |(key, answer)| Some((key, self.learn((key, MAX_TIMESTAMP), answer)?));
        answers.into_iter().filter_map(learn).collect()
    }

    async fn ask_pool(
        &self,
        connection: &Connection,
        lookups: &TimeLookups,
        load: Load,
        pace: &mut Pace,
    ) -> Failed<PartitionKey> {
        let (mut waiting, mut failed) = (lookups.of(load), Vec::new());
        while !waiting.is_empty() {
            let (size, count) = pace.allows(load);
            let requests: Vec<_> = (0..count).map_while(|_| take(&mut waiting, size)).collect();
            let asked = requests.iter().map(|lookups| self.ask_times(connection, lookups));
            let mut rejection = None;
            for lost in join_all(asked).await {
                let (rejected, others): (Vec<_>, Vec<_>) =
                    lost.into_iter().partition(|&(_, failure)| {
                        self.context.has_code(failure, UNKNOWN_SERVER_ERROR)
                    });
                failed.extend(others.into_iter().map(|((key, _), failure)| (key, failure)));
                if let Some(&(_, failure)) = rejected.first() {
                    rejection = Some(failure);
                    // They go last, so that one partition whose remote storage is broken cannot stop the rest.
                    waiting.push_back(rejected.into_iter().map(|(lookup, _)| lookup).collect());
                }
            }
            let Some(rejection) = rejection else {
                pace.note_success();
                continue;
            };
            match pace.note_rejection() {
                Some(pause) if Instant::now() + pause * 2 < self.context.deadline() => {
                    sleep(pause).await;
                }
                _ => failed.extend(waiting.drain(..).flatten().map(|(key, _)| (key, rejection))),
            }
        }
        failed
    }

    async fn ask_times(&self, connection: &Connection, lookups: &[Lookup]) -> Failed<Lookup> {
        let answers = self.list_offsets(connection, lookups, false).await;
        let learn =
            |&lookup: &Lookup| Some((lookup, self.learn(lookup, answers.record(&lookup.0))?));
        lookups.iter().filter_map(learn).collect()
    }

    fn learn(
        &self,
        (key, time): Lookup,
        answer: Observed<Option<(i64, i64)>>,
    ) -> Option<FailureId> {
        let learn = |record| {
            self.with_ages(key, |ages| {
                ages.learned.iter_mut().for_each(|learned| learned.index.learn(time, record));
            });
        };
        answer.map(learn).err()
    }
}

/// Up to `size` lookups of one rank.
fn take(waiting: &mut VecDeque<Vec<Lookup>>, size: usize) -> Option<Vec<Lookup>> {
    let first = waiting.front_mut()?;
    if first.len() > size { Some(first.drain(..size).collect()) } else { waiting.pop_front() }
}
