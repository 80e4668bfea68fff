//! Opening a connection to an endpoint: its addresses, TLS and the login.

use std::net::{Ipv4Addr, SocketAddr};
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use tokio::sync::OwnedSemaphorePermit;
use tokio::time::{Instant, sleep, timeout_at};

use super::attempt::Attempt;
use super::credentials::Credentials;
use super::limiter::{ConnectionLimiter, Slots};
use super::login::Login;
use super::race::first_success;
use super::{Connection, Context};
use crate::model::{Address, Cause, Endpoint, FailureId, LoginFault, Observed, Phase};
use crate::transport::{Proxy, look_up, name_of, open};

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
        match attempt.phase(Phase::Dns, self.resolve(&endpoint.address)).await {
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
        self.context.in_time(self.resolve(address)).await.unwrap_or_default()
    }

    async fn resolve(&self, address: &Address) -> Result<Vec<SocketAddr>, Cause> {
        let (settings, address) = (&self.context.settings, self.context.dialled(address));
        if settings.proxy.as_ref().is_some_and(Proxy::resolves_names) {
            return Ok(vec![(Ipv4Addr::UNSPECIFIED, address.port).into()]);
        }
        settings.dns.usable(look_up(address).await?)
    }

    /// What `client.dns.lookup` puts in place of a bootstrap name. As in Java, that is the IP address itself unless
    /// its name in DNS leads back to it.
    async fn canonical_name(&self, endpoint: &Endpoint, socket: SocketAddr) -> Option<String> {
        let (ip, settings) = (socket.ip(), &self.context.settings);
        let is_rerouted = endpoint.address.rerouted_by(&settings.reroutes).is_some();
        let is_bootstrap =
            endpoint.broker.is_none() && settings.bootstrap.contains(&endpoint.address);
        if !settings.dns.canonical_bootstrap || !is_bootstrap || is_rerouted || ip.is_unspecified()
        {
            return None;
        }
        let confirmed = async {
            let address = Address { host: name_of(ip).await?, port: socket.port() };
            look_up(&address).await.ok()?.contains(&socket).then_some(address.host)
        };
        let name = timeout_at(self.context.deadline(), confirmed).await.ok().flatten();
        Some(name.unwrap_or_else(|| ip.to_string()))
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
            if let Some(name) = self.canonical_name(endpoint, socket).await {
                attempt.server_name = name;
            }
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

pub(super) async fn accepts_connections(socket: SocketAddr) -> bool {
    open(socket).await.is_ok()
}
