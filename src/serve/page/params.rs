//! What a view is asked for. A link may be old or mistyped, so what makes no sense is left at its default.

use percent_encoding::percent_decode_str;
use serde::de::{DeserializeOwned, value};

#[derive(Default)]
pub(crate) struct Params {
    /// Of the group or the topic.
    pub name: String,
    pub cluster: Option<String>,
    /// As `NAME=VALUE`.
    pub label: Option<String>,
    pub tab: String,
    /// A health or a severity.
    pub only: Option<String>,
    /// A column, after a `-` for the largest first.
    pub sort: String,
    pub page: usize,
    /// When the round was taken that the page is paused on.
    pub round: Option<i64>,
    /// As typed, without the blanks around it.
    pub search: String,
    /// Those of the search, in lower case.
    words: Vec<String>,
}

/// How well a name answers the search. The best sorts first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum MatchQuality {
    Exact,
    IgnoringCase,
    Other,
}

impl Params {
    /// `query` is the part of the URL after its `?`.
    pub fn parse(query: &str) -> Self {
        let mut params = Self::default();
        for (key, value) in query.split('&').filter_map(|pair| pair.split_once('=')) {
            let value =
                percent_decode_str(&value.replace('+', " ")).decode_utf8_lossy().into_owned();
            match key {
                "name" => params.name = value,
                "cluster" => params.cluster = Some(value),
                "label" => params.label = Some(value),
                "tab" => params.tab = value,
                "health" | "severity" => params.only = Some(value),
                "sort" => params.sort = value,
                "page" => params.page = value.parse().unwrap_or_default(),
                "round" => params.round = value.parse().ok(),
                "search" => params.search = value.trim().into(),
                _ => {}
            }
        }
        params.words = search_words(&params.search);
        params
    }

    /// Whether each word of the search is in one of these texts, in any case.
    pub fn finds<T: AsRef<str>>(&self, texts: impl IntoIterator<Item = T>) -> bool {
        if self.words.is_empty() {
            return true;
        }
        let texts: Vec<_> = texts.into_iter().map(|text| text.as_ref().to_lowercase()).collect();
        self.words.iter().all(|word| texts.iter().any(|text| text.contains(word)))
    }

    /// The best match among these names.
    pub(super) fn match_quality<T: AsRef<str>>(
        &self,
        names: impl IntoIterator<Item = T>,
    ) -> MatchQuality {
        let search = self.search.to_lowercase();
        let of = |name: T| match name.as_ref() {
            name if name == self.search => MatchQuality::Exact,
            name if name.to_lowercase() == search => MatchQuality::IgnoringCase,
            _ => MatchQuality::Other,
        };
        names.into_iter().map(of).min().unwrap_or(MatchQuality::Other)
    }

    pub fn admits(&self, kind: Option<&str>) -> bool {
        self.only.as_deref().is_none_or(|only| Some(only) == kind)
    }
}

/// The variant of an enum that has this name.
pub(super) fn variant<T: DeserializeOwned>(name: &str) -> Option<T> {
    T::deserialize(value::StrDeserializer::<value::Error>::new(name)).ok()
}

/// Each word once, so that a long query of repeats costs no more than a short one.
fn search_words(search: &str) -> Vec<String> {
    let mut words: Vec<_> = search.split_whitespace().map(str::to_lowercase).collect();
    words.sort_unstable();
    words.dedup();
    words
}
