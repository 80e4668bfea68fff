//! Health, and the findings about consumers.

use serde_json::json;

use super::timeline::Timeline;
use super::{MINUTE, app, app_at, ask, place};
use crate::sim::{Cluster, Member};

const EVERY_TEN_SECONDS: [i64; 6] = [0, 10, 20, 30, 40, 50];

/// Two members on four partitions that all start 5,000 behind. The offsets consumed and produced depend on the second.
fn flowing(offsets: fn(i64) -> (i64, i64)) -> Timeline {
    Timeline::of(app(2, 4), &EVERY_TEN_SECONDS, |cluster, second| {
        let (consumed, produced) = offsets(second);
        (0..4).for_each(|partition| place(cluster, partition, consumed, 5000 + produced));
    })
}

fn codes(timeline: &Timeline) -> Vec<String> {
    let report = timeline.replay("doctor").json();
    let findings = report.json["findings"].as_array().unwrap().iter();
    findings.map(|finding| finding["code"].as_str().unwrap().into()).collect()
}

#[test]
fn one_pinned_partition_stalls_the_group_after_five_minutes_and_not_before() {
    let timeline = Timeline::of(app(2, 2), &[0, 150, 299, 300], |cluster, second| {
        place(cluster, 0, second, second);
        place(cluster, 1, 7, 10 + second);
    });
    timeline.before_last().is("unknown", &[]);
    let report = timeline.is("stalled", &["stalled"]);
    report.finds(
        "stalled",
        &["events-1", "offset 7", "5m", "worker-1", "other partitions move", "confirmed"],
    );
    report.row_has("app", 0, json!({"health": "ok"})).row_has(
        "app",
        1,
        json!({"health": "stalled"}),
    );
    report.output.exits(1);
    timeline.is_with("--stall-after 6m", "unknown", &[]);
}

#[test]
fn the_stall_clock_starts_when_lag_appears() {
    let timeline = Timeline::of(app(1, 1), &[0, 3600, 3899, 3900], |cluster, second| {
        place(cluster, 0, 5, if second == 0 { 5 } else { 50 });
    });
    timeline.before_last().is("unknown", &[]);
    timeline.is("stalled", &["stalled"]).finds("stalled", &["No partition moves"]);
}

#[test]
fn a_consumer_that_has_just_started_gets_its_five_minutes() {
    let timeline = Timeline::of(app(0, 1), &[0, 900, 1199, 1200], |cluster, second| {
        place(cluster, 0, 5, 50 + second);
        if second == 900 {
            cluster.group_mut("app").members.push(Member::new("batch").assigned("events", [0]));
        }
    });
    timeline.before_last().is("unknown", &[]);
    timeline.is("stalled", &["stalled"]);
}

#[test]
fn a_group_without_members_has_stopped_after_half_an_hour_without_a_commit() {
    let timeline = Timeline::of(app(0, 1), &[0, 1799, 1800], |cluster, second| {
        place(cluster, 0, 5, 100 + second);
    });
    timeline.before_last().is("unknown", &[]).finds("no-members", &["note", "Storm"]);
    timeline.is("stopped", &["no-members"]).finds("no-members", &["error", "lag of 1895", "30m"]);
}

#[test]
fn a_job_without_members_is_alive_until_it_misses_two_checkpoints() {
    let minutes = [0, 20, 40, 60, 100, 110].map(|minute| minute * MINUTE);
    let timeline = Timeline::of(app(0, 1), &minutes, |cluster, second| {
        place(cluster, 0, second.min(60 * MINUTE), second + 50);
    });
    timeline.before_last().is("ok", &[]);
    assert_eq!(codes(&timeline.before_last()), [""; 0]);
    timeline.is("stopped", &["no-members"]).finds("no-members", &["no commit for 50m"]);
}

#[test]
fn a_steady_lag_and_a_sawtooth_are_ok() {
    let steady = flowing(|second| (second * 100, second * 100)).is("ok", &[]);
    steady.group_has(
        "app",
        json!({"produce_rate": 400.0, "consume_rate": 400.0, "eta_seconds": null}),
    );
    let spout = Timeline::of(app(0, 1), &[0, 30, 45, 60, 90, 119], |cluster, second| {
        place(cluster, 0, second / 30 * 3000, second * 100 + 20);
    });
    spout.is("ok", &[]).totals(&["app 2920"]);
}

