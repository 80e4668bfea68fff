//! One group by its URL.

use serde_json::json;

use super::{covered, serve, started};
use crate::sim::Group;
use crate::support::shop;

#[test]
fn a_lag_is_given_only_while_it_is_exact() {
    let partly = Group::memberless("a/b ü").commit("orders", 0, 100);
    let sim = shop().group(partly).start();
    let server = started(serve(&sim), "complete");
    let get = |path: &str| server.get(&format!("/api/groups/{path}"));
    assert_eq!(get("billing/lag").json(), json!({"lag": 110}));
    let report = get("billing").json();
    assert_eq!(
        (&report["name"], &report["lag"], &report["check_state"]),
        (&json!("billing"), &json!(110), &json!("OK"))
    );
    let inexact = get("a%2Fb%20%C3%BC/lag");
    assert!(
        inexact.status == 503 && inexact.text().contains("no commit and no owner"),
        "{}",
        inexact.text()
    );
    assert_eq!(["absent", "absent/lag"].map(|path| get(path).status), [404, 503]);

    (1..=3).for_each(|broker| sim.stop(broker));
    covered(&server, "none");
    server.await_rounds(2);
    assert_eq!(["billing", "billing/lag", "absent"].map(|path| get(path).status), [503; 3]);
    assert!(get("billing/lag").text().contains("no lag could be read: "));
}
