//! `--ignore` may hide a cause, but never leaves a failure bare.

use crate::sim::ClosedPort;
use crate::support::{at, guarded, lagprobe, shop};

#[test]
fn one_line_says_what_hides_the_only_cause() {
    let sim = shop().start();
    let hidden = "could be read: the cause is hidden by --ignore group-not-found";
    let commands = [
        "lag",
        "lag --format csv",
        "lag --format json",
        "watch --count 1",
        "watch --count 1 --format json",
    ];
    for command in
        commands.into_iter().filter(|it| cfg!(feature = "watch") || it.starts_with("lag"))
    {
        let run = || at(&sim, command).args("-g biling --ignore group-not-found");
        assert_eq!(run().run().exits(1).stderr, format!("error: no lag {hidden}\n"));
        run()
            .args("-g billing")
            .run()
            .exits(3)
            .says(&["part of the lag", "--ignore group-not-found"]);
    }
    let check = at(&sim, "check -g biling --ignore group-not-found").run().exits(3);
    assert!(check.stdout.contains(hidden), "{check:?}");
}

#[test]
fn so_it_does_for_bad_settings_and_a_failed_connection() {
    let closed = ClosedPort::reserve();
    for command in ["lag", "commits -g g", "commits -g g --format json"] {
        let run = || lagprobe(&format!("{command} -b {}", closed.address()));
        let refused = run().args("--ignore connection-refused").run();
        refused.exits(1).says(&["hidden by --ignore connection-refused"]);
        let invalid = run().args("-F absent --ignore config-invalid").run();
        invalid.exits(2).says(&["hidden by --ignore config-invalid"]);
    }
}

#[test]
fn a_rule_is_named_where_it_hides_the_cause() {
    let sim = guarded(&["stopped"], &["*"]).start();
    let rules = "[[group]]\nmatch = 'billing'\nignore = ['group-denied']";
    let check = at(&sim, "check -g billing --rules rules.toml").file("rules.toml", rules);
    let text = check.run().exits(3).stdout;
    assert!(text.contains("hidden by a rule that ignores group-denied"), "{text}");
}

#[test]
fn nothing_is_said_beside_another_cause_or_a_success() {
    let sim = shop().start();
    for (selection, status) in [("-g billing", 0), ("-g biling -g billing -t orders -t absent", 3)]
    {
        at(&sim, "lag --ignore group-not-found")
            .args(selection)
            .run()
            .exits(status)
            .hides("hidden by");
    }
}
