//! Posting to a webhook when the state of a group changes.

mod message;
mod outbox;
mod outboxes;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use outbox::Post;
pub(super) use outboxes::Outboxes;

use super::changes::{Change, Changes, Delay};
use crate::model::{HiddenUrl, Policy};
use crate::monitor::Round;
use crate::store::Posted;

#[derive(Clone)]
pub(crate) struct Posting {
    /// For the groups whose rule has none.
    pub url: Option<HiddenUrl>,
    pub delay: Delay,
}

pub(super) struct Notifier {
    changes: Changes,
    cluster_name: Option<String>,
    outboxes: Arc<Outboxes>,
    /// Where the last change of each group in trouble went. If new rules name another webhook, it is told too.
    posted_to: BTreeMap<String, Option<HiddenUrl>>,
}

impl Notifier {
    /// `posted` is what an earlier process delivered. Without a webhook, it is only kept for a later start that has one.
    pub fn resume(posted: Posted, cluster_name: Option<String>, outboxes: Arc<Outboxes>) -> Self {
        let changes = Changes::since(&posted, outboxes.posting.delay);
        outboxes.resume(posted);
        Self { changes, cluster_name, outboxes, posted_to: BTreeMap::new() }
    }

    /// The changes of one round are posted together, since one dead broker can affect thousands of groups.
    pub fn take(&mut self, round: &Round) {
        let (report, Posting { url: usual, delay }) = (&round.report, &self.outboxes.posting);
        let policy: &Policy = &report.analysis.options.policy;
        let of_rules =
            BTreeSet::from_iter(policy.own_rules().filter_map(|(_, rule)| rule.webhook.as_ref()));
        if usual.is_none() && of_rules.is_empty() {
            return;
        }
        of_rules.iter().for_each(|url| drop(self.outboxes.of(url)));
        let url_of = |group: &str| {
            policy.rule_of(group).and_then(|rule| rule.webhook.as_ref()).or(usual.as_ref())
        };
        let moved = Vec::from_iter(
            self.posted_to.extract_if(.., |group, url| url_of(group) != url.as_ref()),
        );
        // The delay avoids flooding a receiver that refuses everything.
        if self.outboxes.take_dropped(delay.longest()) || !moved.is_empty() {
            let mut posted = self.outboxes.delivered_or_under_way();
            moved.iter().for_each(|(group, _)| _ = posted.groups.remove(group));
            self.changes.go_back_to(&posted);
        }
        let mut by_url: BTreeMap<&HiddenUrl, Vec<Change>> = BTreeMap::new();
        for change in self.changes.of(report, round.finished) {
            let urls = match (change.group(), usual) {
                (Some(group), _) => Vec::from_iter(url_of(group)),
                (None, Some(url)) => vec![url],
                // Somebody must hear that the cluster cannot be read.
                (None, None) => of_rules.iter().copied().collect(),
            };
            match change.group() {
                Some(group) if change.is_trouble() => {
                    _ = self.posted_to.insert(group.into(), url_of(group).cloned())
                }
                Some(group) => _ = self.posted_to.remove(group),
                None => {}
            }
            urls.into_iter().for_each(|url| by_url.entry(url).or_default().push(change.clone()));
        }
        // The history still has the id of a cluster that no longer answers.
        let id = || report.analysis.history()?.cluster_id.as_deref();
        let cluster = self.cluster_name.as_deref().or_else(id);
        for (url, changes) in by_url {
            for changes in changes.chunks(message::MOST_CHANGES) {
                let body = message::body(cluster, round.finished_at, changes, policy);
                self.outboxes.of(url).push(Post { body, changes: changes.to_vec() });
            }
        }
    }
}
