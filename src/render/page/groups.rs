//! Every group, and one group by partition, member or topic.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use super::Params;
use super::figures::{Figures, NamedRow, amount, offset, topics_of};
use super::findings::{Shortlist, limits_coverage, may_explain_absence};
use super::listing::{Listing, Sort};
use crate::analysis::{Coverage, GroupReport, Health, MemberReport, PartitionReport, Report};
use crate::findings::{Finding, Severity};
use crate::model::{BrokerId, Point, Trail, listed};
use crate::render::json::Member;
use crate::render::portion::{self, Portion, seconds};

const SPARKLINE_ROUNDS: usize = 60;

/// Each round's time and lag.
type Points = Vec<(i64, String)>;

#[derive(Serialize)]
pub(super) struct All<'a> {
    /// Those that the search finds, of any health.
    total: usize,
    healths: Vec<(&'static str, usize)>,
    groups: Listing<GroupRow<'a>>,
    causes: Shortlist<'a>,
}

pub(super) fn all<'a>(report: &'a Report, trail: &Trail, params: &Params) -> All<'a> {
    let found = report.groups().filter(|&group| {
        params.finds(topics_of(report, group).map(|(_, name)| name).chain([group.name()]))
    });
    let portions: Vec<_> = found.map(|group| Portion::whole(report, group)).collect();
    let mut healths = BTreeMap::<_, usize>::new();
    for health in portions.iter().filter_map(Portion::health) {
        *healths.entry(Reverse(health)).or_default() += 1;
    }
    let total = portions.len();
    let chosen =
        portions.into_iter().filter(|portion| params.admits(portion.health().map(Health::as_str)));
    All {
        total,
        healths: healths.into_iter().map(|(health, count)| (health.0.as_str(), count)).collect(),
        groups: Listing::of(chosen, params, Sort::Health, Portion::rank)
            .map(|portion| GroupRow::of(report, &portion, trail, SPARKLINE_ROUNDS)),
        causes: Shortlist::of(report, |_| report.coverage() == Coverage::None),
    }
}

#[derive(Serialize)]
pub(super) struct One<'a> {
    /// `None` if it is not in this round, which leaves only its past and the possible reasons.
    found: Option<Found<'a>>,
    trail: Points,
    findings: Shortlist<'a>,
}

#[derive(Serialize)]
struct Found<'a> {
    group: GroupRow<'a>,
    coordinator: Option<BrokerId>,
    topics: usize,
    #[serde(flatten)]
    tab: Tab<'a>,
}

#[derive(Serialize)]
#[serde(tag = "tab", content = "listing", rename_all = "snake_case")]
enum Tab<'a> {
    Partitions(Listing<PartitionRow<'a>>),
    Members(Listing<MemberRow<'a>>),
    Topics(Listing<NamedRow<'a>>),
}

pub(super) fn one<'a>(report: &'a Report, trail: &Trail, params: &Params) -> One<'a> {
    let group = report.group(&params.name);
    let topics: Vec<_> = group.iter().flat_map(|&group| topics_of(report, group)).collect();
    let is_whole = group.is_some_and(|group| group.coverage() == Coverage::Complete);
    // A finding that affects several groups names none as its subject.
    let is_relevant = |finding: &Finding| match (&finding.subject.group, &finding.subject.topic) {
        _ if group.is_none() && may_explain_absence(finding) => true,
        (Some(name), _) => *name == params.name,
        (None, _) if limits_coverage(finding) => !is_whole,
        (None, topic) => {
            topic.as_deref().is_some_and(|topic| topics.iter().any(|own| own.1 == topic))
        }
    };
    let found = group.map(|group| Found {
        group: GroupRow::of(report, &Portion::whole(report, group), trail, 0),
        coordinator: group.group.coordinator,
        topics: topics.len(),
        tab: match params.tab.as_str() {
            "members" => Tab::Members(by_member(report, group, params)),
            "topics" => Tab::Topics(by_topic(report, group, params)),
            _ => Tab::Partitions(by_partition(report, group, params)),
        },
    });
    One {
        found,
        trail: points(trail, &params.name, usize::MAX),
        findings: Shortlist::of(report, is_relevant),
    }
}

