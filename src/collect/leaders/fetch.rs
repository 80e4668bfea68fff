//! One Fetch request. Only `--read-batches` and `commits` lead here.

use std::collections::HashMap;

use super::job::{Job, Load, Target};
use crate::client::{Connection, Origin};
use crate::model::{Cause, Observed};
use crate::wire::fetch::{Fetch, Fetched, Place};

const MOST_REPLY_BYTES: usize = 4 << 20;

pub(crate) struct Slices<'c> {
    found: HashMap<(String, i32), Fetched>,
    pub is_throttled: bool,
    /// It holds no records of any partition.
    pub is_empty: bool,
    /// How many more bytes of records the reply could have held.
    pub room_left: i32,
    pub origin: Origin<'c>,
}

pub(crate) async fn fetch(
    leader: &Connection,
    places: Vec<Place>,
    stable_only: bool,
) -> Observed<Slices<'_>> {
    let max_bytes = MOST_REPLY_BYTES.min(leader.context.settings.max_reply_size / 2);
    let request =
        Fetch { places, stable_only, max_bytes: i32::try_from(max_bytes).unwrap_or(i32::MAX) };
    let (reply, origin) = leader.ask(request).await?;
    origin.check(reply.error)?;
    let mut found = HashMap::new();
    for (name, partitions) in reply.topics {
        found.extend(partitions.into_iter().map(|one| ((name.clone(), one.partition), one)));
    }
    let size: usize = found.values().map(Fetched::size).sum();
    let room_left = i32::try_from(max_bytes.saturating_sub(size)).unwrap_or(i32::MAX);
    Ok(Slices { found, is_throttled: reply.is_throttled, is_empty: size == 0, room_left, origin })
}

impl Slices<'_> {
    /// `None` where a quota held the answer back. The broker then delays the next request by itself.
    pub fn take(&mut self, target: &Target) -> Observed<Option<Fetched>> {
        match self.found.remove(&(target.topic.to_string(), target.partition)) {
            Some(fetched) => self.origin.check(fetched.error).map(|()| Some(fetched)),
            None if self.is_throttled => Ok(None),
            None => Err(self.origin.fail(Cause::omitted())),
        }
    }
}

/// The jobs and places for the next Fetch. `next` gives a job's offset and size, unless it is finished.
///
/// Only one is in remote storage. Before Kafka 4.2 a broker serves no more, and from then on it puts them all into
/// the pool that consumers need too.
pub(crate) fn with_one_remote<T>(
    jobs: &mut [Job<T>],
    next: fn(&T) -> Option<(i64, i32)>,
) -> (Vec<&mut Job<T>>, Vec<Place>) {
    let mut has_remote = false;
    let chosen = jobs.iter_mut().filter(|job| job.failure.is_none()).filter_map(|job| {
        let (offset, max_bytes) = next(&job.state)?;
        let place = job.target.place(offset, max_bytes);
        (job.target.load(offset) != Load::Remote || !std::mem::replace(&mut has_remote, true))
            .then_some((job, place))
    });
    chosen.unzip()
}
