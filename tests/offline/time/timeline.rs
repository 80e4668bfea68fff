//! Hours of history with no waiting: real snapshots, each given the time that a test chooses.

use jiff::Timestamp;
use serde_json::Value;

use super::ask;
use crate::sim::Cluster;
use crate::support::{Invocation, Report, Saved, lagprobe};

const START: i64 = 1_800_000_000;

pub struct Timeline(Vec<String>);

impl Timeline {
    /// A snapshot at each of these seconds, taken once `script` has changed the cluster for it.
    pub fn of(cluster: Cluster, seconds: &[i64], script: impl Fn(&mut Cluster, i64)) -> Self {
        let sim = cluster.start();
        let snapshot = |&second: &i64| {
            sim.change(|cluster| script(cluster, second));
            let saved = Saved::by(ask(&sim, "doctor")).0.text();
            let (header, contents) = saved.split_once('\n').unwrap();
            let mut contents: Value = serde_json::from_str(contents).unwrap();
            contents["snapshot"]["taken_at"] =
                Timestamp::from_second(START + second).unwrap().to_string().into();
            format!("{header}\n{contents}\n")
        };
        Self(seconds.iter().map(snapshot).collect())
    }

    /// The story as it stood one snapshot earlier.
    pub fn before_last(&self) -> Self {
        Self(self.0.split_last().unwrap().1.to_vec())
    }

    /// The files are given newest first, since their order must not matter.
    pub fn replay(&self, arguments: &str) -> Invocation {
        let run = lagprobe(arguments).args("--ignore slow-broker");
        self.0.iter().enumerate().rev().fold(run, |run, (index, saved)| {
            run.file(&format!("{index}.json"), saved).args(&format!("--from {index}.json"))
        })
    }

    /// Asserts the health of the group `app`, and the codes of all errors and warnings.
    #[track_caller]
    pub fn is(&self, health: &str, codes: &[&str]) -> Report {
        self.is_with("", health, codes)
    }

    #[track_caller]
    pub fn is_with(&self, flags: &str, health: &str, codes: &[&str]) -> Report {
        let report = self.replay("doctor").args(flags).json();
        report.group_has("app", serde_json::json!({ "health": health })).warns(codes);
        report
    }
}
