//! One broker's ListGroups, between requests that show which partitions of the offsets topic it answered for.
//!
//! Its own Metadata says what it leads. That is not enough. With KRaft, a broker updates its metadata before it tells
//! its coordinator to load, and with ZooKeeper it resigns before it updates its metadata. A coordinator that failed
//! to load stays out of ListGroups too. So the coordinator is also asked about a made-up group on each
//! partition, which it answers without an error only while it serves that partition.

use std::collections::BTreeMap;
use std::sync::Arc;

use futures_util::FutureExt;
use futures_util::future::{BoxFuture, poll_immediate, ready};

use super::listing::Lister;
use super::offsets_leaders::{Term, View, view_of};
use crate::client::{Client, Connection, Origin};
use crate::collect::metadata;
use crate::model::{
    Api, BrokerId, ErrorCode, Name, OFFSETS_TOPIC, Observed, PROBE_GROUP, VersionRange,
};
use crate::wire::describe::{DescribeClassic, Groups};
use crate::wire::groups::{FindCoordinators, ListGroups};
use crate::wire::offset_fetch::{BATCHED_FROM, CommitsRequest};
use crate::wire::offsets_record::partition_of;
use crate::wire::{ByName, in_order_of};

const PROBES_PER_REQUEST: usize = 1000;
/// These versions of DescribeGroups do not count a missing group as an error.
const DESCRIBES_MISSING_GROUPS: VersionRange = VersionRange { min: 0, max: 5 };
/// The search for names ends after this many for each partition, should the partitions be oddly numbered.
const NAMES_TRIED_PER_PARTITION: usize = 64;

/// The name of a made-up group on each of some partitions.
pub(super) type ProbeNames = BTreeMap<i32, Name>;

/// A name for each partition, by Kafka's hash.
pub(super) fn probe_names(partition_count: usize) -> ProbeNames {
    let mut names = ProbeNames::new();
    let numbers = 0..partition_count.saturating_mul(NAMES_TRIED_PER_PARTITION);
    // The hash multiplies by 31, so decimal digits miss some partitions if the count is a multiple of that.
    let in_base_31 = |number: usize| {
        let digits = [3, 2, 1, 0].map(|place| ('0'..).nth(number / 31usize.pow(place) % 31));
        String::from_iter(digits.into_iter().flatten())
    };
    for suffix in numbers.clone().map(|number| number.to_string()).chain(numbers.map(in_base_31)) {
        let name = format!("{PROBE_GROUP}-{suffix}");
        if let Some(partition) = partition_of(&name, partition_count) {
            names.entry(partition).or_insert(name.into());
        }
        if names.len() == partition_count {
            break;
        }
    }
    names
}

/// What a broker said of itself just before and just after it listed its groups.
pub(super) struct Witness {
    pub views: [Observed<View>; 2],
    /// By partition: whether its coordinator answered both times.
    pub probes: BTreeMap<i32, Observed<()>>,
}

impl Witness {
    pub fn held(&self, partition: i32, term: Term) -> Observed<bool> {
        let [before, after] = self.views.each_ref().map(|view| {
            view.as_ref()
                .map(|view| view.get(&partition).is_some_and(|own| own.matches(term)))
                .map_err(|&it| it)
        });
        Ok(before? && after?)
    }
}

/// All the requests are written at once, so they cost one round trip. The list is passed on before the last reply.
pub(super) async fn list_with_witness(
    lister: &Lister<'_>,
    id: BrokerId,
    broker: Arc<Connection>,
    names: &ProbeNames,
) -> Observed<Witness> {
    let (client, broker) = (lister.client, &*broker);
    let view_before = sent(own_view(client, broker)).await;
    let probes_before = send_probes(broker, names).await;
    let listing = sent(broker.ask(ListGroups)).await;
    let probes_after = send_probes(broker, names).await;
    let view_after = sent(own_view(client, broker)).await;

    // Even after a failure each reply is awaited, or the connection would look busy.
    let (view_before, mut probes) = (view_before.await, probes_before.await);
    let listed = listing.await.and_then(|reply| lister.accept(id, reply));
    for (partition, after) in probes_after.await {
        probes.entry(partition).and_modify(|before| *before = before.and(after));
    }
    let mut witness = Witness { views: [view_before, view_after.await], probes };
    listed?;
    excuse_other_placement(client, broker, names, &mut witness).await;
    Ok(witness)
}

/// The offsets topic in this broker's own metadata.
pub(super) async fn own_view(client: &Client, broker: &Connection) -> Observed<View> {
    match metadata::as_seen_by(client, broker, OFFSETS_TOPIC).await {
        Err(failure) if client.context.failure(failure).is_missing_topic() => Ok(View::new()),
        topic => Ok(view_of(&topic?)),
    }
}

