//! A random cluster, and a random question about it.

use lagprobe::Query;

use super::Dice;
use crate::sim::{
    ANONYMOUS, Api, Cluster, Commit, Group, GroupKind, Member, OFFSETS_TOPIC, Operation, Profile,
    Resource, Subtopology, Topic,
};

#[derive(Debug)]
pub struct Scenario {
    pub brokers: i32,
    /// Whether an authorizer may hide something.
    pub is_guarded: bool,
    /// A deny ACL takes this topic out of a right on all of them.
    pub denied_topic: Option<String>,
    /// Whether the client can see each election on the offsets topic. If not, it can follow only one.
    pub shows_elections: bool,
    pub named_groups: Vec<String>,
    pub named_topics: Vec<String>,
}

impl Scenario {
    pub fn roll(dice: &mut Dice) -> (Self, Cluster) {
        let brokers = dice.one_of([1, 2, 3, 3, 4]);
        let profile = match dice.percent(50) {
            true => Profile::kafka_4_4(),
            false => {
                dice.one_of([Profile::kafka_1_1, Profile::redpanda, Profile::msk_serverless])()
            }
        };
        let mut cluster = Cluster::new(brokers).profile(profile.clone());
        let topics: Vec<_> = (0..dice.roll(1..=4)).map(|number| format!("t{number}")).collect();
        for name in &topics {
            cluster.add_topic(topic(dice, name, brokers));
        }
        let groups: Vec<_> = (0..dice.roll(0..=9)).map(|number| format!("g{number}")).collect();
        for name in &groups {
            let is_modern = profile.versions.contains_key(&Api::ShareGroupDescribe);
            let mut read: Vec<_> = topics.iter().filter(|_| dice.percent(50)).collect();
            read.extend(topics.first().filter(|_| read.is_empty()));
            let read: Vec<_> = read.into_iter().map(|name| &cluster.topics[name]).collect();
            cluster.add_group(group(dice, name, &read, is_modern));
        }

        let is_guarded = dice.percent(20);
        let mut sees_offsets_topic = true;
        if is_guarded {
            let (seen_groups, seen_topics) = (visible(dice, &groups), visible(dice, &topics));
            sees_offsets_topic = seen_topics == ["*"];
            let resources = seen_groups.into_iter().map(Resource::Group);
            cluster = (resources.chain(seen_topics.into_iter().map(Resource::Topic)))
                .fold(cluster.with_authorizer(), |cluster, resource| {
                    cluster.allow(ANONYMOUS, Operation::Describe, resource)
                });
        }
        let denied_topic =
            dice.pick(topics.iter().cloned()).filter(|_| !is_guarded && dice.percent(20));
        if denied_topic.is_some() {
            cluster = cluster.allow_anonymous(Operation::Describe, &["*"], &["*"]);
        }
        if sees_offsets_topic && dice.percent(30) {
            let offsets = cluster.topics.get_mut(OFFSETS_TOPIC).unwrap();
            offsets.partitions.iter_mut().for_each(|partition| partition.replicas.truncate(1));
        }

        let mut some_of = |names: Vec<String>, chance| match dice.percent(chance) {
            true => names.into_iter().filter(|_| dice.percent(60)).collect(),
            false => Vec::new(),
        };
        let scenario = Self {
            brokers,
            is_guarded,
            denied_topic,
            shows_elections: sees_offsets_topic && *profile.versions[&Api::Metadata].end() >= 7,
            named_groups: some_of(groups, 35),
            named_topics: some_of(topics, 20),
        };
        (scenario, cluster)
    }

    pub fn query(&self) -> Query {
        let query = self.named_groups.iter().fold(Query::default(), Query::group);
        self.named_topics.iter().fold(query, Query::topic)
    }

    /// The same question, as flags.
    pub fn flags(&self) -> String {
        let groups = self.named_groups.iter().map(|name| format!("-g {name} "));
        groups.chain(self.named_topics.iter().map(|name| format!("-t {name} "))).collect()
    }

    /// It is a step of its own, so that a round can come before it.
    pub fn deny(&self, cluster: &mut Cluster) {
        if let Some(topic) = &self.denied_topic {
            *cluster = std::mem::replace(cluster, Cluster::new(1)).deny(
                ANONYMOUS,
                Operation::Describe,
                Resource::topic(topic),
            );
        }
    }

    pub fn selects_group(&self, name: &String) -> bool {
        self.named_groups.is_empty() || self.named_groups.contains(name)
    }

    pub fn selects_topic(&self, name: &String) -> bool {
        self.named_topics.is_empty() || self.named_topics.contains(name)
    }
}

fn visible(dice: &mut Dice, names: &[String]) -> Vec<String> {
    match dice.percent(40) {
        true => vec!["*".into()],
        false => names.iter().filter(|_| dice.percent(70)).cloned().collect(),
    }
}

fn topic(dice: &mut Dice, name: &str, brokers: i32) -> Topic {
    let ends: Vec<_> = (0..dice.roll(1..=5))
        .map(|_| if dice.percent(10) { 0 } else { dice.roll(0..=100_000) })
        .collect();
    let mut topic = Topic::new(name, ends);
    let is_replicated = dice.percent(70);
    for partition in &mut topic.partitions {
        let end = partition.high_watermark;
        partition.log_start = if dice.percent(50) { dice.roll(0..=end) } else { 0 };
        partition.last_stable = dice.percent(15).then(|| dice.roll(partition.log_start..=end));
        partition.unreplicated = 1_000_000;
        partition.replicas.extend(dice.pick(1..=brokers).filter(|_| !is_replicated));
    }
    topic
}

fn group(dice: &mut Dice, name: &str, topics: &[&Topic], is_modern: bool) -> Group {
    let mut group = match is_modern && dice.percent(60) {
        true => dice.one_of([Group::consumer, Group::share, Group::streams])(name),
        false => dice.one_of([Group::classic, Group::classic, Group::memberless])(name),
    };
    let members = if group.protocol_type.is_empty() { 0 } else { dice.roll(0..=3) };
    group.members = (0..members).map(|number| Member::new(&format!("m{number}"))).collect();
    // Most groups read all that they should, so that there are exact totals to judge.
    let neglect = dice.one_of([0, 0, 25]);
    for (place, topic) in topics.iter().enumerate() {
        for member in &mut group.members {
            member.subscription.push(topic.name.clone());
        }
        if group.kind == GroupKind::Streams {
            group.subtopologies.push(Subtopology::reading([topic.name.as_str()]));
        }
        for (number, partition) in (0..).zip(&topic.partitions) {
            if number > 0 && dice.percent(neglect) {
                continue;
            }
            if let Some(member) = dice.pick(&mut group.members) {
                member.assignment.push((topic.name.clone(), vec![number]));
                member.active_tasks.push((place, vec![number]));
            }
            let (start, end) = (partition.log_start, partition.high_watermark);
            let commit = match dice.roll(1..=20) {
                _ if group.kind == GroupKind::Share => {
                    let lowest = if dice.percent(20) { 0 } else { start };
                    let offset = dice.roll(lowest..=end);
                    Commit::share(offset, Some(dice.roll(0..=end - offset) * dice.roll(0..=1)))
                }
                1 | 2 if number > 0 => continue,
                4 => dice.roll(0..=start).into(),
                5 => (end + 10_000_000).into(),
                6..=10 => end.into(),
                _ => dice.roll(start..=end).into(),
            };
            group.set_commit(&topic.name, number, commit);
        }
    }
    group
}
