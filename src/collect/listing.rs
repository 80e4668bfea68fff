//! Asking each broker for the groups that it coordinates.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::hash::{BuildHasher, RandomState};

use futures_util::{StreamExt, stream};
use kafka_protocol::messages::list_groups_response::ListedGroup;
use tokio::sync::mpsc;

use super::group_table::{GroupDraft, GroupId};
use super::round::Round;
use super::witnessed_listing::{ProbeNames, Witness, list_groups};
use crate::client::{Connection, Origin, retrying};
use crate::model::{
    Answer, BrokerId, Cause, Description, Extent, GroupType, Observed, is_consumer_protocol,
};

/// The brokers' lists in one round, and what they say about each other.
pub(super) struct Lists {
    /// Takes the groups that are new, to be read at once.
    found: mpsc::UnboundedSender<Vec<GroupId>>,
    /// Groups that more than one broker listed.
    disputed: RefCell<Vec<GroupId>>,
    hasher: RandomState,
    by_content: RefCell<HashMap<u64, BrokerId>>,
    hold_any_group: Cell<bool>,
}

impl Lists {
    /// Lists from different passes may be alike because the groups have moved.
    pub fn begin_pass(&self) {
        self.by_content.borrow_mut().clear();
    }

    /// Selected or not.
    pub fn hold_any_group(&self) -> bool {
        self.hold_any_group.get()
    }
}

impl Round<'_> {
    /// Each broker's groups are read as soon as it has listed them.
    pub(super) async fn read_listed_groups(&self) {
        let (found, mut unread) = mpsc::unbounded_channel::<Vec<GroupId>>();
        let reading = stream::poll_fn(|task| unread.poll_recv(task))
            .for_each_concurrent(None, async |ids| self.read_from_coordinators(&ids).await);
        let listing = async {
            let lists = Lists {
                found,
                disputed: RefCell::default(),
                hasher: RandomState::new(),
                by_content: RefCell::default(),
                hold_any_group: Cell::new(false),
            };
            let proof = Box::pin(self.list_every_group(&lists)).await;
            self.notes.borrow_mut().visibility.listing = proof;
            lists.disputed.take()
        };
        let (mut disputed, ()) = tokio::join!(biased; listing, reading);

        // A broker that has lost a group may still list it, and answer with old commits. FindCoordinator decides.
        disputed.sort_unstable();
        disputed.dedup();
        for &id in &disputed {
            let draft = &mut self.groups.borrow_mut()[id];
            *draft = GroupDraft { name: std::mem::take(&mut draft.name), ..GroupDraft::default() };
        }
        self.read_from_coordinators(&disputed).await;
    }

    pub(super) async fn list(&self, broker: BrokerId, lists: &Lists) {
        self.list_by(broker, async |connection| {
            let (groups, origin) = list_groups(connection).await?;
            self.add_listed(broker, &groups, origin, lists)
        })
        .await;
    }

    pub(super) async fn list_witnessed(
        &self,
        broker: BrokerId,
        lists: &Lists,
        names: &ProbeNames,
    ) -> Option<Witness> {
        self.list_by(broker, async |connection| {
            self.list_with_witness(connection, names, |groups, origin| {
                self.add_listed(broker, groups, origin, lists)
            })
            .await
        })
        .await
    }

    /// Retries, and notes whether the broker listed its groups.
    async fn list_by<T>(
        &self,
        broker: BrokerId,
        ask: impl AsyncFn(&Connection) -> Observed<T>,
    ) -> Option<T> {
        let attempt = async || ask(&*self.client.broker(broker).await?).await;
        let listing = retrying(self.context, attempt).await;
        let outcome = listing.as_ref().map(drop).map_err(|&failure| failure);
        self.notes.borrow_mut().listings.insert(broker, outcome);
        listing.ok()
    }

    fn add_listed(
        &self,
        broker: BrokerId,
        listed: &[ListedGroup],
        origin: Origin<'_>,
        lists: &Lists,
    ) -> Observed<()> {
        lists.hold_any_group.update(|earlier| earlier || !listed.is_empty());
        // One shared group can be a coordinator on the move. Identical lists are one node behind two addresses.
        let content = listed
            .iter()
            .fold(0, |sum: u64, group| sum.wrapping_add(lists.hasher.hash_one(&group.group_id)));
        let first = *lists.by_content.borrow_mut().entry(content).or_insert(broker);
        if first != broker && listed.len() > 1 {
            return Err(origin.fail(Cause::SameGroupsAs { broker: first }));
        }
        let mut groups = self.groups.borrow_mut();
        let mut added = Vec::new();
        for group in listed {
            let name = group.group_id.as_str();
            if !self.query.selects_group(name) || self.query.groups.contains(name) {
                continue;
            }
            if self.query.extent.is_for_consumers_only()
                && !is_consumer_protocol(&group.protocol_type)
            {
                continue;
            }
            match groups.add(name) {
                Ok(id) => {
                    self.note_listed(&mut groups[id], group, origin);
                    groups[id].coordinator = Some(broker);
                    added.push(id);
                }
                Err(existing) if groups[existing].coordinator == Some(broker) => {}
                Err(existing) => lists.disputed.borrow_mut().push(existing),
            }
        }
        let _ = lists.found.send(added);
        Ok(())
    }

    fn note_listed(&self, draft: &mut GroupDraft, listed: &ListedGroup, origin: Origin<'_>) {
        draft.group_type = GroupType::named(&listed.group_type);
        draft.protocol_type = Some(listed.protocol_type.to_string());
        draft.state = Some(listed.group_state.to_string()).filter(|state| !state.is_empty());
        if draft.group_type.is_none() && !listed.group_type.is_empty() {
            let unknown = format!("lagprobe does not know the group type `{}`", listed.group_type);
            draft.description = Some(Answer::Failed(origin.fail(Cause::malformed(unknown))));
            return;
        }
        // Describing an empty group would add only our rights, its epochs, or a Streams topology.
        let is_empty = draft.state.as_deref() == Some("Empty");
        let wants_more = self.query.is_doctor() || self.query.extent == Extent::Members;
        let has_state = self.query.extent == Extent::States && draft.state.is_some();
        if self.query.extent == Extent::Listing || has_state {
            draft.description = Some(Answer::NotAsked);
        } else if is_empty && draft.group_type != Some(GroupType::Streams) && !wants_more {
            draft.group_type.get_or_insert(GroupType::Classic);
            draft.description = Some(Answer::Ok(Description::default()));
        }
    }

    /// The names that one broker lists, or any broker if none is given.
    pub(super) async fn group_names(&self, broker: Option<BrokerId>) -> Observed<Vec<String>> {
        let connection = match broker {
            Some(id) => self.client.broker(id).await?,
            None => self.client.any().await?,
        };
        Ok(list_groups(&connection)
            .await?
            .0
            .iter()
            .map(|group| group.group_id.to_string())
            .collect())
    }
}
