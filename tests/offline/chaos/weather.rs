//! What happens to the cluster while it is being read.

use std::time::Duration;

use kafka_protocol::messages::ListOffsetsRequest;

use super::{Dice, Scenario};
use crate::sim::{Action, Api, Cluster, GroupKind, OFFSETS_TOPIC, Request, Sim, code};

/// Fewer than the retries of any failure that can pass.
const MILD_FAULTS: u32 = 2;

pub struct Weather {
    dice: Dice,
    pub timeout: Duration,
    kind: Kind,
    /// Percentages, for each request.
    busy: i64,
    restless: i64,
    faulty: i64,
    coordinator_moves_left: u32,
    /// The requests until every broker has heard of the last election.
    unsettled_for: u32,
}

enum Kind {
    /// A few faults that pass, and all the time in the world: nothing may be missing.
    Mild { faults_left: u32 },
    /// Any fault, any number of times, and a broker that may fail for good after some requests.
    Storm { sick_broker: Option<(i32, i64, Action)> },
    /// One kind of request that lag does not need always fails, and nothing else does.
    Blind(SideRead),
}

#[derive(Clone, Copy, Debug)]
enum SideRead {
    Descriptions,
    LastStable,
    /// The test for hidden topics.
    Wildcard,
}

impl SideRead {
    fn is(self, request: &Request) -> bool {
        use Api::*;
        match (self, request.api) {
            (
                Self::Descriptions,
                DescribeGroups | ConsumerGroupDescribe | ShareGroupDescribe | StreamsGroupDescribe,
            ) => true,
            (Self::LastStable, ListOffsets) => {
                request.decode::<ListOffsetsRequest>().isolation_level == 1
            }
            (Self::Wildcard, Metadata) => request.mentions("*"),
            _ => false,
        }
    }
}

impl Weather {
    /// `slowdown` stretches a storm, for a machine too busy to get far into a round otherwise.
    pub fn roll(mut dice: Dice, scenario: &Scenario, sim: &Sim, slowdown: u32) -> Self {
        let (kind, timeout) = if dice.percent(35) {
            (Kind::Mild { faults_left: MILD_FAULTS }, Duration::from_secs(60))
        } else if dice.percent(25) {
            let read =
                dice.one_of([SideRead::Descriptions, SideRead::LastStable, SideRead::Wildcard]);
            (Kind::Blind(read), Duration::from_secs(60))
        } else {
            let broker = dice.pick(1..=scenario.brokers).unwrap();
            match dice.roll(1..=10) {
                1 => sim.stop(broker),
                2 => sim.stop_and_fence(broker),
                3 => sim.change(|cluster| cluster.fence(broker)),
                _ => {}
            }
            let sickness = dice.one_of([Action::Silence, Action::Close, Action::Cut(9)]);
            let sick_broker = dice.percent(20).then(|| (broker, dice.roll(0..=8), sickness));
            (Kind::Storm { sick_broker }, millis(dice.roll(300..=900)) * slowdown)
        };
        Self {
            busy: dice.one_of([0, 0, 30, 100]),
            restless: dice.one_of([0, 10, 40]),
            faulty: dice.one_of([0, 3, 10, 25]),
            coordinator_moves_left: if scenario.shows_elections { u32::MAX } else { 1 },
            unsettled_for: 0,
            dice,
            timeout,
            kind,
        }
    }

    pub fn is_mild(&self) -> bool {
        matches!(self.kind, Kind::Mild { .. })
    }

    /// Whether any offset has moved.
    pub fn stir(&mut self, cluster: &mut Cluster) -> bool {
        self.dice.percent(self.busy).then(|| self.produce_and_consume(cluster)).is_some()
    }

    pub fn strike(&mut self, request: &Request, cluster: &mut Cluster) -> Action {
        if let Kind::Blind(read) = self.kind {
            return if read.is(request) {
                Action::Error(code::UNKNOWN_SERVER_ERROR)
            } else {
                Action::Answer
            };
        }
        self.unsettled_for = self.unsettled_for.saturating_sub(1);
        if self.unsettled_for == 0 {
            cluster.settle_elections();
        }
        if self.dice.percent(self.restless) && self.spend_fault() {
            self.move_something(cluster);
        }
        if cluster.brokers[&request.broker].fenced {
            return Action::Reset;
        }
        if let Kind::Storm { sick_broker: Some((broker, healthy_for, sickness)) } = &mut self.kind
            && *broker == request.broker
        {
            *healthy_for -= 1;
            if *healthy_for < 0 {
                return sickness.clone();
            }
        }
        if self.dice.percent(self.faulty) && self.spend_fault() {
            return self.fault(request);
        }
        Action::Answer
    }

    fn spend_fault(&mut self) -> bool {
        let Kind::Mild { faults_left } = &mut self.kind else { return true };
        faults_left.checked_sub(1).inspect(|&left| *faults_left = left).is_some()
    }

