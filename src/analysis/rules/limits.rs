//! Thresholds, for the commands that show findings and no check state.

use crate::analysis::{Report, State, thresholds};
use crate::findings::{Code, Finding};

pub(super) fn findings(report: &Report) -> impl Iterator<Item = Finding> {
    report.groups().filter(|_| !report.options.gives_state).flat_map(|group| {
        thresholds::reasons(group).into_iter().map(move |(state, text)| {
            Finding::new(Code::LimitReached, text)
                .about_groups([group.name()])
                .suspected_if(state == State::Unknown)
                .seen(format!("under these rules, lagprobe check would say {}", state.as_str()))
                .usual_fix()
        })
    })
}
