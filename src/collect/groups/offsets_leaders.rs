//! Who leads the partitions of the offsets topic, where each broker may believe something else. No I/O.

use std::collections::{BTreeMap, BTreeSet};

use crate::model::BrokerId;
use crate::wire::metadata::TopicMetadata;

/// One broker's time as the leader of a partition.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Term {
    /// Negative if there is none.
    pub leader: BrokerId,
    /// -1 before Kafka 2.1.
    pub epoch: i32,
}

impl Term {
    /// In a cluster that is being upgraded, only some brokers tell the epoch.
    pub fn matches(self, other: Self) -> bool {
        self.leader == other.leader && (self.epoch == other.epoch || self.epoch < 0)
    }
}

/// What one Metadata reply says, by partition. Empty if it knows no such topic.
pub(super) type View = BTreeMap<i32, Term>;

pub(super) fn view_of(topic: &TopicMetadata) -> View {
    let terms = topic.partitions.iter().map(|partition| {
        (partition.number, Term { leader: partition.leader, epoch: partition.leader_epoch })
    });
    terms.collect()
}

/// For each partition, the highest leader epoch in any view, and the leaders that the views name for it.
#[derive(Default)]
pub(super) struct NewestLeaders(BTreeMap<i32, (i32, BTreeSet<BrokerId>)>);

impl NewestLeaders {
    /// The views replace what was known, unless that is from a higher epoch.
    pub fn update<'a>(&mut self, views: impl IntoIterator<Item = &'a View>) {
        let mut renewed = BTreeSet::new();
        for (&partition, term) in views.into_iter().flatten() {
            let (epoch, leaders) = self.0.entry(partition).or_insert((term.epoch, BTreeSet::new()));
            if term.epoch < *epoch {
                continue;
            }
            if renewed.insert(partition) || term.epoch > *epoch {
                leaders.clear();
            }
            *epoch = term.epoch;
            leaders.extend((term.leader >= 0).then_some(term.leader));
        }
    }

    pub fn partition_count(&self) -> usize {
        self.0.len()
    }

    /// Each partition, with one term if the views agree.
    pub fn iter(&self) -> impl Iterator<Item = (i32, Vec<Term>)> {
        self.0.iter().map(|(&partition, &(epoch, ref leaders))| {
            (partition, leaders.iter().map(|&leader| Term { leader, epoch }).collect())
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn leaders_after(passes: &[&[(BrokerId, i32)]]) -> Vec<BrokerId> {
        let mut newest = NewestLeaders::default();
        for terms in passes {
            let view = |&(leader, epoch): &_| View::from([(0, Term { leader, epoch })]);
            newest.update(&terms.iter().map(view).collect::<Vec<_>>());
        }
        newest.iter().flat_map(|(_, terms)| terms).map(|term| term.leader).collect()
    }

    #[test]
    fn the_highest_epoch_wins_in_any_order_and_over_later_views() {
        assert_eq!(leaders_after(&[&[(1, 4), (2, 5), (1, 4)]]), [2]);
        assert_eq!(leaders_after(&[&[(2, 5)], &[(1, 4)]]), [2]);
        assert_eq!(leaders_after(&[&[(1, 4), (-1, 5)]]), [0; 0]);
    }

    #[test]
    fn without_epochs_a_disagreement_lasts_until_the_views_agree() {
        assert_eq!(leaders_after(&[&[(1, -1), (2, -1)]]), [1, 2]);
        assert_eq!(leaders_after(&[&[(1, -1), (2, -1)], &[(2, -1), (2, -1)]]), [2]);
    }
}
