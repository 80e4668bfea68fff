//! One page of a sorted list.

use std::cmp::Reverse;

use serde::{Deserialize, Serialize};

use super::params::{MatchQuality, Params, variant};

const PAGE_SIZE: usize = 50;

/// A column to sort by.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Sort {
    /// The order in which the items come.
    Name,
    Health,
    Lag,
    Age,
    Produced,
    Consumed,
    Members,
    Partitions,
    Groups,
    Retained,
}

#[derive(Serialize)]
pub(super) struct Listing<Row> {
    rows: Vec<Row>,
    matching: usize,
    /// Whether rows may be missing, since something could not be read.
    may_be_short: bool,
    /// Counted from 1.
    page: usize,
    page_size: usize,
    sort: Sort,
    descending: bool,
}

impl<Item> Listing<Item> {
    /// `usual` applies unless another order is asked for. Items of equal `rank` stay as they came.
    /// In any order, the item whose name was searched for comes first.
    pub fn of<Rank: Ord>(
        items: impl IntoIterator<Item = Item>,
        params: &Params,
        usual: Sort,
        rank: impl Fn(&Item, Sort) -> Rank,
        match_quality: impl Fn(&Item) -> MatchQuality,
    ) -> Self {
        let (sort, descending) = variant(params.sort.trim_start_matches('-'))
            .map_or((usual, usual != Sort::Name), |sort| (sort, params.sort.starts_with('-')));
        let mut items = Vec::from_iter(items);
        match (sort, descending) {
            (Sort::Name, false) => {}
            (Sort::Name, true) => items.reverse(),
            (_, false) => items.sort_by_cached_key(|item| rank(item, sort)),
            (_, true) => items.sort_by_cached_key(|item| Reverse(rank(item, sort))),
        }
        if !params.search.is_empty() {
            items.sort_by_cached_key(match_quality);
        }
        let matching = items.len();
        // A list can shrink while someone is on its last page.
        let page = params.page.min(matching.div_ceil(PAGE_SIZE)).max(1);
        let rows = items.into_iter().skip((page - 1) * PAGE_SIZE).take(PAGE_SIZE).collect();
        Self { rows, matching, may_be_short: false, page, page_size: PAGE_SIZE, sort, descending }
    }

    pub fn or_more_if(self, may_be_short: bool) -> Self {
        Self { may_be_short, ..self }
    }

    /// Called after paging, so that only the visible rows are formatted.
    pub fn map<Row>(self, row: impl FnMut(Item) -> Row) -> Listing<Row> {
        let Self { rows, matching, may_be_short, page, page_size, sort, descending } = self;
        let rows = rows.into_iter().map(row).collect();
        Listing { rows, matching, may_be_short, page, page_size, sort, descending }
    }
}
