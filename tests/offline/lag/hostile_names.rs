//! Anybody who can join a group chooses names that an operator's terminal will be shown.

use crate::sim::{Cluster, Group, Member, Sim, Topic};
use crate::support::{lag, shop};

const CONTROLLING: [&str; 6] = [
    "\x1b[2J\x1b]0;title\x07",
    "two\nlines",
    "over\rwritten",
    "tab\tnul\0del\x7f",
    "c1\u{9b}31m",
    "reversed\u{202e}txet",
];

/// The name is that of a group, a topic and a member, and is part of a finding.
fn named(name: &str) -> Sim {
    let member = Member::new(name).host(name).assigned(name, [0]);
    let group = Group::classic(name).member(member).commits(name, [1]).in_state(name);
    let mut cluster = Cluster::new(1).topic(Topic::new(name, [9]).log_start(0, 2)).group(group);
    cluster.id = name.into();
    cluster.start()
}

#[test]
fn no_control_character_reaches_the_terminal() {
    let (plain, sims) = (named("plain"), CONTROLLING.map(named));
    for arguments in ["", "--by topic", "--by partition", "--by member --trace"] {
        let lines = lag(&plain).args(arguments).run().stdout.lines().count();
        for sim in &sims {
            let output = lag(sim).args(arguments).run().exits(0);
            let dangerous = |c: char| (c.is_control() && c != '\n') || c == '\u{202e}';
            assert!(!output.stdout.contains(dangerous), "{output:?}");
            assert!(!output.stderr.contains(dangerous), "{output:?}");
            assert!(!output.stderr.contains("two\nlines"), "{output:?}");
            assert_eq!(output.stdout.lines().count(), lines, "{output:?}");
        }
    }
}

#[test]
fn json_gives_each_name_back_exactly() {
    for name in CONTROLLING.into_iter().chain([r#"odd "name", ü\"#, "=1+1", "🦀"]) {
        let report = lag(&named(name)).json();
        let row = &report.group(name)["partitions"][0];
        assert_eq!([&row["topic"], &row["member"]["client_id"]], [name, name]);
        assert_eq!(row["lag"], 7);
    }
}

fn csv_row(name: &str) -> String {
    let csv = lag(&named(name)).args("--format csv").run().exits(0).stdout;
    csv.split_once('\n').unwrap().1.into()
}

#[test]
fn csv_quotes_commas_and_quotes() {
    let row = csv_row(r#"odd "name", ü"#);
    let cell = r#""odd ""name"", ü""#;
    assert!(row.starts_with(&format!("{cell},{cell},0,before_log_start,1,2,9,7")), "{row}");
}

#[test]
fn no_csv_cell_can_become_a_formula() {
    for name in ["=1+1", "+1+1", "-1+1", "@SUM(A1)", "\t=1+1", "\r=1+1", " =1+1"] {
        let row = csv_row(name);
        for cell in row.split(',').map(|cell| cell.trim_start_matches('"').trim_start()) {
            assert!(!cell.starts_with(['=', '+', '-', '@']), "{row:?}");
        }
    }
}

#[test]
fn csv_carries_no_escape_sequence() {
    assert!(!csv_row(CONTROLLING[0]).contains(['\x1b', '\x07']));
}

#[test]
fn the_empty_group_name_of_old_clients_is_a_name() {
    let sim = shop().group(Group::memberless("").commits("orders", [93, 200, 300])).start();
    lag(&sim).json().totals(&[" 7", "billing 110", "stopped 40"]);
}

#[test]
fn an_odd_name_can_be_asked_for() {
    for name in [r#"odd "name", ü\"#, "a.*", "with space"] {
        let report = lag(&named(name)).arg("-g").arg(name).json();
        report.is("complete", 0).totals(&[&format!("{name} 7")]);
    }
}
