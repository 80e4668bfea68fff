//! Groups while they are being read.

use std::collections::HashMap;
use std::ops::{Index, IndexMut};

use super::round::Tick;
use super::topic_table::LogDraft;
use crate::client::{Failed, Origin};
use crate::model::{
    Answer, BrokerId, CommitNote, CommitTimes, Description, FailureId, GroupType, Observed, Row,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) struct GroupId(usize);

#[derive(Default)]
pub(super) struct GroupTable {
    drafts: Vec<GroupDraft>,
    ids: HashMap<String, GroupId>,
}

/// A field is `None` until its request has been answered or given up.
#[derive(Default)]
pub(super) struct GroupDraft {
    pub name: String,
    pub group_type: Option<GroupType>,
    pub protocol_type: Option<String>,
    pub state: Option<String>,
    pub coordinator: Option<BrokerId>,
    pub authorized_operations: Option<i32>,
    pub description: Option<Answer<Description>>,
    /// Its coordinator does not know it. Some services say so of an idle group that has commits.
    pub unknown_to_coordinator: bool,
    /// Rows that exist whether or not they have a commit.
    pub expected: Vec<Row>,
    pub named_topics_expected: bool,
    pub commits: Option<Answer<Vec<Row>>>,
    pub commit_notes: Vec<CommitNote>,
    pub commits_at: Tick,
    pub second_read: SecondRead,
    /// When the latest such read was asked for.
    pub second_read_at: Tick,
    pub pending_commits: Answer<Vec<(String, i32)>>,
    pub commit_times: Option<Box<Observed<CommitTimes>>>,
}

/// A commit behind the log start is read again, since the consumer may have moved on before the log start did.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum SecondRead {
    #[default]
    NotAsked,
    Asked,
    Done,
    Failed(FailureId),
}

impl GroupDraft {
    pub fn committed(&self) -> &[Row] {
        match &self.commits {
            Some(Answer::Ok(rows)) => rows,
            _ => &[],
        }
    }

    /// Whether its commits were read again once the start of this log was known.
    pub fn was_read_after_start_of(&self, log: &LogDraft) -> bool {
        self.second_read == SecondRead::Done && self.second_read_at > log.start_known_at
    }

    pub fn is_share(&self) -> bool {
        self.group_type == Some(GroupType::Share)
    }

    pub fn set_type(&mut self, group_type: GroupType) {
        // A share group keeps its offsets apart, so what the other API said is void.
        if self.is_share() != (group_type == GroupType::Share) {
            self.commits = None;
        }
        self.group_type = Some(group_type);
    }

    pub fn set_unknown(&mut self) {
        self.unknown_to_coordinator = true;
        self.description = Some(Answer::Ok(Description::default()));
    }

    pub fn is_missing(&self) -> bool {
        let is_settled = self.commits.as_ref().is_some_and(|commits| commits.failure().is_none());
        self.unknown_to_coordinator && is_settled && self.committed().is_empty()
    }
}

impl GroupTable {
    /// The error holds the group that already has this name.
    pub fn add(&mut self, name: &str) -> Result<GroupId, GroupId> {
        if let Some(&existing) = self.ids.get(name) {
            return Err(existing);
        }
        let id = GroupId(self.drafts.len());
        self.ids.insert(name.to_owned(), id);
        self.drafts.push(GroupDraft { name: name.to_owned(), ..GroupDraft::default() });
        Ok(id)
    }

    pub fn iter(&self) -> impl Iterator<Item = &GroupDraft> {
        self.drafts.iter()
    }

    pub fn iter_mut(&mut self) -> impl Iterator<Item = (GroupId, &mut GroupDraft)> {
        self.drafts.iter_mut().enumerate().map(|(index, draft)| (GroupId(index), draft))
    }

    pub fn into_drafts(self) -> impl Iterator<Item = (GroupId, GroupDraft)> {
        (0..).map(GroupId).zip(self.drafts)
    }

    pub fn batch(&self, ids: &[GroupId]) -> Batch {
        let names: Vec<String> = ids.iter().map(|&id| self[id].name.clone()).collect();
        Batch {
            waiting: names.iter().cloned().zip(ids.iter().copied()).collect(),
            names,
            failed: Vec::new(),
        }
    }
}

impl Index<GroupId> for GroupTable {
    type Output = GroupDraft;

    #[expect(clippy::indexing_slicing, reason = "only this table makes an id")]
    fn index(&self, id: GroupId) -> &GroupDraft {
        &self.drafts[id.0]
    }
}

impl IndexMut<GroupId> for GroupTable {
    #[expect(clippy::indexing_slicing, reason = "only this table makes an id")]
    fn index_mut(&mut self, id: GroupId) -> &mut GroupDraft {
        &mut self.drafts[id.0]
    }
}

/// The groups of one request. A reply is matched to them by name, since brokers reorder denied entries.
pub(super) struct Batch {
    pub names: Vec<String>,
    waiting: HashMap<String, GroupId>,
    failed: Failed<GroupId>,
}

impl Batch {
    /// Folds in the reply's entry for one group. An entry that was not asked for is ignored.
    pub fn answer(&mut self, name: &str, fold: impl FnOnce(GroupId) -> Observed<()>) {
        if let Some(id) = self.waiting.remove(name) {
            self.failed.extend(fold(id).err().map(|failure| (id, failure)));
        }
    }

    /// The groups whose entries held an error or were left out, or all of them if there was no reply.
    pub fn close(mut self, reply: Observed<Origin<'_>>) -> Failed<GroupId> {
        if !self.waiting.is_empty() {
            let failure = reply.map_or_else(|failure| failure, Origin::omitted);
            self.failed.extend(self.waiting.into_values().map(|id| (id, failure)));
        }
        self.failed
    }
}
