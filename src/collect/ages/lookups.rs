//! Searching all the partitions of one leader together, a round trip at a time.

use std::collections::{BTreeMap, VecDeque};

use futures_util::future::{BoxFuture, join_all};
use tokio::time::{Instant, sleep};

use super::pace::Pace;
use super::state::AgeSearch;
use crate::client::Connection;
use crate::collect::leaders::{
    Job, Load, Record, Storage, Task, find_places, find_records, locate_records,
};
use crate::model::{Api, ErrorCode, Observed};
use crate::wire::list_offsets::{Lookup, MAX_TIMESTAMP, MAX_TIMESTAMP_FROM};

/// A search takes about a dozen, and some dozens in a tiered log or around an empty segment. This bounds one that
/// a moving or lying log keeps open.
const MOST_ROUNDS: usize = 256;
/// A request can name a partition only once, so groups at different offsets in it take a request each.
const LOOKUPS_PER_ROUND: usize = 16;

/// A lookup, with the index of its job.
type Question = (usize, Lookup);
type Answers = Vec<(Question, Observed<Record>)>;

pub(super) struct LookUpTimes;

impl Task for LookUpTimes {
    type State = Box<AgeSearch>;

    fn run<'a>(
        &'a self,
        leader: &'a Connection,
        jobs: &'a mut [Job<Self::State>],
    ) -> BoxFuture<'a, ()> {
        Box::pin(async move {
            locate_records(leader, jobs).await;
            for job in jobs.iter_mut().filter(|job| job.failure.is_none()) {
                job.state.learned.index.remote_before =
                    job.target.storage.and_then(Storage::remote_before);
            }
            let (mut pace, mut open) = (Pace::default(), Vec::from_iter(0..jobs.len()));
            for _ in 0..MOST_ROUNDS {
                let mut questions = Questions::default();
                open.retain(|&index| {
                    jobs.get_mut(index).is_some_and(|job| questions.add(index, job))
                });
                if open.is_empty() {
                    break;
                }
                for ((index, lookup), answer) in questions.ask(leader, &mut pace).await {
                    match (jobs.get_mut(index), answer) {
                        (Some(job), Ok(record)) => {
                            job.state.learned.index.learn(lookup.timestamp, record)
                        }
                        (Some(job), Err(failure)) => job.failure = Some(failure),
                        (None, _) => {}
                    }
                }
            }
        })
    }
}

/// Lookups that do not depend on each other's answers.
#[derive(Default)]
struct Questions {
    max_timestamps: Vec<Question>,
    /// A request can name a partition only once, so each partition's first lookup has rank 0, and so on.
    by_rank: BTreeMap<(Load, usize), Vec<Question>>,
}

impl Questions {
    /// Whether the job has any.
    fn add(&mut self, index: usize, job: &mut Job<Box<AgeSearch>>) -> bool {
        if job.failure.is_some() {
            return false;
        }
        let times = job.state.next_lookups(&job.target);
        let count = times.len().min(LOOKUPS_PER_ROUND).min(job.state.allowance);
        // Were this one counted, a small share could go to it round after round, as the log grows.
        job.state.allowance -= count.saturating_sub(times.contains_key(&MAX_TIMESTAMP).into());
        // The earliest times come first, and so do the groups that are furthest behind.
        for (rank, (time, load)) in times.into_iter().take(count).enumerate() {
            let questions = match time {
                MAX_TIMESTAMP => &mut self.max_timestamps,
                _ => self.by_rank.entry((load, rank)).or_default(),
            };
            questions.push((index, job.target.lookup(time)));
        }
        count > 0
    }

    async fn ask(mut self, leader: &Connection, pace: &mut Pace) -> Answers {
        let [remote, pooled, direct] = [Load::Remote, Load::Pooled, Load::Direct]
            .map(|load| VecDeque::from_iter(self.by_rank.split_off(&(load, 0)).into_values()));
        let newest = async {
            // An older broker would take it for a time, and answer with its first record.
            let found = match leader.speaks(Api::ListOffsets, MAX_TIMESTAMP_FROM) {
                true => find_places(leader, lookups(&self.max_timestamps)).await,
                false => vec![Ok(None); self.max_timestamps.len()],
            };
            self.max_timestamps.into_iter().zip(found).collect()
        };
        let paced = async {
            [
                ask_pool(leader, pooled, Load::Pooled, pace).await,
                ask_pool(leader, remote, Load::Remote, pace).await,
            ]
            .concat()
        };
        let direct = join_all(direct.into_iter().map(|questions| ask_times(leader, questions)));
        let (newest, direct, paced) = tokio::join!(biased; newest, direct, paced);
        [newest, direct.concat(), paced].concat()
    }
}

fn lookups(questions: &[Question]) -> Vec<Lookup> {
    questions.iter().map(|(_, lookup)| lookup.clone()).collect()
}

async fn ask_times(leader: &Connection, questions: Vec<Question>) -> Answers {
    let found = find_records(leader, lookups(&questions)).await;
    questions.into_iter().zip(found).collect()
}

/// No faster than the broker's tiered storage can take them.
async fn ask_pool(
    leader: &Connection,
    mut waiting: VecDeque<Vec<Question>>,
    load: Load,
    pace: &mut Pace,
) -> Answers {
    // A broker answers so when the queue of its pool is full, and also when remote storage fails.
    let rejection_in = |answer: &Observed<Record>| {
        answer.err().filter(|&it| leader.context.has_code(it, ErrorCode::UNKNOWN_SERVER_ERROR))
    };
    let mut answers = Vec::new();
    while !waiting.is_empty() {
        let (size, count) = pace.allows(load);
        let requests = Vec::from_iter((0..count).map_while(|_| take(&mut waiting, size)));
        let mut rejection = None;
        for mut replies in
            join_all(requests.into_iter().map(|questions| ask_times(leader, questions))).await
        {
            if let Some(failure) = replies.iter().find_map(|(_, answer)| rejection_in(answer)) {
                rejection = Some(failure);
                // They go last, so that one partition whose remote storage is broken cannot stop the rest.
                let rejected = replies.extract_if(.., |(_, answer)| rejection_in(answer).is_some());
                waiting.push_back(rejected.map(|(question, _)| question).collect());
            }
            answers.extend(replies);
        }
        let Some(rejection) = rejection else {
            pace.note_success();
            continue;
        };
        match pace.note_rejection() {
            Some(pause) if Instant::now() + pause * 2 < leader.context.deadline() => {
                sleep(pause).await
            }
            _ => answers
                .extend(waiting.drain(..).flatten().map(|question| (question, Err(rejection)))),
        }
    }
    answers
}

/// Up to `size` lookups of one rank.
fn take(waiting: &mut VecDeque<Vec<Question>>, size: usize) -> Option<Vec<Question>> {
    let first = waiting.front_mut()?;
    if first.len() > size { Some(first.drain(..size).collect()) } else { waiting.pop_front() }
}
