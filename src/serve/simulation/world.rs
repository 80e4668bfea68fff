//! One topic and the group that reads it, second by second, and what a round would see of them.

use std::collections::BTreeMap;

use jiff::Timestamp;

use super::dice::Dice;
use crate::config::SettingsError;
use crate::model::*;

pub const GROUP: &str = "app";
const TOPIC: &str = "events";

#[derive(Clone, Default)]
pub struct Log {
    pub start: i64,
    pub end: i64,
    /// Records in a thousand seconds.
    pub rate: i64,
    /// Thousandths of a record that are yet to be written.
    owed: i64,
    pub position: i64,
    pub commit: Option<i64>,
    /// Where an open transaction begins.
    pub open_at: Option<i64>,
    /// The consumer does not get past its position.
    pub is_pinned: bool,
    /// The consumer does not know of the partition.
    pub is_unread: bool,
    pub has_pending_commit: bool,
    /// The consumer reads only this many of its records in a thousand seconds.
    pub most_read: Option<i64>,
    /// The log ends in a marker, which the consumer is not given.
    pub ends_in_marker: bool,
}

impl Log {
    pub fn caught_up_at(end: i64, rate: i64) -> Self {
        Self { end, rate, position: end, commit: Some(end), ..Self::default() }
    }

    pub fn unread(rate: i64) -> Self {
        Self { rate, is_unread: true, ..Self::default() }
    }

    pub fn readable(&self) -> i64 {
        let end = self.open_at.unwrap_or(self.end - i64::from(self.ends_in_marker));
        let is_blocked = self.is_pinned || self.is_unread || self.has_pending_commit;
        if is_blocked { 0 } else { end - self.position }
    }
}

#[derive(Default)]
pub struct World {
    pub logs: Vec<Log>,
    /// It changes when the topic is created again.
    pub topic_id: u32,
    /// Producers write at this percentage of their rates.
    pub load: i64,
    /// They hold their records back, and write them so many seconds apart.
    pub burst_every: Option<i64>,
    /// How many seconds before they are written the records are stamped.
    pub event_age: i64,
    pub members: Vec<u32>,
    pub is_rebalancing: bool,
    pub is_reading: bool,
    /// What it can read, as a percentage of the producers' usual rate.
    pub speed: i64,
    /// Thousandths of a record that it may yet read.
    pub credit: i64,
    /// It reads one partition for so many seconds, and then the next.
    pub turn: Option<i64>,
    /// `None` if it never commits.
    pub commit_every: Option<i64>,
    pub next_commit: i64,
}

/// What a round can see.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sight {
    All,
    NoCluster,
    NoLogs,
    NoCommits,
}

impl World {
    pub fn lag(&self) -> i64 {
        self.logs.iter().map(|log| log.end - log.commit.unwrap_or(log.start)).sum()
    }

    pub fn is_drained(&self) -> bool {
        self.logs.iter().all(|log| log.readable() <= log.rate * 2 / 1000)
    }

    pub fn produce(&mut self, second: i64, dice: &mut Dice) {
        for log in &mut self.logs {
            log.owed += log.rate * self.load / 100 * dice.roll(0..=200) / 100;
            if second % self.burst_every.unwrap_or(1) == 0 {
                (log.end, log.owed) = (log.end + log.owed / 1000, log.owed % 1000);
            }
        }
    }

    pub fn consume(&mut self, second: i64, dice: &mut Dice) {
        if !self.is_reading || self.is_rebalancing {
            return;
        }
        self.credit +=
            self.logs.iter().map(|log| log.rate.max(100)).sum::<i64>() * self.speed / 100;
        let (mut budget, count) = (self.credit / 1000, self.logs.len());
        self.credit %= 1000;
        let first =
            usize::try_from(self.turn.map_or(dice.roll(0..=59), |turn| second / turn)).unwrap();
        // An even share for each, unless it takes turns. What is left goes to whoever can use it.
        let share = if self.turn.is_some() { 0 } else { budget / i64::try_from(count).unwrap() };
        for most in [share, i64::MAX] {
            for index in first..first + count {
                let log = &mut self.logs[index % count];
                let quota = |rate| (second + 1) * rate / 1000 - second * rate / 1000;
                let allowed =
                    log.most_read.map(|rate: i64| if most == share { quota(rate) } else { 0 });
                let read = log.readable().min(allowed.unwrap_or(most)).min(budget);
                (log.position, budget) = (log.position + read, budget - read);
            }
        }
        if let Some(interval) = self.commit_every.filter(|_| second >= self.next_commit) {
            self.commit();
            self.next_commit = second + interval + dice.roll(0..=interval / 10);
        }
    }

    pub fn commit(&mut self) {
        for log in self.logs.iter_mut().filter(|log| !log.is_unread) {
            log.commit = Some(log.position);
        }
    }

