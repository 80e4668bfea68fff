//! The least change that gives the missing rights: the denies to remove, and then the grants.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::json;

use super::super::grants::{Grant, deny_rule_hint, style};
use super::super::kafka_tools::Command;
use super::judge::{Judge, Judgement};
use crate::analysis::acls::{Right, as_java_writes};
use crate::analysis::{Analysis, FixStyle};
use crate::findings::Fix;
use crate::model::{Acl, Operation, ResourceType};

impl Judge<'_> {
    pub(super) fn fixes(&self, missing: &[&Judgement<'_>]) -> Vec<Fix> {
        let mut fixes = self.removals(missing.iter().copied());
        let locked = missing.iter().filter_map(|it| it.hidden_by).filter(|acl| acl.allows);
        fixes.extend(locked.map(|acl| Grant::beside(acl).fix(self.analysis)));
        // Once the last ACL is gone, allow.everyone.if.no.acl.found may let us in, and a grant would lock the others out.
        let may_be_enough = |it: &&Judgement<'_>| {
            it.decision.as_ref().is_some_and(|it| it.guard.is_none() && !it.denies.is_empty())
        };
        let condition =
            if missing.iter().any(may_be_enough) { "Only if it is still refused: " } else { "" };
        fixes.extend(
            self.grants(missing)
                .into_iter()
                .map(|fix| Fix { text: format!("{condition}{}", fix.text), ..fix }),
        );
        fixes.extend(self.list.is_none().then(|| deny_rule_hint(self.analysis).into()));
        fixes
    }

    pub(super) fn removals<'j>(
        &self,
        missing: impl IntoIterator<Item = &'j Judgement<'j>>,
    ) -> Vec<Fix> {
        let decisions = missing.into_iter().filter_map(|it| it.decision.as_ref());
        let denies = BTreeSet::from_iter(decisions.flat_map(|it| it.denies.iter().copied()));
        let all = self.list.map_or(&[][..], |list| &list.acls);
        denies.into_iter().map(|deny| remove_deny(self.analysis, deny, all)).collect()
    }

    /// Even once the denies are gone. Where the broker refuses what an ACL allows, it knows us by another name.
    pub(super) fn needs_grant(&self, judgement: &Judgement<'_>) -> bool {
        judgement.hidden_by.is_none()
            && judgement.decision.as_ref().is_none_or(|it| it.allow.is_none())
    }

    fn grants(&self, missing: &[&Judgement<'_>]) -> Vec<Fix> {
        let needed = BTreeSet::from_iter(
            missing.iter().filter(|it| self.needs_grant(it)).map(|it| it.right),
        );
        let is_implied = |it: &Right<'_>| {
            it.operation == Operation::Describe
                && needed.contains(&Right { operation: Operation::Read, ..*it })
        };
        let mut by_operation = BTreeMap::<_, Vec<_>>::new();
        needed
            .iter()
            .filter(|it| !is_implied(it))
            .for_each(|it| by_operation.entry(it.operation).or_default().push(it));
        let fix = |(operation, rights): (Operation, Vec<&Right<'_>>)| {
            let names = |kind| {
                Vec::from_iter(
                    rights.iter().filter(|it| it.resource_type == kind).map(|it| it.name),
                )
            };
            let grant = Grant::of(operation)
                .on_groups(names(ResourceType::Group))
                .on_topics(names(ResourceType::Topic));
            let text = format!(
                "Allow {} {}",
                self.principal,
                Vec::from_iter(rights.iter().map(ToString::to_string)).join(", ")
            );
            Grant { host: self.host.map(as_java_writes), ..grant }.fix_saying(self.analysis, text)
        };
        by_operation.into_iter().map(fix).collect()
    }

    pub(super) fn ways_to_tell(&self, unknown: &[&Judgement<'_>]) -> Vec<Fix> {
        let own = match self.is_own {
            true => "Name groups and topics that exist. The broker answers only for those",
            false => {
                "Run this with that principal's own credentials, so that the broker answers for it"
            }
        };
        if self.list.is_none() {
            return vec!["Log in as a user who has Describe on the cluster, and name this one with --principal".into(), own.into()];
        }
        let by_host = unknown.iter().any(|it| it.why.contains("client's address"));
        let by_host = by_host
            .then(|| "Give --host, with the client's IP address as the brokers see it".into());
        by_host.into_iter().chain([own.into()]).chain(self.grants(unknown)).collect()
    }
}

/// `all` are the cluster's ACLs, as far as they were read.
pub(in crate::diagnose::rules) fn remove_deny(analysis: &Analysis, deny: &Acl, all: &[Acl]) -> Fix {
    let text = format!("Remove the ACL: {deny}. {}", what_opens(deny, all));
    let pattern = if deny.is_prefix { "prefixed" } else { "literal" };
    if style(analysis) == FixStyle::Strimzi && deny.principal != "User:*" {
        let Acl { resource_type, name, operation, host, .. } = deny;
        let pattern = if deny.is_prefix { "prefix" } else { "literal" };
        let snippet = vec![
            format!(
                "- resource: {{type: {resource_type}, name: {}, patternType: {pattern}}}",
                json!(name)
            ),
            format!("  operations: [{operation}]"),
            format!("  host: {}", json!(host)),
            "  type: deny".into(),
        ];
        return Fix {
            snippet,
            ..format!("{text} It is this rule in spec.authorization.acls of the KafkaUser").into()
        };
    }
    if deny.name.trim() != deny.name {
        return format!(
            "{text} Use the Admin API, as kafka-acls.sh would trim the spaces around its name"
        )
        .into();
    }
    Command::new("kafka-acls.sh", &analysis.snapshot)
        .flag("--remove")
        .option("--deny-principal", &deny.principal)
        .option("--deny-host", &deny.host)
        .option("--operation", &deny.operation.to_string())
        .option(&format!("--{}", deny.resource_type), &deny.name)
        .option("--resource-pattern-type", pattern)
        .flag("--force")
        .fix(text.trim_end_matches('.'))
}

fn what_opens(deny: &Acl, all: &[Acl]) -> String {
    let reaches = |wide: &Acl, other: &Acl| {
        wide.is_for_every_name()
            || wide.name == other.name
            || wide.is_prefix && other.name.starts_with(&wide.name)
    };
    let overlaps = |acl: &&Acl| {
        acl.resource_type == deny.resource_type && (reaches(acl, deny) || reaches(deny, acl))
    };
    let is_held_back = |acl: &&Acl| {
        let is_same_user = acl.principal == deny.principal
            || acl.principal == "User:*"
            || deny.principal == "User:*";
        acl.allows
            && is_same_user
            && acl.operation != Operation::Other
            && (deny.operation == Operation::All || acl.has(deny.operation))
    };
    let freed =
        Vec::from_iter(all.iter().filter(overlaps).filter(is_held_back).map(ToString::to_string));
    let who = if deny.principal == "User:*" { "every user" } else { &deny.principal };
    let what = if deny.operation == Operation::All {
        "every operation".into()
    } else {
        deny.operation.to_string()
    };
    let mut text = format!("That lifts the deny for {who}, for {what}, on {}.", deny.resources());
    if !freed.is_empty() {
        text += &format!(" These then apply there: {}.", freed.join("; "));
    }
    if !all.is_empty() && all.iter().filter(overlaps).count() == 1 {
        text += " It is the last ACL there, so allow.everyone.if.no.acl.found=true would let everyone in.";
    }
    text
}
