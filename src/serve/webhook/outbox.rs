//! Posts that wait for the receiver, in order. Nothing here prints the URL, or what the receiver said of it.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use backon::{ExponentialBuilder, Retryable};
use bytes::Bytes;
use reqwest::StatusCode;
use tokio::sync::watch;
use tokio::time::{Instant, sleep};
use tracing::{info, warn};

use crate::config::{Environment, Url};
use crate::model::{Cause, HiddenUrl, TlsFault, printable};
use crate::render::prometheus::Posts;
use crate::serve::changes::Change;
use crate::store::Posted;
use crate::tls::{TlsSettings, Trust};
use crate::transport::http;

/// Beyond this the oldest is dropped, since the newest has the current state.
const MOST_WAITING: usize = 256;
const ATTEMPT_TIMEOUT: Duration = Duration::from_secs(10);
const PAUSES: ExponentialBuilder = ExponentialBuilder::new()
    .with_min_delay(Duration::from_secs(1))
    .with_max_delay(Duration::from_secs(60))
    .without_max_times();
/// So that one post which the receiver never accepts does not block the rest for ever.
const GIVE_UP_AFTER: Duration = Duration::from_secs(3600);

#[derive(Default)]
pub(crate) struct Outbox {
    queue: watch::Sender<Queue>,
}

#[derive(Clone)]
pub(super) struct Post {
    pub body: Bytes,
    pub changes: Vec<Change>,
}

#[derive(Default)]
struct Queue {
    waiting: VecDeque<Post>,
    sending: Option<Post>,
    /// When a post was last dropped, until its changes are queued again.
    dropped_at: Option<Instant>,
    counts: Posts,
}

impl Queue {
    fn is_idle(&self) -> bool {
        self.waiting.is_empty() && self.sending.is_none()
    }

    fn note_drop(&mut self) {
        self.counts.dropped += 1;
        self.dropped_at = Some(Instant::now());
    }
}

struct Refusal {
    why: String,
    is_retriable: bool,
}

impl Outbox {
    /// Whether a post was dropped at least this long ago, and none is under way. It says so only once.
    pub(super) fn take_dropped(&self, ago: Duration) -> bool {
        self.queue.send_if_modified(|queue| {
            let is_idle = queue.is_idle();
            queue.dropped_at.take_if(|at| is_idle && at.elapsed() >= ago).is_some()
        })
    }

    /// It never waits.
    pub(super) fn push(&self, post: Post) {
        self.queue.send_modify(|queue| {
            if queue.waiting.len() == MOST_WAITING {
                queue.waiting.pop_front();
                queue.note_drop();
            }
            queue.waiting.push_back(post);
        });
    }

    pub async fn emptied(&self) {
        drop(self.queue.subscribe().wait_for(Queue::is_idle).await);
    }

    pub(super) fn changes_under_way(&self) -> Vec<Change> {
        let queue = self.queue.borrow();
        queue.sending.iter().chain(&queue.waiting).flat_map(|post| post.changes.clone()).collect()
    }

    pub fn counts(&self) -> Posts {
        self.queue.borrow().counts
    }

    pub fn undelivered(&self) -> usize {
        let queue = self.queue.borrow();
        queue.waiting.len() + usize::from(queue.sending.is_some())
    }

    pub async fn deliver(self: Arc<Self>, url: HiddenUrl, delivered: watch::Sender<Posted>) {
        // The failure that was last logged.
        let mut logged = None;
        while let Some(Post { body, changes }) = self.next().await {
            let is_delivered = self.keep_trying(&url, &body, &mut logged).await;
            if is_delivered {
                delivered.send_modify(|reported| {
                    changes.iter().for_each(|change| reported.note(change))
                });
            }
            self.queue.send_modify(|queue| {
                queue.sending = None;
                if is_delivered { queue.counts.delivered += 1 } else { queue.note_drop() }
            });
        }
    }

    async fn next(&self) -> Option<Post> {
        drop(self.queue.subscribe().wait_for(|queue| !queue.waiting.is_empty()).await);
        self.queue.send_modify(|queue| queue.sending = queue.waiting.pop_front());
        self.queue.borrow().sending.clone()
    }

    async fn keep_trying(
        &self,
        url: &HiddenUrl,
        post: &Bytes,
        logged: &mut Option<String>,
    ) -> bool {
        let mut note_failure = |line: String| {
            self.queue.send_modify(|queue| queue.counts.failed += 1);
            if logged.as_ref() != Some(&line) {
                let line = logged.insert(line);
                warn!("{line}");
            }
        };
        let started = Instant::now();
        let outcome = (|| attempt(url, post.clone()))
            .retry(PAUSES)
            .sleep(sleep)
            .when(|refusal| refusal.is_retriable && started.elapsed() <= GIVE_UP_AFTER)
            .notify(|it, _| {
                note_failure(format!("a webhook post failed, and will be tried again: {}", it.why))
            })
            .await;
        match &outcome {
            Err(Refusal { why, .. }) => note_failure(format!(
                "a webhook post was dropped: {why}. Changes that still apply will be posted again"
            )),
            Ok(()) if logged.take().is_some() => info!("a webhook post has been delivered"),
            Ok(()) => {}
        }
        outcome.is_ok()
    }
}

async fn attempt(url: &HiddenUrl, post: Bytes) -> Result<(), Refusal> {
    let url = Url::parse(&url.0).map_err(|why| Refusal { why: why.into(), is_retriable: false })?;
    let request = http::post(&url, &[("content-type", "application/json")], post);
    let tls = TlsSettings::trusting(Trust::System);
    let sent =
        http::send(request, &tls, &Environment::of_process(), Instant::now() + ATTEMPT_TIMEOUT)
            .await;
    let status = sent.map_err(|cause| unreachable(&cause))?.status;
    if status.is_success() {
        return Ok(());
    }
    let is_retriable = status.is_server_error()
        || [StatusCode::REQUEST_TIMEOUT, StatusCode::TOO_MANY_REQUESTS].contains(&status);
    let fix = match status {
        _ if is_retriable => "Check the receiver",
        _ if status.is_redirection() => "Redirects are not followed, so give the final URL",
        _ => "Check the URL, and that it has not been revoked",
    };
    Err(Refusal { why: format!("the receiver answered {status}. {fix}"), is_retriable })
}

fn unreachable(cause: &Cause) -> Refusal {
    let fix = match cause {
        Cause::Tls(TlsFault::Untrusted { .. }) => {
            "Set SSL_CERT_FILE to the file of its certificate authority"
        }
        Cause::Tls(TlsFault::Unfit { .. } | TlsFault::NameMismatch) => {
            "Give the receiver an ordinary server certificate, with its host among the subject alternative names"
        }
        _ => "Check the URL, and that this machine can reach it. HTTPS_PROXY names a proxy",
    };
    Refusal { why: format!("{}. {fix}", printable(&cause.to_string())), is_retriable: true }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn a_full_outbox_drops_the_oldest_and_counts_it() {
        let outbox = Outbox::default();
        (0..MOST_WAITING + 3).for_each(|number| {
            outbox.push(Post { body: number.to_string().into(), changes: Vec::new() })
        });
        assert_eq!((outbox.undelivered(), outbox.counts().dropped), (MOST_WAITING, 3));
        assert_eq!(outbox.next().await.unwrap().body, "3");
    }
}
