//! Groups, their members and their commits.

use std::collections::BTreeMap;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum GroupKind {
    Classic,
    Consumer,
    Share,
    Streams,
}

impl GroupKind {
    pub fn name(self) -> &'static str {
        match self {
            Self::Classic => "classic",
            Self::Consumer => "consumer",
            Self::Share => "share",
            Self::Streams => "streams",
        }
    }
}

pub struct Group {
    pub name: String,
    pub kind: GroupKind,
    pub protocol_type: String,
    /// Unless set, the state is `Stable` with members and `Empty` without.
    pub state: Option<String>,
    pub members: Vec<Member>,
    /// By topic and partition. For a share group these are start offsets.
    pub commits: BTreeMap<String, BTreeMap<i32, Commit>>,
    pub subtopologies: Vec<Subtopology>,
    /// KIP-848 groups: that of the group, and that of its target assignment.
    pub epochs: (i32, i32),
    /// Read when the group is added; afterwards use `Cluster::move_coordinator`.
    pub(super) pinned_to: Option<i32>,
    /// A former coordinator that has yet to forget the group.
    pub also_listed_by: Option<i32>,
}

#[derive(Clone)]
pub struct Commit {
    pub offset: i64,
    pub metadata: String,
    pub leader_epoch: Option<i32>,
    /// Share groups: records past the start offset that are done. `None` hides the lag.
    pub completed: Option<i64>,
    /// An open transaction holds a later one.
    pub is_pending: bool,
}

#[derive(Default)]
pub struct Subtopology {
    pub sources: Vec<String>,
    pub repartition_sources: Vec<String>,
    pub changelogs: Vec<String>,
}

#[derive(Clone, Default)]
pub struct Member {
    pub id: String,
    pub client_id: String,
    pub host: String,
    pub subscription: Vec<String>,
    /// KIP-848 members may subscribe by a pattern that the broker evaluates.
    pub subscription_regex: Option<String>,
    pub assignment: Vec<(String, Vec<i32>)>,
    pub instance_id: Option<String>,
    /// In a KIP-848 group: its epoch, what it is to hold if not what it does, and whether it is a classic member.
    pub epoch: i32,
    pub target: Option<Vec<(String, Vec<i32>)>>,
    pub is_classic: bool,
    /// Streams members hold partitions of subtopologies, which are numbered from 0.
    pub active_tasks: Vec<(usize, Vec<i32>)>,
    pub standby_tasks: Vec<(usize, Vec<i32>)>,
    /// Classic members: sent in place of the encoded subscription and assignment.
    pub raw_subscription: Option<Vec<u8>>,
    pub raw_assignment: Option<Vec<u8>>,
}

impl Group {
    pub fn classic(name: &str) -> Self {
        Self::new(name, GroupKind::Classic, "consumer")
    }

    /// A group that only stores offsets, as Storm's and Flink's do.
    pub fn memberless(name: &str) -> Self {
        Self::new(name, GroupKind::Classic, "")
    }

    /// A KIP-848 group.
    pub fn consumer(name: &str) -> Self {
        Self::new(name, GroupKind::Consumer, "consumer")
    }

    pub fn share(name: &str) -> Self {
        Self::new(name, GroupKind::Share, "share")
    }

    pub fn streams(name: &str) -> Self {
        Self::new(name, GroupKind::Streams, "streams")
    }

    /// A Kafka Connect cluster of one worker, whose member bytes are not a consumer's.
    pub fn connect(name: &str) -> Self {
        let url = b"\0\x15http://10.0.0.9:8083/";
        let version = 0i16.to_be_bytes();
        let config_offset = 7i64.to_be_bytes();
        let (no_error, leader, no_connectors) = ([0; 2], b"\0\x06worker", [0; 4]);
        let worker = Member::new("worker")
            .raw_subscription([&version[..], url, &config_offset].concat())
            .raw_assignment(
                [&version[..], &no_error, leader, url, &config_offset, &no_connectors].concat(),
            );
        Self::new(name, GroupKind::Classic, "connect").member(worker)
    }

