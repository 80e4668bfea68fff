//! Every state that the cluster has been in, and whether a report agrees with them.

use std::collections::{BTreeMap, BTreeSet};

use lagprobe::{Coverage, GroupReport, PartitionReport, Report, Status};

use super::Scenario;
use super::claim::{Claim, Lag, Part};
use crate::sim::{Cluster, GroupKind, OFFSETS_TOPIC};

type Key = (String, i32);

pub struct Truth(BTreeMap<String, GroupTruth>);

struct GroupTruth {
    kind: GroupKind,
    members: usize,
    /// The topics that it reads.
    topics: BTreeSet<String>,
    /// The client id that holds each partition.
    assigned: BTreeMap<Key, String>,
    /// For every partition of every topic, oldest first.
    moments: BTreeMap<Key, Vec<Moment>>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
struct Moment {
    commit: Option<i64>,
    completed: i64,
    start: i64,
    end: i64,
    last_stable: Option<i64>,
}

impl Moment {
    /// What is left to read of a log with these ends, or `None` without a valid commit.
    fn lag(&self, start: i64, end: i64) -> Option<u64> {
        let commit = self.commit.filter(|&commit| commit <= end)?;
        // A share group's finished records are the first after its start offset, or else the last.
        let (first, end) = match commit % 2 {
            0 => (commit + self.completed, end),
            _ => (commit, end - self.completed),
        };
        Some((end - first.max(start)).max(0).unsigned_abs())
    }
}

/// What can truly be said of some partitions, over all the moments of a round.
#[derive(Debug, Default)]
struct Range {
    /// The least and the most that the measurable lag was.
    least: u64,
    most: u64,
    /// The least that was retained where there is no valid commit.
    unmeasured: u64,
}

impl Range {
    /// A commit and the two ends of its log are each read at a moment of their own.
    fn add(&mut self, moments: &[Moment]) {
        let (first, last) = (moments[0], moments[moments.len() - 1]);
        match moments.iter().filter_map(|it| it.lag(last.start.min(it.end), it.end)).min() {
            Some(least) => self.least += least,
            None => {
                self.unmeasured += moments.iter().map(|it| it.end.abs_diff(it.start)).min().unwrap()
            }
        }
        self.most += first.lag(first.start, last.end).unwrap_or(0);
    }

    fn admits(&self, lag: Lag) -> bool {
        match lag {
            Lag::Exactly(lag) => self.unmeasured == 0 && (self.least..=self.most).contains(&lag),
            Lag::AtLeast(lag) => lag <= self.most,
            Lag::Below(limit) => self.least + self.unmeasured < limit,
            Lag::Measured => self.unmeasured == 0,
        }
    }
}

macro_rules! require {
    ($holds:expr, $($fault:tt)*) => {
        match $holds {
            true => {}
            false => return Err(format!($($fault)*)),
        }
    };
}

impl Truth {
    pub fn of(cluster: &Cluster) -> Self {
        let groups = cluster.groups.values().map(|group| {
            let assigned = group.members.iter().flat_map(|member| {
                let keys = member.assignment.iter().map(|(topic, held)| (topic.clone(), held[0]));
                keys.map(|key| (key, member.client_id.clone()))
            });
            let truth = GroupTruth {
                kind: group.kind,
                members: group.members.len(),
                topics: group.commits.keys().cloned().collect(),
                assigned: assigned.collect(),
                moments: BTreeMap::new(),
            };
            (group.name.clone(), truth)
        });
        let mut truth = Self(groups.collect());
        truth.note(cluster);
        truth
    }

    pub fn note(&mut self, cluster: &Cluster) {
        for (group, truth) in cluster.groups.values().zip(self.0.values_mut()) {
            for topic in cluster.topics.values().filter(|topic| topic.name != OFFSETS_TOPIC) {
                for (number, log) in (0..).zip(&topic.partitions) {
                    let commit = group.commits.get(&topic.name).and_then(|all| all.get(&number));
                    truth.moments.entry((topic.name.clone(), number)).or_default().push(Moment {
                        commit: commit.map(|commit| commit.offset),
                        completed: commit.and_then(|commit| commit.completed).unwrap_or(0),
                        start: log.log_start,
                        end: log.high_watermark,
                        last_stable: log.last_stable,
                    });
                }
            }
        }
    }

