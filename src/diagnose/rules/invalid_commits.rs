//! Commits that are missing or out of range, and what the consumer will do about it.

use std::collections::BTreeMap;
use std::fmt::{self, Display};

use super::kafka_tools::Command;
use super::wording::partition_of;
use crate::analysis::{Analysis, GroupReport, PartitionReport, Status};
use crate::findings::{Code, Finding, Fix, sole};
use crate::model::{GroupType, Topic, counted, listed, named};

const STOP_FIRST: &str = "Stop the consumers first: a running Storm or Flink job looks Empty, and overwrites the reset. When the plan looks right, change --dry-run to --execute";

pub(super) fn findings<'a>(
    analysis: &'a Analysis,
    group: Option<GroupReport<'a>>,
    rows: impl IntoIterator<Item = PartitionReport<'a>>,
) -> Vec<Finding> {
    let mut statuses: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for row in rows.into_iter().filter(|row| row.status != Status::Ok && row.status.is_answer()) {
        let may_be_markers = group.is_some_and(|group| group.may_have_lost_only_markers(&row));
        statuses.entry((row.status, row.is_unread, may_be_markers)).or_default().push(row);
    }
    let finding = |(kind, mut rows): (_, Vec<PartitionReport<'a>>)| {
        let (status, is_unread, may_be_markers): (Status, bool, bool) = kind;
        // Of two offsets given for one partition only one can be the consumer's, so they do not add up.
        rows.sort_by_key(|row| (row.topic, row.partition));
        rows.dedup_by_key(|row| (row.topic, row.partition));
        // An empty partition keeps nothing waiting, and may simply have had no record yet.
        rows.retain(|row| !(is_unread && row.retained == Some(0)));
        let commits = InvalidCommits { analysis, group, rows };
        let finding = match status {
            Status::BeforeLogStart if commits.sum(|row| row.lost) == 0 => commits.stale_start()?,
            Status::BeforeLogStart if may_be_markers => commits.marker_deleted()?,
            Status::BeforeLogStart => commits.before_log_start(),
            Status::BeyondLogEnd => commits.beyond_log_end(),
            Status::NoCommit if is_unread => commits.unread()?,
            Status::NoCommit => commits.no_commit(),
            _ => return None,
        };
        let finding = if commits.is_external() { for_external_job(finding) } else { finding };
        let finding = finding.about_groups(group.map(|group| group.name()));
        Some(finding.about_topics(commits.topic_names()))
    };
    statuses.into_iter().filter_map(finding).collect()
}

/// Kafka's tools cannot move such a job's offsets, and `auto.offset.reset` does not apply to it.
fn for_external_job(mut finding: Finding) -> Finding {
    let first = match finding.code {
        Code::CommitBeforeLogStart => {
            "Move the job's offsets to the log start. Spark stops here, unless failOnDataLoss is false. MirrorMaker goes on by itself"
        }
        Code::CommitBeyondLogEnd => {
            "Check that the offsets are from this cluster: MirrorMaker's are those of its source. If they are, the job must start from new offsets"
        }
        Code::PartitionUnread => {
            "Check that the job runs, and finds new partitions. Its offsets name a partition only once it has stored one there"
        }
        _ => "Check that the job reads there, and stores its offsets",
    };
    finding
        .evidence
        .retain(|line| !line.contains("auto.offset.reset") && !line.contains("no members"));
    finding.fixes.retain(|fix| fix.text.contains("retention.ms") || fix.text.contains("--ignore"));
    finding.fixes.insert(0, first.into());
    finding
}

/// Partitions in which a consumer has no valid place to resume.
struct InvalidCommits<'a> {
    analysis: &'a Analysis,
    /// `None` for offsets that the user gave.
    group: Option<GroupReport<'a>>,
    /// By topic and number.
    rows: Vec<PartitionReport<'a>>,
}

