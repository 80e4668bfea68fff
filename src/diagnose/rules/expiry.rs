//! Commits that the coordinator will soon delete.

use std::time::Duration;

use super::wording::partition;
use crate::analysis::{Analysis, duration};
use crate::findings::{Code, Finding};
use crate::model::{CommitTime, CommitTimes, Group, GroupType, Position, human_duration, listed};

const DEFAULT_RETENTION: Duration = Duration::from_secs(7 * 24 * 3600);

/// What an offset's retention is counted from.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Clock {
    /// The commit carries its own time of expiry.
    Stated,
    LastCommit,
    Emptied,
}

struct Countdown {
    clock: Clock,
    since: i64,
    length: Duration,
}

impl Countdown {
    fn of(group: &Group, times: &CommitTimes, commit: CommitTime) -> Self {
        let length = times.retention.unwrap_or(DEFAULT_RETENTION);
        let had_members = group.group_type == Some(GroupType::Classic)
            && group.protocol_type.as_deref().is_some_and(|protocol| !protocol.is_empty());
        let emptied = times.state_since.filter(|_| had_members && group.members().is_empty());
        let (clock, since, length) = match (commit.expires, emptied) {
            (Some(end), _) => (Clock::Stated, commit.at, duration(end.saturating_sub(commit.at))),
            (None, Some(since)) => (Clock::Emptied, since, length),
            (None, None) => (Clock::LastCommit, commit.at, length),
        };
        Self { clock, since, length }
    }
}

pub(super) fn findings(analysis: &Analysis) -> impl Iterator<Item = Finding> {
    analysis.snapshot.groups.iter().filter_map(|group| expiring(analysis, group))
}

fn expiring(analysis: &Analysis, group: &Group) -> Option<Finding> {
    let times = group.commit_times.as_deref()?.as_ref().ok()?;
    let description = group.description.ok()?;
    let snapshot = &analysis.snapshot;
    let limits = analysis.options.policy.of(&group.name);
    let exposed = group.rows.iter().filter(|row| {
        matches!(row.position, Position::Committed(_))
            && times.expiry.reaches(
                !description.members.is_empty(),
                description.topics_are_known && !description.topics.contains(&row.topic),
            )
    });
    let due = exposed.filter_map(|row| {
        let topic = snapshot.topic(row.topic).name.as_str();
        let countdown = Countdown::of(group, times, *times.latest.get(topic)?.get(&row.partition)?);
        let passed = duration(snapshot.taken_at.as_millisecond().saturating_sub(countdown.since));
        let is_due = passed >= limits.retention_warning_after(countdown.length);
        is_due.then_some((topic, row.partition, countdown, passed))
    });
    let due: Vec<_> = due.collect();
    let when = |left: Duration| match left.as_secs() {
        0 => "at any moment".into(),
        seconds => format!("in {}", human_duration(Duration::from_secs(seconds))),
    };
    let soonest =
        due.iter().map(|(.., countdown, passed)| countdown.length.saturating_sub(*passed)).min()?;
    let lines = due.iter().map(|(topic, number, countdown, passed)| {
        let event = match countdown.clock {
            Clock::Emptied => "the last member left",
            _ => "last committed",
        };
        let (ago, kept) = (human_duration(*passed), human_duration(countdown.length));
        format!("{topic}-{number}: {event} {ago} ago, and the offset is kept for {kept} from then")
    });
    let runs_by = |clock| due.iter().any(|(.., countdown, _)| countdown.clock == clock);
    let uses_setting = runs_by(Clock::LastCommit) || runs_by(Clock::Emptied);
    let is_assumed = uses_setting && times.retention.is_none();
    let reason = match times.retention_failure.map(|failure| &snapshot.failures[failure]) {
        Some(it) if it.is_denial() => "reading it needs DescribeConfigs on the cluster".into(),
        Some(failure) => format!("the request for it failed: {failure}"),
        None => "it was not read".into(),
    };
    let assumption =
        format!("offsets.retention.minutes is taken to be Kafka's default, because {reason}");
    let on = listed(due.iter().map(|&(topic, number, ..)| partition(topic, number)));
    let summary = format!("the offsets of group {} on {on} expire {}", group.name, when(soonest));
    let renewal = match runs_by(Clock::Emptied) {
        true => {
            "Start a consumer of the group, even for a moment. A commit from outside the group does not restart the expiry timer"
        }
        false => {
            "Have the group commit there again. A job that commits only the partitions that moved loses its quiet ones, even while it runs"
        }
    };
    let finding = Finding::new(Code::OffsetsExpiring, summary)
        .about_groups([&group.name])
        .about_topics(due.iter().map(|&(topic, ..)| topic))
        .suspected_if(is_assumed)
        .with_evidence_all(lines)
        .with_evidence_if(is_assumed, assumption)
        .with_evidence("without its commit, a consumer starts where auto.offset.reset says, and so skips or repeats records")
        .fix(renewal)
        .fix_if(uses_setting, "Or raise offsets.retention.minutes on the brokers, which needs a restart");
    Some(finding)
}
