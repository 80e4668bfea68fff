//! One cause, with its evidence and fixes.

use std::collections::BTreeSet;
use std::fmt;

use super::{Code, Step};
use crate::model::{BrokerId, printable};

/// How much a finding matters. The most serious sorts first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Severity {
    /// Lag cannot be fetched; a commit is out of range; history shows a stall, a stop or lost data; or the
    /// application that was asked about cannot work.
    Error,
    /// The numbers may mislead, or trouble is on its way.
    Warning,
    /// Worth knowing.
    Note,
}

impl Severity {
    /// The name in lagprobe's JSON.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Error => "error",
            Self::Warning => "warning",
            Self::Note => "note",
        }
    }
}

/// How firmly the evidence points to a finding's cause.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Certainty {
    /// The evidence allows only one cause.
    Confirmed,
    /// This is the likeliest of several.
    Suspected,
}

impl Certainty {
    /// The name in lagprobe's JSON.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Confirmed => "confirmed",
            Self::Suspected => "suspected",
        }
    }
}

/// What a finding is about. A field is set only where there is just one such thing.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Subject {
    /// As `host:port`.
    pub address: Option<String>,
    /// The broker's id.
    pub broker: Option<BrokerId>,
    /// The group's name.
    pub group: Option<String>,
    /// The topic's name.
    pub topic: Option<String>,
}

/// Each name once, in order.
fn distinct(names: impl IntoIterator<Item: Eq + ToString>) -> Box<[String]> {
    let mut names = Vec::from_iter(names);
    // A topic often comes once for each of its partitions.
    names.dedup();
    BTreeSet::from_iter(names.iter().map(ToString::to_string)).into_iter().collect()
}

/// The one item that all of these are, if there is one.
pub(crate) fn sole<T: PartialEq>(items: impl IntoIterator<Item = T>) -> Option<T> {
    let mut items = items.into_iter();
    items.next().filter(|first| items.all(|other| other == *first))
}

/// One cause of trouble. Its text comes in part from the cluster, so escape it before showing it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Finding {
    pub(crate) code: Code,
    pub(crate) step: Step,
    pub(crate) severity: Severity,
    pub(crate) certainty: Certainty,
    pub(crate) summary: String,
    pub(crate) subject: Subject,
    /// Every group and topic that it is about, in order. Its text may name only the first few.
    pub(crate) groups: Box<[String]>,
    pub(crate) topics: Box<[String]>,
    pub(crate) evidence: Vec<String>,
    pub(crate) fixes: Vec<Fix>,
}

