//! The flags of every command that reads lag: which groups and topics, and of which cluster.

use super::connection;
use super::values::{name, pattern};
use crate::analysis::Options;
use crate::config::SettingsError;
use crate::findings::Code;
use crate::model::{Ages, PatternError, Query};

#[derive(clap::Args)]
#[group(skip)]
pub(super) struct Arguments {
    /// Read this group, even if it is not listed; repeatable [default: every group]
    #[arg(short, long, value_name = "NAME", value_parser = name, help_heading = "Selection")]
    group: Vec<String>,
    /// Read the listed groups whose whole name matches; repeatable
    #[arg(long, value_name = "RE", value_parser = pattern, help_heading = "Selection")]
    group_regex: Vec<String>,
    /// Leave out the listed groups whose whole name matches; repeatable
    #[arg(long, value_name = "RE", value_parser = pattern, help_heading = "Selection")]
    exclude_group: Vec<String>,
    /// Read only this topic; repeatable
    #[arg(short, long, value_name = "NAME", value_parser = name, help_heading = "Selection")]
    pub topic: Vec<String>,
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
        !self.group.is_empty() || !self.group_regex.is_empty() || !self.exclude_group.is_empty()
    }

    /// The ages that the check of retention needs, unless it is ignored.
    pub fn ages_for_retention(&self) -> Ages {
        if self.ignore.contains(&Code::RetentionRisk) { Ages::No } else { Ages::ForRetention }
    }

    pub fn query(&self) -> Result<Query, SettingsError> {
        let invalid = |error: PatternError| {
            SettingsError::invalid("a group pattern", error.to_string(), "Correct it")
        };
        let mut query = self.group.iter().fold(Query::default(), Query::group);
        query = self.topic.iter().fold(query, Query::topic);
        for pattern in &self.group_regex {
            query = query.groups_matching(pattern).map_err(invalid)?;
        }
        for pattern in &self.exclude_group {
            query = query.groups_not_matching(pattern).map_err(invalid)?;
        }
        query.accepted = self.options().accepted();
        Ok(query)
    }
}
