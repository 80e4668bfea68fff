//! Prometheus's text format. What is unknown has no series.

mod exposition;
mod figures;
mod groups;
mod kafka_exporter;
mod kafka_lag_exporter;
mod overview;
mod partitions;
mod reading;

use std::collections::BTreeSet;
use std::fmt;
use std::io::{self, Write};
use std::sync::Arc;
use std::time::Duration;

use exposition::{Exposition, Labels};
pub(crate) use figures::GroupFigures;
use jiff::Timestamp;
use prometheus_client::collector::Collector;
use prometheus_client::encoding::{DescriptorEncoder, prometheus_text};
use prometheus_client::registry::Registry;
use reading::{Cluster, Gauges, Reading};

use crate::model::Policy;
use crate::report::Report;

#[cfg(feature = "serve")]
pub(crate) const CONTENT_TYPE: &str = "text/plain; version=0.0.4; charset=utf-8";

/// Which series to write.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Selection {
    pub partitions: bool,
    pub kafka_exporter: bool,
    pub kafka_lag_exporter: bool,
}

/// The exporter's own status, which is written even when there is no data.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct ExporterStatus {
    pub is_ready: bool,
    pub last_round: Option<LastRound>,
    pub last_success: Option<Timestamp>,
    /// `None` without a webhook.
    pub posts: Option<Posts>,
    pub files: FileStatus,
}

/// Each is `None` where there is no such file.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct FileStatus {
    pub is_state_saved: Option<bool>,
    pub are_rules_current: Option<bool>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct LastRound {
    pub number: u64,
    pub finished_at: Timestamp,
    pub took: Duration,
    pub succeeded: bool,
}

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Posts {
    pub delivered: u64,
    /// Attempts, of which one post may take many.
    pub failed: u64,
    pub dropped: u64,
}

/// A finished round.
pub(crate) trait Data: Send + Sync + 'static {
    fn report_and_figures(&self) -> (&Report, &[GroupFigures]);
}

impl Data for (Report, Vec<GroupFigures>) {
    fn report_and_figures(&self) -> (&Report, &[GroupFigures]) {
        (&self.0, &self.1)
    }
}

pub(crate) struct Scrape<D> {
    pub clusters: Vec<ClusterScrape<D>>,
    pub selection: Selection,
}

pub(crate) struct ClusterScrape<D> {
    /// The value of the `cluster` label, if there is one.
    pub label: Option<String>,
    /// It replaces the cluster's id.
    pub title: Option<String>,
    pub status: ExporterStatus,
    /// `None` before the first round, and when the last is too old to trust.
    pub data: Option<Arc<D>>,
    /// The groups that have a series even when nothing is known of them.
    pub expected_groups: BTreeSet<String>,
    /// For the labels of those.
    pub policy: Arc<Policy>,
}

impl<D: Data> Scrape<D> {
    pub fn write(self, out: &mut dyn Write) -> io::Result<()> {
        let mut registry = Registry::default();
        registry.register_collector(Box::new(self));
        write!(out, "{}", fmt::from_fn(|out| prometheus_text::encode(out, &registry)))
    }
}

impl<D> fmt::Debug for Scrape<D> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Scrape").finish_non_exhaustive()
    }
}

impl<D: Data> Collector for Scrape<D> {
    fn encode(&self, encoder: DescriptorEncoder<'_>) -> fmt::Result {
        let (mut out, selection) = (Exposition(encoder), self.selection);
        let labels = Vec::from_iter(self.clusters.iter().map(|it| {
            it.label.iter().fold(Labels::default(), |all, name| all.and("cluster", name))
        }));
        let clusters =
            Vec::from_iter(self.clusters.iter().zip(&labels).map(|(cluster, common)| {
                let ClusterScrape { title, status, data, expected_groups, policy, .. } = cluster;
                let reading =
                    data.as_deref().map(D::report_and_figures).map(|(report, figures)| Reading {
                        report,
                        figures,
                        common,
                        group_label: "group",
                        title: title.as_deref(),
                        took: status.last_round.map(|round| round.took),
                    });
                Cluster { common, status, reading, expected_groups, policy }
            }));
        overview::write(&mut out, &clusters)?;
        groups::write_presence(&mut out, &clusters)?;
        let readings = Vec::from_iter(
            clusters
                .iter()
                .filter_map(|it| it.reading)
                .filter(|it| it.report.analysis.brokers().is_some()),
        );
        if readings.is_empty() {
            return Ok(());
        }
        let gauges = &mut Gauges { out: &mut out, readings: &readings };
        groups::write(gauges)?;
        if selection.partitions {
            partitions::write(gauges)?;
        }
        if selection.kafka_exporter {
            kafka_exporter::write(&mut out, &readings, selection)?;
        }
        if selection.kafka_lag_exporter {
            kafka_lag_exporter::write(&mut out, &readings, selection)?;
        }
        Ok(())
    }
}
