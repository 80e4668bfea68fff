//! A cluster that is not what it seems, and faults that are easily blamed on the wrong thing.

mod elections;
mod two_clusters;
mod wrong_causes;
