//! All clusters at a glance. It is the answer to any request that names none of several.

use std::io::{self, Write};
use std::time::Instant;

use serde::Serialize;

use super::figures::count;
use super::listing::{Listing, Sort};
use super::params::Params;
use super::status::Status;
use crate::analysis::{CheckState, Coverage};
use crate::serve::cluster::Cluster;

#[derive(Serialize)]
struct Overview<'a> {
    clusters: Listing<Row<'a>>,
    /// Those that are not read whole and fresh.
    unread: usize,
}

/// Each figure is `None` where no lag could be read.
#[derive(Default, Serialize)]
struct Row<'a> {
    name: &'a str,
    /// `None` without a fresh round.
    coverage: Option<&'static str>,
    cause: Option<String>,
    groups: Option<String>,
    critical: Option<String>,
    warning: Option<String>,
    unknown: Option<String>,
    largest_lag: Option<String>,
    #[serde(skip)]
    worst: Option<CheckState>,
    #[serde(skip)]
    is_whole: bool,
}

pub(in crate::serve) fn write_overview(
    out: &mut dyn Write,
    clusters: &[Cluster],
    params: &Params,
) -> io::Result<()> {
    let Some(first) = clusters.first() else { return Ok(()) };
    let rows = Vec::from_iter(clusters.iter().map(Row::of));
    let unread = rows.iter().filter(|row| !row.is_whole).count();
    let found = rows.into_iter().filter(|row| params.finds([row.name]));
    let listing = Listing::of(
        found,
        params,
        Sort::Health,
        |row, _| row.worst,
        |row| params.match_quality([row.name]),
    );
    super::answer(
        out,
        Status::of(None, clusters.len(), &first.state, None),
        Overview { clusters: listing, unread },
    )
}

impl<'a> Row<'a> {
    fn of(cluster: &'a Cluster) -> Self {
        let blank = Self {
            name: cluster.label.as_deref().unwrap_or_default(),
            worst: Some(CheckState::Unknown),
            ..Self::default()
        };
        let data = match cluster.state.look(Instant::now()).fresh() {
            Ok(data) => data,
            Err(why) => return Self { cause: Some(why), ..blank },
        };
        let (report, states) = (&data.round.report, || data.figures.iter().map(|it| it.state));
        let blank =
            Self { coverage: Some(report.coverage().as_str()), cause: report.shortfall(), ..blank };
        if report.coverage() == Coverage::None {
            return blank;
        }
        let is_whole = report.coverage() == Coverage::Complete;
        let in_state = |wanted| Some(count(states().filter(|&it| it == wanted).count(), !is_whole));
        Self {
            groups: Some(count(report.groups().len(), !is_whole)),
            critical: in_state(CheckState::Critical),
            warning: in_state(CheckState::Warning),
            unknown: in_state(CheckState::Unknown),
            largest_lag: report.analysis.largest_lag().map(|lag| lag.to_string()),
            worst: states().chain(blank.worst.filter(|_| !is_whole)).max(),
            is_whole,
            ..blank
        }
    }
}
