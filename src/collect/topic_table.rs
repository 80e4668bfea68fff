//! Topics and partitions while they are being read.

use std::collections::{BTreeSet, HashMap};

use super::ages::AgesDraft;
use super::commit_spans::CommitSpans;
use super::configs::ConfigsDraft;
use super::group_table::GroupId;
use super::numbered::Numbered;
use super::round::Tick;
use super::tails::TailDraft;
use crate::model::{BrokerId, FailureId, LogOffsets, Observed, Placement, TopicId};

#[derive(Default)]
pub(super) struct TopicTable {
    drafts: Vec<TopicDraft>,
    ids: HashMap<String, TopicId>,
}

#[derive(Default)]
pub(super) struct TopicDraft {
    pub name: String,
    /// `None` until Metadata has been answered or given up.
    pub metadata: Option<Observed<()>>,
    /// 0 where Metadata gives none.
    pub uuid: u128,
    pub partitions: Numbered<PartitionDraft>,
    pub commit_spans: CommitSpans,
    pub authorized_operations: Option<i32>,
    pub configs: ConfigsDraft,
}

pub(super) struct PartitionDraft {
    pub leader: Observed<Leader>,
    /// Kept only where there is no leader.
    pub replicas: Vec<BrokerId>,
    pub placement: Placement,
    pub log: LogDraft,
}

#[derive(Clone, Copy)]
pub(super) struct Leader {
    pub broker: BrokerId,
    /// -1 where the cluster gives none that can be relied on.
    pub epoch: i32,
}

#[derive(Default)]
pub(super) struct LogDraft {
    /// The offsets, and when they were asked for.
    pub read: Option<(LogOffsets, Tick)>,
    pub failure: Option<FailureId>,
    pub start_known_at: Tick,
    /// The log must be asked for after this, which is when the latest commit on it was read.
    pub wanted_after: Option<Tick>,
    pub attempted_at: Tick,
    /// When a commit was first seen past its end.
    pub doubted_at: Option<Tick>,
    /// Boxed, like `tail`, so that the table stays in the CPU's cache while each row is looked up in it.
    pub ages: Option<Box<AgesDraft>>,
    pub tail: Option<Box<TailDraft>>,
}

impl PartitionDraft {
    pub fn leader_epoch(&self) -> i32 {
        self.leader.map_or(-1, |leader| leader.epoch)
    }
}

impl LogDraft {
    pub fn want_after(&mut self, moment: Tick) {
        self.wanted_after = self.wanted_after.max(Some(moment));
    }

    pub fn ages_mut(&mut self) -> &mut AgesDraft {
        self.ages.get_or_insert_default()
    }

    pub fn is_due(&self) -> bool {
        self.wanted_after.is_some_and(|moment| moment >= self.attempted_at)
    }

    pub fn asked_after(&self, moment: Tick) -> Option<LogOffsets> {
        self.read.filter(|&(_, asked_at)| asked_at > moment).map(|(offsets, _)| offsets)
    }
}

impl TopicTable {
    pub fn holding(names: &BTreeSet<String>) -> Self {
        let mut table = Self::default();
        for name in names {
            table.intern(name);
        }
        table
    }

    pub fn intern(&mut self, name: &str) -> TopicId {
        self.id(name).unwrap_or_else(|| {
            let id = TopicId::at(self.drafts.len());
            self.ids.insert(name.to_owned(), id);
            self.drafts.push(TopicDraft { name: name.to_owned(), ..TopicDraft::default() });
            id
        })
    }

    pub fn count(&self) -> usize {
        self.drafts.len()
    }

    /// Nothing may refer to the topics that came later.
    pub fn keep_first(&mut self, count: usize) {
        self.drafts.truncate(count);
        self.ids.retain(|_, id| id.index() < count);
    }

    pub fn id(&self, name: &str) -> Option<TopicId> {
        self.ids.get(name).copied()
    }

    pub fn get(&self, id: TopicId) -> Option<&TopicDraft> {
        self.drafts.get(id.index())
    }

    pub fn get_mut(&mut self, id: TopicId) -> Option<&mut TopicDraft> {
        self.drafts.get_mut(id.index())
    }

    /// The groups that may have a commit outside its log, or read later than it. The others need no checking.
    pub fn groups_in_doubt(&self) -> BTreeSet<GroupId> {
        let topics = self.drafts.iter();
        topics
            .flat_map(|topic| topic.commit_spans.groups_in_doubt(&topic.partitions))
            .copied()
            .collect()
    }

    pub fn name(&self, id: TopicId) -> &str {
        self.get(id).map_or("", |draft| &draft.name)
    }

    pub fn without_metadata(&self) -> Vec<String> {
        let unknown = self.drafts.iter().filter(|topic| topic.metadata.is_none());
        unknown.map(|topic| topic.name.clone()).collect()
    }

    pub fn named_mut(&mut self, name: &str) -> Option<&mut TopicDraft> {
        self.drafts.get_mut(self.ids.get(name)?.index())
    }

    pub fn partition(&self, topic: TopicId, number: i32) -> Option<&PartitionDraft> {
        self.drafts.get(topic.index())?.partitions.get(number)
    }

    pub fn partition_mut(&mut self, topic: TopicId, number: i32) -> Option<&mut PartitionDraft> {
        self.drafts.get_mut(topic.index())?.partitions.get_mut(number)
    }

    /// -1, which asks for no check, where it is unknown.
    pub fn leader_epoch(&self, topic: TopicId, number: i32) -> i32 {
        self.partition(topic, number).map_or(-1, PartitionDraft::leader_epoch)
    }

    pub fn iter(&self) -> impl Iterator<Item = (TopicId, &TopicDraft)> {
        self.drafts.iter().enumerate().map(|(index, draft)| (TopicId::at(index), draft))
    }

    pub fn iter_mut(&mut self) -> impl Iterator<Item = (TopicId, &mut TopicDraft)> {
        self.drafts.iter_mut().enumerate().map(|(index, draft)| (TopicId::at(index), draft))
    }

    pub fn into_drafts(self) -> Vec<TopicDraft> {
        self.drafts
    }
}
