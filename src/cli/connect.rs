//! The flags of every command that reads lag: which groups and topics, and of which cluster.

use super::connection;
use super::offsets::{self, Reading};
use super::values::{name, pattern};
use crate::analysis::Options;
use crate::config::SettingsError;
use crate::findings::Code;
use crate::model::{Ages, NamePattern, PatternError, Query};
use crate::settings::NamedCluster;

#[derive(clap::Args)]
#[group(skip)]
pub(super) struct Arguments {
    /// Read this group, even if it is not listed; repeatable. A bare word after the command does the same [default: every group]
    #[arg(short, long, value_name = "NAME", value_parser = name, help_heading = "Selection")]
    group: Vec<String>,
    /// Read the listed groups whose whole name matches; repeatable
    #[arg(long, value_name = "RE", value_parser = pattern, help_heading = "Selection")]
    group_regex: Vec<String>,
    /// Leave out the listed groups whose whole name matches; repeatable
    #[arg(long, value_name = "RE", value_parser = pattern, help_heading = "Selection")]
    exclude_group: Vec<String>,
    /// Read every group, even with --offsets, or with a group.id in the settings
    #[arg(long, conflicts_with_all = ["group", "group_regex"], help_heading = "Selection")]
    all_groups: bool,
    /// Read a job whose offsets are not in Kafka: a Spark checkpoint, MirrorMaker's offsets as a file or URL, or plain JSON; repeatable
    #[arg(long, value_name = "NAME=PATH", help_heading = "Selection")]
    offsets: Vec<String>,
    /// Read only this topic; repeatable
    #[arg(short, long, value_name = "NAME", value_parser = name, help_heading = "Selection")]
    pub topic: Vec<String>,
    /// Read only the topics whose whole name matches; repeatable
    #[arg(long, value_name = "RE", value_parser = pattern, conflicts_with = "topic", help_heading = "Selection")]
    topic_regex: Vec<String>,
    /// Leave out the topics whose whole name matches; repeatable
    #[arg(long, value_name = "RE", value_parser = pattern, conflicts_with = "topic", help_heading = "Selection")]
    exclude_topic: Vec<String>,
    /// Hide this finding, and skip any request made only for it; repeatable
    #[arg(long, value_name = "CODE", value_delimiter = ',', help_heading = "Selection")]
    ignore: Vec<Code>,

    #[command(flatten)]
    pub connection: connection::Arguments,
}

impl Arguments {
    pub fn options(&self) -> Options {
        Options { ignored: self.ignore.iter().copied().collect(), ..Options::default() }
    }

    pub fn selects_groups(&self) -> bool {
        self.all_groups
            || [&self.group, &self.group_regex, &self.exclude_group, &self.offsets]
                .iter()
                .any(|it| !it.is_empty())
    }

    #[cfg(any(feature = "watch", feature = "serve"))]
    pub fn has_offsets(&self) -> bool {
        !self.offsets.is_empty()
    }

    pub fn selects_topics(&self) -> bool {
        [&self.topic, &self.topic_regex, &self.exclude_topic].iter().any(|it| !it.is_empty())
    }

    /// The ages that the check of retention needs, unless it is ignored.
    pub fn ages_for_retention(&self) -> Ages {
        if self.ignore.contains(&Code::RetentionRisk) { Ages::No } else { Ages::ForRetention }
    }

    pub fn query(
        &self,
        cluster: Option<&NamedCluster>,
        reading: Reading,
    ) -> Result<Query, SettingsError> {
        let invalid = |error: PatternError| {
            SettingsError::invalid("a pattern", error.to_string(), "Correct it")
        };
        let mut query = self.group.iter().fold(Query::default(), Query::group);
        query = self.topic.iter().fold(query, Query::topic);
        for pattern in &self.group_regex {
            query = query.groups_matching(pattern).map_err(invalid)?;
        }
        for pattern in &self.exclude_group {
            query = query.groups_not_matching(pattern).map_err(invalid)?;
        }
        let compiled = |texts: &[String]| {
            texts
                .iter()
                .map(|it| it.parse::<NamePattern>().map_err(invalid))
                .collect::<Result<_, _>>()
        };
        (query.included_topics, query.excluded_topics) =
            (compiled(&self.topic_regex)?, compiled(&self.exclude_topic)?);
        query.external = offsets::of_flags(&self.offsets, reading)?;
        query.groups.extend(query.external.keys().filter(|_| !self.all_groups).cloned());
        // Those of the config file are selected like the cluster's own groups.
        for (name, location) in cluster.iter().flat_map(|cluster| &cluster.offsets) {
            if query.selects_group(name) && !query.external.contains_key(name) {
                query.external.insert(name.clone(), offsets::source(name, location, reading)?);
            }
        }
        query.accepted = self.options().accepted();
        Ok(query)
    }
}
