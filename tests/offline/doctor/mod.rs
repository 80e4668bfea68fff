//! `lagprobe doctor`. Each fault stands beside a near miss that must not be taken for it.

mod brokers;
#[path = "../../lab/diagnosis.rs"]
mod diagnosis;
mod listeners;
mod manners;
mod network;
mod offsets;
mod output;
mod rights;

use diagnosis::{Diagnosis, UNRESOLVABLE};
use serde_json::Value;

use crate::sim::Sim;
use crate::support::{Invocation, Report, at, lagprobe};

/// `lagprobe doctor`, bootstrapping from broker 1.
fn doctor(sim: &Sim) -> Invocation {
    at(sim, "doctor")
}

fn doctor_at(bootstrap: impl std::fmt::Display) -> Invocation {
    lagprobe(&format!("doctor -b {bootstrap}"))
}

impl Diagnosis for Report {
    fn document(&self) -> &Value {
        &self.json
    }

    fn exit_status(&self) -> Option<i32> {
        self.output.status
    }
}
