//! Each broker's API versions beside ours.

use std::io::{self, Write};

use super::Terminal;
use super::grid::{self, Cell, Column};
use super::terminal::{DOUBT, STRONG};
use crate::analysis::likely_release;
use crate::model::{Api, ApiRanges};
use crate::report::Report;

/// Brokers that offer the same versions share a table.
pub(crate) fn write(out: &mut dyn Write, report: &Report, terminal: Terminal) -> io::Result<()> {
    let mut kinds: Vec<(&ApiRanges, Vec<String>)> = Vec::new();
    for (endpoint, ranges) in report.analysis.offered_versions() {
        match kinds.iter_mut().find(|(known, _)| *known == ranges) {
            Some((_, endpoints)) => endpoints.push(endpoint.to_string()),
            None => kinds.push((ranges, vec![endpoint.to_string()])),
        }
    }
    for (ranges, endpoints) in kinds {
        let title = format!("{}: likely Kafka {}", endpoints.join(", "), likely_release(ranges));
        terminal.paragraph(out, "\n", STRONG, &title)?;
        let [key, broker, ours, chosen] =
            ["KEY", "BROKER", "LAGPROBE", "CHOSEN"].map(Column::number);
        let columns = [Column::text("API"), key, broker, ours, chosen];
        let row = |api: Api| {
            let (broker, ours) = (Cell::or_dash(ranges.of(api)), Cell::new(api.ours()));
            let chosen =
                ranges.chosen(api).map_or_else(|| Cell::new("none").styled(DOUBT), Cell::new);
            [Cell::new(api), Cell::new(api.key()), broker, ours, chosen]
        };
        grid::write(out, terminal, &columns, || Api::ALL.into_iter().map(row))?;
    }
    Ok(())
}
