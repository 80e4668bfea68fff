//! Patterns and rules that match no group. A typo in one would otherwise look like a healthy cluster.

use super::Report;
use crate::analysis::Coverage;
use crate::model::NamePattern;

/// Longer names and patterns are not compared, as the cost grows with the product of their lengths.
const LONGEST_COMPARED: usize = 300;

/// Why nothing was checked of something that the user selected. Where groups may be missing, that is the reason.
pub(super) fn empty_selections(report: &Report) -> Vec<String> {
    let query = &report.analysis.snapshot.query;
    if report.coverage() != Coverage::Complete {
        return Vec::new();
    }
    let unmatched = query.included.iter().filter(|pattern| !matches_a_group(report, pattern));
    let is_narrowed = !(query.excluded.is_empty() && query.selects_every_topic());
    let others = if is_narrowed { ", of a group that -t and --exclude-group leave in" } else { "" };
    let mut reasons = Vec::from_iter(unmatched.map(|pattern| {
        let text = pattern.text();
        format!("--group-regex '{text}' selects no group. It must match the whole name{others}; lagprobe lag lists the groups")
    }));
    let is_read = |pattern: &NamePattern| {
        report.groups().flat_map(|it| it.topic_names()).any(|it| pattern.matches(it))
    };
    reasons.extend(query.included_topics.iter().filter(|it| !is_read(it)).map(|pattern| {
        format!(
            "--topic-regex '{}' selects no topic that a group reads. It must match the whole name",
            pattern.text()
        )
    }));
    if reasons.is_empty() && is_narrowed && report.groups().len() == 0 {
        reasons.push("no group is left to check. Compare -t and --exclude-group with what lagprobe lag lists".into());
    }
    reasons
}

impl Report {
    /// A line for each rule that matches none of the groups that were read.
    pub(crate) fn unmatched_rules(&self) -> impl Iterator<Item = String> {
        let rules =
            self.analysis.options.policy.own_rules().map(|(number, rule)| (&rule.pattern, number));
        let unmatched =
            rules.filter(|(it, _)| self.groups().len() > 0 && !matches_a_group(self, it));
        unmatched.map(|(pattern, number)| {
            let text = pattern.text();
            let name = nearest(text, self.groups().map(|group| group.name()));
            let hint = name.map(|it| format!("; the nearest name is {it}")).unwrap_or_default();
            format!("rule {number} (match = '{text}') matches no group that was read{hint}")
        })
    }
}

fn matches_a_group(report: &Report, pattern: &NamePattern) -> bool {
    report.groups().any(|group| pattern.matches(group.name()))
}

/// The name that is most like the literal text of one of the pattern's alternatives.
fn nearest<'a>(pattern: &str, names: impl Iterator<Item = &'a str>) -> Option<&'a str> {
    let pattern = Some(pattern).filter(|text| text.len() <= LONGEST_COMPARED)?.to_lowercase();
    let literal =
        |text: &str| text.replace(|c: char| !c.is_alphanumeric() && !"-_".contains(c), "");
    let alternatives = Vec::from_iter(pattern.split('|').map(literal));
    let likeness = |name: &str| {
        let name = name.to_lowercase();
        alternatives.iter().map(|text| strsim::jaro_winkler(text, &name)).fold(0.0, f64::max)
    };
    let scored =
        names.filter(|name| name.len() <= LONGEST_COMPARED).map(|name| (likeness(name), name));
    Some(scored.max_by(|a, b| a.0.total_cmp(&b.0).then(b.1.cmp(a.1)))?.1)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_nearest_name_goes_by_the_literal_text_of_a_pattern() {
        let names = ["audit", "billing", "payments-eu", "shipping"];
        for (pattern, expected) in [
            ("biling", "billing"),
            ("zz|Payment-.*", "payments-eu"),
            ("(shiping)-\\d+", "shipping"),
        ] {
            assert_eq!(nearest(pattern, names.into_iter()), Some(expected));
        }
    }
}
