use std::collections::HashMap;
use std::sync::atomic::Ordering::Relaxed;

use kafka_protocol::messages::list_offsets_response::{
    ListOffsetsPartitionResponse, ListOffsetsTopicResponse,
};
use kafka_protocol::messages::{ListOffsetsRequest, ListOffsetsResponse};

use super::super::{Operation, Partition, Resource, code};
use super::Call;

const CONSUMER: i32 = -1;
const READ_COMMITTED: i8 = 1;
const LATEST: i64 = -1;
const EARLIEST: i64 = -2;
const MAX_TIMESTAMP: i64 = -3;
const EARLIEST_LOCAL: i64 = -4;
const EARLIEST_PENDING_UPLOAD: i64 = -6;
/// Kafka 4.0 moved lookups on tiered topics into the pool for remote reads.
const POOLED_FROM: i16 = 10;
const UNKNOWN_SERVER_ERROR: i16 = -1;

/// The room that one request finds in the queue of remote reads.
pub struct RemoteQueue(usize);

impl RemoteQueue {
    pub fn of(call: &Call) -> Self {
        let size = call.broker.configs.get("remote.log.reader.max.pending.tasks");
        Self(size.map_or(100, |size| size.parse().unwrap()))
    }

    pub fn enter(&mut self, partition: &Partition) -> Result<(), i16> {
        partition.rejections.fetch_add((self.0 == 0).into(), Relaxed);
        self.0 = self.0.checked_sub(1).ok_or(UNKNOWN_SERVER_ERROR)?;
        Ok(())
    }
}

pub fn answer(call: &mut Call) -> Option<Vec<u8>> {
    let request: ListOffsetsRequest = call.decode()?;
    let mut mentions = HashMap::new();
    for topic in &request.topics {
        for asked in &topic.partitions {
            *mentions.entry((&topic.name, asked.partition_index)).or_insert(0) += 1;
        }
    }
    let mut reply = ListOffsetsResponse::default().with_throttle_time_ms(call.throttle_ms);
    let mut queue = RemoteQueue::of(call);
    for topic in &request.topics {
        let is_tiered = call.cluster.topics.get(topic.name.as_str()).is_some_and(|topic| {
            topic.configs.get("remote.storage.enable").is_some_and(|value| value == "true")
        });
        let allowed = call.require(Operation::Describe, Resource::topic(&topic.name));
        let partitions = topic.partitions.iter().map(|asked| {
            let repeated = mentions[&(&topic.name, asked.partition_index)] > 1;
            let found = allowed
                .and(if repeated { Err(code::INVALID_REQUEST) } else { call.unless_forced() })
                .and_then(|()| {
                    call.led_here(&topic.name, asked.partition_index, asked.current_leader_epoch)
                })
                .and_then(|partition| {
                    if is_tiered && asked.timestamp >= 0 && call.version >= POOLED_FROM {
                        queue.enter(partition)?;
                    }
                    match (asked.timestamp, call.version) {
                        (EARLIEST_PENDING_UPLOAD, 11..) if is_tiered => {
                            look_up(call, &request, partition, EARLIEST_LOCAL)
                        }
                        (EARLIEST_PENDING_UPLOAD, 11..) => Ok(Default::default()),
                        (timestamp, _) => look_up(call, &request, partition, timestamp),
                    }
                });
            found
                .unwrap_or_else(|e| ListOffsetsPartitionResponse::default().with_error_code(e))
                .with_partition_index(asked.partition_index)
        });
        let entry = ListOffsetsTopicResponse::default().with_name(topic.name.clone());
        reply.topics.push(entry.with_partitions(partitions.collect()));
    }
    call.encode(&reply)
}

fn look_up(
    call: &Call,
    request: &ListOffsetsRequest,
    partition: &Partition,
    timestamp: i64,
) -> Result<ListOffsetsPartitionResponse, i16> {
    let end = match (request.replica_id.0, request.isolation_level) {
        (CONSUMER, READ_COMMITTED) => partition.last_stable.unwrap_or(partition.high_watermark),
        (CONSUMER, _) => partition.high_watermark,
        _ => partition.high_watermark + partition.unreplicated,
    };
    let mut runs = partition.runs_before(end);
    let found = match (timestamp, call.version) {
        (LATEST, _) => Some((end, -1)),
        (EARLIEST, _) => Some((partition.log_start, -1)),
        (EARLIEST_LOCAL, 8..) => Some((partition.log_start.max(partition.local_start), -1)),
        (MAX_TIMESTAMP, 7..) => {
            let local = partition.timestamps.iter().rev().filter_map(|(offsets, written)| {
                let first = offsets.start.max(partition.log_start).max(partition.local_start);
                (first < offsets.end).then_some((first, *written))
            });
            // The broker finds it first, and only then sees that a consumer may not have it yet.
            local.max_by_key(|&(_, written)| written).filter(|&(offset, _)| offset < end)
        }
        (0.., _) => runs.find(|&(_, written)| written >= timestamp).filter(|&(offset, _)| {
            partition.remote_reads.fetch_add((offset < partition.local_start).into(), Relaxed);
            let mut empty = partition.empty_segments.iter();
            !empty.any(|&(before, file_time)| before <= offset && file_time >= timestamp)
        }),
        _ => return Err(code::UNSUPPORTED_VERSION),
    };
    let reply = ListOffsetsPartitionResponse::default();
    let Some((offset, written)) = found else { return Ok(reply) };
    let epoch = if call.version >= 4 { partition.leader_epoch } else { -1 };
    Ok(reply.with_offset(offset).with_timestamp(written).with_leader_epoch(epoch))
}
