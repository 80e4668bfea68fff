//! `--from`: saved snapshots in place of the cluster.

use std::path::{Path, PathBuf};

use super::window::add_to_history;
use crate::config::{SettingsError, shown_path};
use crate::model::{Ages, History, Policy, Query, Snapshot};
use crate::store::{self, Stored};

/// The latest snapshot, narrowed to the query, and the history that they make together. `None` if there are no paths.
pub(super) fn replay(
    paths: &[PathBuf],
    query: &Query,
    policy: &Policy,
) -> Result<Option<(Snapshot, Option<History>)>, SettingsError> {
    let mut files = paths
        .iter()
        .map(|path| Ok((path, load(path)?)))
        .collect::<Result<Vec<_>, SettingsError>>()?;
    files.sort_by_key(|(_, stored)| stored.snapshot.taken_at);
    let mut files = files.into_iter();
    let Some((mut path, Stored { mut snapshot, mut history })) = files.next() else {
        return Ok(None);
    };
    for (later_path, later) in files {
        if later.snapshot.taken_at == snapshot.taken_at {
            return Err(SettingsError::invalid(
                shown_path(later_path),
                format!("it is of the same moment as {}", shown_path(path)),
                "Give each snapshot once",
            ));
        }
        if history.is_none() {
            add_to_history(history.insert(History::default()), &snapshot, policy)?;
        }
        add_to_history(history.get_or_insert_default(), &later.snapshot, policy)?;
        (path, snapshot) = (later_path, later.snapshot);
    }
    if snapshot.cluster.is_none() {
        // Why nothing could be read is the answer to whatever is asked of it.
        return Ok(Some((snapshot, history)));
    }
    if query.needs.ages == Ages::All && snapshot.query.needs.ages != Ages::All {
        return Err(SettingsError::invalid(
            shown_path(path),
            "it holds no ages",
            "Save it again with --age",
        ));
    }
    if query.needs.batches && !snapshot.query.needs.batches {
        return Err(SettingsError::invalid(
            shown_path(path),
            "no batches were read for it",
            "Save it again with --read-batches",
        ));
    }
    snapshot.narrow(query).map_err(|group| {
        SettingsError::invalid(
            shown_path(path),
            format!("it does not hold group {group}"),
            "Leave -g out to see those that it holds",
        )
    })?;
    Ok(Some((snapshot, history)))
}

fn load(path: &Path) -> Result<Stored, SettingsError> {
    let cause = if path.exists() { "it is empty" } else { "there is no such file" };
    store::load(path)?.ok_or_else(|| {
        SettingsError::invalid(shown_path(path), cause, "Give --from a file that --save wrote")
    })
}