impl<'a> InvalidCommits<'a> {
    fn before_log_start(&self) -> Finding {
        let lost = self.sum(|row| row.loss.most());
        let kept = counted(self.sum(PartitionReport::log_size), "offset");
        let (was, them) = if lost == 1 { ("was", "it") } else { ("were", "them") };
        let deleted = format!("{} of {} {was} deleted", counted(lost, "offset"), self.partitions());
        let expires = !self.topics().all(keeps_everything);
        let retention = if expires {
            "retention deleted them before the consumer got there"
        } else {
            "retention was shorter then"
        };
        let retain_more = "To keep it from happening again, raise the topic's retention.ms or retention.bytes, or consume faster";
        let finding = match self.group {
            Some(group) if group.group_type() == Some(GroupType::Share) => {
                self.share_group_overtaken(group, &deleted)
            }
            group => {
                let reader =
                    group.map_or("the consumer".into(), |it| format!("group {}", it.name()));
                let summary = format!("{deleted} before {reader} committed {them}");
                Finding::new(Code::CommitBeforeLogStart, summary)
                    .with_evidence_all(self.numbers())
                    .with_evidence(self.reading_ahead())
                    .with_evidence_all(self.next_steps([
                        format!("resumes at the log start and reads the {kept} retained"),
                        format!("jumps to the log end, and skips the {kept} retained as well"),
                        "stops with OffsetOutOfRangeException".into(),
                    ]))
                    .fix(self.reset_to_earliest("Resume at the oldest retained record"))
            }
        };
        finding
            .with_evidence_all(self.retention())
            .with_evidence(format!("likely causes: {retention}; records were deleted by hand; the offset was reset, or mirrored from another cluster"))
            .fix_if(expires, retain_more)
    }

    fn marker_deleted(&self) -> Option<Finding> {
        let (name, deleted) = (self.group?.name(), counted(self.sum(|row| row.lost), "offset"));
        let summary = format!(
            "the commit of group {name} is {deleted} before the start of {}, which may be only transaction markers",
            self.partitions()
        );
        let finding = Finding::new(Code::MarkerDeleted, summary)
            .suspected()
            .with_evidence_all(self.numbers())
            .with_evidence("a consumer that has read everything often commits just before the last marker, and retention deletes that too")
            .with_evidence("a consumer that starts from this commit follows auto.offset.reset. With latest, it skips what was written while it was down");
        Some(finding.usual_fix())
    }

