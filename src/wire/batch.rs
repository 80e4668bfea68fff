//! Record batches: their headers, and for the offsets topic their records.

use super::compression;
use super::reader::Reader;
use crate::model::Cause;

/// The base offset and the length, which every format starts with.
const FRAMING: usize = 12;
const CURRENT_FORMAT: u8 = 2;
const CODEC: i16 = 0x07;
const LOG_APPEND_TIME: i16 = 0x08;
const TRANSACTIONAL: i16 = 0x10;
const CONTROL: i16 = 0x20;
/// The cleaner has put the time at which it may drop tombstones in place of the first record's.
const DELETE_HORIZON: i16 = 0x40;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum BatchKind {
    Plain,
    Transactional,
    /// Only the reply that holds a batch can tell this of it.
    Aborted,
    Marker,
    /// Compaction removed its records, and kept the header.
    Empty,
    /// A message in the format from before Kafka 0.11, which has no transactions.
    Legacy,
}

#[derive(Clone, Copy)]
pub(crate) struct Batch<'a> {
    pub kind: BatchKind,
    pub start: i64,
    /// The offset after its last.
    pub end: i64,
    pub(super) producer: i64,
    attributes: i16,
    base_time: i64,
    latest_time: i64,
    count: i32,
    records: &'a [u8],
}

#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Record<'a> {
    pub offset: i64,
    /// In milliseconds since the Unix epoch.
    pub time: i64,
    pub key: Option<&'a [u8]>,
    pub value: Option<&'a [u8]>,
}

/// The whole batches among these bytes: a broker cuts the last at the size asked for. It ends after an error.
pub(super) fn split(mut bytes: &[u8]) -> impl Iterator<Item = Result<Batch<'_>, Cause>> {
    let mut previous_end = 0;
    std::iter::from_fn(move || {
        let (framing, rest) = std::mem::take(&mut bytes).split_at_checked(FRAMING)?;
        let mut framing = Reader::new(framing, false);
        let (start, length) = (framing.i64().ok()?, framing.i32().ok()?);
        let (body, rest) = rest.split_at_checked(usize::try_from(length).unwrap_or(0))?;
        let batch = match Batch::read(start, body) {
            Ok(_) if start < previous_end => Err(Cause::malformed("its offset is out of order")),
            batch => batch,
        };
        if let Ok(batch) = &batch {
            (bytes, previous_end) = (rest, batch.end);
        }
        Some(batch.map_err(|cause| {
            Cause::malformed(format!("the batch at offset {start}: {}", cause.detail()))
        }))
    })
}

impl<'a> Batch<'a> {
    fn read(start: i64, body: &'a [u8]) -> Result<Self, Cause> {
        let mut reader = Reader::new(body, false);
        let (_leader_epoch, [format]) = (reader.i32()?, reader.fixed()?);
        let end = |last_delta: i32| {
            let end = start.checked_add(i64::from(last_delta) + 1).filter(|&end| end > start);
            end.ok_or_else(|| Cause::malformed("its last offset is impossible"))
        };
        if format < CURRENT_FORMAT {
            return Ok(Self {
                kind: BatchKind::Legacy,
                start,
                end: end(0)?,
                producer: -1,
                attributes: 0,
                base_time: -1,
                latest_time: -1,
                count: 0,
                records: &[],
            });
        }
        if format > CURRENT_FORMAT {
            return Err(Cause::malformed(format!("it is in the unknown format {format}")));
        }
        let checksum = u32::from_be_bytes(reader.fixed()?);
        let checked = reader.take(reader.remaining())?;
        if crc32c::crc32c(checked) != checksum {
            return Err(Cause::malformed("its checksum is wrong"));
        }
        let mut reader = Reader::new(checked, false);
        let (attributes, end) = (reader.i16()?, end(reader.i32()?)?);
        let (base_time, latest_time, producer) = (reader.i64()?, reader.i64()?, reader.i64()?);
        let (_producer_epoch, _sequence, count) = (reader.i16()?, reader.i32()?, reader.i32()?);
        let kind = match count {
            ..0 => return Err(Cause::malformed(format!("it declares {count} records"))),
            _ if attributes & CONTROL != 0 => BatchKind::Marker,
            0 => BatchKind::Empty,
            _ if attributes & TRANSACTIONAL != 0 => BatchKind::Transactional,
            _ => BatchKind::Plain,
        };
        let records = reader.take(reader.remaining())?;
        Ok(Self { kind, start, end, producer, attributes, base_time, latest_time, count, records })
    }

