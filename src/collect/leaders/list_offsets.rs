//! One ListOffsets request. Its outcomes are in the order of its lookups, which name each partition only once.

use std::collections::HashMap;

use crate::client::Connection;
use crate::model::{Cause, ErrorCode, Observed};
use crate::wire::list_offsets::{Answer, Lookup, OffsetsRequest};

/// The offset and timestamp of the record that was found, if one was.
pub(crate) type Record = Option<(i64, i64)>;

pub(crate) async fn find_records(
    leader: &Connection,
    lookups: Vec<Lookup>,
) -> Vec<Observed<Record>> {
    let record =
        |answer: &Answer| Ok((answer.offset >= 0).then_some((answer.offset, answer.timestamp)));
    list_offsets(leader, lookups, false, record).await
}

/// For lookups that stand for a place in the log and not for a time. A service that does not know one finds nothing.
pub(crate) async fn find_places(
    leader: &Connection,
    lookups: Vec<Lookup>,
) -> Vec<Observed<Record>> {
    let found = find_records(leader, lookups).await.into_iter().map(|found| match found {
        Err(failure) if leader.context.has_code(failure, ErrorCode::UNSUPPORTED_VERSION) => {
            Ok(None)
        }
        found => found,
    });
    found.collect()
}

/// For the ends of a log, which always exist. `stable_only` stops at the first open transaction.
pub(crate) async fn read_ends(
    leader: &Connection,
    lookups: Vec<Lookup>,
    stable_only: bool,
) -> Vec<Observed<i64>> {
    let offset = |answer: &Answer| match answer.offset {
        ..0 => Err(Cause::malformed("a negative offset with no error")),
        offset => Ok(offset),
    };
    list_offsets(leader, lookups, stable_only, offset).await
}

async fn list_offsets<T>(
    leader: &Connection,
    lookups: Vec<Lookup>,
    stable_only: bool,
    read: fn(&Answer) -> Result<T, Cause>,
) -> Vec<Observed<T>> {
    if lookups.is_empty() {
        return Vec::new();
    }
    let timeout_ms = leader.context.settings.timeout.as_millis().try_into().unwrap_or(i32::MAX);
    let request = OffsetsRequest { lookups: lookups.clone(), stable_only, timeout_ms };
    let (topics, origin) = match leader.ask(request).await {
        Ok(reply) => reply,
        Err(failure) => return lookups.iter().map(|_| Err(failure)).collect(),
    };
    let mut by_topic = HashMap::<_, Vec<_>>::new();
    topics
        .into_iter()
        .for_each(|(name, answers)| by_topic.entry(name).or_default().extend(answers));
    by_topic.values_mut().for_each(|answers| answers.sort_by_key(|answer| answer.partition));
    let outcomes = lookups.iter().map(|lookup| {
        let answers = by_topic.get(&*lookup.topic).map_or(&[][..], Vec::as_slice);
        let (_, rest) =
            answers.split_at(answers.partition_point(|it| it.partition < lookup.partition));
        let mut ours = rest.iter().take_while(|it| it.partition == lookup.partition);
        let answer = ours.next().ok_or_else(|| origin.fail(Cause::omitted()))?;
        if ours.any(|other| other != answer) {
            return Err(origin.contradicted());
        }
        origin.check(answer.error_code)?;
        read(answer).map_err(|cause| origin.fail(cause))
    });
    outcomes.collect()
}