    pub fn join(&mut self, members: impl IntoIterator<Item = u32>) {
        (self.members, self.is_reading) = (members.into_iter().collect(), true);
    }

    pub fn die(&mut self) {
        (self.members, self.is_reading) = (Vec::new(), false);
    }

    pub fn leave(&mut self) {
        self.commit();
        self.die();
    }

    pub fn snapshot(&self, at: Timestamp, query: Query, sight: Sight) -> Snapshot {
        let down =
            Snapshot::without_settings(SettingsError::invalid("Kafka", "it is down", "Wait").0, at);
        let mut snapshot = Snapshot { query, settings_fault: None, ..down };
        if sight == Sight::NoCluster {
            return snapshot;
        }
        let endpoint =
            Endpoint { broker: Some(1), address: Address { host: "kafka".into(), port: 9092 } };
        let failure =
            Failure { phase: Phase::Request, endpoint, call: None, cause: Cause::TimedOut };
        let failure = (sight != Sight::All).then(|| snapshot.failures.add(failure));
        snapshot.cluster = Some(Cluster {
            id: Some("simulated".into()),
            brokers: Vec::new(),
            leaderless_offsets_partitions: Vec::new(),
            absent_brokers: Vec::new(),
        });
        snapshot.visibility = Visibility {
            groups: Some(Ok(())),
            topics: Some(Ok(())),
            listing: ListingProof::Proved,
            ..Visibility::default()
        };
        snapshot.topics = vec![self.topic(at, failure.filter(|_| sight == Sight::NoLogs))];
        if !self.members.is_empty() || self.logs.iter().any(|log| log.commit.is_some()) {
            let group = self.group(&snapshot.query);
            snapshot.groups = vec![match failure.filter(|_| sight == Sight::NoCommits) {
                Some(id) => Group {
                    state: None,
                    description: Answer::Failed(id),
                    commits: Answer::Failed(id),
                    rows: Vec::new(),
                    ..group
                },
                None => group,
            }];
        }
        snapshot
    }

    fn topic(&self, at: Timestamp, failure: Option<FailureId>) -> Topic {
        let partitions = self.logs.iter().zip(0..).map(|(log, number)| {
            let last_stable = LastStable::At(log.open_at.unwrap_or(log.end));
            let stamp = RecordTime::At(at.as_millisecond() - self.event_age * 1000);
            let offsets = LogOffsets { start: log.start, end: log.end, last_stable };
            let times = log.commit.filter(|_| self.event_age > 0).map(|commit| (commit, stamp));
            Partition {
                number,
                replicas: Vec::new(),
                placement: None,
                log: failure.map_or(Ok(offsets), Err),
                record_times: BTreeMap::from_iter(times).into(),
                first_batch_failure: None,
                tail: None,
            }
        });
        Topic {
            name: TOPIC.into(),
            uuid: Some(self.topic_id.to_string()),
            partitions: partitions.collect(),
            partition_count: Ok(self.logs.len()),
            authorized_operations: None,
            configs: TopicConfigs::Denied,
        }
    }

    fn group(&self, query: &Query) -> Group {
        let has_members = !self.members.is_empty();
        let logs = self.logs.iter().zip(0..);
        let rows = logs.filter(|(log, _)| !log.is_unread && (has_members || log.commit.is_some()));
        let rows = rows.map(|(log, partition)| Row {
            topic: TopicId(0),
            partition,
            position: log.commit.map_or(Position::NoCommit, Position::Committed),
            member: (has_members && !self.is_rebalancing).then_some(0),
        });
        let member = |id: &u32| Member {
            id: id.to_string(),
            client_id: GROUP.into(),
            host: "/10.0.0.1".into(),
            unreadable: None,
            details: None,
        };
        let pending = self.logs.iter().zip(0..).filter(|(log, _)| log.has_pending_commit);
        let state = match (self.is_rebalancing, has_members) {
            (true, _) => "PreparingRebalance",
            (false, true) => "Stable",
            (false, false) => "Empty",
        };
        Group {
            name: GROUP.into(),
            group_type: Some(GroupType::Classic),
            protocol_type: Some("consumer".into()),
            state: Some(state.into()),
            coordinator: Some(1),
            authorized_operations: None,
            description: Answer::Ok(Description {
                members: self.members.iter().map(member).collect(),
                topics: Vec::from_iter(has_members.then_some(TopicId(0))),
                topics_are_known: has_members && !self.is_rebalancing,
                details: None,
            }),
            commits: Answer::Ok(()),
            rows: rows.collect(),
            pending_commits: match query.earlier.held_up_groups.contains(GROUP) {
                true => Answer::Ok(pending.map(|(_, number)| (TOPIC.into(), number)).collect()),
                false => Answer::NotAsked,
            },
            commit_times: None,
            commit_notes: Vec::new(),
        }
    }
}
