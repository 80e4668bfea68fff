//! Carrying a SASL exchange to a broker, without ever repeating credentials that were rejected.

use std::future::pending;
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use futures_util::FutureExt;
use parking_lot::Mutex;
use tokio::sync::{Mutex as AsyncMutex, MutexGuard};
use tokio::time::{Instant, sleep, timeout};

use super::Connection;
use super::attempt::Attempt;
use crate::auth::{Authenticator, Step};
use crate::model::{Api, Cause, ErrorCode, FailureId, LoginFault, Observed, Phase};
use crate::wire::{self, sasl};

const MOST_MESSAGES: u8 = 16;
/// MSK sends this with the error code of bad credentials.
const RATE_LIMITED: &str = "Too many connects";

pub(super) struct Login {
    authenticator: Arc<Authenticator>,
    /// The outcome of the first login that had one. Until there is one, logins take turns.
    verdict: Mutex<Option<Observed<()>>>,
    turn: AsyncMutex<()>,
    /// Where the login that has the turn went.
    first_socket: Mutex<Option<SocketAddr>>,
    second_turn: AsyncMutex<()>,
    /// Credentials that one cluster accepts may be wrong for another, so surveys always take turns. This holds the
    /// first rejection that one met.
    survey_turn: AsyncMutex<Option<FailureId>>,
    /// From then on, a survey's login is no verdict on the credentials.
    pub has_found_cluster: Mutex<bool>,
}

impl Login {
    pub fn new(authenticator: Arc<Authenticator>, verdict: Option<Observed<()>>) -> Self {
        Self {
            authenticator,
            verdict: Mutex::new(verdict),
            turn: AsyncMutex::default(),
            first_socket: Mutex::default(),
            second_turn: AsyncMutex::default(),
            survey_turn: AsyncMutex::default(),
            has_found_cluster: Mutex::new(false),
        }
    }

    /// Whether this failure stands for every login of the round.
    pub fn is_verdict(&self, failure: FailureId) -> bool {
        *self.verdict.lock() == Some(Err(failure))
    }

