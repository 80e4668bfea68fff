//! The smallest grant that fixes a denial, as a Kafka ACL, a Strimzi rule or an IAM statement.

use serde_json::json;

use super::kafka_tools::Command;
use super::principal::{Principal, grantee, principal};
use crate::analysis::release::is_before_2_1;
use crate::analysis::{Analysis, FixStyle};
use crate::findings::Fix;
use crate::model::{EVERY_NAME, Operation, Snapshot, listed, named};

const LOCK_OUT: &str = "Beware: under allow.everyone.if.no.acl.found=true, a resource's first ACL locks everyone else out of it";

/// The older script lacks `--bootstrap-server`, and the newer one the oldest version of CreateAcls.
const OLD_BROKERS: &str =
    "For brokers this old, take the script from any Kafka between 2.1 and 3.9";

pub(super) struct Grant<'a> {
    pub operation: Operation,
    pub groups: Vec<&'a str>,
    pub topics: Vec<&'a str>,
    pub cluster: bool,
    /// Only from this address.
    pub host: Option<String>,
    pub is_prefix: bool,
}

impl<'a> Grant<'a> {
    pub fn of(operation: Operation) -> Self {
        Self {
            operation,
            groups: Vec::new(),
            topics: Vec::new(),
            cluster: false,
            host: None,
            is_prefix: false,
        }
    }

    pub fn on_groups(self, groups: impl IntoIterator<Item = &'a str>) -> Self {
        Self { groups: groups.into_iter().collect(), ..self }
    }

    pub fn on_topics(self, topics: impl IntoIterator<Item = &'a str>) -> Self {
        Self { topics: topics.into_iter().collect(), ..self }
    }

    pub fn is_empty(&self) -> bool {
        !self.cluster && self.resources().next().is_none()
    }

    fn resources(&self) -> impl Iterator<Item = (&'static str, &'a str)> {
        let groups = self.groups.iter().map(|&name| ("group", name));
        groups.chain(self.topics.iter().map(|&name| ("topic", name)))
    }

    /// `groups a and b and every topic`.
    /// Describe on just the topics that another user's ACL has closed.
    pub fn beside(acl: &'a crate::model::Acl) -> Self {
        Self {
            is_prefix: acl.is_prefix,
            ..Self::of(Operation::Describe).on_topics([acl.name.as_str()])
        }
    }

    pub fn scope(&self) -> String {
        let of = |noun, names: &[&str]| match names {
            [] => None,
            [EVERY_NAME] => Some(format!("every {noun}")),
            [prefix] if self.is_prefix => Some(format!("every {noun} that starts with {prefix}")),
            names => Some(named(noun, names)),
        };
        let cluster = self.cluster.then(|| "the cluster".to_owned());
        let parts = [of("group", &self.groups), of("topic", &self.topics), cluster];
        listed(parts.into_iter().flatten())
    }

    pub fn fix(&self, analysis: &Analysis) -> Fix {
        let mut allow = format!("Allow {} on {}", self.operation, self.scope());
        let grantee = grantee(analysis).name;
        if grantee != principal(analysis).name {
            allow += &format!(
                " to {grantee} (which helps this login only if the broker knows it by that name)"
            );
        }
        self.fix_saying(analysis, allow)
    }

    pub fn fix_saying(&self, analysis: &Analysis, allow: String) -> Fix {
        match style(analysis) {
            FixStyle::KafkaAcls => self.acl_command(analysis, allow),
            FixStyle::Strimzi => Fix { snippet: self.strimzi_rules(), ..format!("{allow}: add these rules to spec.authorization.acls of the KafkaUser. {LOCK_OUT}").into() },
            FixStyle::MskIam => Fix { snippet: self.iam_statement(), ..format!("{allow}: add this statement to the IAM policy, filling in the <blanks>").into() },
        }
    }

