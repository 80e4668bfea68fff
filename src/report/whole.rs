//! The result of a round, as callers and front ends see it.

use std::collections::BTreeMap;

use jiff::Timestamp;

use super::alarm;
use crate::analysis::{Analysis, Coverage, GroupReport, Options};
use crate::config::SettingsError;
use crate::diagnose::{DoctorStep, doctor_steps, findings};
use crate::findings::{Finding, Step};
use crate::model::{History, Snapshot};

/// Works out each lag, how far it can be trusted, and why anything is missing. It does no I/O.
pub fn analyse(snapshot: Snapshot) -> Report {
    Report::new(snapshot, None, Options::default())
}

/// Every selected group's lag, and the findings that explain what is missing or wrong.
///
/// It serializes to the document of `lagprobe lag --format json`.
#[derive(Clone, Debug)]
pub struct Report {
    pub(crate) analysis: Analysis,
    findings: Vec<Finding>,
    /// The findings that the user ignores.
    pub(super) silenced: Vec<Finding>,
    /// Why a group that was in trouble may not have recovered, although nothing is found against it.
    pub(super) doubts: BTreeMap<String, String>,
}

impl Report {
    pub(crate) fn new(snapshot: Snapshot, history: Option<History>, options: Options) -> Self {
        let analysis = Analysis::new(snapshot, history, options);
        let is_shown = |it: &Finding| !analysis.ignores(it.code, it.subject.group.as_deref());
        let (findings, silenced) = findings(&analysis).into_iter().partition(is_shown);
        let mut report = Self { analysis, findings, silenced, doubts: BTreeMap::new() };
        alarm::review(&mut report);
        report
    }

    pub(crate) fn of_bad_settings(error: SettingsError, options: Options, now: Timestamp) -> Self {
        Self::new(Snapshot::without_settings(error.0, now), None, options)
    }

    /// How much of what was asked for could be read. Check this before trusting a sum or a missing group.
    pub fn coverage(&self) -> Coverage {
        self.analysis.coverage()
    }

    /// The groups, by name.
    pub fn groups(&self) -> impl ExactSizeIterator<Item = GroupReport<'_>> + Clone {
        self.analysis.groups()
    }

    /// `None` does not prove that there is no such group. The [findings](Self::findings) say why it is not here.
    pub fn group(&self, name: &str) -> Option<GroupReport<'_>> {
        self.analysis.group(name)
    }

    /// The findings, with the most serious and the earliest cause first.
    pub fn findings(&self) -> &[Finding] {
        &self.findings
    }

    /// When the reading began.
    pub fn taken_at(&self) -> std::time::SystemTime {
        self.analysis.taken_at().into()
    }

    /// `None` if the cluster was not reached, or is too old to have one.
    pub fn cluster_id(&self) -> Option<&str> {
        self.analysis.cluster_id()
    }

    /// Why something could not be read, with any doubt about the settings that may lie behind it.
    pub(crate) fn causes_of_gaps(&self) -> impl Iterator<Item = &Finding> {
        let has_gap = self.findings.iter().any(Finding::explains_a_gap);
        let is_cause =
            |finding: &&Finding| finding.explains_a_gap() || finding.step == Step::Settings;
        self.findings.iter().filter(move |_| has_gap).filter(is_cause)
    }

    pub(crate) fn doctor_steps(&self) -> Vec<DoctorStep> {
        doctor_steps::of(&self.analysis, &self.findings)
    }
}
