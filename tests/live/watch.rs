//! `watch` in a real terminal, tmux, against a simulated cluster.

use std::fs;
use std::process::Command;
use std::thread::sleep;
use std::time::{Duration, Instant};

use tempfile::TempDir;

use crate::sim::{Action, Api, Cluster, Group, Member, Sim, Topic};
use crate::support::LAGPROBE;

const PATIENCE: Duration = Duration::from_secs(60);
const SESSION: &str = r#"
echo before; stty -g > before
sh -c 'echo $$ > pid; exec "$@"' sh "$@"
status=$?; stty -g > after; echo "ended with $status"; read -r line"#;

fn shop() -> Sim {
    let billing = Group::classic("billing")
        .member(Member::new("till-1").assigned("orders", [0, 1]))
        .commits("orders", [4000, 20_000]);
    Cluster::new(1)
        .topic(Topic::new("orders", [10_000, 20_000]))
        .group(billing)
        .group(Group::memberless("shipping").commits("orders", [10_000, 20_000]))
        .start()
}

/// A tmux server of its own, with `watch` in its one window.
struct Tmux(TempDir);

impl Tmux {
    fn watch(sim: &Sim, flags: &[&str]) -> Self {
        let (tmux, address) = (Self(tempfile::tempdir().unwrap()), sim.bootstrap());
        let window = ["new-session", "-d", "-x", "80", "-y", "24", "sh", "-c", SESSION, "sh"];
        let watch = [LAGPROBE, "watch", "-b", &address, "--interval", "100ms", "--no-age"];
        tmux.run(&[&window[..], &watch, flags].concat());
        tmux
    }

    fn command(&self) -> Command {
        let mut command = Command::new("tmux");
        command.env_clear().env("PATH", std::env::var_os("PATH").unwrap()).current_dir(&self.0);
        command.args(["-u", "-f", "/dev/null", "-S"]).arg(self.0.path().join("socket"));
        command
    }

    fn run(&self, arguments: &[&str]) -> String {
        let output = self.command().args(arguments).output().expect("tmux is needed");
        assert!(output.status.success(), "{arguments:?}: {output:?}");
        String::from_utf8(output.stdout).unwrap()
    }

    fn keys(&self, keys: &[&str]) -> &Self {
        self.run(&[&["send-keys"], keys].concat());
        self
    }

    fn file(&self, name: &str) -> String {
        fs::read_to_string(self.0.path().join(name)).unwrap().trim().to_owned()
    }

    #[track_caller]
    fn until(&self, what: &str, holds: impl Fn(&str) -> bool) -> &Self {
        let started = Instant::now();
        loop {
            let screen = self.run(&["capture-pane", "-p"]);
            if holds(&screen) {
                return self;
            }
            assert!(started.elapsed() < PATIENCE, "never {what}:\n{screen}");
            sleep(Duration::from_millis(20));
        }
    }

    #[track_caller]
    fn shows(&self, text: &str) -> &Self {
        self.until(text, |screen| screen.contains(text))
    }

    #[track_caller]
    fn loses(&self, text: &str) -> &Self {
        self.until(&format!("without {text}"), |screen| !screen.contains(text))
    }

    fn modes(&self) -> String {
        self.run(&["display-message", "-p", "alternate #{alternate_on}, cursor #{cursor_flag}"])
    }

    #[track_caller]
    fn is_restored(&self, status: u8) {
        self.shows(&format!("ended with {status}")).shows("before").loses("GROUP");
        assert_eq!(self.modes(), "alternate 0, cursor 1\n");
        assert_eq!(self.file("before"), self.file("after"));
    }
}

impl Drop for Tmux {
    fn drop(&mut self) {
        let _ = self.command().arg("kill-server").output();
    }
}

#[test]
#[ignore = "needs tmux"]
fn it_follows_keys_the_cluster_and_the_window() {
    let sim = shop();
    let tmux = Tmux::watch(&sim, &[]);
    tmux.shows("6,000").shows("shipping");
    assert_eq!(tmux.modes(), "alternate 1, cursor 0\n");
    tmux.keys(&["p"]).shows("PAUSED");
    sim.change(|cluster| cluster.group_mut("billing").set_commit("orders", 0, 8766));
    let rounds = sim.log().count(Api::ListGroups);
    tmux.until("read twice more", |_| sim.log().count(Api::ListGroups) > rounds + 2);
    tmux.shows("6,000").keys(&["p"]).shows("1,234");
    tmux.keys(&["/", "bill", "Enter"]).loses("shipping").keys(&["Enter"]).shows("orders-1");
    tmux.keys(&["Tab"]).shows("/10.0.0.1").keys(&["Left"]).shows("GROUP");
    tmux.keys(&["Escape"]).shows("shipping");
    let wide_rule = "─".repeat(138);
    for (width, height, text) in
        [("140", "40", &*wide_rule), ("30", "5", "too small"), ("80", "24", "TREND")]
    {
        tmux.run(&["resize-window", "-x", width, "-y", height]);
        tmux.shows(text);
    }
    sim.stop(1);
    tmux.shows("connection-refused").loses("1,234");
    sim.restart(1);
    tmux.shows("1,234").keys(&["q"]).is_restored(0);
}

#[test]
#[ignore = "needs tmux"]
fn it_answers_keys_and_quits_while_a_round_hangs() {
    let sim = shop();
    let tmux = Tmux::watch(&sim, &["--timeout", "1h"]);
    tmux.shows("6,000");
    sim.on(Api::ListOffsets).reply(Action::Silence);
    tmux.shows("slow round").keys(&["?"]).shows("Help").keys(&["q"]).is_restored(0);
}

#[test]
#[ignore = "needs tmux"]
fn every_way_out_restores_the_terminal() {
    let sim = shop();
    for key in ["q", "C-c"] {
        Tmux::watch(&sim, &[]).shows("6,000").keys(&[key]).is_restored(0);
    }
    for signal in ["TERM", "INT", "HUP", "QUIT"] {
        let tmux = Tmux::watch(&sim, &[]);
        let kill = format!("kill -{signal} {}", tmux.shows("6,000").file("pid"));
        assert!(Command::new("sh").args(["-c", &kill]).status().unwrap().success());
        tmux.is_restored(0);
    }
    Tmux::watch(&sim, &["--trace"]).shows("write over the screen").is_restored(2);
}

#[test]
#[ignore = "needs tmux"]
fn it_ends_when_its_terminal_goes_away() {
    let sim = shop();
    let tmux = Tmux::watch(&sim, &[]);
    let status = format!("/proc/{}/status", tmux.shows("6,000").file("pid"));
    drop(tmux);
    let started = Instant::now();
    while fs::read_to_string(&status).is_ok_and(|status| !status.contains("zombie")) {
        assert!(started.elapsed() < PATIENCE, "it still runs");
        sleep(Duration::from_millis(20));
    }
}
