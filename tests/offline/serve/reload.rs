//! Rules that change under a running server.

use std::fs;

use super::{serve, started};
use crate::support::shop;

const STATE: &str = r#"lagprobe_group_check_state{group="billing"}"#;

#[test]
fn a_changed_file_is_read_again_and_a_bad_one_keeps_the_old_rules() {
    let (sim, file) = (shop().start(), tempfile::NamedTempFile::new().unwrap());
    let write = |limit| fs::write(&file, format!("[[group]]\nmatch = 'billing'\n{limit}")).unwrap();
    write("warn-lag = 100");
    let server = started(serve(&sim).args("--no-age --rules").path(&file), "complete");
    server.await_metric(STATE, 1.0);
    write("crit-lag = 100");
    server.await_metric(STATE, 2.0).has("lagprobe_rules_current 1");
    for (limit, why) in
        [("crit-lag = many", "line 3"), ("crit-age = '1h'", "a threshold needs ages")]
    {
        write(limit);
        server.await_log(why);
        server.await_rounds(2).has(&format!("{STATE} 2\nlagprobe_rules_current 0"));
    }
    write("crit-lag = 1000");
    server.await_metric(STATE, 0.0).has("lagprobe_rules_current 1");
}

#[test]
fn sighup_reads_the_rules_again_and_never_ends_the_server() {
    let sim = shop().start();
    let with_rules = serve(&sim).args("--rules r").file("r", "[[group]]\nmatch = 'a'");
    for (run, words) in
        [(with_rules, "read the rules again from r"), (serve(&sim), "no file to read again")]
    {
        let server = started(run, "complete");
        server.signal("HUP");
        server.await_log(words);
        server.await_rounds(2);
    }
}
