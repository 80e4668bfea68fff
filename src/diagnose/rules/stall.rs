//! Why lag has waited for the stall time with no commit.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use super::kafka_tools::Command;
use super::wording::{self, group_finding, partition_of, prefixed, seconds};
use crate::analysis::{GroupReport, Health, PartitionReport, Rhythm, Trend, duration};
use crate::findings::{Code, Finding, Severity};
use crate::model::{MOST_MARKERS, POSSIBLE_MARKERS, PartitionHistory, listed, named};

const MARKER: &str = "So small a lag may be only transaction markers, which are never delivered. To find out, pass --read-batches";
const TRANSACTIONS_TOOL: &str = "kafka-transactions.sh";

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Cause {
    /// An open transaction holds a commit, so Kafka gives the consumer no position.
    PendingCommit,
    /// The next record is in an open transaction.
    OpenTransaction,
    /// It has no members, and none of its commits moves.
    Stopped,
    /// Its members used to read the topic, and none does now.
    Unsubscribed,
    /// The group runs, but makes no progress here.
    Stuck,
}

impl Cause {
    fn of(
        group: GroupReport<'_>,
        trend: Trend<'_>,
        row: &PartitionReport<'_>,
        past: &PartitionHistory,
    ) -> Self {
        let is_stopped = trend.health_of(past) == Some(Health::Stopped);
        // A job that never joins may be running, and held up like any other.
        let may_run = !is_stopped
            || matches!(
                trend.rhythm(),
                Rhythm::Committer | Rhythm::Periodic { has_members: false, .. }
            );
        let mut pending = group.group.pending_commits.ok().into_iter().flatten();
        let is_pending =
            pending.any(|(topic, number)| topic == row.topic && *number == row.partition);
        if !group.may_read(row.topic) {
            Self::Unsubscribed
        } else if may_run && is_pending {
            Self::PendingCommit
        } else if may_run && row.is_at_open_transaction() {
            Self::OpenTransaction
        } else if is_stopped {
            Self::Stopped
        } else {
            Self::Stuck
        }
    }
}

/// One for each cause. The partitions are those that are stalled or stopped.
pub(super) fn findings<'a>(
    group: GroupReport<'a>,
    trend: Trend<'a>,
    partitions: impl Iterator<Item = (PartitionReport<'a>, &'a PartitionHistory)>,
) -> Vec<Finding> {
    let mut by_cause = BTreeMap::<_, Vec<_>>::new();
    for (row, past) in partitions {
        by_cause.entry(Cause::of(group, trend, &row, past)).or_default().push((row, past));
    }
    let findings = by_cause.into_iter().map(|(cause, partitions)| {
        let stall = Stall { group, trend, partitions };
        match cause {
            Cause::PendingCommit => stall.pending_commit(),
            Cause::OpenTransaction => stall.open_transaction(),
            Cause::Stopped => stall.stopped(),
            Cause::Unsubscribed => stall.unsubscribed(),
            Cause::Stuck => stall.stuck(),
        }
    });
    findings.collect()
}

struct Stall<'a> {
    group: GroupReport<'a>,
    trend: Trend<'a>,
    partitions: Vec<(PartitionReport<'a>, &'a PartitionHistory)>,
}

impl<'a> Stall<'a> {
    fn stopped(&self) -> Finding {
        let (lag, waited) = (self.group.total.lag, self.waited());
        let finding = match self.trend.rhythm() {
            Rhythm::Periodic { period, has_members } => {
                let (period, what) =
                    (seconds(duration(period)), if has_members { "run" } else { "commit" });
                let predicate = format!(
                    "has missed a {what}: it came every {period}, and now has a lag of {lag} and no commit for {waited}"
                );
                let finding = self.finding(Code::NoMembers, predicate);
                finding.fix("Look at the job and at what schedules it. If it now runs less often, set stall-after for it in --rules")
            }
            _ if self.group.group.is_external() => {
                let predicate = format!(
                    "has stopped: it has a lag of {lag}, and its offsets have not moved for {waited}"
                );
                let finding =
                    self.finding(Code::NoMembers, predicate).with_severity(Severity::Error);
                return self.unless_markers(finding).fix("Check that the job runs, and that it still keeps its offsets where --offsets says");
            }
            rhythm => {
                let predicate = format!(
                    "has stopped: it has no members, a lag of {lag}, and no commit for {waited}"
                );
                let habit = "it used to commit without joining, as Storm and Flink do";
                self.finding(Code::NoMembers, predicate)
                    .with_evidence_if(rhythm == Rhythm::Committer, habit)
            }
        };
        self.unless_markers(finding.with_severity(Severity::Error)).usual_fix()
    }

