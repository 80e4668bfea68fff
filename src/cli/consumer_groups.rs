//! `lagprobe consumer-groups`.

use std::io::{self, IsTerminal};
use std::path::PathBuf;
use std::time::Duration;

use clap::{Arg, ArgAction};

use super::{Exit, bad_settings, cluster_choice, output, values};
use crate::collect::collect;
use crate::compat::{Description, Listing, Names, STATES, Subject, TYPES};
use crate::config::SettingsError;
use crate::findings::Code;
use crate::model::{Accepted, Members, Needs, Query};
use crate::render::findings;
use crate::report::analyse;
use crate::settings::Settings;

#[derive(clap::Args)]
#[command(after_help = AFTER_HELP, infer_long_args = true, args_override_self = true, args = companions())]
pub(super) struct Arguments {
    /// List the consumer groups
    #[arg(long, conflicts_with_all = ["describe", "group", "offsets", "members", "verbose"])]
    list: bool,
    /// Describe the groups given by --group or --all-groups
    #[arg(long)]
    describe: bool,
    /// This group; repeatable
    #[arg(long, value_name = "NAME", value_parser = values::name, allow_hyphen_values = true)]
    group: Vec<String>,
    /// Every consumer group
    #[arg(long, conflicts_with = "group")]
    all_groups: bool,
    /// Describe the offsets and lag of each partition [default]
    #[arg(long, conflicts_with_all = ["members", "state"])]
    offsets: bool,
    /// Describe the members
    #[arg(long, conflicts_with = "state")]
    members: bool,
    /// Describe the state. With --list, show it, and list only groups in these states, such as stable,empty
    #[arg(long, value_name = "LIST", num_args = 0..=1, default_missing_value = "", value_parser = |text: &str| Filter::parse(text, &STATES))]
    state: Option<Filter>,
    /// With --list, show the type, and list only groups of these types: classic, consumer
    #[arg(long, value_name = "LIST", num_args = 0..=1, default_missing_value = "", value_parser = |text: &str| Filter::parse(text, &TYPES), conflicts_with = "describe")]
    r#type: Option<Filter>,
    /// Describe epochs and assignments too
    #[arg(long)]
    verbose: bool,

    /// Brokers to start from, as host:port,host:port [env: LAGPROBE_BOOTSTRAP_SERVER]
    #[arg(long, value_name = "LIST", help_heading = "Connection")]
    bootstrap_server: Option<String>,
    /// The properties file that your Kafka client uses [env: LAGPROBE_COMMAND_CONFIG]
    #[arg(long, value_name = "FILE", help_heading = "Connection")]
    command_config: Option<PathBuf>,
    #[command(flatten)]
    choice: cluster_choice::Arguments,
    /// The deadline for the whole run, in milliseconds
    #[arg(long, value_name = "MS", default_value_t = 30_000, value_parser = clap::value_parser!(u64).range(1..), help_heading = "Connection")]
    timeout: u64,
    /// Do not test whether missing permissions hide groups or topics. Kafka's tool has no such flag
    #[arg(long, value_name = "CODE", value_delimiter = ',', value_parser = [Code::GroupsMayBeHidden.as_str(), Code::TopicsMayBeHidden.as_str()], help_heading = "Connection")]
    ignore: Vec<String>,

    #[arg(long, hide = true)]
    delete: bool,
    #[arg(long, hide = true)]
    delete_offsets: bool,
    #[arg(long, hide = true)]
    reset_offsets: bool,
    #[arg(long, hide = true)]
    topic: Vec<String>,
    #[arg(long, hide = true, allow_hyphen_values = true)]
    validate_regex: Option<String>,
}

const AFTER_HELP: &str = "\
Examples:
  lagprobe consumer-groups --bootstrap-server kafka-1:9092 --list --state stable
  lagprobe consumer-groups --bootstrap-server kafka-1:9092 --describe --group billing
  lagprobe consumer-groups --command-config client.properties --describe --all-groups --members

Standard output is that of Kafka 4.4.0's tool. Actions that change the cluster are refused.
Exit status: 0 everything was read, 1 nothing was read, 2 bad usage or settings, 3 part is missing.";

/// The flags that go with `--reset-offsets`. Kafka's tool ignores them beside any other action.
fn companions() -> impl Iterator<Item = Arg> {
    let flag = |name| Arg::new(name).long(name).hide(true);
    let switches =
        ["all-topics", "dry-run", "execute", "export", "to-earliest", "to-latest", "to-current"];
    let with_values = ["to-offset", "to-datetime", "by-duration", "shift-by", "from-file"];
    (switches.into_iter().map(move |name| flag(name).action(ArgAction::SetTrue)))
        .chain(with_values.map(|name| flag(name).allow_hyphen_values(true)))
}

