//! What the collector guarantees of a snapshot, checked for one that comes from a file.

use crate::model::{FailureId, Group, Observed, Position, RecordTime, Snapshot, Topic};

/// The error says what is wrong.
pub(super) fn check(snapshot: &Snapshot) -> Result<(), &'static str> {
    let Snapshot { groups, topics, .. } = snapshot;
    let subscribed = groups
        .iter()
        .filter_map(|group| group.description.ok())
        .flat_map(|description| &description.topics);
    let noted = groups.iter().flat_map(|group| &group.commit_notes).map(|note| &note.topic);
    let rows = groups.iter().flat_map(|group| &group.rows);
    let mut topic_ids = rows.map(|row| &row.topic).chain(subscribed).chain(noted);
    if !topic_ids.all(|id| id.index() < topics.len()) {
        return Err("it refers to a topic that it does not hold");
    }
    if !failure_ids(snapshot).all(|id| snapshot.failures.holds(id)) {
        return Err("it refers to a failure that it does not hold");
    }
    let is_sorted = groups.is_sorted_by(|a, b| a.name < b.name)
        && topics.is_sorted_by(|a, b| a.name < b.name)
        && groups.iter().all(|group| {
            group.rows.is_sorted_by(|a, b| (a.topic, a.partition) < (b.topic, b.partition))
                && group.subscribed_topics().is_sorted()
                && group.commit_notes.is_sorted_by(|a, b| a.key() < b.key())
        })
        && topics.iter().all(|topic| topic.partitions.is_sorted_by(|a, b| a.number < b.number));
    if !is_sorted {
        return Err("its groups, topics or partitions are repeated or out of order");
    }
    let mut logs =
        topics.iter().flat_map(|topic| &topic.partitions).flat_map(|partition| partition.log);
    if !logs
        .all(|log| [0, log.start, log.last_stable.offset().unwrap_or(log.end), log.end].is_sorted())
    {
        return Err("a log's offsets are out of order");
    }
    Ok(())
}

fn failure_ids(snapshot: &Snapshot) -> impl Iterator<Item = FailureId> {
    let brokers = snapshot.brokers().iter().flat_map(|broker| [broker.contact, broker.listing]);
    let tests = [snapshot.visibility.groups, snapshot.visibility.topics].into_iter().chain(brokers);
    (tests.flatten().filter_map(Result::err))
        .chain(snapshot.visibility.listing.failures())
        .chain(snapshot.visibility.listing_doubt)
        .chain(snapshot.connections.iter().filter_map(|record| record.failure))
        .chain(snapshot.bootstrap.iter().filter_map(|(_, answer)| failure_of(answer)))
        .chain(snapshot.groups.iter().flat_map(group_failures))
        .chain(snapshot.topics.iter().flat_map(topic_failures))
}

fn group_failures(group: &Group) -> impl Iterator<Item = FailureId> {
    let rows = group.rows.iter().filter_map(|row| match row.position {
        Position::Failed(failure) | Position::Unconfirmed { failure, .. } => Some(failure),
        Position::NoCommit
        | Position::Unread
        | Position::Committed(_)
        | Position::Shared { .. } => None,
    });
    let members = group.members().iter().filter_map(|member| member.unreadable);
    let times = group.commit_times.as_deref().and_then(|times| match times {
        Ok(times) => times.retention_failure,
        Err(failure) => Some(*failure),
    });
    rows.chain(members)
        .chain(times)
        .chain(group.description.failure())
        .chain(group.commits.failure())
        .chain(group.pending_commits.failure())
}

fn topic_failures(topic: &Topic) -> impl Iterator<Item = FailureId> {
    let times = topic.partitions.iter().flat_map(|partition| partition.record_times.iter());
    let searches = times.filter_map(|(_, time)| {
        if let RecordTime::Unfinished { failure, .. } = time { failure } else { None }
    });
    topic
        .partitions
        .iter()
        .filter_map(|partition| partition.log.err())
        .chain(
            topic
                .partitions
                .iter()
                .filter_map(|partition| partition.log.ok()?.last_stable.failure()),
        )
        .chain(searches)
        .chain(topic.configs.failure())
        .chain(topic.partitions.iter().filter_map(|partition| partition.first_batch_failure))
        .chain(topic.partitions.iter().filter_map(|partition| partition.tail?.err()))
        .chain(topic.partition_count.err())
}

fn failure_of<T>(observed: &Observed<T>) -> Option<FailureId> {
    observed.as_ref().err().copied()
}
