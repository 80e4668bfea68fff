//! What a diagnosis is made of, and the catalogue of its codes.

mod catalogue;
mod finding;
mod step;

pub use catalogue::Code;
pub(crate) use finding::sole;
pub use finding::{Certainty, Finding, Fix, Severity, Subject};
pub(crate) use step::Step;
