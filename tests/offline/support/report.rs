//! The JSON document, boiled down to short strings that a test can write out in full.

use serde_json::Value;

use super::{Output, assert_holds};

pub struct Report {
    pub json: Value,
    pub output: Output,
}

impl Report {
    /// Also checks what must hold of every report, so that every test guards it.
    #[track_caller]
    pub fn parse(output: Output) -> Self {
        let json = serde_json::from_str(&output.stdout)
            .unwrap_or_else(|error| panic!("{error}: {output:#?}"));
        let report = Self { json, output };
        items(&report.json["groups"]).iter().for_each(check_numbers);
        report
    }

    /// Asserts the coverage and the exit status.
    #[track_caller]
    pub fn is(&self, coverage: &str, status: i32) -> &Self {
        let found = (text(&self.json["coverage"]), self.output.status);
        assert_eq!(found, (coverage, Some(status)), "{self}");
        self
    }

    /// Asserts that both groups of the shop were read in full, and that nothing is amiss.
    #[track_caller]
    pub fn is_the_whole_shop(&self) -> &Self {
        self.is("complete", 0).totals(&["billing 110", "stopped 40"]).warns(&[])
    }

    /// Asserts every group and its lag, as in `billing 110`. Unknown partitions follow in
    /// brackets, as in `billing 60 (2)`, and `?` stands for null.
    #[track_caller]
    pub fn totals(&self, expected: &[&str]) -> &Self {
        let total = |group: &Value| {
            let total = format!("{} {}", text(&group["name"]), number(&group["lag"]));
            match number(&group["unknown_partitions"]).as_str() {
                "0" => total,
                unknown => format!("{total} ({unknown})"),
            }
        };
        let found: Vec<_> = items(&self.json["groups"]).iter().map(total).collect();
        assert_eq!(found, expected, "{self}");
        self
    }

    /// Asserts every partition of a group, as in `orders-0 ok 60` or `orders-1 denied ?`.
    #[track_caller]
    pub fn rows(&self, group: &str, expected: &[&str]) -> &Self {
        let row = |row: &Value| {
            let (topic, status) = (text(&row["topic"]), text(&row["status"]));
            format!("{topic}-{} {status} {}", row["partition"], number(&row["lag"]))
        };
        let found: Vec<_> = items(&self.group(group)["partitions"]).iter().map(row).collect();
        assert_eq!(found, expected, "{self}");
        self
    }

    /// Asserts these fields of a group, and leaves the others alone.
    #[track_caller]
    pub fn group_has(&self, group: &str, fields: Value) -> &Self {
        self.assert_fields(self.group(group), &fields)
    }

    /// Asserts these fields of a group's row, counted from 0.
    #[track_caller]
    pub fn row_has(&self, group: &str, row: usize, fields: Value) -> &Self {
        self.assert_fields(&self.group(group)["partitions"][row], &fields)
    }

    /// Asserts the codes of all errors and warnings, given in alphabetical order.
    #[track_caller]
    pub fn warns(&self, expected: &[&str]) -> &Self {
        let findings = items(&self.json["findings"]).iter().filter(|f| f["severity"] != "note");
        let mut found: Vec<_> = findings.map(|finding| text(&finding["code"])).collect();
        found.sort_unstable();
        assert_eq!(found, expected, "{self}");
        self
    }

    /// Asserts that there is a finding with this code, and that it holds each of these facts.
    #[track_caller]
    pub fn finds(&self, code: &str, facts: &[&str]) -> &Self {
        assert_holds(&self.finding(code).to_string(), facts);
        self
    }

    /// Asserts that the finding with this code does not hold this.
    #[track_caller]
    pub fn omits(&self, code: &str, text: &str) -> &Self {
        let finding = self.finding(code).to_string();
        assert!(!finding.contains(text), "{text:?} is in {finding}");
        self
    }

    #[track_caller]
    pub fn finding(&self, code: &str) -> &Value {
        self.find("findings", "code", code)
    }

    #[track_caller]
    pub fn group(&self, name: &str) -> &Value {
        self.find("groups", "name", name)
    }

    #[track_caller]
    fn find(&self, list: &str, key: &str, value: &str) -> &Value {
        let found = items(&self.json[list]).iter().find(|item| item[key] == value);
        let Some(found) = found else { panic!("no {value:?} among the {list}: {self}") };
        found
    }

    #[track_caller]
    fn assert_fields(&self, object: &Value, fields: &Value) -> &Self {
        for (key, expected) in fields.as_object().unwrap() {
            assert_eq!(object.get(key), Some(expected), "{key}: {self}");
        }
        self
    }
}

impl std::fmt::Display for Report {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(formatter, "{}\n{}", self.json, self.output.stderr)
    }
}

/// No lag is negative, only a status that has a lag shows one, and the total is their sum.
fn check_numbers(group: &Value) {
    let mut total = None;
    for row in items(&group["partitions"]) {
        let known = ["ok", "before_log_start"].contains(&text(&row["status"]));
        // A share group that retention overtook may have only bounds.
        let lag = row["lag"].as_u64().or(row["lag_bounds"][0].as_u64().filter(|_| known));
        assert_eq!(lag.is_some(), known, "{row}");
        assert!(
            row["lag"].is_u64() || row["retained"] == 0 || group["lag_exact"] == false,
            "{group}"
        );
        if let Some(lag) = lag {
            total = Some(total.unwrap_or(0) + u128::from(lag));
        }
    }
    let total = total.or((group["lag_exact"] == true).then_some(0));
    assert_eq!(number(&group["lag"]), total.map_or("?".into(), |sum| sum.to_string()), "{group}");
}

fn items(array: &Value) -> &[Value] {
    array.as_array().map_or(&[], Vec::as_slice)
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or("<not a string>")
}

fn number(value: &Value) -> String {
    if value.is_null() { "?".into() } else { value.to_string() }
}