impl Finding {
    /// A permanent name such as `topic-denied`, which `lagprobe explain` describes.
    pub fn code(&self) -> &'static str {
        self.code.as_str()
    }

    /// The same as a type, to match on.
    pub fn kind(&self) -> Code {
        self.code
    }

    /// What it is about.
    pub fn subject(&self) -> &Subject {
        &self.subject
    }

    /// How much it matters.
    pub fn severity(&self) -> Severity {
        self.severity
    }

    /// How firmly the evidence points to it.
    pub fn certainty(&self) -> Certainty {
        self.certainty
    }

    /// The cause, in a sentence.
    pub fn summary(&self) -> &str {
        &self.summary
    }

    /// What was seen.
    pub fn evidence(&self) -> &[String] {
        &self.evidence
    }

    /// What to change, best first.
    pub fn fixes(&self) -> &[Fix] {
        &self.fixes
    }

    pub(crate) fn new(code: Code, summary: impl Into<String>) -> Self {
        Self {
            code,
            step: code.entry().step,
            severity: code.entry().severity,
            certainty: Certainty::Confirmed,
            summary: summary.into(),
            subject: Subject::default(),
            groups: Box::default(),
            topics: Box::default(),
            evidence: Vec::new(),
            fixes: Vec::new(),
        }
    }

    /// Whether it is the reason for something that could not be read, as opposed to bad news in what was.
    pub(crate) fn explains_a_gap(&self) -> bool {
        self.severity == Severity::Error && !self.code.is_consumer_trouble()
    }

    pub(crate) fn suspected(self) -> Self {
        self.suspected_if(true)
    }

    pub(crate) fn suspected_if(mut self, unsure: bool) -> Self {
        if unsure {
            self.certainty = Certainty::Suspected;
        }
        self
    }

    pub(crate) fn with_severity(self, severity: Severity) -> Self {
        Self { severity, ..self }
    }

    /// It has a group as its subject only if these are all the same one.
    pub(crate) fn about_groups(mut self, names: impl IntoIterator<Item: Eq + ToString>) -> Self {
        self.groups = distinct(names);
        self.subject.group = sole(&self.groups).cloned();
        self
    }

    pub(crate) fn about_topics(mut self, names: impl IntoIterator<Item: Eq + ToString>) -> Self {
        self.topics = distinct(names);
        self.subject.topic = sole(&self.topics).cloned();
        self
    }

    pub(crate) fn with_evidence(self, line: impl ToString) -> Self {
        self.with_evidence_all([line])
    }

    pub(crate) fn with_evidence_if(self, applies: bool, line: impl ToString) -> Self {
        self.with_evidence_all(applies.then_some(line))
    }

    /// A long run of lines is cut to its first few and a count.
    pub(crate) fn with_evidence_all(mut self, lines: impl IntoIterator<Item: ToString>) -> Self {
        const SHOWN: usize = 8;
        let mut lines = lines.into_iter();
        self.evidence.extend(lines.by_ref().take(SHOWN).map(|line| line.to_string()));
        if let more @ 1.. = lines.count() {
            self.evidence.push(format!("and {more} more like these"));
        }
        self
    }

    pub(crate) fn fix(self, fix: impl Into<Fix>) -> Self {
        self.fix_all([fix])
    }

    pub(crate) fn fix_if(self, applies: bool, fix: impl Into<Fix>) -> Self {
        self.fix_all(applies.then_some(fix))
    }

    pub(crate) fn fix_all(mut self, fixes: impl IntoIterator<Item: Into<Fix>>) -> Self {
        self.fixes.extend(fixes.into_iter().map(Into::into));
        self
    }

    /// The catalogue's advice, where the evidence adds nothing to it.
    pub(crate) fn usual_fix(self) -> Self {
        let advice = self.code.entry().fix;
        self.fix(advice)
    }

    pub(crate) fn groups(&self) -> &[String] {
        &self.groups
    }

    pub(crate) fn topics(&self) -> &[String] {
        &self.topics
    }

    pub(crate) fn names_group(&self, name: &str) -> bool {
        self.groups().binary_search_by(|group| group.as_str().cmp(name)).is_ok()
    }

    pub(crate) fn names_topic(&self, name: &str) -> bool {
        self.topics().binary_search_by(|topic| topic.as_str().cmp(name)).is_ok()
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}[{}]: {}", self.severity.as_str(), self.code(), printable(&self.summary))
    }
}

/// Something to change. lagprobe never applies one.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Fix {
    /// What to do, in words.
    pub text: String,
    /// A program and its arguments, not quoted. Empty if there is none.
    pub command: Vec<String>,
    /// Client properties to set.
    pub settings: Vec<(String, String)>,
    /// Lines to paste into a manifest or a policy.
    pub snippet: Vec<String>,
}

impl Fix {
    pub(crate) fn set(
        text: impl Into<String>,
        settings: impl IntoIterator<Item = (&'static str, String)>,
    ) -> Self {
        let settings = settings.into_iter().map(|(key, value)| (key.to_owned(), value)).collect();
        Self { text: text.into(), settings, ..Self::default() }
    }
}

impl From<String> for Fix {
    fn from(text: String) -> Self {
        Self { text, ..Self::default() }
    }
}

impl From<&str> for Fix {
    fn from(text: &str) -> Self {
        text.to_owned().into()
    }
}
