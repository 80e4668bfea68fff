//! One group's commits, for `lagprobe commits`.

use std::ops::ControlFlow;

use super::scan::{OffsetsTopic, Visitor};
use crate::client::{Client, Context};
use crate::model::{CommitRecord, Scan, Written};
use crate::wire::offsets_record::OffsetsRecord;

/// Takes one group's history as it is read.
pub(crate) trait CommitSink {
    fn record(&mut self, record: CommitRecord, written: Written);

    fn turn_page(&mut self, scan: &Scan) -> ControlFlow<()>;
}

/// `since` is in milliseconds since the Unix epoch.
pub(crate) async fn read_history(
    client: &Client,
    group: &str,
    since: Option<i64>,
    sink: &mut impl CommitSink,
) -> Scan {
    client.context.renew_deadline();
    let mut visitor = OneGroup { context: &client.context, since, sink };
    match OffsetsTopic::find(client).await {
        Ok(topic) => {
            topic.scan(topic.partition_of(group), since, |name| name == group, &mut visitor).await
        }
        Err(failure) => Scan { failure: Some(failure), ..Scan::default() },
    }
}

struct OneGroup<'a, S> {
    context: &'a Context,
    since: Option<i64>,
    sink: &'a mut S,
}

impl<S: CommitSink> Visitor for OneGroup<'_, S> {
    fn visit(&mut self, _: &str, record: OffsetsRecord, written: Written) {
        if let OffsetsRecord::Commit(record) = record
            && self.since.is_none_or(|since| record.time >= since)
        {
            self.sink.record(record, written);
        }
    }

    fn turn_page(&mut self, scan: &Scan) -> ControlFlow<()> {
        let flow = self.sink.turn_page(scan);
        // Only now, since the sink may have waited for a pager.
        self.context.renew_deadline();
        flow
    }
}
