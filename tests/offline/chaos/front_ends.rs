//! Each way that the executable shows a round, run once and read back as claims.

use std::collections::BTreeMap;
use std::path::Path;

use regex::Regex;
use serde_json::Value;

use super::claim::{Claim, Lag, Part};
use crate::support::{Invocation, Report};

/// The threshold of `check` and `serve`. Most groups are far below it or far above.
pub const LIMIT: u64 = 60_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum FrontEnd {
    Library,
    Table,
    Csv,
    Json,
    Check,
    /// Its metrics, its report, its page and its webhook.
    #[cfg(feature = "serve")]
    Serve,
    /// The full screen.
    #[cfg(feature = "watch")]
    Watch,
}

impl FrontEnd {
    pub const ALL: &[Self] = &[
        Self::Library,
        Self::Table,
        Self::Csv,
        Self::Json,
        Self::Check,
        #[cfg(feature = "serve")]
        Self::Serve,
        #[cfg(feature = "watch")]
        Self::Watch,
    ];
}

/// Makes a command with the scenario's addresses, selection and deadline.
pub type Command<'a> = &'a dyn Fn(&str) -> Invocation;

/// One round is saved, and then shown in each view.
pub fn table(command: Command, saved: &Path) -> Vec<Claim> {
    let first = command("lag --by group --save").path(saved).run().stdout;
    let others = ["topic", "member", "partition"].map(|view| {
        crate::support::lagprobe(&format!("lag --by {view} --from")).path(saved).run().stdout
    });
    let rows = std::iter::once(&first).chain(&others).flat_map(|table| cells(table.lines()));
    let claims = rows.filter_map(|row| {
        let cell = |title| row.get(title).map(String::as_str);
        let part = match (cell("TOPIC"), cell("PARTITION"), cell("CLIENT-ID")) {
            (Some("(total)"), ..) | (None, _, Some("(total)") | None) => Part::Group,
            (Some(topic), Some(number), _) => {
                Part::Partition(topic.into(), number.parse().unwrap())
            }
            (Some(topic), None, _) => Part::Topic(topic.into()),
            // Where the members could not be read, this one row holds every partition.
            (None, _, Some("(unknown)")) => Part::Group,
            (None, _, Some(client)) => Part::Member(client.starts_with('m').then(|| client.into())),
        };
        Claim::of_text(&row["GROUP"], part, &row["LAG"])
    });
    claims.collect()
}

/// The rows under a line of titles, each by title. A cell is the text that overlaps its title.
fn cells<'a>(mut lines: impl Iterator<Item = &'a str>) -> Vec<BTreeMap<String, String>> {
    let pattern = Regex::new(r"\S+( \S+)*").unwrap();
    let spans = |line: &str| {
        let column = |byte| line.get(..byte).unwrap().chars().count();
        let found = pattern.find_iter(line);
        Vec::from_iter(
            found.map(|it| (column(it.start())..column(it.end()), it.as_str().to_owned())),
        )
    };
    let titles = spans(lines.next().unwrap_or_default());
    let row = |line| {
        let cells = spans(line);
        let under = |(title, name): &(std::ops::Range<usize>, String)| {
            let overlaps = |(cell, _): &&(std::ops::Range<usize>, _)| {
                cell.start < title.end && title.start < cell.end
            };
            let name = name.trim_matches(|c: char| !c.is_ascii_uppercase());
            Some((name.to_owned(), cells.iter().find(overlaps)?.1.clone()))
        };
        titles.iter().filter_map(under).collect()
    };
    lines.map(row).collect()
}

/// A reader of CSV takes a group's rows for its whole lag if it is complete and no row holds unmeasured records.
pub fn csv(command: Command) -> Vec<Claim> {
    let text = command("lag --format csv").run().stdout;
    let mut lines = text.lines().map(|line| line.split(','));
    let titles = Vec::from_iter(lines.next().unwrap());
    let rows =
        Vec::from_iter(lines.map(|line| BTreeMap::from_iter(titles.iter().copied().zip(line))));
    let mut claims = Vec::new();
    for rows in rows.chunk_by(|a, b| a["group"] == b["group"]) {
        let group = rows[0]["group"];
        for row in rows.iter().filter(|row| !row["topic"].is_empty()) {
            let part = Part::Partition(row["topic"].into(), row["partition"].parse().unwrap());
            claims.extend(Claim::of_text(group, part, row["lag"]));
        }
        let lags = rows
            .iter()
            .map(|row| if row["retained"] == "0" { Ok(0) } else { row["lag"].parse::<u64>() });
        let sum = lags.sum::<Result<_, _>>().ok().filter(|_| rows[0]["coverage"] == "complete");
        claims.extend(sum.map(|sum| Claim::lag(group, Part::Group, Lag::Exactly(sum))));
    }
    claims
}

