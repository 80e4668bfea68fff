//! A group's figures against the user's thresholds.
//!
//! A threshold is reached only if the true value is known to be at or above it, and passed only if that is known to be
//! below it. Anything else is UNKNOWN.

use std::fmt::Display;

use super::rules::how_to_get_exact_age;
use super::rules::wording::partition_of;
use crate::analysis::CheckState::{Critical, Unknown, Warning};
use crate::analysis::{CheckState, Coverage, Figure, GroupReport, Status, Summary, whole_seconds};
use crate::findings::Code;
use crate::model::{human_duration, listed};

type Reason = (CheckState, String);

pub(crate) fn reasons(group: GroupReport<'_>) -> Vec<Reason> {
    let limits = group.limits();
    if !limits.has_threshold() {
        return Vec::new();
    }
    let (name, whole) = (group.name(), group.summary());
    if whole.has_no_partitions() {
        // A cluster is full of short-lived groups like this, but one that was named is expected to read.
        let why = match group.other_protocol() {
            Some(protocol) => format!("it is a {protocol} group. Name the group that consumes"),
            None => {
                "it has no commits and no partitions. Name its topics with -t to see what they hold"
                    .into()
            }
        };
        let reason = (Unknown, format!("group {name} has no lag to compare with a limit: {why}"));
        return Vec::from_iter(group.analysis.named_groups().contains(name).then_some(reason));
    }
    let accepts = |code| group.analysis.ignores(code, Some(name));
    let (no_commit, beyond_end) = (accepts(Code::NoCommit), accepts(Code::CommitBeyondLogEnd));
    let summary = whole.only(|row| match row.status {
        Status::NoCommit => !no_commit || row.is_unread,
        Status::BeyondLogEnd => !beyond_end,
        _ => true,
    });
    // Whatever could not be read has a reason of its own.
    let is_complete = group.coverage() == Coverage::Complete;

    let mut reasons = Vec::new();
    if let Some(lag) = summary.lag() {
        let readable = lag.minus(summary.in_markers());
        let (reached, in_doubt) = compare(readable, limits.warn_lag, limits.crit_lag);
        reasons.extend(reached.map(|(state, limit)| {
            (state, format!("group {name} has a lag of {} (limit {limit})", group.total.lag))
        }));
        reasons.extend(in_doubt.filter(|_| is_complete).map(|limit| {
            let why =
                why_lag_is_inexact(&summary).unwrap_or_else(|| "it is too large to count".into());
            doubt("lag", name, range(lag, |lag| lag), limit, &why)
        }));
    }
    if limits.has_age_threshold() {
        let age = summary.age_for_alarm();
        let (reached, in_doubt) = compare(age, limits.warn_age, limits.crit_age);
        reasons.extend(reached.map(|(state, limit)| {
            let sign = if age.is_exact() { "" } else { ">=" };
            let (age, limit) = (whole_seconds(age.least()), human_duration(limit));
            (state, format!("group {name} is {sign}{age} behind (limit {limit})"))
        }));
        reasons.extend(in_doubt.filter(|_| is_complete).and_then(|limit| {
            let why = match why_lag_is_inexact(&summary) {
                Some(why) => why,
                None if accepts(Code::AgeUnknown) => return None,
                None => why_age_is_inexact(&summary),
            };
            Some(doubt("age", name, range(age, whole_seconds), human_duration(limit), &why))
        }));
    }
    reasons
}

/// The more serious threshold that the value is known to reach, and the lowest that lies between its bounds.
fn compare<T: Copy + Ord + Default>(
    value: Figure<T>,
    warn: Option<T>,
    crit: Option<T>,
) -> (Option<(CheckState, T)>, Option<T>) {
    let reached = |state, limit: Option<T>| {
        limit.filter(|&it| value.reaches(it) == Some(true)).map(|it| (state, it))
    };
    let in_doubt = warn.into_iter().chain(crit).filter(|&it| value.reaches(it).is_none()).min();
    (reached(Critical, crit).or(reached(Warning, warn)), in_doubt)
}

fn doubt(measure: &str, group: &str, range: String, limit: impl Display, why: &str) -> Reason {
    (Unknown, format!("the {measure} of group {group} is {range} (limit {limit}): {why}"))
}

fn range<T: Copy + Ord + Default, D: Display>(value: Figure<T>, text: impl Fn(T) -> D) -> String {
    match (value.least(), value.most()) {
        (least, Some(most)) => format!("between {} and {}", text(least), text(most)),
        (least, None) if least == T::default() => "unknown".into(),
        (least, None) => format!("{} or more", text(least)),
    }
}

/// The first kind of partition that makes the lag inexact, and how to find out.
pub(crate) fn why_lag_is_inexact(summary: &Summary<'_>) -> Option<String> {
    let group = summary.group();
    let kinds = summary.rows().filter(|row| !row.bounds.is_exact());
    let mut kinds = kinds.map(|row| ((row.status, row.is_unread), row)).peekable();
    let (kind, first) = *kinds.peek()?;
    let rows = kinds.filter(|&(own, _)| own == kind);
    let names = listed(rows.map(|(_, row)| partition_of(&row)));
    let why = match kind {
        (_, true) => format!(
            "it has no commit and no owner on {names}. Have a consumer read and commit there, or pass --ignore partition-unread"
        ),
        (Status::NoCommit, _) if !group.may_read(first.topic) => {
            format!("its members do not read {names}. Check the names given with -g and -t")
        }
        (Status::NoCommit, _) => format!(
            "it has no commit on {names}. Have it commit there, or pass --ignore no-commit to leave that out"
        ),
        (Status::BeforeLogStart, _) => format!(
            "the broker's figure for {names} may count deleted records. It is exact again once a member has fetched there"
        ),
        _ => format!("its commit on {names} is past the log end. Reset it to an offset in range"),
    };
    let may_be_abandoned = group.member_count() == Some(0) && !group.is_watched();
    let hint = ". If the group is abandoned, delete it or pass --exclude-group";
    Some(if may_be_abandoned { why + hint } else { why })
}

fn why_age_is_inexact(summary: &Summary<'_>) -> String {
    let group = summary.group();
    let inexact = summary.rows().filter(|row| !group.age_in_detail(row).figure().is_exact());
    let fix = inexact.clone().next().map_or("", |row| how_to_get_exact_age(group.analysis, &row));
    format!("it is not exact on {}. {fix}", listed(inexact.map(|row| partition_of(&row))))
}
