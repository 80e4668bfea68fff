//! Groups and their rows.

use std::collections::BTreeMap;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::form::{
    Bounds, BrokerId, Damage, FailureId, Form, Outcome, TopicId, convert, enums, structs,
};
use crate::model;

structs! {
    struct Group {
        name: String,
        #[serde(default)] group_type: GroupType,
        protocol_type: Option<String>,
        state: Option<String>,
        coordinator: Option<BrokerId>,
        authorized_operations: Option<i32>,
        description: Answer<Description>,
        commits: Answer<()>,
        rows: Vec<Row>,
    } optional {
        pending_commits: Answer<Vec<(String, i32)>>,
        commit_times: Option<Box<Outcome<CommitTimes>>>,
        commit_notes: Vec<CommitNote>,
    }
    struct MissingGroup { name: String, authorized_operations: Option<i32> }
    struct Description { members: Vec<Member>, topics: Vec<TopicId>, topics_are_known: bool } without { details }
    struct Member { id: String, client_id: String, host: String, unreadable: Option<FailureId> } without { details }
    struct Row {
        topic: TopicId,
        partition: i32,
        position: Position,
    } optional {
        member: Option<u32>,
    }
    struct CommitNote { topic: TopicId, partition: i32, spout: Option<Spout> } without { leader_epoch }
    struct Spout {
        #[serde(rename = "topologyId")] topology: String,
        #[serde(rename = "taskId")] task: i32,
    }
    struct CommitTimes {
        latest: BTreeMap<String, BTreeMap<i32, CommitTime>>,
        state_since: Option<i64>,
        retention: Option<Duration>,
        expiry: Expiry,
    } optional {
        retention_failure: Option<FailureId>,
    }
    struct CommitTime { at: i64, expires: Option<i64> }
}

enums! {
    enum Position {
        NoCommit,
        #[serde(rename = "no_commit", skip_deserializing)]
        Unread,
        Committed(it: i64),
        Shared { start: i64, lag: i64 },
        Unconfirmed { offset: i64, failure: FailureId },
        Failed(it: FailureId),
    }
    enum Expiry { All, None, Unsubscribed }
}

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct GroupType(Option<String>);

#[derive(Default, Serialize, Deserialize)]
pub(crate) enum Answer<T> {
    #[default]
    NotAsked,
    Err(FailureId),
    Ok(T),
}

convert! {
    impl for GroupType as Option<model::GroupType> {
        of(it) => Self(it.map(|it| it.as_str().into())),
        into_model(Self(name), _) => Ok(match name.as_deref() {
            Some("external") => Some(model::GroupType::External),
            name => name.and_then(model::GroupType::named),
        }),
    }
    impl<T> for Answer<T> as model::Answer<T::Model> {
        of(it) => match it {
            model::Answer::NotAsked => Self::NotAsked,
            model::Answer::Failed(id) => Self::Err(Form::of(id)),
            model::Answer::Ok(value) => Self::Ok(T::of(value)),
        },
        into_model(it, bounds) => match it {
            Self::NotAsked => Ok(model::Answer::NotAsked),
            Self::Err(id) => id.into_model(bounds).map(model::Answer::Failed),
            Self::Ok(value) => value.into_model(bounds).map(model::Answer::Ok),
        },
        is_absent(it) => matches!(it, Self::NotAsked),
    }
}
