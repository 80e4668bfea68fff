//! From a request to a reply.

use std::sync::Arc;
use std::time::Instant;

use axum::Router;
use axum::extract::{FromRef, Request, State as With};
use axum::http::header::{
    ALLOW, CACHE_CONTROL, CONNECTION, CONTENT_SECURITY_POLICY, REFERRER_POLICY,
    X_CONTENT_TYPE_OPTIONS,
};
use axum::http::{HeaderValue, Method, StatusCode, Uri};
use axum::middleware::{self, Next};
use axum::response::{Html, IntoResponse, Response};
use axum::routing::get;
use tower_http::compression::{CompressionLayer, CompressionLevel};
use tower_http::set_header::SetResponseHeaderLayer;

use super::access::Access;
use super::page::{DOCUMENT, Params, Status, View};
use super::round_cache::PageRequest;
use super::state::State;
use super::stream::{Queue, RenderPermit, text};
use super::webhook::Outbox;
use crate::render::prometheus::{self, Scrape, Selection};
use crate::render::{Order, json};

const JSON: &str = "application/json";

pub(super) struct Site {
    pub access: Access,
    pub selection: Arc<Selection>,
    pub state: Arc<State>,
    pub outbox: Option<Arc<Outbox>>,
    pub queue: Queue,
}

impl FromRef<Arc<Site>> for Queue {
    fn from_ref(site: &Arc<Site>) -> Self {
        site.queue.clone()
    }
}

pub(super) fn router(site: Site) -> Router {
    let site = Arc::new(site);
    let always =
        |name, value| SetResponseHeaderLayer::overriding(name, HeaderValue::from_static(value));
    // The probes need no token, so their connections are closed at once.
    let probes = Router::new()
        .route("/healthz", get(async || text(StatusCode::OK, "ok")))
        .route("/readyz", get(readiness))
        .route_layer(always(CONNECTION, "close"));
    Router::new()
        .route("/", get(document))
        .route("/metrics", get(metrics))
        .route("/api/report", get(report))
        .route("/api/page/{view}", get(page_data))
        .fallback(async || not_found())
        .layer(CompressionLayer::new().quality(CompressionLevel::Fastest))
        .layer(middleware::from_fn_with_state(site.clone(), authorize))
        .merge(probes)
        .layer(middleware::from_fn(only_reads))
        .layer(always(X_CONTENT_TYPE_OPTIONS, "nosniff"))
        .layer(always(CACHE_CONTROL, "no-store"))
        .with_state(site)
}

async fn only_reads(request: Request, next: Next) -> Response {
    if [Method::GET, Method::HEAD].contains(request.method()) {
        return next.run(request).await;
    }
    let refusal = text(StatusCode::METHOD_NOT_ALLOWED, "lagprobe only answers GET and HEAD");
    ([(ALLOW, "GET, HEAD"), (CONNECTION, "close")], refusal).into_response()
}

async fn authorize(With(site): With<Arc<Site>>, request: Request, next: Next) -> Response {
    match site.access.refusal(&request) {
        Some(refusal) => ([(CONNECTION, "close")], refusal).into_response(),
        None => next.run(request).await,
    }
}

async fn readiness(With(site): With<Arc<Site>>) -> Response {
    match site.state.look(Instant::now()).readiness() {
        Ok(()) => text(StatusCode::OK, "ready"),
        Err(why) => text(StatusCode::SERVICE_UNAVAILABLE, &why),
    }
}

async fn document() -> impl IntoResponse {
    let headers =
        [(CONTENT_SECURITY_POLICY, DOCUMENT.policy.as_str()), (REFERRER_POLICY, "no-referrer")];
    (headers, Html(DOCUMENT.html.as_str()))
}

/// It is given even when it is stale, with its age, which the page shows.
async fn page_data(With(site): With<Arc<Site>>, uri: Uri, permit: RenderPermit) -> Response {
    let Some(view) = View::at(uri.path()) else { return not_found() };
    let params = Params::parse(uri.query().unwrap_or_default());
    let request = PageRequest { paused_on: params.round, will_show: view != View::Status };
    let round = site.state.round_for_page(request);
    permit.stream(JSON, move |out| {
        let (name, round) = (site.selection.cluster_name.as_deref(), round.as_deref());
        view.write(out, &params, Status::of(name, &site.state, round), round)
    })
}

/// A round in which Kafka could not be reached is data too: its report says why.
async fn report(With(site): With<Arc<Site>>, permit: RenderPermit) -> Response {
    match site.state.look(Instant::now()).fresh() {
        Ok(data) => permit.stream(JSON, move |out| {
            json::write(out, &data.round.report, Order::Name, &Default::default())
        }),
        Err(why) => text(StatusCode::SERVICE_UNAVAILABLE, &why),
    }
}

async fn metrics(With(site): With<Arc<Site>>, permit: RenderPermit) -> Response {
    let now = site.state.look(Instant::now());
    let scrape = Scrape {
        status: now.status(site.outbox.as_ref().map(|outbox| outbox.counts())),
        data: now.fresh().ok(),
        unseen: site.state.unseen_groups(&now),
        selection: site.selection.clone(),
    };
    permit.stream(prometheus::CONTENT_TYPE, |out| scrape.write(out))
}

fn not_found() -> Response {
    let why = "there is no such page. Try /, /metrics, /api/report, /healthz or /readyz";
    text(StatusCode::NOT_FOUND, why)
}
