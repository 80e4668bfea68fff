//! Typed requests on an open connection.

use std::net::SocketAddr;
use std::sync::Arc;

use bytes::Bytes;
use tokio::sync::{OnceCell, OwnedSemaphorePermit};
use tokio::time::Instant;

use super::Context;
use super::pipe::Pipe;
use crate::model::{
    Api, ApiRanges, Call, Cause, Endpoint, ErrorCode, Failure, FailureId, Name, Observed, Phase,
};
use crate::transport::Stream;
use crate::wire::metadata::MetadataRequest;
use crate::wire::versions::{IDENTITY_VERSION, VersionsReply, VersionsRequest};
use crate::wire::{self, Awaited, ByName, Request};

pub(crate) struct Connection {
    pub context: Arc<Context>,
    pipe: Arc<Pipe>,
    pub endpoint: Endpoint,
    pub(super) socket: SocketAddr,
    pub versions: ApiRanges,
    /// When the broker will stop accepting our login.
    pub(super) expires: Option<Instant>,
    /// The cluster that advertised this address.
    cluster_id: Option<String>,
    identity: OnceCell<Observed<()>>,
}

/// Who gave a reply, for blaming the errors inside it.
#[derive(Clone, Copy)]
pub(crate) struct Origin<'a> {
    connection: &'a Connection,
    pub call: Call,
}

impl Origin<'_> {
    pub fn fail(self, cause: Cause) -> FailureId {
        self.connection.fail(Some(self.call), cause)
    }

    pub fn check(self, code: i16) -> Observed<()> {
        Cause::check(code, None).map_err(|cause| self.fail(cause))
    }

    pub fn contradicted(self) -> FailureId {
        self.fail(Cause::malformed("it gives two answers for one partition"))
    }

    /// An outcome for each name, in their order.
    pub fn outcomes<T>(self, names: &[Name], entries: ByName<T>) -> Vec<Observed<T>> {
        let entries = wire::in_order_of(names, entries).into_iter();
        entries.map(|entry| entry.map_err(|cause| self.fail(cause))).collect()
    }
}

impl Connection {
    pub(super) fn new(
        context: Arc<Context>,
        endpoint: Endpoint,
        socket: SocketAddr,
        stream: Stream,
    ) -> Self {
        let (pipe, versions) = (Arc::new(Pipe::new(stream)), ApiRanges::default());
        Self {
            context,
            pipe,
            endpoint,
            socket,
            versions,
            expires: None,
            cluster_id: None,
            identity: OnceCell::new(),
        }
    }

    /// The same connection, now taken to lead to a broker of a known cluster.
    pub(super) fn identified(&self, endpoint: Endpoint, cluster_id: Option<String>) -> Self {
        let (context, pipe, versions) =
            (self.context.clone(), self.pipe.clone(), self.versions.clone());
        Self {
            context,
            pipe,
            endpoint,
            socket: self.socket,
            versions,
            expires: self.expires,
            cluster_id,
            identity: OnceCell::new(),
        }
    }

    /// The same connection in a later round.
    pub(super) fn kept_for(&self, context: &Arc<Context>) -> Self {
        let identity = OnceCell::new_with(self.identity.get().copied().filter(Result::is_ok));
        Self {
            context: context.clone(),
            identity,
            ..self.identified(self.endpoint.clone(), self.cluster_id.clone())
        }
    }

    pub(super) fn hold_until_closed(&self, permit: OwnedSemaphorePermit) {
        self.pipe.permit.get_or_init(|| permit);
    }

    pub(super) fn is_usable(&self) -> bool {
        self.pipe.is_open() && self.expires.is_none_or(|expires| Instant::now() < expires)
    }

    /// Whether it has answered as the broker that it is taken for.
    pub(super) fn is_proven(&self) -> bool {
        self.endpoint.broker.is_none() || self.identity.get() == Some(&Ok(()))
    }

    pub(super) fn backlog(&self) -> u64 {
        self.pipe.backlog()
    }

    pub fn version(&self, api: Api) -> Observed<i16> {
        self.versions.chosen(api).ok_or_else(|| {
            self.fail(None, Cause::NoSharedVersion { api, theirs: self.versions.of(api) })
        })
    }

    /// Whether a request at the highest shared version has what came with this version.
    pub fn speaks(&self, api: Api, version: i16) -> bool {
        self.versions.chosen(api) >= Some(version)
    }

    /// Sends the request at the highest shared version.
    pub async fn ask<R: Request>(&self, request: R) -> Observed<(R::Reply, Origin<'_>)> {
        self.ask_at(self.version(R::API)?, request).await
    }

