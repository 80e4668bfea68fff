//! Reading the header of each first unread batch, for `--read-batches`.

use futures_util::future::BoxFuture;

use super::first_batch::FirstBatch;
use super::state::AgeSearch;
use crate::client::{Client, Connection};
use crate::collect::batches::ask_unless_denied;
use crate::collect::leaders::{Job, Slices, Task, fetch, locate_records, with_one_remote};
use crate::model::{Cause, Observed};

/// A batch that is larger than what is asked for does not come, so the size grows until it does.
const FIRST_BYTES: i32 = 1 << 10;
const MOST_BYTES: i32 = 1 << 20;
/// After so many replies with no records at all, a partition is given up.
const MOST_EMPTY_REPLIES: usize = 8;

/// One partition's work: its first unread offsets, one after another.
struct Reading {
    ages: Box<AgeSearch>,
    /// The offset that it is at, if any is left.
    current: Option<(i64, FirstBatch)>,
    max_bytes: i32,
    empty_replies: usize,
}

impl Reading {
    fn go_on_from(&mut self, from: i64) {
        self.current =
            self.ages.next_unchecked(from).map(|offset| (offset, FirstBatch::at(offset)));
        self.empty_replies = 0;
    }
}

pub(super) async fn read_first_batches(
    client: &Client,
    mut jobs: Vec<Job<Box<AgeSearch>>>,
) -> Vec<Job<Box<AgeSearch>>> {
    let due = jobs.extract_if(.., |job| job.state.next_unchecked(i64::MIN).is_some());
    let due = due
        .map(|job| {
            job.target.job(Reading {
                ages: job.state,
                current: None,
                max_bytes: FIRST_BYTES,
                empty_replies: 0,
            })
        })
        .collect();
    for Job { target, state: Reading { mut ages, .. }, failure } in
        ask_unless_denied(client, ReadFirstBatches, due).await
    {
        ages.first_batch_failure = failure;
        jobs.push(target.job(ages));
    }
    jobs
}

struct ReadFirstBatches;

impl Task for ReadFirstBatches {
    type State = Reading;

    fn run<'a>(
        &'a self,
        leader: &'a Connection,
        jobs: &'a mut [Job<Reading>],
    ) -> BoxFuture<'a, ()> {
        Box::pin(async move {
            locate_records(leader, jobs).await;
            jobs.iter_mut().for_each(|job| job.state.go_on_from(i64::MIN));
            loop {
                let (asked, places) =
                    with_one_remote(jobs, |it| Some((it.current?.1.next, it.max_bytes)));
                if asked.is_empty() {
                    return;
                }
                let mut reply = fetch(leader, places, false).await;
                for job in asked {
                    job.failure = reply
                        .as_mut()
                        .map_err(|failure| *failure)
                        .and_then(|reply| learn(job, reply))
                        .err();
                }
            }
        })
    }
}

fn learn(job: &mut Job<Reading>, reply: &mut Slices<'_>) -> Observed<()> {
    let reading = &mut job.state;
    let (Some(fetched), Some((offset, search))) = (reply.take(&job.target)?, &mut reading.current)
    else {
        return Ok(());
    };
    let (offset, asked_at, end) =
        (*offset, search.next, job.target.log.map_or(i64::MAX, |log| log.end));
    if let Some(stamped) = search.learn(&fetched, end).map_err(|cause| reply.origin.fail(cause))? {
        reading.ages.learned.batches.insert(offset, stamped);
        reading.go_on_from(offset + 1);
        return Ok(());
    }
    if search.next == asked_at && reply.room_left >= reading.max_bytes {
        reading.max_bytes = (reading.max_bytes * 4).min(MOST_BYTES);
    }
    reading.empty_replies += usize::from(reply.is_empty);
    match reading.empty_replies {
        ..MOST_EMPTY_REPLIES => Ok(()),
        _ => Err(reply.origin.fail(Cause::NoRecords { offset: asked_at })),
    }
}