    /// Whether it holds something that a `read_committed` consumer is given.
    pub fn is_delivered(&self) -> bool {
        matches!(self.kind, BatchKind::Plain | BatchKind::Transactional | BatchKind::Legacy)
    }

    /// The timestamp of its first record, if the header holds that, and the largest of its timestamps.
    pub fn times(&self) -> (Option<i64>, i64) {
        let first = match self.attributes {
            bits if bits & LOG_APPEND_TIME != 0 || self.count == 1 => self.latest_time,
            bits if bits & DELETE_HORIZON != 0 => -1,
            _ => self.base_time,
        };
        (Some(first).filter(|&time| time >= 0), self.latest_time)
    }

    /// Whether compaction has removed some of its records.
    pub fn is_thinned(&self) -> bool {
        self.kind != BatchKind::Legacy && i64::from(self.count) < self.end - self.start
    }

    /// Inflates the records to at most `limit` bytes, and visits each. Nothing outside `wire` can call this, so
    /// the records of users' topics stay undecoded.
    pub(super) fn visit_records(
        &self,
        limit: usize,
        mut visit: impl FnMut(Record<'_>),
    ) -> Result<(), Cause> {
        if self.kind == BatchKind::Legacy {
            return Err(Cause::malformed("it is in the message format from before Kafka 0.11"));
        }
        let records = compression::inflate(self.attributes & CODEC, self.records, limit)?;
        let mut reader = Reader::new(&records, false);
        for _ in 0..self.count {
            let record = reader.varint_bytes()?.unwrap_or_default();
            visit(self.record(&mut Reader::new(record, false))?);
        }
        reader.finish()
    }

    /// The record's headers come last, and are left unread.
    fn record<'r>(&self, reader: &mut Reader<'r>) -> Result<Record<'r>, Cause> {
        let ([_attributes], time_delta) = (reader.fixed()?, reader.zigzag()?);
        let offset = self.start.saturating_add(reader.zigzag()?);
        if !(self.start..self.end).contains(&offset) {
            return Err(Cause::malformed("a record's offset lies outside its batch"));
        }
        let time = match self.attributes & LOG_APPEND_TIME {
            0 => self.base_time.saturating_add(time_delta),
            _ => self.latest_time,
        };
        Ok(Record { offset, time, key: reader.varint_bytes()?, value: reader.varint_bytes()? })
    }
}

#[cfg(test)]
pub(super) mod tests {
    use bytes::Bytes;
    use kafka_protocol::records::{
        Compression, RecordBatchEncoder, RecordEncodeOptions, TimestampType,
    };
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    pub const PLAIN: i16 = 0;
    pub const TRANSACTIONAL: i16 = super::TRANSACTIONAL;
    pub const MARKER: i16 = TRANSACTIONAL | CONTROL;
    const CHECKED_FROM: usize = 21;

    type Pair = (Option<Vec<u8>>, Option<Vec<u8>>);

