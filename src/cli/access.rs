//! `lagprobe access`.

use std::net::IpAddr;

use super::output::{self, TextOrJson};
use super::values::name;
use super::{Exit, bad_settings, connection};
use crate::analysis::{FixStyle, Options};
use crate::collect::collect;
use crate::diagnose::rules::access::{Access, Held, Purpose};
use crate::model::{EVERY_NAME, Query};
use crate::render;
use crate::report::Report;

#[derive(clap::Args)]
#[command(after_help = AFTER_HELP)]
pub(super) struct Arguments {
    /// Judge this principal by the ACLs, such as User:billing [default: the login's own]
    #[arg(long, value_name = "NAME", value_parser = name)]
    principal: Option<String>,
    /// Its IP address, as the brokers see it
    #[arg(long, value_name = "ADDRESS")]
    host: Option<IpAddr>,
    /// A group that it needs; repeatable [default: every group, unless -t is given]
    #[arg(short, long, value_name = "NAME", value_parser = name)]
    group: Vec<String>,
    /// A topic that it needs; repeatable [default: those that the groups read]
    #[arg(short, long, value_name = "NAME", value_parser = name)]
    topic: Vec<String>,
    /// What the rights are for
    #[arg(long = "for", value_name = "PURPOSE", value_enum, default_value_t)]
    purpose: Purpose,
    /// The output format
    #[arg(long, value_enum, default_value_t)]
    format: TextOrJson,
    /// How fixes grant missing permissions [default: msk-iam with an IAM login, else kafka-acls]
    #[arg(long, value_enum, value_name = "STYLE")]
    fix_style: Option<FixStyle>,
    #[command(flatten)]
    connection: connection::Arguments,
}

const AFTER_HELP: &str = "\
Examples:
  lagprobe access -F client.properties
  lagprobe access -F admin.properties --principal User:billing -g billing -t orders --for consume

Judging another principal needs Describe on the cluster.
Exit status: 0 every right is held, 1 one is not, 2 bad usage or settings, 3 it cannot be told.";

pub(super) fn run(arguments: &Arguments) -> Exit {
    let options = Options {
        principal: arguments.principal.clone(),
        fix_style: arguments.fix_style,
        ..Options::default()
    };
    // The application's own file is judged as its consumer would log in.
    let as_consumer = arguments.purpose == Purpose::Consume && arguments.principal.is_none();
    let settings =
        arguments.connection.only_builder(None).and_then(|it| it.for_consumer(as_consumer).build());
    let report = settings.map_or_else(bad_settings, |it| {
        Report::new(collect(&it, &arguments.query()), None, options)
    });
    let access = Access::of(&report.analysis, report.findings(), arguments.purpose, arguments.host);
    let is_written = output::results(|out, terminal| match arguments.format {
        TextOrJson::Text => render::access::write(out, &access, terminal),
        TextOrJson::Json => render::access::write_json(out, &access),
    });
    match access.held() {
        _ if report.analysis.has_bad_settings() => Exit::Usage,
        Held::Yes if is_written => Exit::Success,
        Held::No => Exit::Failure,
        _ => Exit::Partial,
    }
}

impl Arguments {
    fn query(&self) -> Query {
        let mut query = self.group.iter().fold(Query::of_brokers(), Query::group);
        let is_everything = self.group.is_empty() && self.topic.is_empty();
        query = match Access::own_topic(self.purpose) {
            Some(topic) => query.topic(topic),
            None if is_everything || self.group == [EVERY_NAME] && self.topic.is_empty() => {
                query.topic(EVERY_NAME)
            }
            None => self.topic.iter().fold(query, Query::topic),
        };
        (query.needs.diagnosis, query.needs.acls) = (true, true);
        if is_everything { query.group(EVERY_NAME) } else { query }
    }
}
