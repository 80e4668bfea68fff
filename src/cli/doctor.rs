//! `lagprobe doctor`.

use super::output::{self, TextOrJson};
use super::{Exit, source};
use crate::analysis::{ClientRelease, FixStyle, Options};
use crate::findings::Severity;
use crate::model::Ages;
use crate::render::json::Extras;
use crate::render::{self, Order};

#[derive(clap::Args)]
#[command(after_help = AFTER_HELP)]
pub(super) struct Arguments {
    /// The output format
    #[arg(long, value_enum, default_value_t)]
    format: TextOrJson,
    /// Also check that these credentials could consume, without joining or reading
    #[arg(long)]
    as_consumer: bool,
    /// Check an offset of the topic given with -t, such as one from a log line; repeatable
    #[arg(long, value_name = "PARTITION:OFFSET", value_parser = offset, requires = "topic")]
    offset: Vec<(i32, i64)>,
    /// Show each broker's API versions, ours, and the one chosen
    #[arg(long)]
    api_versions: bool,
    /// Also check that an application built on this library can fetch lag and consume; repeatable
    #[arg(long, value_name = "LIBRARY:VERSION")]
    client: Vec<ClientRelease>,
    /// The principal to name in fixes that grant permissions. The checks still use the login's own permissions [default: the principal that the credentials imply]
    #[arg(long, value_name = "NAME")]
    principal: Option<String>,
    /// How fixes grant missing permissions [default: msk-iam with an IAM login, else kafka-acls]
    #[arg(long, value_enum, value_name = "STYLE")]
    fix_style: Option<FixStyle>,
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

pub(super) fn run(arguments: &Arguments) -> Exit {
    let (offsets, connect) = (&arguments.offset, &arguments.source.connect);
    if !offsets.is_empty() && connect.topic.len() > 1 {
        output::error("--offset belongs to one topic, so give -t only once");
        return Exit::Usage;
    }
    let options = Options {
        principal: arguments.principal.clone(),
        fix_style: arguments.fix_style,
        clients: arguments.client.clone(),
        as_consumer: arguments.as_consumer,
        ..connect.options()
    };
    let (report, saved) = arguments.source.report(options, false, |mut query, settings| {
        (query.needs.diagnosis, query.needs.acls) = (true, arguments.as_consumer);
        query.given_offsets.clone_from(offsets);
        if query.needs.ages == Ages::No {
            query.needs.ages = connect.ages_for_retention();
        }
        let implied =
            settings.group_id.as_ref().filter(|_| !connect.selects_groups() && offsets.is_empty());
        let mut query = implied.into_iter().fold(query, |query, group| query.group(group));
        query.external.retain(|name, _| implied.is_none_or(|group| group == name));
        query
    });
    let has_error = report.findings().iter().any(|finding| finding.severity() == Severity::Error);
    let written = output::results(|out, terminal| match arguments.format {
        TextOrJson::Json => {
            let (steps, api_versions) = (Some(report.doctor_steps()), arguments.api_versions);
            render::json::write(out, &report, Order::Name, &Extras { steps, api_versions })
        }
        TextOrJson::Text => {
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
    let (partition, offset) = text.split_once(':').unwrap_or_default();
    match (partition.parse(), offset.parse()) {
        (Ok(partition @ 0..), Ok(offset @ 0..)) => Ok((partition, offset)),
        _ => Err("expected a partition and an offset, such as 2:18446"),
    }
}
