//! `lagprobe serve`.

use std::collections::BTreeSet;
use std::net::{SocketAddr, ToSocketAddrs};
use std::path::PathBuf;
use std::time::Duration;
use std::{env, io};

use clap::ValueEnum;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use tracing::Level;

use super::{Exit, monitor, thresholds, values};
use crate::config::{SettingsError, Url};
use crate::model::{Address, parse_duration, printable};
use crate::render::prometheus::Selection;
use crate::serve::{self, Access, Delay, Location, RulesFile, Service, Webhook};

const INTERVAL: Duration = Duration::from_secs(15);
const WEBHOOK_VARIABLE: &str = "LAGPROBE_WEBHOOK";

#[derive(clap::Args)]
#[command(after_help = AFTER_HELP)]
pub(super) struct Arguments {
    /// Where to listen. An address other than loopback needs --web-token-file or --web-open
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
    /// Leave out the per-partition metrics
    #[arg(long)]
    no_partition_metrics: bool,
    /// What to call the cluster on the page, in webhook posts and in kafka-lag-exporter's label [default: its id]
    #[arg(long, value_name = "NAME")]
    cluster_name: Option<String>,
    /// Post here when a group's state changes. It is safer in the environment [env: LAGPROBE_WEBHOOK]
    #[arg(long, value_name = "URL")]
    webhook: Option<String>,
    /// How long a change must last before it is posted [default: 2m, but no wait for a problem that has already lasted, such as a stall]
    #[arg(long, value_name = "DURATION", value_parser = parse_duration)]
    alert_after: Option<Duration>,
    /// Keep history, charts and what was posted in this file [default: one in $STATE_DIRECTORY, or in ~/.local/state/lagprobe]
    #[arg(long, value_name = "FILE")]
    state: Option<PathBuf>,
    /// Remember nothing across a restart
    #[arg(long, conflicts_with = "state")]
    no_state: bool,
    /// The lowest level to log. `debug` is the same as --trace
    #[arg(long, value_name = "LEVEL", default_value = "info")]
    #[arg(value_parser = PossibleValuesParser::new(["error", "warn", "info", "debug"]).try_map(|it| it.parse::<Level>()))]
    log_level: Level,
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

It serves /, /metrics, /api/report, /healthz and /readyz until SIGTERM or Ctrl-C. SIGHUP reads --rules again.

Exit status: 0 stopped by a signal, 1 could not listen or continue, 2 bad usage or settings.";

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Compat {
    KafkaExporter,
    KafkaLagExporter,
}

pub(super) fn run(arguments: &Arguments) -> Exit {
    arguments.monitor.connect.connection.start_log(arguments.log_level);
    let (error, exit) = match arguments.service().map(serve::run) {
        Ok(Ok(())) => return Exit::Success,
        Ok(Err(error)) => (error.to_string(), Exit::Failure),
        Err(error) => (error.to_string(), Exit::Usage),
    };
    tracing::error!("{}", printable(&error));
    exit
}

impl Arguments {
    fn service(&self) -> Result<Service, SettingsError> {
        let access = Access::choose(self.listen, self.web_token_file.as_deref(), self.web_open)?;
        let thresholds = self.thresholds.limits()?;
        let rules = self.monitor.judging.rules.clone();
        let rules =
            rules.map(|path| RulesFile::new(path, self.monitor.policy_reader(thresholds.clone())));
        let mut plan = self.monitor.plan(INTERVAL, thresholds)?;
        plan.options.gives_state = true;
        let state_file = match &self.state {
            _ if self.no_state => Location::Nowhere,
            Some(path) => Location::Given(path.clone()),
            None => Location::Usual(usual_state_file(self.listen, &plan.settings.bootstrap)),
        };
        let selection = Selection {
            partitions: !self.no_partition_metrics,
            kafka_exporter: self.compat.contains(&Compat::KafkaExporter),
            kafka_lag_exporter: self.compat.contains(&Compat::KafkaLagExporter),
            cluster_name: self.cluster_name.clone(),
            named_groups: plan.query.groups.clone(),
        };
        let (listen, webhook) = (self.listen, self.webhook()?);
        Ok(Service { listen, access, plan, selection, webhook, rules, state_file })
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
        Ok(Some(Webhook { url, delay: self.alert_after.map_or(Delay::Usual, Delay::Always) }))
    }
}

/// Each pair of a listening address and a cluster has its own, so that two servers never share a file by default.
fn usual_state_file(listen: SocketAddr, bootstrap: &[Address]) -> Option<PathBuf> {
    let folder = |name| values::variable(name).map(PathBuf::from).filter(|path| path.is_absolute());
    // systemd joins several with colons.
    let of_service =
        values::variable("STATE_DIRECTORY").and_then(|folders| env::split_paths(&folders).next());
    let of_user =
        || folder("XDG_STATE_HOME").or_else(|| Some(folder("HOME")?.join(".local/state")));
    let brokers = BTreeSet::from_iter(bootstrap.iter().map(Address::to_string));
    let key =
        crc32c::crc32c(format!("{},{}", listen.ip(), Vec::from_iter(brokers).join(",")).as_bytes());
    let folder = of_service.or_else(|| Some(of_user()?.join("lagprobe")))?;
    Some(folder.join(format!("serve-{}-{key:08x}.json.gz", listen.port())))
}

/// `:9308` means every IPv4 interface, as it does to other exporters.
fn socket(text: &str) -> Result<SocketAddr, String> {
    let host = if text.starts_with(':') && !text.starts_with("::") { "0.0.0.0" } else { "" };
    match format!("{host}{text}").to_socket_addrs() {
        Ok(mut found) => found.next().ok_or_else(|| "the name has no address".into()),
        Err(error) if error.kind() == io::ErrorKind::InvalidInput => {
            Err("expected a host and a port, such as 127.0.0.1:9308".into())
        }
        Err(error) => Err(error.to_string()),
    }
}
