//! A regular expression for whole names.

use std::str::FromStr;

use regex_automata::meta::Regex;
use regex_automata::nfa::thompson::WhichCaptures;
use regex_automata::util::syntax;

/// These two bound what parsing takes, before any other limit applies. A Unicode class can take 50 KiB.
const LONGEST_KIB: usize = 16;
const MOST_CLASSES: usize = 500;
/// For all the patterns of one query or rules file, compiled. `\w{100}` alone takes megabytes.
const MOST_MIB_TOGETHER: usize = 64;
const MOST_MIB_EACH: usize = 10;
/// What a pattern takes besides its automata.
const OVERHEAD: usize = 4 << 10;

/// A group pattern that is not a valid regular expression, or is too large. The message does not quote it.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{0}")]
pub struct PatternError(String);

#[derive(Clone, Debug)]
pub(crate) struct NamePattern {
    text: String,
    regex: Regex,
    memory: usize,
}

impl NamePattern {
    pub fn matches(&self, name: &str) -> bool {
        self.regex.is_match(name)
    }

    pub fn check_syntax(text: &str) -> Result<(), PatternError> {
        if text.len() > LONGEST_KIB << 10 {
            let why = format!("the pattern is longer than the limit of {LONGEST_KIB} KiB");
            return Err(PatternError(why));
        }
        let classes = [r"\p", r"\P", r"\w", r"\W"].map(|class| text.matches(class).count());
        if classes.iter().sum::<usize>() > MOST_CLASSES {
            return Err(PatternError(format!(
                r"the pattern has more than the limit of {MOST_CLASSES} classes such as \w or \pL"
            )));
        }
        syntax::parse(text).map(drop).map_err(|error| {
            let error = error.to_string();
            let reason = error.lines().last().unwrap_or_default().trim_start_matches("error: ");
            PatternError(format!("the pattern is not a regular expression: {reason}"))
        })
    }

    /// Compiles one more pattern, within the memory that `others` leave.
    pub fn compile_beside<'a>(
        text: &str,
        others: impl IntoIterator<Item = &'a Self>,
    ) -> Result<Self, PatternError> {
        // Checked alone first, or `a)|(b` would slip out of the anchors.
        Self::check_syntax(text)?;
        let too_large = |what, limit| {
            PatternError(format!(
                "{what} more than the limit of {limit} MiB when compiled. A counted repeat of \\w is costly, and one of [a-zA-Z0-9_] is not"
            ))
        };
        // A search would keep a place for every group in every state.
        let config = Regex::config()
            .which_captures(WhichCaptures::Implicit)
            .nfa_size_limit(Some(MOST_MIB_EACH << 20));
        let built = Regex::builder().configure(config).build(&format!("^(?s:{text})$"));
        let regex = built.map_err(|error| match error.size_limit() {
            Some(_) => too_large("the pattern takes", MOST_MIB_EACH),
            None => PatternError("the pattern cannot be matched against a whole name".into()),
        })?;
        let memory = OVERHEAD + regex.memory_usage() + regex.create_cache().memory_usage();
        let used: usize = others.into_iter().map(|other| other.memory).sum();
        if used + memory > MOST_MIB_TOGETHER << 20 {
            return Err(too_large("the patterns together take", MOST_MIB_TOGETHER));
        }
        Ok(Self { text: text.to_owned(), regex, memory })
    }

    pub fn text(&self) -> &str {
        &self.text
    }
}

impl FromStr for NamePattern {
    type Err = PatternError;

    fn from_str(text: &str) -> Result<Self, PatternError> {
        Self::compile_beside(text, [])
    }
}
