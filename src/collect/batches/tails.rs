//! Searching the tails of one leader's logs together, a round trip at a time.

use futures_util::future::BoxFuture;

use super::tail_search::{MARKER_BYTES, TailSearch};
use crate::client::{Client, Connection, Right};
use crate::collect::leaders::{Job, Task, ask_all, fetch, locate_records, with_one_remote};
use crate::model::Cause;

/// Most searches take one or two. This bounds those among large aborted batches.
const MOST_REQUESTS: usize = 32;

pub(crate) fn read_tails(
    client: &Client,
    jobs: Vec<Job<TailSearch>>,
) -> BoxFuture<'_, Vec<Job<TailSearch>>> {
    Box::pin(ask_unless_denied(client, ReadTails, jobs))
}

/// For a task that sends Fetch. A topic on which Read was denied a short time ago is not asked for again.
pub(crate) async fn ask_unless_denied<T: Task>(
    client: &Client,
    task: T,
    mut jobs: Vec<Job<T::State>>,
) -> Vec<Job<T::State>> {
    let (denials, context) = (&client.denials, &client.context);
    for job in &mut jobs {
        job.failure = denials.recent(context, &Right::Read(job.target.topic.clone()));
    }
    let allowed = jobs.extract_if(.., |job| job.failure.is_none()).collect();
    for job in ask_all(client, task, allowed).await {
        denials.note(context, Right::Read(job.target.topic.clone()), job.failure);
        jobs.push(job);
    }
    jobs
}

struct ReadTails;

impl Task for ReadTails {
    type State = TailSearch;

    fn run<'a>(
        &'a self,
        leader: &'a Connection,
        jobs: &'a mut [Job<TailSearch>],
    ) -> BoxFuture<'a, ()> {
        Box::pin(async move {
            locate_records(leader, jobs).await;
            loop {
                let (asked, places) = with_one_remote(jobs, TailSearch::next);
                if asked.is_empty() {
                    return;
                }
                let mut reply = fetch(leader, places, true).await;
                for Job { target, state: search, failure } in asked {
                    let learned = reply.as_mut().map_err(|failure| *failure).and_then(|reply| {
                        let Some(fetched) = reply.take(target)? else { return Ok(()) };
                        let is_crowded = reply.room_left < MARKER_BYTES;
                        search.learn(&fetched, is_crowded).map_err(|cause| reply.origin.fail(cause))
                    });
                    search.requests += 1;
                    let is_endless = search.requests >= MOST_REQUESTS && search.next().is_some();
                    *failure = learned
                        .err()
                        .or_else(|| is_endless.then(|| leader.fail(None, Cause::TooManyBatches)));
                }
            }
        })
    }
}