    fn stuck(&self) -> Finding {
        let predicate = format!("has not committed on {} for {}", self.names(), self.waited());
        let advice = if self.rows().any(|row| row.spout().is_some()) {
            "One tuple that keeps failing holds a spout's commit back. Look in the worker's log for that offset, and limit the retries of the spout's KafkaSpoutRetryService"
        } else if self.trend.is_alive() {
            "Its other partitions move, so look in the consumer's log for a record at that offset that keeps failing"
        } else if self.trend.past.rebalances.len() > 1 {
            "Its members keep changing, so look in the log of a member that left, to see why"
        } else {
            "No partition moves, so look for what all its consumers wait on, and take a thread dump of one"
        };
        let unasked = self.group.group.pending_commits.failure().map(|id| {
            let failure = &self.group.snapshot().failures[id];
            format!("whether a transaction holds its commit is not known: {failure}")
        });
        self.unless_markers(self.finding(Code::Stalled, predicate).with_evidence_all(unasked))
            .fix(advice)
    }

    fn unsubscribed(&self) -> Finding {
        let topics = BTreeSet::from_iter(self.rows().map(|row| row.topic));
        let (what, waited) = (named("topic", &topics), self.waited());
        let predicate =
            format!("no longer has a consumer of {what}, where lag has waited for {waited}");
        let delete = Command::for_offsets(self.group.analysis, self.group.name(), &topics)
            .flag("--delete-offsets");
        self.finding(Code::Stalled, predicate)
            .with_evidence("its members read other topics, and used to read this too")
            .fix("If it should still be read, start its consumers again")
            .fix(delete.fix("If the group stopped reading it on purpose, delete the group's offsets there. This cannot be undone"))
    }

    fn open_transaction(&self) -> Finding {
        let (waited, names) = (self.waited(), self.names());
        let predicate = format!("has waited for {waited} behind an open transaction on {names}");
        let bounds = self.rows().filter_map(|row| {
            let (name, stable, end) = (partition_of(&row), row.last_stable?, row.log_end?);
            Some(format!(
                "{name}: the transaction begins at offset {stable}, and the log ends at {end}"
            ))
        });
        let fixes = self.rows().take(1).flat_map(|row| {
            let number = row.partition.to_string();
            let tool = |action| {
                self.tool(action).option("--topic", row.topic).option("--partition", &number)
            };
            let start = row.last_stable.unwrap_or_default().to_string();
            let abort = tool("abort").option("--start-offset", &start);
            [
                tool("describe-producers").fix(
                    "Find the producer whose transaction starts at that offset, and restart it",
                ),
                tool("find-hanging")
                    .fix("See whether the transaction hangs, with no coordinator to end it"),
                abort.fix("Only if it hangs, abort it. Its records are then lost"),
            ]
        });
        self.finding(Code::BlockedByTransaction, predicate).with_evidence_all(bounds).fix_all(fixes)
    }

    fn pending_commit(&self) -> Finding {
        let predicate = format!(
            "has waited for {} on {}, where an open transaction holds a pending commit",
            self.waited(),
            self.names()
        );
        self.finding(Code::CommitPending, predicate)
            .with_evidence("the coordinator answers UNSTABLE_OFFSET_COMMIT, so a consumer that takes the partition cannot start")
            .fix(self.tool("list").fix("Find the transactional.id whose transaction is Ongoing"))
            .usual_fix()
            .fix("Kafka 4's tool can also abort it: kafka-transactions.sh forceTerminateTransaction --transactionalId ID")
    }

    fn finding(&self, code: Code, predicate: String) -> Finding {
        let waits = self.partitions.iter().filter_map(|(row, past)| {
            let (name, commit, lag) = (partition_of(row), row.committed?, row.lag?);
            let owner = prefixed("; it belongs to ", row.member.map(wording::member));
            let waited = seconds(self.wait(past));
            let state = match past.rewind {
                Some(_) => format!("went back to offset {commit} and has not gone forward"),
                None => format!("has been at offset {commit}"),
            };
            Some(format!("{name} {state} for {waited}, with a lag of {lag}{owner}"))
        });
        group_finding(code, self.group, &predicate)
            .about_topics(self.rows().map(|row| row.topic))
            .with_evidence_all(waits)
    }

    /// An aborted transaction, or several that end together, can leave a small lag with nothing to commit.
    fn unless_markers(&self, finding: Finding) -> Finding {
        let is_within =
            |most| self.rows().all(|row| row.lag <= Some(most) && row.in_markers.is_none());
        finding.suspected_if(is_within(POSSIBLE_MARKERS)).fix_if(is_within(MOST_MARKERS), MARKER)
    }

    fn rows(&self) -> impl Iterator<Item = PartitionReport<'a>> + Clone {
        self.partitions.iter().map(|&(row, _)| row)
    }

    fn names(&self) -> String {
        listed(self.rows().map(|row| partition_of(&row)))
    }

    fn wait(&self, past: &PartitionHistory) -> Duration {
        past.waiting_since.map(|since| self.trend.since(since)).unwrap_or_default()
    }

    /// The shortest wait, which holds for all. It may have begun before history did.
    fn waited(&self) -> String {
        let shortest =
            self.partitions.iter().map(|(_, past)| (self.wait(past), past.was_well)).min();
        let (wait, saw_beginning) = shortest.unwrap_or_default();
        format!("{}{}", seconds(wait), if saw_beginning { "" } else { " or more" })
    }

    fn tool(&self, action: &str) -> Command {
        Command::new(TRANSACTIONS_TOOL, self.group.snapshot()).flag(action)
    }
}
