//! From a request to a reply.

use std::sync::Arc;
use std::time::Instant;

use axum::Router;
use axum::extract::{Request, State as With};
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

use super::group_routes;
use super::page::{self, DOCUMENT, Params, Status, View};
use super::round_cache::PageRequest;
use super::site::{Refusal, Site};
use super::stream::{JSON, RenderPermit, text};
use crate::render::prometheus::{self, Scrape};
use crate::render::{Order, json};

pub(super) fn router(site: Arc<Site>) -> Router {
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
        .route("/api/groups/{name}", get(group_routes::report))
        .route("/api/groups/{name}/lag", get(group_routes::lag))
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

/// Of several clusters, one that is ready is enough.
async fn readiness(With(site): With<Arc<Site>>, uri: Uri) -> Result<Response, Refusal> {
    let each = site
        .chosen(&uri)?
        .into_iter()
        .map(|cluster| cluster.state.look(Instant::now()).readiness());
    Ok(match each.reduce(Result::or) {
        Some(Err(why)) => text(StatusCode::SERVICE_UNAVAILABLE, &why),
        _ => text(StatusCode::OK, "ready"),
    })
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
    let cluster = match site.chosen(&uri).as_deref() {
        // A link to another cluster must not show the numbers of this one.
        Err(&refusal) => return refusal.into_response(),
        Ok(&[cluster]) if view != View::Clusters || site.clusters.len() == 1 => Some(cluster),
        Ok(_) => None,
    };
    let Some(cluster) = cluster else {
        return permit.stream(JSON, move |out| page::write_overview(out, &site.clusters, &params));
    };
    let request = PageRequest { paused_on: params.round, will_show: view != View::Status };
    let (title, state, count) = (cluster.title.clone(), cluster.state.clone(), site.clusters.len());
    let round = state.round_for_page(request);
    permit.stream(JSON, move |out| {
        let round = round.as_deref();
        view.write(out, &params, Status::of(title.as_deref(), count, &state, round), round)
    })
}

/// A round in which Kafka could not be reached is data too: its report says why.
async fn report(
    With(site): With<Arc<Site>>,
    uri: Uri,
    permit: RenderPermit,
) -> Result<Response, Refusal> {
    Ok(match site.only(&uri)?.state.look(Instant::now()).fresh() {
        Ok(data) => permit.stream(JSON, move |out| {
            json::write(out, &data.round.report, Order::Name, &Default::default())
        }),
        Err(why) => text(StatusCode::SERVICE_UNAVAILABLE, &why),
    })
}

async fn metrics(
    With(site): With<Arc<Site>>,
    uri: Uri,
    permit: RenderPermit,
) -> Result<Response, Refusal> {
    let clusters = site.chosen(&uri)?.into_iter().map(|cluster| cluster.scrape()).collect();
    let scrape = Scrape { clusters, selection: site.selection };
    Ok(permit.stream(prometheus::CONTENT_TYPE, |out| scrape.write(out)))
}

fn not_found() -> Response {
    let why = "there is no such page. Try /, /metrics, /api/report, /api/groups/NAME, /healthz or /readyz";
    text(StatusCode::NOT_FOUND, why)
}
