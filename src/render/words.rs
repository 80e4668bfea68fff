//! Words that the table, `watch` and the page share.

use std::time::Duration;

use crate::analysis::GroupReport;
use crate::model::human_duration;

/// The label for partitions that have no member.
pub(crate) fn no_member(group: GroupReport<'_>) -> &'static str {
    if group.member_count().is_some() { "(no member)" } else { "(unknown)" }
}

/// Whole seconds, and at least one.
pub(crate) fn seconds(duration: Duration) -> String {
    human_duration(Duration::from_secs(duration.as_secs().max(1)))
}
