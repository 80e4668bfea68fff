//! Running the executable, reading what it prints, and the clusters that many tests share.

mod clusters;
pub mod endpoint;
mod jaas;
mod report;
mod run;
mod saved;
#[path = "../../lab/server.rs"]
pub mod server;
mod terminal;

pub use clusters::{PASSWORD, USER, guarded, shop, with_login, with_tls};
pub use jaas::{jaas_file, login_module};
pub use report::Report;
pub use run::{Invocation, Output, at, lag, lagprobe, lagprobe_as, plain_login_properties};
pub use saved::Saved;
pub use terminal::Terminal;

#[track_caller]
pub fn assert_holds(text: &str, facts: &[&str]) {
    for fact in facts {
        assert!(text.contains(fact), "no {fact:?} in:\n{text}");
    }
}
