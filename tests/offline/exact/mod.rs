//! A figure is exact, and a state is OK, only by evidence.

mod denied;
mod failures;
mod share;
mod thresholds;
mod unread;

use crate::sim::Sim;
use crate::support::{Output, at};

/// Runs `check`, and asserts its exit status and these facts of its output.
#[track_caller]
fn check(sim: &Sim, flags: &str, status: i32, facts: &[&str]) -> Output {
    let output = at(sim, "check").without_deadline().args(flags).run().exits(status);
    crate::support::assert_holds(&output.stdout, facts);
    output
}

/// A server that has had a round, with both exporters' names.
#[cfg(feature = "serve")]
fn served(sim: &Sim, flags: &str) -> crate::support::server::Server {
    let serve = at(sim, "serve --interval 200ms --compat kafka-exporter,kafka-lag-exporter");
    let server = serve.without_deadline().args(flags).start();
    server.await_rounds(2);
    server
}
