//! Scripted rounds and keys, and what they must put on the screen.

use std::sync::Arc;
use std::time::{Duration, Instant};

use jiff::Timestamp;
use ratatui::Terminal;
use ratatui::backend::TestBackend;
use ratatui::buffer::Buffer;
use ratatui::crossterm::event::{KeyCode, KeyEvent, KeyModifiers};
use ratatui::style::Color;
use serde_json::{Value, json};

use super::app::{App, Request};
use super::dashboard::Dashboard;
use super::view;
use crate::analysis::Options;
use crate::config::SettingsError;
use crate::model::{Ages, ListingProof, Snapshot};
use crate::monitor::Recorder;
use crate::probe::Reporter;
use crate::store::forms::{self, Bounds, Form};

const EPOCH: i64 = 1_800_000_000;
const END: i64 = 1_000_000;

/// A group with one member, and how many seconds it is behind in each partition of its topic.
struct Reader(String, &'static str, Vec<i64>);

fn reader(name: &str, topic: &'static str, behind: impl Into<Vec<i64>>) -> Reader {
    Reader(name.into(), topic, behind.into())
}

fn shop(second: i64) -> Vec<Reader> {
    vec![
        reader("billing", "orders", [10 + second / 2, 10 + second / 2]),
        reader("fraud-check", "payments", [0, 100 + second]),
        reader("indexer", "orders", [900 - second, 900 - second]),
        reader("shipping", "orders", [0, 0]),
    ]
}

/// Each topic has two partitions that grow by 100 a second. A group that reads a third has an unknown lag there.
fn snapshot(second: i64, readers: &[Reader]) -> Snapshot {
    let (topics, end) = (["orders", "payments"], END + second * 100);
    let group = |Reader(name, topic, behind): &Reader| {
        let topic = topics.iter().position(|known| known == topic);
        let rows = behind.iter().zip(0..).map(|(behind, partition)| {
            json!({"topic": topic, "partition": partition, "position": {"committed": end - behind * 100}, "member": 0})
        });
        let member = json!({"id": "m-1", "client_id": format!("{name}-app"), "host": "/10.0.0.7"});
        json!({
            "name": name, "group_type": "classic", "state": "Stable", "commits": {"Ok": null},
            "description": {"Ok": {"members": [member], "topics": [topic], "topics_are_known": true}},
            "rows": Vec::from_iter(rows),
        })
    };
    let times = readers.iter().flat_map(|reader| &reader.2).map(|behind| {
        ((end - behind * 100).to_string(), json!({"at": (EPOCH + second - behind) * 1000}))
    });
    let times = Value::Object(times.collect());
    let topic = |name| {
        let log = json!({"Ok": {"start": 0, "end": end, "last_stable": end}});
        let partitions =
            [0, 1].map(|number| json!({"number": number, "log": log, "record_times": times}));
        json!({"name": name, "partitions": partitions, "partition_count": {"Ok": 2}, "configs": {}})
    };
    let cluster = json!({"id": "shop", "brokers": [], "leaderless_offsets_partitions": [], "absent_brokers": []});
    let mut snapshot = Snapshot {
        settings_fault: None,
        cluster: Some(from_stored::<forms::Cluster>(cluster)),
        groups: readers.iter().map(|reader| from_stored::<forms::Group>(group(reader))).collect(),
        topics: from_stored::<Vec<forms::Topic>>(json!(topics.map(topic))),
        ..unreadable(second)
    };
    snapshot.query.needs.ages = Ages::All;
    (snapshot.visibility.groups, snapshot.visibility.listing) =
        (Some(Ok(())), ListingProof::Proved);
    snapshot
}

fn from_stored<T: Form + serde::de::DeserializeOwned>(json: Value) -> T::Model {
    let stored: T = serde_json::from_str(&json.to_string()).unwrap();
    stored.into_model(&Bounds { topics: 2, failures: 0 }).unwrap()
}

fn unreadable(second: i64) -> Snapshot {
    let fault = SettingsError::invalid("client.properties", "it has gone", "Put it back").0;
    Snapshot::without_settings(fault, Timestamp::from_second(EPOCH + second).unwrap())
}

struct Rig {
    app: App,
    reporter: Reporter,
    recorder: Recorder,
    size: (u16, u16),
    now: Instant,
}

impl Rig {
    fn new() -> Self {
        let mut options = Options::default();
        options.policy.flags.stall_after = Some(Duration::from_secs(30));
        let app = App::new(Duration::from_secs(10), true);
        let reporter = Reporter { options, history: Default::default() };
        let recorder = Recorder::new(&Default::default());
        Self { now: app.started, app, reporter, recorder, size: (80, 24) }
    }

    fn after_a_minute() -> Self {
        let mut rig = Self::new();
        (0..=60).step_by(10).for_each(|second| rig.round(snapshot(second, &shop(second))));
        rig
    }

    fn round(&mut self, snapshot: Snapshot) {
        let mut round = self.recorder.record(self.reporter.report(snapshot), Instant::now());
        (round.finished, round.took) = (self.now, Duration::ZERO);
        self.app.receive(Dashboard::new(Arc::new(round)));
    }

    /// The screen is drawn before each key, as it is in use.
    fn press(&mut self, keys: &str) -> &mut Self {
        for key in keys.chars() {
            let code = match key {
                '⏎' => KeyCode::Enter,
                '⎋' => KeyCode::Esc,
                '⇥' => KeyCode::Tab,
                '⌫' => KeyCode::Backspace,
                '⇟' => KeyCode::PageDown,
                _ => KeyCode::Char(key),
            };
            self.buffer();
            assert_eq!(self.app.press(code.into()), None);
        }
        self
    }

    fn buffer(&mut self) -> Buffer {
        let mut terminal = Terminal::new(TestBackend::new(self.size.0, self.size.1)).unwrap();
        terminal.draw(|frame| view::draw(frame, &mut self.app, self.now)).unwrap();
        terminal.backend().buffer().clone()
    }

    /// With each run of spaces as one.
    fn lines(&mut self) -> Vec<String> {
        let buffer = self.buffer();
        let rows = buffer.content.chunks(usize::from(self.size.0).max(1));
        let rows = rows.map(|cells| String::from_iter(cells.iter().map(|cell| cell.symbol())));
        rows.map(|row| Vec::from_iter(row.split_whitespace()).join(" ")).collect()
    }

    /// Asserts that lines holding these come in this order.
    #[track_caller]
    fn shows(&mut self, expected: &[&str]) -> &mut Self {
        let lines = self.lines();
        let (mut rest, screen) = (lines.iter(), lines.join("\n"));
        for text in expected {
            assert!(rest.any(|line| line.contains(text)), "no {text:?} at its place in:\n{screen}");
        }
        self
    }

    #[track_caller]
    fn hides(&mut self, text: &str) -> &mut Self {
        let screen = self.lines().join("\n");
        assert!(!screen.contains(text), "{text:?} in:\n{screen}");
        self
    }
}

#[test]
fn every_figure_fits_80_by_24_with_the_worst_group_first() {
    Rig::after_a_minute().shows(&[
        "lagprobe · shop",
        "4 groups lag 192,000 1 stalled 1 falling behind 1 catching up 1 ok",
        "GROUP HEALTH▾ LAG TREND AGE IN/s OUT/s ETA",
        "fraud-check stalled 16,000 ▁▂▃▄▅▆▇ 2m 40s 200 100 -",
        "billing falling behind 8,000 ▁▂▃▄▅▆▇ 40s 200 100 -",
        "indexer catching up 168,000 ▇▆▅▄▃▂▁ 14m 200 400 14m",
        "shipping ok 0 ▁▁▁▁▁▁▁ 0s 200 200 -",
        "1 error",
        "stalled group fraud-check has not committed on payments-1",
        "? help q quit",
    ]);
}

#[test]
fn an_empty_eta_gives_way_to_the_rates() {
    let mut rig = Rig::new();
    rig.size = (72, 24);
    for second in (0..=60).step_by(10) {
        rig.round(snapshot(second, &[reader("billing-of-the-north", "orders", [5, 5])]));
    }
    rig.shows(&["IN/s OUT/s"]).hides("ETA");
}

#[test]
fn an_ignored_cause_is_not_left_unexplained() {
    let ignored = [crate::findings::Code::ConfigInvalid].into();
    let mut rig = Rig::new();
    rig.reporter.options.ignored = ignored;
    rig.round(unreadable(0));
    rig.shows(&["No lag could be read", "hidden by --ignore config-invalid"]);
}

#[test]
fn groups_are_sorted_and_filtered() {
    let mut rig = Rig::after_a_minute();
    rig.press("s").shows(&["▾LAG", "indexer c", "fraud-check s", "billing f", "shipping o"]);
    rig.press("sS").shows(&["▴AGE", "shipping o", "billing f", "fraud-check s", "indexer c"]);
    rig.press("s").shows(&["GROUP▴", "billing f", "fraud-check s", "indexer c", "shipping o"]);
    rig.press("/INGq").shows(&["0 groups with INGq", "No group or topic has that", "/INGq"]);
    rig.press("⌫⏎").shows(&["2 groups with ING", "billing f", "shipping o"]).hides("indexer c");
    rig.press("⎋/paym⏎").shows(&["1 group with paym", "fraud-check s"]).hides("shipping");
}

#[test]
fn a_group_opens_on_its_partitions_members_and_findings() {
    let mut rig = Rig::after_a_minute();
    rig.press("⏎").shows(&[
        "fraud-check · Stable · 1 member · classic",
        "stalled lag 16,000 age 2m 40s in 200/s out 100/s",
        "16,000 ┤",
        "lag over the last 1m",
        "payments-0 ok 0 0s",
        "payments-1 stalled 16,000 2m 40s",
        "stalled group fraud-check",
    ]);
    rig.hides("billing").press("s").shows(&["payments-1 stalled", "payments-0 ok"]);
    rig.press("⇥").shows(&["fraud-check-app stalled 16,000 2m 40s 2 /10.0.0.7"]);
    rig.press("f").shows(&[
        "error[stalled]",
        "evidence payments-1 has been at offset 990000",
        "fix Its other",
    ]);
    rig.hides("billing").press("⎋⎋fj").shows(&["warning[falling-behind]"]);
    rig.press("⏎").shows(&["billing · Stable"]).round(snapshot(70, &shop(70)[1..]));
    rig.shows(&["billing", "It no longer exists."]);
}

#[test]
fn the_cursor_stays_with_its_group_when_the_order_changes() {
    let mut rig = Rig::after_a_minute();
    rig.press("sj");
    let mut readers = shop(70);
    readers[0].2 = vec![5000, 5000];
    rig.round(snapshot(70, &readers));
    rig.shows(&["billing", "indexer", "fraud-check"]).press("⏎").shows(&["fraud-check · Stable"]);
}

#[test]
fn what_is_unknown_never_looks_like_a_number() {
    let mut rig = Rig::new();
    rig.shows(&["Reading the cluster"]).round(snapshot(0, &[reader("a", "orders", [1, 1])]));
    rig.round(unreadable(10));
    rig.shows(&["No lag could be read", "error[config-invalid]", "it has gone", "fix Put it back"])
        .hides("200");
    let readers = [reader("a", "orders", [1, 1, 1]), reader("b", "orders", [-1, -1])];
    rig.round(snapshot(20, &readers));
    rig.shows(&[
        "part is unreadable",
        "lag >=200",
        "b unknown unknown · unknown - - -",
        "a unknown >=200 ▁·▁ >=1s - - -",
    ]);
}

#[test]
fn paused_and_late_figures_say_how_old_they_are() {
    let mut rig = Rig::after_a_minute();
    rig.shows(&["every 10s · 08:01:00 UTC"]).now += Duration::from_secs(25);
    rig.shows(&["slow round: 25s old"]).press("p").round(snapshot(70, &shop(70)));
    rig.shows(&["PAUSED, 25s old", "stalled 16,000", "p resume"]);
    rig.press("p").shows(&["08:01:10 UTC", "stalled 17,000"]);
}

#[test]
fn twenty_thousand_groups_can_be_walked_and_searched() {
    let readers = (0..20_000).map(|number| reader(&format!("job-{number:05}"), "orders", [0, 0]));
    let mut rig = Rig::new();
    rig.round(snapshot(0, &Vec::from_iter(readers)));
    rig.shows(&["20,000 groups", "1-19 of 20,000", "job-00000"]);
    rig.press("⇟⇟").shows(&["19-37 of 20,000"]).press("G").shows(&["job-19999"]);
    rig.press("/12345⏎⏎").shows(&["job-12345 · Stable"]);
}

#[test]
fn no_size_or_name_breaks_a_page_or_cuts_a_lag() {
    let hostile = format!("\x1b[2J\n\u{202e}注文{}", "x".repeat(300));
    let mut rig = Rig::new();
    for second in [0, 40] {
        rig.round(snapshot(second, &[reader(&hostile, "orders", [1234 + second, 0])]));
    }
    for keys in ["", "/x⏎", "⏎", "⇥", "f", "?"] {
        rig.press(keys);
        for width in [0, 1, 43, 44, 45, 60, 79, 100, 300] {
            for height in [0, 1, 8, 9, 20, 70] {
                rig.size = (width, height);
                let screen = rig.lines().concat();
                assert!(!screen.contains(crate::model::is_unprintable), "{screen}");
                if width >= 44 && height >= 8 && !["f", "?"].contains(&keys) {
                    let whole = screen.matches("127,400").count();
                    assert_eq!(screen.matches("127,").count(), whole, "{screen}");
                    assert!(whole >= 2, "{width}x{height}: {screen}");
                }
            }
        }
    }
}

#[test]
fn help_quitting_and_no_color() {
    let mut rig = Rig::after_a_minute();
    rig.press("?").shows(&["Help", "Filter by the name", "stopped The same"]);
    rig.press("⎋").hides("Help");
    assert!(rig.buffer().content.iter().any(|cell| cell.fg == Color::Red));
    rig.app.colour = false;
    assert!(rig.buffer().content.iter().all(|cell| cell.fg == Color::Reset));
    assert_eq!(rig.app.press(KeyCode::Char('r').into()), Some(Request::Refresh));
    assert_eq!(rig.app.press(KeyCode::Char('q').into()), Some(Request::Quit));
    let interrupt = KeyEvent::new(KeyCode::Char('c'), KeyModifiers::CONTROL);
    assert_eq!(rig.press("/").app.press(interrupt), Some(Request::Quit));
}
