//! Clusters that are busy, or large.

use std::collections::BTreeSet;

use crate::support::{Lab, partitions, word};

#[test]
#[ignore = "needs the lab"]
fn a_consumer_that_commits_every_record_never_shows_negative_lag() {
    const SAMPLES: usize = 150;
    let lab = Lab::take();
    let _busy = lab.busy_group();
    let mut commits_seen = BTreeSet::new();
    for _ in 0..SAMPLES {
        let outcome = lab.as_admin().lag(&["-g", "busy"]);
        let rows = partitions(outcome.assert_coverage("complete", 0).group("busy"));
        assert_eq!(rows.len(), 3, "{outcome}");
        for row in rows {
            assert_eq!(row["status"], "ok", "{outcome}");
            let [committed, log_end, lag] =
                ["committed", "log_end", "lag"].map(|key| row[key].as_i64().unwrap());
            assert!(lag >= 0 && lag == log_end - committed, "{outcome}");
        }
        commits_seen.insert(rows[0]["committed"].as_i64());
    }
    assert!(commits_seen.len() > SAMPLES / 10, "the group was not busy: {commits_seen:?}");
}

#[test]
#[ignore = "needs the lab"]
fn requests_grow_with_brokers_and_not_with_groups() {
    const GROUPS: usize = 400;
    let lab = Lab::take();
    let _scale = lab.scale_up(8, GROUPS);
    let (outcome, counts) = lab.as_admin().tapped_lag(&["--group-regex", "scale-.*"]);

    assert_eq!(outcome.assert_coverage("complete", 0).groups().len(), GROUPS);
    for group in outcome.groups() {
        let number: i64 = word(&group["name"]).trim_start_matches("scale-").parse().unwrap();
        let lags: Vec<_> = partitions(group).iter().map(|row| row["lag"].as_i64()).collect();
        assert_eq!(lags, [Some(10 - number % 10); 50], "{group}");
    }
    assert!(counts["requests"].as_u64().unwrap() <= 56, "{counts}");

    // The lab's other groups add a describe call for each type of group on each coordinator.
    let (outcome, counts) = lab.as_admin().tapped_lag(&[]);
    assert!(outcome.assert_coverage("complete", 0).groups().len() > GROUPS);
    assert!(counts["requests"].as_u64().unwrap() <= 56, "{counts}");
}
