//! The flags that choose the series, for `serve` and `lag --format prometheus`.

use crate::model::Query;
use crate::render::prometheus::Selection;

#[derive(clap::Args)]
#[group(skip)]
pub(super) struct Arguments {
    /// Also give the metrics under another exporter's names; repeatable
    #[arg(
        long,
        value_name = "EXPORTER",
        value_enum,
        value_delimiter = ',',
        help_heading = "Metrics"
    )]
    compat: Vec<Compat>,
    /// Leave out the per-partition metrics
    #[arg(long, help_heading = "Metrics")]
    no_partition_metrics: bool,
    /// What to call the cluster on the page, in webhook posts and in kafka-lag-exporter's label [default: its name in the config file, or its id]
    #[arg(long, value_name = "NAME", help_heading = "Metrics")]
    pub cluster_name: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Compat {
    KafkaExporter,
    KafkaLagExporter,
}

impl Arguments {
    pub fn is_any_given(&self) -> bool {
        !self.compat.is_empty() || self.no_partition_metrics || self.cluster_name.is_some()
    }

    pub fn selection(&self) -> Selection {
        Selection {
            partitions: !self.no_partition_metrics,
            kafka_exporter: self.compat.contains(&Compat::KafkaExporter),
            kafka_lag_exporter: self.compat.contains(&Compat::KafkaLagExporter),
        }
    }

    pub fn apply(&self, mut query: Query) -> Query {
        query.needs.all_topics = self.selection().kafka_exporter;
        query
    }
}
