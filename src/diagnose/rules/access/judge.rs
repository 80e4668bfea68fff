//! Whether one right is held, by the ACLs and by what the broker says of our own login.

use std::net::IpAddr;

use super::super::principal::{grantee, principal};
use crate::analysis::Analysis;
use crate::analysis::acls::{Decision, Requester, Right, decide, limited_to_hosts, near_misses};
use crate::findings::{Code, Finding, Severity};
use crate::model::{
    Acl, AclList, BrokerSetting, EVERY_NAME, ErrorCode, FailureId, Operation, ResourceType,
};

const OWN_AUTHORIZERS: [&str; 3] =
    [".StandardAuthorizer", ".AclAuthorizer", ".SimpleAclAuthorizer"];

/// The worst sorts last.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Held {
    Yes,
    Unknown,
    No,
}

impl Held {
    fn of(is_held: bool) -> Self {
        if is_held { Self::Yes } else { Self::No }
    }

    pub fn known(self) -> Option<bool> {
        (self != Self::Unknown).then_some(self == Self::Yes)
    }
}

pub(crate) struct Judgement<'a> {
    pub right: Right<'a>,
    pub held: Held,
    pub why: String,
    /// Whether the broker said so itself.
    pub is_from_broker: bool,
    /// `None` if the ACLs could not be read, or do not apply.
    pub decision: Option<Decision<'a>>,
    pub near_misses: Vec<(&'a Acl, &'static str)>,
    /// For a right on every topic, the ACL that closes some.
    pub hidden_by: Option<&'a Acl>,
    disagrees: bool,
}

impl Judgement<'_> {
    pub(super) fn evidence(&self) -> Vec<String> {
        let near = self.near_misses.iter().map(|(acl, why)| format!("a near miss: {acl}; {why}"));
        [format!("{}: {}", self.right, self.why)].into_iter().chain(near).collect()
    }
}

pub(super) struct Judge<'a> {
    pub analysis: &'a Analysis,
    pub principal: String,
    pub host: Option<IpAddr>,
    /// Whether the broker's answers to us are about this principal and host.
    pub is_own: bool,
    pub list: Option<&'a AclList>,
}

impl<'a> Judge<'a> {
    pub fn new(analysis: &'a Analysis, host: Option<IpAddr>) -> Self {
        let (principal, own) = (grantee(analysis).name, Self::of_own_login(analysis));
        // A login that shows no name gives no sign that --principal names it.
        let is_own = host.is_none()
            && principal == own.principal
            && (analysis.options.principal.is_none()
                || super::super::principal::shows_name(analysis));
        if is_own {
            own
        } else {
            Self { principal, host, is_own, list: analysis.snapshot.acls.ok(), ..own }
        }
    }

    pub fn of_own_login(analysis: &'a Analysis) -> Self {
        let (snapshot, who) = (&analysis.snapshot, principal(analysis));
        let list = snapshot.acls.ok().filter(|_| !snapshot.client.aws_iam && who.is_known());
        Self { analysis, principal: who.name, host: None, is_own: true, list }
    }

