//! Reading one partition of the offsets topic from front to back, a page at a time.

use std::ops::ControlFlow;

use futures_util::future::join_all;

use crate::client::{Client, Connection, Retries};
use crate::collect::leaders::{Record, Target, fetch, find_records, read_ends};
use crate::collect::metadata::{self, TopicLayout};
use crate::model::{Api, Cause, OFFSETS_TOPIC, Observed, Scan, Written};
use crate::wire::batch::BatchKind;
use crate::wire::list_offsets::{EARLIEST, LATEST, MAX_TIMESTAMP, MAX_TIMESTAMP_FROM};
use crate::wire::offsets_record::{self, OffsetsRecord};

const REASONS_KEPT: usize = 3;
/// They go back a minute, four minutes, and so on to 45 days.
const EARLIER_LOOKUPS: u32 = 9;

/// Whoever a scan is for.
pub(super) trait Visitor {
    fn visit(&mut self, group: &str, record: OffsetsRecord, written: Written);

    /// Called after each page that made progress.
    fn turn_page(&mut self, _: &Scan) -> ControlFlow<()> {
        ControlFlow::Continue(())
    }
}

pub(super) struct OffsetsTopic<'a> {
    client: &'a Client,
    layout: TopicLayout,
}

impl<'a> OffsetsTopic<'a> {
    pub async fn find(client: &'a Client) -> Observed<Self> {
        let found = metadata::read(client, vec![OFFSETS_TOPIC.into()], false).await.pop();
        let layout =
            found.map(|(_, layout)| layout).transpose()?.filter(|it| !it.partitions.is_empty());
        let empty = || client.fail_locally(Cause::malformed("the offsets topic has no partitions"));
        Ok(Self { client, layout: layout.ok_or_else(empty)? })
    }

    pub fn partition_of(&self, group: &str) -> i32 {
        offsets_record::partition_of(group, self.layout.partitions.len()).unwrap_or(0)
    }

    /// Reads up to the end that the partition had when the scan began. Only groups that `wants` accepts are decoded.
    pub async fn scan(
        &self,
        partition: i32,
        since: Option<i64>,
        wants: impl Fn(&str) -> bool,
        visitor: &mut impl Visitor,
    ) -> Scan {
        let scan = Scan { partition: Some(partition), ..Scan::default() };
        let mut scanner = Scanner {
            since: since.map(|time| time.max(0)),
            wants,
            visitor,
            scan,
            last_stable: None,
        };
        let (mut target, mut retries) = (self.target(partition), Retries::default());
        loop {
            let before = scanner.last_stable.map(|_| scanner.scan.next);
            match scanner.advance(self.client, &target).await {
                Ok(()) => retries = Retries::default(),
                Err(failure) if retries.allow(&self.client.context, failure).await => {
                    target =
                        Self::find(self.client).await.and_then(|fresh| fresh.target(partition));
                    continue;
                }
                Err(failure) => return Scan { failure: Some(failure), ..scanner.scan },
            }
            let Scanner { scan, visitor, .. } = &mut scanner;
            let has_moved = before.is_some_and(|before| scan.next > before);
            if has_moved && visitor.turn_page(scan).is_break() || scan.next >= scan.end {
                return scanner.scan;
            }
        }
    }

    fn target(&self, partition: i32) -> Observed<Target> {
        let missing = || self.client.fail_locally(Cause::malformed("a topic lacks a partition"));
        let route = self.layout.route(partition).ok_or_else(missing)?;
        Ok(Target {
            topic: OFFSETS_TOPIC.into(),
            partition,
            route,
            log: None,
            is_tiered: None,
            storage: None,
        })
    }
}

struct Scanner<'a, W, V> {
    since: Option<i64>,
    wants: W,
    visitor: &'a mut V,
    scan: Scan,
    /// `None` until the bounds of the scan are known.
    last_stable: Option<i64>,
}

