//! What a diagnosis is made of, and the catalogue of its codes.

mod catalogue;
mod finding;
mod step;

pub(crate) use catalogue::Code;
pub(crate) use finding::Subject;
pub use finding::{Certainty, Finding, Fix, Severity};
pub(crate) use step::Step;
