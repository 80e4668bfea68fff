//! `check --state`: history between runs, and a file that survives whatever happens to them.

use std::fs::{self, File};
use std::os::unix::fs::{MetadataExt, PermissionsExt, chown, symlink};
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::thread;

use serde_json::json;
use tempfile::TempDir;

use super::{app, app_at, ask, checked, place};
use crate::sim::{ANONYMOUS, Api, Cluster, Group, Operation, Resource, Sim};
use crate::support::{Invocation, Report, lagprobe};

/// A cluster, and the state file of the checks on it.
struct Site {
    sim: Sim,
    directory: TempDir,
}

impl Site {
    /// The group `app` is 90 behind.
    fn with(members: i32) -> Self {
        Self::of(app_at(members, 10, 100))
    }

    fn of(cluster: Cluster) -> Self {
        Self { sim: cluster.start(), directory: tempfile::tempdir().unwrap() }
    }

    fn path(&self) -> PathBuf {
        self.directory.path().join("state")
    }

    fn check(&self, flags: &str) -> Invocation {
        ask(&self.sim, "check --state").path(self.path()).args(flags)
    }

    fn commit(&self, offset: i64) {
        self.sim.change(|cluster| cluster.group_mut("app").set_commit("events", 0, offset));
    }

    fn stored(&self) -> Report {
        lagprobe("lag --from").path(self.path()).json()
    }

    fn files(&self) -> usize {
        fs::read_dir(&self.directory).unwrap().count()
    }

