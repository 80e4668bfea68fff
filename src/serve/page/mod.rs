//! The page that `serve` shows, and the small JSON answers that feed it.
//!
//! Each answer is one view with one page of one list, so its size does not grow with the cluster. Their
//! types are in `web/api.d.ts`. Offsets and lags go as text, since a browser would round them.

mod brokers;
mod clusters;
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

pub(super) use clusters::write_overview;
pub(crate) use document::DOCUMENT;
pub(crate) use params::Params;
use serde::{Deserialize, Serialize};
pub(crate) use status::Status;

use crate::monitor::Round;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum View {
    Status,
    Clusters,
    Groups,
    Group,
    Topics,
    Topic,
    Brokers,
    Findings,
}

impl View {
    pub fn at(path: &str) -> Option<Self> {
        params::variant(path.strip_prefix("/api/page/")?)
    }

    pub fn write(
        self,
        out: &mut dyn Write,
        params: &Params,
        status: Status<'_>,
        round: Option<&Round>,
    ) -> io::Result<()> {
        let Some(Round { report, series, .. }) = round else { return answer(out, status, ()) };
        match self {
            Self::Status | Self::Clusters => answer(out, status, ()),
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
