//! The rules, run again on one group or one topic, so that no summary or fix mentions any other.

use super::{from_incidents, incident};
use crate::analysis::coverage::gaps;
use crate::analysis::{Analysis, GroupReport};
use crate::findings::Finding;
use crate::model::{History, Snapshot, Topic, TopicConfigs};

/// Whether the group has rows on the topic, or lacks them because the topic could not be read.
pub(crate) fn reads(group: GroupReport<'_>, topic: &str) -> bool {
    let snapshot = group.snapshot();
    snapshot.topic_id(topic).is_some_and(|id| {
        !group.group.rows_of(id).is_empty()
            || gaps(snapshot, group.group).any(|(_, topic)| topic == Some(id))
    })
}

/// The findings of a round that had read no other group.
pub(crate) fn to_group(analysis: &Analysis, name: &str) -> Vec<Finding> {
    let history = analysis.history.as_deref().map(|history| History {
        groups: history.groups.get(name).map(|it| (name.into(), it.clone())).into_iter().collect(),
        cluster_id: history.cluster_id.clone(),
        topic_ids: Default::default(),
        alarms: Default::default(),
        ..*history
    });
    super::findings(&Analysis::new(snapshot_of(analysis, name), history, analysis.options.clone()))
}

/// The findings about failures, as if they had affected no other topic.
pub(crate) fn to_topic(analysis: &Analysis, name: &str) -> Vec<Finding> {
    let mut incidents = incident::gather(analysis);
    incidents.retain(|incident| incident.cost.topics.contains_key(name));
    for incident::Incident { cost, .. } in &mut incidents {
        cost.topics.retain(|&topic, _| topic == name);
        cost.groups.retain(|group| analysis.group(group).is_some_and(|group| reads(group, name)));
    }
    from_incidents(analysis, &incidents)
}

/// It copies no row or log but the group's own.
fn snapshot_of(analysis: &Analysis, name: &str) -> Snapshot {
    let (whole, group) = (&analysis.snapshot, analysis.group(name));
    let is_read = |topic: &str| group.is_some_and(|group| reads(group, topic));
    // The others keep their places, since a topic's id is its index.
    let topic = |topic: &Topic| match is_read(&topic.name) {
        true => topic.clone(),
        false => Topic {
            name: topic.name.clone(),
            uuid: None,
            partitions: Vec::new(),
            configs: TopicConfigs::NotAsked,
            ..*topic
        },
    };
    let mut query = whole.query.clone();
    // To name no topic would be to ask for all.
    if query.topics.iter().any(|topic| is_read(topic)) {
        query.topics.retain(|topic| is_read(topic));
    }
    Snapshot {
        taken_at: whole.taken_at,
        query,
        client: whole.client.clone(),
        settings_fault: whole.settings_fault.clone(),
        connections: whole.connections.clone(),
        probes: whole.probes.clone(),
        bootstrap: whole.bootstrap.clone(),
        cluster: whole.cluster.clone(),
        visibility: whole.visibility.clone(),
        acls: whole.acls.clone(),
        groups: Vec::from_iter(group.map(|group| group.group.clone())),
        missing_groups: whole.missing_groups.iter().filter(|it| it.name == name).cloned().collect(),
        topics: whole.topics.iter().map(topic).collect(),
        other_groups: whole.other_groups.clone(),
        other_topics: whole.other_topics.clone(),
        reply_times: whole.reply_times.clone(),
        throttles: whole.throttles.clone(),
        failures: whole.failures.clone(),
    }
}
