//! Posting to a webhook when the state of a group changes.

mod alarm;
mod alerts;
mod message;
mod outbox;
mod tracker;

use std::sync::Arc;
use std::time::Duration;

use alerts::Alerts;
pub(super) use outbox::Outbox;

use crate::config::Url;
use crate::monitor::Round;

pub(crate) struct Webhook {
    /// A secret, path and all.
    pub url: Url,
    pub alert_after: Duration,
}

impl Webhook {
    pub(super) fn notifier(&self, cluster_name: Option<String>, outbox: Arc<Outbox>) -> Notifier {
        Notifier { alerts: Alerts::new(self.alert_after), cluster_name, cluster_id: None, outbox }
    }
}

pub(super) struct Notifier {
    alerts: Alerts,
    cluster_name: Option<String>,
    /// Remembered, so that a cluster that has gone silent can still be named.
    cluster_id: Option<String>,
    outbox: Arc<Outbox>,
}

impl Notifier {
    /// The changes of one round travel together, since one dead broker can touch thousands of groups.
    pub fn take(&mut self, round: &Round) {
        if let Some(id) = round.report.snapshot.cluster_id() {
            self.cluster_id = Some(id.to_owned());
        }
        let cluster = self.cluster_name.as_deref().or(self.cluster_id.as_deref());
        for changes in
            self.alerts.changes(&round.report, round.finished).chunks(message::MOST_CHANGES)
        {
            self.outbox.push(message::body(cluster, round.finished_at, changes));
        }
    }
}