/// Redpanda places groups by another hash, so our names are not on the partitions that we meant. That shows when
/// a broker leads a name's partition throughout, and yet sends the name elsewhere. Its metadata must then do.
async fn excuse_other_placement(
    client: &Client,
    connection: &Connection,
    names: &ProbeNames,
    witness: &mut Witness,
) -> Option<()> {
    let broker = connection.endpoint.broker?;
    let is_disowned = |probe: &Observed<()>| {
        probe.is_err_and(|it| client.context.has_code(it, ErrorCode::NOT_COORDINATOR))
    };
    let first_view = witness.views.first()?.as_ref().ok()?;
    let (partition, term) = witness.probes.iter().find_map(|(&partition, probe)| {
        let term = *first_view.get(&partition)?;
        let is_led = term.leader == broker && witness.held(partition, term) == Ok(true);
        (is_led && is_disowned(probe)).then_some((partition, term))
    })?;
    let coordinator =
        sent(connection.ask(FindCoordinators(vec![names.get(&partition)?.clone()]))).await;
    let view = sent(own_view(client, connection)).await;
    let (coordinator, view) = (coordinator.await, view.await);
    if coordinator.ok()?.0.pop()?.1.ok()?.id != broker && view.ok()?.get(&partition) == Some(&term)
    {
        let disowned = witness.probes.values_mut().filter(|probe| is_disowned(probe));
        disowned.for_each(|probe| *probe = Ok(()));
    }
    Some(())
}

/// Writes a request now, and gives the future of its reply. The order of such calls is the order on the wire.
async fn sent<'a, T: Send + 'a>(request: impl Future<Output = T> + Send + 'a) -> BoxFuture<'a, T> {
    let mut request = request.boxed();
    poll_immediate(&mut request).await.map_or(request, |outcome| ready(outcome).boxed())
}

async fn send_probes<'a>(
    connection: &'a Connection,
    names: &'a ProbeNames,
) -> BoxFuture<'a, BTreeMap<i32, Observed<()>>> {
    let is_batched =
        describe_version(connection).is_some() || connection.speaks(Api::OffsetFetch, BATCHED_FROM);
    let (groups, mut replies) = (Vec::from_iter(names.values().cloned()), Vec::new());
    for batch in groups.chunks(if is_batched { PROBES_PER_REQUEST } else { 1 }) {
        replies.push(sent(probe(connection, batch.to_vec())).await);
    }
    Box::pin(async move {
        let mut answers = Vec::new();
        for reply in replies {
            answers.extend(reply.await);
        }
        names.keys().copied().zip(answers).collect()
    })
}

/// Kafka 4's coordinator holds an OffsetFetch until its pending writes are replicated, which must not hold up the
/// list. Elsewhere OffsetFetch is the safer request, since DescribeGroups hangs on some services.
fn describe_version(connection: &Connection) -> Option<i16> {
    connection.versions.of(Api::ConsumerGroupDescribe)?;
    connection.versions.of(Api::DescribeGroups)?.highest_shared(DESCRIBES_MISSING_GROUPS)
}

/// An outcome for each group, in their order.
async fn probe(connection: &Connection, names: Vec<Name>) -> Vec<Observed<()>> {
    fn bare<T>((groups, origin): (ByName<T>, Origin<'_>)) -> (ByName<()>, Origin<'_>) {
        (groups.into_iter().map(|(name, entry)| (name, entry.map(drop))).collect(), origin)
    }
    let describe = DescribeClassic(Groups { names: names.clone(), with_rights: false });
    let reply = match describe_version(connection) {
        Some(version) => connection.ask_at(version, describe).await.map(bare),
        None => connection
            .ask(CommitsRequest { groups: names.clone(), require_stable: false })
            .await
            .map(bare),
    };
    let (entries, origin) = match reply {
        Ok(reply) => reply,
        Err(failure) => return vec![Err(failure); names.len()],
    };
    let outcomes = in_order_of(&names, entries).into_iter().map(|entry| match entry {
        // Only a group's coordinator can know that it does not exist.
        Err(cause) if cause.code() != Some(ErrorCode::GROUP_ID_NOT_FOUND) => {
            Err(origin.fail(cause))
        }
        _ => Ok(()),
    });
    outcomes.collect()
}

/// Tries our rights on one name, since the broker would log a denial for each.
pub(super) async fn may_probe(connection: Arc<Connection>) -> Observed<()> {
    probe(&connection, vec![PROBE_GROUP.into()]).await.into_iter().collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_partition_gets_a_name_of_its_own() {
        for count in (1..=130).chain([200, 256, 500, 961, 1000, 1024]) {
            let names = probe_names(count);
            assert_eq!(names.len(), count);
            assert!(names.iter().all(|(&number, name)| partition_of(name, count) == Some(number)));
        }
    }
}
