//! What a live test needs: the lab to itself, a way in, and what lagprobe said.
//!
//! ```ignore
//! let lab = Lab::take();
//! lab.as_user("probe").lag(&["-g", "billing"]).assert_coverage("complete", 0);
//! ```

mod client;
pub mod clinic;
mod lab;
#[path = "../../lab/outcome.rs"]
mod outcome;
pub mod proxy;
#[path = "../../lab/server.rs"]
pub mod server;
mod verdict;

pub use client::{Client, Listener, Mechanism, TIMEOUT};
pub use lab::{Lab, Running, succeed};
pub use outcome::{LAGPROBE, OLD_TRUTH, Outcome, TRUTH, group_names, only, partitions, word};
pub use verdict::verdict;
