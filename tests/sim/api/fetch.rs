use std::sync::atomic::Ordering::Relaxed;

use kafka_protocol::messages::fetch_request::FetchPartition;
use kafka_protocol::messages::fetch_response::{
    AbortedTransaction, FetchableTopicResponse, PartitionData,
};
use kafka_protocol::messages::{FetchRequest, FetchResponse};

use super::super::{Operation, Partition, Resource, code};
use super::Call;
use super::list_offsets::RemoteQueue;

const READ_COMMITTED: i8 = 1;

/// Only the batches that a test appended exist. The rest of a log reads as if compaction had emptied it.
pub fn answer(call: &mut Call) -> Option<Vec<u8>> {
    let request: FetchRequest = call.decode()?;
    let mut reply = FetchResponse::default().with_throttle_time_ms(call.throttle_ms);
    let mut room = Room { left: usize::try_from(request.max_bytes).ok()?, is_untouched: true };
    let mut queue = RemoteQueue::of(call);
    // Kafka answers a throttled Fetch with nothing.
    let is_throttled = call.throttle_ms > 0;
    for topic in request.topics.iter().filter(|_| !is_throttled) {
        let allowed = call.require(Operation::Read, Resource::topic(&topic.topic));
        let partitions = topic.partitions.iter().map(|asked| {
            let is_isolated = request.isolation_level == READ_COMMITTED;
            allowed
                .and(call.unless_forced())
                .and_then(|()| {
                    call.led_here(&topic.topic, asked.partition, asked.current_leader_epoch)
                })
                .and_then(|partition| {
                    if asked.fetch_offset < partition.local_start {
                        queue.enter(partition)?;
                        partition.remote_reads.fetch_add(1, Relaxed);
                    }
                    read(partition, asked, is_isolated, &mut room)
                })
                .unwrap_or_else(|error| PartitionData::default().with_error_code(error))
                .with_partition_index(asked.partition)
        });
        let entry = FetchableTopicResponse::default().with_topic(topic.topic.clone());
        reply.responses.push(entry.with_partitions(partitions.collect()));
    }
    call.encode(&reply)
}

struct Room {
    left: usize,
    /// The first batch of a reply is sent whole, whatever its size.
    is_untouched: bool,
}

fn read(
    partition: &Partition,
    asked: &FetchPartition,
    is_isolated: bool,
    room: &mut Room,
) -> Result<PartitionData, i16> {
    let (from, last_stable) =
        (asked.fetch_offset, partition.last_stable.unwrap_or(partition.high_watermark));
    if !(partition.log_start..=partition.high_watermark).contains(&from) {
        return Err(code::OFFSET_OUT_OF_RANGE);
    }
    let end = if is_isolated { last_stable } else { partition.high_watermark };
    let batches = partition
        .batches
        .iter()
        .filter(|batch| batch.offsets.end > from && batch.offsets.start < end);
    let first = batches.clone().next().map_or(0, |batch| batch.bytes.len());
    let size = match room.left.min(usize::try_from(asked.partition_max_bytes).unwrap_or(0)) {
        size if size >= first => size,
        _ if room.is_untouched => first,
        _ => 0,
    };
    let records: Vec<u8> = batches.flat_map(|batch| &batch.bytes).take(size).copied().collect();
    room.left = room.left.saturating_sub(records.len());
    room.is_untouched &= records.is_empty();
    let aborted =
        partition.aborted.iter().filter(|aborted| aborted.offsets.end > from).map(|aborted| {
            AbortedTransaction::default()
                .with_producer_id(aborted.producer.into())
                .with_first_offset(aborted.offsets.start)
        });
    Ok(PartitionData::default()
        .with_high_watermark(partition.high_watermark)
        .with_last_stable_offset(last_stable)
        .with_aborted_transactions(is_isolated.then(|| aborted.collect()))
        .with_records(Some(records.into())))
}
