//! Snapshots, from the stored form to every kind of output.

use std::time::Duration;

use super::{fixtures, network};
use crate::analysis::{Options, observe};
use crate::model::{Policy, Snapshot};
use crate::render::table::View;
use crate::render::{self, Order, Terminal};
use crate::report::{Report, Verdict};
use crate::store::{Stored, format};

pub(crate) fn snapshot(input: &[u8]) {
    if let Some(stored) = load(input) {
        show(stored);
    }
}

pub(super) fn snapshots() -> Vec<Vec<u8>> {
    let rounds = network::scripts().into_iter().step_by(4);
    let rounds = rounds.filter_map(|script| network::play(&script, Duration::from_secs(2)));
    let frozen = fixtures::text("tests/offline/stored/version-1.json").into_bytes();
    rounds.map(|snapshot| save(&snapshot)).chain([frozen]).collect()
}

pub(super) fn load(bytes: &[u8]) -> Option<Stored> {
    format::read(bytes).ok().flatten()
}

pub(super) fn save(snapshot: &Snapshot) -> Vec<u8> {
    written(|out| format::write(out, snapshot, None)).into_bytes()
}

/// JSON must parse, and text must not be able to steer a terminal.
pub(super) fn show(Stored { snapshot, mut history }: Stored) {
    if let Some(history) = &mut history {
        let mut later = snapshot.clone();
        later.taken_at = later.taken_at.saturating_add(Duration::from_secs(60)).unwrap();
        let _ = observe(&mut history.clone(), &later, &Policy::default());
    }
    let report =
        &Report::new(snapshot, history, Options { as_consumer: true, ..Options::default() });
    let json = written(|out| render::json::write(out, report, Order::Lag, &Default::default()));
    serde_json::from_str::<serde::de::IgnoredAny>(&json).unwrap();
    let terminal = Terminal { colour: false, width: Some(60) };
    let text = written(|out| {
        for view in [View::Group, View::Topic, View::Partition, View::Member] {
            render::table::write(out, report, view, Order::Name, terminal)?;
        }
        render::csv::write(out, report, Order::Name)?;
        render::doctor_steps::write(out, &report.doctor_steps(), terminal)?;
        render::findings::write_all(out, report, terminal)?;
        render::plugin::write(out, report, &Verdict::of(report), render::plugin::Saving::AsAsked)
    });
    assert_eq!(text.lines().find(|line| line.contains(char::is_control)), None);
}

fn written(write: impl FnOnce(&mut Vec<u8>) -> std::io::Result<()>) -> String {
    let mut out = Vec::new();
    write(&mut out).unwrap();
    String::from_utf8(out).unwrap()
}
