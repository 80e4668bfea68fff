//! Accepting connections, within limits.

use std::convert::Infallible;
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::{TokioIo, TokioTimer};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::watch;

use super::Log;
use super::places::{Activity, Places};
use super::routes::Site;
use super::write_timeout::WriteTimeout;

/// Enough for a browser's cookies, which all servers on one host share.
const LARGEST_HEAD: usize = 32 << 10;
/// For the whole head of a request, and for any progress in reading a reply.
const PATIENCE: Duration = Duration::from_secs(10);
const PAUSE_AFTER_ERROR: Duration = Duration::from_secs(1);

pub(super) struct Connections {
    site: Arc<Site>,
    /// Each connection holds a receiver.
    closing: watch::Sender<()>,
    log: Log,
}

impl Connections {
    pub fn new(site: Site, log: Log) -> Self {
        Self { site: Arc::new(site), closing: watch::Sender::new(()), log }
    }

    pub async fn accept(&self, listener: TcpListener) -> Infallible {
        let mut places = Places::default();
        loop {
            match listener.accept().await {
                Ok((tcp, _)) => {
                    let (site, closing) = (self.site.clone(), self.closing.subscribe());
                    places.admit(|activity| converse(tcp, site, activity, closing)).await;
                }
                Err(error) if error.kind() == std::io::ErrorKind::ConnectionAborted => {}
                Err(error) => {
                    (self.log)(&format!("cannot accept a connection: {error}. Check ulimit -n"));
                    tokio::time::sleep(PAUSE_AFTER_ERROR).await;
                }
            }
        }
    }

    /// Lets each reply that is under way finish.
    pub async fn close(&self) {
        self.closing.send_replace(());
        self.closing.closed().await;
    }
}

/// An error here is the client's affair, and is not worth a line in the log.
async fn converse(
    tcp: TcpStream,
    site: Arc<Site>,
    activity: Activity,
    mut closing: watch::Receiver<()>,
) {
    let _ = tcp.set_nodelay(true);
    let service = service_fn(|request: hyper::Request<_>| {
        let (site, busy, (head, _body)) = (site.clone(), activity.begin(), request.into_parts());
        async move { Ok::<_, Infallible>(site.answer(&head).await.map(|body| busy.until_sent(body))) }
    });
    let connection = http1::Builder::new()
        .timer(TokioTimer::new())
        .header_read_timeout(PATIENCE)
        .max_header_size(LARGEST_HEAD)
        .max_buf_size(2 * LARGEST_HEAD)
        .half_close(true)
        .serve_connection(TokioIo::new(WriteTimeout::new(tcp, PATIENCE)), service);
    let mut connection = pin!(connection);
    tokio::select! {
        _ = &mut connection => return,
        _ = closing.changed() => connection.as_mut().graceful_shutdown(),
    }
    let _ = connection.await;
}