    /// A batch from kafka-protocol's encoder. Each record's time is 1000 times its offset.
    pub fn sample(start: i64, attributes: i16, producer: i64, records: &[Pair]) -> Vec<u8> {
        let record = |(index, (key, value)): (i32, &Pair)| kafka_protocol::records::Record {
            transactional: attributes & TRANSACTIONAL != 0,
            control: attributes & CONTROL != 0,
            delete_horizon: false,
            partition_leader_epoch: 0,
            producer_id: producer,
            producer_epoch: 0,
            timestamp_type: TimestampType::Creation,
            offset: start + i64::from(index),
            sequence: index,
            timestamp: (start + i64::from(index)) * 1000,
            key: key.clone().map(Bytes::from),
            value: value.clone().map(Bytes::from),
            headers: [("h".into(), None)].into_iter().collect(),
        };
        let records: Vec<_> = (0..).zip(records).map(record).collect();
        let (mut out, compression) = (bytes::BytesMut::new(), Compression::None);
        let options = RecordEncodeOptions { version: 2, compression };
        RecordBatchEncoder::encode(&mut out, &records, &options).unwrap();
        out.into()
    }

    fn reseal(batch: &mut [u8]) {
        let checksum = crc32c::crc32c(&batch[CHECKED_FROM..]);
        batch[CHECKED_FROM - 4..CHECKED_FROM].copy_from_slice(&checksum.to_be_bytes());
    }

    fn contents(batch: &Batch<'_>) -> Result<Vec<(i64, i64, Pair)>, Cause> {
        let (mut all, owned) = (Vec::new(), |bytes: Option<&[u8]>| bytes.map(Vec::from));
        batch.visit_records(1 << 20, |record| {
            all.push((record.offset, record.time, (owned(record.key), owned(record.value))));
        })?;
        Ok(all)
    }

    fn pairs() -> impl Strategy<Value = Vec<Pair>> {
        let bytes = || prop::option::of(prop::collection::vec(any::<u8>(), 0..150));
        prop::collection::vec((bytes(), bytes()), 1..5)
    }

    #[test]
    fn a_message_in_an_old_format_counts_as_data_and_is_not_opened() {
        let message = [&7i64.to_be_bytes()[..], &[0, 0, 0, 14], &[0; 14]].concat();
        let batch = split(&message).next().unwrap().unwrap();
        assert_eq!((batch.end, batch.is_delivered()), (8, true));
        assert!(contents(&batch).is_err());
    }

    #[test]
    fn offsets_that_go_back_or_overflow_and_a_negative_length_are_errors() {
        let one = |start| sample(start, PLAIN, -1, &[(None, None)]);
        let at = |start: i64| [&start.to_be_bytes(), &one(0)[8..]].concat();
        for bytes in [[one(5), one(5)].concat(), at(-1), at(i64::MAX), vec![0xff; 99]] {
            assert!(split(&bytes).last().unwrap().is_err());
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 256, rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn records_come_back_as_written_and_a_cut_batch_is_left_out(
            start in 0..1i64 << 50,
            records in pairs(),
            cut in any::<prop::sample::Index>(),
        ) {
            let next = sample(start + 9, PLAIN, -1, &records);
            let bytes = [&sample(start, PLAIN, -1, &records), &next[..cut.index(next.len())]].concat();
            let batches: Vec<_> = split(&bytes).map(Result::unwrap).collect();
            let expected: Vec<_> = (start..).zip(records).map(|(at, pair)| (at, at * 1000, pair)).collect();
            prop_assert_eq!(batches.len(), 1);
            prop_assert_eq!(batches[0].end - 1, expected.last().unwrap().0);
            prop_assert_eq!(contents(&batches[0]), Ok(expected));
        }

        #[test]
        fn damage_is_caught_by_the_checksum_and_does_no_harm_behind_a_right_one(
            records in pairs(),
            place in any::<prop::sample::Index>(),
            flip in 1..=u8::MAX,
        ) {
            let mut bytes = sample(0, PLAIN, -1, &records);
            let at = CHECKED_FROM + place.index(bytes.len() - CHECKED_FROM);
            bytes[at] ^= flip;
            prop_assert!(split(&bytes).next().unwrap().is_err());
            reseal(&mut bytes);
            if let Some(Ok(batch)) = split(&bytes).next() && let Ok(found) = contents(&batch) {
                prop_assert!(found.iter().all(|(offset, ..)| (0..batch.end).contains(offset)));
            }
        }
    }
}
