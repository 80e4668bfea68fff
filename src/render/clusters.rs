//! The clusters of the config file, and whether each answers.

use std::collections::BTreeSet;
use std::io::{self, Write};

use serde_json::json;

use super::Terminal;
use super::grid::{self, Cell, Column};
use super::json::{FindingJson, SCHEMA, write_line};
use super::terminal::{BAD, GOOD};
use crate::analysis::likely_release;
use crate::findings::Severity;
use crate::report::Report;

pub(crate) struct Entry {
    pub name: String,
    pub is_default: bool,
    pub report: Report,
}

impl Entry {
    pub fn answers(&self) -> bool {
        self.report.analysis.brokers().is_some()
    }

    fn release(&self) -> Option<String> {
        let offered = self.report.analysis.offered_versions();
        let releases = BTreeSet::from_iter(offered.into_values().map(likely_release));
        self.answers().then(|| Vec::from_iter(releases).join(", "))
    }

    fn bootstrap(&self) -> Vec<String> {
        self.report.analysis.bootstrap().iter().map(ToString::to_string).collect()
    }

    fn brokers(&self) -> Option<usize> {
        self.report.analysis.brokers().map(|brokers| brokers.len())
    }
}

pub(crate) fn write(out: &mut dyn Write, entries: &[Entry], terminal: Terminal) -> io::Result<()> {
    let columns = [
        Column::text("CLUSTER"),
        Column::text("BOOTSTRAP").expendable(1),
        Column::text("ANSWERS"),
        Column::text("RELEASE"),
        Column::number("BROKERS").expendable(2),
        Column::remarks("NOTE"),
    ];
    let row = |entry: &Entry| {
        let error = entry.report.findings().iter().find(|it| it.severity() == Severity::Error);
        let error =
            error.filter(|_| !entry.answers()).map(|it| format!("{}: {}", it.code(), it.summary()));
        let notes =
            Vec::from_iter(entry.is_default.then(|| "default".into()).into_iter().chain(error));
        [
            Cell::new(&entry.name),
            Cell::new(entry.bootstrap().join(",")),
            if entry.answers() {
                Cell::new("yes").styled(GOOD)
            } else {
                Cell::new("no").styled(BAD)
            },
            Cell::or_dash(entry.release()),
            Cell::or_dash(entry.brokers()),
            Cell::new(notes.join("; ")),
        ]
    };
    grid::write(out, terminal, &columns, || entries.iter().map(row))?;
    match entries.iter().find(|entry| !entry.answers()) {
        Some(entry) => {
            writeln!(out, "\nFor the cause and a fix: lagprobe doctor --cluster {}", entry.name)
        }
        None => Ok(()),
    }
}

pub(crate) fn write_json(out: &mut dyn Write, entries: &[Entry]) -> io::Result<()> {
    let cluster = |entry: &Entry| {
        json!({
            "name": entry.name,
            "default": entry.is_default,
            "bootstrap": entry.bootstrap(),
            "answers": entry.answers(),
            "id": entry.report.cluster_id(),
            "release": entry.release(),
            "brokers": entry.brokers(),
            "findings": Vec::from_iter(entry.report.findings().iter().map(FindingJson::of)),
        })
    };
    write_line(
        out,
        &json!({ "schema": SCHEMA, "clusters": Vec::from_iter(entries.iter().map(cluster)) }),
    )
}
