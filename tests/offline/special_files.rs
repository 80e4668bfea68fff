//! Named pipes and devices where a file belongs, and files that are not lagprobe's. The runner fails a run that hangs.

use std::fs;
use std::path::Path;
use std::process::Command;

use crate::support::{Invocation, assert_holds, at, lagprobe, shop};

fn make_fifo(path: &Path) -> String {
    assert!(Command::new("mkfifo").arg(path).status().unwrap().success());
    path.to_str().unwrap().into()
}

/// What the run says, on one line.
fn refusal(run: Invocation) -> String {
    let output = run.run();
    assert_ne!(output.status, Some(0), "{output:?}");
    Vec::from_iter(format!("{} {}", output.stdout, output.stderr).split_whitespace()).join(" ")
}

#[test]
fn a_fifo_at_the_lock_is_refused_and_the_cluster_is_still_checked() {
    let (sim, directory) = (shop().start(), tempfile::tempdir().unwrap());
    let lock = make_fifo(&directory.path().join("state.lock"));
    let check = |flags| at(&sim, flags).arg("--state").path(directory.path().join("state"));
    assert_holds(&check("check").run().exits(3).stdout, &[&lock, "not a regular file"]);
    check("check --crit-lag 100").run().exits(2);
}

#[test]
fn a_fifo_is_never_written_to() {
    let (sim, directory) = (shop().start(), tempfile::tempdir().unwrap());
    let fifo = make_fifo(&directory.path().join("lagprobe.1"));
    for run in [
        at(&sim, "lag").arg("--save").arg(&fifo),
        at(&sim, "check").arg("--state").arg(&fifo),
        lagprobe("man --dir").path(&directory),
    ] {
        assert_holds(&refusal(run), &["lagprobe.1", "not a regular file"]);
    }
}

#[test]
fn a_fifo_that_nothing_writes_to_is_refused_wherever_a_file_is_read() {
    let (sim, directory) = (shop().start(), tempfile::tempdir().unwrap());
    let fifo = make_fifo(&directory.path().join("fifo"));
    let tls = || at(&sim, "lag -X security.protocol=SSL");
    let mut runs = crate::limits::reading(&fifo, &sim.bootstrap());
    // Kerberos reads its files only for a broker that offers it.
    runs.truncate(7);
    runs.extend([
        lagprobe("lag --from").arg(&fifo),
        tls().property("ssl.crl.location", &fifo),
        tls().env("SSL_CERT_FILE", &fifo),
    ]);
    std::thread::scope(|scope| {
        for run in runs {
            scope.spawn(|| assert_holds(&refusal(run), &[&fifo, "nothing writes to"]));
        }
    });
}

#[test]
fn a_device_that_is_silent_or_endless_is_refused() {
    let sim = shop().start();
    let roots = at(&sim, "lag -X security.protocol=SSL").env("SSL_CERT_FILE", "/dev/zero");
    assert_holds(&refusal(roots), &["SSL_CERT_FILE", "limit of 4 MiB"]);
    // Opening it makes a new terminal, on which nobody types.
    assert_holds(&refusal(at(&sim, "lag -F /dev/ptmx")), &["a device with nothing to read"]);
}

#[test]
fn pipes_that_are_written_to_still_work() {
    let (sim, directory) = (shop().start(), tempfile::tempdir().unwrap());
    let script = r#"set -e
        "$0" lag -F <(sleep 1.5; echo "bootstrap.servers=$1") --save saved
        "$0" lag --from <(cat saved)
        echo "bootstrap.servers=$1" | "$0" lag -F /dev/stdin
        mkfifo fifo; echo "bootstrap.servers=$1" >fifo & "$0" lag -F fifo"#;
    let mut bash = Command::new("bash");
    bash.args(["-c", script, env!("CARGO_BIN_EXE_lagprobe"), &sim.bootstrap()]);
    let output = bash.current_dir(&directory).output().unwrap();
    assert!(output.status.success(), "{output:?}");
    let tables = String::from_utf8(output.stdout).unwrap();
    assert_eq!(tables.lines().filter(|line| line.starts_with("GROUP")).count(), 4, "{tables}");
}

#[test]
fn the_advice_for_an_unusable_file_fits_the_flag_and_never_removes_a_foreign_one() {
    let (sim, directory) = (shop().start(), tempfile::tempdir().unwrap());
    let file = directory.path().join("file");
    let cut_short = "{\"format\": \"lagprobe-snapshot\", \"version\": 1}\n{";
    let (save, state) = (
        format!("lag -b {} --save", sim.bootstrap()),
        format!("check -b {} --state", sim.bootstrap()),
    );
    for (arguments, contents, advice, may_remove) in [
        ("lag --from", "my thesis", "Give --from a file that --save wrote", false),
        (&save, "my thesis", "Give --save another path", false),
        (&state, "my thesis", "Give --state another path", false),
        ("lag --from", cut_short, "Copy it again", false),
        (&save, cut_short, "Give --save another path", true),
        (&state, cut_short, "start a new history", true),
    ] {
        fs::write(&file, contents).unwrap();
        let said = refusal(lagprobe(arguments).path(&file));
        assert_holds(&said, &[advice]);
        assert_eq!(said.to_lowercase().contains("remove"), may_remove, "{said}");
        assert_eq!(fs::read_to_string(&file).unwrap(), contents);
    }
}
