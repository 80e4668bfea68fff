//! The order of a round's requests.

use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, BTreeSet};
use std::future::pending;
use std::pin::pin;

use futures_util::future::join_all;
use jiff::Timestamp;
use tokio::time::timeout;

use super::age_memory::AgeMemory;
use super::group_table::GroupTable;
use super::topic_table::TopicTable;
use super::visibility::Denials;
use crate::client::{Client, Context};
use crate::model::{Address, BrokerId, Cause, ListenerProbe, Observed, Query, Visibility};

/// Above this size, a few named groups are likely to need only a small part of the cluster.
const MOST_BROKERS_DIALLED_AHEAD: usize = 12;

/// A moment in the order of a round's events. The default comes before all of them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Tick(u64);

impl Tick {
    pub fn next(self) -> Self {
        Self(self.0 + 1)
    }
}

/// The state of a round. Its futures share one thread, and none holds a borrow across an `await`.
pub(super) struct Round<'a> {
    pub client: &'a Client,
    pub context: &'a Context,
    pub query: &'a Query,
    pub denials: &'a Denials,
    pub age_memory: &'a RefCell<AgeMemory>,
    /// What is left of the budget for the search for ages, if there is one.
    pub lookups_left: Cell<Option<usize>>,
    pub groups: RefCell<GroupTable>,
    pub topics: RefCell<TopicTable>,
    pub notes: RefCell<Notes>,
    pub taken_at: Timestamp,
    clock: Cell<Tick>,
}

/// What a round learns besides groups and topics.
#[derive(Default)]
pub(super) struct Notes {
    pub connected: bool,
    pub bootstrap: Vec<(Address, Observed<Option<String>>)>,
    pub contacts: BTreeMap<BrokerId, Observed<()>>,
    pub listings: BTreeMap<BrokerId, Observed<()>>,
    pub replica_holders: BTreeSet<BrokerId>,
    pub leaderless_offsets_partitions: Vec<i32>,
    pub visibility: Visibility,
    pub probes: Vec<ListenerProbe>,
    pub other_groups: Vec<String>,
    pub other_topics: Vec<String>,
}

impl<'a> Round<'a> {
    pub fn new(
        client: &'a Client,
        query: &'a Query,
        denials: &'a Denials,
        age_memory: &'a RefCell<AgeMemory>,
    ) -> Self {
        Self {
            age_memory,
            lookups_left: Cell::new(age_memory.borrow().budget),
            denials,
            client,
            context: &client.context,
            query,
            groups: RefCell::default(),
            topics: RefCell::new(TopicTable::holding(&query.topics)),
            notes: RefCell::default(),
            taken_at: Timestamp::now(),
            clock: Cell::default(),
        }
    }

    pub fn tick(&self) -> Tick {
        self.clock.update(Tick::next);
        self.clock.get()
    }

    pub fn fail_to_start(&self, cause: Cause) {
        let failure = self.client.fail_locally(cause);
        let addresses = self.context.settings.bootstrap.iter();
        self.notes
            .borrow_mut()
            .bootstrap
            .extend(addresses.map(|address| (address.clone(), Err(failure))));
    }

    pub async fn run(&self) {
        tokio::join!(self.read_cluster(), self.survey_bootstrap_addresses());
        self.probe_failed_listeners().await;
    }

    /// Whether a bootstrap address answered.
    pub async fn bootstrap(&self) -> bool {
        if let Err(failures) = self.client.bootstrap().await {
            self.notes
                .borrow_mut()
                .bootstrap
                .extend(failures.into_iter().map(|(address, id)| (address, Err(id))));
            return false;
        }
        self.notes.borrow_mut().connected = true;
        true
    }

    async fn read_cluster(&self) {
        if !self.bootstrap().await {
            return;
        }
        // Commits are read before log ends, or a busy group would show negative lag.
        let read = async {
            let groups = async {
                tokio::join!(biased; self.read_groups(), self.contact_every_broker());
            };
            self.overlap(groups, async || self.read_topics().await).await;
            // Last, since it may take all the time that is left.
            Box::pin(self.read_commit_times()).await;
        };
        tokio::select! {
            biased;
            () = self.while_one_cluster(read) => {}
            () = self.dial_ahead() => {}
        }
    }

    async fn read_topics(&self) {
        let logs = async {
            tokio::join!(biased; self.read_logs(), self.test_topic_visibility());
        };
        self.overlap(logs, async || {
            let ages = async {
                tokio::join!(self.confirm_out_of_range(), self.read_topic_configs());
                tokio::join!(self.read_ages(), self.read_tails());
            };
            tokio::join!(
                ages,
                Box::pin(self.read_pending_commits()),
                // Last, since on some services DescribeGroups hangs, and holds up whatever is sent after it.
                self.test_group_visibility(),
                self.read_rights_of_undescribed_groups(),
                self.look_for_similar_names()
            );
        })
        .await;
    }

    /// Runs `next` after `first`. If `first` drags on, `next` also runs once on what has arrived so far, so that a
    /// silent broker cannot use up the time that the others' rows need. `next` must skip what it has already done.
    async fn overlap(&self, first: impl Future<Output = ()>, next: impl AsyncFn()) {
        let mut first = pin!(first);
        if timeout(self.context.patience(), &mut first).await.is_err() {
            self.client.abandon_busy_connections();
            tokio::join!(first, Box::pin(next()));
        }
        Box::pin(next()).await;
    }

    /// Opens the connections that later steps will want, while earlier steps wait for replies. It never ends.
    async fn dial_ahead(&self) {
        let brokers = self.client.brokers();
        if brokers.len() <= MOST_BROKERS_DIALLED_AHEAD {
            join_all(brokers.keys().map(async |&id| drop(self.client.broker(id).await))).await;
        }
        pending().await
    }
}
