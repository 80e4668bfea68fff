//! Anybody who can join a group chooses names that the page will show.

use serde_json::json;

use super::{LAGS, NAMES, open, serve};
use crate::sim::{Cluster, Group, Member, Topic};

/// In the order of the list, with how each is shown.
const NAMED: [(&str, &str); 6] = [
    ("\"'><img src=x onerror=window.ran=1>", "\"'><img src=x onerror=window.ran=1>"),
    ("</script><script>window.ran=1</script>", "</script><script>window.ran=1</script>"),
    ("<script>", "<script>"),
    ("__proto__", "__proto__"),
    ("a&tab=b#c +%41/?ü", "a&tab=b#c +%41/?ü"),
    ("two\nlines\u{202e}", r"two\nlines\u{202e}"),
];

#[test]
#[ignore = "needs Chromium"]
fn names_stay_text_and_their_links_lead_to_them() {
    // Each is the name of a group, a topic, a member, a host and a state, and is part of a finding.
    let mut cluster = NAMED.iter().fold(Cluster::new(1), |cluster, (name, _)| {
        let member = Member::new(name).host(name).assigned(name, [0]);
        let group = Group::classic(name).member(member).commits(name, [1]).in_state(name);
        cluster.topic(Topic::new(name, [9]).log_start(0, 2)).group(group)
    });
    cluster.id = "<script>".into();
    let sim = cluster.start();
    let server = serve(&sim, "--timeout 1m --no-age");
    let browser = open(&server);
    let intruders = "[document.querySelectorAll('script, img').length, window.ran ?? null]";

    for (row, (_, shown)) in NAMED.iter().enumerate() {
        for (view, title) in [("topics", "Topics that groups read"), ("groups", "Consumer groups")]
        {
            browser.visit(&format!("{view}?sort=name"));
            browser.shows("h1", &[title]);
            browser.shows(NAMES, &NAMED.map(|(_, shown)| shown));
            browser.value(&format!("document.querySelectorAll('td a')[{row}].click()"));
            browser.shows("h1", &[shown]);
            browser.shows(LAGS, &["7"]);
            browser.mentions(".finding", &[&format!("group {shown}"), "deleted"]);
            assert_eq!(browser.value(intruders), json!([1, null]), "{shown}");
        }
    }
    browser.mentions("footer", &["cluster <script>"]);
    assert_eq!(browser.console(), [""; 0]);

    // The policy is a second line of defence, should the page ever slip.
    let slip = "(() => { try { document.body.innerHTML = '<b>' } catch (e) { return e.name } })()";
    assert_eq!(browser.value(slip), "TypeError");
}

#[test]
#[ignore = "needs Chromium"]
fn a_link_to_another_cluster_shows_no_numbers() {
    let group = Group::classic("billing").commits("orders", [1]);
    let sim = Cluster::new(1).topic(Topic::new("orders", [9])).group(group).start();
    let server = serve(&sim, "--timeout 1m --no-age");
    let browser = open(&server);
    browser.shows(LAGS, &["8"]);
    browser.visit("groups?cluster=north");
    browser.mentions("#notices", &["reads no cluster named “north”"]);
    browser.shows(LAGS, &[]);
    browser.value("document.querySelector('.brand').click()");
    browser.shows(LAGS, &["8"]);
}
