//! Every group, and one group by partition, member or topic.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use super::entry::Entry;
use super::figures::{Figures, NamedRow, count, offset, rank};
use super::findings::{Shortlist, limits_coverage};
use super::listing::{Listing, Sort};
use super::params::{MatchQuality, Params};
use crate::analysis::{
    CheckState, Coverage, GroupReport, Health, MemberReport, PartitionReport, Summary,
};
use crate::findings::Severity;
use crate::model::{BrokerId, LagSeries, Point, listed};
use crate::render::Note;
use crate::render::findings::is_about_hiding;
use crate::render::json::Member;
use crate::render::words::seconds;
use crate::report::{Report, Verdict};

const SPARKLINE_ROUNDS: usize = 60;

/// Each round's time and lag.
type Points = Vec<(i64, String)>;

#[derive(Serialize)]
pub(super) struct All<'a> {
    /// Those that the search finds, of any health.
    total: String,
    healths: Vec<(&'static str, String)>,
    /// `None` if no group is known, and `causes` says why.
    groups: Option<Listing<GroupRow<'a>>>,
    causes: Shortlist,
}

pub(super) fn all<'a>(report: &'a Report, series: &LagSeries, params: &Params) -> All<'a> {
    let is_found = |name: &str, topics: &mut dyn Iterator<Item = &str>| {
        let labels = labels(report, name);
        params.label.as_ref().is_none_or(|label| labels.contains(label))
            && params.finds(
                topics.map(|it| it as &str).chain([name]).chain(labels.iter().map(String::as_str)),
            )
    };
    let found = report.groups().filter(|&group| {
        is_found(group.name(), &mut group.topic_names().chain(group.unseen_topics()))
    });
    let unseen = report.analysis.unseen_groups();
    let has_groups = report.groups().len() > 0 || !unseen.is_empty();
    let unseen = unseen.into_iter().filter(|it| is_found(it.name, &mut it.topic_names()));
    let entries = Entry::all(found.map(GroupReport::summary), unseen);
    let mut healths = BTreeMap::<_, usize>::new();
    for health in entries.iter().filter_map(Entry::health) {
        *healths.entry(Reverse(health)).or_default() += 1;
    }
    // The search also matches topics, and a group may have one that was not read.
    let may_lack_groups = match params.search.is_empty() {
        true => !report.analysis.lists_every_group(),
        false => report.analysis.may_lack_readers(),
    };
    let has_unread = entries.iter().any(Entry::is_unread);
    // A group that could not be read may in truth have any health.
    let is_short =
        |health: &str| may_lack_groups || (has_unread && health != Health::Unknown.as_str());
    let total = count(entries.len(), may_lack_groups);
    let healths = healths.into_iter().map(|(health, groups)| (health.0.as_str(), groups));
    let chosen =
        entries.into_iter().filter(|entry| params.admits(entry.health().map(Health::as_str)));
    let match_quality = |entry: &Entry<'_>| params.match_quality([entry.name()]);
    let mut alarms = alarms(report);
    let rank = |entry: &Entry<'_>, sort| {
        (
            alarms.get(entry.name()).filter(|_| sort == Sort::Health).map(|it| it.level),
            entry.rank(sort),
        )
    };
    let groups = Listing::of(chosen, params, Sort::Health, rank, match_quality)
        .or_more_if(params.only.as_deref().map_or(may_lack_groups, is_short))
        .map(|entry| match entry {
            Entry::Seen(summary) => {
                let row = GroupRow::of(report, summary.group(), series, SPARKLINE_ROUNDS);
                GroupRow { alarm: alarms.remove(row.name), ..row }
            }
            Entry::Unseen(name) => GroupRow::of_unseen(report, name, series),
        });
    let is_blind = report.coverage() == Coverage::None;
    All {
        total,
        healths: healths.map(|(health, size)| (health, count(size, is_short(health)))).collect(),
        groups: (has_groups || !is_blind || report.findings().is_empty()).then_some(groups),
        causes: Shortlist::among(report, |finding| {
            is_blind && (!has_groups || limits_coverage(finding))
        }),
    }
}

#[derive(Serialize)]
pub(super) struct One<'a> {
    /// `None` if it is not in this round, which leaves only its past and the possible reasons.
    found: Option<Found<'a>>,
    series: Points,
    findings: Shortlist,
}

#[derive(Serialize)]
struct Found<'a> {
    group: GroupRow<'a>,
    coordinator: Option<BrokerId>,
    topics: String,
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

pub(super) fn one<'a>(report: &'a Report, series: &LagSeries, params: &Params) -> One<'a> {
    let found = report.group(&params.name).map(|group| Found {
        group: GroupRow {
            alarm: alarms(report).remove(group.name()),
            ..GroupRow::of(report, group, series, 0)
        },
        coordinator: group.coordinator(),
        topics: count(group.topic_names().count(), !group.summary().partitions().is_exact()),
        tab: match params.tab.as_str() {
            "members" => Tab::Members(by_member(group, params)),
            "topics" => Tab::Topics(by_topic(group, params)),
            _ => Tab::Partitions(by_partition(group, params)),
        },
    });
    let findings = Shortlist::of(&report.findings_of_group(&params.name));
    One { found, series: points(series, &params.name, usize::MAX), findings }
}

/// A check state that pages. A threshold that is reached has no finding, so this is all that shows it.
#[derive(Serialize)]
struct Alarm {
    state: &'static str,
    reasons: Vec<String>,
    #[serde(skip)]
    level: CheckState,
}

