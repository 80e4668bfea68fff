//! Fetch, sent to a partition's leader. Only `--read-batches` and `commits` lead here.

use std::collections::HashMap;

use super::leaders::PartitionKey;
use super::round::Round;
use crate::client::{Connection, Origin};
use crate::model::Observed;
use crate::wire::fetch::{Fetch, Fetched, Place};

const MOST_REPLY_BYTES: usize = 4 << 20;

/// Where to read, and about how much.
#[derive(Clone, Copy)]
pub(super) struct Slice {
    pub key: PartitionKey,
    pub offset: i64,
    pub max_bytes: i32,
}

pub(super) struct Slices<'c> {
    found: HashMap<PartitionKey, Fetched>,
    pub is_throttled: bool,
    /// It holds no records of any partition.
    pub is_empty: bool,
    /// How many more bytes of records the reply could have held.
    pub room_left: i32,
    pub origin: Origin<'c>,
}

impl Round<'_> {
    pub(super) async fn fetch<'c>(
        &self,
        connection: &'c Connection,
        slices: &[Slice],
        stable_only: bool,
    ) -> Observed<Slices<'c>> {
        let place = |&Slice { key: (topic, partition), offset, max_bytes }: &Slice| {
            let table = self.topics.borrow();
            let leader_epoch = table.leader_epoch(topic, partition);
            Place { topic: table.name(topic).into(), partition, leader_epoch, offset, max_bytes }
        };
        let max_bytes = MOST_REPLY_BYTES.min(self.context.settings.max_reply_size / 2);
        let request = Fetch {
            places: slices.iter().map(place).collect(),
            stable_only,
            max_bytes: i32::try_from(max_bytes).unwrap_or(i32::MAX),
        };
        let (reply, origin) = connection.ask(|_| request).await?;
        origin.check(reply.error, None)?;
        let mut found = HashMap::new();
        for (name, partitions) in reply.topics {
            let Some(topic) = self.topics.borrow().id(&name) else { continue };
            found.extend(partitions.into_iter().map(|one| ((topic, one.partition), one)));
        }
        let size: usize = found.values().map(Fetched::size).sum();
        let room_left = i32::try_from(max_bytes.saturating_sub(size)).unwrap_or(i32::MAX);
        Ok(Slices {
            found,
            is_throttled: reply.is_throttled,
            is_empty: size == 0,
            room_left,
            origin,
        })
    }
}

impl Slices<'_> {
    /// `None` where a quota held the answer back. The broker then delays the next request by itself.
    pub fn take(&mut self, key: PartitionKey) -> Observed<Option<Fetched>> {
        match self.found.remove(&key) {
            Some(fetched) => self.origin.check(fetched.error, None).map(|()| Some(fetched)),
            None if self.is_throttled => Ok(None),
            None => Err(self.origin.omitted()),
        }
    }
}
