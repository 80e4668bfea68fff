//! What a round has learned so far. It says what is still to be asked, and merges each step's results. No I/O.
//!
//! Whatever has been asked and not answered stands as out of time, so a draft can be finished at any moment.

mod ages;
mod diagnosis;
mod finish;
mod groups;
mod logs;
mod state;

pub(super) use state::Draft;
