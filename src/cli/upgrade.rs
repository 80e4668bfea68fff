//! `lagprobe upgrade`.

use super::output::{self, TextOrJson};
use super::{Exit, bad_settings, connection};
use crate::analysis::{BrokerRelease, ClientRelease};
use crate::collect::collect;
use crate::diagnose::rules::upgrade::{ClientVerdict, Upgrade};
use crate::model::{Members, Needs, Query};
use crate::render;
use crate::report::{Report, analyse};

#[derive(clap::Args)]
#[command(after_help = AFTER_HELP)]
pub(super) struct Arguments {
    /// The release of Apache Kafka to move to, such as 4.1
    #[arg(long, value_name = "RELEASE")]
    to: BrokerRelease,
    /// A client library or framework, such as librdkafka:2.3 or spark:3.5; repeatable
    #[arg(long, value_name = "LIBRARY:VERSION")]
    client: Vec<ClientRelease>,
    /// The output format
    #[arg(long, value_enum, default_value_t)]
    format: TextOrJson,
    #[command(flatten)]
    connection: connection::Arguments,
}

const AFTER_HELP: &str = "\
Examples:
  lagprobe upgrade --to 4.1 --client kafka-clients:0.10.2 --client sarama:1.38@0.10.2
  lagprobe upgrade --to 4.1 -F client.properties

It needs no cluster. Given one with -b, -F or --cluster, or given no --client, it also guesses the libraries of the live groups.
Exit status: 0 no named client breaks, 1 one does, 2 bad usage or settings, 3 the release is unknown or the cluster could not be read.";

pub(super) fn run(arguments: &Arguments) -> Exit {
    let connection = &arguments.connection;
    let has_cluster = connection.has_address()
        || !connection.choice.cluster.is_empty()
        || arguments.client.is_empty();
    let query = Query {
        needs: Needs { members: Members::Details, commits: false, ..Needs::default() },
        ..Query::default()
    };
    let report = has_cluster.then(|| {
        connection.settings(None).map_or_else(bad_settings, |it| analyse(collect(&it, &query)))
    });
    let cluster = report.as_ref().map(|report| (&report.analysis, report.findings()));
    let upgrade = Upgrade::of(arguments.to.clone(), &arguments.client, cluster);
    let is_written = output::results(|out, terminal| match arguments.format {
        TextOrJson::Text => render::upgrade::write(out, &upgrade, terminal),
        TextOrJson::Json => render::upgrade::write_json(out, &upgrade),
    });
    let has_gap = |report: &Report| report.causes_of_gaps().next().is_some();
    match report {
        Some(report) if report.analysis.has_bad_settings() => Exit::Usage,
        _ if upgrade.clients.iter().any(ClientVerdict::breaks) || !is_written => Exit::Failure,
        _ if report.as_ref().is_some_and(has_gap) || upgrade.broker.newest_known().is_some() => {
            Exit::Partial
        }
        _ => Exit::Success,
    }
}
