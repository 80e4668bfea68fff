//! A group in a list: one that this round read, or one that an outage hides.

use super::figures::{Figures, Rank, health_rank, rank};
use super::listing::Sort;
use crate::analysis::{Coverage, Health, Summary, UnseenGroup};

pub(super) enum Entry<'a> {
    Seen(Summary<'a>),
    Unseen(&'a str),
}

impl<'a> Entry<'a> {
    /// Both kinds together, by name.
    pub fn all(
        seen: impl Iterator<Item = Summary<'a>>,
        unseen: impl Iterator<Item = UnseenGroup<'a>>,
    ) -> Vec<Self> {
        let unseen = unseen.map(|group| Self::Unseen(group.name));
        let mut all = Vec::from_iter(seen.map(Self::Seen).chain(unseen));
        all.sort_by_key(Self::name);
        all
    }

    pub fn name(&self) -> &'a str {
        match self {
            Self::Seen(summary) => summary.group().name(),
            Self::Unseen(name) => name,
        }
    }

    pub fn health(&self) -> Option<Health> {
        match self {
            Self::Seen(summary) => summary.health(),
            Self::Unseen(_) => Some(Health::Unknown),
        }
    }

    /// Whether some or all of it could not be read.
    pub fn is_unread(&self) -> bool {
        match self {
            Self::Seen(summary) => summary.coverage() >= Coverage::Partial,
            Self::Unseen(_) => true,
        }
    }

    pub fn rank(&self, sort: Sort) -> Rank {
        match (self, sort) {
            (Self::Seen(summary), _) => rank(summary, sort),
            (Self::Unseen(_), Sort::Health) => (health_rank(self.health()), u64::MAX),
            (Self::Unseen(_), Sort::Age) => (u64::MAX, u64::MAX),
            (Self::Unseen(_), _) => (0, u64::MAX),
        }
    }

    /// For its share of one topic.
    pub fn figures(&self) -> Figures {
        match self {
            Self::Seen(summary) => Figures::of_part(summary),
            Self::Unseen(_) => Figures::of_unseen(),
        }
    }
}