#[test]
fn a_shrinking_backlog_has_rates_and_a_time_to_catch_up_in_every_format() {
    let timeline = flowing(|second| (second * 150, second * 100));
    let report = timeline.is("catching_up", &[]);
    report
        .group_has("app", json!({"produce_rate": 400.0, "consume_rate": 600.0, "eta_seconds": 50}));
    report.row_has(
        "app",
        3,
        json!({"produce_rate": 100.0, "consume_rate": 150.0, "health": "catching_up"}),
    );
    let table = |view| timeline.replay("lag").args("--by").arg(view).run().exits(0);
    table("group")
        .shows(&["LAG PRODUCED CONSUMED ETA HEALTH", "app 10000 400/s 600/s 50s catching_up"]);
    table("member").shows(&["worker-0 5000 200/s 300/s catching_up"]);
    table("partition")
        .shows(&["events 3 2500 100/s 150/s catching_up", "(total) 10000 400/s 600/s 50s"]);
    let csv = timeline.replay("lag --format csv").run().exits(0).stdout;
    let lines: Vec<_> = csv.lines().collect();
    assert!(lines[0].ends_with(",health,produce_rate,consume_rate"), "{csv}");
    assert!(lines[1].ends_with(",catching_up,100,150"), "{csv}");
}

#[test]
fn falling_behind_says_how_many_consumers_would_keep_up_and_whether_they_fit() {
    let finds = |offsets, facts| {
        let report = flowing(offsets).is("falling_behind", &["falling-behind"]);
        report
            .finds("falling-behind", facts)
            .finds("falling-behind", &["steady", "max.poll.records"]);
        report.group_has("app", json!({"eta_seconds": null}));
    };
    finds(
        |second| (second * 60, second * 100),
        &["by 160/s", "At 120/s each, 4 consumers", "it has 2", "4 partitions allow that many"],
    );
    finds(
        |second| (second * 40, second * 100),
        &["5 consumers", "no more than 4", "add partitions"],
    );
}

#[test]
fn a_job_without_members_or_on_one_partition_is_told_to_go_faster() {
    for (members, advice) in [(0, "2.5 times"), (1, "its 1 partition allows no more than 1")] {
        let timeline = Timeline::of(app(members, 1), &[0, 30, 60], |cluster, second| {
            place(cluster, 0, second * 40, 5000 + second * 100);
        });
        timeline.is("falling_behind", &["falling-behind"]).finds("falling-behind", &[advice]);
    }
}

#[test]
fn falling_behind_tells_a_surge_from_a_slowed_consumer() {
    let surge = flowing(|second| (second * 50, second * 50 + (second - 30).max(0) * 150));
    let slowed = flowing(|second| (second * 100 - (second - 30).max(0) * 80, second * 100));
    for (timeline, said, unsaid) in [
        (surge, "production surged from 200/s to 800/s", "slowed"),
        (slowed, "consumers slowed from 400/s to 80/s", "surged"),
    ] {
        let report = timeline.is("falling_behind", &["falling-behind"]);
        report.finds("falling-behind", &[said]).omits("falling-behind", unsaid);
    }
}

#[test]
fn a_rewind_is_reported_until_it_is_made_up_and_a_new_topic_is_none() {
    let replay = Timeline::of(app(1, 1), &[0, 10, 20, 30], |cluster, second| {
        let commit = [900, 100, 899, 1000][usize::try_from(second / 10).unwrap()];
        place(cluster, 0, commit, 1000);
    });
    replay
        .before_last()
        .is("rewound", &["rewound"])
        .finds("rewound", &["from 900 back to 100", "10s ago"]);
    replay.is("ok", &[]);
    let created_again = Timeline::of(app(1, 1), &[0, 10], |cluster, second| {
        let offset = if second == 0 { 900 } else { 3 };
        place(cluster, 0, offset, offset);
    });
    created_again.is("ok", &[]);
}

