//! One group by its URL, for autoscalers and scripts.

use std::sync::Arc;
use std::time::Instant;

use axum::extract::{Path, State as With};
use axum::http::header::CONTENT_TYPE;
use axum::http::{StatusCode, Uri};
use axum::response::{IntoResponse, Response};
use serde_json::json;

use super::site::{Refusal, Site};
use super::stream::{JSON, RenderPermit};
use crate::analysis::Coverage;
use crate::diagnose::why_lag_is_inexact;
use crate::render::json;
use crate::report::Report;

pub(super) async fn report(
    With(site): With<Arc<Site>>,
    Path(name): Path<String>,
    uri: Uri,
    permit: RenderPermit,
) -> Result<Response, Refusal> {
    let round = match site.only(&uri)?.state.look(Instant::now()).fresh() {
        Ok(data) => data.round.clone(),
        Err(why) => return Ok(failure(StatusCode::SERVICE_UNAVAILABLE, &why)),
    };
    if round.report.group(&name).is_some() {
        return Ok(permit.stream(JSON, move |out| json::write_group(out, &round.report, &name)));
    }
    let (status, why) = absence(&round.report, &name);
    Ok(failure(status, &why))
}

/// An autoscaler acts on any number that it is given, so only an exact and fresh one is.
pub(super) async fn lag(
    With(site): With<Arc<Site>>,
    Path(name): Path<String>,
    uri: Uri,
) -> Result<Response, Refusal> {
    let lag = site
        .only(&uri)?
        .state
        .look(Instant::now())
        .fresh()
        .and_then(|data| exact_lag(&data.round.report, &name));
    Ok(match lag {
        Ok(lag) => ([(CONTENT_TYPE, JSON)], format!("{}\n", json!({"lag": lag}))).into_response(),
        Err(why) => failure(StatusCode::SERVICE_UNAVAILABLE, &why),
    })
}

fn exact_lag(report: &Report, name: &str) -> Result<u64, String> {
    let group = report.group(name).ok_or_else(|| absence(report, name).1)?;
    group.exact_lag().ok_or_else(|| {
        let why = match group.coverage() {
            Coverage::Complete => why_lag_is_inexact(&group.summary()),
            _ => {
                let mut causes = report
                    .findings()
                    .iter()
                    .filter(|it| it.explains_a_gap() && it.names_group(name));
                causes.next().map(|it| it.summary().to_owned()).or_else(|| report.shortfall())
            }
        };
        format!(
            "the lag is not exact: {}",
            why.as_deref().unwrap_or("the group has no commits and no partitions")
        )
    })
}

/// A group that could not be seen may still exist.
fn absence(report: &Report, name: &str) -> (StatusCode, String) {
    let analysis = &report.analysis;
    let is_unseen = analysis.unseen_groups().iter().any(|group| group.name == name);
    if analysis.is_missing(name) {
        (StatusCode::NOT_FOUND, "the cluster has no such group".into())
    } else if !analysis.selects(name) || analysis.lists_every_group() && !is_unseen {
        (StatusCode::NOT_FOUND, "there is no such group among those that lagprobe reads".into())
    } else {
        (
            StatusCode::SERVICE_UNAVAILABLE,
            report.shortfall().unwrap_or_else(|| "the group cannot be seen".into()),
        )
    }
}

fn failure(status: StatusCode, why: &str) -> Response {
    let mut body = Vec::new();
    let _ = json::append_line(&mut body, &json!({"error": why}));
    (status, [(CONTENT_TYPE, JSON)], body).into_response()
}
