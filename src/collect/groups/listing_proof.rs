//! Listing groups until each partition of the offsets topic has been answered for.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use futures_util::FutureExt;
use futures_util::future::join_all;
use tokio::time::{Instant, sleep, timeout};

use super::listing::Lister;
use super::offsets_leaders::{NewestLeaders, Term, View, view_of};
use super::update::Listing;
use super::witnessed_listing::{
    ProbeNames, Witness, list_with_witness, may_probe, own_view, probe_names,
};
use crate::client::{Client, Right, pause_before_retry};
use crate::collect::metadata;
use crate::model::{
    BrokerId, Cause, Endpoint, ErrorCode, Failure, FailureId, ListingProof, OFFSETS_TOPIC,
    Observed, Phase, Retry,
};
use crate::wire::groups::ListGroups;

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

pub(super) async fn list_every_group(lister: Lister<'_>) -> Listing {
    let mut prover = Prover { client: lister.client, lister, listing: Listing::default() };
    let proof = prover.prove().await;
    Listing { proof, ..prover.listing }
}

struct Prover<'a> {
    client: &'a Client,
    lister: Lister<'a>,
    listing: Listing,
}

impl Prover<'_> {
    async fn prove(&mut self) -> ListingProof {
        let (client, accepted) = (self.client, self.lister.query.accepted);
        if accepted.hidden_groups && accepted.hidden_topics {
            self.list_twice().await;
            return ListingProof::NotAsked;
        }
        let topic = client
            .unless_denied(Right::DescribeOffsetsTopic, metadata::look_up(client, OFFSETS_TOPIC));
        let (topic, probe_rights) = tokio::join!(biased; topic, self.test_probe_rights());
        let (view, missing) = match topic {
            Ok(topic) => (view_of(&topic), None),
            Err(failure) if client.context.failure(failure).is_missing_topic() => {
                (View::new(), Some(failure))
            }
            Err(failure) => {
                self.list_twice().await;
                return ListingProof::Unchecked(failure);
            }
        };
        self.listing.has_seen_offsets_topic = true;
        let (leaders, gaps) = self.list_until_settled(view, probe_rights == Some(Ok(()))).await;
        // A service that has groups and no offsets topic keeps them somewhere that cannot be checked.
        let elsewhere =
            missing.filter(|_| leaders.partition_count() == 0 && self.lister.has_seen_a_group());
        self.conclude(&gaps, elsewhere.or(probe_rights.and_then(Result::err)))
    }

    /// Without sight of the offsets topic, this at least finds a group that moved between two brokers' answers.
    async fn list_twice(&mut self) {
        let lister = &self.lister;
        let list = |id| {
            lister.ask(
                id,
                move |broker| async move { lister.accept(id, broker.ask(ListGroups).await?) },
            )
        };
        for _ in 0..2 {
            lister.begin_pass();
            self.listing
                .by_broker
                .extend(join_all(self.client.brokers().into_keys().map(list)).await);
            if self.listing.has_failure() {
                break;
            }
        }
    }

    /// The error is a denial, or silence. `None` where the list need not be proved whole, or cannot be.
    async fn test_probe_rights(&self) -> Option<Observed<()>> {
        let client = self.client;
        if self.lister.query.accepted.hidden_groups || client.is_event_hubs() {
            return None;
        }
        let test = client.unless_denied(Right::DescribeProbeGroups, client.ask_any(may_probe));
        // Longer than `ask_any` waits before it asks a second broker.
        Some(match timeout(client.context.straggler_timeout() * 3 / 2, test).await {
            Ok(Err(failure)) if client.context.failure(failure).is_denial() => Err(failure),
            Ok(_) => Ok(()),
            Err(_) => {
                client.abandon_busy_connections();
                Err(client.fail_locally(Cause::TimedOut))
            }
        })
    }

    /// Every broker lists once. After that, only the leaders of partitions that are still not answered for.
    async fn list_until_settled(
        &mut self,
        first_view: View,
        may_probe: bool,
    ) -> (NewestLeaders, BTreeMap<i32, Gap>) {
        let settle_by =
            Instant::now() + (self.client.context.settings.timeout / 2).min(LONGEST_ELECTION);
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
            let (witnesses, other_views) = self.list_once(&due).await;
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
            match retry.and_then(|retry| pause_before_retry(&self.client.context, retry, retries)) {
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
        &mut self,
        due: &BTreeMap<BrokerId, ProbeNames>,
    ) -> (BTreeMap<BrokerId, Witness>, Vec<View>) {
        let (client, lister) = (self.client, &self.lister);
        lister.begin_pass();
        let (mut lists, mut views) = (Vec::new(), Vec::new());
        for id in client.brokers().into_keys().filter(|&id| self.listing.failure_of(id).is_none()) {
            match due.get(&id) {
                Some(names) => lists.push(
                    lister
                        .ask(id, move |broker| list_with_witness(lister, id, broker, names))
                        .boxed(),
                ),
                None => views.push(timeout(client.context.straggler_timeout() / 2, async move {
                    own_view(client, &*client.broker(id).await?).await
                })),
            }
        }
        let (lists, views) = tokio::join!(join_all(lists), join_all(views));
        let mut witnesses = BTreeMap::new();
        for (id, witness) in lists {
            self.listing
                .by_broker
                .insert(id, witness.map(|witness| witnesses.extend([(id, witness)])));
        }
        (witnesses, views.into_iter().flatten().flatten().collect())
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
        if let Some(failure) = self.listing.failure_of(term.leader) {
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
            self.client.context.failure(failure).code(),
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
        self.client.context.fail(Failure { phase: Phase::Request, endpoint, call: None, cause })
    }

    fn retry_for(&self, gap: Gap) -> Retry {
        match gap {
            Gap::NoLeader => Retry::Briefly,
            Gap::NotListed(_) => Retry::Never,
            // The list stays incomplete whatever the wait.
            Gap::Unsettled(_) if self.listing.has_failure() => Retry::WhileMoving,
            Gap::Unsettled(_) => Retry::UntilDeadline,
            Gap::Unchecked(failure) => self.client.context.retry(failure),
        }
    }

    fn conclude(
        &mut self,
        gaps: &BTreeMap<i32, Gap>,
        mut doubt: Option<FailureId>,
    ) -> ListingProof {
        let mut unanswered = Vec::new();
        for (&partition, &gap) in gaps {
            match gap {
                Gap::NoLeader => {
                    self.listing.leaderless.push(partition);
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