#[test]
fn a_rebalance_is_a_finding_once_it_is_stuck() {
    let timeline = Timeline::of(app(1, 1), &[0, 59, 60], |cluster, _| {
        place(cluster, 0, 5, 5);
        cluster.group_mut("app").state = Some("PreparingRebalance".into());
    });
    timeline.before_last().is("rebalancing", &[]);
    let report = timeline.is("rebalancing", &["rebalancing"]);
    report.finds("rebalancing", &["for 1m", "PreparingRebalance", "max.poll.interval.ms"]);
}

#[test]
fn three_changes_of_members_in_ten_minutes_are_a_finding_and_two_are_not() {
    let restarts_at = |seconds: &[i64]| {
        Timeline::of(app(1, 1), seconds, |cluster, second| {
            place(cluster, 0, 5, 5);
            cluster.group_mut("app").members[0].id = format!("started-{second}");
        })
    };
    let restless = restarts_at(&[0, 60, 120, 180]);
    restless.before_last().is("ok", &[]);
    restless.is("rebalancing", &["rebalancing"]).finds("rebalancing", &["3 times in 2m"]);
    restarts_at(&[0, 60, 400, 700]).is("ok", &[]);
}

#[test]
fn skew_names_the_partition_and_its_member() {
    let doctor = |lags: [i64; 3]| {
        let mut cluster = app(3, 3);
        (0..).zip(lags).for_each(|(partition, lag)| place(&mut cluster, partition, 0, lag));
        ask(&cluster.start(), "doctor --ignore slow-broker").json()
    };
    let facts = ["events-1", "its lag is 1000", "the other 2 is 100", "worker-1"];
    doctor([10, 1000, 100]).warns(&["partition-skew"]).finds("partition-skew", &facts);
    doctor([10, 1000, 101]).warns(&[]);
    doctor([0, 999, 0]).warns(&[]);
}

#[test]
fn with_history_skew_tells_a_hot_key_from_a_slow_member() {
    let with_partition_1 = |consumed: i64, produced: i64| {
        Timeline::of(app(2, 2), &[0, 30, 60], move |cluster, second| {
            place(cluster, 0, second * 100, second * 100);
            place(cluster, 1, second * consumed, 5000 + second * produced);
        })
    };
    let codes = ["falling-behind", "partition-skew"];
    let hot = with_partition_1(200, 900).is("falling_behind", &codes);
    hot.finds("partition-skew", &["receives 900/s", "typically 100/s", "hot key"]);
    let slow = with_partition_1(10, 100).is("falling_behind", &codes);
    slow.finds("partition-skew", &["receives 100/s", "look at the consumer"]);
    with_partition_1(900, 900).is("ok", &[]);
}

#[test]
fn idle_members_are_spares_or_a_matter_for_the_assignor() {
    let caught_up = |cluster: Cluster| {
        Timeline::of(cluster, &[0, 10], |cluster, _| (0..2).for_each(|at| place(cluster, at, 5, 5)))
    };
    let report = caught_up(app(3, 2)).is("ok", &[]);
    report.finds("idle-members", &["1 of its 3 members", "worker-2", "add partitions"]);

    let mut lopsided = app(1, 2);
    lopsided.group_mut("app").members.push(Member::new("bored").subscribed("events"));
    caught_up(lopsided)
        .is("ok", &[])
        .finds("idle-members", &["bored", "partition.assignment.strategy"]);
    assert_eq!(codes(&caught_up(app(2, 2))), [""; 0]);
}

#[test]
fn a_partition_that_cannot_be_read_rules_out_good_news_and_sums() {
    let timeline = Timeline::of(app(1, 2), &[0, 10, 20], |cluster, second| {
        (0..2).for_each(|partition| place(cluster, partition, second, second));
        if second == 20 {
            cluster.partition_mut("events", 1).elect(None);
        }
    });
    timeline.before_last().is("ok", &[]);
    let report = timeline.is("unknown", &["partition-offline"]);
    report.group_has("app", json!({"produce_rate": null, "consume_rate": null}));
    report.row_has("app", 1, json!({"produce_rate": null, "health": "unknown"}));
}

