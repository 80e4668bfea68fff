//! Ages, health, retention, `check` and snapshots. Each alarm stands beside a near miss that must not raise it.

mod ages;
mod check;
mod consumers;
mod retention;
mod rules;
mod saving;
mod state;
mod timeline;
mod transactions;
mod window;

use crate::sim::{Cluster, Group, Member, Sim, Topic};
use crate::support::{Invocation, Output, assert_holds, at};

const MINUTE: i64 = 60;
const HOUR: i64 = 60 * MINUTE;

/// A record's timestamp, this many seconds before now.
fn ago(seconds: i64) -> i64 {
    jiff::Timestamp::now().as_millisecond() - seconds * 1000
}

/// One broker, and the group `app` with no members and these commits on the topic.
fn reading(topic: Topic, commits: impl IntoIterator<Item = i64>) -> Cluster {
    let group = Group::memberless("app").commits(&topic.name, commits);
    Cluster::new(1).topic(topic).group(group)
}

/// One broker, and the group `app`, whose members `worker-0` and so on take turns at the partitions of `events`.
fn app(members: i32, partitions: i32) -> Cluster {
    let worker = |number| {
        let own = (0..partitions).filter(|partition| partition % members == number);
        Member::new(&format!("worker-{number}")).assigned("events", own)
    };
    let group = (0..members).map(worker).fold(Group::classic("app"), Group::member);
    Cluster::new(1).topic(Topic::new("events", (0..partitions).map(|_| 0))).group(group)
}

/// Sets the commit of `app` and the log end on a partition of `events`.
fn place(cluster: &mut Cluster, partition: i32, commit: i64, end: i64) {
    cluster.group_mut("app").set_commit("events", partition, commit);
    cluster.partition_mut("events", partition.try_into().unwrap()).high_watermark = end;
}

/// `app` on one partition, with this commit and log end.
fn app_at(members: i32, commit: i64, end: i64) -> Cluster {
    let mut cluster = app(members, 1);
    place(&mut cluster, 0, commit, end);
    cluster
}

/// A subcommand and its arguments, with a deadline that a loaded machine does not meet.
fn ask(sim: &Sim, arguments: &str) -> Invocation {
    let (subcommand, flags) = arguments.split_once(' ').unwrap_or((arguments, ""));
    at(sim, subcommand).without_deadline().args(flags)
}

/// What `check` printed.
struct Checked {
    text: String,
    data: String,
    details: String,
}

/// Runs `check`, and asserts its state by both the status line and the exit status.
#[track_caller]
fn checked(check: Invocation, state: &str) -> Checked {
    let status = ["OK", "WARNING", "CRITICAL", "UNKNOWN"].iter().position(|name| *name == state);
    let Output { stdout, .. } = check.run().exits(status.unwrap().try_into().unwrap());
    let (line, details) = stdout.split_once('\n').unwrap();
    let (text, data) = line.split_once(" | ").unwrap_or((line, ""));
    let text = text.strip_prefix(&format!("KAFKA LAG {state} - ")).expect(line);
    assert!(![text, data, details].concat().contains('|'), "{stdout}");
    Checked { text: text.into(), data: data.into(), details: details.into() }
}

impl Checked {
    #[track_caller]
    fn says(self, facts: &[&str]) -> Self {
        assert_holds(&self.text, facts);
        self
    }
}
