//! Mistakes on our own side, which the lab must not be blamed for.

use std::process::Command;

use crate::support::{LAGPROBE, Lab, TRUTH, only};

#[test]
#[ignore = "needs the lab"]
fn two_clusters_in_one_list_give_no_lag_in_either_order() {
    let lab = Lab::take();
    for (_, port) in lab.old_brokers() {
        let (ours, theirs) = ("127.0.0.1:19100", format!("127.0.0.1:{port}"));
        for list in [format!("{ours},{theirs}"), format!("{theirs},{ours}")] {
            let outcome = lab.as_admin().at(&list).lag(&[]);
            outcome.assert_coverage("none", 1).assert_groups("").assert_finding("clusters-differ");
        }
    }
    // The second is another name for a broker of the same cluster.
    let same = lab.as_admin().at("127.0.0.1:19100,localhost:19200");
    same.lag(&["-g", "billing"]).assert_groups(&only(TRUTH, &["billing"]));
}

#[test]
#[ignore = "needs the lab"]
fn a_name_too_long_for_kafkas_error_message_costs_no_other_group() {
    let lab = Lab::take();
    for (length, code) in [
        (32_600, "group-not-found"),
        (32_751, "group-name-too-long"),
        (32_767, "group-name-too-long"),
    ] {
        let long = "x".repeat(length);
        // By their hashes, these are on every partition of the offsets topic.
        let names = ["a", "b", "c", "d", "e", "f", "billing", "modern", &long];
        let outcome = lab.as_admin().lag(&names.map(|name| ["-g", name]).concat());
        let others = outcome.groups().iter().filter(|group| group["name"] != long);
        let others = others.map(|group| format!("{} {}", group["name"], group["coverage"]));
        assert_eq!(Vec::from_iter(others), [r#""billing" "complete""#, r#""modern" "complete""#]);
        outcome.assert_finding(code);
    }
}

#[test]
#[ignore = "needs the lab"]
fn too_few_file_descriptors_are_named() {
    let lab = Lab::take();
    let mut limited = Command::new("sh");
    limited.args(["-c", r#"ulimit -n 10; exec "$0" "$@""#, LAGPROBE, "lag"]);
    let outcome = lab.as_admin().complete(&mut limited, &[]);
    outcome.assert_finding("too-many-open-files");
    assert!(!outcome.to_string().contains("unreachable"), "{outcome}");
}
