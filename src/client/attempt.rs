//! One attempt to open a connection, phase by phase, with a record of how far it got.

use std::net::SocketAddr;
use std::sync::Arc;

use futures_util::FutureExt;
use parking_lot::Mutex;
use tokio::time::Instant;

use super::{Connection, Context};
use crate::model::{
    Api, ApiRanges, Cause, ConnectionRecord, Endpoint, Failure, FailureId, Observed, Phase,
};
use crate::tls::TlsClient;
use crate::transport::{Stream, open};
use crate::wire::versions::{VersionsReply, VersionsRequest};

/// Event Hubs resets the connection on anything newer, instead of answering with an error.
const OPENING_VERSION: i16 = 3;

pub(super) struct Attempt<'a> {
    pub context: &'a Arc<Context>,
    pub record: ConnectionRecord,
    pub survey: Option<&'a Mutex<Phase>>,
    /// The name that TLS and the login expect the broker to have.
    pub server_name: String,
}

impl<'a> Attempt<'a> {
    pub fn new(context: &'a Arc<Context>, endpoint: &Endpoint) -> Self {
        let (record, server_name) =
            (ConnectionRecord::new(endpoint.clone()), endpoint.address.host.clone());
        Self { context, record, survey: None, server_name }
    }

    pub fn enter(&self, phase: Phase) {
        self.survey.inspect(|progress| *progress.lock() = phase);
    }

    /// TCP, TLS if given, and the exchange of API versions. No SASL credentials are sent.
    pub async fn greet(
        &mut self,
        socket: SocketAddr,
        tls: Option<&TlsClient>,
    ) -> Result<Connection, Cause> {
        match self.greet_at(OPENING_VERSION, socket, tls).await {
            // Some services close the connection on a version that they do not know.
            Err(Cause::Closed) if self.current_phase() == Phase::Versions => {
                self.greet_at(0, socket, tls).await
            }
            outcome => outcome,
        }
    }

    async fn greet_at(
        &mut self,
        version: i16,
        socket: SocketAddr,
        tls: Option<&TlsClient>,
    ) -> Result<Connection, Cause> {
        self.record.phases.retain(|&(phase, _)| phase == Phase::Dns);
        let tcp = self.open(socket).await?;
        let (endpoint, name) = (self.record.endpoint.clone(), self.server_name.clone());
        let stream = match tls {
            Some(tls) => {
                let mut facts = Default::default();
                let stream = self.phase(Phase::Tls, tls.handshake(tcp, &name, &mut facts)).await;
                self.record.tls = Some(facts);
                Box::new(stream?)
            }
            None => tcp,
        };
        let mut connection = Connection::new(self.context.clone(), endpoint, socket, stream);
        connection.versions =
            self.phase(Phase::Versions, exchange_versions(&connection, version)).await?;
        self.record.versions = Some(connection.versions.clone());
        Ok(connection)
    }

    async fn open(&mut self, socket: SocketAddr) -> Result<Stream, Cause> {
        let context = self.context;
        let Some(proxy) = &context.settings.proxy else {
            return self.phase(Phase::Tcp, open(socket)).await;
        };
        let target = match proxy.resolves_names() {
            true => context.dialled(&self.record.endpoint.address).clone(),
            false => socket.into(),
        };
        let stream = self.phase(Phase::Tcp, proxy.open().boxed()).await?;
        self.phase(Phase::Proxy, proxy.tunnel(stream, &target).boxed()).await
    }

    pub async fn phase<T>(
        &mut self,
        phase: Phase,
        work: impl Future<Output = Result<T, Cause>>,
    ) -> Result<T, Cause> {
        let started = Instant::now();
        self.enter(phase);
        let outcome = self.context.in_time(work).await;
        self.record.phases.push((phase, started.elapsed()));
        outcome
    }

    fn current_phase(&self) -> Phase {
        self.record.phases.last().map_or(Phase::Dns, |&(phase, _)| phase)
    }

    pub fn fail(&self, cause: Cause) -> FailureId {
        self.context.fail(Failure {
            phase: self.current_phase(),
            endpoint: self.record.endpoint.clone(),
            call: None,
            cause,
        })
    }

    /// Puts the attempt in the journal.
    pub fn file<T>(mut self, outcome: Observed<T>) -> Observed<T> {
        let (context, endpoint) = (self.context, &self.record.endpoint);
        let millis =
            self.record.phases.iter().map(|(_, time)| time.as_secs_f64() * 1000.0).sum::<f64>();
        let socket = match &context.settings.proxy {
            Some(proxy) => format!(" through {proxy}"),
            None => self.record.socket.map_or_else(String::new, |socket| format!(" to {socket}")),
        };
        match &outcome {
            Ok(_) => context.trace(endpoint, format_args!("connected{socket}  {millis:.1} ms")),
            Err(id) => {
                let Failure { phase, cause, .. } = context.failure(*id);
                context.trace(
                    endpoint,
                    format_args!(
                        "connecting{socket} failed after {millis:.1} ms, at {phase}: {cause}"
                    ),
                );
            }
        }
        self.record.failure = outcome.as_ref().err().copied();
        context.journal().connections.push(self.record);
        outcome
    }
}

async fn exchange_versions(connection: &Connection, mut version: i16) -> Result<ApiRanges, Cause> {
    let mut tried = Vec::new();
    loop {
        tried.push(version);
        match connection.exchange(version, VersionsRequest::default()).await? {
            VersionsReply::Ranges(ranges) => return Ok(ranges),
            VersionsReply::Error(code) => return Err(Cause::kafka(code)),
            // It may be upwards: MSK Serverless lacks the version 0 that we fall back on after a close.
            VersionsReply::TooNew(theirs) => {
                version = theirs.map_or(0, |range| range.max.min(OPENING_VERSION));
                if version < 0 || tried.contains(&version) {
                    return Err(Cause::NoSharedVersion { api: Api::ApiVersions, theirs });
                }
            }
        }
    }
}
