//! Record batches in a log, and the records of the offsets topic.

use std::ops::Range;

use bytes::{Bytes, BytesMut};
use kafka_protocol::records::{
    Compression, Record, RecordBatchEncoder, RecordEncodeOptions, TimestampType,
};

use super::{Partition, Writer};

const NO_PRODUCER: i64 = -1;

#[derive(Clone)]
pub struct Batch {
    /// Each key, and its value unless it is a tombstone.
    records: Vec<(Vec<u8>, Option<Vec<u8>>)>,
    time: i64,
    producer: i64,
    /// For a marker, whether it commits.
    commits: Option<bool>,
}

/// A batch at its place in a log.
pub struct Stored {
    pub offsets: Range<i64>,
    pub bytes: Vec<u8>,
}

pub struct Aborted {
    pub producer: i64,
    /// From its first record to just past its marker.
    pub offsets: Range<i64>,
}

impl Batch {
    pub fn of(count: usize, value: &str) -> Self {
        Self::keyed(vec![(b"key".to_vec(), Some(value.into())); count])
    }

    pub fn keyed(records: Vec<(Vec<u8>, Option<Vec<u8>>)>) -> Self {
        let time = jiff::Timestamp::now().as_millisecond();
        Self { records, time, producer: NO_PRODUCER, commits: None }
    }

    /// A record of the offsets topic, as Kafka 2.1 to 3.9 write it. No offset is a deletion.
    pub fn offset(
        group: &str,
        topic: &str,
        partition: i32,
        offset: Option<i64>,
        time: i64,
    ) -> Self {
        Self::offset_with(group, (topic, partition), offset.map(|offset| (offset, "")), time)
    }

    pub fn offset_with(
        group: &str,
        (topic, partition): (&str, i32),
        commit: Option<(i64, &str)>,
        time: i64,
    ) -> Self {
        let key = Writer::new(false).i16(1).string(group).string(topic).i32(partition).finish();
        let value = commit.map(|(offset, metadata)| {
            Writer::new(false).i16(3).i64(offset).i32(-1).string(metadata).i64(time).finish()
        });
        Self { time, ..Self::keyed(vec![(key, value)]) }
    }

    /// The record with which a classic group becomes Empty.
    pub fn emptied(group: &str, time: i64) -> Self {
        let key = Writer::new(false).i16(2).string(group).finish();
        let mut value = Writer::new(false);
        value.i16(3).string("consumer").i32(1).null_string().null_string().i64(time).count(0);
        Self { time, ..Self::keyed(vec![(key, Some(value.finish()))]) }
    }

    /// In milliseconds since 1970.
    pub fn at(self, time: i64) -> Self {
        Self { time, ..self }
    }

    /// Within this producer's transaction.
    pub fn by(self, producer: i64) -> Self {
        Self { producer, ..self }
    }

    pub fn commit(producer: i64) -> Self {
        Self::marker(producer, true)
    }

    pub fn abort(producer: i64) -> Self {
        Self::marker(producer, false)
    }

    fn marker(producer: i64, commits: bool) -> Self {
        let record = (vec![0, 0, 0, commits.into()], Some(vec![0; 6]));
        Self { producer, commits: Some(commits), ..Self::keyed(vec![record]) }
    }

    fn encode(&self, start: i64) -> Vec<u8> {
        let record = |(index, (key, value)): (i32, &(Vec<u8>, Option<Vec<u8>>))| Record {
            transactional: self.producer != NO_PRODUCER,
            control: self.commits.is_some(),
            delete_horizon: false,
            partition_leader_epoch: 0,
            producer_id: self.producer,
            producer_epoch: 0,
            timestamp_type: TimestampType::Creation,
            offset: start + i64::from(index),
            sequence: index,
            timestamp: self.time,
            key: Some(Bytes::from(key.clone())),
            value: value.clone().map(Bytes::from),
            headers: Default::default(),
        };
        let records: Vec<_> = (0..).zip(&self.records).map(record).collect();
        let options = RecordEncodeOptions { version: 2, compression: Compression::None };
        let mut bytes = BytesMut::new();
        RecordBatchEncoder::encode(&mut bytes, &records, &options).unwrap();
        bytes.into()
    }
}

impl Partition {
    /// Writes these at the high watermark, and keeps track of their transactions.
    pub fn append(&mut self, batches: impl IntoIterator<Item = Batch>) {
        for batch in batches {
            let start = self.high_watermark;
            self.high_watermark += i64::try_from(batch.records.len()).unwrap();
            let (offsets, producer) = (start..self.high_watermark, batch.producer);
            match batch.commits {
                Some(commits) => {
                    let first = self.open_transactions.remove(&producer).filter(|_| !commits);
                    self.aborted.extend(
                        first.map(|first| Aborted { producer, offsets: first..offsets.end }),
                    );
                }
                None if producer != NO_PRODUCER => {
                    self.open_transactions.entry(producer).or_insert(start);
                }
                None => {}
            }
            self.last_stable = self.open_transactions.values().min().copied();
            self.timestamps.push((offsets.clone(), batch.time));
            self.batches.push(Stored { offsets, bytes: batch.encode(start) });
        }
    }
}