#[test]
fn doctor_names_a_window_that_would_settle_a_stall() {
    let standing =
        |members, seconds: &[i64]| Timeline::of(app_at(members, 10, 100), seconds, |_, _| {});
    let (glance, minute) = (standing(1, &[0]), standing(1, &[0, 60]));
    for (timeline, flags, advice) in [
        (&glance, "", "have stalled was not checked. To find out, use --window 6m."),
        (&glance, "--stall-after 90s", "use --window 3m."),
        (&glance, "--stall-after 10s", "use --window 12s."),
        (
            &minute,
            "",
            "needs 5m of history and the history covers only 1m. To find out, use --window 6m.",
        ),
        (&minute, "-g app", "use --window 6m."),
        (&standing(0, &[0, 600]), "", "use --window 31m."),
    ] {
        let text = timeline.replay("doctor").args(flags).run().exits(0).stdout;
        assert!(text.trim_end().ends_with(advice), "{text}");
    }
    standing(1, &[0, 360]).is("stalled", &["stalled"]);
    for (timeline, flags) in [
        (&glance, "--allowed-lag 90"),
        (&minute, "--allowed-lag 90"),
        (&minute, "--ignore stalled"),
    ] {
        timeline.replay("doctor").args(flags).run().exits(0).hides("--window");
    }
}

#[test]
fn doctor_never_gives_the_all_clear_on_a_late_commit_nor_doubts_the_stall_that_it_found() {
    let pinned_from = |pinned: i64| {
        Timeline::of(app(0, 2), &[0, 30, 60, 200, 230, 260, 360, 390], move |cluster, second| {
            place(cluster, 0, second, second);
            place(cluster, 1, second.min(pinned), second + 5);
        })
    };
    let late = pinned_from(60).replay("doctor").args("--stall-after 6m").run().exits(0);
    late.shows(&["too early to judge group app."]).hides("No fault");
    let stalled = pinned_from(0).replay("doctor").run().exits(1);
    stalled.shows(&["has not committed on events-1 for 6m 30s or more"]).hides("not checked");
}

#[test]
fn a_topic_that_is_created_again_starts_a_fresh_history() {
    // At 10, it happens in mid-round: the commit is of the deleted topic, and the log of the new one.
    for created_at in [10, 20] {
        let timeline = Timeline::of(app(1, 1), &[0, 10, 20], move |cluster, second| {
            let end = if second < created_at { 100 } else { 200 };
            place(cluster, 0, if second < 20 { 100 } else { 20 }, end);
            cluster.topics.get_mut("events").unwrap().id += u128::from(second == created_at);
        });
        timeline.is("unknown", &[]).totals(&["app 180"]);
    }
}

#[test]
fn rates_are_the_present_ones_and_say_their_span() {
    let seconds = Vec::from_iter((0..=150).step_by(15));
    let timeline = |consumed: fn(i64) -> i64| {
        Timeline::of(app(1, 1), &seconds, move |cluster, second| {
            place(cluster, 0, consumed(second), 9000 + second * 20)
        })
    };
    let dead = timeline(|second| second.min(90) * 20).is("unknown", &[]);
    dead.group_has(
        "app",
        json!({"consume_rate": 0.0, "produce_rate": 20.0, "rate_span_seconds": 60.0}),
    );
    let resumed = timeline(|second| (second - 105).max(0) * 60).is("catching_up", &[]);
    resumed.group_has(
        "app",
        json!({"consume_rate": 60.0, "rate_span_seconds": 30.0, "eta_seconds": 232}),
    );
}

#[test]
fn every_health_word_is_explained() {
    for word in
        "ok catching_up unknown falling_behind rebalancing rewound stalled stopped".split(' ')
    {
        crate::support::lagprobe("explain")
            .arg(word)
            .run()
            .exits(0)
            .shows(&[&format!("{word} (health)")]);
    }
}

#[test]
fn a_quiet_topic_whose_consumer_has_left_a_live_group_is_a_stall() {
    let cluster = app(1, 1).topic(crate::sim::Topic::new("busy", [0]));
    let timeline = Timeline::of(cluster, &[0, 10, 310], |cluster, second| {
        place(cluster, 0, 5, if second == 0 { 5 } else { 50 });
        if second > 0 {
            cluster.group_mut("app").members = vec![Member::new("other").assigned("busy", [0])];
        }
    });
    let report = timeline.replay("doctor").json();
    report.finds("stalled", &["no longer has a consumer of topic events", "--delete-offsets"]);
}
