//! `lagprobe serve`.

use std::io;
use std::net::{SocketAddr, ToSocketAddrs};
use std::path::PathBuf;
use std::time::Duration;

use clap::ValueEnum;

use super::{Exit, monitor, output, thresholds, values};
use crate::config::{SettingsError, Url};
use crate::model::{Ages, parse_duration};
use crate::render::prometheus::Selection;
use crate::serve::{self, Access, Service, Webhook};

const INTERVAL: Duration = Duration::from_secs(15);
const WEBHOOK_VARIABLE: &str = "LAGPROBE_WEBHOOK";

#[derive(clap::Args)]
#[command(after_help = AFTER_HELP)]
pub(super) struct Arguments {
    /// Where to listen. Beyond loopback, --web-token-file or --web-open is needed
    #[arg(long, value_name = "HOST:PORT", default_value = "127.0.0.1:9308", value_parser = socket)]
    listen: SocketAddr,
    /// Require the token in this file, as a bearer token or as the password of any user
    #[arg(long, value_name = "FILE")]
    web_token_file: Option<PathBuf>,
    /// Answer anyone who can connect, under any host name
    #[arg(long, conflicts_with = "web_token_file")]
    web_open: bool,
    /// Also give the metrics under another exporter's names; repeatable
    #[arg(long, value_name = "EXPORTER", value_enum, value_delimiter = ',')]
    compat: Vec<Compat>,
    /// Leave out the series of single partitions
    #[arg(long)]
    no_partition_metrics: bool,
    /// What to call the cluster on the page, in webhook posts and in kafka-lag-exporter's label [default: its id]
    #[arg(long, value_name = "NAME")]
    cluster_name: Option<String>,
    /// Post here when a group's state changes. It is safer in the environment [env: LAGPROBE_WEBHOOK]
    #[arg(long, value_name = "URL")]
    webhook: Option<String>,
    /// How long a change must last before it is posted
    #[arg(long, value_name = "DURATION", default_value = "2m", value_parser = parse_duration)]
    alert_after: Duration,
    #[command(flatten)]
    thresholds: thresholds::Arguments,
    #[command(flatten)]
    monitor: monitor::Arguments,
}

const AFTER_HELP: &str = "\
Examples:
  lagprobe serve -F client.properties
  lagprobe serve -F client.properties --listen :9308 --web-token-file token --compat kafka-exporter
  LAGPROBE_WEBHOOK=https://... lagprobe serve -F client.properties --crit-age 15m

It serves /, /metrics, /api/report, /healthz and /readyz until SIGTERM or Ctrl-C.

Exit status: 0 told to stop, 1 it could not listen or go on, 2 bad usage or settings.";

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Compat {
    KafkaExporter,
    KafkaLagExporter,
}

pub(super) fn run(arguments: &Arguments) -> Exit {
    let log = |text: &str| output::remarks(|out, _| writeln!(out, "{text}"));
    let (error, exit) = match arguments.service().map(|service| serve::run(service, log)) {
        Ok(Ok(())) => return Exit::Success,
        Ok(Err(error)) => (error.to_string(), Exit::Failure),
        Err(error) => (error.to_string(), Exit::Usage),
    };
    output::error(error);
    exit
}

impl Arguments {
    fn service(&self) -> Result<Service, SettingsError> {
        let access = Access::choose(self.listen, self.web_token_file.as_deref(), self.web_open)?;
        let mut plan = self.monitor.plan(INTERVAL)?;
        plan.options.policy = self.thresholds.policy(plan.options.policy.flags)?;
        if plan.options.policy.has_age_threshold() && plan.query.ages != Ages::All {
            let fix = "Leave out --no-age, or the thresholds on age";
            return Err(SettingsError::invalid("--no-age", "a threshold needs ages", fix));
        }
        let selection = Selection {
            partitions: !self.no_partition_metrics,
            kafka_exporter: self.compat.contains(&Compat::KafkaExporter),
            kafka_lag_exporter: self.compat.contains(&Compat::KafkaLagExporter),
            cluster_name: self.cluster_name.clone(),
            named_groups: plan.query.groups.clone(),
        };
        Ok(Service { listen: self.listen, access, plan, selection, webhook: self.webhook()? })
    }

    /// The URL is not left to clap, whose message would quote it.
    fn webhook(&self) -> Result<Option<Webhook>, SettingsError> {
        let variable = values::variable(WEBHOOK_VARIABLE);
        let (place, text) = match (&self.webhook, &variable) {
            (Some(text), _) => ("--webhook", text.into()),
            (None, Some(text)) => (WEBHOOK_VARIABLE, text.to_string_lossy()),
            (None, None) => return Ok(None),
        };
        let url = Url::parse(text.trim())
            .map_err(|cause| SettingsError::invalid(place, cause, "Write https://HOST/PATH"))?;
        Ok(Some(Webhook { url, alert_after: self.alert_after }))
    }
}

/// `:9308` means every IPv4 interface, as it does to other exporters.
fn socket(text: &str) -> Result<SocketAddr, String> {
    let host = if text.starts_with(':') && !text.starts_with("::") { "0.0.0.0" } else { "" };
    let mut found =
        format!("{host}{text}").to_socket_addrs().map_err(|error| match error.kind() {
            io::ErrorKind::InvalidInput => {
                "expected a host and a port, such as 127.0.0.1:9308".into()
            }
            _ => error.to_string(),
        })?;
    found.next().ok_or_else(|| "the name has no address".into())
}
