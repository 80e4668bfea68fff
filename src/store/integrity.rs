//! The order that the collector guarantees in a snapshot, checked for one that comes from a file.

use crate::model::Snapshot;

/// The error says what is wrong.
pub(super) fn check(snapshot: &Snapshot) -> Result<(), &'static str> {
    let Snapshot { groups, topics, .. } = snapshot;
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
