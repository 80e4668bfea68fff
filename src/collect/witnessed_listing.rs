//! One broker's ListGroups, between requests that show which partitions of the offsets topic it answered for.
//!
//! Its own Metadata says what it leads. That is not enough. With KRaft, a broker updates its metadata before it tells
//! its coordinator to load, and with ZooKeeper it resigns before it updates its metadata. A coordinator that failed
//! to load stays out of ListGroups too. So the coordinator is also asked about a made-up group on each
//! partition, which it answers without an error only while it serves that partition.

use std::collections::BTreeMap;

use futures_util::future::poll_immediate;
use kafka_protocol::messages::list_groups_response::ListedGroup;
use kafka_protocol::messages::{DescribeGroupsRequest, FindCoordinatorRequest, ListGroupsRequest};

use super::offsets_leaders::{Term, View, view_of};
use super::round::Round;
use crate::client::{Connection, Origin};
use crate::model::{Api, BrokerId, ErrorCode, OFFSETS_TOPIC, Observed, PROBE_GROUP, VersionRange};
use crate::wire::offset_fetch::{BATCHED_FROM, CommitsRequest};
use crate::wire::offsets_record::partition_of;
use crate::wire::text;

const PROBES_PER_REQUEST: usize = 1000;
/// These versions of DescribeGroups do not count a missing group as an error.
const DESCRIBES_MISSING_GROUPS: VersionRange = VersionRange { min: 0, max: 5 };
/// The search for names ends after this many for each partition, should the partitions be oddly numbered.
const NAMES_TRIED_PER_PARTITION: usize = 64;

/// The name of a made-up group on each of some partitions.
pub(super) type ProbeNames = BTreeMap<i32, String>;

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
            names.entry(partition).or_insert(name);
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

impl Round<'_> {
    /// All the requests are written at once, so they cost one round trip. `use_list` need not wait for the last.
    pub(super) async fn list_with_witness(
        &self,
        connection: &Connection,
        names: &ProbeNames,
        use_list: impl FnOnce(&[ListedGroup], Origin<'_>) -> Observed<()>,
    ) -> Observed<Witness> {
        let view_before = sent(self.own_view(connection)).await;
        let probes_before = send_probes(connection, names).await;
        let listing = sent(list_groups(connection)).await;
        let probes_after = send_probes(connection, names).await;
        let view_after = sent(self.own_view(connection)).await;

        // Even after a failure each reply is awaited, or the connection would look busy.
        let (view_before, mut probes) = (view_before.await, probes_before.await);
        let listed = listing.await.and_then(|(groups, origin)| use_list(&groups, origin));
        for (partition, after) in probes_after.await {
            probes.entry(partition).and_modify(|before| *before = before.and(after));
        }
        let mut witness = Witness { views: [view_before, view_after.await], probes };
        listed?;
        self.excuse_other_placement(connection, names, &mut witness).await;
        Ok(witness)
    }

    /// The offsets topic in this broker's own metadata.
    pub(super) async fn own_view(&self, connection: &Connection) -> Observed<View> {
        match self.ask_for_topic(connection, OFFSETS_TOPIC).await {
            Err(failure) if self.context.failure(failure).is_missing_topic() => Ok(View::new()),
            topic => Ok(view_of(&topic?)),
        }
    }

    /// Redpanda places groups by another hash, so our names are not on the partitions that we meant. That shows when
    /// a broker leads a name's partition throughout, and yet sends the name elsewhere. Its metadata must then do.
    async fn excuse_other_placement(
        &self,
        connection: &Connection,
        names: &ProbeNames,
        witness: &mut Witness,
    ) -> Option<()> {
        let broker = connection.endpoint.broker?;
        let is_disowned = |probe: &Observed<()>| {
            probe.is_err_and(|it| self.context.has_code(it, ErrorCode::NOT_COORDINATOR))
        };
        let first_view = witness.views.first()?.as_ref().ok()?;
        let (partition, term) = witness.probes.iter().find_map(|(&partition, probe)| {
            let term = *first_view.get(&partition)?;
            let is_led = term.leader == broker && witness.held(partition, term) == Ok(true);
            (is_led && is_disowned(probe)).then_some((partition, term))
        })?;
        let coordinator = sent(coordinator_of(connection, names.get(&partition)?)).await;
        let view = sent(self.own_view(connection)).await;
        let (coordinator, view) = (coordinator.await, view.await);
        if coordinator? != broker && view.ok()?.get(&partition) == Some(&term) {
            let disowned = witness.probes.values_mut().filter(|probe| is_disowned(probe));
            disowned.for_each(|probe| *probe = Ok(()));
        }
        Some(())
    }
}

