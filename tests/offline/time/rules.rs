//! `check --rules`.

use super::{HOUR, ago, ask, checked, reading};
use crate::sim::{Group, Sim, Topic};
use crate::support::{Invocation, shop};

fn check(sim: &Sim, rules: impl AsRef<[u8]>) -> Invocation {
    ask(sim, "check --rules rules.toml").file("rules.toml", rules)
}

#[test]
fn the_first_whole_match_wins_and_the_flags_fill_in() {
    let rules = r#"
        [[group]]
        match = "bill"
        crit-lag = 1
        [[group]]
        match = "billing|audit"
        warn-lag = 1_000
        [[group]]
        match = ".*"
        warn-lag = 40
        crit-lag = 100
    "#;
    let sim = shop().start();
    let warned = checked(check(&sim, rules), "WARNING").says(&["group stopped has a lag of 40"]);
    assert!(
        warned.data.ends_with("'billing lag'=110;1000;;0 'stopped lag'=40;40;100;0"),
        "{}",
        warned.data
    );
    let filled = checked(check(&sim, rules).args("--warn-lag 500 --crit-lag 7000"), "WARNING").data;
    assert!(
        filled.ends_with("'billing lag'=110;1000;7000;0 'stopped lag'=40;40;100;0"),
        "{filled}"
    );
}

#[test]
fn a_rule_whose_warning_could_never_fire_is_refused() {
    let sim = shop().start();
    let second = |limits| {
        check(&sim, format!("[[group]]\nmatch = 'a'\n[[group]]\nmatch = 'billing'\n{limits}"))
    };
    checked(second("warn-age = '2h'\ncrit-age = '1h'"), "UNKNOWN")
        .says(&["rules.toml, rule 2", "warn-age is above the crit-age"]);
    checked(second("warn-lag = 8").args("--crit-lag 7"), "UNKNOWN").says(&["warn-lag is above"]);
    checked(second("crit-lag = 7").args("--warn-lag 800"), "CRITICAL");
}

#[test]
fn a_rule_sets_each_limit_for_its_own_groups_only() {
    let topic = Topic::new("events", [100]).config("retention.ms", "86400000");
    let sim = reading(topic.written_at(0, 0..100, ago(10 * HOUR)), [95]).start();
    for (limits, state) in [
        ("warn-age = '9h'", "WARNING"),
        ("crit-age = '9h'", "CRITICAL"),
        ("retention-warn = 40", "WARNING"),
        ("stall-after = '1ms'", "CRITICAL"),
        ("stall-after = '1ms'\nignore = ['no-members']", "OK"),
        ("stall-after = '1ms'\ncrit-age = '9h'\nallowed-lag = 5", "OK"),
    ] {
        for (pattern, state) in [("app", state), ("other", "OK")] {
            let rules = format!("[[group]]\nmatch = '{pattern}'\n{limits}");
            checked(check(&sim, rules).args("-g app --window 20ms"), state);
        }
    }
}

#[test]
fn a_finding_about_several_groups_leaves_out_those_that_ignore_it() {
    let cluster = reading(Topic::new("events", [100]).last_stable(0, 50), [25]);
    let sim = cluster.group(Group::memberless("other").commits("events", [25])).start();
    let details = |pattern: &str| {
        let ignore = "ignore = ['age-unknown', 'open-transaction', 'batches-unread']";
        let run = check(&sim, format!("[[group]]\nmatch = '{pattern}'\n{ignore}"));
        run.args("--group-regex .* --crit-age 1h --read-batches").run().stdout
    };
    let for_one = details("app");
    for fact in ["1 partition of other", "consumers in group other", "lag of group other is only"] {
        assert!(for_one.contains(fact), "{for_one}");
    }
    let for_all = details(".*");
    assert!(for_all.starts_with("KAFKA LAG OK") && for_all.lines().count() == 1, "{for_all}");
}

#[test]
fn the_example_in_the_manual_is_read_however_an_editor_saves_it() {
    let manual = include_str!("../../../docs/check.md");
    let example = manual.split("```toml\n").nth(1).unwrap().split("```").next().unwrap();
    let windows = format!("\u{feff}{example}").replace('\n', "\r\n");
    let utf16: Vec<u8> = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let sim = shop().start();
    for file in [example.as_bytes(), windows.as_bytes(), &utf16] {
        let data = checked(check(&sim, file).args("-g stopped"), "OK").data;
        assert!(data.contains("'stopped lag'=40;100000;1000000;0"), "{data}");
    }
}

#[test]
fn a_mistake_is_unknown_with_its_line_before_any_connection() {
    let sim = shop().start();
    for (line, fact) in [
        ("warn_lag = 5", "warn-lag"),
        ("warn-lag = -5", "-5"),
        ("warn-lag = '1,000'", "1,000"),
        ("warn-age = 60", "such as"),
        ("warn-age = '1 month'", "such as"),
        ("stall-after = '0s'", "more than 0"),
        ("retention-warn = 0", "1 to 100"),
        ("retention-warn = 0.8", "1 to 100"),
        ("ignore = ['no-comit']", "no-commit"),
        ("ignore = ['topics-may-be-hidden']", "--ignore topics-may-be-hidden"),
        ("match = 'twice'", "duplicate"),
        ("warn-age = 5m", "quote"),
        ("warn-lag\u{a0}= 5", "no-break space"),
        ("warn-age = \u{201c}5m\u{201d}", "curly quote"),
    ] {
        let rules = format!("[[group]]\nmatch = 'billing'\n{line}\n");
        checked(check(&sim, rules), "UNKNOWN").says(&["rules.toml, line 3", fact]);
    }
    for (rules, fact) in [
        ("[[group]]\nmatch = '*-prod'", "not a regular expression"),
        ("[[group]]\nwarn-lag = 5", "match"),
        ("[group]\nmatch = 'billing'", "[[group]]"),
        ("warn-lag = 5", "[[group]]"),
    ] {
        checked(check(&sim, rules), "UNKNOWN").says(&["rules.toml, line", fact]);
    }
    checked(check(&sim, "# nothing yet\n"), "UNKNOWN").says(&["rules.toml", "no rule"]);
    checked(ask(&sim, "check --rules absent.toml"), "UNKNOWN")
        .says(&["absent.toml", "cannot be read"]);
    assert_eq!(sim.log().connections, [0; 0]);
}

#[test]
fn doctor_and_watch_go_by_the_same_rules() {
    let sim = super::app_at(1, 10, 100).start();
    let run = |command| {
        ask(&sim, command)
            .args("--rules r")
            .file("r", "[[group]]\nmatch = 'app'\nstall-after = '1ms'\ncrit-lag = 90")
    };
    run("doctor --window 20ms")
        .json()
        .warns(&["limit-reached", "stalled"])
        .finds("limit-reached", &["lag of 90", "CRITICAL"]);
    run("watch --count 2 --interval 20ms").run().shows(&["stalled"]).says(&["limit-reached"]);
}
