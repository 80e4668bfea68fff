//! What explains the lag, and what shows whether anything is hidden.

use std::collections::BTreeMap;

use super::state::{Draft, GroupDraft};
use crate::collect::groups::PendingCommits;
use crate::collect::inspect::Missing;
use crate::collect::order::Tick;
use crate::collect::visibility::TopicVisibility;
use crate::model::{
    AclList, Answer, BrokerId, CommitTimes, Expiry, FailureId, Name, Observed, Position,
};

impl Draft<'_> {
    pub fn merge_contact(&mut self, (broker, outcome): (BrokerId, Observed<()>), _: Tick) {
        self.contacts.insert(broker, outcome);
    }

    /// `None` unless a group's commits may lack a topic. Otherwise the topics of earlier rounds that are gone.
    pub fn topic_visibility_test(&mut self) -> Option<Vec<Name>> {
        let is_unsure = |group: &GroupDraft| {
            group.commits.is_ok() && !group.members.ok().is_some_and(|it| it.topics_are_known)
        };
        let query = self.query;
        let is_needed = query.topics.is_empty()
            && !query.accepted.hidden_topics
            && self.groups.values().any(is_unsure);
        let judges_every_topic =
            query.needs.acls && query.topics.contains(crate::model::EVERY_NAME);
        if self.visibility.topics.is_some() || !(is_needed || judges_every_topic) {
            return None;
        }
        self.visibility.topics = Some(Err(self.out_of_time));
        let gone =
            query.earlier.topics.iter().filter(|name| !self.topics.contains_key(name.as_str()));
        Some(gone.map(|name| name.as_str().into()).collect())
    }

    pub fn merge_topic_visibility(&mut self, test: TopicVisibility, _: Tick) {
        (self.visibility.topics, self.visibility.hiding_acl) =
            (Some(test.every_topic), test.hiding_acl);
        for (name, outcome) in test.vanished {
            match outcome {
                Ok(()) => self.visibility.topics_not_denied.extend([name.to_string()]),
                // Only a topic that may still hold commits becomes part of the result.
                Err(_) => {
                    self.topics.entry(name).or_default().metadata.get_or_insert(outcome);
                }
            }
        }
    }

    pub fn needs_group_visibility_test(&self) -> bool {
        self.query.needs_listing()
            && !self.query.accepted.hidden_groups
            && self.visibility.groups.is_none()
    }

    pub fn merge_group_visibility(&mut self, outcome: Observed<()>, _: Tick) {
        self.visibility.groups = Some(outcome);
    }

    /// A diagnosis reads them only to explain a denial of a group or a topic.
    pub fn needs_acls(&self) -> bool {
        let is_denial = |failure: FailureId| self.client.context.failure(failure).is_denial();
        let of_groups =
            self.groups.values().flat_map(|it| [it.commits.failure(), it.members.failure()]);
        let of_topics = self.topics.values().map(|it| it.metadata?.err());
        let needs = self.query.needs;
        needs.acls || needs.diagnosis && of_groups.chain(of_topics).flatten().any(is_denial)
    }

    pub fn merge_acls(&mut self, acls: Observed<AclList>, _: Tick) {
        self.acls = acls.map_or_else(Answer::Failed, Answer::Ok);
    }

    /// By coordinator.
    pub fn held_up_groups(&self) -> BTreeMap<BrokerId, Vec<Name>> {
        let mut by_coordinator = BTreeMap::<_, Vec<_>>::new();
        for (name, group) in &self.groups {
            if self.query.earlier.held_up_groups.contains(&**name)
                && group.pending_commits.is_not_asked()
                && !group.is_share()
                && !group.committed().is_empty()
                && let Some(coordinator) = group.info.coordinator
            {
                by_coordinator.entry(coordinator).or_default().push(name.clone());
            }
        }
        by_coordinator
    }

    pub fn merge_pending_commits(&mut self, groups: Vec<(Name, PendingCommits)>, _: Tick) {
        for (name, pending) in groups {
            self.groups.entry(name).and_modify(|it| {
                it.pending_commits = pending.map_or_else(Answer::Failed, Answer::Ok)
            });
        }
    }

    /// With their coordinators.
    pub fn groups_with_unknown_rights(&self) -> Vec<(Name, BrokerId)> {
        let groups = self.groups.iter().filter(|(_, group)| {
            self.query.needs.diagnosis
                && group.authorized_operations.is_none()
                && group.commits.is_ok()
        });
        groups.filter_map(|(name, group)| Some((name.clone(), group.info.coordinator?))).collect()
    }

    pub fn merge_group_rights(&mut self, groups: Vec<(Name, i32)>, _: Tick) {
        for (name, operations) in groups {
            self.groups
                .entry(name)
                .and_modify(|group| group.authorized_operations = Some(operations));
        }
    }

    pub fn missing_names(&self) -> Missing {
        let is_missing = |failure| self.client.context.failure(failure).is_missing_topic();
        let mut groups = self.query.groups.iter().filter_map(|name| self.groups.get(name.as_str()));
        let mut topics = self
            .query
            .topics
            .iter()
            .filter_map(|name| self.topics.get(name.as_str())?.metadata?.err());
        Missing {
            group: self.other_groups.is_empty() && groups.any(GroupDraft::is_missing),
            topic: self.other_topics.is_empty() && topics.any(is_missing),
        }
    }

    pub fn merge_other_names(&mut self, (groups, topics): (Vec<String>, Vec<String>), _: Tick) {
        self.other_groups.extend(groups);
        self.other_topics.extend(topics);
    }

    /// With their coordinators, and the rule that each of those follows.
    pub fn groups_that_can_expire(&self) -> Vec<(Name, BrokerId, Expiry)> {
        let (journal, brokers) = (self.client.context.journal(), self.client.brokers());
        let groups = self.groups.iter().filter(|_| self.query.needs_commit_times());
        let exposed = groups.filter_map(|(name, group)| {
            let (broker, members) = (group.info.coordinator?, group.members.ok()?);
            let mut records = journal
                .connections
                .iter()
                .filter(|it| Some(&it.endpoint.address) == brokers.get(&broker));
            let expiry = records.find_map(|record| record.versions.as_ref())?.expiry();
            let is_exposed = group.committed().iter().any(|commits| {
                let is_unsubscribed =
                    members.topics_are_known && !members.topics.contains(&commits.topic);
                commits
                    .positions
                    .iter()
                    .any(|(_, position)| matches!(position, Position::Committed(_)))
                    && expiry.reaches(!members.members.is_empty(), is_unsubscribed)
            });
            is_exposed.then(|| (name.clone(), broker, expiry))
        });
        exposed.collect()
    }

    pub fn merge_commit_times(&mut self, (name, times): (Name, Observed<CommitTimes>), _: Tick) {
        self.groups.entry(name).and_modify(|group| group.commit_times = Some(times.into()));
    }
}
