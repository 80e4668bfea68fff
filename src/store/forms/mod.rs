//! The types that files hold. Their names are the file format, so they change only with a new version of it.
//!
//! Each converts to and from the model's type of the same name, and is checked as it is read. When a field of the
//! model is renamed, its key stays here, with `#[serde(rename = "...")]`. The frozen samples in the tests hold that.

mod connection;
mod form;
mod groups;
mod history;
mod rights;
mod snapshot;
mod topics;

pub(crate) use form::{Bounds, Damage, Form};
#[cfg(all(test, feature = "watch"))]
pub(crate) use groups::Group;
pub(super) use history::{History, LagSeries};
#[cfg(all(test, feature = "watch"))]
pub(crate) use snapshot::Cluster;
pub(super) use snapshot::Snapshot;
#[cfg(all(test, feature = "watch"))]
pub(crate) use topics::Topic;
