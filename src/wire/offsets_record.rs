//! The records of `__consumer_offsets`, as Kafka 1.1 to 4.4 write them.

use super::batch::{Batch, Record};
use super::reader::Reader;
use crate::model::{Cause, Commit, CommitRecord};

/// Kafka's batches there are at most `message.max.bytes`, which is 1 MiB by default.
const MOST_INFLATED: usize = 64 << 20;
/// The types of key. The rest hold the members and assignments of the newer kinds of group.
const LEGACY_COMMIT: i16 = 0;
const COMMIT: i16 = 1;
const CLASSIC_GROUP: i16 = 2;
const FLEXIBLE_FROM: i16 = 4;
const NEWEST_VALUE: i16 = 4;

#[derive(Debug, PartialEq, Eq)]
pub(crate) enum OffsetsRecord {
    Commit(CommitRecord),
    /// A classic group took on a new state, at a time that Kafka records from 2.1 on.
    StateChanged(Option<i64>),
}

/// Which partition holds a group: Java's hash of its name, made positive as Kafka does.
pub(crate) fn partition_of(group: &str, partitions: usize) -> Option<i32> {
    let hash = |hash: i32, unit| hash.wrapping_mul(31).wrapping_add(i32::from(unit));
    let hash = group.encode_utf16().fold(0, hash).checked_abs().unwrap_or(0);
    hash.checked_rem(i32::try_from(partitions).ok()?)
}

/// Visits the records from offset `from` on that are about a wanted group, and the reason for each stretch that
/// cannot be decoded. The values of other groups are not looked at.
pub(crate) fn visit(
    batch: &Batch<'_>,
    from: i64,
    is_wanted: impl Fn(&str) -> bool,
    mut visit: impl FnMut(Result<(&str, OffsetsRecord), String>),
) {
    let at =
        |what, offset, cause: Cause| format!("the {what} at offset {offset}: {}", cause.detail());
    let outcome = batch.visit_records(MOST_INFLATED, |record| {
        if record.offset >= from
            && let Some(decoded) = decode(&record, &is_wanted).transpose()
        {
            visit(decoded.map_err(|cause| at("record", record.offset, cause)));
        }
    });
    if let Err(cause) = outcome {
        visit(Err(at("batch", batch.start, cause)));
    }
}

fn decode<'a>(
    record: &Record<'a>,
    is_wanted: impl Fn(&str) -> bool,
) -> Result<Option<(&'a str, OffsetsRecord)>, Cause> {
    let Some(key) = record.key else { return Ok(None) };
    let mut key = Reader::new(key, false);
    let kind @ (LEGACY_COMMIT | COMMIT | CLASSIC_GROUP) = key.i16()? else { return Ok(None) };
    let group = key.string()?;
    if !is_wanted(group) {
        return Ok(None);
    }
    if kind == CLASSIC_GROUP {
        let time = record.value.map(state_time).transpose()?.flatten();
        return Ok(Some((group, OffsetsRecord::StateChanged(time))));
    }
    let (topic, partition) = (key.string()?.to_owned(), key.i32()?);
    let (commit, time) = record.value.map(commit).transpose()?.unzip();
    let time = time.unwrap_or(record.time);
    let record = CommitRecord { position: record.offset, time, topic, partition, commit };
    Ok(Some((group, OffsetsRecord::Commit(record))))
}

fn versioned(value: &[u8]) -> Result<(i16, Reader<'_>), Cause> {
    let mut reader = Reader::new(value, false);
    match reader.i16()? {
        version @ 0..=NEWEST_VALUE => {
            Ok((version, Reader::new(reader.take(reader.remaining())?, version >= FLEXIBLE_FROM)))
        }
        version => Err(Cause::malformed(format!(
            "its value is of version {version}, and lagprobe reads up to {NEWEST_VALUE}"
        ))),
    }
}

/// A commit and its time.
fn commit(value: &[u8]) -> Result<(Commit, i64), Cause> {
    let (version, mut value) = versioned(value)?;
    let offset = value.i64()?;
    let leader_epoch = (version >= 3).then(|| value.i32()).transpose()?.filter(|&epoch| epoch >= 0);
    let metadata = String::from_utf8_lossy(value.raw_string()?).into_owned();
    let time = value.i64()?;
    let expires = (version == 1).then(|| value.i64()).transpose()?.filter(|&time| time >= 0);
    Ok((Commit { offset, leader_epoch, metadata, expires }, time))
}

