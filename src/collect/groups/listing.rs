//! Asking a broker for the groups that it coordinates.

use std::collections::HashMap;
use std::hash::{BuildHasher, RandomState};
use std::sync::Arc;

use parking_lot::Mutex;

use super::update::{GroupInfo, Membership};
use crate::client::{Client, Connection, Origin, retrying};
use crate::collect::step::Output;
use crate::model::{
    Answer, BrokerId, Cause, GroupType, Members, Name, Observed, Query, is_consumer_protocol,
};
use crate::wire::groups::{self, ListGroups};

pub(super) struct ListedGroup {
    pub name: Name,
    pub info: GroupInfo,
    /// Given if it need not be described.
    pub members: Option<Answer<Box<Membership>>>,
}

/// Passes on each broker's list as it arrives.
pub(super) struct Lister<'a> {
    pub client: &'a Client,
    pub query: &'a Query,
    lists: Output<Vec<ListedGroup>>,
    hasher: RandomState,
    seen: Mutex<Seen>,
}

#[derive(Default)]
struct Seen {
    /// The hash of each list of this pass.
    by_content: HashMap<u64, BrokerId>,
    any_group: bool,
}

impl<'a> Lister<'a> {
    pub fn new(client: &'a Client, query: &'a Query, lists: Output<Vec<ListedGroup>>) -> Self {
        Self { client, query, lists, hasher: RandomState::new(), seen: Mutex::default() }
    }

    /// Lists from different passes may be alike because the groups have moved.
    pub fn begin_pass(&self) {
        self.seen.lock().by_content.clear();
    }

    /// Selected or not.
    pub fn has_seen_a_group(&self) -> bool {
        self.seen.lock().any_group
    }

    /// With retries.
    pub async fn ask<T, F: Future<Output = Observed<T>>>(
        &self,
        broker: BrokerId,
        ask: impl Fn(Arc<Connection>) -> F,
    ) -> (BrokerId, Observed<T>) {
        let attempt = || async { ask(self.client.broker(broker).await?).await };
        (broker, retrying(&self.client.context, attempt).await)
    }

    pub fn accept(
        &self,
        broker: BrokerId,
        (listed, origin): (Vec<groups::ListedGroup>, Origin<'_>),
    ) -> Observed<()> {
        let mut seen = self.seen.lock();
        seen.any_group |= !listed.is_empty();
        // One shared group can be a coordinator on the move. Identical lists are one node behind two addresses.
        let content = listed
            .iter()
            .fold(0, |sum: u64, group| sum.wrapping_add(self.hasher.hash_one(&group.name)));
        let first = *seen.by_content.entry(content).or_insert(broker);
        if first != broker && listed.len() > 1 {
            return Err(origin.fail(Cause::SameGroupsAs { broker: first }));
        }
        let query = self.query;
        let selected = listed.into_iter().filter(|group| {
            query.selects_group(&group.name)
                && !query.groups.contains(&*group.name)
                && (query.needs.non_consumer_groups || is_consumer_protocol(&group.protocol_type))
        });
        self.lists.give(selected.map(|group| self.with_info(broker, group, origin)).collect());
        Ok(())
    }

    fn with_info(
        &self,
        broker: BrokerId,
        listed: groups::ListedGroup,
        origin: Origin<'_>,
    ) -> ListedGroup {
        let (needs, mut group_type) = (self.query.needs, GroupType::named(&listed.group_type));
        // Describing an empty group would add only our rights, its epochs, or a Streams topology.
        let has_more = needs.diagnosis
            || !needs.commits && needs.members == Members::Details
            || group_type == Some(GroupType::Streams);
        let members = match needs.members {
            _ if group_type.is_none() && !listed.group_type.is_empty() => {
                let unknown =
                    format!("lagprobe does not know the group type `{}`", listed.group_type);
                Some(Answer::Failed(origin.fail(Cause::malformed(unknown))))
            }
            Members::No => Some(Answer::NotAsked),
            Members::State if !listed.state.is_empty() => Some(Answer::NotAsked),
            _ if listed.state == "Empty" && !has_more => {
                group_type.get_or_insert(GroupType::Classic);
                Some(Answer::Ok(Box::default()))
            }
            _ => None,
        };
        let info = GroupInfo {
            group_type,
            protocol_type: Some(listed.protocol_type),
            state: Some(listed.state).filter(|state| !state.is_empty()),
            coordinator: Some(broker),
        };
        ListedGroup { name: listed.name, info, members }
    }
}

/// By any broker, if none is given.
pub(crate) async fn names_listed_by(
    client: &Client,
    broker: Option<BrokerId>,
) -> Observed<Vec<Name>> {
    let connection = match broker {
        Some(id) => client.broker(id).await?,
        None => client.any().await?,
    };
    Ok(connection.ask(ListGroups).await?.0.into_iter().map(|group| group.name).collect())
}