/// The values to list. With none, every one is.
#[derive(Clone)]
struct Filter(Vec<&'static str>);

impl Filter {
    fn parse(text: &str, known: &[&'static str]) -> Result<Self, String> {
        let find = |word: &str| known.iter().find(|name| name.eq_ignore_ascii_case(word.trim()));
        let values: Option<_> =
            text.split_terminator(',').map(|word| find(word).copied()).collect();
        values.map(Self).ok_or_else(|| format!("expected some of {}", known.join(", ")))
    }

    fn values(filter: &Option<Self>) -> Option<&[&'static str]> {
        filter.as_ref().map(|filter| filter.0.as_slice())
    }
}

pub(super) fn run(arguments: &Arguments) -> Exit {
    if let Some(message) = arguments.refusal() {
        output::error(message);
        return Exit::Usage;
    }
    let report = match arguments.settings() {
        Ok(settings) => analyse(collect(&settings, &arguments.query())),
        Err(error) => bad_settings(error),
    };
    let names = if io::stdout().is_terminal() { Names::Escaped } else { Names::Exact };
    let (written, has_any) = if arguments.list {
        let (types, states) = (Filter::values(&arguments.r#type), Filter::values(&arguments.state));
        let listing = Listing { types, states };
        (output::results(|out, _| listing.write(out, &report, names)), report.groups().len() > 0)
    } else {
        let description = Description::of(&report, arguments.subject(), arguments.verbose, names);
        output::remarks(|out, _| description.write_remarks(out));
        (output::results(|out, _| description.write(out)), !description.is_empty())
    };
    output::remarks(|out, terminal| findings::write_beside_kafka_tool(out, &report, terminal));
    match report.causes_of_gaps().next() {
        _ if report.analysis.has_bad_settings() => Exit::Usage,
        None if written => Exit::Success,
        Some(_) if written && has_any => Exit::Partial,
        _ => Exit::Failure,
    }
}

impl Arguments {
    fn refusal(&self) -> Option<String> {
        let writing = [
            (self.delete, "--delete"),
            (self.delete_offsets, "--delete-offsets"),
            (self.reset_offsets, "--reset-offsets"),
        ];
        if let Some((_, action)) = writing.into_iter().find(|&(is_given, _)| is_given) {
            let fix = format!("run {action} with kafka-consumer-groups.sh");
            return Some(format!("lagprobe only reads, so {fix}"));
        }
        let message = if self.validate_regex.is_some() {
            "--validate-regex needs Kafka's own parser, so run it with kafka-consumer-groups.sh"
        } else if !self.list && !self.describe {
            "give an action: --list or --describe"
        } else if !self.topic.is_empty() {
            "--topic cannot be used with --list or --describe; lagprobe lag -t reads one topic"
        } else if self.describe && self.group.is_empty() && !self.all_groups {
            "--describe needs --group NAME or --all-groups"
        } else if self.describe && self.filters_states() {
            "--state takes a value only with --list"
        } else {
            return None;
        };
        Some(message.into())
    }

    fn filters_states(&self) -> bool {
        Filter::values(&self.state).is_some_and(|states| !states.is_empty())
    }

    fn subject(&self) -> Subject {
        match (self.members, &self.state) {
            (true, _) => Subject::Members,
            (false, Some(_)) => Subject::State,
            (false, None) => Subject::Offsets,
        }
    }

    fn settings(&self) -> Result<Settings, SettingsError> {
        let mut builder =
            Settings::builder().environment().timeout(Duration::from_millis(self.timeout));
        if let Some(list) = &self.bootstrap_server {
            builder = builder.bootstrap_servers(list);
        }
        if let Some(path) = &self.command_config {
            builder = builder.properties_file(path);
        }
        let named =
            self.choice.named(self.bootstrap_server.is_some() || self.command_config.is_some())?;
        self.choice.apply(builder.named(named)).build()
    }

    fn query(&self) -> Query {
        let needs = Needs {
            members: match self.list {
                true if self.filters_states() => Members::State,
                true => Members::No,
                false => Members::Details,
            },
            commits: !self.list && matches!(self.subject(), Subject::Offsets),
            unread_partitions: false,
            non_consumer_groups: false,
            ..Needs::default()
        };
        let ignores = |code: Code| self.ignore.iter().any(|name| name == code.as_str());
        let accepted = Accepted {
            hidden_groups: ignores(Code::GroupsMayBeHidden),
            hidden_topics: ignores(Code::TopicsMayBeHidden),
            ..Accepted::default()
        };
        Query { needs, accepted, ..self.group.iter().fold(Query::default(), Query::group) }
    }
}
