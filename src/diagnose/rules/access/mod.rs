//! Which rights a purpose needs, whether a principal holds each, and the least change that would give them.

mod fixes;
mod judge;

use std::collections::BTreeSet;
use std::net::IpAddr;

pub(super) use fixes::remove_deny;
use judge::Judge;
pub(crate) use judge::{Held, Judgement};

use super::grants::deny_rule_hint;
use super::principal::grantee;
use crate::analysis::Analysis;
use crate::analysis::acls::Right;
use crate::findings::{Code, Finding, Severity, Step};
use crate::model::{EVERY_NAME, OFFSETS_TOPIC, Operation, ResourceType};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
pub(crate) enum Purpose {
    #[default]
    Lag,
    Retention,
    Batches,
    Commits,
    Consume,
}

impl Purpose {
    pub fn as_str(self) -> String {
        format!("{self:?}").to_lowercase()
    }

    /// Read implies Describe, but a deny can take Describe away alone.
    fn operations(self, resource_type: ResourceType) -> &'static [Operation] {
        use Operation::*;
        match (self, resource_type) {
            (Self::Consume, _) | (Self::Batches | Self::Commits, ResourceType::Topic) => {
                &[Describe, Read]
            }
            (Self::Retention, ResourceType::Topic) => &[Describe, DescribeConfigs],
            _ => &[Describe],
        }
    }
}

/// What `lagprobe access` says.
pub(crate) struct Access<'a> {
    pub principal: String,
    pub host: Option<IpAddr>,
    pub purpose: Purpose,
    pub rights: Vec<Judgement<'a>>,
    /// Whether some right that is needed is not among them.
    is_short: bool,
    pub findings: Vec<Finding>,
}

impl<'a> Access<'a> {
    /// `others` are the report's findings, of which those about connecting are kept.
    pub fn of(
        analysis: &'a Analysis,
        others: &[Finding],
        purpose: Purpose,
        host: Option<IpAddr>,
    ) -> Self {
        let (snapshot, judge) = (&analysis.snapshot, Judge::new(analysis, host));
        let named = |names: &'a BTreeSet<String>| names.iter().map(String::as_str);
        let mut topics = BTreeSet::from_iter(named(&snapshot.query.topics));
        let mut unseen = Vec::new();
        if topics.is_empty() {
            for name in named(&snapshot.query.groups) {
                let group = analysis.group(name);
                let subscribed = group
                    .iter()
                    .flat_map(|it| it.group.subscribed_topics())
                    .map(|&id| snapshot.topic(id).name.as_str());
                topics.extend(
                    subscribed
                        .chain(group.iter().flat_map(|it| it.topic_names()))
                        .filter(|&it| it != EVERY_NAME),
                );
                let shows_all = group.is_some_and(|it| {
                    !it.summary().lacks_rows()
                        && it.coverage() != crate::analysis::Coverage::Unverified
                });
                unseen.extend((!shows_all).then_some(name));
            }
        }
        let resources = named(&snapshot.query.groups).map(|name| (ResourceType::Group, name));
        let resources = resources.chain(topics.into_iter().map(|name| (ResourceType::Topic, name)));
        let needed = resources.flat_map(|(resource_type, name)| {
            purpose.operations(resource_type).iter().map(move |&operation| Right {
                resource_type,
                name,
                operation,
            })
        });
        let is_reached = snapshot.cluster.is_some();
        let rights = Vec::from_iter(needed.filter(|_| is_reached).map(|right| judge.judge(right)));

        let is_kept = |it: &&Finding| it.step < Step::Coordinator || it.code == Code::TimedOut;
        let mut findings = Vec::from_iter(others.iter().filter(is_kept).cloned());
        findings.extend(judge.findings(&rights));
        if is_reached && !unseen.is_empty() {
            let summary = format!(
                "the topics of group {} are not all known, so the rights on them cannot be judged",
                unseen.join(", ")
            );
            let why = "a group shows its topics only if it exists, and if this login may describe it and them";
            findings.push(
                Finding::new(Code::RightUnknown, summary)
                    .about_groups(&unseen)
                    .with_evidence(why)
                    .with_evidence_all(
                        snapshot
                            .visibility
                            .hiding_acl
                            .ok()
                            .into_iter()
                            .flatten()
                            .map(|(acl, _)| format!("an ACL hides a topic from it: {acl}")),
                    )
                    .fix("Name the topics with -t"),
            );
        }
        let remark = |summary: &str, fix| {
            Finding::new(Code::RightUnknown, summary).with_severity(Severity::Note).fix(fix)
        };
        if is_reached && purpose == Purpose::Consume && snapshot.query.groups.is_empty() {
            findings.push(remark(
                "no group was judged, and a consumer needs Read on its group too",
                "Name it with -g",
            ));
        }
        let is_by_wildcard =
            rights.iter().any(|it| it.right.name == EVERY_NAME && it.held == Held::Yes)
                || snapshot.visibility.topics == Some(Ok(()));
        if is_by_wildcard
            && snapshot.acls.failure().is_some_and(|id| snapshot.failures[id].is_denial())
        {
            let summary = "the name * is allowed, but a deny ACL on one name cannot be seen without Describe on the cluster";
            findings.push(remark(summary, "Name the groups and topics with -g and -t"));
        }
        let is_short = !is_reached || !unseen.is_empty();
        Self {
            principal: grantee(analysis).name,
            host,
            purpose,
            rights,
            is_short,
            findings: super::ranked(findings),
        }
    }

