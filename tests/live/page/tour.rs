//! What someone on call does, by mouse and by keyboard.

use serde_json::json;

use super::browser::{Browser, ENTER, ESCAPE, LEFT};
use super::{LAGS, NAMES, open, serve};
use crate::sim::{Cluster, Group, Member, Topic};

/// 2^53 + 1, the first integer that a JavaScript number cannot hold.
const HUGE: i64 = 9_007_199_254_740_993;

fn cluster() -> Cluster {
    let billing = Group::classic("billing")
        .member(Member::new("till-1").host("/10.0.0.1").assigned("orders", [0]))
        .member(Member::new("till-2").host("/10.0.0.2").assigned("orders", [1]))
        .commits("orders", [400, 2000]);
    let cluster = Cluster::new(2)
        .topic(Topic::new("orders", [1600, 2000]))
        .topic(Topic::new("ledger", [HUGE + 2]).log_start(0, 2))
        .topic(Topic::new("quiet", [5]))
        .group(billing.coordinator(1))
        .group(Group::classic("archive").commits("ledger", [1]).coordinator(1));
    (0..60).fold(cluster, |cluster, number| {
        let name = format!("idle-{number:02}");
        cluster.group(Group::classic(&name).commits("quiet", [5]).coordinator(1))
    })
}

#[test]
#[ignore = "needs Chromium"]
fn a_tour_of_every_view() {
    let sim = cluster().start();
    let server = serve(&sim, "--timeout 1m --stall-after 1ms --cluster-name shop");
    let browser = open(&server);
    browser.shows(".brand", &["shop"]);

    filters_sorts_and_pages(&browser);
    finds_a_group_by_keyboard(&browser);
    follows_links_to_members_and_consumers(&browser);
    keeps_every_digit_and_copies_a_fix(&browser);
    remembers_the_theme(&browser);
    fits_a_phone(&browser);
    assert_eq!(browser.console(), [""; 0]);
}

fn filters_sorts_and_pages(browser: &Browser) {
    browser.shows(".filters a", &["62 All", "1 Stopped", "1 Stalled", "60 OK"]);
    // A group that pages comes before one that was already stopped, whatever their lags.
    browser.shows("tbody tr:nth-child(-n+3) .name", &["billing", "archive", "idle-00"]);
    browser.press("]");
    browser.shows(".pager span", &["51–62 of 62"]);
    browser.click("Stalled");
    browser.shows(NAMES, &["billing"]);
    browser.visit("groups?sort=name");
    browser.shows("[aria-sort=ascending]", &["Group"]);
    browser.value("document.querySelector('[aria-sort] a').click()");
    browser.shows("tbody tr:first-child .name", &["idle-59"]);
}

fn finds_a_group_by_keyboard(browser: &Browser) {
    browser.press("/nothing");
    browser.shows(".empty", &["Nothing here matches “nothing”."]);
    browser.press(&format!("{ESCAPE}/ORDERS"));
    browser.shows(NAMES, &["billing"]);
    browser.reload();
    browser.shows(NAMES, &["billing"]);
    assert_eq!(browser.value("document.getElementById('search').value"), "ORDERS");
    assert_eq!(browser.value("document.activeElement.id"), "search");
    browser.press(ENTER);
    browser.shows(".title", &["billing Stalled"]);
    browser.shows(".facts", &["classic group · Stable · 2 members · coordinated by broker 1"]);
    browser.mentions(".finding", &["has not committed on orders-0", "till-1 at /10.0.0.1"]);
    browser.value("document.querySelector('.plot').focus()");
    browser.press(LEFT);
    browser.shows("#cursor strong", &["1,200"]);
}

fn follows_links_to_members_and_consumers(browser: &Browser) {
    browser.shows(LAGS, &["1,200", "0"]);
    browser.click("till-2");
    browser.mentions("tbody", &["till-2", "OK", "/10.0.0.2", "orders-1"]);
    browser.shows(LAGS, &["0"]);
    browser.click("orders");
    browser.shows("h1", &["orders"]);
    browser.shows(NAMES, &["billing"]);
    browser.shows(LAGS, &["1,200"]);
    browser.press("2");
    browser.shows(NAMES, &["ledger", "orders", "quiet"]);
    browser.press("3");
    browser.shows("tbody td.health", &["Answering", "Answering"]);
    browser.shows("td[data-label='Groups coordinated']", &["62", "0"]);
}

fn keeps_every_digit_and_copies_a_fix(browser: &Browser) {
    browser.visit("group?name=archive");
    browser.shows(LAGS, &["9,007,199,254,740,993"]);
    browser.shows("td[data-label='Log end']", &["9,007,199,254,740,995"]);
    let rights = ["clipboardReadWrite", "clipboardSanitizedWrite"];
    browser.devtools("Browser.grantPermissions", json!({"permissions": rights}));
    // The second time, as over plain HTTP from another host, where there is no clipboard API.
    for hide_api in ["", "void Object.defineProperty(navigator, 'clipboard', {value: undefined})"] {
        browser.value("(window.board = navigator.clipboard).writeText('')");
        browser.value(hide_api);
        browser.click("Copy");
        browser.wait("board.readText()", |text| {
            let command = text.as_str().unwrap();
            command.starts_with("kafka-consumer-groups.sh ") && command.contains("--group archive")
        });
    }
}

fn remembers_the_theme(browser: &Browser) {
    let background = || browser.value("getComputedStyle(document.body).backgroundColor");
    let light = background();
    browser.press("t");
    let dark = background();
    assert_ne!(light, dark);
    browser.reload();
    assert_eq!(background(), dark);
    browser.press("t");
    assert_eq!(background(), light);
    let system = json!({"features": [{"name": "prefers-color-scheme", "value": "dark"}]});
    browser.devtools("Emulation.setEmulatedMedia", system);
    assert_eq!(background(), dark);
}

fn fits_a_phone(browser: &Browser) {
    let phone = json!({"width": 360, "height": 740, "deviceScaleFactor": 1, "mobile": false});
    browser.devtools("Emulation.setDeviceMetricsOverride", phone);
    for (view, title) in [
        ("groups", "Consumer groups"),
        ("group?name=archive", "archive"),
        ("topics", "Topics that groups read"),
        ("topic?name=ledger&tab=partitions", "ledger"),
        ("brokers", "Brokers"),
        ("findings", "Findings"),
    ] {
        browser.visit(view);
        browser.shows("h1", &[title]);
        let too_wide = "[...document.querySelectorAll('html, .scroller, .card, .tiles > *')]\
                        .filter(e => e.scrollWidth > e.clientWidth).map(e => e.className)";
        assert_eq!(browser.value(too_wide), json!([]), "{view}");
    }
    browser.click("?");
    browser.mentions("dialog[open]", &["Terms", "It could not be read", "Falling behind"]);
    let overflow = "(e => e.scrollWidth - e.clientWidth)(document.querySelector('dialog'))";
    assert_eq!(browser.value(overflow), 0);
    browser.click("Close");
    browser.shows("dialog[open]", &[]);
}