    /// Kafka knows only the commit, so the loss is an upper bound.
    fn reading_ahead(&self) -> &'static str {
        match self.rows.iter().any(|row| row.spout().is_some()) {
            true => {
                "the loss may be far smaller: a Storm spout reads on while one failed tuple holds its commit back. Its log names the offsets that failed"
            }
            false => {
                "that is the most that was lost: a consumer may have processed some of them without committing"
            }
        }
    }

    fn share_group_overtaken(&self, group: GroupReport<'_>, deleted: &str) -> Finding {
        let least = self.sum(|row| row.lost);
        let is_exact = self.rows.iter().all(|row| row.loss.is_exact());
        let (name, bound) = (group.name(), if is_exact { "" } else { "up to " });
        let summary = format!("{bound}{deleted} before share group {name} acknowledged them");
        Finding::new(Code::CommitBeforeLogStart, summary)
            .with_evidence_all(self.numbers())
            .with_evidence_if(!is_exact, format!("at least {least} were lost. The broker does not say which records past the start offset are done"))
            .with_evidence("the broker's own lag, which Kafka's tool shows, still counts the deleted records")
            .fix("Start a consumer: the group moves on to the log start by itself. Replay the lost records from their source if they matter")
    }

    /// For a share group whose lag fits in what is retained, so perhaps nothing was lost.
    fn stale_start(&self) -> Option<Finding> {
        let (name, partitions) = (self.group?.name(), self.partitions());
        let most = counted(self.sum(|row| row.loss.most()), "offset");
        let summary = format!(
            "the lag of share group {name} on {partitions} may count up to {most} that were deleted"
        );
        let finding = Finding::new(Code::ShareStartStale, summary)
            .with_evidence_all(self.numbers())
            .with_evidence("the broker stores the start offset lazily, and does not say which records past it are done. Most often those are the deleted ones, and nothing was lost");
        Some(finding.usual_fix())
    }

    fn beyond_log_end(&self) -> Finding {
        let ahead = counted(self.sum(|row| Some(row.committed?.abs_diff(row.log_end?))), "offset");
        let kept = counted(self.sum(PartitionReport::log_size), "offset");
        let whose = self.group.map_or("the given offset".into(), |group| {
            format!("the commit of group {}", group.name())
        });
        Finding::new(Code::CommitBeyondLogEnd, format!("{whose} is {ahead} past the end of {}", self.partitions()))
            .with_evidence_all(self.numbers())
            .with_evidence("likely causes: the topic was created again; the offset was mirrored from another cluster, or set by hand; an unclean leader election truncated the log")
            .with_evidence_all(self.next_steps([
                format!("goes back to the log start and reads {kept}, perhaps for the second time"),
                format!("resumes at the log end, and skips any of the {kept} retained that it has not read"),
                "stops with OffsetOutOfRangeException".into(),
            ]))
            .with_evidence(format!("if the log grows past the commit before the consumer starts, it skips {ahead} with no error"))
            .fix(self.reset_to_earliest("Read everything that is retained"))
            .fix(self.reset("Or read only what arrives from now on", "latest"))
    }

    /// `None` if there are no such rows.
    fn unread(&self) -> Option<Finding> {
        let group = self.group.filter(|_| !self.rows.is_empty())?;
        let (name, partitions) = (group.name(), self.partitions());
        let summary = match self.rows.iter().all(|row| row.retained.is_some()) {
            true => {
                let waiting = counted(self.sum(|row| row.retained), "offset");
                format!("nobody in group {name} reads the {waiting} on {partitions}")
            }
            false => format!("nobody in group {name} reads {partitions}, which may hold records"),
        };
        let finding = Finding::new(Code::PartitionUnread, summary)
            .with_evidence_all(self.numbers())
            .with_evidence("they have no commit and no owner, so the group's lag leaves them out. Kafka's own tool does not show them");
        let (members, restart) = match group.member_count() {
            Some(members @ 1..) => (
                format!("the group has {}, and assigned these partitions to none", counted(members, "member")),
                "If the topic has just grown, wait for metadata.max.age.ms (5 minutes by default). Otherwise restart a consumer, so that the group rebalances",
            ),
            _ => (
                "it has no members: a stopped group looks like this, and so does a Storm or Flink job that has not found the partitions".into(),
                "Start the consumers. If they are running, restart them, or turn on partition discovery (in Flink, partition.discovery.interval.ms)",
            ),
        };
        let start_early = "A consumer with auto.offset.reset=latest, the default, will skip those records when it finds them. To keep them, first commit the oldest offset for it";
        let finding = finding
            .with_evidence(members)
            .fix_if(
                self.group_type() != Some(GroupType::Share),
                self.reset_to_earliest(start_early),
            )
            .fix(restart)
            .fix(
                "If the group reads only some partitions by design, pass --ignore partition-unread",
            );
        Some(finding)
    }

    fn no_commit(&self) -> Finding {
        let kept = counted(self.sum(|row| row.retained), "offset");
        let name = self.group.map_or("", |group| group.name());
        let is_empty = self.rows.iter().all(|row| row.retained == Some(0));
        let effect =
            if is_empty { "where no record is waiting" } else { "so its lag there is unknown" };
        let summary = format!("group {name} has no commit on {}, {effect}", self.partitions());
        let finding = Finding::new(Code::NoCommit, summary).with_evidence_all(self.numbers());
        if self.group_type() == Some(GroupType::Share) {
            return finding.fix("The group gets a start offset when a member first fetches there, as its share.auto.offset.reset says");
        }
        if self.is_unsubscribed() {
            let topics = named("topic", Vec::from_iter(self.topic_names()));
            return finding
                .with_evidence(format!("none of its members subscribes to {topics}"))
                .fix("Check the names given with -g and -t: the group does not read there");
        }
        if is_empty {
            return finding.fix(
                "Some clients commit only after a first record. Look again once one has arrived",
            );
        }
        finding
            .with_evidence("it never committed there, or the commit expired (offsets.retention.minutes); the two look the same")
            .with_evidence_all(self.next_steps([
                format!("starts at the log start and reads the {kept} retained"),
                format!("starts at the log end and skips the {kept} retained"),
                "stops with NoOffsetForPartitionException".into(),
            ]))
            .fix("If the consumer is reading, check that it commits: enable.auto.commit, or its own calls to commit")
            .fix(self.reset_to_earliest("To have it start at the oldest retained record, commit that offset for it"))
    }

    /// Whether the members are known to read none of these topics, which are then here only because of `-t`.
    fn is_unsubscribed(&self) -> bool {
        let description = self.group.and_then(|group| group.group.description.ok());
        description.is_some_and(|description| {
            let mut read =
                description.topics.iter().map(|&id| &self.analysis.snapshot.topic(id).name);
            description.topics_are_known
                && !read.any(|name| self.rows.iter().any(|row| row.topic == name))
        })
    }

    fn sum(&self, part: impl Fn(&PartitionReport<'a>) -> Option<u64>) -> u128 {
        self.rows.iter().filter_map(part).map(u128::from).sum()
    }

    fn is_external(&self) -> bool {
        self.group_type() == Some(GroupType::External)
    }

    fn group_type(&self) -> Option<GroupType> {
        self.group?.group_type()
    }

    fn partitions(&self) -> String {
        listed(self.rows.iter().map(partition_of))
    }

    fn by_topic(&self) -> impl Iterator<Item = (&'a str, &[PartitionReport<'a>])> {
        let runs = self.rows.chunk_by(|a, b| a.topic == b.topic);
        runs.filter_map(|rows| Some((rows.first()?.topic, rows)))
    }

    fn topic_names(&self) -> impl Iterator<Item = &'a str> {
        self.by_topic().map(|(name, _)| name)
    }

    fn topics(&self) -> impl Iterator<Item = &'a Topic> {
        self.topic_names().filter_map(|name| self.analysis.snapshot.topic_named(name))
    }

    fn numbers(&self) -> impl Iterator<Item = impl Display> {
        let word = match self.group.map(|group| group.group_type()) {
            Some(Some(GroupType::Share)) => "start offset",
            Some(_) => "committed offset",
            None => "offset",
        };
        self.rows.iter().filter_map(move |row| {
            let (name, start, end) = (partition_of(row), row.log_start?, row.log_end?);
            Some(fmt::from_fn(move |f| {
                let commit = row.committed.map_or("no commit".into(), |at| format!("{word} {at}"));
                write!(f, "{name}: {commit}, log starts at {start} and ends at {end}")
            }))
        })
    }

    fn retention(&self) -> impl Iterator<Item = String> {
        self.topics().filter(|topic| !topic.configs.is_empty()).map(|topic| {
            let configs = topic.configs.iter().map(|(key, value)| format!("{key}={value}"));
            format!("{} has {}", topic.name, listed(configs))
        })
    }

    /// What the consumer does under earliest, latest and none, with the user's own case first.
    fn next_steps(&self, [earliest, latest, none]: [String; 3]) -> Vec<String> {
        let theirs =
            self.analysis.snapshot.client.auto_offset_reset.as_deref().map(|policy| match policy {
                // librdkafka's names for the same three.
                "smallest" | "beginning" => "earliest",
                "largest" | "end" => "latest",
                "error" => "none",
                policy => policy,
            });
        let is_streams = self.group_type() == Some(GroupType::Streams);
        let default = if is_streams { "earliest" } else { "latest" };
        let by_duration = theirs.and_then(|policy| policy.strip_prefix("by_duration:")).map(|age| {
            format!("with auto.offset.reset=by_duration:{} (your setting), the consumer goes to the first record that is no older than that", age.to_uppercase())
        });
        let mut cases = [("earliest", earliest), ("latest", latest), ("none", none)];
        cases.sort_by_key(|&(policy, _)| Some(policy) != theirs);
        let line = |(policy, effect): (&str, String)| {
            let remark = match theirs {
                Some(theirs) if theirs == policy => " (your setting)",
                None if policy == default => " (the default)",
                _ => "",
            };
            format!("with auto.offset.reset={policy}{remark}, the consumer {effect}")
        };
        by_duration.into_iter().chain(cases.map(line)).collect()
    }

    /// The group to reset. A given offset is taken for that of the one group that was named.
    fn owner(&self) -> Option<&'a str> {
        let query = &self.analysis.snapshot.query;
        let named = || sole(&query.groups).filter(|_| query.included.is_empty());
        self.group.map(|group| group.name()).or_else(|| named().map(String::as_str))
    }

    /// A finding's first reset, which carries the caution.
    fn reset_to_earliest(&self, purpose: &str) -> Fix {
        let blank = if self.owner().is_some() { "" } else { ", filling in the consumer's <group>" };
        self.reset(&format!("{purpose}{blank}. {STOP_FIRST}"), "earliest")
    }

    fn reset(&self, purpose: &str, target: &str) -> Fix {
        let topics = self.by_topic().map(|(topic, rows)| {
            let numbers: Vec<_> = rows.iter().map(|row| row.partition.to_string()).collect();
            format!("{topic}:{}", numbers.join(","))
        });
        Command::for_offsets(self.analysis, self.owner().unwrap_or("<group>"), topics)
            .flag("--reset-offsets")
            .flag(&format!("--to-{target}"))
            .flag("--dry-run")
            .fix(purpose)
    }
}

fn keeps_everything(topic: &Topic) -> bool {
    let config = |key| topic.configs.get(key).map(String::as_str);
    topic.configs.deletes() == Some(false)
        || [config("retention.ms"), config("retention.bytes")] == [Some("-1"); 2]
}
