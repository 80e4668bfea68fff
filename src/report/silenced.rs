//! Causes that the user ignores. Without them, a failure could be shown with no cause.

use std::collections::BTreeSet;

use crate::analysis::Options;
use crate::findings::Finding;
use crate::model::listed;

/// What hides the cause of a gap, unless a finding that is shown gives one.
pub(crate) fn hidden_cause<'a>(
    options: &Options,
    shown: impl IntoIterator<Item = &'a Finding>,
    silenced: impl IntoIterator<Item = &'a Finding>,
) -> Option<String> {
    if shown.into_iter().any(Finding::explains_a_gap) {
        return None;
    }
    let means = |finding: &Finding| match options.ignored.contains(&finding.code) {
        true => format!("--ignore {}", finding.code()),
        false => format!("a rule that ignores {}", finding.code()),
    };
    let causes = silenced.into_iter().filter(|finding| finding.explains_a_gap());
    let means: BTreeSet<_> = causes.map(means).collect();
    (!means.is_empty()).then(|| format!("the cause is hidden by {}", listed(means)))
}
