//! Accepting connections, within limits. `axum::serve` has no such limits, and no timeouts.

use std::convert::Infallible;
use std::pin::pin;
use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use axum::{Extension, Router};
use hyper::server::conn::http1;
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use parking_lot::Mutex;
use rustls::ServerConfig;
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::watch;
use tokio::task::JoinHandle;
use tokio_io_timeout::TimeoutStream;
use tokio_rustls::TlsAcceptor;

use super::reload::Reloaded;
use crate::model::printable;

pub(super) const MOST_CONNECTIONS: usize = 128;
/// Enough for a browser's cookies, which all servers on one host share.
const LARGEST_HEAD: usize = 32 << 10;
/// For the whole head of a request, and for any progress in reading a reply.
const CLIENT_TIMEOUT: Duration = Duration::from_secs(10);
const PAUSE_AFTER_ERROR: Duration = Duration::from_secs(1);

/// Each request carries the handle of its connection.
#[derive(Clone)]
pub(super) struct ConnectionHandle(Weak<()>);

impl ConnectionHandle {
    /// While the result lives, the connection is not closed to make room for another.
    pub fn mark_busy(&self) -> impl Send + use<> {
        self.0.upgrade()
    }
}

pub(super) struct Connections {
    router: Router,
    tls: Option<Arc<Reloaded<Arc<ServerConfig>>>>,
    /// Each connection holds a receiver.
    closing: watch::Sender<()>,
}

impl Connections {
    pub fn new(router: Router, tls: Option<Arc<Reloaded<Arc<ServerConfig>>>>) -> Self {
        Self { router, tls, closing: watch::Sender::new(()) }
    }

    /// It never waits for room. Fewer connections can be busy than can be open, so one can always be closed.
    pub async fn accept(&self, listener: TcpListener) -> Infallible {
        let mut open: Vec<(Arc<()>, JoinHandle<()>)> = Vec::new();
        loop {
            let tcp = match listener.accept().await {
                Ok((tcp, _)) => tcp,
                Err(error) if error.kind() == std::io::ErrorKind::ConnectionAborted => continue,
                Err(error) => {
                    tracing::warn!("cannot accept a connection: {error}. Check ulimit -n");
                    tokio::time::sleep(PAUSE_AFTER_ERROR).await;
                    continue;
                }
            };
            open.retain(|(_, task)| !task.is_finished());
            let oldest_idle = open.iter().position(|(busy, _)| Arc::strong_count(busy) == 1);
            if let Some(index) = oldest_idle.filter(|_| open.len() >= MOST_CONNECTIONS) {
                open.remove(index).1.abort();
            }
            let busy = Arc::new(());
            let router =
                self.router.clone().layer(Extension(ConnectionHandle(Arc::downgrade(&busy))));
            let tls = self.tls.as_ref().map(|it| TlsAcceptor::from(it.get()));
            open.push((
                busy,
                tokio::spawn(open_and_serve(tcp, tls, router, self.closing.subscribe())),
            ));
            // Lets it read its request, or a burst of clients would evict each other before any is served.
            tokio::task::yield_now().await;
        }
    }

    /// Lets each reply that is under way finish.
    pub async fn close(&self) {
        self.closing.send_replace(());
        self.closing.closed().await;
    }
}

/// An error here is the client's, and is not worth a line in the log.
async fn open_and_serve(
    mut tcp: TcpStream,
    tls: Option<TlsAcceptor>,
    router: Router,
    closing: watch::Receiver<()>,
) {
    const HANDSHAKE_RECORD: u8 = 0x16;
    let _ = tcp.set_nodelay(true);
    let Some(tls) = tls else { return serve(tcp, router, closing).await };
    let handshake = async {
        let mut first = [0];
        if tcp.peek(&mut first).await.ok()? == 1 && first != [HANDSHAKE_RECORD] {
            // Closing with the request unread would reset the connection, and lose the reply.
            tcp.read_buf(&mut Vec::with_capacity(LARGEST_HEAD)).await.ok()?;
            return tcp
                .write_all(b"HTTP/1.0 400 Bad Request\r\n\r\nthis port speaks TLS. Use https://\n")
                .await
                .ok()
                .and(None);
        }
        tls.accept(tcp).await.inspect_err(log_refusal).ok()
    };
    if let Ok(Some(stream)) = tokio::time::timeout(CLIENT_TIMEOUT, handshake).await {
        serve(stream, router, closing).await;
    }
}

/// At most once a minute, since anyone who can connect can cause it.
fn log_refusal(error: &std::io::Error) {
    static LAST: Mutex<Option<Instant>> = Mutex::new(None);
    let mut last = LAST.lock();
    if error.kind() == std::io::ErrorKind::InvalidData
        && last.is_none_or(|at| at.elapsed().as_secs() >= 60)
    {
        *last = Some(Instant::now());
        tracing::warn!(
            "a client's TLS handshake failed: {}. It must trust --web-cert, and with --web-client-ca show a version 3 certificate from there",
            printable(&error.to_string())
        );
    }
}

async fn serve(
    stream: impl AsyncRead + AsyncWrite + Send + 'static,
    router: Router,
    mut closing: watch::Receiver<()>,
) {
    let mut stream = TimeoutStream::new(stream);
    stream.set_write_timeout(Some(CLIENT_TIMEOUT));
    let connection = http1::Builder::new()
        .timer(TokioTimer::new())
        .header_read_timeout(CLIENT_TIMEOUT)
        .max_header_size(LARGEST_HEAD)
        .max_buf_size(2 * LARGEST_HEAD)
        .half_close(true)
        .serve_connection(TokioIo::new(Box::pin(stream)), TowerToHyperService::new(router));
    let mut connection = pin!(connection);
    tokio::select! {
        _ = &mut connection => return,
        _ = closing.changed() => connection.as_mut().graceful_shutdown(),
    }
    let _ = connection.await;
}
