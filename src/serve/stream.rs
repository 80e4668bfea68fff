//! Replies. Large ones are rendered while they are sent, a few at a time, so none is ever whole in memory.

use std::io::{self, BufWriter, Write};
use std::sync::Arc;
use std::task::Poll;
use std::time::{Duration, Instant};

use axum::body::{Body, Bytes};
use axum::extract::{FromRef, FromRequestParts};
use axum::http::StatusCode;
use axum::http::header::{CONNECTION, CONTENT_TYPE};
use axum::http::request::Parts;
use axum::response::{IntoResponse, Response};
use tokio::sync::{OwnedSemaphorePermit, Semaphore, mpsc};
use tokio::time::timeout;

use super::connections::{ConnectionHandle, MOST_CONNECTIONS};

/// Each takes a thread, and may keep an old round in memory.
const MOST_RENDERS: usize = 4;
/// Those that wait and those under way. The other connections stay free for `/healthz`.
const MOST_QUEUED: usize = MOST_CONNECTIONS / 4 * 3;
/// Longer than a client that has stopped reading can keep its permit.
const PERMIT_TIMEOUT: Duration = Duration::from_secs(15);
/// A render keeps its round in memory and blocks other requests, so a slow client is cut off.
const LONGEST_RENDER: Duration = Duration::from_secs(60);
const CHUNK: usize = 1 << 16;
const CHUNKS_AHEAD: usize = 4;

pub(super) const JSON: &str = "application/json";

/// A reply of one line.
pub(super) fn text(status: StatusCode, line: &str) -> Response {
    (status, format!("{line}\n")).into_response()
}

#[derive(Clone)]
pub(super) struct Queue {
    places: Arc<Semaphore>,
    renders: Arc<Semaphore>,
}

impl Default for Queue {
    fn default() -> Self {
        Self {
            places: Semaphore::new(MOST_QUEUED).into(),
            renders: Semaphore::new(MOST_RENDERS).into(),
        }
    }
}

impl Queue {
    async fn permit(self, connection: Option<&ConnectionHandle>) -> Option<RenderPermit> {
        let place = self.places.try_acquire_owned().ok()?;
        let until_sent = Box::new((place, connection.map(ConnectionHandle::mark_busy)));
        let render = timeout(PERMIT_TIMEOUT, self.renders.acquire_owned()).await.ok()?.ok()?;
        Some(RenderPermit { render, until_sent })
    }
}

/// The right to render one reply. A handler gets it before it looks at a round, so those that wait hold none.
pub(super) struct RenderPermit {
    render: OwnedSemaphorePermit,
    until_sent: Box<dyn Send>,
}

impl<S: Sync> FromRequestParts<S> for RenderPermit
where
    Queue: FromRef<S>,
{
    type Rejection = Response;

    async fn from_request_parts(request: &mut Parts, state: &S) -> Result<Self, Response> {
        Queue::from_ref(state).permit(request.extensions.get()).await.ok_or_else(|| {
            let why = "too many large replies are under way. Try again";
            ([(CONNECTION, "close")], text(StatusCode::SERVICE_UNAVAILABLE, why)).into_response()
        })
    }
}

impl RenderPermit {
    /// `render` runs on another thread, while the client reads.
    pub fn stream(
        self,
        content_type: &'static str,
        render: impl FnOnce(&mut dyn Write) -> io::Result<()> + Send + 'static,
    ) -> Response {
        let Self { render: permit, until_sent } = self;
        let (sender, mut chunks) = mpsc::channel(CHUNKS_AHEAD);
        tokio::task::spawn_blocking(move || {
            let _permit = permit;
            let mut out =
                BufWriter::with_capacity(CHUNK, Chunks { sender, started: Instant::now() });
            render(&mut out)?;
            out.into_inner()?.send(None)
        });
        let body = futures_util::stream::poll_fn(move |context| {
            let _held = &until_sent;
            // A render that broke off must break the connection, or a partial reply would look complete.
            match std::task::ready!(chunks.poll_recv(context)) {
                Some(chunk) => Poll::Ready(chunk.map(Ok)),
                None => Poll::Ready(Some(Err(io::Error::from(io::ErrorKind::UnexpectedEof)))),
            }
        });
        let body = Body::from_stream(futures_util::StreamExt::fuse(body));
        ([(CONTENT_TYPE, content_type)], body).into_response()
    }
}

struct Chunks {
    /// `None` marks the end.
    sender: mpsc::Sender<Option<Bytes>>,
    started: Instant,
}

impl Chunks {
    fn send(&self, chunk: Option<Bytes>) -> io::Result<()> {
        if self.started.elapsed() > LONGEST_RENDER {
            return Err(io::ErrorKind::TimedOut.into());
        }
        self.sender.blocking_send(chunk).map_err(|_| io::ErrorKind::BrokenPipe.into())
    }
}

impl Write for Chunks {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.send(Some(Bytes::copy_from_slice(bytes))).map(|()| bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn a_render_that_fails_is_not_a_short_reply_and_frees_its_permit() {
        let queue = Queue::default();
        for _ in 0..=MOST_QUEUED {
            let reply = queue.clone().permit(None).await.unwrap().stream("text/plain", |out| {
                out.write_all(&vec![b'x'; 3 * CHUNK])?;
                Err(io::ErrorKind::Other.into())
            });
            assert!(axum::body::to_bytes(reply.into_body(), usize::MAX).await.is_err());
        }
    }
}
