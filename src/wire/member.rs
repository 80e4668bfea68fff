//! The subscription and assignment of a classic group's member.
//!
//! Other clients write these bytes, and the broker passes them on unchecked. Every version so far begins with
//! the fields read here, so whatever follows them is ignored.

use super::reader::Reader;
use crate::model::Cause;

/// Each becomes a row, ten times its size. A broker stores a whole group in one record, of 1 MiB by default.
const MOST_ASSIGNED: usize = 500_000;

/// `None` if there is none yet, as in a rebalance.
pub(crate) fn subscribed_topics(bytes: &[u8]) -> Result<Option<Vec<&str>>, Cause> {
    after_version(bytes)?.map(|mut reader| list(&mut reader, Reader::topic_name)).transpose()
}

pub(crate) fn assigned_partitions(bytes: &[u8]) -> Result<Vec<(&str, Vec<i32>)>, Cause> {
    let Some(mut reader) = after_version(bytes)? else { return Ok(Vec::new()) };
    let mut room = MOST_ASSIGNED;
    list(&mut reader, |reader| {
        let topic = reader.topic_name()?;
        reader.at_most(room, "more partitions")?;
        let partitions = list(reader, partition_number)?;
        room -= partitions.len();
        Ok((topic, partitions))
    })
}

fn after_version(bytes: &[u8]) -> Result<Option<Reader<'_>>, Cause> {
    if bytes.is_empty() {
        return Ok(None);
    }
    let mut reader = Reader::new(bytes, false);
    match reader.i16()? {
        0.. => Ok(Some(reader)),
        version => Err(Cause::malformed(format!("version {version}"))),
    }
}

/// Null is taken for empty, as clients in some languages do not tell the two apart.
fn list<'a, T>(
    reader: &mut Reader<'a>,
    element: impl FnMut(&mut Reader<'a>) -> Result<T, Cause>,
) -> Result<Vec<T>, Cause> {
    reader.or_null(|reader| reader.array(element))
}

fn partition_number(reader: &mut Reader<'_>) -> Result<i32, Cause> {
    Some(reader.i32()?)
        .filter(|&number| number >= 0)
        .ok_or_else(|| Cause::malformed("a negative partition number"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_future_version_and_its_extra_fields_are_accepted() {
        let assignment = b"\0\x09\0\0\0\x01\0\x01t\0\0\0\x02\0\0\0\0\0\0\0\x03\xff\xff\xff\xffmore";
        assert_eq!(assigned_partitions(assignment), Ok(vec![("t", vec![0, 3])]));
        assert_eq!(subscribed_topics(b"\0\x09\0\0\0\x01\0\x01tmore"), Ok(Some(vec!["t"])));
    }

    #[test]
    fn no_bytes_mean_nothing_yet() {
        assert_eq!(assigned_partitions(b""), Ok(vec![]));
        assert_eq!(subscribed_topics(b""), Ok(None));
    }

    #[test]
    fn garbage_is_an_error() {
        for bytes in
            [b"\0".as_slice(), b"\0\0\x7f\xff\xff\xff", b"\xff\xff\0\0\0\0", b"{\"json\": true}"]
        {
            assert!(
                assigned_partitions(bytes).is_err() && subscribed_topics(bytes).is_err(),
                "{bytes:?}"
            );
        }
    }
}
