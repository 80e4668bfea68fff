//! The page says how far its numbers can be trusted, whatever fails.

use super::{LAGS, open, serve};
use crate::sim::{Cluster, Group, Topic};

#[test]
#[ignore = "needs Chromium"]
fn what_is_unknown_partial_or_stale_says_so() {
    let sim = Cluster::new(2)
        .topic(Topic::new("orders", [100, 200]).only_on([1, 2]))
        .group(Group::classic("billing").commits("orders", [40, 150]).coordinator(1))
        .start();
    let server = serve(&sim, "--timeout 1m");
    let browser = open(&server);
    let lag_is = |lag| browser.shows(".tiles > :first-child dd", &[lag]);
    browser.click("billing");
    lag_is("110");
    browser.shows(".pulse", &["Live"]);
    browser.shows(".notice", &[]);

    // One broker dies with the only copy of a partition.
    sim.stop_and_fence(2);
    lag_is("≥ 60");
    browser.shows(LAGS, &["unknown", "60"]);
    browser.mentions(".notice", &["Part of the lag could not be read"]);
    browser.mentions(".finding", &["partition-offline"]);
    browser.mentions(".legend", &["at least"]);

    // So does the other.
    sim.stop(1);
    browser.mentions(".notice", &["No lag can be read from Kafka"]);
    browser.mentions(".empty", &["It may still exist; its lag is unknown"]);
    browser.mentions(".legend", &["unknown"]);
    browser.mentions(".finding", &["connection refused"]);
    browser.shows(".tiles, td", &[]);

    (1..=2).for_each(|broker| sim.restart(broker));
    lag_is("110");
    browser.shows(".notice", &[]);

    browser.press("p");
    browser.shows(".pulse", &["Paused"]);
    sim.change(|cluster| cluster.group_mut("billing").set_commit("orders", 0, 100));
    server.await_metric(r#"lagprobe_group_lag{group="billing"}"#, 50.0);
    browser.value("new Promise(polls => setTimeout(polls, 1200))");
    lag_is("110");
    browser.press("p");
    lag_is("50");
    assert_eq!(browser.console(), [""; 0]);

    // Ten minutes pass between any two looks at the clock, so whatever is shown is old.
    let later = "(now => { Date.now = () => now() + (window.skipped += 600e3) })(Date.now)";
    browser.value(&format!("window.skipped = 0, {later}"));
    browser.mentions(".notice", &["These numbers are stale"]);
    browser.wait("getComputedStyle(document.querySelector('main')).filter", |f| f != "none");

    drop(server);
    browser.mentions(".notice", &["lagprobe does not answer", "The last round seen was at"]);
    browser.visit("group?name=other");
    browser.shows("main *", &[]);
}

#[test]
#[ignore = "needs Chromium"]
fn counts_that_may_be_short_say_so() {
    let group = |name, broker| Group::classic(name).commits("orders", [100]).coordinator(broker);
    let sim = Cluster::new(2)
        .topic(Topic::new("orders", [100]).only_on([1]))
        .groups([group("near", 1), group("far", 2)])
        .start();
    sim.stop(2);
    let server = serve(&sim, "--timeout 1m");
    let browser = open(&server);
    browser.shows(".filters a", &["≥ 1 All", "≥ 1 OK"]);
    browser.visit("groups?health=stalled");
    browser.shows(".filters [aria-current]", &["≥ 0 Stalled"]);
    browser.mentions(".empty", &["There may be some that could not be read"]);
    browser.visit("topics");
    browser.shows("td.health", &["OK of the groups seen"]);

    sim.restart(2);
    browser.shows("td.health", &["OK"]);
    browser.visit("groups");
    browser.shows(".filters a", &["2 All", "2 OK"]);

    // Now that it has been seen, an outage does not take it off the list.
    sim.stop(2);
    browser.shows(".filters a", &["≥ 2 All", "≥ 1 Unknown", "≥ 1 OK"]);
    browser.shows(LAGS, &["unknown", "0"]);
    browser.click("far");
    browser.mentions(".empty", &["There may be some that could not be read"]);
    browser.mentions(".finding[open]", &["connection refused"]);
}
