//! `check` is OK only below a threshold, and CRITICAL only at or above it, for every value within the bounds.

use super::check;
use crate::sim::{Cluster, Group, Member, Topic};
use crate::support::{at, shop};

const HOUR: i64 = 3_600_000;

#[test]
fn a_partition_without_a_commit_may_hold_all_that_is_retained() {
    // The lag is 10, and up to 50 more.
    let fresh = Group::classic("fresh").member(Member::new("m").assigned("payments", 0..2));
    let sim = shop().group(fresh.commits("payments", [40])).start();
    for (flags, status, fact) in [
        ("--crit-lag 10", 2, "has a lag of >=10 (limit 10)"),
        ("--crit-lag 11", 3, "between 10 and 60 (limit 11): it has no commit on payments-1"),
        ("--crit-lag 60", 3, "--ignore no-commit"),
        ("--crit-lag 61", 0, "the largest known lag is 10 in fresh, and none is above 60"),
        ("--warn-lag 10 --crit-lag 61", 1, "(limit 10)"),
        ("--warn-lag 10 --crit-lag 60", 3, "(limit 60)"),
        ("--warn-lag 60 --crit-lag 61", 3, "(limit 60)"),
        ("--crit-lag 11 --ignore no-commit", 0, "known lag is 10"),
        ("--crit-age 1h --allowed-lag 10", 3, "age of group fresh is unknown"),
        ("--crit-age 1h --allowed-lag 10 --ignore age-unknown", 3, "no commit on payments-1"),
        ("--crit-age 1h --allowed-lag 50", 0, "known lag is 10"),
        ("", 0, "max_lag=U;"),
    ] {
        check(&sim, &format!("-g fresh {flags}"), status, &[fact]);
    }
}

#[test]
fn a_named_group_with_nothing_to_measure_is_not_below_a_threshold() {
    let sim = shop()
        .group(Group::classic("bare").member(Member::new("m")))
        .group(Group::connect("workers"))
        .start();
    check(&sim, "-g bare --crit-lag 1000", 3, &["no commits and no partitions"]);
    check(&sim, "-g workers --crit-lag 1000", 3, &["it is a connect group"]);
    check(&sim, "--crit-lag 1000", 0, &["4 groups"]);
}

#[test]
fn an_age_between_bounds_decides_only_outside_them() {
    let now = jiff::Timestamp::now().as_millisecond();
    let topic = Topic::new("t", [100]).written_at(0, 0..10, now - 20 * HOUR).written_at(
        0,
        90..100,
        now - HOUR,
    );
    let cluster = Cluster::new(1).topic(topic).group(Group::memberless("g").commits("t", [50]));
    let sim = cluster.allow_anonymous(crate::sim::Operation::Describe, &["*"], &["*"]).start();
    check(&sim, "--crit-age 30m", 2, &["is >=1h"]);
    check(&sim, "--crit-age 2h", 3, &["between 1h", "and 20h", "--read-batches", "'g age'=U;"]);
    check(&sim, "--crit-age 21h", 0, &[]);
}

#[test]
fn a_selection_of_no_group_is_unknown() {
    let sim = shop().topic(Topic::new("unused", [1])).start();
    check(&sim, "--group-regex bill", 3, &["--group-regex 'bill' selects no group"]);
    check(&sim, "--group-regex bill.* --group-regex absent", 3, &["'absent' selects no group"]);
    check(&sim, "--exclude-group .*", 3, &["no group is left"]);
    check(&sim, "-t unused", 3, &["no group is left"]);
    check(&Cluster::new(1).start(), "", 0, &["there is no group to check"]);
}

#[test]
fn a_rule_that_matches_no_group_is_named_with_the_nearest_name() {
    let rules = "[[group]]\nmatch = 'stopped'\n[[group]]\nmatch = 'biling-.*'\ncrit-lag = 1";
    let output =
        at(&shop().start(), "check --rules rules.toml").file("rules.toml", rules).run().exits(0);
    let notes = Vec::from_iter(output.stdout.lines().skip(1));
    let expected = "note: rule 2 (match = 'biling-.*') matches no group that was read; the nearest name is billing";
    assert_eq!(notes, [expected]);
}
