//! The flag that lets a command send Fetch.

use crate::model::{Needs, Query};

#[derive(clap::Args)]
#[group(skip)]
pub(super) struct Arguments {
    /// Tell a lag that is only transaction markers from a real one, by batch headers. Takes Read on the topics
    #[arg(long)]
    read_batches: bool,
}

impl Arguments {
    pub fn apply(&self, query: Query) -> Query {
        Query { needs: Needs { batches: self.read_batches, ..query.needs }, ..query }
    }
}
