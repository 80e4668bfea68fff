//! What `serve` keeps across a restart.

use std::collections::BTreeMap;
use std::io::{self, Read, Write};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::format::Header;
use super::forms::{self, Bounds, Damage, Form};
use crate::analysis::CheckState;
use crate::model::{History, LagSeries};

pub(super) const NAME: &str = "lagprobe-serve-state";
pub(super) const VERSION: u32 = 1;

#[derive(Default)]
pub(crate) struct ServeState {
    pub history: Arc<History>,
    pub series: LagSeries,
    pub posted: Posted,
}

/// What the webhook has last been told. Whatever is not here is well.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Posted {
    /// The name of the cluster's coverage.
    pub coverage: Option<String>,
    pub groups: BTreeMap<String, CheckState>,
}

#[derive(Serialize, Deserialize)]
struct Contents {
    past: Past,
    posted: PostedNames,
}

#[derive(Serialize, Deserialize)]
struct Past {
    history: forms::History,
    trail: forms::LagSeries,
}

#[derive(Serialize, Deserialize)]
struct PostedNames {
    coverage: Option<String>,
    groups: BTreeMap<String, String>,
}

impl ServeState {
    /// With the header.
    pub fn write(&self, out: impl Write) -> io::Result<()> {
        let past = Past { history: Form::of(&*self.history), trail: Form::of(&self.series) };
        let groups =
            self.posted.groups.iter().map(|(name, state)| (name.clone(), state.as_str().into()));
        let posted =
            PostedNames { coverage: self.posted.coverage.clone(), groups: groups.collect() };
        Header { format: NAME.into(), version: VERSION }.write_with(out, &Contents { past, posted })
    }

    /// From after the header.
    pub fn read(input: impl Read) -> Result<Self, Damage> {
        let Contents { past, posted } =
            serde_json::from_reader(input).map_err(|why| why.to_string())?;
        let (history, trail) = (past.history, past.trail).into_model(&Bounds::default())?;
        let states =
            [CheckState::Ok, CheckState::Warning, CheckState::Unknown, CheckState::Critical];
        let groups = posted
            .groups
            .into_iter()
            .map(|(name, state)| Some((name, *states.iter().find(|it| it.as_str() == state)?)));
        let groups = groups.collect::<Option<_>>().ok_or("it holds a state that is not known")?;
        Ok(Self {
            history: history.into(),
            series: trail,
            posted: Posted { coverage: posted.coverage, groups },
        })
    }
}
