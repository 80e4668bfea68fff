//! Reading one partition of the offsets topic from front to back, a page at a time.

use std::cell::RefCell;
use std::ops::{ControlFlow, Range};
use std::rc::Rc;

use futures_util::future::join_all;

use super::fetch::Slice;
use super::leaders::PartitionKey;
use super::logs::{EARLIEST, LATEST};
use super::round::Round;
use crate::client::{Connection, retrying};
use crate::model::{Api, Cause, CommitRecord, OFFSETS_TOPIC, Observed, Scan, Written};
use crate::wire::batch::BatchKind;
use crate::wire::list_offsets::{MAX_TIMESTAMP, MAX_TIMESTAMP_FROM};
use crate::wire::offsets_record::{self, OffsetsRecord};

const REASONS_KEPT: usize = 3;
/// They go back a minute, four minutes, and so on to 45 days.
const EARLIER_LOOKUPS: u32 = 9;

/// Whoever a scan is for.
pub(super) trait Visitor {
    fn wants(&self, group: &str) -> bool;

    fn visit(&self, group: &str, record: OffsetsRecord, written: Written);

    /// Called after each page that made progress.
    fn turn_page(&self, _: &Scan) -> ControlFlow<()> {
        ControlFlow::Continue(())
    }
}

/// Takes one group's history as it is read.
pub(crate) trait CommitSink {
    fn record(&mut self, record: CommitRecord, written: Written);

    fn turn_page(&mut self, scan: &Scan) -> ControlFlow<()>;
}

struct OneGroup<'a, S> {
    round: &'a Round<'a>,
    group: &'a str,
    since: Option<i64>,
    sink: RefCell<&'a mut S>,
}

impl<S: CommitSink> Visitor for OneGroup<'_, S> {
    fn wants(&self, group: &str) -> bool {
        group == self.group
    }

    fn visit(&self, _: &str, record: OffsetsRecord, written: Written) {
        if let OffsetsRecord::Commit(record) = record
            && self.since.is_none_or(|since| record.time >= since)
        {
            self.sink.borrow_mut().record(record, written);
        }
    }

    fn turn_page(&self, scan: &Scan) -> ControlFlow<()> {
        let flow = self.sink.borrow_mut().turn_page(scan);
        // Only now, since the sink may have waited for a pager.
        self.round.context.renew_deadline();
        flow
    }
}