pub fn json(command: Command) -> Vec<Claim> {
    let Report { json, .. } = command("lag").json();
    document(&json)
}

fn document(json: &Value) -> Vec<Claim> {
    let (groups, mut claims) = (items(&json["groups"]), Vec::new());
    let names = groups.iter().map(|group| text(&group["name"]).to_owned());
    claims.extend((json["coverage"] == "complete").then(|| Claim::Complete(names.collect())));
    for group in groups {
        let name = text(&group["name"]);
        let mut note = |part: Part, figures: &Value, is_exact| {
            let lag =
                figures["lag"].as_u64().map(if is_exact { Lag::Exactly } else { Lag::AtLeast });
            let [least, most] = [0, 1].map(|end| figures["lag_bounds"][end].as_u64());
            let all = [lag, least.map(Lag::AtLeast), most.map(|most| Lag::Below(most + 1))];
            claims.extend(all.into_iter().flatten().map(|lag| Claim::lag(name, part.clone(), lag)));
            claims.extend(Claim::of_health(name, part, text(&figures["health"])));
        };
        note(Part::Group, group, group["lag_exact"].as_bool().unwrap());
        let key = |row: &Value| {
            (text(&row["topic"]).to_owned(), row["partition"].to_string().parse().unwrap())
        };
        for row in items(&group["partitions"]) {
            let (topic, partition) = key(row);
            note(Part::Partition(topic, partition), row, true);
        }
        let settled = items(&group["partitions"])
            .iter()
            .filter(|row| row["log_end"].is_i64() && row.get("last_stable").is_none());
        claims.extend(
            settled
                .map(key)
                .map(|(topic, partition)| Claim::NoOpenTransaction { topic, partition }),
        );
    }
    claims
}

/// `groups` are those that were asked for.
pub fn check(command: Command, state: &Path, groups: &[String]) -> Vec<Claim> {
    let output = command(&format!("check --crit-lag {LIMIT} --state")).path(state).run();
    let mut claims = reasons(&output.stdout);
    for found in Regex::new(r"'(g\d) lag'=(\w+)").unwrap().captures_iter(&output.stdout) {
        claims.extend(Claim::of_text(&found[1], Part::Group, &found[2]));
    }
    let are_below = groups.iter().filter(|_| output.status == Some(0));
    claims.extend(are_below.map(|group| Claim::lag(group, Part::Group, Lag::Below(LIMIT))));
    claims
}

/// The figures in the sentences of `check` and the webhook.
fn reasons(text: &str) -> Vec<Claim> {
    let mut claims = Vec::new();
    for found in
        Regex::new(r"group (g\d) has a lag of ([>=\d]+) \(limit").unwrap().captures_iter(text)
    {
        claims.extend(Claim::of_text(&found[1], Part::Group, &found[2]));
        claims.push(Claim::lag(&found[1], Part::Group, Lag::AtLeast(LIMIT)));
    }
    for found in
        Regex::new(r"lag of group (g\d) is between (\d+) and (\d+)").unwrap().captures_iter(text)
    {
        let [least, most] = [2, 3].map(|index| found[index].parse::<u64>().unwrap());
        let bounds = [Lag::AtLeast(least), Lag::Below(most + 1)];
        claims.extend(bounds.map(|lag| Claim::lag(&found[1], Part::Group, lag)));
    }
    claims
}

