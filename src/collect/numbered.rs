//! Values by partition number.

use std::collections::BTreeMap;

/// Partitions are numbered from 0 without gaps, so a lookup, of which there are several for each row, is an index.
/// Numbers past a gap go in a map, so that memory does not follow a number that a peer made up.
pub(super) struct Numbered<T> {
    dense: Vec<T>,
    sparse: BTreeMap<i32, T>,
}

impl<T> Default for Numbered<T> {
    fn default() -> Self {
        Self { dense: Vec::new(), sparse: BTreeMap::new() }
    }
}

impl<T> Numbered<T> {
    pub fn len(&self) -> usize {
        self.dense.len() + self.sparse.len()
    }

    /// Makes room for this many in all.
    pub fn reserve(&mut self, count: usize) {
        self.dense.reserve_exact(count.saturating_sub(self.dense.len()));
    }

    pub fn get(&self, number: i32) -> Option<&T> {
        self.dense.get(usize::try_from(number).ok()?).or_else(|| self.sparse.get(&number))
    }

    pub fn get_mut(&mut self, number: i32) -> Option<&mut T> {
        self.dense.get_mut(usize::try_from(number).ok()?).or_else(|| self.sparse.get_mut(&number))
    }

    /// A negative number is no partition's, and is left out.
    pub fn insert(&mut self, number: i32, value: T) {
        if let Some(old) = self.get_mut(number) {
            *old = value;
        } else if usize::try_from(number) == Ok(self.dense.len()) {
            self.dense.push(value);
            while let Some(next) = self.sparse.first_entry()
                && usize::try_from(*next.key()) == Ok(self.dense.len())
            {
                self.dense.push(next.remove());
            }
        } else if number > 0 {
            self.sparse.insert(number, value);
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = (i32, &T)> {
        (0..).zip(&self.dense).chain(self.sparse.iter().map(|(&number, value)| (number, value)))
    }

    pub fn iter_mut(&mut self) -> impl Iterator<Item = (i32, &mut T)> {
        let sparse = self.sparse.iter_mut().map(|(&number, value)| (number, value));
        (0..).zip(&mut self.dense).chain(sparse)
    }

    pub fn into_entries(self) -> impl Iterator<Item = (i32, T)> {
        (0..).zip(self.dense).chain(self.sparse)
    }
}

/// Brokers give partitions in the order of a hash table. Most often they are all there, so each has a known place.
pub(super) fn sort_by_number<T>(items: &mut [T], number: impl Fn(&T) -> i32) {
    let place_of = |item: &T| usize::try_from(number(item)).ok();
    for index in 0..items.len() {
        // Each swap puts one item in its place for good.
        while let Some(place) = items.get(index).and_then(place_of)
            && items.get(place).is_some_and(|occupant| place_of(occupant) != Some(place))
        {
            items.swap(index, place);
        }
    }
    items.sort_unstable_by_key(number);
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn it_is_a_sorted_map(numbers in prop::collection::vec(prop_oneof![9 => -1..8, 1 => Just(i32::MAX)], 0..24)) {
            let (mut numbered, mut map) = (Numbered::default(), BTreeMap::new());
            for (value, number) in numbers.into_iter().enumerate() {
                numbered.insert(number, value);
                map.extend((number >= 0).then_some((number, value)));
                prop_assert!((-1..9).all(|number| numbered.get(number) == map.get(&number)));
            }
            prop_assert!(numbered.iter().eq(map.iter().map(|(&number, value)| (number, value))));
            prop_assert!(numbered.into_entries().eq(map));
        }

        #[test]
        fn any_numbers_are_sorted(mut numbers in prop::collection::vec(-2..12, 0..12)) {
            let mut sorted = numbers.clone();
            sorted.sort_unstable();
            sort_by_number(&mut numbers, |&number| number);
            prop_assert_eq!(numbers, sorted);
        }
    }
}