    fn requester(&self) -> Requester<'_> {
        Requester { principal: &self.principal, host: self.host }
    }

    pub fn judge(&self, right: Right<'a>) -> Judgement<'a> {
        let mut decision = self.list.map(|list| decide(&list.acls, self.requester(), right));
        let (by_acls, why) = match (self.list, &decision) {
            (Some(list), Some(decision)) => self.by_acls(list, decision, right),
            _ => self.without_acls(),
        };
        let mut by_broker = self.by_broker(right).filter(|_| self.is_own);
        let (mut by_acls, mut why, mut hidden_by) = (by_acls, why, None);
        // The broker was asked about the name `*`, which an ACL on another name does not touch.
        if let Some(decision) =
            decision.as_ref().filter(|_| right.name == EVERY_NAME && by_broker == Some(true))
        {
            let tried = self.analysis.snapshot.visibility.hiding_acl.ok();
            let is_tried = (right.resource_type, right.operation)
                == (ResourceType::Topic, Operation::Describe);
            // With an ACL on `*` and none of ours, only a super user gets in.
            let is_super = decision.allow.is_none()
                && self.list.is_some_and(|list| {
                    list.acls.iter().any(|acl| {
                        acl.resource_type == right.resource_type && acl.is_for_every_name()
                    })
                });
            match tried.filter(|_| is_tried) {
                Some(Some((acl, _))) => {
                    (by_broker, by_acls, hidden_by) = (Some(false), Held::No, Some(acl));
                    why =
                        format!("the broker refuses {}, because of an ACL: {acl}", acl.resources());
                }
                Some(None) => {}
                None if is_super || decision.guard.is_none() && decision.denies.is_empty() => {}
                None if decision.allow.is_some() => {
                    by_broker = by_broker.filter(|_| by_acls == Held::Yes)
                }
                None => {
                    (by_broker, by_acls) = (None, Held::Unknown);
                    why = format!(
                        "the broker allows the name *, but unless this is a super user, some names are closed: {why}"
                    );
                }
            }
        }
        // The broker knows our address, so its refusal shows that a deny for some hosts applies.
        if let (Some(false), Some(decision), Some(list)) = (by_broker, &mut decision, self.list) {
            let by_host = limited_to_hosts(&list.acls, &self.principal, right)
                .into_iter()
                .filter(|acl| !acl.allows);
            decision
                .denies
                .extend(by_host.filter(|_| decision.allow.is_some()).collect::<Vec<_>>());
        }
        let disagrees = by_broker.zip(by_acls.known()).is_some_and(|(broker, acls)| broker != acls);
        let (held, why) = match by_broker {
            None => (by_acls, why),
            Some(is_held) => {
                let says = if is_held { "the broker allows it" } else { "the broker refuses it" };
                let why = match (disagrees, by_acls) {
                    (true, _) => format!("{says}, although {why}"),
                    _ if decision.is_none() => says.into(),
                    (_, Held::Unknown) => format!("{says}; {why}"),
                    _ => why,
                };
                (Held::of(is_held), why)
            }
        };
        let near = self
            .list
            .filter(|_| held != Held::Yes)
            .map(|list| near_misses(&list.acls, self.requester(), right));
        let near_misses = near
            .filter(|_| decision.as_ref().is_some_and(|it| it.allow.is_none()))
            .unwrap_or_default();
        Judgement {
            right,
            held,
            why,
            is_from_broker: by_broker.is_some(),
            decision,
            near_misses,
            hidden_by,
            disagrees,
        }
    }

    fn by_acls(&self, list: &AclList, decision: &Decision<'_>, right: Right<'_>) -> (Held, String) {
        let settings = list.authorizer.as_ref();
        if let Some(BrokerSetting::Is(users)) = settings.map(|it| &it.super_users)
            && users.split(';').any(|user| user.trim() == self.principal)
        {
            return (Held::Yes, "it is a super user".into());
        }
        let allows_everyone = settings.and_then(|it| match &it.allows_everyone {
            BrokerSetting::Unset => Some(false),
            BrokerSetting::Hidden => None,
            BrokerSetting::Is(value) => Some(value.trim().eq_ignore_ascii_case("true")),
        });
        let is_allowed = decision.is_allowed(allows_everyone == Some(true));
        let differs = |acl: &&Acl| {
            let from_there = Requester { host: acl.sample_host(), ..self.requester() };
            self.host.is_none()
                && decide(&list.acls, from_there, right).is_allowed(allows_everyone == Some(true))
                    != is_allowed
        };
        if let Some(acl) =
            limited_to_hosts(&list.acls, &self.principal, right).into_iter().find(differs)
        {
            return (Held::Unknown, format!("it depends on the client's address: {acl}"));
        }
        let (held, why) = match (decision.denies.as_slice(), decision.allow, allows_everyone) {
            ([], Some(acl), _) => (Held::Yes, format!("an ACL allows it: {acl}")),
            ([], None, Some(true)) if decision.guard.is_none() => (Held::Yes, "it has no ACL, and allow.everyone.if.no.acl.found is true".into()),
            ([], None, None) if decision.guard.is_none() => {
                (Held::Unknown, "nobody has an ACL on it, so allow.everyone.if.no.acl.found decides, and that cannot be read".into())
            }
            ([], None, Some(false)) => (Held::No, "no ACL allows it".into()),
            ([], None, _) => {
                let guard = decision.guard.map(|acl| format!(", and allow.everyone.if.no.acl.found cannot, since it has an ACL: {acl}"));
                (Held::No, format!("no ACL allows it{}", guard.unwrap_or_default()))
            }
            (denies, ..) => (Held::No, format!("an ACL denies it: {}", Vec::from_iter(denies.iter().map(ToString::to_string)).join("; "))),
        };
        match settings.map(|it| &it.class) {
            Some(BrokerSetting::Is(class))
                if !OWN_AUTHORIZERS.iter().any(|own| class.ends_with(own)) =>
            {
                (
                    Held::Unknown,
                    format!("{why}, but the authorizer {class} may have roles or rules of its own"),
                )
            }
            _ => (held, why),
        }
    }

    fn without_acls(&self) -> (Held, String) {
        let snapshot = &self.analysis.snapshot;
        match snapshot.acls.failure().map(|id| &snapshot.failures[id]) {
            _ if snapshot.client.aws_iam && self.is_own => {
                (Held::Unknown, "an IAM policy decides, and the broker does not say".into())
            }
            Some(failure)
                if failure.code() == Some(ErrorCode::SECURITY_DISABLED)
                    && !snapshot.client.aws_iam =>
            {
                (Held::Yes, "the cluster has no authorizer".into())
            }
            Some(failure) if failure.is_denial() => {
                (Held::Unknown, "the ACLs cannot be read without Describe on the cluster".into())
            }
            Some(failure) => (Held::Unknown, format!("the ACLs cannot be read: {failure}")),
            None => {
                (Held::Unknown, "the login does not show its principal; give --principal".into())
            }
        }
    }

    /// What the broker's replies show of our own rights.
    fn by_broker(&self, Right { resource_type, name, operation }: Right<'_>) -> Option<bool> {
        let snapshot = &self.analysis.snapshot;
        let (failure, operations): (Option<FailureId>, _) = match resource_type {
            ResourceType::Topic => snapshot
                .topic_named(name)
                .map(|it| (it.partition_count.err(), it.authorized_operations))?,
            ResourceType::Group => {
                let existing = self
                    .analysis
                    .group(name)
                    .map(|it| (it.group.commits.failure(), it.group.authorized_operations));
                let missing = snapshot
                    .missing_groups
                    .iter()
                    .find(|it| it.name == name && !snapshot.visibility.offsets_topic_absent);
                existing.or(missing.map(|it| (None, it.authorized_operations)))?
            }
        };
        match (failure.map(|id| &snapshot.failures[id]), operation) {
            (Some(failure), Operation::Describe) if failure.is_denial() => Some(false),
            // Read would imply Describe, unless a deny took that away alone, which only the ACLs show.
            (Some(failure), Operation::Read) if failure.is_denial() && self.list.is_none() => {
                Some(false)
            }
            (Some(failure), Operation::Describe) => failure.is_missing_topic().then_some(true),
            (None, Operation::Describe) => Some(true),
            _ => operations.map(|bits| operation.is_among(bits)),
        }
    }

    pub fn findings(&self, rights: &[Judgement<'a>]) -> Vec<Finding> {
        let who = &self.principal;
        let finding = |code, those: &[&Judgement], summary: &dyn Fn(String) -> String| {
            let names = |kind| {
                those
                    .iter()
                    .filter(move |it| it.right.resource_type == kind)
                    .map(|it| it.right.name)
            };
            let rights = Vec::from_iter(those.iter().map(|it| it.right.to_string())).join(", ");
            let mut finding = Finding::new(code, summary(rights))
                .about_groups(names(ResourceType::Group))
                .about_topics(names(ResourceType::Topic));
            for line in those.iter().flat_map(|it| it.evidence()) {
                finding.evidence.extend(Some(line).filter(|line| !finding.evidence.contains(line)));
            }
            (!those.is_empty()).then_some(finding)
        };
        let with = |held| Vec::from_iter(rights.iter().filter(|it| it.held == held));
        let (missing, unknown) = (with(Held::No), with(Held::Unknown));
        let odd = Vec::from_iter(rights.iter().filter(|it| it.disagrees));

        let unseen = self.unseen().filter(|_| missing.iter().any(|it| !it.is_from_broker));
        let missing =
            finding(Code::RightMissing, &missing, &|rights| format!("{who} lacks {rights}")).map(
                |finding| {
                    finding
                        .suspected_if(unseen.is_some())
                        .with_evidence_all(unseen)
                        .fix_all(self.fixes(&missing))
                },
            );
        let unknown = finding(Code::RightUnknown, &unknown, &|rights| {
            format!("whether {who} has {rights} cannot be told")
        })
        .map(|finding| finding.fix_all(self.ways_to_tell(&unknown)));
        let is_only_generous = odd.iter().all(|it| it.held == Held::Yes);
        let odd = finding(Code::AclsDisagree, &odd, &|rights| {
            format!("the broker and the ACLs disagree on whether {who} has {rights}")
        });
        let odd = odd.map(|it| {
            it.with_severity(if is_only_generous { Severity::Note } else { Severity::Warning })
                .usual_fix()
        });
        [missing, unknown, odd].into_iter().flatten().collect()
    }

    /// What could overrule the ACLs, and cannot be seen.
    fn unseen(&self) -> Option<&'static str> {
        match self.list?.authorizer.as_ref().map(|it| &it.super_users) {
            None => Some(
                "this goes by the ACLs alone. The broker does not show super users, mapping rules or roles; to be sure, run this with that login",
            ),
            Some(BrokerSetting::Hidden) => {
                Some("a super user needs no ACL, and the broker does not show who those are")
            }
            Some(_) => None,
        }
    }
}
