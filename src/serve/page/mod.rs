//! The page that `serve` shows, and the small JSON answers that feed it.
//!
//! Each answer is one view with one page of one list, so its size does not grow with the cluster. Their
//! types are in `web/api.d.ts`. Offsets and lags go as text, since a browser would round them.

mod brokers;
mod document;
mod entry;
mod figures;
mod findings;
mod groups;
mod listing;
mod params;
mod status;
mod topics;

use std::io::{self, Write};
use std::time::Duration;

pub(crate) use document::DOCUMENT;
pub(crate) use params::Params;
use serde::Serialize;
use status::Status;

use crate::model::LagSeries;
use crate::report::Report;

/// How things stand with the server.
pub(crate) struct Standing<'a> {
    pub cluster_name: Option<&'a str>,
    pub interval: Duration,
    pub stale_after: Duration,
    /// `None` until the first round ends.
    pub latest: Option<Latest<'a>>,
}

#[derive(Clone, Copy)]
pub(crate) struct Latest<'a> {
    pub report: &'a Report,
    pub series: &'a LagSeries,
    pub age: Duration,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum View {
    Status,
    Groups,
    Group,
    Topics,
    Topic,
    Brokers,
    Findings,
}

impl View {
    pub fn at(path: &str) -> Option<Self> {
        Some(match path.strip_prefix("/api/page/")? {
            "status" => Self::Status,
            "groups" => Self::Groups,
            "group" => Self::Group,
            "topics" => Self::Topics,
            "topic" => Self::Topic,
            "brokers" => Self::Brokers,
            "findings" => Self::Findings,
            _ => return None,
        })
    }

    pub fn write(
        self,
        out: &mut dyn Write,
        params: &Params,
        standing: &Standing<'_>,
    ) -> io::Result<()> {
        let status = Status::of(standing);
        let Some(Latest { report, series, .. }) = standing.latest else {
            return answer(out, status, ());
        };
        match self {
            Self::Status => answer(out, status, ()),
            Self::Groups => answer(out, status, groups::all(report, series, params)),
            Self::Group => answer(out, status, groups::one(report, series, params)),
            Self::Topics => answer(out, status, topics::all(report, params)),
            Self::Topic => answer(out, status, topics::one(report, params)),
            Self::Brokers => answer(out, status, brokers::all(report, params)),
            Self::Findings => answer(out, status, findings::all(report, params)),
        }
    }
}

fn answer(out: &mut dyn Write, status: Status<'_>, view: impl Serialize) -> io::Result<()> {
    #[derive(Serialize)]
    struct Answer<'a, V> {
        status: Status<'a>,
        view: V,
    }
    crate::render::json::write_line(out, &Answer { status, view })
}
