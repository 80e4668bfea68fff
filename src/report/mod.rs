//! A snapshot's figures and findings together, and whether they should page someone. No I/O.

mod alarm;
mod concern;
mod drain;
mod selection;
mod silenced;
mod stalls;
mod verdict;
mod whole;

pub(crate) use drain::{Drain, Goal, Remaining};
pub(crate) use silenced::hidden_cause;
pub(crate) use stalls::Stalls;
pub(crate) use verdict::ReasonKind;
pub use verdict::{Reason, Verdict};
pub use whole::{Report, analyse};
