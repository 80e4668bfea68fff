//! The limit on connections. When it is reached, the one that has been idle longest makes room.

use std::pin::Pin;
use std::task::{Context, Poll};
use std::time::Duration;

use hyper::body::{Body, Frame, SizeHint};
use tokio::sync::watch;
use tokio::task::JoinHandle;
use tokio::time::{Instant, sleep};

const MOST_CONNECTIONS: usize = 128;
/// Time for a request to arrive, or a burst of clients would push each other out unheard.
const LEAST_IDLE: Duration = Duration::from_millis(250);

#[derive(Default)]
pub(super) struct Places(Vec<(Activity, JoinHandle<()>)>);

impl Places {
    /// Runs a connection's task. It waits only while no other connection is idle.
    pub async fn admit<F>(&mut self, converse: impl FnOnce(Activity) -> F)
    where
        F: Future<Output = ()> + Send + 'static,
    {
        while !self.make_room() {
            sleep(LEAST_IDLE).await;
        }
        let activity = Activity(watch::Sender::new(Some(Instant::now())));
        self.0.push((activity.clone(), tokio::spawn(converse(activity))));
    }

    fn make_room(&mut self) -> bool {
        self.0.retain(|(_, task)| !task.is_finished());
        if self.0.len() < MOST_CONNECTIONS {
            return true;
        }
        let places = self.0.iter().enumerate();
        let idle =
            places.filter_map(|(index, (activity, _))| Some((activity.idle_since()?, index)));
        let Some((_, index)) = idle.min().filter(|(since, _)| since.elapsed() >= LEAST_IDLE) else {
            return false;
        };
        let (_, task) = self.0.remove(index);
        task.abort();
        true
    }
}

/// Since when a connection has had no request to answer. Half of a request is none.
#[derive(Clone)]
pub(super) struct Activity(watch::Sender<Option<Instant>>);

impl Activity {
    pub fn begin(&self) -> Busy {
        self.0.send_replace(None);
        Busy(self.clone())
    }

    fn idle_since(&self) -> Option<Instant> {
        *self.0.borrow()
    }
}

/// Keeps a connection in its place until it is dropped.
pub(super) struct Busy(Activity);

impl Busy {
    pub fn until_sent<B>(self, body: B) -> BusyBody<B> {
        BusyBody { body, _busy: self }
    }
}

impl Drop for Busy {
    fn drop(&mut self) {
        let Self(Activity(idle_since)) = self;
        idle_since.send_replace(Some(Instant::now()));
    }
}

pub(super) struct BusyBody<B> {
    body: B,
    _busy: Busy,
}

impl<B: Body + Unpin> Body for BusyBody<B> {
    type Data = B::Data;
    type Error = B::Error;

    fn poll_frame(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
    ) -> Poll<Option<Result<Frame<B::Data>, B::Error>>> {
        Pin::new(&mut self.body).poll_frame(context)
    }

    fn size_hint(&self) -> SizeHint {
        self.body.size_hint()
    }
}
