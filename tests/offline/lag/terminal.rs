//! Colour and width, which apply only on a terminal.

use unicode_width::UnicodeWidthStr;

use crate::sim::{Group, Member, Sim};
use crate::support::{lag, shop};

const LONG_NAME: &str = "com.example.warehouse.inventory.reconciliation.nightly.eu-west-1.blue.v2";

fn cluster() -> Sim {
    let member = Member::new(LONG_NAME).assigned("orders", [0]);
    shop()
        .group(Group::classic(LONG_NAME).member(member).commits("orders", [23, 200, 300]))
        .group(Group::classic("注文処理").commits("orders", [12, 200, 300]))
        .group(Group::memberless("mirror").commits("payments", [1000]))
        .start()
}

#[test]
fn colour_appears_only_on_a_terminal_and_yields_to_no_color() {
    let sim = cluster();
    let coloured = |text: &str| text.contains('\x1b');
    let on_terminal = lag(&sim).run_on_terminal(200);
    let trouble = on_terminal.stdout.lines().find(|line| line.contains("mirror")).unwrap();
    assert!(coloured(trouble), "{trouble}");
    assert!(!coloured(&on_terminal.stderr), "standard error is a file here");
    assert!(!coloured(&lag(&sim).env("TERM", "xterm-256color").run().stdout));
    assert!(!coloured(&lag(&sim).env("NO_COLOR", "1").run_on_terminal(200).stdout));
    assert!(!coloured(&lag(&sim).args("--format csv").run_on_terminal(200).stdout));
}

#[test]
fn a_table_fits_the_terminal_without_losing_a_number_and_is_whole_in_a_pipe() {
    let sim = cluster();
    for arguments in ["", "--by partition", "--by member"] {
        let output = lag(&sim).args(arguments).env("NO_COLOR", "1").run_on_terminal(80);
        assert!(output.stdout.lines().all(|line| line.width() <= 80), "{}", output.stdout);
        output.shows(&["77", "88"]);
    }
    lag(&sim).run().shows(&[LONG_NAME]);
}

#[test]
fn numbers_line_up_even_beside_wide_characters() {
    let table = lag(&cluster()).run().stdout;
    let right_edges = [" LAG", " 110", " 77", " 40", " 88"].map(|cell| {
        let before = table.lines().find_map(|line| Some(line.split_once(cell)?.0)).unwrap();
        before.width() + cell.len()
    });
    assert_eq!(right_edges, [right_edges[0]; 5], "{table}");
}
