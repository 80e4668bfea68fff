//! The page in headless Chromium, and the dashboard under promtool. The cluster is simulated, so the lab may be down.

mod browser;
mod dashboard;
mod habits;
mod names;
mod outage;
mod tour;

use std::process::Command;

use browser::Browser;

use crate::sim::Sim;
use crate::support::LAGPROBE;
use crate::support::server::Server;

const NAMES: &str = "tbody td:first-child .name";
const LAGS: &str = "tbody td.key";

fn serve(sim: &Sim, arguments: &str) -> Server {
    let mut command = Command::new(LAGPROBE);
    command.env_clear().args(["serve", "-b", &sim.bootstrap(), "--interval", "300ms"]);
    Server::start(command.args(arguments.split_whitespace()), ())
}

fn open(server: &Server) -> Browser {
    let browser = Browser::start();
    browser.go(&format!("http://{}/", server.address));
    browser
}
