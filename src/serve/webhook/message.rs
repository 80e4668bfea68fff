//! The JSON that is posted. Keys are only ever added.

use bytes::Bytes;
use jiff::Timestamp;
use serde_json::{Value, json};

use crate::model::{Policy, printable};
use crate::serve::changes::Change;

/// In one post.
pub(super) const MOST_CHANGES: usize = 100;
const MOST_REASONS: usize = 5;
/// These two keep the text within what chat services show.
const MOST_LINES: usize = 10;
const LONGEST_LINE: usize = 350;

pub(super) fn body(
    cluster: Option<&str>,
    at: Timestamp,
    changes: &[Change],
    policy: &Policy,
) -> Bytes {
    let change = |change: &Change| {
        json!({
            "group": change.group(),
            "labels": change.group().map_or(json!({}), |group| json!(policy.labels_of(group))),
            "state": change.state.as_str(),
            "previous": change.previous.as_str(),
            "reasons": Vec::from_iter(change.reasons.iter().take(MOST_REASONS)),
        })
    };
    let document = json!({
        "schema": 1,
        "text": text(cluster, changes),
        "mrkdwn": false,
        "at": format!("{at:.0}"),
        "cluster": cluster,
        "changes": Value::from_iter(changes.iter().map(change)),
    });
    document.to_string().into()
}

fn text(cluster: Option<&str>, changes: &[Change]) -> String {
    let title = cluster.map_or("Kafka lag".into(), |cluster| format!("Kafka lag on {cluster}"));
    let more = changes.len().checked_sub(MOST_LINES).filter(|&more| more > 0);
    let lines = std::iter::once(title)
        .chain(changes.iter().take(MOST_LINES).map(Change::in_words))
        .chain(more.map(|more| format!("and {more} more")));
    lines.map(|line| inert(&line)).collect::<Vec<_>>().join("\n")
}

/// Slack makes links and mentions of what stands in angle brackets, and asks for these three escapes.
fn inert(line: &str) -> String {
    let line = printable(line);
    let mut cut: String = line.chars().take(LONGEST_LINE).collect();
    if cut.len() < line.len() {
        cut.push_str("...");
    }
    cut.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}
