//! A snapshot, its query and its cluster.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::connection::{
    Address, Api, ClientProfile, ConnectionRecord, Endpoint, Failure, ListenerProbe, SettingsFault,
};
use super::form::{Bounds, BrokerId, Damage, FailureId, Form, Outcome, convert, enums, structs};
use super::groups::{Answer, Group, MissingGroup};
use super::rights::{Acl, AclList};
use super::topics::Topic;
use crate::model::{self, Accepted, NamePattern, Needs};

structs! {
    struct Snapshot {
        taken_at: Timestamp,
        query: Query,
        client: ClientProfile,
        settings_fault: Option<SettingsFault>,
        connections: Vec<ConnectionRecord>,
        probes: Vec<ListenerProbe>,
        bootstrap: Vec<(Address, Outcome<Option<String>>)>,
        cluster: Option<Cluster>,
        visibility: Visibility,
        groups: Vec<Group>,
        missing_groups: Vec<MissingGroup>,
        topics: Vec<Topic>,
        other_groups: Vec<String>,
        other_topics: Vec<String>,
        reply_times: BTreeMap<Api, Duration>,
        throttles: Vec<(Endpoint, Duration)>,
        failures: Failures,
    } optional {
        acls: Answer<AclList>,
    }
    struct Cluster {
        id: Option<String>,
        brokers: Vec<Broker>,
        leaderless_offsets_partitions: Vec<i32>,
        absent_brokers: Vec<BrokerId>,
    }
    struct Broker {
        id: BrokerId,
        address: Address,
        contact: Option<Outcome<()>>,
        listing: Option<Outcome<()>>,
    }
    struct Visibility {
        groups: Option<Outcome<()>>,
        topics: Option<Outcome<()>>,
        offsets_topic_seen: bool,
        #[serde(default = "unrecorded")] listing: ListingProof,
        #[serde(default)] listing_doubt: Option<FailureId>,
        #[serde(default)] offsets_topic_absent: bool,
    } optional {
        topics_not_denied: BTreeSet<String>,
        hiding_acl: Answer<Option<(Acl, FailureId)>>,
    }
}

enums! {
    enum Ages { No, ForRetention, All }
    enum ListingProof { NotAsked, Proved, Unanswered(it: Vec<(i32, FailureId)>), Unchecked(it: FailureId), Unrecorded }
}

fn unrecorded() -> ListingProof {
    ListingProof::Unrecorded
}

impl Snapshot {
    pub fn bounds(&self) -> Bounds {
        Bounds { topics: self.topics.len(), failures: self.failures.0.len() }
    }
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Failures(Vec<Failure>);

#[derive(Serialize, Deserialize)]
pub(crate) struct Query {
    groups: BTreeSet<String>,
    topics: BTreeSet<String>,
    included: Vec<String>,
    excluded: Vec<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    included_topics: Vec<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    excluded_topics: Vec<String>,
    accepts_hidden_groups: bool,
    accepts_hidden_topics: bool,
    depth: Depth,
    ages: Ages,
    #[serde(default)]
    read_batches: bool,
    #[serde(default)]
    accepts_expiry: bool,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Depth {
    Lag,
    Doctor { offsets: Vec<(i32, i64)> },
}

convert! {
    impl for Failures as model::Failures {
        of(failures) => Self(failures.iter().map(Form::of).collect()),
        into_model(Self(all), bounds) => all.into_model(bounds).map(Into::into),
    }
}

impl Form for Query {
    type Model = model::Query;

    fn of(query: &model::Query) -> Self {
        let texts = |patterns: &[NamePattern]| patterns.iter().map(|it| it.text().into()).collect();
        let offsets = query.given_offsets.clone();
        Self {
            groups: query.groups.clone(),
            topics: query.topics.clone(),
            included: texts(&query.included),
            excluded: texts(&query.excluded),
            included_topics: texts(&query.included_topics),
            excluded_topics: texts(&query.excluded_topics),
            accepts_hidden_groups: query.accepted.hidden_groups,
            accepts_hidden_topics: query.accepted.hidden_topics,
            depth: if query.needs.diagnosis { Depth::Doctor { offsets } } else { Depth::Lag },
            ages: Form::of(&query.needs.ages),
            read_batches: query.needs.batches,
            accepts_expiry: query.accepted.expiring_offsets,
        }
    }

    fn into_model(self, bounds: &Bounds) -> Result<model::Query, Damage> {
        let (diagnosis, given_offsets) = match self.depth {
            Depth::Lag => (false, Vec::new()),
            Depth::Doctor { offsets } => (true, offsets),
        };
        Ok(model::Query {
            groups: self.groups,
            topics: self.topics,
            included: patterns(&self.included)?,
            excluded: patterns(&self.excluded)?,
            included_topics: patterns(&self.included_topics)?,
            excluded_topics: patterns(&self.excluded_topics)?,
            external: Default::default(),
            given_offsets,
            needs: Needs {
                diagnosis,
                ages: self.ages.into_model(bounds)?,
                batches: self.read_batches,
                ..Needs::default()
            },
            accepted: Accepted {
                hidden_groups: self.accepts_hidden_groups,
                hidden_topics: self.accepts_hidden_topics,
                expiring_offsets: self.accepts_expiry,
                ..Accepted::default()
            },
            earlier: Default::default(),
        })
    }
}

/// The limit on their size is on the whole list.
fn patterns(texts: &[String]) -> Result<Vec<NamePattern>, Damage> {
    let mut patterns = Vec::new();
    for text in texts {
        patterns.push(NamePattern::compile_beside(text, &patterns).map_err(|why| why.to_string())?);
    }
    Ok(patterns)
}
