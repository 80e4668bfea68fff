//! Sampling over a window.

use std::thread::sleep;
use std::time::{Duration, Instant};

use super::judging;
use super::offsets::Reading;
use super::progress::Progress;
use super::values::positive_duration;
use crate::analysis::{OtherCluster, observe};
use crate::collect::{Collector, Runtime};
use crate::config::SettingsError;
use crate::model::{Ages, Group, History, Needs, Policy, Query, Snapshot, human_duration};
use crate::settings::Settings;

const SAMPLES: u32 = 60;
const FEWEST_SAMPLES: u32 = 4;
const SHORTEST_GAP: Duration = Duration::from_secs(1);
const LONGEST_GAP: Duration = Duration::from_secs(15);

#[derive(clap::Args)]
#[group(skip)]
pub(super) struct Arguments {
    /// Sample for this long, to get rates, time to catch up and health
    #[arg(long, value_name = "DURATION", value_parser = positive_duration, help_heading = "Time")]
    pub window: Option<Duration>,
    #[command(flatten)]
    pub judging: judging::Arguments,
}

impl Arguments {
    pub fn reading(&self) -> Reading {
        if self.window.is_some() { Reading::Repeatedly } else { Reading::Once }
    }

    /// Gives the last snapshot, with it and the window's others added to `history` if there is one.
    pub fn collect(
        &self,
        settings: Settings,
        query: &Query,
        policy: &Policy,
        history: &mut Option<History>,
    ) -> Result<Snapshot, SettingsError> {
        let (runtime, mut collector) = (Runtime::new(), Collector::new(settings));
        if let Some(window) = self.window {
            let history = history.get_or_insert_default();
            let light = Needs { diagnosis: false, ages: Ages::No, ..query.needs };
            let light = Query { needs: light, given_offsets: Vec::new(), ..query.clone() };
            let gap =
                (window / SAMPLES).clamp(SHORTEST_GAP, LONGEST_GAP).min(window / FEWEST_SAMPLES);
            let started = Instant::now();
            let mut progress = Progress::default();
            for taken in 1.. {
                let (round_started, snapshot) =
                    (Instant::now(), runtime.round(&mut collector, &history.recall(&light)));
                if snapshot.cluster.is_none() && taken == 1 {
                    // Report a wrong address or password at once, without waiting for the window.
                    return Ok(snapshot);
                }
                add_to_history(history, &snapshot, policy)?;
                if taken == 1 && has_nothing_to_sample(&snapshot) {
                    break;
                }
                let left = window.saturating_sub(started.elapsed());
                let shown = human_duration(Duration::from_secs(left.as_secs() + 1));
                let percent = 100 - left.as_millis() * 100 / window.as_millis().max(1);
                progress.show(percent, format!("sample {taken} taken, {shown} left"));
                sleep(gap.saturating_sub(round_started.elapsed()).min(left));
                if started.elapsed() >= window {
                    break;
                }
            }
        }
        let recalled = history.as_ref().map(|history| history.recall(query));
        let snapshot = runtime.round(&mut collector, recalled.as_ref().unwrap_or(query));
        history.as_mut().map(|history| add_to_history(history, &snapshot, policy)).transpose()?;
        Ok(snapshot)
    }
}

/// Every group was given by name, and is missing or denied. Waiting would only put off the diagnosis.
fn has_nothing_to_sample(snapshot: &Snapshot) -> bool {
    let is_denied =
        |group: &Group| group.commits.failure().is_some_and(|id| snapshot.failures[id].is_denial());
    !snapshot.query.needs_listing()
        && !snapshot.query.groups.is_empty()
        && snapshot.groups.iter().all(is_denied)
}

pub(super) fn add_to_history(
    history: &mut History,
    snapshot: &Snapshot,
    policy: &Policy,
) -> Result<(), SettingsError> {
    observe(history, snapshot, policy).map_err(|OtherCluster(earlier)| {
        let now = snapshot.cluster_id().unwrap_or_default();
        let fix = "Keep one state file, or one set of snapshots, for each cluster";
        let cause = format!("it belongs to cluster {earlier}, but this is cluster {now}");
        SettingsError::invalid("the history", cause, fix)
    })
}