    fn acl_command(&self, analysis: &Analysis, allow: String) -> Fix {
        // The tool would grant something else, and for `* ` everything.
        if self.resources().any(|(_, name)| name.trim_matches(|c| c <= ' ') != name) {
            return format!("{allow} through the Admin API, as kafka-acls.sh would trim the spaces around a name. {LOCK_OUT}").into();
        }
        let Principal { name, caveat } = grantee(analysis);
        let command = Command::new("kafka-acls.sh", &analysis.snapshot)
            .flag("--add")
            .option("--allow-principal", &name)
            .options("--allow-host", &self.host)
            .option("--operation", &self.operation.to_string())
            .options("--group", &self.groups)
            .options("--topic", &self.topics)
            .options("--resource-pattern-type", self.is_prefix.then_some("prefixed"));
        let command = if self.cluster { command.flag("--cluster") } else { command };
        let is_old = analysis.snapshot.offered_versions().into_values().any(is_before_2_1);
        let sentences = [Some(&*allow), caveat, is_old.then_some(OLD_BROKERS), Some(LOCK_OUT)];
        command.fix(Vec::from_iter(sentences.into_iter().flatten()).join(". "))
    }

    fn strimzi_rules(&self) -> Vec<String> {
        // A JSON string is a YAML string too, whatever the name holds.
        let named = self.resources().map(|(kind, name)| {
            let pattern = if self.is_prefix { "prefix" } else { "literal" };
            format!("{{type: {kind}, name: {}, patternType: {pattern}}}", json!(name))
        });
        let resources = named.chain(self.cluster.then(|| "{type: cluster}".to_owned()));
        let operations = format!("  operations: [{}]", self.operation);
        let host = self.host.as_ref().map(|host| format!("  host: {}", json!(host)));
        let rule =
            |it| [format!("- resource: {it}"), operations.clone()].into_iter().chain(host.clone());
        resources.flat_map(rule).collect()
    }

    fn iam_statement(&self) -> Vec<String> {
        let reads = self.operation == Operation::Read;
        let actions = [
            ("DescribeGroup", !self.groups.is_empty()),
            ("AlterGroup", !self.groups.is_empty() && reads),
            ("DescribeTopic", !self.topics.is_empty()),
            ("ReadData", !self.topics.is_empty() && reads),
            ("DescribeTopicDynamicConfiguration", self.operation == Operation::DescribeConfigs),
            ("DescribeCluster", self.cluster),
        ];
        let needed = actions.iter().filter(|(_, is_needed)| *is_needed);
        let actions = Vec::from_iter(needed.map(|(action, _)| format!("kafka-cluster:{action}")));
        let arn = |kind: &str| {
            format!("arn:aws:kafka:<region>:<account>:{kind}/<cluster name>/<cluster uuid>")
        };
        // A policy reads `*` and `?` within a name as wildcards, and `$` as the start of a variable.
        let escape = |c: char| if "*?$".contains(c) { format!("${{{c}}}") } else { c.to_string() };
        let resources = self.resources().map(|(kind, name)| match name {
            EVERY_NAME => format!("{}/*", arn(kind)),
            name => format!("{}/{}", arn(kind), String::from_iter(name.chars().map(escape))),
        });
        let resources: Vec<_> = resources.chain(self.cluster.then(|| arn("cluster"))).collect();
        let statement = json!({"Effect": "Allow", "Action": actions, "Resource": resources});
        format!("{statement:#}").lines().map(str::to_owned).collect()
    }
}

/// Any client can give its group this name, and in a grant it would mean every group.
pub(super) fn would_widen(snapshot: &Snapshot, group: &str) -> bool {
    group == EVERY_NAME && !snapshot.query.groups.contains(group)
}

pub(super) fn style(analysis: &Analysis) -> FixStyle {
    let by_login =
        if analysis.snapshot.client.aws_iam { FixStyle::MskIam } else { FixStyle::KafkaAcls };
    analysis.options.fix_style.unwrap_or(by_login)
}

pub(super) fn allow_read<'a>(
    analysis: &Analysis,
    topics: impl IntoIterator<Item = &'a str>,
) -> [Fix; 2] {
    [Grant::of(Operation::Read).on_topics(topics).fix(analysis), deny_rule_hint(analysis).into()]
}

/// What to look for where the grant is there and does not help.
pub(super) fn deny_rule_hint(analysis: &Analysis) -> &'static str {
    match style(analysis) {
        FixStyle::MskIam => {
            "If that is allowed already, look for a Deny in another policy, or a permissions boundary"
        }
        _ => {
            "If that is allowed already, look for a deny ACL, or an allow that is limited to another host. With Describe on the cluster, lagprobe access --principal NAME finds it"
        }
    }
}