    /// Some consumers delete what they have read, as Kafka Streams does; retention deletes without asking.
    fn produce_and_consume(&mut self, cluster: &mut Cluster) {
        let dice = &mut self.dice;
        for topic in cluster.topics.values_mut().filter(|topic| topic.name != OFFSETS_TOPIC) {
            for (number, log) in (0..).zip(&mut topic.partitions) {
                log.high_watermark += dice.roll(0..=50);
                let mut slowest = log.last_stable.unwrap_or(log.high_watermark);
                for group in cluster.groups.values_mut() {
                    let commits = group.commits.get_mut(&topic.name);
                    let Some(commit) = commits.and_then(|all| all.get_mut(&number)) else {
                        continue;
                    };
                    if group.kind != GroupKind::Share && dice.percent(70) {
                        commit.offset = commit.offset.max(log.high_watermark);
                    }
                    slowest = slowest.min(commit.offset);
                }
                log.log_start = log.log_start.max(match dice.roll(1..=50) {
                    1 => log.last_stable.unwrap_or(log.high_watermark),
                    2..=20 => slowest,
                    _ => 0,
                });
            }
        }
    }

    fn move_something(&mut self, cluster: &mut Cluster) {
        let any = self.dice.pick(cluster.brokers.keys().copied()).unwrap();
        let live = self.dice.pick(cluster.live_brokers().map(|broker| broker.id));
        let last = if self.is_mild() { 7 } else { 10 };
        match self.dice.roll(1..=last) {
            1..=3 => {
                let topics = cluster.topics.values_mut().filter(|it| it.name != OFFSETS_TOPIC);
                self.dice.pick(topics.flat_map(|topic| &mut topic.partitions)).unwrap().elect(live);
            }
            _ if self.coordinator_moves_left == 0 => {}
            roll => {
                self.coordinator_moves_left -= 1;
                match (roll, self.dice.pick(cluster.groups.keys().cloned()).zip(live)) {
                    (4..=7, Some((name, heir))) => {
                        let former = cluster.coordinator(&name).filter(|_| self.dice.percent(20));
                        cluster.group_mut(&name).also_listed_by = former;
                        self.spread_unevenly(cluster, &name, heir);
                        cluster.move_coordinator(&name, heir);
                    }
                    (4..=7, None) => {}
                    (8, _) => cluster.fence(any),
                    _ => cluster.unfence(any),
                }
            }
        }
    }

    /// In half of the elections, the brokers disagree for a while on who leads, or the heir is slow to load.
    fn spread_unevenly(&mut self, cluster: &mut Cluster, group: &str, heir: i32) {
        match (self.dice.roll(1..=6), cluster.coordinator(group)) {
            (1, _) => cluster.withhold_elections_from(heir),
            (2, Some(former)) => cluster.withhold_elections_from(former),
            (3, _) => cluster.delay_loading(group),
            _ => return,
        }
        self.unsettled_for = self.dice.pick(1..=if self.is_mild() { 6 } else { 60 }).unwrap();
    }

    fn fault(&mut self, request: &Request) -> Action {
        let is_mild = self.is_mild();
        let longest = if is_mild { millis(30) } else { self.timeout * 2 / 3 };
        let pause = longest * self.dice.pick(1..=20).unwrap() / 20;
        match self.dice.roll(1..=if is_mild { 9 } else { 13 }) {
            1..=4 => self.dice.pick(passing_errors(request)).map_or(Action::Close, Action::Error),
            5 => Action::Close,
            6 => Action::Reset,
            7 => Action::Cut(self.dice.roll(4..=40).try_into().unwrap()),
            8 => Action::Delay(pause),
            9 => Action::Throttle(pause),
            10 => Action::Silence,
            11 => Action::edit(|body| body.truncate(body.len() / 2)),
            _ => Action::Error(code::UNKNOWN_SERVER_ERROR),
        }
    }
}

fn passing_errors(request: &Request) -> Vec<i16> {
    use code::*;
    match request.api {
        Api::ApiVersions => vec![],
        // Kafka gives a coordinator's errors only once the rights have been checked, and the simulator before.
        Api::DescribeGroups if request.mentions("*") => vec![],
        Api::Metadata => vec![LEADER_NOT_AVAILABLE],
        Api::FindCoordinator => vec![COORDINATOR_NOT_AVAILABLE],
        Api::ListGroups => vec![COORDINATOR_LOAD_IN_PROGRESS, COORDINATOR_NOT_AVAILABLE],
        Api::ListOffsets => vec![
            UNKNOWN_TOPIC_OR_PARTITION,
            LEADER_NOT_AVAILABLE,
            NOT_LEADER_OR_FOLLOWER,
            KAFKA_STORAGE_ERROR,
            FENCED_LEADER_EPOCH,
            UNKNOWN_LEADER_EPOCH,
            OFFSET_NOT_AVAILABLE,
        ],
        _ => vec![COORDINATOR_LOAD_IN_PROGRESS, COORDINATOR_NOT_AVAILABLE, NOT_COORDINATOR],
    }
}

fn millis(count: i64) -> Duration {
    Duration::from_millis(count.unsigned_abs())
}
