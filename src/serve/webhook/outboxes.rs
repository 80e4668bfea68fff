//! An outbox for each of a cluster's webhooks, so that one team's dead receiver delays no other's posts.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use futures_util::future::join_all;
use parking_lot::Mutex;
use tokio::sync::watch;
use tracing::{Instrument, Span};

use super::Posting;
use super::outbox::Outbox;
use crate::model::HiddenUrl;
use crate::render::prometheus::Posts;
use crate::store::Posted;

pub(crate) struct Outboxes {
    pub(super) posting: Posting,
    span: Span,
    by_url: Mutex<BTreeMap<HiddenUrl, Arc<Outbox>>>,
    /// What the receivers know.
    delivered: watch::Sender<Posted>,
}

impl Outboxes {
    pub fn new(posting: Posting, span: Span) -> Self {
        let outboxes =
            Self { posting, span, by_url: Mutex::default(), delivered: watch::Sender::default() };
        outboxes.posting.url.iter().for_each(|url| drop(outboxes.of(url)));
        outboxes
    }

    /// It is started on first use.
    pub(super) fn of(&self, url: &HiddenUrl) -> Arc<Outbox> {
        let start = || {
            let outbox = Arc::new(Outbox::default());
            tokio::spawn(
                outbox
                    .clone()
                    .deliver(url.clone(), self.delivered.clone())
                    .instrument(self.span.clone()),
            );
            outbox
        };
        self.by_url.lock().entry(url.clone()).or_insert_with(start).clone()
    }

    fn all(&self) -> Vec<Arc<Outbox>> {
        self.by_url.lock().values().cloned().collect()
    }

    pub(super) fn resume(&self, delivered: Posted) {
        self.delivered.send_replace(delivered);
    }

    pub fn delivered(&self) -> watch::Receiver<Posted> {
        self.delivered.subscribe()
    }

    pub(super) fn delivered_or_under_way(&self) -> Posted {
        // In this order, a post that is delivered meanwhile is in at least one of the two.
        let under_way =
            Vec::from_iter(self.all().iter().flat_map(|outbox| outbox.changes_under_way()));
        let mut posted = self.delivered.borrow().clone();
        under_way.iter().for_each(|change| posted.note(change));
        posted
    }

    pub(super) fn take_dropped(&self, ago: Duration) -> bool {
        self.all().iter().filter(|outbox| outbox.take_dropped(ago)).count() > 0
    }

    /// `None` without a webhook.
    pub fn counts(&self) -> Option<Posts> {
        self.all().iter().map(|outbox| outbox.counts()).reduce(|a, b| Posts {
            delivered: a.delivered + b.delivered,
            failed: a.failed + b.failed,
            dropped: a.dropped + b.dropped,
        })
    }

    pub fn undelivered(&self) -> usize {
        self.all().iter().map(|outbox| outbox.undelivered()).sum()
    }

    /// Returns once all are empty.
    pub async fn close(&self) {
        join_all(self.all().iter().map(|outbox| outbox.emptied())).await;
    }
}
