//! What the routes answer from.

use std::sync::Arc;

use axum::extract::FromRef;
use axum::http::{StatusCode, Uri};

use super::access::Access;
use super::cluster::Cluster;
use super::page::Params;
use super::stream::Queue;
use crate::render::prometheus::Selection;

/// A status, and the line that explains it.
pub(super) type Refusal = (StatusCode, &'static str);

pub(super) struct Site {
    pub access: Access,
    pub selection: Selection,
    /// By name.
    pub clusters: Vec<Cluster>,
    pub queue: Queue,
}

impl FromRef<Arc<Site>> for Queue {
    fn from_ref(site: &Arc<Site>) -> Self {
        site.queue.clone()
    }
}

/// No refusal names a cluster, since `/readyz` answers anyone.
impl Site {
    /// The one that `?cluster=` names, or else all.
    pub fn chosen(&self, uri: &Uri) -> Result<Vec<&Cluster>, Refusal> {
        let name = Params::parse(uri.query().unwrap_or_default()).cluster;
        let chosen = Vec::from_iter(
            self.clusters
                .iter()
                .filter(|it| name.is_none() || name == it.label || name == it.title),
        );
        if chosen.is_empty() {
            Err((StatusCode::NOT_FOUND, "this lagprobe reads no cluster of that name\n"))
        } else {
            Ok(chosen)
        }
    }

    pub fn only(&self, uri: &Uri) -> Result<&Cluster, Refusal> {
        match *self.chosen(uri)? {
            [cluster] => Ok(cluster),
            _ => Err((
                StatusCode::BAD_REQUEST,
                "this lagprobe reads several clusters. Add ?cluster=NAME\n",
            )),
        }
    }
}
