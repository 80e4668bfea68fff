//! Opening a connection, phase by phase, with a record of how far it got.

use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use tokio::sync::OwnedSemaphorePermit;
use tokio::time::{Instant, sleep};

use super::credentials::Credentials;
use super::login::Login;
use super::open_files::{ConnectionLimiter, Slots};
use super::race::first_success;
use super::{Connection, Context};
use crate::model::{
    Address, Api, ApiRanges, Cause, ConnectionRecord, Endpoint, Failure, FailureId, LoginFault,
    Observed, Phase,
};
use crate::tls::TlsClient;
use crate::transport::{look_up, open};
use crate::wire::versions::{VersionsReply, VersionsRequest};

/// Event Hubs resets the connection on anything newer, instead of answering with an error.
const OPENING_VERSION: i16 = 3;
/// MSK counts new connections by the second.
const RATE_LIMIT_PAUSE: Duration = Duration::from_secs(1);
const RATE_LIMIT_RETRIES: u32 = 5;

pub(super) struct Dialer {
    context: Arc<Context>,
    pub credentials: Credentials,
    pub login: Option<Login>,
    pub limiter: ConnectionLimiter,
    /// Where to find an idle connection to close.
    slots: Arc<Slots>,
}

/// The socket addresses of an endpoint.
pub(crate) struct Lookup {
    pub sockets: Vec<SocketAddr>,
    time: Duration,
}

impl Dialer {
    pub fn new(
        context: Arc<Context>,
        credentials: Credentials,
        limiter: ConnectionLimiter,
        slots: Arc<Slots>,
    ) -> Self {
        let verdict =
            credentials.standing_rejection.clone().map(|rejection| Err(context.fail(rejection)));
        let login = credentials
            .authenticator
            .clone()
            .map(|authenticator| Login::new(authenticator, verdict));
        Self { context, credentials, login, limiter, slots }
    }

    /// Connects to whichever address of the endpoint works first.
    pub async fn open(&self, endpoint: &Endpoint) -> Observed<Connection> {
        let lookup = self.look_up(endpoint).await?;
        let attempts =
            lookup.sockets.iter().map(|&socket| self.open_socket(endpoint, &lookup, socket, None));
        first_success(&self.context, attempts.collect()).await.map_err(|failures| {
            let furthest =
                failures.into_iter().rev().max_by_key(|&id| self.context.failure(id).phase);
            furthest.unwrap_or_else(|| Attempt::new(&self.context, endpoint).fail(Cause::OutOfTime))
        })
    }

    pub async fn look_up(&self, endpoint: &Endpoint) -> Observed<Lookup> {
        let mut attempt = Attempt::new(&self.context, endpoint);
        let _permit = self.admit(&attempt).await?;
        match attempt.phase(Phase::Dns, look_up(self.context.dialled(&endpoint.address))).await {
            Ok(sockets) => {
                Ok(Lookup { sockets, time: attempt.record.time_of(Phase::Dns).unwrap_or_default() })
            }
            Err(cause) => {
                let failure = attempt.fail(cause);
                attempt.file(Err(failure))
            }
        }
    }

    /// With no record, and none if the lookup fails.
    pub async fn sockets_of(&self, address: &Address) -> Vec<SocketAddr> {
        let Ok(_permit) = self.limiter.admit(&self.context, &self.slots).await else {
            return Vec::new();
        };
        self.context.in_time(look_up(self.context.dialled(address))).await.unwrap_or_default()
    }

    /// `survey` is given for a connection that only finds out which cluster is there, and follows its progress.
    pub async fn open_socket(
        &self,
        endpoint: &Endpoint,
        lookup: &Lookup,
        socket: SocketAddr,
        survey: Option<&Mutex<Phase>>,
    ) -> Observed<Connection> {
        let mut retries = 0;
        loop {
            let mut attempt = Attempt { survey, ..Attempt::new(&self.context, endpoint) };
            attempt.record.phases.push((Phase::Dns, lookup.time));
            attempt.record.socket = Some(socket);
            let permit = self.admit(&attempt).await?;
            let outcome = self.establish(&mut attempt, socket).await;
            match attempt.file(outcome) {
                Ok(connection) => {
                    connection.hold_until_closed(permit);
                    return Ok(connection);
                }
                Err(failure) if retries < RATE_LIMIT_RETRIES && self.can_wait_out(failure) => {}
                Err(failure) => return Err(failure),
            }
            drop(permit);
            sleep(RATE_LIMIT_PAUSE).await;
            retries += 1;
        }
    }

    async fn admit(&self, attempt: &Attempt<'_>) -> Observed<OwnedSemaphorePermit> {
        self.limiter.admit(&self.context, &self.slots).await.map_err(|cause| attempt.fail(cause))
    }

    /// Whether it is a rate limit, with time left for the pause and a login after it.
    fn can_wait_out(&self, failure: FailureId) -> bool {
        matches!(self.context.failure(failure).cause, Cause::Login(LoginFault::RateLimited { .. }))
            && Instant::now() + RATE_LIMIT_PAUSE * 3 / 2 < self.context.deadline()
    }

    async fn establish(
        &self,
        attempt: &mut Attempt<'_>,
        socket: SocketAddr,
    ) -> Observed<Connection> {
        let greeted = match self.credentials.tls.as_deref() {
            Some(Err(fault)) => {
                attempt.phase(Phase::Tls, async { Err(Cause::Tls(fault.clone())) }).await
            }
            Some(Ok(tls)) => attempt.greet(socket, Some(tls)).await,
            None => attempt.greet(socket, None).await,
        };
        let mut connection = greeted.map_err(|cause| attempt.fail(cause))?;
        if connection.versions.is_controller() {
            return Err(attempt.fail(Cause::ControllerListener));
        }
        attempt.enter(Phase::Login);
        if let Some(login) = &self.login {
            connection.expires = login.log_in(&connection, attempt).await?;
        }
        Ok(connection)
    }
}

/// One connection being opened.
pub(super) struct Attempt<'a> {
    pub context: &'a Arc<Context>,
    pub record: ConnectionRecord,
    pub survey: Option<&'a Mutex<Phase>>,
}

impl<'a> Attempt<'a> {
    pub fn new(context: &'a Arc<Context>, endpoint: &Endpoint) -> Self {
        Self { context, record: ConnectionRecord::new(endpoint.clone()), survey: None }
    }

    fn enter(&self, phase: Phase) {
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
        let tcp = self.phase(Phase::Tcp, open(socket)).await?;
        let endpoint = self.record.endpoint.clone();
        let stream = match tls {
            Some(tls) => {
                let mut facts = Default::default();
                let stream = self
                    .phase(Phase::Tls, tls.handshake(tcp, &endpoint.address.host, &mut facts))
                    .await;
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
    fn file<T>(mut self, outcome: Observed<T>) -> Observed<T> {
        let (context, endpoint) = (self.context, &self.record.endpoint);
        let millis =
            self.record.phases.iter().map(|(_, time)| time.as_secs_f64() * 1000.0).sum::<f64>();
        let socket = self.record.socket.map_or_else(String::new, |socket| format!(" to {socket}"));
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

pub(super) async fn accepts_connections(socket: SocketAddr) -> bool {
    open(socket).await.is_ok()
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