impl Round<'_> {
    /// In place of a round's usual requests. `since` is in milliseconds since the Unix epoch.
    pub(super) async fn read_history(
        &self,
        group: &str,
        since: Option<i64>,
        sink: &mut impl CommitSink,
    ) -> Scan {
        let mut scan = Scan::default();
        if self.connect().await {
            self.context.renew_deadline();
            let visitor = OneGroup { round: self, group, since, sink: sink.into() };
            scan = match self.offsets_partition_count().await {
                Ok(count) => self.scan(partition_of(group, count), since, &visitor).await,
                Err(failure) => Scan { failure: Some(failure), ..scan },
            };
        }
        self.probe_failed_listeners().await;
        scan
    }

    /// The count is never 0.
    pub(super) async fn offsets_partition_count(&self) -> Observed<usize> {
        let topic = self.topics.borrow_mut().intern(OFFSETS_TOPIC);
        self.read_metadata(&[OFFSETS_TOPIC.into()]).await;
        let table = self.topics.borrow();
        let draft = table.get(topic);
        draft.and_then(|draft| draft.metadata).transpose()?;
        draft.map(|draft| draft.partitions.len()).filter(|&count| count > 0).ok_or_else(|| {
            self.client.fail_locally(Cause::malformed("the offsets topic has no partitions"))
        })
    }

    /// Reads up to the end that the partition had when the scan began.
    pub(super) async fn scan(
        &self,
        number: i32,
        since: Option<i64>,
        visitor: &impl Visitor,
    ) -> Scan {
        let key = (self.topics.borrow_mut().intern(OFFSETS_TOPIC), number);
        let mut scan = Scan { partition: Some(number), ..Scan::default() };
        let read = async {
            let (offsets, last_stable) =
                self.at_leader(key, async |leader| self.bounds(leader, key, since).await).await?;
            (scan.start, scan.next, scan.end) = (offsets.start, offsets.start, offsets.end);
            while scan.next < scan.end {
                let before = scan.next;
                self.at_leader(key, async |leader| {
                    self.read_page(leader, key, last_stable, &mut scan, visitor).await
                })
                .await?;
                if scan.next > before && visitor.turn_page(&scan).is_break() {
                    break;
                }
            }
            Ok(())
        };
        let failure = read.await.err();
        let leader = self.topics.borrow().partition(key.0, key.1).and_then(|it| it.leader.ok());
        Scan { failure, leader: leader.map(|leader| leader.broker), ..scan }
    }

    async fn leader(&self, (topic, number): PartitionKey) -> Observed<Rc<Connection>> {
        let leader = self.topics.borrow().partition(topic, number).map(|draft| draft.leader);
        let missing = || self.client.fail_locally(Cause::malformed("a topic lacks a partition"));
        self.client.broker(leader.ok_or_else(missing)??.broker).await
    }

    /// Tries again after a failure that may pass, and looks the leader up afresh first.
    async fn at_leader<T>(
        &self,
        key: PartitionKey,
        mut ask: impl AsyncFnMut(&Connection) -> Observed<T>,
    ) -> Observed<T> {
        let mut is_retry = false;
        retrying(self.context, async || {
            if std::mem::replace(&mut is_retry, true) {
                self.read_metadata(&[OFFSETS_TOPIC.into()]).await;
            }
            ask(&*self.leader(key).await?).await
        })
        .await
    }

    /// The offsets to read, which with `since` are those from then on, and the last stable one.
    async fn bounds(
        &self,
        leader: &Connection,
        key: PartitionKey,
        since: Option<i64>,
    ) -> Observed<(Range<i64>, i64)> {
        let since = since.map(|time| time.max(0));
        let (first, latest) = ([(key, since.unwrap_or(EARLIEST))], [(key, LATEST)]);
        // The end comes first, so that nothing before it can have been written after the search for the start.
        let (end, stable, start) = tokio::join!(
            biased;
            self.list_offsets(leader, &latest, false),
            self.list_offsets(leader, &latest, true),
            self.list_offsets(leader, &first, false),
        );
        let end = end.offset(&key)?;
        let start = match since {
            Some(since) => match start.record(&key)? {
                Some((offset, _)) => offset,
                None => self.start_after_miss(leader, key, since).await?.unwrap_or(end),
            },
            None => start.offset(&key)?,
        };
        let start = start.min(end);
        Ok((start..end, stable.offset(&key)?.clamp(start, end)))
    }

    /// Where to start if a lookup for `since` found nothing, which it also does when it meets an empty segment.
    /// `None` if there really is nothing that recent.
    async fn start_after_miss(
        &self,
        leader: &Connection,
        key: PartitionKey,
        since: i64,
    ) -> Observed<Option<i64>> {
        let look_up = async |time| self.list_offsets(leader, &[(key, time)], false).await;
        if leader.version(Api::ListOffsets)? >= MAX_TIMESTAMP_FROM
            && let Ok(Some((_, newest))) = look_up(MAX_TIMESTAMP).await.record(&key)
            && (0..since).contains(&newest)
        {
            return Ok(None);
        }
        // Whatever a lookup for an earlier time finds is a safe start. The nearest spares the most reading.
        let earlier = (0..EARLIER_LOOKUPS).map(|step| since - 60_000 * 4i64.pow(step));
        for answers in join_all(earlier.filter(|&time| time >= 0).map(&look_up)).await {
            if let Some((offset, _)) = answers.record(&key)? {
                return Ok(Some(offset));
            }
        }
        look_up(EARLIEST).await.offset(&key).map(Some)
    }

    /// An open transaction must not hide the commits behind it, so past `last_stable` it reads on without isolation.
    async fn read_page(
        &self,
        leader: &Connection,
        key: PartitionKey,
        last_stable: i64,
        scan: &mut Scan,
        visitor: &impl Visitor,
    ) -> Observed<()> {
        let (offset, is_stable) = (scan.next, scan.next < last_stable);
        let mut reply =
            self.fetch(leader, &[Slice { key, offset, max_bytes: i32::MAX }], is_stable).await?;
        let Some(fetched) = reply.take(key)? else { return Ok(()) };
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
                offsets_record::visit(
                    &batch,
                    scan.next,
                    |group| visitor.wants(group),
                    |found| match found {
                        Ok((group, record)) => {
                            scan.has_wanted_records = true;
                            visitor.visit(group, record, written);
                        }
                        Err(reason) => {
                            scan.undecoded += 1;
                            scan.reasons
                                .extend((scan.reasons.len() < REASONS_KEPT).then_some(reason));
                        }
                    },
                );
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

/// `count` comes from [`Round::offsets_partition_count`].
pub(super) fn partition_of(group: &str, count: usize) -> i32 {
    offsets_record::partition_of(group, count).unwrap_or(0)
}
