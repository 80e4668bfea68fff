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
    let files = paths.iter().map(|path| load(path).map(|stored| (path, stored)));
    let mut files = files.collect::<Result<Vec<_>, _>>()?;
    files.sort_by_key(|(_, stored)| stored.snapshot.taken_at);
    let mut files = files.into_iter();
    let Some((mut path, Stored { mut snapshot, mut history })) = files.next() else {
        return Ok(None);
    };
    for (later_path, later) in files {
        if later.snapshot.taken_at == snapshot.taken_at {
            let cause = format!("it was taken at the same time as {}", shown_path(path));
            return Err(invalid(later_path, &cause, "Give each snapshot once"));
        }
        if history.is_none() {
            add_to_history(history.insert(History::default()), &snapshot, policy)?;
        }
        add_to_history(history.get_or_insert_default(), &later.snapshot, policy)?;
        (path, snapshot) = (later_path, later.snapshot);
    }
    if snapshot.cluster.is_none() {
        // The snapshot holds only a failure, which answers any query.
        return Ok(Some((snapshot, history)));
    }
    if query.needs.ages == Ages::All && snapshot.query.needs.ages != Ages::All {
        return Err(invalid(path, "it contains no ages", "Save it again with --age"));
    }
    if query.needs.batches && !snapshot.query.needs.batches {
        return Err(invalid(
            path,
            "no batches were read for it",
            "Save it again with --read-batches",
        ));
    }
    if let Err(group) = snapshot.narrow(query) {
        let cause = format!("it does not contain group {group}");
        return Err(invalid(path, &cause, "Leave out -g to see the groups that it contains"));
    }
    Ok(Some((snapshot, history)))
}

fn load(path: &Path) -> Result<Stored, SettingsError> {
    let cause = if path.exists() { "it is empty" } else { "there is no such file" };
    store::load(path)?.ok_or_else(|| invalid(path, cause, "Give --from a file that --save wrote"))
}

fn invalid(path: &Path, cause: &str, fix: &str) -> SettingsError {
    SettingsError::invalid(shown_path(path), cause, fix)
}