    fn new(name: &str, kind: GroupKind, protocol_type: &str) -> Self {
        Self {
            name: name.into(),
            kind,
            protocol_type: protocol_type.into(),
            state: None,
            members: Vec::new(),
            commits: BTreeMap::new(),
            subtopologies: Vec::new(),
            epochs: (0, 0),
            pinned_to: None,
            also_listed_by: None,
        }
    }

    pub fn member(mut self, member: Member) -> Self {
        self.members.push(member);
        self
    }

    /// Commits these offsets on partitions 0, 1, and so on.
    pub fn commits(self, topic: &str, offsets: impl IntoIterator<Item = i64>) -> Self {
        (0..).zip(offsets).fold(self, |group, (index, offset)| group.commit(topic, index, offset))
    }

    pub fn commit(mut self, topic: &str, partition: i32, commit: impl Into<Commit>) -> Self {
        self.set_commit(topic, partition, commit);
        self
    }

    pub fn subtopology(mut self, subtopology: Subtopology) -> Self {
        self.subtopologies.push(subtopology);
        self
    }

    pub fn in_state(mut self, state: &str) -> Self {
        self.state = Some(state.into());
        self
    }

    /// Without this, the name's hash picks the coordinator, as in Kafka.
    pub fn coordinator(mut self, broker: i32) -> Self {
        self.pinned_to = Some(broker);
        self
    }

    pub fn set_commit(&mut self, topic: &str, partition: i32, commit: impl Into<Commit>) {
        self.commits.entry(topic.into()).or_default().insert(partition, commit.into());
    }

    pub fn state(&self) -> &str {
        self.state.as_deref().unwrap_or(if self.members.is_empty() { "Empty" } else { "Stable" })
    }
}

impl From<i64> for Commit {
    fn from(offset: i64) -> Self {
        Self {
            offset,
            is_pending: false,
            metadata: String::new(),
            leader_epoch: None,
            completed: Some(0),
        }
    }
}

impl Commit {
    pub fn with_metadata(offset: i64, metadata: &str) -> Self {
        Self { metadata: metadata.into(), ..offset.into() }
    }

    pub fn share(start_offset: i64, completed: Option<i64>) -> Self {
        Self { completed, ..start_offset.into() }
    }
}

impl Subtopology {
    pub fn reading<'a>(sources: impl IntoIterator<Item = &'a str>) -> Self {
        Self { sources: sources.into_iter().map(String::from).collect(), ..Self::default() }
    }
}

impl Member {
    /// A member at `/10.0.0.1`, whose id is the client id followed by `-id`.
    pub fn new(client_id: &str) -> Self {
        Self {
            id: format!("{client_id}-id"),
            client_id: client_id.into(),
            host: "/10.0.0.1".into(),
            ..Self::default()
        }
    }

    pub fn host(mut self, host: &str) -> Self {
        self.host = host.into();
        self
    }

    pub fn subscribed(mut self, topic: &str) -> Self {
        self.subscription.push(topic.into());
        self
    }

    /// Subscribes to the topic and holds these of its partitions.
    pub fn assigned(mut self, topic: &str, partitions: impl IntoIterator<Item = i32>) -> Self {
        self.assignment.push((topic.into(), partitions.into_iter().collect()));
        self.subscribed(topic)
    }

    pub fn tasks(mut self, subtopology: usize, partitions: impl IntoIterator<Item = i32>) -> Self {
        self.active_tasks.push((subtopology, partitions.into_iter().collect()));
        self
    }

    pub fn raw_subscription(mut self, bytes: impl Into<Vec<u8>>) -> Self {
        self.raw_subscription = Some(bytes.into());
        self
    }

    pub fn raw_assignment(mut self, bytes: impl Into<Vec<u8>>) -> Self {
        self.raw_assignment = Some(bytes.into());
        self
    }
}
