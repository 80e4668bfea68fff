//! `lagprobe storm-monitor`, and a spout's commits in the other commands.

mod monitor;
mod settings;
mod spouts;

use crate::sim::Sim;
use crate::support::{Invocation, Output, assert_holds, lagprobe};

const BILLING: &str = concat!(
    r#"{"orders":{"0":{"consumerCommittedOffset":40,"logHeadOffset":100,"lag":60},"#,
    r#""1":{"consumerCommittedOffset":150,"logHeadOffset":200,"lag":50},"#,
    r#""2":{"consumerCommittedOffset":300,"logHeadOffset":300,"lag":0}}}"#,
);

fn monitor(sim: &Sim, arguments: &str) -> Invocation {
    lagprobe(&format!("storm-monitor -b {} {arguments}", sim.bootstrap()))
}

impl Output {
    #[track_caller]
    fn gives_billings_lag(self) {
        assert_eq!(self.exits(0).stdout, BILLING);
    }

    /// Asserts that Storm UI would show a failure with these facts.
    #[track_caller]
    fn explains(self, facts: &[&str]) -> Self {
        assert!(
            self.stdout.starts_with(": Unable to get offset lags for kafka. Reason: "),
            "{self:#?}"
        );
        assert_holds(&self.stdout, &[facts, &["Fix: "]].concat());
        self.exits(0)
    }
}