/// The latest rounds, or none if none of them had a lag.
fn points(trail: &Trail, group: &str, most: usize) -> Points {
    let all = trail.of(group);
    let latest = all.clone().skip(all.len().saturating_sub(most));
    if latest.clone().all(|point| point.lag.is_none()) {
        return Vec::new();
    }
    latest.map(|Point { at, lag, is_lower_bound }| (at, amount(lag, is_lower_bound))).collect()
}

#[derive(Serialize)]
struct GroupRow<'a> {
    name: &'a str,
    r#type: Option<&'static str>,
    state: Option<&'a str>,
    members: Option<usize>,
    eta: Option<String>,
    trail: Points,
    /// The code and severity of its errors and warnings.
    findings: BTreeSet<(&'static str, &'static str)>,
    #[serde(flatten)]
    figures: Figures,
}

impl<'a> GroupRow<'a> {
    fn of(report: &Report, portion: &Portion<'a>, trail: &Trail, rounds: usize) -> Self {
        let group = portion.group;
        let eta = report.motion(group).and_then(|motion| motion.eta);
        let serious = report.findings().iter().filter(|finding| {
            finding.severity() != Severity::Note
                && finding.subject.group.as_deref() == Some(group.name())
        });
        Self {
            name: group.name(),
            r#type: group.group_type().map(|group_type| group_type.as_str()),
            state: group.state(),
            members: group.member_count(),
            eta: eta.map(seconds),
            trail: points(trail, group.name(), rounds),
            findings: serious.map(|each| (each.code(), each.severity().as_str())).collect(),
            figures: portion.figures(),
        }
    }
}

#[derive(Serialize)]
struct PartitionRow<'a> {
    topic: &'a str,
    partition: i32,
    committed: Option<String>,
    log_start: Option<String>,
    log_end: Option<String>,
    member: Option<Member<'a>>,
    #[serde(flatten)]
    figures: Figures,
}

fn by_partition<'a>(
    report: &'a Report,
    group: GroupReport<'a>,
    params: &Params,
) -> Listing<PartitionRow<'a>> {
    let found = group.partitions().filter(|row| {
        let name = format!("{}-{}", row.topic, row.partition);
        params.finds(member_texts(row.member).chain([name.as_str()]))
    });
    let portions = found.map(|row| (row, Portion::of(report, group, vec![row])));
    Listing::of(portions, params, Sort::Health, |(_, portion), sort| portion.rank(sort)).map(
        |(row, portion)| PartitionRow {
            topic: row.topic,
            partition: row.partition,
            committed: offset(row.committed),
            log_start: offset(row.log_start),
            log_end: offset(row.log_end),
            member: row.member.map(Member::from),
            figures: portion.figures(),
        },
    )
}

#[derive(Serialize)]
struct MemberRow<'a> {
    member: Option<Member<'a>>,
    assignment: String,
    #[serde(flatten)]
    figures: Figures,
}

fn by_member<'a>(
    report: &'a Report,
    group: GroupReport<'a>,
    params: &Params,
) -> Listing<MemberRow<'a>> {
    let all = portion::by_member(report, group).into_iter();
    let portions = all.filter(|&(member, _)| params.finds(member_texts(member)));
    Listing::of(portions, params, Sort::Health, |(_, portion), sort| portion.rank(sort)).map(
        |(member, portion)| MemberRow {
            member: member.map(Member::from),
            assignment: assignment(portion.rows.as_deref().unwrap_or_default()),
            figures: portion.figures(),
        },
    )
}

fn member_texts<'a>(member: Option<MemberReport<'a>>) -> impl Iterator<Item = &'a str> {
    member.into_iter().flat_map(|member| [member.client_id, member.host, member.id])
}

fn assignment(rows: &[PartitionReport<'_>]) -> String {
    listed(rows.iter().map(|row| format!("{}-{}", row.topic, row.partition)))
}

fn by_topic<'a>(
    report: &'a Report,
    group: GroupReport<'a>,
    params: &Params,
) -> Listing<NamedRow<'a>> {
    let portions = Portion::each_topic(report, group).filter(|(topic, _)| params.finds([topic]));
    Listing::of(portions, params, Sort::Health, |(_, portion), sort| portion.rank(sort))
        .map(|(name, portion)| NamedRow { name, figures: portion.figures() })
}
