//! From a request to a reply.

use std::sync::Arc;
use std::time::{Duration, Instant};

use hyper::header::{ALLOW, CONNECTION};
use hyper::http::request::Parts;
use hyper::{Method, StatusCode};
use tokio::sync::Semaphore;
use tokio::time::timeout;

use super::reply::{JSON, Reply, Response};
use super::state::State;
use super::webhook::Outbox;
use super::{Access, page};
use crate::render::page::View;
use crate::render::prometheus::{self, Selection, Vitals};
use crate::render::{Order, json};

/// Each takes a thread, and may keep an old round in memory.
const MOST_RENDERS: usize = 4;
/// Longer than a client that has stopped reading can keep its turn.
const WAIT_FOR_TURN: Duration = Duration::from_secs(15);

pub(super) struct Site {
    access: Access,
    selection: Arc<Selection>,
    state: Arc<State>,
    outbox: Option<Arc<Outbox>>,
    turns: Arc<Semaphore>,
}

impl Site {
    pub fn new(
        access: Access,
        selection: Selection,
        state: Arc<State>,
        outbox: Option<Arc<Outbox>>,
    ) -> Self {
        let turns = Arc::new(Semaphore::new(MOST_RENDERS));
        Self { access, selection: Arc::new(selection), state, outbox, turns }
    }

    pub async fn answer(&self, request: &Parts) -> Response {
        if let Some(reply) = self.at_the_door(request) {
            // Those who have shown no right to a connection do not get to keep one.
            return reply.header(CONNECTION, "close").send(&request.headers, None);
        }
        // The turn comes first, so that those who wait hold no round.
        let turn = timeout(WAIT_FOR_TURN, self.turns.clone().acquire_owned()).await;
        self.route(request).send(&request.headers, turn.ok().and_then(Result::ok))
    }

    /// The probes, which are open to all, and the refusals.
    fn at_the_door(&self, request: &Parts) -> Option<Reply> {
        if ![Method::GET, Method::HEAD].contains(&request.method) {
            let reply =
                Reply::text(StatusCode::METHOD_NOT_ALLOWED, "lagprobe only answers GET and HEAD");
            return Some(reply.header(ALLOW, "GET, HEAD"));
        }
        match request.uri.path() {
            "/healthz" => Some(Reply::text(StatusCode::OK, "ok")),
            "/readyz" => Some(match self.state.look(Instant::now()).readiness() {
                Ok(()) => Reply::text(StatusCode::OK, "ready"),
                Err(why) => unavailable(&why),
            }),
            _ => self.access.refusal(request),
        }
    }

    fn route(&self, request: &Parts) -> Reply {
        if let Some(view) = View::at(request.uri.path()) {
            let query = request.uri.query().unwrap_or_default();
            return page::data(view, query, &self.state, self.selection.cluster_name.clone());
        }
        match request.uri.path() {
            "/" => page::document(),
            "/metrics" => self.metrics(),
            "/api/report" => self.report(),
            _ => Reply::text(
                StatusCode::NOT_FOUND,
                "there is no such page. Try /, /metrics, /api/report, /healthz or /readyz",
            ),
        }
    }

    /// A round in which Kafka could not be reached is data too: its report says why.
    fn report(&self) -> Reply {
        match self.state.look(Instant::now()).fresh() {
            Ok(data) => Reply::streamed(JSON, move |out| {
                json::write(out, &data.round.report, Order::Name, &Default::default())
            }),
            Err(why) => unavailable(&why),
        }
    }

    fn metrics(&self) -> Reply {
        let now = self.state.look(Instant::now());
        let posts = self.outbox.as_ref().map(|outbox| outbox.counts());
        let (vitals, data) = (Vitals { posts, ..now.vitals() }, now.fresh().ok());
        let (selection, out_of_sight) =
            (self.selection.clone(), self.state.groups_out_of_sight(&now));
        Reply::streamed(prometheus::CONTENT_TYPE, move |out| {
            let data = data.as_ref().map(|data| (&data.round.report, &data.figures));
            prometheus::write(out, &vitals, data, &out_of_sight, &selection)
        })
    }
}

fn unavailable(why: &str) -> Reply {
    Reply::text(StatusCode::SERVICE_UNAVAILABLE, why)
}