    /// The groups that have a commit on a topic that was asked for.
    pub fn selected(&self, scenario: &Scenario) -> Vec<String> {
        let is_due =
            |truth: &GroupTruth| truth.topics.iter().any(|topic| scenario.selects_topic(topic));
        let due =
            self.0.iter().filter(|(name, truth)| scenario.selects_group(name) && is_due(truth));
        due.map(|(name, _)| name.clone()).collect()
    }

    /// Whether the members of a selected group name the topic that is denied.
    pub fn shows_denial(&self, scenario: &Scenario) -> bool {
        let mut readers =
            self.0.iter().filter(|(name, it)| scenario.selects_group(name) && it.members > 0);
        readers.any(|(_, truth)| {
            scenario.denied_topic.as_ref().is_some_and(|it| truth.topics.contains(it))
        })
    }

    /// Nothing shows what a deny ACL takes from a group without members, unless `has_evidence` of it elsewhere.
    pub fn judge_claim(
        &self,
        claim: &Claim,
        scenario: &Scenario,
        has_evidence: bool,
    ) -> Result<(), String> {
        match claim {
            Claim::Complete(shown) => {
                let absent = self.selected(scenario).into_iter().find(|name| !shown.contains(name));
                require!(absent.is_none(), "it is complete without {absent:?}");
            }
            Claim::NoOpenTransaction { topic, partition } => {
                let moments =
                    &self.0.values().next().unwrap().moments[&(topic.clone(), *partition)];
                let was_open =
                    moments.iter().all(|it| it.last_stable.is_some_and(|at| at < it.end));
                require!(!was_open, "{claim:?} is false");
            }
            Claim::Lag { group, part, lag } => {
                let truth = self.0.get(group).ok_or(format!("{group} does not exist"))?;
                let is_unseen = |topic: &String| {
                    let is_named = scenario.named_topics.contains(topic);
                    scenario.denied_topic.as_ref() == Some(topic)
                        && truth.members == 0
                        && !is_named
                        && !has_evidence
                };
                let mut range = Range::default();
                for (key, moments) in truth.moments.iter().filter(|(key, _)| !is_unseen(&key.0)) {
                    if truth.covers(part, !matches!(lag, Lag::AtLeast(_)), key, group, scenario) {
                        range.add(moments);
                    }
                }
                require!(range.admits(*lag), "{claim:?} is false of {range:?}");
            }
        }
        Ok(())
    }

    pub fn judge(&self, report: &Report, scenario: &Scenario, whole: bool) -> Result<(), String> {
        let is_complete = report.coverage() == Coverage::Complete;
        require!(is_complete || !whole, "passing faults left it {:?}", report.coverage());
        require!(is_complete || !report.findings().is_empty(), "it is incomplete with no finding");
        for group in report.groups() {
            let name = group.name().to_owned();
            require!(scenario.selects_group(&name), "{name} was not asked for");
            require!(group.coverage() == Coverage::Complete || !is_complete, "{name} has gaps");
            let truth = self.0.get(&name).ok_or(format!("{name} does not exist"))?;
            truth.judge(group, scenario, whole).map_err(|fault| format!("{name}: {fault}"))?;
        }
        let says_missing = report.findings().iter().any(|it| it.code().ends_with("-not-found"));
        require!(!says_missing, "something that exists is said not to");
        Ok(())
    }
}

impl GroupTruth {
    fn covers(
        &self,
        part: &Part,
        is_exact: bool,
        key: &Key,
        name: &String,
        scenario: &Scenario,
    ) -> bool {
        let (topic, _) = key;
        let is_named =
            scenario.named_groups.contains(name) && scenario.named_topics.contains(topic);
        let is_its_own = is_named || (self.topics.contains(topic) && scenario.selects_topic(topic));
        is_its_own
            && match part {
                Part::Group => true,
                Part::Topic(wanted) => wanted == topic,
                Part::Member(Some(client)) => self.assigned.get(key) == Some(client),
                // Where the members could not be read, every partition is shown without one.
                Part::Member(None) => !is_exact || !self.assigned.contains_key(key),
                Part::Partition(wanted, number) => (wanted, number) == (topic, &key.1),
                Part::Committed(wanted) => {
                    self.moments[key][0].commit.is_some() && wanted.iter().all(|it| it == topic)
                }
            }
    }