    /// A broker that never answers a login must not keep us from the others for the whole round. It may
    /// also just be slow to refuse, so only one other is tried beside it, and only after half the time.
    async fn take_turn(&self, attempt: &Attempt<'_>) -> MutexGuard<'_, ()> {
        let socket = attempt.record.socket;
        let second = async {
            sleep(attempt.context.settings.timeout / 2).await;
            if *self.first_socket.lock() == socket {
                pending::<()>().await;
            }
            self.second_turn.lock().await
        };
        tokio::select! {
            biased;
            turn = self.turn.lock() => {
                *self.first_socket.lock() = socket;
                turn
            }
            turn = second => turn,
        }
    }

    /// Gives the moment from which the connection should no longer be used, if the broker set one.
    pub async fn log_in(
        &self,
        connection: &Connection,
        attempt: &mut Attempt<'_>,
    ) -> Observed<Option<Instant>> {
        let mut turn = None;
        let is_aside = attempt.survey.is_some() && *self.has_found_cluster.lock();
        if self.verdict.lock().is_none() && !is_aside {
            turn = Some(self.take_turn(attempt).await);
        }
        let verdict = *self.verdict.lock();
        if let Some(verdict) = verdict {
            verdict?;
            turn = None;
        }
        let mut survey_turn = None;
        if attempt.survey.is_some() && turn.is_none() {
            // A login that is never answered must not keep the other addresses unchecked.
            let half_the_time = attempt.context.settings.timeout / 2;
            survey_turn = timeout(half_the_time, self.survey_turn.lock()).await.ok();
        }
        if let Some(&Some(rejection)) = survey_turn.as_deref() {
            return Err(rejection);
        }
        let mut offered = Vec::new();
        let started = Instant::now();
        let server_name = attempt.server_name.clone();
        let outcome = attempt
            .phase(Phase::Login, self.authenticate(connection, &server_name, &mut offered))
            .await;
        attempt.record.mechanisms = offered;
        let is_verdict = match &outcome {
            Ok(_)
            | Err(Cause::Login(
                LoginFault::Rejected { .. }
                | LoginFault::TokenUnavailable(_)
                | LoginFault::Kerberos(_),
            )) => true,
            // Once the handshake has passed, a close may be how this service turns a password down.
            Err(cause) => *cause == Cause::Closed && !attempt.record.mechanisms.is_empty(),
        };
        let outcome = outcome.map_err(|cause| attempt.fail(cause));
        if turn.is_some() && is_verdict {
            *self.verdict.lock() = Some(outcome.map(drop));
        }
        if let Some(rejection) = survey_turn.as_deref_mut() {
            *rejection =
                outcome.err().filter(|&it| attempt.context.failure(it).is_rejected_login());
        }
        // Reconnecting a little early is simpler than re-authenticating in place.
        Ok(outcome?.and_then(|lifetime| started.checked_add(lifetime.mul_f64(0.85))))
    }

    /// Gives the session's lifetime, if it has one.
    async fn authenticate(
        &self,
        connection: &Connection,
        server_name: &str,
        offered: &mut Vec<String>,
    ) -> Result<Option<Duration>, Cause> {
        let handshake = handshake(connection, self.authenticator.mechanism()).await?;
        *offered = handshake.mechanisms;
        let mut exchange =
            self.authenticator.begin(server_name).boxed().await.map_err(Cause::Login)?;
        let (mut challenge, mut lifetime) = (None, None);
        for round in 1..=MOST_MESSAGES {
            let Step::Send(message) = exchange.step(challenge.as_deref()).map_err(Cause::Login)?
            else {
                return Ok(lifetime);
            };
            let rejected = |message: &str| {
                Cause::Login(match message.to_owned() {
                    message if message.contains(RATE_LIMITED) => {
                        LoginFault::RateLimited { message }
                    }
                    message => LoginFault::Rejected { round, message },
                })
            };
            challenge = Some(match handshake.authenticate_version {
                Some(version) => {
                    let request = sasl::Authenticate(Bytes::copy_from_slice(message.expose()));
                    let reply = connection.exchange(version, request).await?;
                    let message;
                    (message, lifetime) = reply.map_err(|why| rejected(&why))?;
                    message
                }
                None => match connection.send(wire::bare_frame(message.expose()), None).await {
                    Err(Cause::Closed) => return Err(rejected("the broker closed the connection")),
                    reply => reply?,
                },
            });
        }
        Err(Cause::Login(LoginFault::BadChallenge {
            detail: format!("the login is not over after {MOST_MESSAGES} messages"),
        }))
    }
}

pub(super) struct Handshake {
    mechanisms: Vec<String>,
    /// `None` where messages travel as bare frames, and a rejection is only a closed connection.
    authenticate_version: Option<i16>,
}

pub(super) async fn handshake(
    connection: &Connection,
    mechanism: &'static str,
) -> Result<Handshake, Cause> {
    let (api, versions) = (Api::SaslHandshake, &connection.versions);
    let highest =
        versions.chosen(api).ok_or(Cause::NoSharedVersion { api, theirs: versions.of(api) })?;
    let authenticate_version = versions.chosen(Api::SaslAuthenticate).filter(|_| highest >= 1);
    let (code, mechanisms) = connection
        .exchange(authenticate_version.is_some().into(), sasl::Handshake(mechanism))
        .await?;
    match code {
        ErrorCode(0) => Ok(Handshake { mechanisms, authenticate_version }),
        ErrorCode::UNSUPPORTED_SASL_MECHANISM => {
            Err(Cause::Login(LoginFault::MechanismDisabled { offered: mechanisms }))
        }
        ErrorCode::ILLEGAL_SASL_STATE => Err(Cause::Login(LoginFault::NotOffered)),
        code => Err(Cause::kafka(code)),
    }
}