    pub fn held(&self) -> Held {
        let worst =
            self.rights.iter().map(|it| it.held).chain(self.is_short.then_some(Held::Unknown));
        worst.max().unwrap_or(Held::Unknown)
    }

    /// The topics that a purpose needs whatever the groups read.
    pub fn own_topic(purpose: Purpose) -> Option<&'static str> {
        (purpose == Purpose::Commits).then_some(OFFSETS_TOPIC)
    }
}

/// Where the ACLs were read, a finding about a denial names the one that decides.
pub(super) fn explain_denial(analysis: &Analysis, finding: &mut Finding) {
    let (groups, topics, operation) = match finding.code {
        _ if !analysis.snapshot.acls.is_ok() => return,
        Code::GroupDenied => (finding.groups(), &[][..], Operation::Describe),
        Code::TopicDenied => (&[][..], finding.topics(), Operation::Describe),
        Code::ClientRightsMissing => (finding.groups(), finding.topics(), Operation::Read),
        _ => return,
    };
    const MOST_JUDGED: usize = 100;
    let resources = groups
        .iter()
        .map(|it| (ResourceType::Group, it))
        .chain(topics.iter().map(|it| (ResourceType::Topic, it)));
    let resources = Vec::from_iter(
        resources.take(MOST_JUDGED).map(|(resource_type, name)| (resource_type, name.clone())),
    );
    let judge = Judge::of_own_login(analysis);
    let rights = Vec::from_iter(resources.iter().map(|(resource_type, name)| {
        judge.judge(Right { resource_type: *resource_type, name, operation })
    }));
    let rights = Vec::from_iter(
        rights.into_iter().filter(|it| it.held == Held::No && it.decision.is_some()),
    );
    if rights.is_empty() {
        return;
    }
    let explained = std::mem::replace(finding, Finding::new(finding.code, ""));
    *finding = explained.with_evidence_all(rights.iter().flat_map(Judgement::evidence));
    finding.fixes.retain(|fix| fix.text != deny_rule_hint(analysis));
    if rights.len() == resources.len()
        && rights.len() < MOST_JUDGED
        && !rights.iter().any(|it| judge.needs_grant(it))
    {
        finding.fixes.retain(|fix| !fix.text.starts_with("Allow "));
    }
    finding.fixes.splice(..0, judge.removals(&rights));
}
