//! lagprobe reads the same offsets as Kafka's own tools.

use std::collections::BTreeSet;

use serde_json::Value;

use crate::support::{Lab, partitions, word};

/// Group, then the other columns.
type Row = (String, Vec<String>);

struct Tool {
    class: &'static str,
    group_types: &'static [&'static str],
    /// Its columns after PARTITION, as keys of our JSON. `None` is a column that we do not have.
    columns: &'static [Option<&'static str>],
    rows: usize,
}

const TOOLS: [Tool; 3] = [
    Tool {
        class: "consumer.group.ConsumerGroupCommand",
        group_types: &["classic", "consumer"],
        columns: &[None, Some("committed"), Some("log_end"), Some("lag")],
        rows: 40,
    },
    Tool {
        class: "consumer.group.ShareGroupCommand",
        group_types: &["share"],
        columns: &[None, Some("committed"), Some("lag")],
        rows: 2,
    },
    Tool {
        class: "streams.StreamsGroupCommand",
        group_types: &["streams"],
        columns: &[Some("committed"), None, Some("log_end"), Some("lag")],
        rows: 4,
    },
];

#[test]
#[ignore = "needs the lab"]
fn consumer_share_and_streams_groups_agree_with_kafkas_tools() {
    let lab = Lab::take();
    // Kafka's tools leave out the partitions that nobody reads.
    let outcome = lab.as_admin().lag(&["--ignore", "partition-unread"]);
    for tool in TOOLS {
        let printed = lab.tool(tool.class, &["--describe", "--all-groups", "--verbose"]);
        let theirs = tool.parse(&printed);
        let groups = outcome.groups().iter();
        let ours: BTreeSet<Row> = groups
            .filter(|group| tool.group_types.iter().any(|name| group["type"] == *name))
            .flat_map(|group| partitions(group).iter().map(|row| tool.expected(group, row)))
            .collect();
        assert_eq!(ours, theirs, "{printed}");
        assert_eq!(ours.len(), tool.rows, "{printed}");
    }
}

impl Tool {
    fn parse(&self, printed: &str) -> BTreeSet<Row> {
        let mut rows = BTreeSet::new();
        // A group's name may hold spaces, so it ends where the last header's TOPIC began.
        let mut name_width = 0;
        for line in printed.lines().filter(|line| !line.trim().is_empty()) {
            if line.starts_with("GROUP ") {
                name_width = line.find("TOPIC").unwrap();
                continue;
            }
            let name: String = line.chars().take(name_width).collect();
            let mut cells = line.strip_prefix(&name).unwrap().split_whitespace().map(String::from);
            let mut kept: Vec<String> = cells.by_ref().take(2).collect();
            kept.extend(cells.zip(self.columns).filter_map(|(cell, key)| key.map(|_| cell)));
            rows.insert((name.trim_end().into(), kept));
        }
        rows
    }

    /// What the tool prints for one of our rows.
    fn expected(&self, group: &Value, row: &Value) -> Row {
        let cell = |key: &str| match (key, row["status"].as_str().unwrap()) {
            // Kafka's tool subtracts even where the commit is outside the log.
            ("lag", "before_log_start" | "beyond_log_end") => {
                (row["log_end"].as_i64().unwrap() - row["committed"].as_i64().unwrap()).to_string()
            }
            _ if row[key].is_null() => "-".into(),
            _ => word(&row[key]),
        };
        let keys = ["topic", "partition"].into_iter().chain(self.columns.iter().flatten().copied());
        (word(&group["name"]), keys.map(cell).collect())
    }
}
