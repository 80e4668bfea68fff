//! `lagprobe clusters`.

use std::path::PathBuf;
use std::thread;
use std::time::Duration;

use super::cluster_file::ClusterFile;
use super::output::{self, TextOrJson};
use super::values::positive_duration;
use super::{Exit, bad_settings};
use crate::collect::collect;
use crate::model::Query;
use crate::render::clusters::{self, Entry};
use crate::report::analyse;
use crate::settings::Settings;

#[derive(clap::Args)]
#[command(after_help = AFTER_HELP)]
pub(super) struct Arguments {
    /// The output format
    #[arg(long, value_enum, default_value_t)]
    format: TextOrJson,
    /// The file that names clusters [env: LAGPROBE_CONFIG] [default: ~/.config/lagprobe/config.toml]
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// How long each cluster has to answer [default: 10s]
    #[arg(long, value_name = "DURATION", value_parser = positive_duration)]
    timeout: Option<Duration>,
}

const AFTER_HELP: &str = "\
Examples:
  lagprobe clusters
  lagprobe clusters --config clusters.toml --format json

Each is reached by its own settings alone: lagprobe's variables, which name one cluster or one password, are not read.
Exit status: 0 all answer, 1 one does not, 2 bad usage or no config file.";

pub(super) fn run(arguments: &Arguments) -> Exit {
    let file = match ClusterFile::require(arguments.config.as_deref())
        .and_then(|file| file.all().map(drop).map(|()| file))
    {
        Ok(file) => file,
        Err(error) => {
            output::error(error);
            return Exit::Usage;
        }
    };
    let visit = |name: &String| {
        let builder = |named| Settings::builder().environment_of_logins().named(Some(named));
        let settings = file.get(name).and_then(|named| {
            arguments.timeout.into_iter().fold(builder(named), |it, time| it.timeout(time)).build()
        });
        let report =
            settings.map_or_else(bad_settings, |it| analyse(collect(&it, &Query::of_brokers())));
        Entry { name: name.clone(), is_default: file.default.as_ref() == Some(name), report }
    };
    let entries = thread::scope(|scope| {
        let visits = Vec::from_iter(file.clusters.keys().map(|name| scope.spawn(|| visit(name))));
        Vec::from_iter(
            visits
                .into_iter()
                .map(|it| it.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))),
        )
    });
    let is_written = output::results(|out, terminal| match arguments.format {
        TextOrJson::Text => clusters::write(out, &entries, terminal),
        TextOrJson::Json => clusters::write_json(out, &entries),
    });
    Exit::of(is_written && entries.iter().all(Entry::answers))
}