    /// An outcome for each name, in their order.
    pub async fn ask_about<T>(
        &self,
        names: &[Name],
        request: impl Request<Reply = ByName<T>>,
    ) -> Vec<Observed<T>> {
        match self.ask(request).await {
            Ok((entries, origin)) => origin.outcomes(names, entries),
            Err(failure) => names.iter().map(|_| Err(failure)).collect(),
        }
    }

    pub async fn ask_at<R: Request>(
        &self,
        version: i16,
        request: R,
    ) -> Observed<(R::Reply, Origin<'_>)> {
        let origin = Origin { connection: self, call: Call { api: R::API, version } };
        // The check travels with the first request, so it costs no round trip.
        let (identity, reply) = tokio::join!(
            biased;
            self.identity.get_or_init(|| self.check_identity()),
            self.exchange(version, request),
        );
        (*identity)?;
        Ok((reply.map_err(|cause| origin.fail(cause))?, origin))
    }

    /// An advertised address that leads to another node would give believable and wrong answers.
    async fn check_identity(&self) -> Observed<()> {
        let (Some(cluster), Some(node)) = (self.cluster_id.as_deref(), self.endpoint.broker) else {
            return Ok(());
        };
        let (call, wrong) = if self.speaks(Api::ApiVersions, IDENTITY_VERSION) {
            let reply = self
                .exchange(
                    IDENTITY_VERSION,
                    VersionsRequest { identity: Some((cluster.into(), node)) },
                )
                .await;
            let wrong = matches!(reply, Ok(VersionsReply::Error(ErrorCode::REBOOTSTRAP_REQUIRED)));
            (Call { api: Api::ApiVersions, version: IDENTITY_VERSION }, wrong)
        } else {
            // Before Kafka 4.4 a broker tells its cluster, but not which node it is.
            let version = self.version(Api::Metadata)?;
            let reply = self.exchange(version, MetadataRequest::Brokers).await;
            let wrong =
                reply.is_ok_and(|reply| reply.cluster_id.is_some_and(|theirs| theirs != cluster));
            (Call { api: Api::Metadata, version }, wrong)
        };
        if wrong { Err(self.fail(Some(call), Cause::WrongBroker)) } else { Ok(()) }
    }

    pub(super) async fn exchange<R: Request>(
        &self,
        version: i16,
        request: R,
    ) -> Result<R::Reply, Cause> {
        let call = Call { api: R::API, version };
        let id = self.pipe.next_correlation_id();
        let frame = wire::request_frame(&request, version, id, &self.context.settings.client_id)
            .map_err(|why| Cause::Io { detail: format!("the request cannot be encoded: {why}") })?;
        drop(request);
        let (sent, started) = (frame.len(), Instant::now());
        let payload = self.send(frame, Some(id)).await;
        let time = started.elapsed();
        let millis = time.as_secs_f64() * 1000.0;
        match &payload {
            // The size of a login message would give away the length of the password.
            Ok(_) if R::API == Api::SaslAuthenticate => {
                self.trace(format_args!("{call}  {millis:.1} ms"))
            }
            Ok(reply) => self.trace(format_args!(
                "{call}  sent {sent} B  received {} B  {millis:.1} ms",
                reply.len() + 4
            )),
            Err(cause) => self.trace(format_args!("{call}  failed after {millis:.1} ms: {cause}")),
        }
        let body = wire::reply_body(call, payload?)?;
        let throttle = wire::throttle(call, &body);
        let reply = R::decode(body, version);

        let mut journal = self.context.journal();
        let slowest = journal.reply_times.entry(R::API).or_default();
        *slowest = time.max(*slowest);
        if let Some(throttle) = throttle {
            let longest = journal.throttles.entry(self.endpoint.clone()).or_default();
            *longest = throttle.max(*longest);
        }
        reply
    }

    pub(super) async fn send(
        &self,
        frame: Vec<u8>,
        correlation_id: Option<i32>,
    ) -> Result<Bytes, Cause> {
        let awaited = Awaited { correlation_id, size_limit: self.context.settings.max_reply_size };
        self.context.in_time(self.pipe.exchange(frame, awaited)).await
    }

    pub fn fail(&self, call: Option<Call>, cause: Cause) -> FailureId {
        self.context.fail(Failure {
            phase: Phase::Request,
            endpoint: self.endpoint.clone(),
            call,
            cause,
        })
    }

    fn trace(&self, event: std::fmt::Arguments<'_>) {
        self.context.trace(&self.endpoint, event);
    }
}