#[cfg(feature = "serve")]
pub fn serve(command: Command) -> Vec<Claim> {
    use crate::support::endpoint::{Endpoint, reply};
    use crate::support::server::eventually;

    let receiver = Endpoint::start(None, |_| reply(200, "ok"));
    let flags = "--interval 1h --no-age --alert-after 0s --compat kafka-exporter --compat kafka-lag-exporter";
    let server = command(&format!("serve {flags} --crit-lag {LIMIT}"))
        .env("LAGPROBE_WEBHOOK", &receiver.url)
        .start();
    let metrics = server.await_metric("lagprobe_rounds_total", 1.0);
    let report = server.get("/api/report").json();
    let (mut claims, mut troubled) = (document(&report), Vec::new());

    let label_pattern = Regex::new(r#"(\w+)="([^"]*)""#).unwrap();
    for (series, value) in &metrics.0 {
        let Some((name, labels)) = series.split_once('{') else { continue };
        let labels = label_pattern.captures_iter(labels).map(|it| it.extract().1);
        let labels = BTreeMap::from_iter(labels.map(|[label, value]| (label, value)));
        let Some(&group) = labels.get("group").or(labels.get("consumergroup")) else { continue };
        let (topic, value) =
            (labels.get("topic").map(|&topic| topic.to_owned()), value.to_string().parse());
        let partition =
            || Part::Partition(labels["topic"].into(), labels["partition"].parse().unwrap());
        let (part, lag) = match (name, value) {
            ("lagprobe_group_lag", Ok(lag)) => (Part::Group, Lag::Exactly(lag)),
            ("lagprobe_group_known_lag", Ok(lag)) => (Part::Group, Lag::AtLeast(lag)),
            ("lagprobe_group_topic_lag", Ok(lag)) => {
                (Part::Topic(topic.unwrap()), Lag::Exactly(lag))
            }
            (
                "lagprobe_partition_lag"
                | "kafka_consumergroup_lag"
                | "kafka_consumergroup_group_lag",
                Ok(lag),
            ) => (partition(), Lag::Exactly(lag)),
            (
                "kafka_consumergroup_lag_sum"
                | "kafka_consumergroup_group_sum_lag"
                | "kafka_consumergroup_group_topic_sum_lag",
                Ok(lag),
            ) => (Part::Committed(topic), Lag::Exactly(lag)),
            ("lagprobe_group_health", _) if labels["health"] == "ok" => {
                (Part::Group, Lag::Measured)
            }
            ("lagprobe_group_check_state", Ok(0)) => (Part::Group, Lag::Below(LIMIT)),
            ("lagprobe_group_check_state", _) => {
                troubled.push(format!(r#""group":"{group}""#));
                continue;
            }
            _ => continue,
        };
        claims.push(Claim::lag(group, part, lag));
    }

    // Silence from the webhook is an all-clear too.
    let posts = eventually(|| {
        let posts = receiver.requests().concat();
        if troubled.iter().all(|group| posts.contains(group)) { Ok(posts) } else { Err(posts) }
    });
    claims.extend(reasons(&posts));

    let page = |path: &str| server.get(&format!("/api/page/{path}")).json()["view"].take();
    let mut note = |group: &str, part: Part, row: &Value| {
        claims.extend(Claim::of_text(group, part.clone(), text(&row["lag"])));
        claims.extend(Claim::of_health(group, part, text(&row["health"])));
    };
    for row in items(&page("groups")["groups"]["rows"]) {
        let group = text(&row["name"]);
        note(group, Part::Group, row);
        for tab in ["members", "topics", "partitions"] {
            let found = page(&format!("group?name={group}&tab={tab}"))["found"].take();
            for row in items(&found["listing"]["rows"]) {
                let part = match tab {
                    "members" if found["group"]["members"].is_null() => Part::Group,
                    "members" => {
                        Part::Member(row["member"]["client_id"].as_str().map(String::from))
                    }
                    "topics" => Part::Topic(text(&row["name"]).into()),
                    _ => Part::Partition(
                        text(&row["topic"]).into(),
                        row["partition"].to_string().parse().unwrap(),
                    ),
                };
                note(group, part, row);
            }
        }
    }
    for topic in items(&page("topics")["rows"]).iter().map(|row| text(&row["name"])) {
        for row in items(&page(&format!("topic?name={topic}"))["found"]["listing"]["rows"]) {
            note(text(&row["name"]), Part::Topic(topic.into()), row);
        }
    }
    claims
}

#[cfg(feature = "watch")]
pub fn watch(command: Command) -> Vec<Claim> {
    use crate::support::Terminal;
    use crate::support::server::eventually;

    let (terminal, device) = Terminal::open(200);
    let mut command = command("watch --interval 1h --no-age").env("TERM", "xterm");
    let mut child = command.spawn_as_job(&device);
    // The header tells the interval once a round has ended.
    let has_round =
        |screen: &Vec<String>| screen.first().is_some_and(|top| top.contains("every 1h"));
    eventually(|| Some(terminal.screen()).filter(has_round).ok_or("no round"));
    // Once the footer has changed, the whole of the frame before it has been drawn.
    terminal.press("/");
    let is_typing =
        |screen: &Vec<String>| screen.last().is_some_and(|footer| footer.contains("clear"));
    let screen = eventually(|| Some(terminal.screen()).filter(is_typing).ok_or("no footer"));
    child.kill().and_then(|()| child.wait()).unwrap();

    let lines = screen.iter().map(String::as_str).skip_while(|line| !line.starts_with(" GROUP"));
    let rows = cells(lines.take_while(|line| line.trim_start().starts_with(['G', 'g'])));
    let claims = rows.iter().flat_map(|row| {
        let health = row.get("HEALTH").map_or("", String::as_str);
        [
            Claim::of_text(&row["GROUP"], Part::Group, &row["LAG"]),
            Claim::of_health(&row["GROUP"], Part::Group, health),
        ]
    });
    claims.flatten().collect()
}

fn items(array: &Value) -> &[Value] {
    array.as_array().map_or(&[], Vec::as_slice)
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}
