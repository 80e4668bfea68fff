use kafka_protocol::messages::offset_fetch_request::OffsetFetchRequestGroup;
use kafka_protocol::messages::{OffsetFetchRequest, TopicName};

use super::super::{Commit, Group, GroupKind, Operation, Resource, Writer, code};
use super::Call;

/// Topics and partitions by name, or `None` for all that have a commit.
pub type Asked<'r> = Option<Vec<(&'r TopicName, &'r [i32])>>;
/// For each topic, each partition's commit or error code.
pub type Commits<'a> = Vec<(String, Vec<(i32, Result<Option<&'a Commit>, i16>)>)>;

pub fn answer(call: &mut Call) -> Option<Vec<u8>> {
    // Version 10, which has topic ids in place of names, is not simulated.
    let request: OffsetFetchRequest = call.decode().filter(|_| call.version < 10)?;
    let mut writer = call.writer();
    if call.version >= 3 {
        writer.i32(call.throttle_ms);
    }
    if call.version >= 8 {
        writer.structs(&request.groups, |writer, entry| {
            let asked = entry.topics.as_ref().map(|topics| {
                topics.iter().map(|topic| (&topic.name, &topic.partition_indexes[..])).collect()
            });
            let group = call.coordinated(&entry.group_id).and_then(|g| check_member(entry, g));
            write_group(call, writer.string(&entry.group_id), group, asked, request.require_stable);
        });
    } else {
        let asked = request.topics.as_ref().map(|topics| {
            topics.iter().map(|topic| (&topic.name, &topic.partition_indexes[..])).collect()
        });
        let group = call.coordinated(&request.group_id);
        write_group(call, &mut writer, group, asked, request.require_stable);
    }
    Some(writer.finish())
}

/// An outsider must send a null member id: even an empty one is looked up.
fn check_member<'a>(
    entry: &OffsetFetchRequestGroup,
    group: Option<&'a Group>,
) -> Result<Option<&'a Group>, i16> {
    let checks = |group: &Group| matches!(group.kind, GroupKind::Consumer | GroupKind::Streams);
    if group.is_some_and(checks) && (entry.member_id.is_some() || entry.member_epoch >= 0) {
        return Err(code::UNKNOWN_MEMBER_ID);
    }
    Ok(group)
}

fn write_group(
    call: &mut Call,
    writer: &mut Writer,
    group: Result<Option<&Group>, i16>,
    asked: Asked,
    require_stable: bool,
) {
    let version = call.version;
    let topics = match group {
        Ok(group) => commits(call, group.filter(|group| group.kind != GroupKind::Share), asked),
        Err(_) if version >= 2 => Vec::new(),
        // Version 1 has nowhere to put the group's error but on each partition.
        Err(error) => (asked.into_iter().flatten())
            .map(|(topic, all)| (topic.to_string(), all.iter().map(|&p| (p, Err(error))).collect()))
            .collect(),
    };
    writer.structs(topics, |writer, (topic, partitions)| {
        writer.string(&topic).structs(partitions, |writer, (index, result)| {
            let is_unstable =
                require_stable && result.is_ok_and(|it| it.is_some_and(|commit| commit.is_pending));
            let result = if is_unstable { Err(code::UNSTABLE_OFFSET_COMMIT) } else { result };
            let commit = result.ok().flatten();
            writer.i32(index).i64(commit.map_or(-1, |commit| commit.offset));
            if version >= 5 {
                writer.i32(commit.and_then(|commit| commit.leader_epoch).unwrap_or(-1));
            }
            writer.string(commit.map_or("", |commit| &commit.metadata));
            writer.i16(result.err().unwrap_or(code::NONE));
        });
    });
    if version >= 2 {
        writer.i16(group.err().unwrap_or(code::NONE));
    }
}

/// A topic that the user may not describe is refused if it was named, and else silently left out.
pub fn commits<'a>(call: &mut Call, group: Option<&'a Group>, asked: Asked) -> Commits<'a> {
    let Some(asked) = asked else {
        return (group.into_iter().flat_map(|group| &group.commits))
            .filter(|(topic, _)| call.sees_topic(topic))
            .map(|(topic, all)| {
                (topic.clone(), all.iter().map(|(&p, c)| (p, Ok(Some(c)))).collect())
            })
            .collect();
    };
    let denied = call.broker.profile.denied_topic_code;
    let named = |(topic, partitions): (&TopicName, &[i32])| {
        let allowed = call.require(Operation::Describe, Resource::topic(topic)).or(Err(denied));
        let commit = |index| group?.commits.get(topic.as_str())?.get(&index);
        let results = partitions.iter().map(|&index| (index, allowed.map(|()| commit(index))));
        (topic.to_string(), results.collect())
    };
    asked.into_iter().map(named).collect()
}
