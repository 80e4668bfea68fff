//! `lagprobe doctor`.

use clap::ValueEnum;

use super::{Exit, output, source};
use crate::analysis::{ClientRelease, FixStyle, Options};
use crate::findings::Severity;
use crate::model::Ages;
use crate::render::json::Extras;
use crate::render::{self, Order};

#[derive(clap::Args)]
#[command(after_help = AFTER_HELP)]
pub(super) struct Arguments {
    /// The form of the result
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    /// Also check that these credentials could consume, without joining or reading
    #[arg(long)]
    as_consumer: bool,
    /// Judge an offset of the topic given with -t, such as one from a log line; repeatable
    #[arg(long, value_name = "PARTITION:OFFSET", value_parser = offset, requires = "topic")]
    offset: Vec<(i32, i64)>,
    /// Show each broker's API versions, ours, and the one chosen
    #[arg(long)]
    api_versions: bool,
    /// Also check that an application built on this kafka-clients or librdkafka can fetch lag and consume
    #[arg(long, value_name = "LIBRARY:VERSION")]
    client: Option<ClientRelease>,
    /// Whom to grant missing rights to. The rights that are checked are still those of the login [default: the principal that the credentials imply]
    #[arg(long, value_name = "NAME")]
    principal: Option<String>,
    /// How to grant missing rights [default: msk-iam with an IAM login, else kafka-acls]
    #[arg(long, value_enum, value_name = "STYLE")]
    fix_style: Option<Style>,
    #[command(flatten)]
    source: source::Arguments,
}

const AFTER_HELP: &str = "\
Examples:
  lagprobe doctor -b kafka-1:9092
  lagprobe doctor -F consumer.properties --as-consumer
  lagprobe doctor -F client.properties -t orders --offset 2:18446
  lagprobe doctor -b kafka-1:9092 --client kafka-clients:0.10.2

Without -g, doctor checks the group.id of the properties file, or every group if there is none.
Exit status: 0 no error was found, 1 an error was found, 2 bad usage.";

#[derive(Clone, Copy, Default, ValueEnum)]
enum Format {
    #[default]
    #[value(alias = "table")]
    Text,
    Json,
}

#[derive(Clone, Copy, ValueEnum)]
enum Style {
    KafkaAcls,
    Strimzi,
    MskIam,
}

pub(super) fn run(arguments: &Arguments) -> Exit {
    let (offsets, connect) = (&arguments.offset, &arguments.source.connect);
    if !offsets.is_empty() && connect.topic_count() > 1 {
        output::error("--offset belongs to one topic, so give -t only once");
        return Exit::Usage;
    }
    let options = Options {
        principal: arguments.principal.clone(),
        fix_style: arguments.fix_style.map(|style| match style {
            Style::KafkaAcls => FixStyle::KafkaAcls,
            Style::Strimzi => FixStyle::Strimzi,
            Style::MskIam => FixStyle::MskIam,
        }),
        client: arguments.client,
        as_consumer: arguments.as_consumer,
        ..connect.options()
    };
    let (report, saved) = arguments.source.report(options, |mut query, settings| {
        query.needs.diagnosis = true;
        query.given_offsets.clone_from(offsets);
        if query.needs.ages == Ages::No {
            query.needs.ages = connect.ages_for_retention();
        }
        let implied =
            settings.group_id.as_ref().filter(|_| !connect.selects_groups() && offsets.is_empty());
        implied.into_iter().fold(query, |query, group| query.group(group))
    });
    let has_error = report.findings().iter().any(|finding| finding.severity() == Severity::Error);
    let written = output::results(|out, terminal| match arguments.format {
        Format::Json => {
            let extras = Extras {
                ladder: Some(report.doctor_steps()),
                api_versions: arguments.api_versions,
            };
            render::json::write(out, &report, Order::Name, &extras)
        }
        Format::Text => {
            render::doctor_steps::write(out, &report.doctor_steps(), terminal)?;
            if arguments.api_versions {
                render::api_versions::write(out, &report, terminal)?;
            }
            render::findings::write_all(out, &report, terminal)
        }
    });
    Exit::of(written && saved && !has_error)
}

fn offset(text: &str) -> Result<(i32, i64), &'static str> {
    let pair = text
        .split_once(':')
        .and_then(|(partition, offset)| Some((partition.parse().ok()?, offset.parse().ok()?)));
    pair.filter(|&(partition, offset)| partition >= 0 && offset >= 0)
        .ok_or("expected a partition and an offset, such as 2:18446")
}