fn state_time(value: &[u8]) -> Result<Option<i64>, Cause> {
    let (version, mut value) = versioned(value)?;
    let (_protocol_type, _generation) = (value.raw_string()?, value.i32()?);
    let (_protocol, _leader) = (value.raw_string()?, value.raw_string()?);
    Ok((version >= 2).then(|| value.i64()).transpose()?.filter(|&time| time >= 0))
}

#[cfg(test)]
mod tests {
    use bytes::BufMut;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    const KEY: &[u8] = b"\0\x01\0\x01g\0\x02tt\0\0\0\x03";

    fn of_g(key: &[u8], value: Option<&[u8]>) -> Result<Option<OffsetsRecord>, Cause> {
        let record = Record { offset: 8, time: 9, key: Some(key), value };
        Ok(decode(&record, |group| group == "g")?.map(|(_, record)| record))
    }

    fn record(time: i64, commit: Option<Commit>) -> Option<OffsetsRecord> {
        let topic = "tt".into();
        Some(OffsetsRecord::Commit(CommitRecord { position: 8, time, topic, partition: 3, commit }))
    }

    #[test]
    fn groups_lie_where_java_puts_them() {
        // The second hashes to the least integer, and the third has a surrogate pair.
        let found = ["test", "polygenelubricants", "\u{1f600}"].map(|name| partition_of(name, 50));
        assert_eq!(found, [Some(48), Some(0), Some(49)]);
        assert_eq!(partition_of("test", 0), None);
    }

    #[test]
    fn a_deletion_has_its_records_time_and_other_groups_and_types_are_not_opened() {
        assert_eq!(of_g(KEY, None), Ok(record(9, None)));
        assert_eq!(of_g(b"\0\x01\0\x01h", Some(b"junk")), Ok(None));
        assert_eq!(of_g(b"\0\x03\0\x01g", Some(b"junk")), Ok(None));
        let newer = of_g(KEY, Some(b"\0\x05")).unwrap_err().to_string();
        assert!(newer.contains("version 5"), "{newer}");
    }

    #[test]
    fn a_groups_record_has_a_time_from_version_2() {
        let classic = b"\0\x01c\0\0\0\x01\xff\xff\xff\xff\0\0\0\0\0\0\0\x07".as_slice();
        let flexible = b"\x02c\0\0\0\x01\0\0\0\0\0\0\0\0\0\x07";
        for (version, fields, time) in
            [(1, classic, None), (3, classic, Some(7)), (4, flexible, Some(7))]
        {
            let found = of_g(b"\0\x02\0\x01g", Some(&[&[0, version], fields].concat()));
            assert_eq!(found, Ok(Some(OffsetsRecord::StateChanged(time))));
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 256, rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn a_commit_of_each_version_is_read_whole_or_not_at_all(
            version in 0..=NEWEST_VALUE,
            (offset, time, epoch, expires) in (any::<i64>(), any::<i64>(), 0..i32::MAX, 0..i64::MAX),
            metadata in ".{0,200}",
            cut in any::<prop::sample::Index>(),
        ) {
            let (leader_epoch, expires) = ((version >= 3).then_some(epoch), (version == 1).then_some(expires));
            let mut value = Vec::new();
            value.put_i16(version);
            value.put_i64(offset);
            leader_epoch.inspect(|&epoch| value.put_i32(epoch));
            if version == 4 {
                let [high, low] = u16::try_from(metadata.len() + 1).unwrap().to_be_bytes();
                value.put_slice(&[low | 0x80, high << 1 | low >> 7]);
            } else {
                value.put_u16(metadata.len().try_into().unwrap());
            }
            value.put_slice(metadata.as_bytes());
            value.put_i64(time);
            expires.inspect(|&time| value.put_i64(time));
            let commit = Commit { offset, leader_epoch, metadata, expires };
            prop_assert_eq!(of_g(KEY, Some(&value)), Ok(record(time, Some(commit))));
            prop_assert!(of_g(KEY, Some(&value[..cut.index(value.len())])).is_err());
            prop_assert!(of_g(&KEY[..cut.index(KEY.len())], Some(&value)).is_err());
        }

        #[test]
        fn noise_yields_no_more_than_it_holds(version in 0..6u8, noise in prop::collection::vec(0..3u8, 0..60)) {
            let value = [&[0, version], &noise[..]].concat();
            for key in [KEY, b"\0\x02\0\x01g", &value] {
                if let Ok(Some(OffsetsRecord::Commit(record))) = of_g(key, Some(&value)) {
                    prop_assert!(record.commit.unwrap().metadata.len() < noise.len());
                }
            }
        }
    }
}
