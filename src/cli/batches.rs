//! The flag that lets a command send Fetch.

use crate::model::{Needs, Query};

#[derive(clap::Args)]
#[group(skip)]
pub(super) struct Arguments {
    /// Read batch headers, to see if a lag is only transaction markers. Needs the Read permission on the topics
    #[arg(long)]
    read_batches: bool,
}

impl Arguments {
    pub fn apply(&self, query: Query) -> Query {
        Query { needs: Needs { batches: self.read_batches, ..query.needs }, ..query }
    }
}
