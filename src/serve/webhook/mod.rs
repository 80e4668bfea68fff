//! Posting to a webhook when the state of a group changes.

mod message;
mod outbox;

use std::sync::Arc;

pub(super) use outbox::Outbox;
use outbox::Post;

use super::changes::{Changes, Delay};
use crate::config::Url;
use crate::monitor::Round;

pub(crate) struct Webhook {
    /// A secret, path and all.
    pub url: Url,
    pub delay: Delay,
}

impl Webhook {
    pub(super) fn notifier(&self, cluster_name: Option<String>, outbox: Arc<Outbox>) -> Notifier {
        let changes = Changes::since(&outbox.delivered().borrow(), self.delay);
        Notifier { changes, delay: self.delay, cluster_name, outbox }
    }
}

pub(super) struct Notifier {
    changes: Changes,
    delay: Delay,
    cluster_name: Option<String>,
    outbox: Arc<Outbox>,
}

impl Notifier {
    /// The changes of one round are posted together, since one dead broker can affect thousands of groups.
    pub fn take(&mut self, round: &Round) {
        let report = &round.report;
        // The delay avoids flooding a receiver that refuses everything.
        if self.outbox.take_dropped(self.delay.longest()) {
            self.changes.go_back_to(&self.outbox.delivered().borrow());
        }
        // The history still has the id of a cluster that no longer answers.
        let id = || report.analysis.history()?.cluster_id.as_deref();
        let cluster = self.cluster_name.as_deref().or_else(id);
        for changes in self.changes.of(report, round.finished).chunks(message::MOST_CHANGES) {
            let body = message::body(cluster, round.finished_at, changes);
            self.outbox.push(Post { body, changes: changes.to_vec() });
        }
    }
}