impl<W: Fn(&str) -> bool, V: Visitor> Scanner<'_, W, V> {
    /// Finds the bounds, or else reads a page.
    async fn advance(&mut self, client: &Client, target: &Observed<Target>) -> Observed<()> {
        let target = target.as_ref().map_err(|&failure| failure)?;
        self.scan.leader = target.route.leader.ok();
        let leader = client.broker(target.route.leader?).await?;
        if let Some(last_stable) = self.last_stable {
            return self.read_page(&leader, target, last_stable).await;
        }
        // The end comes first, so that nothing before it can have been written after the search for the start.
        let (end, stable, start) = tokio::join!(
            biased;
            read_end(&leader, target, LATEST, false),
            read_end(&leader, target, LATEST, true),
            find_start(&leader, target, self.since),
        );
        let end = end?;
        let start = start?.map_or(end, |start| start.min(end));
        self.last_stable = Some(stable?.clamp(start, end));
        (self.scan.start, self.scan.next, self.scan.end) = (start, start, end);
        Ok(())
    }

    /// An open transaction must not hide the commits behind it, so past `last_stable` it reads on without isolation.
    async fn read_page(
        &mut self,
        leader: &Connection,
        target: &Target,
        last_stable: i64,
    ) -> Observed<()> {
        let scan = &mut self.scan;
        let (offset, is_stable) = (scan.next, scan.next < last_stable);
        let mut reply = fetch(leader, vec![target.place(offset, i32::MAX)], is_stable).await?;
        let Some(fetched) = reply.take(target)? else { return Ok(()) };
        for batch in fetched.batches() {
            let batch = batch.map_err(|cause| reply.origin.fail(cause))?;
            if batch.start >= scan.end {
                scan.next = scan.end;
                break;
            }
            let written = match batch.kind {
                BatchKind::Transactional if is_stable => Written::InTransaction,
                BatchKind::Transactional => Written::Unsettled,
                _ => Written::Directly,
            };
            if batch.is_delivered() && batch.end > scan.next {
                offsets_record::visit(&batch, scan.next, &self.wants, |found| match found {
                    Ok((group, record)) => {
                        scan.has_wanted_records = true;
                        self.visitor.visit(group, record, written);
                    }
                    Err(reason) => {
                        scan.undecoded += 1;
                        scan.reasons.extend((scan.reasons.len() < REASONS_KEPT).then_some(reason));
                    }
                });
            }
            scan.next = scan.next.max(batch.end);
        }
        if scan.next > offset || reply.is_throttled {
            Ok(())
        } else {
            Err(reply.origin.fail(Cause::NoRecords { offset }))
        }
    }
}

async fn read_end(
    leader: &Connection,
    target: &Target,
    which: i64,
    stable_only: bool,
) -> Observed<i64> {
    let end = read_ends(leader, vec![target.lookup(which)], stable_only).await.pop();
    end.ok_or_else(|| leader.fail(None, Cause::omitted()))?
}

async fn find_record(leader: &Connection, target: &Target, time: i64) -> Observed<Record> {
    Ok(find_records(leader, vec![target.lookup(time)]).await.pop().transpose()?.flatten())
}

/// The offset from which the records are no older than `since`. `None` if there is nothing that recent.
async fn find_start(
    leader: &Connection,
    target: &Target,
    since: Option<i64>,
) -> Observed<Option<i64>> {
    if let Some(since) = since {
        if let Some((offset, _)) = find_record(leader, target, since).await? {
            return Ok(Some(offset));
        }
        // A lookup also finds nothing when it meets an empty segment.
        if leader.speaks(Api::ListOffsets, MAX_TIMESTAMP_FROM)
            && let Ok(Some((_, newest))) = find_record(leader, target, MAX_TIMESTAMP).await
            && (0..since).contains(&newest)
        {
            return Ok(None);
        }
        // Whatever a lookup for an earlier time finds is a safe start. The nearest spares the most reading.
        let earlier = (0..EARLIER_LOOKUPS).map(|step| since - 60_000 * 4i64.pow(step));
        let earlier = Vec::from_iter(
            earlier.filter(|&time| time >= 0).map(|time| find_record(leader, target, time)),
        );
        for found in join_all(earlier).await {
            if let Some((offset, _)) = found? {
                return Ok(Some(offset));
            }
        }
    }
    read_end(leader, target, EARLIEST, false).await.map(Some)
}
