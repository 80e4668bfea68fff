//! The draft's data.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;

use crate::client::Client;
use crate::collect::ages::AgeSearch;
use crate::collect::batches::TailSearch;
use crate::collect::configs::Configs;
use crate::collect::groups::{Commits, GroupInfo, Listing, Membership};
use crate::collect::leaders::{Storage, Target};
use crate::collect::memory::Memory;
use crate::collect::metadata::PartitionLayout;
use crate::collect::order::{Clock, LogRead, ReadTime, Tick};
use crate::model::{
    AclList, Answer, BrokerId, Cause, CommitTimes, FailureId, Name, Observed, Operation, Query,
    Visibility,
};

pub(crate) struct Draft<'a> {
    pub clock: Clock,
    pub(super) client: &'a Client,
    pub(super) query: &'a Query,
    pub(super) memory: &'a mut Memory,
    pub(super) taken_at: Timestamp,
    pub(super) out_of_time: FailureId,
    pub(super) groups: BTreeMap<Name, GroupDraft>,
    pub(super) topics: Topics,
    pub(super) listing: Listing,
    pub(super) visibility: Visibility,
    pub(super) acls: Answer<AclList>,
    pub(super) contacts: BTreeMap<BrokerId, Observed<()>>,
    pub(super) replica_holders: BTreeSet<BrokerId>,
    pub(super) other_groups: Vec<String>,
    pub(super) other_topics: Vec<String>,
}

impl<'a> Draft<'a> {
    pub fn new(client: &'a Client, query: &'a Query, memory: &'a mut Memory) -> Self {
        Self {
            clock: Clock::default(),
            client,
            query,
            memory,
            taken_at: Timestamp::now(),
            out_of_time: client.fail_locally(Cause::OutOfTime),
            groups: BTreeMap::new(),
            topics: query
                .topics
                .iter()
                .map(|name| (name.as_str().into(), TopicDraft::default()))
                .collect(),
            listing: Listing::default(),
            visibility: Visibility::default(),
            acls: Answer::NotAsked,
            contacts: BTreeMap::new(),
            replica_holders: BTreeSet::new(),
            other_groups: Vec::new(),
            other_topics: Vec::new(),
        }
    }
}

#[derive(Default)]
pub(super) struct GroupDraft {
    pub info: GroupInfo,
    pub authorized_operations: Option<i32>,
    pub members: Answer<Box<Membership>>,
    pub is_unknown_to_coordinator: bool,
    pub commits: Answer<Commits>,
    pub commits_read: ReadTime,
    /// When its commits were last asked for again, and why such a read failed.
    pub asked_again: Tick,
    pub second_read_failure: Option<FailureId>,
    pub pending_commits: Answer<Vec<(String, i32)>>,
    pub commit_times: Option<Box<Observed<CommitTimes>>>,
}

pub(super) type Topics = BTreeMap<Name, TopicDraft>;

#[derive(Default)]
pub(super) struct TopicDraft {
    /// `None` until it is asked for.
    pub metadata: Option<Observed<()>>,
    pub uuid: u128,
    pub authorized_operations: Option<i32>,
    pub configs: Configs,
    /// By number.
    pub partitions: Vec<PartitionDraft>,
}

pub(super) struct PartitionDraft {
    pub layout: PartitionLayout,
    pub log: Option<LogRead>,
    pub log_failure: Option<FailureId>,
    /// When the log was last asked for. Only such a partition is part of the snapshot.
    pub asked: Option<Tick>,
    /// It must be asked for in the next step that reads logs.
    pub is_due: bool,
    pub storage: Option<Storage>,
    pub ages: Option<Box<AgeSearch>>,
    pub tail: Option<Box<(TailSearch, Option<FailureId>)>>,
}

impl TopicDraft {
    pub fn partition(&self, number: i32) -> Option<&PartitionDraft> {
        self.partitions.get(self.index_of(number)?)
    }

    pub fn partition_mut(&mut self, number: i32) -> Option<&mut PartitionDraft> {
        self.index_of(number).and_then(|index| self.partitions.get_mut(index))
    }

    /// Most often every partition is there, each at its number.
    fn index_of(&self, number: i32) -> Option<usize> {
        let index = usize::try_from(number).ok()?;
        if self.partitions.get(index).is_some_and(|it| it.layout.number == number) {
            return Some(index);
        }
        self.partitions.binary_search_by_key(&number, |it| it.layout.number).ok()
    }

    /// A request that is sure to be denied would only add a line to the broker's authorizer log.
    pub fn may_read_configs(&self) -> bool {
        self.authorized_operations.is_none_or(|bits| Operation::DescribeConfigs.is_among(bits))
    }
}

impl PartitionDraft {
    pub fn new(layout: PartitionLayout) -> Self {
        Self {
            layout,
            log: None,
            log_failure: None,
            asked: None,
            is_due: false,
            storage: None,
            ages: None,
            tail: None,
        }
    }

    pub fn target(&self, topic: &Name, configs: &Configs) -> Target {
        Target {
            topic: topic.clone(),
            partition: self.layout.number,
            route: self.layout.route,
            log: self.log.map(|log| log.offsets),
            is_tiered: configs.is_tiered,
            storage: self.storage,
        }
    }
}

pub(super) fn partition_of<'a>(
    topics: &'a mut Topics,
    target: &Target,
) -> Option<&'a mut PartitionDraft> {
    topics.get_mut(&target.topic)?.partition_mut(target.partition)
}
