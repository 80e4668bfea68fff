//! What a quick or a returning reader expects of keys, history, filters and Pause.

use serde_json::json;

use super::browser::{Browser, DOWN, ENTER, ESCAPE};
use super::{LAGS, NAMES, open, serve};
use crate::sim::{Cluster, Commit, Group, Member, Topic};

const FOCUS: &str = "document.activeElement.innerText";

/// `app-1` lags least, so its namesakes `app-10` to `app-19` come before it.
fn cluster() -> Cluster {
    let group = |n: i64| Group::classic(&format!("app-{n}")).commits("orders", [1000 - n]);
    Cluster::new(1).topic(Topic::new("orders", [1000])).groups((1..=70).map(group))
}

/// Holds back every answer of the server, until `release()` is called.
fn hold_answers(browser: &Browser) {
    browser.value(
        "void ((ask, gate) => { window.release = gate.resolve; \
         window.fetch = (...args) => gate.promise.then(() => ask(...args)) })(fetch, Promise.withResolvers())",
    );
}

#[test]
#[ignore = "needs Chromium"]
fn enter_waits_for_the_results_and_escape_leaves_the_search() {
    let sim = cluster().start();
    let server = serve(&sim, "--timeout 1m --no-age");
    let browser = open(&server);
    browser.shows("tbody tr:first-child .name", &["app-70"]);

    hold_answers(&browser);
    browser.press(&format!("/app-1{ENTER}"));
    browser.shows("tbody tr:first-child .name", &["app-70"]);
    browser.value("release()");
    browser.shows("h1", &["app-1"]);

    // The finding above this table is no result of its search.
    browser.mentions(".finding", &["group app-1 "]);
    browser.press(&format!("/orders-0{DOWN}"));
    browser.wait(FOCUS, |text| text == "orders");

    browser.press("1");
    browser.shows("h1", &["Consumer groups"]);
    browser.press("/APP-2");
    browser.shows("tbody tr:nth-child(-n+2) .name", &["app-2", "app-29"]);
    browser.press(ESCAPE);
    browser.shows(".pager span", &["1–50 of 70"]);
    browser.press("2");
    browser.shows(NAMES, &["orders"]);
    assert_eq!(browser.console(), [""; 0]);
}

#[test]
#[ignore = "needs Chromium"]
fn back_returns_to_the_same_scroll_and_focus() {
    let sim = cluster().start();
    let server = serve(&sim, "--timeout 1m --no-age");
    let browser = open(&server);
    browser.visit("groups?sort=-lag");
    browser.shows("[aria-sort]", &["Lag"]);
    browser.press(&"j".repeat(40));
    let place = format!("[scrollY, {FOCUS}]");
    let before = browser.value(&place);
    assert!(before[0].as_f64() > Some(300.0) && before[1] == "app-31", "{before}");

    browser.press(ENTER);
    browser.shows("h1", &["app-31"]);
    assert_eq!(browser.value("scrollY"), 0);
    browser.shows(".finding[open] code", &["no-members"]);
    browser.value("document.querySelector('summary').click()");
    browser.value("history.back()");
    browser.wait(&place, |now| *now == before);
    browser.value("history.forward()");
    browser.shows(".finding:not([open]) code", &["no-members"]);
    browser.value("history.back()");
    browser.wait(&place, |now| *now == before);

    browser.reload();
    browser.wait(&place, |now| *now == before);
    browser.press(&format!("j{ENTER}"));
    browser.shows("h1", &["app-30"]);
}

#[test]
#[ignore = "needs Chromium"]
fn pause_holds_its_round_through_sorts_searches_and_links() {
    let sim = cluster().start();
    let server = serve(&sim, "--timeout 1m --no-age");
    let browser = open(&server);
    browser.visit("groups?search=app-7&sort=name");
    browser.shows(LAGS, &["7", "70"]);
    browser.press("p");
    browser.shows(".pulse", &["Paused"]);
    let notice = browser.value("document.querySelector('.notice').innerText");

    sim.change(|cluster| cluster.partition_mut("orders", 0).high_watermark = 1100);
    server.await_metric(r#"lagprobe_group_lag{group="app-7"}"#, 107.0);
    browser.visit("groups?search=app-7");
    browser.click("Lag");
    browser.shows("[aria-sort]", &["Lag"]);
    assert_eq!(browser.texts(LAGS), json!(["7", "70"]));
    browser.click("app-70");
    browser.shows("h1", &["app-70"]);
    assert_eq!(browser.texts(LAGS), json!(["70"]));
    assert_eq!(browser.texts(".notice"), json!([notice]));

    // Other readers look at and pause on later rounds, and the server keeps only a few.
    let pause_elsewhere = || {
        server.await_rounds(2);
        server.get("/api/page/groups");
        server.get("/api/page/groups?round=0");
    };
    hold_answers(&browser);
    (0..3).for_each(|_| pause_elsewhere());
    browser.value("release()");
    browser.mentions(".notice", &["no longer has this round"]);
    assert_eq!(browser.texts(LAGS), json!(["70"]));

    browser.press("p");
    browser.shows(LAGS, &["170"]);
    browser.shows(".notice", &[]);
}

#[test]
#[ignore = "needs Chromium"]
fn a_filter_that_leaves_nothing_is_still_shown() {
    let sim = cluster().start();
    let server = serve(&sim, "--timeout 1m --no-age");
    let browser = open(&server);
    browser.visit("groups?health=rewound&search=app-70");
    browser.shows(".filters [aria-current]", &["0 Rewound"]);
    browser.shows(".empty", &["Nothing here matches “app-70” and the filter."]);
    browser.click("Show all");
    browser.shows(NAMES, &["app-70"]);
    browser.shows(".filtered", &[]);

    browser.visit("findings?severity=constructor");
    browser.mentions(".filtered", &["Filtered by severity: constructor"]);
    assert_eq!(browser.console(), [""; 0]);
}

#[test]
#[ignore = "needs Chromium"]
fn only_amounts_get_commas() {
    let spout = Commit::with_metadata(0, r#"{"topologyId":"web..7-1712345678","taskId":1234}"#);
    let sim = Cluster::new(1)
        .topic(Topic::new("t-20240101", [90_000]).log_start(0, 25_000))
        .group(Group::memberless("job-123456").commit("t-20240101", 0, spout))
        .start();
    let server = serve(&sim, "--timeout 1m --no-age");
    let browser = open(&server);
    let note = "up to 25,000 lost, task 1234 of Storm topology web..7-1712345678";
    browser.mentions("td", &["job-123456", note]);
    browser.click("job-123456");
    browser.mentions("td", &["t-20240101-0", note]);
}

#[test]
#[ignore = "needs Chromium"]
fn a_new_groups_chart_has_no_unknown_past() {
    let sim = cluster().start();
    let server = serve(&sim, "--timeout 1m --no-age");
    server.await_rounds(3);
    let member = Member::new("m").assigned("orders", [0]);
    let group = Group::classic("new").member(member).commits("orders", [1]);
    sim.change(|cluster| cluster.add_group(group));
    let browser = open(&server);
    browser.visit("group?name=new");
    browser.mentions(".chart h2", &["Lag in the last"]);
    assert_eq!(browser.value("document.querySelectorAll('.gap').length"), 0);
}