    fn judge(&self, group: GroupReport, scenario: &Scenario, whole: bool) -> Result<(), String> {
        let kind = group.group_type().map(|kind| format!("{kind:?}"));
        require!(kind.iter().all(|kind| *kind == format!("{:?}", self.kind)), "it is no {kind:?}");
        let members = group.member_count();
        require!(members.is_none_or(|count| count == self.members), "{members:?} members");

        let mut rows = BTreeSet::new();
        for row in group.partitions() {
            let key = (row.topic.to_owned(), row.partition);
            let moments = self.moments.get(&key).ok_or(format!("{key:?} does not exist"))?;
            let holder = self.assigned.get(&key).map(String::as_str);
            require!(row.member.is_none_or(|it| Some(it.client_id) == holder), "{row:?}");
            judge_row(&row, moments, self.kind, whole).map_err(|fault| {
                let mut moments = moments.clone();
                moments.dedup();
                format!("{fault}: {row:?} in {moments:?}")
            })?;
            require!(scenario.selects_topic(&key.0) && rows.insert(key), "{row:?} is one too many");
        }
        let sum = group.partitions().filter_map(|row| row.lag).reduce(|a, b| a + b);
        require!(group.lag() >= sum, "its lag is {:?}, under {sum:?}", group.lag());

        let unknown =
            group.partitions().filter(|row| row.lag.is_none() && row.retained != Some(0)).count();
        require!(group.unknown_partitions().is_none_or(|count| count == unknown), "miscounted");
        let is_complete = group.coverage() == Coverage::Complete;
        let failed =
            |row: PartitionReport| matches!(row.status, Status::Denied | Status::Unavailable);
        require!(!is_complete || !group.partitions().any(failed), "it is complete with gaps");
        if is_complete {
            let is_visible = |topic: &String| scenario.denied_topic.as_ref() != Some(topic);
            let mut due = self
                .moments
                .keys()
                .filter(|(topic, _)| self.topics.contains(topic) && is_visible(topic));
            let absent = due.find(|key| scenario.selects_topic(&key.0) && !rows.contains(*key));
            require!(absent.is_none(), "{absent:?} is neither shown nor counted");
        }
        Ok(())
    }
}

fn judge_row(
    row: &PartitionReport,
    moments: &[Moment],
    kind: GroupKind,
    whole: bool,
) -> Result<(), &'static str> {
    let ever = |test: &dyn Fn(&Moment) -> bool| moments.iter().any(test);
    let was = |value: Option<i64>, of: fn(&Moment) -> Option<i64>| {
        value.is_none() || ever(&|moment| of(moment) == value)
    };
    let each_was_true = was(row.committed, |moment| moment.commit)
        && was(row.log_start, |moment| Some(moment.start))
        && was(row.log_end, |moment| Some(moment.end))
        && was(row.last_stable, |moment| moment.last_stable);
    if !each_was_true {
        return Err("an offset was never true");
    }
    if whole && moments[0].last_stable.filter(|&at| Some(at) < row.log_end) != row.last_stable {
        return Err("an open transaction is not shown");
    }
    let span = |from: Option<i64>, to: Option<i64>| u64::try_from(to? - from?).ok();
    let mut since_commit = moments.iter().skip_while(|moment| moment.commit != row.committed);
    let end_follows_commit = since_commit.any(|moment| Some(moment.end) == row.log_end);
    let with_commit = |test: &dyn Fn(&Moment) -> bool| {
        ever(&|moment| moment.commit == row.committed && test(moment))
    };
    let holds = match row.status {
        Status::Ok if kind == GroupKind::Share => {
            row.lag.is_some()
                && with_commit(&|it| span(it.commit, Some(it.end - it.completed)) == row.lag)
        }
        Status::BeforeLogStart if kind == GroupKind::Share => {
            with_commit(&|moment| Some(moment.start) >= row.log_start)
                && row.lost <= span(row.committed, row.log_start)
        }
        Status::Ok => {
            end_follows_commit && row.lag.is_some() && row.lag == span(row.committed, row.log_end)
        }
        Status::BeforeLogStart => {
            with_commit(&|moment| Some(moment.start) >= row.log_start)
                && row.lost == span(row.committed, row.log_start)
                && row.lag == span(row.log_start, row.log_end)
        }
        Status::BeyondLogEnd => row.lag.is_none() && with_commit(&|it| it.commit > Some(it.end)),
        Status::NoCommit => {
            (row.lag, moments[0].commit) == (None, None)
                && row.retained == span(row.log_start, row.log_end)
        }
        _ => row.lag.is_none(),
    };
    holds.then_some(()).ok_or("its status or lag was never true")
}
