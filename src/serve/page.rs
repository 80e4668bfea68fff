//! The routes of the page. Its data is given even when it is stale, with its age, which the page shows.

use hyper::header::{CONTENT_SECURITY_POLICY, REFERRER_POLICY};

use super::holds::Wish;
use super::reply::{JSON, Reply};
use super::state::State;
use crate::render::page::{DOCUMENT, Latest, Params, Standing, View};

pub(super) fn document() -> Reply {
    Reply::streamed("text/html; charset=utf-8", |out| out.write_all(DOCUMENT.html.as_bytes()))
        .header(CONTENT_SECURITY_POLICY, &DOCUMENT.policy)
        .header(REFERRER_POLICY, "no-referrer")
}

pub(super) fn data(view: View, query: &str, state: &State, cluster_name: Option<String>) -> Reply {
    let params = Params::parse(query);
    let wish = Wish { paused_on: params.round, will_show: view != View::Status };
    let round = state.round_for_page(wish);
    let (interval, stale_after) = (state.interval, state.lifetime);
    Reply::streamed(JSON, move |out| {
        let latest = round.as_ref().map(|round| Latest {
            report: &round.report,
            trail: &round.trail,
            age: round.finished.elapsed(),
        });
        let cluster_name = cluster_name.as_deref();
        view.write(out, &params, &Standing { cluster_name, interval, stale_after, latest })
    })
}
