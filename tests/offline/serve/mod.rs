//! `lagprobe serve`.

mod access;
mod compat;
mod fleet;
mod group_routes;
mod lifecycle;
mod limits;
mod memory;
mod metrics;
mod page;
mod reload;
mod tls;
mod webhook;

use crate::sim::Sim;
use crate::support::server::{Metrics, Server};
use crate::support::{Invocation, lagprobe};

fn serve(sim: &Sim) -> Invocation {
    lagprobe(&format!("serve -b {} --interval 200ms", sim.bootstrap())).without_deadline()
}

/// The first scrape with this coverage.
#[track_caller]
fn covered(server: &Server, coverage: &str) -> Metrics {
    server.await_metric(&format!(r#"lagprobe_coverage{{coverage="{coverage}"}}"#), 1.0)
}

/// The server, once it has had a round with this coverage.
#[track_caller]
fn started(serve: Invocation, coverage: &str) -> Server {
    let server = serve.start();
    // Before the first round the coverage is none, too.
    server.await_rounds(1);
    covered(&server, coverage);
    server
}
