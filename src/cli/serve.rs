//! `lagprobe serve`.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::net::{SocketAddr, ToSocketAddrs};
use std::path::PathBuf;
use std::time::Duration;
use std::{env, io};

use clap::builder::{PossibleValuesParser, TypedValueParser};
use tracing::Level;

use super::rules::Webhooks;
use super::{Exit, metrics, monitor, thresholds, values};
use crate::config::{SettingsError, Url};
use crate::model::{Address, HiddenUrl, parse_duration, printable};
use crate::monitor::Plan;
use crate::serve::{self, Access, ClusterPlan, Delay, Location, Posting, Reloaded, Service};
use crate::tls::ServerFiles;

const INTERVAL: Duration = Duration::from_secs(15);
const WEBHOOK_VARIABLE: &str = "LAGPROBE_WEBHOOK";

#[derive(clap::Args)]
#[command(after_help = AFTER_HELP)]
pub(super) struct Arguments {
    /// Where to listen. An address other than loopback needs --web-token-file, --web-client-ca or --web-open
    #[arg(long, value_name = "HOST:PORT", default_value = "127.0.0.1:9308", value_parser = socket)]
    listen: SocketAddr,
    /// Require the token in this file, as a bearer token or as the password of any user
    #[arg(long, value_name = "FILE")]
    web_token_file: Option<PathBuf>,
    /// Answer anyone who can connect, under any host name
    #[arg(long, conflicts_with = "web_token_file")]
    web_open: bool,
    /// Speak TLS, with the certificate and its chain in this PEM file
    #[arg(long, value_name = "FILE", requires = "web_key")]
    web_cert: Option<PathBuf>,
    /// The key of that certificate, in PEM
    #[arg(long, value_name = "FILE", requires = "web_cert")]
    web_key: Option<PathBuf>,
    /// Require a client certificate from an authority in this PEM file
    #[arg(long, value_name = "FILE", requires = "web_cert", conflicts_with = "web_open")]
    web_client_ca: Option<PathBuf>,
    /// Post here when a group's state changes. It is safer in the environment [env: LAGPROBE_WEBHOOK]
    #[arg(long, value_name = "URL")]
    webhook: Option<String>,
    /// How long a change must last before it is posted [default: 2m, but no wait for a problem that has already lasted, such as a stall]
    #[arg(long, value_name = "DURATION", value_parser = parse_duration)]
    alert_after: Option<Duration>,
    /// Keep history, charts and what was posted in this file. Of several clusters, each puts its name before the file's [default: one in $STATE_DIRECTORY, or in ~/.local/state/lagprobe]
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
    metrics: metrics::Arguments,
    #[command(flatten)]
    thresholds: thresholds::Arguments,
    #[command(flatten)]
    monitor: monitor::Arguments,
}

const AFTER_HELP: &str = "\
Examples:
  lagprobe serve -F client.properties
  lagprobe serve -F client.properties --listen :9308 --web-token-file token --compat kafka-exporter
  lagprobe serve --all-clusters --rules teams.toml
  LAGPROBE_WEBHOOK=https://... lagprobe serve -F client.properties --crit-age 15m

It serves /, /metrics, /api/report, /api/groups/NAME, /healthz and /readyz until SIGTERM or Ctrl-C. The rules, the token and the certificate are read again when they change, and on SIGHUP.

Exit status: 0 stopped by a signal, 1 could not listen or continue, 2 bad usage or settings.";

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
        let is_open = self.web_open || self.web_client_ca.is_some();
        let access = Access::choose(self.listen, self.web_token_file.as_deref(), is_open)?;
        let tls = self.web_cert.clone().zip(self.web_key.clone()).map(|(chain, key)| {
            let files = ServerFiles { chain, key, client_ca: self.web_client_ca.clone() };
            Reloaded::new(files.paths(), move || files.read())
        });
        if self.monitor.is_fleet() && self.metrics.cluster_name.is_some() {
            return Err(SettingsError::invalid(
                "--cluster-name",
                "each of several clusters has its name from the config file",
                "Leave it out",
            ));
        }
        let (thresholds, settings) = (self.thresholds.limits()?, self.monitor.clusters()?);
        let read_rules = self.monitor.policy_reader(thresholds, &settings, Webhooks::Used);
        let secrets = BTreeSet::from_iter(
            read_rules()?.rules.into_iter().filter_map(|rule| rule.webhook_file),
        );
        let rules = Reloaded::new(
            self.monitor.judging.rules.iter().cloned().chain(secrets).collect(),
            read_rules,
        )?;
        let plans = settings
            .into_iter()
            .map(|it| self.monitor.plan(it, &rules.get(), INTERVAL).map(|plan| self.cluster(plan)));
        Ok(Service {
            listen: self.listen,
            access,
            tls: tls.transpose()?,
            clusters: plans.collect::<Result<_, _>>()?,
            selection: self.metrics.selection(),
            posting: Posting {
                url: self.webhook()?,
                delay: self.alert_after.map_or(Delay::Usual, Delay::Always),
            },
            rules,
        })
    }

    fn cluster(&self, mut plan: Plan) -> ClusterPlan {
        plan.options.gives_state = true;
        plan.query = self.metrics.apply(plan.query);
        let name = plan.cluster_name();
        let prefix = name
            .as_ref()
            .filter(|_| self.monitor.is_fleet())
            .map(|name| format!("{name}-"))
            .unwrap_or_default();
        let own = |path: PathBuf| {
            path.with_file_name(OsString::from_iter([
                prefix.as_ref(),
                path.file_name().unwrap_or_default(),
            ]))
        };
        let state_file = match self.state.clone() {
            _ if self.no_state => Location::Nowhere,
            Some(path) if prefix.is_empty() => Location::Given(path),
            Some(path) => Location::Given(own(path)),
            None => {
                Location::Usual(usual_state_file(self.listen, &plan.settings.bootstrap).map(own))
            }
        };
        let label = name.clone().filter(|_| self.monitor.names_clusters());
        ClusterPlan { label, title: self.metrics.cluster_name.clone().or(name), plan, state_file }
    }

    /// The URL is not left to clap, whose message would quote it.
    fn webhook(&self) -> Result<Option<HiddenUrl>, SettingsError> {
        let variable = values::variable(WEBHOOK_VARIABLE);
        let (place, text) = match (&self.webhook, &variable) {
            (Some(text), _) => ("--webhook", text.into()),
            (None, Some(text)) => (WEBHOOK_VARIABLE, text.to_string_lossy()),
            (None, None) => return Ok(None),
        };
        let url = Url::parse(text.trim())
            .map_err(|cause| SettingsError::invalid(place, cause, "Write https://HOST/PATH"))?;
        Ok(Some(url.hidden()))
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
