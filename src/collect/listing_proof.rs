//! Listing groups until each partition of the offsets topic has been answered for.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use futures_util::future::join_all;
use tokio::time::{Instant, sleep, timeout};

use super::listing::Lists;
use super::offsets_leaders::{NewestLeaders, Term, View, view_of};
use super::round::Round;
use super::visibility::Test;
use super::witnessed_listing::{ProbeNames, Witness, may_probe, probe_names};
use crate::client::pause_before_retry;
use crate::model::{
    Address, BrokerId, Cause, Endpoint, ErrorCode, Failure, FailureId, ListingProof, OFFSETS_TOPIC,
    Observed, Phase, Retry,
};

/// A broker that does not hear from its controller is fenced after 9 seconds, which ends the disagreement.
const LONGEST_ELECTION: Duration = Duration::from_secs(10);

/// Why a partition has not been answered for.
#[derive(Clone, Copy)]
enum Gap {
    NoLeader,
    /// Its leader did not list its groups, and has been retried already.
    NotListed(FailureId),
    /// The brokers disagree, or its leader is not its coordinator yet.
    Unsettled(FailureId),
    /// Its leader listed groups, but a request around that failed.
    Unchecked(FailureId),
}

impl Round<'_> {
    pub(super) async fn list_every_group(&self, lists: &Lists) -> ListingProof {
        if self.query.accepts_hidden_groups && self.query.accepts_hidden_topics {
            self.list_twice(lists).await;
            return ListingProof::NotAsked;
        }
        let topic = self.unless_denied(Test::OffsetsTopic, self.look_up_topic(OFFSETS_TOPIC));
        let (topic, probe_rights) = tokio::join!(biased; topic, self.test_probe_rights());
        let (view, missing) = match topic {
            Ok(topic) => (view_of(&topic), None),
            Err(failure) if self.context.failure(failure).is_missing_topic() => {
                (View::new(), Some(failure))
            }
            Err(failure) => {
                self.list_twice(lists).await;
                return ListingProof::Unchecked(failure);
            }
        };
        self.notes.borrow_mut().visibility.offsets_topic_seen = true;
        let (leaders, gaps) =
            self.list_until_settled(lists, view, probe_rights == Some(Ok(()))).await;
        // A service that has groups and no offsets topic keeps them somewhere that cannot be checked.
        let elsewhere =
            missing.filter(|_| leaders.partition_count() == 0 && lists.hold_any_group());
        self.conclude(&gaps, elsewhere.or(probe_rights.and_then(Result::err)))
    }

    /// Without sight of the offsets topic, this at least finds a group that moved between two brokers' answers.
    async fn list_twice(&self, lists: &Lists) {
        for _ in 0..2 {
            lists.begin_pass();
            join_all(self.client.brokers().into_keys().map(|id| self.list(id, lists))).await;
            if self.notes.borrow().listings.values().any(Result::is_err) {
                break;
            }
        }
    }

    /// The error is a denial, or silence. `None` where the list need not be proved whole, or cannot be.
    async fn test_probe_rights(&self) -> Option<Observed<()>> {
        if self.query.accepts_hidden_groups
            || self.client.brokers().values().any(Address::is_event_hubs)
        {
            return None;
        }
        let test = self.unless_denied(Test::ProbeGroup, self.client.ask_any(may_probe));
        // Longer than `ask_any` waits before it asks a second broker.
        Some(match timeout(self.context.patience() * 3 / 2, test).await {
            Ok(Err(failure)) if self.context.failure(failure).is_denial() => Err(failure),
            Ok(_) => Ok(()),
            Err(_) => {
                self.client.abandon_busy_connections();
                Err(self.client.fail_locally(Cause::TimedOut))
            }
        })
    }

    /// Every broker lists once. After that, only the leaders of partitions that are still not answered for.
    async fn list_until_settled(
        &self,
        lists: &Lists,
        first_view: View,
        may_probe: bool,
    ) -> (NewestLeaders, BTreeMap<i32, Gap>) {
        let settle_by = Instant::now() + (self.context.settings.timeout / 2).min(LONGEST_ELECTION);
        let (mut leaders, mut answered) = (NewestLeaders::default(), BTreeSet::new());
        leaders.update([&first_view]);
        let mut retries = 0;
        loop {
            let mut due: BTreeMap<_, ProbeNames> = BTreeMap::new();
            if retries == 0 {
                due.extend(self.client.brokers().into_keys().map(|id| (id, ProbeNames::new())));
            }
            let names = probe_names(if may_probe { leaders.partition_count() } else { 0 });
            for (partition, terms) in leaders.iter().filter(|(it, _)| !answered.contains(it)) {
                for term in terms {
                    let name = names.get(&partition).map(|name| (partition, name.clone()));
                    due.entry(term.leader).or_default().extend(name);
                }
            }
            let (witnesses, other_views) = self.list_once(lists, &due).await;
            let views = witnesses.values().flat_map(|witness| witness.views.iter().flatten());
            leaders.update(views.chain(&other_views));

            let mut gaps = BTreeMap::new();
            for (partition, terms) in leaders.iter() {
                match self.gap(partition, &terms, &witnesses, may_probe) {
                    None => answered.extend([partition]),
                    Some(gap) if !answered.contains(&partition) => gaps.extend([(partition, gap)]),
                    Some(_) => {}
                }
            }
            let retry = gaps.values().map(|&gap| self.retry_for(gap)).max();
            match retry.and_then(|retry| pause_before_retry(self.context, retry, retries)) {
                Some(pause) if retries == 0 || Instant::now() + pause < settle_by => {
                    sleep(pause).await
                }
                _ => return (leaders, gaps),
            }
            retries += 1;
        }
    }

    /// The brokers that are not due are asked only who leads, since those that are may be the last to hear.
    async fn list_once(
        &self,
        lists: &Lists,
        due: &BTreeMap<BrokerId, ProbeNames>,
    ) -> (BTreeMap<BrokerId, Witness>, Vec<View>) {
        lists.begin_pass();
        let mut brokers = self.client.brokers();
        brokers.retain(|id, _| self.listing_failure(*id).is_none());
        let witnesses = brokers.keys().filter_map(|&id| {
            let names = due.get(&id)?;
            Some(async move { Some((id, self.list_witnessed(id, lists, names).await?)) })
        });
        let views = brokers.keys().filter(|id| !due.contains_key(id)).map(async |&id| {
            let ask = async { self.own_view(&*self.client.broker(id).await?).await };
            timeout(self.context.patience() / 2, ask).await.ok()?.ok()
        });
        let (witnesses, views) = tokio::join!(join_all(witnesses), join_all(views));
        (witnesses.into_iter().flatten().collect(), views.into_iter().flatten().collect())
    }

    fn listing_failure(&self, broker: BrokerId) -> Option<FailureId> {
        self.notes.borrow().listings.get(&broker)?.err()
    }

    /// `None` if the partition's newest leader listed its groups as its coordinator.
    fn gap(
        &self,
        partition: i32,
        terms: &[Term],
        witnesses: &BTreeMap<BrokerId, Witness>,
        needs_probe: bool,
    ) -> Option<Gap> {
        let term = match *terms {
            [term] if self.client.knows(term.leader) => term,
            [] | [_] => return Some(Gap::NoLeader),
            _ => return Some(Gap::Unsettled(self.client.fail_locally(Cause::CoordinatorsMoving))),
        };
        if let Some(failure) = self.listing_failure(term.leader) {
            return Some(Gap::NotListed(failure));
        }
        let moving = || Some(Gap::Unsettled(self.not_yet_coordinator(term.leader)));
        let Some(witness) = witnesses.get(&term.leader) else { return moving() };
        match (witness.held(partition, term), witness.probes.get(&partition)) {
            (_, Some(&Err(failure))) if self.is_from_coordinator(failure) => {
                Some(Gap::Unsettled(failure))
            }
            (Ok(false), _) => moving(),
            (Err(failure), _) | (_, Some(&Err(failure))) => Some(Gap::Unchecked(failure)),
            (Ok(true), None) if needs_probe => moving(),
            (Ok(true), None | Some(Ok(()))) => None,
        }
    }

    fn is_from_coordinator(&self, failure: FailureId) -> bool {
        matches!(
            self.context.failure(failure).code(),
            Some(
                ErrorCode::NOT_COORDINATOR
                    | ErrorCode::COORDINATOR_LOAD_IN_PROGRESS
                    | ErrorCode::COORDINATOR_NOT_AVAILABLE
            )
        )
    }

    fn not_yet_coordinator(&self, broker: BrokerId) -> FailureId {
        let cause = Cause::CoordinatorsMoving;
        let Some(address) = self.client.brokers().remove(&broker) else {
            return self.client.fail_locally(cause);
        };
        let endpoint = Endpoint { broker: Some(broker), address };
        self.context.fail(Failure { phase: Phase::Request, endpoint, call: None, cause })
    }

    fn retry_for(&self, gap: Gap) -> Retry {
        match gap {
            Gap::NoLeader => Retry::Briefly,
            Gap::NotListed(_) => Retry::Never,
            // The list stays incomplete whatever the wait.
            Gap::Unsettled(_) if self.notes.borrow().listings.values().any(Result::is_err) => {
                Retry::WhileMoving
            }
            Gap::Unsettled(_) => Retry::UntilDeadline,
            Gap::Unchecked(failure) => self.context.failure(failure).retry(),
        }
    }

    fn conclude(&self, gaps: &BTreeMap<i32, Gap>, mut doubt: Option<FailureId>) -> ListingProof {
        let mut unanswered = Vec::new();
        for (&partition, &gap) in gaps {
            match gap {
                Gap::NoLeader => {
                    self.notes.borrow_mut().leaderless_offsets_partitions.push(partition);
                    let cause = Cause::kafka(ErrorCode::LEADER_NOT_AVAILABLE);
                    unanswered.push((partition, self.client.fail_locally(cause)));
                }
                Gap::NotListed(failure) | Gap::Unsettled(failure) => {
                    unanswered.push((partition, failure))
                }
                Gap::Unchecked(failure) => doubt = doubt.or(Some(failure)),
            }
        }
        match doubt {
            _ if !unanswered.is_empty() => ListingProof::Unanswered(unanswered),
            Some(failure) => ListingProof::Unchecked(failure),
            None => ListingProof::Proved,
        }
    }
}