    /// Runs a command that writes the file, which may not grow past one block. The kernel ends a process that
    /// tries, in mid-write, unless `trap` ignores the signal; the write then fails as on a full disk.
    fn run_out_of_room(&self, trap: &str, arguments: &str) -> Output {
        let script = format!(r#"ulimit -c 0; ulimit -f 1; {trap} exec "$0" "$@""#);
        let mut command = Command::new("/bin/sh");
        command.env_clear().args(["-c", &script, env!("CARGO_BIN_EXE_lagprobe")]);
        command.args(arguments.split(' ')).arg(self.path());
        command.args(["--timeout", "1m", "-b", &self.sim.bootstrap()]).output().unwrap()
    }
}

#[test]
fn a_stall_or_a_stop_is_seen_by_the_second_run_and_cleared_by_a_commit() {
    for (members, fact) in [(1, "has not committed on events-0"), (0, "has stopped")] {
        let site = Site::with(members);
        let check = || site.check("-g app --stall-after 1ms");
        checked(check(), "OK").says(&["stalls were not checked"]);
        checked(check(), "CRITICAL").says(&[fact]);
        site.commit(11);
        assert!(!checked(check(), "OK").text.contains("stalls"));
    }
}

#[test]
fn the_line_says_so_while_history_is_too_short_to_show_a_stall() {
    let site = Site::with(1);
    checked(site.check("-g app"), "OK").says(&[
        "stalls were not checked",
        "needs 5m of history and the history has only just begun",
    ]);
    checked(site.check("-g app"), "OK")
        .says(&["stalls were not checked", "needs 5m of history and the history covers only "]);
    checked(ask(&site.sim, "check -g app --window 20ms"), "OK").says(&["stalls were not checked"]);
}

#[test]
fn a_state_file_that_cannot_be_used_is_not_asked_for_again() {
    let site = Site::with(1);
    let check = ask(&site.sim, "check -g app --state absent/state");
    let line = checked(check, "UNKNOWN").says(&["absent/state"]).text;
    assert!(line.ends_with("stalls were not checked, as the state file cannot be used"), "{line}");
}

#[test]
fn a_group_that_nobody_selected_pages_only_once_it_was_seen_to_move() {
    let site = Site::with(0);
    let check = || site.check("--stall-after 1ms");
    checked(check(), "OK");
    checked(check(), "OK");
    site.commit(11);
    checked(check(), "OK");
    checked(check(), "CRITICAL").says(&["group app has stopped"]);
}

#[test]
fn a_console_consumer_that_was_left_behind_wakes_nobody() {
    const NAME: &str = "console-consumer-4711";
    let site = Site::with(0);
    for commit in [1, 2, 2] {
        site.sim
            .change(|cluster| cluster.add_group(Group::classic(NAME).commits("events", [commit])));
        checked(site.check("--stall-after 1ms"), "OK");
    }
    checked(site.check("--stall-after 1ms -g").arg(NAME), "CRITICAL");
}

#[test]
fn no_commit_warns_only_while_the_log_grows() {
    let site = Site::of(app(1, 1));
    let check = || site.check("-g app --stall-after 1ms");
    checked(check(), "OK");
    checked(check(), "OK");
    site.sim.change(|cluster| cluster.partition_mut("events", 0).high_watermark = 5);
    checked(check(), "OK");
    checked(check(), "WARNING").says(&["no commit on events-0"]);
    site.commit(5);
    checked(check(), "OK");
}

#[test]
fn a_loss_does_not_erase_its_own_alarm_even_across_an_outage() {
    let site = Site::with(1);
    site.sim.change(|cluster| cluster.partition_mut("events", 0).log_start = 60);
    checked(site.check("-g app"), "CRITICAL").says(&["50 offsets of events-0 were deleted"]);
    site.commit(100);
    let skipped = ["skipped between 50 and 90 offsets"];
    checked(site.check("-g app"), "CRITICAL").says(&skipped);
    site.sim.stop(1);
    checked(site.check("-g app"), "UNKNOWN");
    site.sim.restart(1);
    checked(site.check("-g app"), "CRITICAL").says(&skipped);
    site.stored().totals(&["app 0"]).warns(&["offsets-skipped"]);
}

#[test]
fn the_file_does_not_grow_with_runs() {
    let site = Site::with(1);
    let sizes = (1000..1024).map(|offset| {
        site.sim.change(|cluster| place(cluster, 0, offset, offset + 5));
        checked(site.check(""), "OK");
        fs::metadata(site.path()).unwrap().len()
    });
    let sizes: Vec<_> = sizes.collect();
    // Times vary in their digits. One more observation would take more than this.
    assert!(sizes[23] < sizes[12] + 60, "{sizes:?}");
}

#[test]
fn a_file_that_cannot_be_used_is_unknown_and_does_not_hide_what_is_critical() {
    let site = Site::with(1);
    fs::write(site.path(), "notes").unwrap();
    let nowhere = site.directory.path().join("absent/state");
    for (path, cause) in [
        (site.path(), "not a snapshot"),
        (nowhere, "writable directory"),
        (site.directory.path().to_owned(), "not a regular file"),
    ] {
        let check = || ask(&site.sim, "check --state").path(&path);
        checked(check(), "UNKNOWN").says(&[cause]);
        checked(check().args("--crit-lag 90"), "CRITICAL").says(&["lag of 90", cause]);
    }
    assert_eq!(fs::read_to_string(site.path()).unwrap(), "notes");
}

#[test]
fn the_history_of_another_cluster_is_neither_used_nor_lost() {
    let site = Site::with(1);
    checked(site.check(""), "OK");
    let before = fs::read(site.path()).unwrap();
    site.sim.change(|cluster| cluster.id = "staging".into());
    checked(site.check(""), "UNKNOWN").says(&["simulated-cluster", "staging", "one state file"]);
    assert_eq!(fs::read(site.path()).unwrap(), before);
}

#[test]
fn a_link_and_permissions_outlast_a_write() {
    let site = Site::with(1);
    let target = site.directory.path().join("target");
    File::create(&target).unwrap().set_permissions(PermissionsExt::from_mode(0o640)).unwrap();
    symlink(&target, site.path()).unwrap();
    checked(site.check(""), "OK");
    assert!(site.path().is_symlink());
    assert_eq!(fs::metadata(target).unwrap().permissions().mode() & 0o777, 0o640);
    site.stored().totals(&["app 90"]);
}

#[test]
fn a_link_to_a_file_that_is_not_there_yet_is_followed_but_not_in_a_circle() {
    let site = Site::with(1);
    let target = site.directory.path().join("target");
    symlink("target", site.path()).unwrap();
    checked(site.check(""), "OK");
    assert!(site.path().is_symlink() && target.is_file());

    fs::remove_file(&target).and_then(|()| symlink("state", &target)).unwrap();
    checked(site.check(""), "UNKNOWN").says(&["cannot be read"]);
}

#[test]
fn a_process_killed_while_writing_leaves_the_earlier_file_whole() {
    for command in ["check --state", "lag --save"] {
        let site = Site::with(1);
        checked(site.check(""), "OK");
        let (before, files) = (fs::read(site.path()).unwrap(), site.files());
        site.commit(50);

        let killed = site.run_out_of_room("", command);
        assert!(killed.status.signal().is_some(), "{killed:?}");
        assert_eq!(site.files(), files + 1, "it had not begun to write");
        assert_eq!(fs::read(site.path()).unwrap(), before);

        checked(site.check(""), "OK");
        site.stored().totals(&["app 50"]);
    }
}

#[test]
fn a_full_disk_costs_neither_the_report_nor_the_earlier_file() {
    for (command, status) in [("check --state", 3), ("lag --save", 1)] {
        let site = Site::with(1);
        checked(site.check(""), "OK");
        let (before, files) = (fs::read(site.path()).unwrap(), site.files());

        let Output { status: ended, stdout, stderr } =
            site.run_out_of_room("trap '' XFSZ;", command);
        let said = String::from_utf8([stdout, stderr].concat()).unwrap();
        assert_eq!(ended.code(), Some(status), "{said}");
        assert!(said.contains("cannot be written") && said.contains("90"), "{said}");
        assert_eq!((fs::read(site.path()).unwrap(), site.files()), (before, files));
    }
}

#[test]
fn checks_that_overlap_neither_corrupt_the_file_nor_see_a_commit_go_back() {
    let (site, mut offset) = (Site::with(1), 100);
    site.sim.on(Api::OffsetFetch).change(move |cluster| {
        offset += 1;
        place(cluster, 0, offset, offset + 5);
    });
    thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(|| {
                for _ in 0..4 {
                    assert_eq!(checked(site.check("-g app"), "OK").details, "");
                }
            });
        }
    });
    site.stored().totals(&["app 5"]).warns(&[]).group_has("app", json!({"health": "ok"}));
    assert_eq!(site.files(), 2);
}