/// Writes a request now, and gives the future of its reply. The order of such calls is the order on the wire.
async fn sent<F: Future>(request: F) -> impl Future<Output = F::Output> {
    let mut request = Box::pin(request);
    let at_once = poll_immediate(&mut request).await;
    async move {
        match at_once {
            Some(outcome) => outcome,
            None => request.await,
        }
    }
}

pub(super) async fn list_groups(
    connection: &Connection,
) -> Observed<(Vec<ListedGroup>, Origin<'_>)> {
    let (reply, origin) = connection.ask(|_| ListGroupsRequest::default()).await?;
    origin.check(reply.error_code, None)?;
    Ok((reply.groups, origin))
}

async fn send_probes<'a>(
    connection: &'a Connection,
    names: &'a ProbeNames,
) -> impl Future<Output = BTreeMap<i32, Observed<()>>> {
    let batched = describe_version(connection).is_some()
        || connection.versions.chosen(Api::OffsetFetch) >= Some(BATCHED_FROM);
    let mut replies = Vec::new();
    for batch in Vec::from_iter(names.values()).chunks(if batched { PROBES_PER_REQUEST } else { 1 })
    {
        replies.push(sent(probe(connection, batch.iter().copied().cloned().collect())).await);
    }
    async move {
        let mut answers = Vec::new();
        for reply in replies {
            answers.extend(reply.await);
        }
        names.keys().copied().zip(answers).collect()
    }
}

/// Kafka 4's coordinator holds an OffsetFetch until its pending writes are replicated, which must not hold up the
/// list. Elsewhere OffsetFetch is the safer request, since DescribeGroups hangs on some services.
fn describe_version(connection: &Connection) -> Option<i16> {
    connection.versions.of(Api::ConsumerGroupDescribe)?;
    connection.versions.of(Api::DescribeGroups)?.highest_shared(DESCRIBES_MISSING_GROUPS)
}

/// The error code for each group that the reply names.
async fn error_codes<'c>(
    connection: &'c Connection,
    groups: &[String],
) -> Observed<(BTreeMap<String, i16>, Origin<'c>)> {
    if let Some(version) = describe_version(connection) {
        let ids = groups.iter().map(|name| text(name).into()).collect();
        let request = DescribeGroupsRequest::default().with_groups(ids);
        let (reply, origin) = connection.ask_at(version, request).await?;
        let codes = reply.groups.iter().map(|it| (it.group_id.to_string(), it.error_code));
        return Ok((codes.collect(), origin));
    }
    let (reply, origin) = connection
        .ask(|_| CommitsRequest { groups: groups.to_vec(), require_stable: false })
        .await?;
    let mut codes = BTreeMap::new();
    reply.each_group(|group| {
        let name = group.name.or(groups.first().map(String::as_str));
        codes.extend(name.map(|name| (name.to_owned(), group.error_code)));
    });
    Ok((codes, origin))
}

/// An outcome for each group, in their order.
async fn probe(connection: &Connection, groups: Vec<String>) -> Vec<Observed<()>> {
    let (codes, origin) = match error_codes(connection, &groups).await {
        Ok(answer) => answer,
        Err(failure) => return vec![Err(failure); groups.len()],
    };
    let outcome = |name| match codes.get(name).copied().map(ErrorCode) {
        // Only a group's coordinator can know that it does not exist.
        Some(ErrorCode::GROUP_ID_NOT_FOUND) => Ok(()),
        Some(ErrorCode(code)) => origin.check(code, None),
        None => Err(origin.omitted()),
    };
    groups.iter().map(outcome).collect()
}

/// Tries our rights on one name, since the broker would log a denial for each.
pub(super) async fn may_probe(connection: &Connection) -> Observed<()> {
    probe(connection, vec![PROBE_GROUP.into()]).await.into_iter().collect()
}

async fn coordinator_of(connection: &Connection, group: &str) -> Option<BrokerId> {
    let request = |version| match version >= super::coordinators::BATCHED_FROM {
        true => FindCoordinatorRequest::default().with_coordinator_keys(vec![text(group)]),
        false => FindCoordinatorRequest::default().with_key(text(group)),
    };
    let (reply, origin) = connection.ask(request).await.ok()?;
    let (code, node) = match origin.call.version >= super::coordinators::BATCHED_FROM {
        true => reply.coordinators.first().map(|it| (it.error_code, it.node_id.0))?,
        false => (reply.error_code, reply.node_id.0),
    };
    (code == 0 && node >= 0).then_some(node)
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
