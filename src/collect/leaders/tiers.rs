//! Tiered storage: which records are only in remote storage.

use std::collections::{BTreeMap, BTreeSet};

use super::job::{Job, Storage, Target};
use super::list_offsets::find_places;
use crate::client::Connection;
use crate::model::{Api, Name};
use crate::wire::list_offsets::{
    EARLIEST, EARLIEST_LOCAL, EARLIEST_LOCAL_FROM, EARLIEST_PENDING_UPLOAD,
    EARLIEST_PENDING_UPLOAD_VERSION, Lookup, OffsetsRequest, TIMEOUT_FROM,
};

/// Sets each job's [`Storage`], or its failure. That needs only Describe, and reads no remote storage.
pub(crate) async fn locate_records<T>(leader: &Connection, jobs: &mut [Job<T>]) {
    let uses_pool = leader.speaks(Api::ListOffsets, TIMEOUT_FROM);
    let all_local = if uses_pool { Storage::AllLocal } else { Storage::Untiered };
    let mut open = Vec::new();
    for job in jobs {
        match (job.target.is_tiered, leader.speaks(Api::ListOffsets, EARLIEST_LOCAL_FROM)) {
            _ if job.target.storage.is_some() => {}
            (Some(false), _) | (None, false) => job.target.storage = Some(Storage::Untiered),
            (Some(true), false) => job.target.storage = Some(Storage::Unlocated),
            (_, true) => open.push(job),
        }
    }
    let unknown = open.iter().map(|job| &job.target).filter(|target| target.is_tiered.is_none());
    let samples = BTreeMap::from_iter(
        unknown.map(|it| (it.topic.clone(), it.lookup(EARLIEST_PENDING_UPLOAD))),
    );
    let lookups = open.iter().map(|job| job.target.lookup(EARLIEST_LOCAL)).collect();
    let (silent, locals) = tokio::join!(biased; without_pending_upload(leader, samples.into_values().collect()), find_places(leader, lookups));

    let is_past_start = |target: &Target, offset| target.log.is_some_and(|log| offset > log.start);
    // A tiered partition has no pending upload only while its new leader looks for what is in remote storage.
    let untiered = open.iter().zip(&locals).filter(|(Job { target, .. }, local)| {
        silent.contains(&(target.topic.clone(), target.partition))
            && matches!(local, Ok(Some((local, _))) if !is_past_start(target, *local))
    });
    let untiered = BTreeSet::from_iter(untiered.map(|(job, _)| job.target.topic.clone()));
    let mut moved = Vec::new();
    for (job, local) in open.into_iter().zip(locals) {
        match local {
            _ if untiered.contains(&job.target.topic) => {
                job.target.storage = Some(Storage::Untiered)
            }
            Ok(Some((local, _))) if is_past_start(&job.target, local) => moved.push((job, local)),
            Ok(_) => job.target.storage = Some(all_local),
            Err(failure) => job.failure = Some(failure),
        }
    }
    // The log start may just have moved since it was read.
    let lookups = moved.iter().map(|(job, _)| job.target.lookup(EARLIEST)).collect();
    let starts = find_places(leader, lookups).await;
    for ((job, local), start) in moved.into_iter().zip(starts) {
        match start {
            Ok(Some((start, _))) if start >= local => job.target.storage = Some(all_local),
            Ok(_) => job.target.storage = Some(Storage::RemoteBefore(local)),
            Err(failure) => job.failure = Some(failure),
        }
    }
}

/// The partitions for which the broker knows of no upload to come. Any failure only leaves a topic to be treated as
/// tiered.
async fn without_pending_upload(
    leader: &Connection,
    lookups: Vec<Lookup>,
) -> BTreeSet<(Name, i32)> {
    let version = EARLIEST_PENDING_UPLOAD_VERSION;
    if lookups.is_empty() || leader.versions.of(Api::ListOffsets).is_none_or(|it| it.max < version)
    {
        return BTreeSet::new();
    }
    let reply =
        leader.ask_at(version, OffsetsRequest { lookups, stable_only: false, timeout_ms: 0 }).await;
    let silent = reply.into_iter().flat_map(|(topics, _)| topics).filter_map(|(name, answers)| {
        let answer = answers.first().filter(|it| it.error_code == 0 && it.offset < 0)?;
        Some((name.into(), answer.partition))
    });
    silent.collect()
}