fn alarms(report: &Report) -> BTreeMap<&str, Alarm> {
    let paging = report
        .check_each_group()
        .filter(|(_, it)| matches!(it.state, CheckState::Warning | CheckState::Critical));
    let alarm = |it: Verdict<'_>| Alarm {
        state: it.state.as_str(),
        level: it.state,
        reasons: it.reasons.into_iter().map(|it| it.text).collect(),
    };
    paging.map(|(group, verdict)| (group.name(), alarm(verdict))).collect()
}

/// Each as `NAME=VALUE`.
fn labels(report: &Report, group: &str) -> Vec<String> {
    report
        .analysis
        .options
        .policy
        .labels_of(group)
        .iter()
        .map(|(name, value)| format!("{name}={value}"))
        .collect()
}

/// The latest rounds, or none if none of them had a lag.
fn points(series: &LagSeries, group: &str, most: usize) -> Points {
    let all = series.of(group);
    let latest = all.clone().skip(all.len().saturating_sub(most));
    if latest.clone().all(|point| point.lag.is_none()) {
        return Vec::new();
    }
    let text = |Point { lag, is_lower_bound, .. }| match lag {
        Some(lag) => format!("{}{lag}", if is_lower_bound { ">=" } else { "" }),
        None => "unknown".into(),
    };
    latest.map(|point| (point.at, text(point))).collect()
}

#[derive(Default, Serialize)]
struct GroupRow<'a> {
    name: &'a str,
    labels: Vec<String>,
    alarm: Option<Alarm>,
    r#type: Option<&'static str>,
    state: Option<&'a str>,
    members: Option<usize>,
    eta: Option<String>,
    series: Points,
    /// The code and severity of its errors and warnings.
    findings: BTreeSet<(&'static str, &'static str)>,
    #[serde(flatten)]
    figures: Figures,
}

impl<'a> GroupRow<'a> {
    fn of(report: &Report, group: GroupReport<'a>, series: &LagSeries, rounds: usize) -> Self {
        let summary = group.summary();
        let serious = report.findings().iter().filter(|finding| {
            finding.severity() != Severity::Note
                && !is_about_hiding(finding)
                && finding.names_group(group.name())
        });
        Self {
            name: group.name(),
            labels: labels(report, group.name()),
            alarm: None,
            r#type: group.group_type().map(|group_type| group_type.as_str()),
            state: group.state(),
            members: group.member_count(),
            eta: summary.eta().map(seconds),
            series: points(series, group.name(), rounds),
            findings: serious.map(|each| (each.code(), each.severity().as_str())).collect(),
            figures: Figures::of(&summary, &Note::of_group(group)),
        }
    }

    fn of_unseen(report: &Report, name: &'a str, series: &LagSeries) -> Self {
        let series = points(series, name, SPARKLINE_ROUNDS);
        Self {
            name,
            labels: labels(report, name),
            series,
            figures: Figures::of_unseen(),
            ..Self::default()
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

fn by_partition<'a>(group: GroupReport<'a>, params: &Params) -> Listing<PartitionRow<'a>> {
    let names = |row: &PartitionReport<'_>| {
        let name = format!("{}-{}", row.topic, row.partition);
        Vec::from_iter(member_texts(row.member).map(str::to_owned).chain([name]))
    };
    let found = group
        .by_partition()
        .filter(|(row, _)| params.search.is_empty() || params.finds(names(row)));
    listing(group, found, params, |row| params.match_quality(names(row))).map(|(row, summary)| {
        PartitionRow {
            topic: row.topic,
            partition: row.partition,
            committed: offset(row.committed),
            log_start: offset(row.log_start),
            log_end: offset(row.log_end),
            member: row.member.map(Member::from),
            figures: Figures::of(&summary, &Note::of_partition(&row, &summary)),
        }
    })
}

#[derive(Serialize)]
struct MemberRow<'a> {
    member: Option<Member<'a>>,
    assignment: String,
    #[serde(flatten)]
    figures: Figures,
}

fn by_member<'a>(group: GroupReport<'a>, params: &Params) -> Listing<MemberRow<'a>> {
    let found =
        group.by_member().into_iter().filter(|&(member, _)| params.finds(member_texts(member)));
    let listing =
        listing(group, found, params, |&member| params.match_quality(member_texts(member)));
    listing.or_more_if(group.member_count().is_none()).map(|(member, summary)| MemberRow {
        member: member.map(Member::from),
        assignment: listed(summary.rows().map(|row| format!("{}-{}", row.topic, row.partition))),
        figures: Figures::of_part(&summary),
    })
}

fn member_texts<'a>(member: Option<MemberReport<'a>>) -> impl Iterator<Item = &'a str> {
    member.into_iter().flat_map(|member| [member.client_id, member.host, member.id])
}

fn by_topic<'a>(group: GroupReport<'a>, params: &Params) -> Listing<NamedRow<'a>> {
    let found = group.by_topic().filter(|(topic, _)| params.finds([topic]));
    listing(group, found, params, |topic| params.match_quality([topic]))
        .map(|(name, summary)| NamedRow { name, figures: Figures::of_part(&summary) })
}

fn listing<'a, K>(
    group: GroupReport<'a>,
    parts: impl Iterator<Item = (K, Summary<'a>)>,
    params: &Params,
    match_quality: impl Fn(&K) -> MatchQuality,
) -> Listing<(K, Summary<'a>)> {
    let rank = |(_, summary): &(K, Summary<'a>), sort| rank(summary, sort);
    Listing::of(parts, params, Sort::Health, rank, |(key, _)| match_quality(key))
        .or_more_if(!group.summary().partitions().is_exact())
}
