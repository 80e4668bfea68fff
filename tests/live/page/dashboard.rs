//! The Grafana dashboard asks only for what `serve` gives, in PromQL that Prometheus accepts.

use std::collections::BTreeSet;
use std::process::Command;

use regex::Regex;
use serde_json::{Value, json};

use super::serve;
use crate::sim::{Cluster, Group, Topic};
use crate::support::succeed;

/// Those of the panels, and the selectors that fill the variables.
fn expressions() -> Vec<String> {
    let dashboard: Value =
        serde_json::from_str(include_str!("../../../deploy/grafana-dashboard.json")).unwrap();
    let each = |list: &Value| list.as_array().unwrap().clone();
    let targets = each(&dashboard["panels"]).into_iter().flat_map(|panel| each(&panel["targets"]));
    let variables = each(&dashboard["templating"]["list"]).into_iter().filter_map(|variable| {
        let call = variable["query"].as_str()?.strip_prefix("label_values(")?.strip_suffix(')')?;
        let (selector, label) = call.rsplit_once(", ")?;
        Some(format!("count by ({label}) ({selector})"))
    });
    targets.map(|target| target["expr"].as_str().unwrap().to_owned()).chain(variables).collect()
}

#[test]
#[ignore = "needs promtool"]
fn every_expression_parses() {
    let rule = |(number, expression)| json!({"record": format!("r{number}"), "expr": expression});
    let rules: Vec<_> = expressions().into_iter().enumerate().map(rule).collect();
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, json!({"groups": [{"name": "all", "rules": rules}]}).to_string())
        .unwrap();
    let said = succeed(Command::new("promtool").args(["check", "rules"]).arg(file.path()));
    assert!(rules.len() > 20 && said.contains(&format!("{} rules found", rules.len())), "{said}");
}

#[test]
#[ignore = "runs with the other live tests"]
fn every_metric_and_label_is_one_that_serve_gives() {
    let written = jiff::Timestamp::now().as_millisecond() - 60_000;
    let orders = Topic::new("orders", [100]).log_start(0, 20).written_at(0, 20..100, written);
    let sim = Cluster::new(1)
        .topic(orders.config("retention.ms", "3600000"))
        .group(Group::classic("billing").commits("orders", [10]))
        .start();
    let scrape = serve(&sim, "--timeout 1m").await_rounds(3);

    let metric = Regex::new(r"lagprobe_\w+").unwrap();
    let labels = Regex::new(r"by \(([^)]*)\)|(\w+)[=!]~?\x22").unwrap();
    for expression in expressions() {
        // Prometheus adds the first two, and naming the clusters adds the third.
        let mut given = BTreeSet::from(["job", "instance", "cluster"]);
        for name in metric.find_iter(&expression).map(|found| found.as_str()) {
            let series = scrape.0.keys().find(|series| series.split('{').next() == Some(name));
            let series = series.unwrap_or_else(|| panic!("no {name} in {scrape:#?}"));
            given.extend(series.split(['{', ',']).filter_map(|pair| Some(pair.split_once('=')?.0)));
        }
        for (_, [list]) in labels.captures_iter(&expression).map(|found| found.extract()) {
            assert!(list.split(", ").all(|label| given.contains(label)), "{list} in {expression}");
        }
    }
}
