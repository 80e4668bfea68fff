//! Command lines for the scripts that come with Kafka.

use super::incident::working_bootstrap;
use crate::analysis::Analysis;
use crate::findings::Fix;
use crate::model::{GroupType, Snapshot, listed};

pub(super) struct Command(Vec<String>);

impl Command {
    /// A fix needs more permissions than reading does, so where there are credentials it names a file other than ours.
    pub fn new(script: &str, snapshot: &Snapshot) -> Self {
        let client = &snapshot.client;
        let command = Self(vec![script.to_owned()])
            .option("--bootstrap-server", &listed(working_bootstrap(snapshot)));
        if client.protocol.tls || client.protocol.sasl {
            command.option("--command-config", "admin.properties")
        } else {
            command
        }
    }

    /// The tool for a group's offsets on some topics. Each of those is a name, or `name:0,1`.
    pub fn for_offsets<T: AsRef<str>>(
        analysis: &Analysis,
        group: &str,
        topics: impl IntoIterator<Item = T>,
    ) -> Self {
        let (script, topic) = match analysis.group(group).and_then(|group| group.group_type()) {
            Some(GroupType::Streams) => ("kafka-streams-groups.sh", "--input-topic"),
            _ => ("kafka-consumer-groups.sh", "--topic"),
        };
        Self::new(script, &analysis.snapshot).option("--group", group).options(topic, topics)
    }

    pub fn flag(mut self, flag: &str) -> Self {
        self.0.push(flag.to_owned());
        self
    }

    pub fn option(mut self, option: &str, value: &str) -> Self {
        // As an argument of its own, a name that starts with a dash would be taken for an option.
        if value.starts_with('-') {
            self.0.push(format!("{option}={value}"));
        } else {
            self.0.extend([option.to_owned(), value.to_owned()]);
        }
        self
    }

    pub fn options<T: AsRef<str>>(self, option: &str, values: impl IntoIterator<Item = T>) -> Self {
        values.into_iter().fold(self, |command, value| command.option(option, value.as_ref()))
    }

    pub fn fix(self, text: impl Into<String>) -> Fix {
        Fix { text: text.into(), command: self.0, ..Fix::default() }
    }
}
