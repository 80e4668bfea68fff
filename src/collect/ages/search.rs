//! Sharing a round's budget of lookups among the partitions.

use std::mem::take;

use super::first_batches::read_first_batches;
use super::lookups::LookUpTimes;
use super::state::AgeSearch;
use crate::client::Client;
use crate::collect::leaders::{Job, ask_all};

/// How often what is left of a budget is shared out again, among the searches that want more.
const MOST_SHARINGS: usize = 4;

pub(crate) struct Searches {
    pub jobs: Vec<Job<Box<AgeSearch>>>,
    /// `None` if there is no limit.
    pub lookups_left: Option<usize>,
    pub round: u64,
}

/// Each open partition gets an equal share, so that a quick broker or a crowded partition cannot take it all.
pub(crate) async fn search(
    client: &Client,
    searches: Searches,
    may_read_batches: bool,
) -> Searches {
    let Searches { mut jobs, mut lookups_left, round } = searches;
    for _ in 0..lookups_left.map_or(1, |_| MOST_SHARINGS) {
        let mut open = Vec::from_iter(jobs.extract_if(.., |job| {
            job.state.failure.is_none() && !job.state.next_lookups(&job.target).is_empty()
        }));
        // Where there is not one for each, those that have waited longest come first.
        let budget = lookups_left.unwrap_or(usize::MAX);
        open.sort_by_key(|job| job.state.learned.searched_in);
        jobs.extend(open.split_off(budget.min(open.len())));
        let Some(share) = budget.checked_div(open.len()) else { break };
        for job in &mut open {
            (job.state.allowance, job.state.learned.searched_in) = (share, round);
        }
        let mut spent = 0;
        for mut job in ask_all(client, LookUpTimes, open).await {
            spent += share - take(&mut job.state.allowance);
            job.state.failure = job.failure.take();
            jobs.push(job);
        }
        lookups_left = lookups_left.map(|left| left - spent);
    }
    if may_read_batches {
        jobs = read_first_batches(client, jobs).await;
    }
    Searches { jobs, lookups_left, round }
}
