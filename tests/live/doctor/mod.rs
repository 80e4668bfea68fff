//! `doctor` on real Kafka: each fault beside a near miss, and each fix applied as it is printed.

mod access;
#[path = "../../lab/diagnosis.rs"]
mod diagnosis;
mod faults;
mod listeners;
mod outage;
mod remedies;

use std::time::{Duration, Instant};

use diagnosis::{Diagnosis, UNRESOLVABLE};
use serde_json::Value;

use crate::support::{Client, Outcome, TIMEOUT, word};

impl Diagnosis for Outcome {
    fn document(&self) -> &Value {
        &self.json
    }

    fn exit_status(&self) -> Option<i32> {
        Some(self.status)
    }
}

impl Client {
    /// The arguments are split at spaces.
    fn doctor(&self, arguments: &str) -> Outcome {
        self.run("doctor", &Vec::from_iter(arguments.split_whitespace()))
    }

    /// For just after a change, which a broker learns of a little later than the tool that made it.
    #[track_caller]
    fn comes_to(&self, arguments: &str, diagnosis: &str) -> Outcome {
        let started = Instant::now();
        loop {
            let outcome = self.doctor(arguments);
            if outcome.diagnosis(diagnosis) == diagnosis || started.elapsed() > TIMEOUT {
                outcome.diagnoses(diagnosis);
                return outcome;
            }
            std::thread::sleep(Duration::from_millis(100));
        }
    }
}

fn error_codes(outcome: &Outcome) -> Vec<String> {
    let findings = outcome.json["findings"].as_array().unwrap().iter();
    findings.filter(|one| one["severity"] == "error").map(|one| word(&one["code"])).collect()
}
