//! What a diagnosis is made of, and the catalogue of its codes.

mod catalogue;
mod finding;
mod step;

pub(crate) use catalogue::Code;
pub use finding::{Certainty, Finding, Fix, Severity};
pub(crate) use finding::{Subject, sole};
pub(crate) use step::Step;
