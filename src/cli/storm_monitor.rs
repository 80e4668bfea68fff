//! `lagprobe storm-monitor`, which is also what runs under the name `storm-kafka-monitor`.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{env, fs, iter};

use clap::error::ErrorKind;

use super::values::{self, variable};
use super::{Exit, bad_settings, output};
use crate::collect::collect;
use crate::compat::storm::{self, TIMEOUT_VARIABLE};
use crate::config::SettingsError;
use crate::model::{Members, Needs, Query};
use crate::report::analyse;
use crate::settings::Settings;

pub(super) const COMMAND: &str = "storm-monitor";
const STORMS_NAME: &str = "storm-kafka-monitor";
const JAAS_FILE: &str = "storm_jaas.conf";
const MOST_LINKS: usize = 40;

#[derive(clap::Args)]
#[command(after_help = AFTER_HELP, infer_long_args = true)]
pub(super) struct Arguments {
    /// The spout's topics, with commas between them
    #[arg(short, long, value_name = "LIST", allow_hyphen_values = true)]
    topics: String,
    /// The spout's group
    #[arg(short, long, value_name = "NAME", allow_hyphen_values = true)]
    groupid: String,
    /// Brokers to start from, as host:port,host:port
    #[arg(short, long, value_name = "LIST")]
    bootstrap_brokers: String,
    /// PLAINTEXT, SSL, SASL_PLAINTEXT or SASL_SSL [default: PLAINTEXT]
    #[arg(short, long, value_name = "PROTOCOL")]
    security_protocol: Option<String>,
    /// The SASL mechanism [default: GSSAPI]
    #[arg(short = 'm', long, value_name = "NAME")]
    sasl_mechanism: Option<String>,
    /// The spout's other Kafka properties. They override the flags
    #[arg(short, long, value_name = "FILE")]
    consumer_config: Option<PathBuf>,
}

const AFTER_HELP: &str = "\
Examples:
  lagprobe storm-monitor -t orders,payments -g clicks -b kafka-1:9092
  lagprobe storm-monitor -t orders -g clicks -b kafka-1:9093 -s SASL_SSL -c spout.properties

Storm UI runs it through a link named bin/storm-kafka-monitor in Storm's folder.
It prints Storm's JSON, or else the cause and its fix as text, and exits 0 either way.
It gives up after 10s, or after the duration in LAGPROBE_STORM_TIMEOUT.";

/// If the program was called by Storm's name, puts the subcommand in place of that, and gives the path it had.
pub(super) fn take_link(arguments: &mut Vec<OsString>) -> Option<PathBuf> {
    let link = PathBuf::from(arguments.first()?);
    (link.file_name()? == STORMS_NAME).then(|| {
        arguments.splice(..1, ["lagprobe".into(), COMMAND.into()]);
        link
    })
}

pub(super) fn run(arguments: &Arguments, link: Option<PathBuf>) -> Exit {
    let prepared =
        arguments.settings(link).and_then(|settings| Ok((arguments.query(&settings)?, settings)));
    let (report, reads_committed) = match prepared {
        Ok((query, settings)) => (analyse(collect(&settings, &query)), settings.reads_committed),
        Err(error) => (bad_settings(error), false),
    };
    Exit::of(output::results(|out, _| storm::write(out, &report, reads_committed)))
}

/// As with Storm's monitor, only a missing flag fails. The UI leaves none out, but a later one may add some.
pub(super) fn misused(kind: ErrorKind, message: &str) -> Exit {
    let reason = format!("{message}. Fix: see lagprobe {COMMAND} --help.");
    let is_told = kind != ErrorKind::MissingRequiredArgument
        && output::results(|out, _| storm::write_failure(out, &reason));
    Exit::of(is_told)
}

impl Arguments {
    fn settings(&self, link: Option<PathBuf>) -> Result<Settings, SettingsError> {
        let mut builder = Settings::builder()
            .for_storm_monitor(jaas_file(link))
            .bootstrap_servers(&self.bootstrap_brokers)
            .property("group.id", &self.groupid);
        if let Some(protocol) = &self.security_protocol {
            builder = builder.property("security.protocol", protocol);
        }
        if let Some(mechanism) = &self.sasl_mechanism {
            builder = builder.property("sasl.mechanism", mechanism);
        }
        if let Some(path) = &self.consumer_config {
            builder = builder.properties_file(path);
        }
        if let Some(timeout) = timeout()? {
            builder = builder.timeout(timeout);
        }
        builder.build()
    }

    fn query(&self, settings: &Settings) -> Result<Query, SettingsError> {
        let group = values::name(settings.group_id.as_deref().unwrap_or_default())
            .map_err(|cause| SettingsError::invalid("-g", cause, "Set group.id in the spout"))?;
        let needs = Needs { members: Members::No, unread_partitions: false, ..Needs::default() };
        let mut query = Query { needs, ..Query::default() }.group(group);
        for topic in self.topics.split(',').map(str::trim).filter(|topic| !topic.is_empty()) {
            let invalid = |cause| SettingsError::invalid("-t", cause, "Correct the spout's topics");
            query = query.topic(values::name(topic).map_err(invalid)?);
        }
        if query.topics.is_empty() {
            let cause =
                "it names no topic, as happens with a spout that picks its topics by a pattern";
            let fix = "Give the spout a list of topics, or read its lag with lagprobe lag -g";
            return Err(SettingsError::invalid("-t", cause, fix));
        }
        Ok(query)
    }
}

fn timeout() -> Result<Option<Duration>, SettingsError> {
    let parse = |text: OsString| values::positive_duration(&text.to_string_lossy());
    variable(TIMEOUT_VARIABLE).map(parse).transpose().map_err(|cause| {
        SettingsError::invalid(TIMEOUT_VARIABLE, cause, "Correct it where Storm UI is started")
    })
}

/// Storm's script looks in `STORM_CONF_DIR`, or else beside the `bin` that holds it.
fn jaas_file(link: Option<PathBuf>) -> Option<PathBuf> {
    if let Some(directory) = variable("STORM_CONF_DIR") {
        return Some(Path::new(&directory).join(JAAS_FILE)).filter(|file| file.is_file());
    }
    // The last link leads out of Storm's folder, to wherever lagprobe is, so each step is tried.
    let follow = |link: &PathBuf| Some(link.parent()?.join(fs::read_link(link).ok()?));
    let links = iter::successors(link.and_then(located), follow).take(MOST_LINKS);
    let homes = links.filter_map(|link| Some(link.parent()?.join("..")));
    let homes = homes.chain(variable("STORM_BASE_DIR").map(PathBuf::from));
    homes.map(|home| home.join("conf").join(JAAS_FILE)).find(|file| file.is_file())
}

/// Without `STORM_BASE_DIR`, the UI runs the bare name.
fn located(link: PathBuf) -> Option<PathBuf> {
    if link != Path::new(STORMS_NAME) {
        return Some(link);
    }
    env::split_paths(&variable("PATH")?).map(|bin| bin.join(&link)).find(|path| path.is_file())
}
