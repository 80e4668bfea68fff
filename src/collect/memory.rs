//! What one round leaves for the next, so that a steady round costs the brokers less.

use std::collections::BTreeMap;

use super::ages::AgeMemory;
use super::configs::Configs;
use crate::model::Name;

#[derive(Default)]
pub(crate) struct Memory {
    pub ages: AgeMemory,
    /// Only topics that have an id, since nothing else shows that one was created again.
    pub topics: BTreeMap<(Name, u128), TopicMemory>,
}

#[derive(Default)]
pub(crate) struct TopicMemory {
    pub configs: Configs,
    /// Each partition, leader epoch and log end at which no transaction was open, in order. The last stable offset
    /// never moves back, so none can be open while those stay the same.
    pub stable_ends: Vec<(i32, i32, i64)>,
}

impl TopicMemory {
    pub fn stable_end(&self, partition: i32, leader_epoch: i32) -> Option<i64> {
        let index =
            self.stable_ends.binary_search_by_key(&(partition, leader_epoch), |it| (it.0, it.1));
        Some(self.stable_ends.get(index.ok()?)?.2)
    }
}