#[test]
fn a_run_that_does_not_get_its_turn_uses_the_history_and_writes_nothing() {
    let site = Site::with(1);
    checked(site.check("-g app"), "OK");
    let before = fs::read(site.path()).unwrap();
    let turn = File::open(site.path().with_extension("lock")).unwrap();
    turn.lock().unwrap();
    checked(site.check("-g app --stall-after 1ms"), "CRITICAL")
        .says(&["holds the state file's lock"]);
    assert_eq!(fs::read(site.path()).unwrap(), before);
}

#[test]
fn a_file_that_is_written_again_keeps_its_owner() {
    let site = Site::with(1);
    checked(site.check(""), "OK");
    // Only root can give a file away. For anyone else it stays their own.
    let owner =
        if rustix::process::geteuid().is_root() { (4711, 4712) } else { owner_of(&site.path()) };
    chown(site.path(), Some(owner.0), Some(owner.1)).unwrap();
    fs::remove_file(site.path().with_extension("lock")).unwrap();
    checked(site.check(""), "OK");
    assert_eq!(
        [site.path(), site.path().with_extension("lock")].map(|path| owner_of(&path)),
        [owner; 2]
    );
}

fn owner_of(path: &Path) -> (u32, u32) {
    fs::metadata(path).map(|file| (file.uid(), file.gid())).unwrap()
}

#[test]
fn a_group_with_members_is_watched_from_the_first_run_and_a_deny_acl_is_no_recovery() {
    let site = Site::of(app_at(1, 10, 100).allow_anonymous(Operation::Describe, &["*"], &["*"]));
    let check = || site.check("--stall-after 1ms");
    checked(check(), "OK");
    checked(check(), "CRITICAL");
    site.sim.change(|cluster| {
        *cluster = std::mem::replace(cluster, Cluster::new(1)).deny(
            ANONYMOUS,
            Operation::Describe,
            Resource::group("app"),
        );
    });
    checked(check(), "UNKNOWN").says(&["group app"]);
    checked(check().args("--exclude-group app"), "UNKNOWN").says(&["no group is left"]);
}

#[test]
fn history_outranks_a_timestamp_from_long_before_the_record_arrived() {
    let site = Site::of(app_at(1, 100, 100));
    let check = || site.check("--crit-age 1h");
    checked(check(), "OK");
    site.sim.change(|cluster| {
        place(cluster, 0, 100, 200);
        cluster.partition_mut("events", 0).timestamps =
            vec![(0..200, super::ago(48 * super::HOUR))];
    });
    checked(ask(&site.sim, "check --crit-age 1h"), "CRITICAL");
    checked(check(), "OK");
    site.stored().row_has("app", 0, json!({"age_basis": "history", "age_seconds": 0}));
}

#[test]
fn a_deleted_group_is_forgotten_at_once_and_starts_afresh() {
    let site = Site::with(1);
    let check = || site.check("--stall-after 1ms");
    checked(check(), "OK");
    checked(check(), "CRITICAL");
    let group = site.sim.change(|cluster| cluster.groups.remove("app").unwrap());
    checked(check(), "OK");
    assert!(!fs::read_to_string(site.path()).unwrap().contains("\"app\""));
    site.sim.change(|cluster| cluster.add_group(group));
    checked(check(), "OK");
}
