//! Thresholds, for the commands that show findings and no check state.

use crate::analysis::{Analysis, CheckState};
use crate::diagnose::thresholds;
use crate::findings::{Code, Finding};

pub(super) fn findings(analysis: &Analysis) -> impl Iterator<Item = Finding> {
    analysis.groups().filter(|_| !analysis.options.gives_state).flat_map(|group| {
        thresholds::reasons(group).into_iter().map(move |(state, text)| {
            Finding::new(Code::LimitReached, text)
                .about_groups([group.name()])
                .suspected_if(state == CheckState::Unknown)
                .with_evidence(format!(
                    "under these rules, lagprobe check would say {}",
                    state.as_str()
                ))
                .usual_fix()
        })
    })
}
