//! Groups.

use super::state::{Draft, GroupDraft, Topics};
use crate::collect::groups::{Fact, TopicCommits, Update};
use crate::collect::order::{ReadTime, Tick};
use crate::model::{Answer, GroupType, Name, Query};

impl Draft<'_> {
    pub fn merge_group(&mut self, update: Update, asked: Tick) {
        match update {
            Update::Group(name, fact) => self.merge_fact(name, fact, asked),
            Update::Listing(listing) => self.listing = listing,
            Update::NoOffsetsTopic => self.visibility.offsets_topic_absent = true,
        }
    }

    fn merge_fact(&mut self, name: Name, fact: Fact, asked: Tick) {
        let group = self.groups.entry(name).or_default();
        // All groups then share one copy of a topic's name.
        let mut add_topic = |name: &mut Name| {
            let topic = self.topics.entry(name.clone());
            name.clone_from(topic.key());
            topic.or_default();
        };
        match fact {
            Fact::Found(info) => {
                let (members, commits) =
                    (Answer::Failed(self.out_of_time), Answer::Failed(self.out_of_time));
                *group = GroupDraft { info, members, commits, ..GroupDraft::default() };
            }
            Fact::Coordinator(broker) => group.info.coordinator = Some(broker),
            Fact::Type(group_type) => {
                if group.is_share() != (group_type == GroupType::Share)
                    && !group.commits.is_not_asked()
                {
                    group.commits = Answer::Failed(self.out_of_time);
                }
                group.info.group_type = Some(group_type);
            }
            Fact::NotKnown => {
                (group.is_unknown_to_coordinator, group.members) =
                    (true, Answer::Ok(Box::default()))
            }
            Fact::Members(mut members) => {
                if let Answer::Ok(members) = &mut members {
                    members.topics.iter_mut().for_each(add_topic);
                    group.authorized_operations = members.authorized_operations;
                    if let Some((state, protocol_type)) = members.described_as.take() {
                        (group.info.state, group.info.protocol_type) = (Some(state), protocol_type);
                    }
                }
                group.members = members;
            }
            Fact::Commits { of_share_group, .. } if of_share_group != group.is_share() => {}
            Fact::Commits { commits: Answer::Failed(failure), .. } if group.commits.is_ok() => {
                group.second_read_failure = Some(failure);
            }
            Fact::Commits { mut commits, .. } => {
                if let Answer::Ok(commits) = &mut commits {
                    commits.iter_mut().for_each(|commits| add_topic(&mut commits.topic));
                }
                (group.commits, group.second_read_failure) = (commits, None);
                group.commits_read = ReadTime { asked, answered: self.clock.tick() };
            }
        }
    }
}

impl GroupDraft {
    pub fn committed(&self) -> &[TopicCommits] {
        self.commits.ok().map_or(&[], Vec::as_slice)
    }

    pub fn is_share(&self) -> bool {
        self.info.group_type == Some(GroupType::Share)
    }

    pub fn is_missing(&self) -> bool {
        self.is_unknown_to_coordinator
            && self.commits.failure().is_none()
            && self.committed().is_empty()
    }

    /// The partitions that get a row whether or not they have a commit, each with its member.
    ///
    /// Besides the assigned ones, a named group gets every partition of a named topic. So does a group whose
    /// assignments are unknown, for the named topics that it has commits on.
    pub fn expected(
        &self,
        name: &str,
        query: &Query,
        topics: &Topics,
    ) -> Vec<(Name, Vec<i32>, Option<u32>)> {
        let assigned = self.members.ok().into_iter().flat_map(|members| &members.assignments);
        let mut expected = Vec::from_iter(
            assigned.map(|(topic, all, member)| (topic.clone(), all.clone(), Some(*member))),
        );
        if self.info.group_type == Some(GroupType::Streams) {
            // A task is numbered by the widest of its topics, so a narrower one may not have that partition.
            for (topic, partitions, _) in &mut expected {
                partitions.retain(|&number| {
                    topics.get(topic).is_some_and(|it| it.partition(number).is_some())
                });
            }
        }
        for (topic, draft) in
            query.topics.iter().filter_map(|topic| topics.get_key_value(topic.as_str()))
        {
            let has_commits = || self.committed().iter().any(|commits| commits.topic == *topic);
            if query.groups.contains(name) || self.members.failure().is_some() && has_commits() {
                expected.push((
                    topic.clone(),
                    draft.partitions.iter().map(|it| it.layout.number).collect(),
                    None,
                ));
            }
        }
        expected
    }
}
