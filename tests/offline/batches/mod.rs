//! What sends Fetch: `commits`, and `--read-batches`.

mod commits;
mod expiry;
mod markers;

const HOUR: i64 = 3_600_000;

fn hours_ago(hours: i64) -> i64 {
    jiff::Timestamp::now().as_millisecond() - hours * HOUR
}
