//! Ages that could not be found.

use crate::analysis::Report;
use crate::analysis::time::Age;
use crate::findings::{Code, Finding};
use crate::model::{Ages, counted, listed};

pub(super) fn unknown(report: &Report) -> Option<Finding> {
    // It is walked twice and not collected, since every row of a large cluster may be in it.
    let unknown = || {
        let groups = report.groups().filter(|_| report.snapshot.query.ages == Ages::All);
        let rows = groups.flat_map(|group| group.partitions().map(move |row| (group.name(), row)));
        rows.filter_map(|(group, row)| {
            Some((group, row, Age::why_unknown(&report.snapshot, &row)?))
        })
    };
    let mut groups = std::collections::BTreeSet::new();
    let count = unknown().inspect(|&(group, ..)| _ = groups.insert(group)).count();
    if count == 0 {
        return None;
    }
    let finding = Finding::new(
        Code::AgeUnknown,
        format!(
            "the age of the lag is not known exactly on {} of {}",
            counted(count, "partition"),
            listed(&groups)
        ),
    )
    .about_groups(&groups)
    .seen_all(
        unknown()
            .map(|(group, row, why)| format!("{}-{} in {group}: {why}", row.topic, row.partition)),
    );
    Some(finding.usual_fix())
}
