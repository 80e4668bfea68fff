//! Pipelined frames on one stream: requests are written without waiting, and replies come back in order.

use std::sync::OnceLock;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicI32, AtomicU64};

use bytes::Bytes;
use tokio::io::{AsyncReadExt, AsyncWriteExt, ReadHalf, WriteHalf};
use tokio::sync::{OwnedSemaphorePermit, mpsc, oneshot};

use crate::model::Cause;
use crate::transport::Stream;
use crate::wire::{Awaited, FIRST_CORRELATION_ID, Progress};

const SMALLEST_READ: usize = 16 << 10;
/// A frame's declared size is believed this far, which spares copying a usual reply as it grows.
const RESERVED_ON_TRUST: usize = 1 << 20;

type Waiter = (Awaited, oneshot::Sender<Result<Bytes, Cause>>);

/// The stream is closed when this is dropped.
pub(super) struct Pipe {
    requests: mpsc::UnboundedSender<(Vec<u8>, Waiter)>,
    next_id: AtomicI32,
    sent: AtomicU64,
    answered: AtomicU64,
    /// Its place among the connections that may be open.
    pub permit: OnceLock<OwnedSemaphorePermit>,
}

impl Pipe {
    pub fn new(stream: Stream) -> Self {
        let (requests, outgoing) = mpsc::unbounded_channel();
        tokio::task::spawn(async move {
            let (read_half, write_half) = tokio::io::split(stream);
            let (waiters, waiting) = mpsc::unbounded_channel();
            tokio::select! {
                biased;
                () = write(write_half, outgoing, waiters) => {}
                () = read(read_half, waiting) => {}
            }
        });
        Self {
            requests,
            next_id: FIRST_CORRELATION_ID.into(),
            sent: 0.into(),
            answered: 0.into(),
            permit: OnceLock::new(),
        }
    }

    pub fn next_correlation_id(&self) -> i32 {
        self.next_id.fetch_add(1, SeqCst)
    }

    /// Queues the frame when first polled, and gives the reply's payload.
    pub async fn exchange(&self, frame: Vec<u8>, awaited: Awaited) -> Result<Bytes, Cause> {
        let (sender, reply) = oneshot::channel();
        self.requests.send((frame, (awaited, sender))).map_err(|_| Cause::Closed)?;
        let place = self.sent.fetch_add(1, SeqCst) + 1;
        let reply = reply.await.unwrap_or(Err(Cause::Closed));
        self.answered.fetch_max(place, SeqCst);
        reply
    }

    pub fn is_open(&self) -> bool {
        !self.requests.is_closed()
    }

    /// How many replies a new request would have to wait behind.
    pub fn backlog(&self) -> u64 {
        self.sent.load(SeqCst).saturating_sub(self.answered.load(SeqCst))
    }
}

async fn write(
    mut stream: WriteHalf<Stream>,
    mut outgoing: mpsc::UnboundedReceiver<(Vec<u8>, Waiter)>,
    waiters: mpsc::UnboundedSender<Waiter>,
) {
    let mut batch = Vec::new();
    while outgoing.recv_many(&mut batch, 256).await > 0 {
        let mut bytes = Vec::new();
        for (frame, waiter) in batch.drain(..) {
            bytes.extend(frame);
            let _ = waiters.send(waiter);
        }
        // The reader reports a failure, since only it can see the TLS alert or last reply that explains one.
        if stream.write_all(&bytes).await.is_ok() {
            let _ = stream.flush().await;
        }
    }
}

/// Ends at the first failure: after one, the stream's framing cannot be trusted.
async fn read(mut stream: ReadHalf<Stream>, mut waiting: mpsc::UnboundedReceiver<Waiter>) {
    let mut buffer = Vec::new();
    while let Some((awaited, sender)) = waiting.recv().await {
        let reply = read_frame(&mut stream, &mut buffer, awaited).await;
        let failed = reply.is_err();
        let _ = sender.send(reply);
        if failed {
            return;
        }
        // Lets the caller fold this reply in and drop it before the next is read.
        tokio::task::yield_now().await;
    }
}

async fn read_frame(
    stream: &mut ReadHalf<Stream>,
    buffer: &mut Vec<u8>,
    awaited: Awaited,
) -> Result<Bytes, Cause> {
    loop {
        match awaited.check(buffer)? {
            Progress::Complete { payload } => {
                let rest = buffer.split_off(payload.end);
                return Ok(Bytes::from(std::mem::replace(buffer, rest)).slice(payload));
            }
            Progress::Needs(missing) if buffer.len() == buffer.capacity() => grow(buffer, missing)?,
            Progress::Needs(_) => {}
        }
        match stream.read_buf(buffer).await.map_err(|error| crate::tls::cause_of(&error)) {
            Ok(0) | Err(Cause::Closed) => return Err(awaited.cut_short(buffer)),
            Ok(_) => {}
            Err(cause) => return Err(cause),
        }
    }
}

/// A large buffer at most doubles, so memory follows the bytes that arrive and not the size that was declared.
fn grow(buffer: &mut Vec<u8>, missing: usize) -> Result<(), Cause> {
    let more = missing.min(buffer.len().max(RESERVED_ON_TRUST)).max(SMALLEST_READ);
    buffer.try_reserve_exact(more).map_err(|_| Cause::Io {
        detail: format!("there is no memory for a reply of {} bytes", buffer.len() + missing),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_buffer_outgrows_neither_its_frame_nor_twice_what_has_arrived() {
        let (mut buffer, frame) = (Vec::new(), 5 * RESERVED_ON_TRUST);
        let sizes = [(); 4].map(|()| {
            let missing = frame - buffer.len();
            grow(&mut buffer, missing).unwrap();
            buffer.resize(buffer.capacity(), 0);
            buffer.len() / RESERVED_ON_TRUST
        });
        assert_eq!(sizes, [1, 2, 4, 5]);
    }
}
