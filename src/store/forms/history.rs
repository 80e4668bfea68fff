//! What earlier rounds showed.

use std::collections::BTreeMap;

use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::form::{Bounds, Damage, Form, convert, enums, structs};
use crate::model::{self, Packer};

structs! {
    struct History {
        cluster_id: Option<String>,
        span: Option<(i64, i64)>,
        groups: BTreeMap<String, GroupHistory>,
    } optional {
        blind_at: Option<i64>,
        topic_ids: BTreeMap<String, String>,
        alarms: BTreeMap<String, Alarm>,
    }
    struct Alarm { unmeasured: usize, needed_history: bool }
    struct GroupHistory {
        seen_at: i64,
        #[serde(default)] step: i64,
        members: Option<usize>,
        moved_at: Option<i64>,
        commit_waits: Vec<i64>,
        rebalancing_since: Option<i64>,
        rebalances: Vec<i64>,
        roster: Option<u32>,
        topics: PackedPartitions,
    } optional {
        lost_sight_at: Option<i64>,
        joined_at: Option<i64>,
        is_stuck: bool,
        is_held_up: bool,
        runs: Vec<Run>,
        climb: Option<Climb>,
    }
    struct Run {
        began_at: i64,
        arrival: Arrival,
        waited: Option<i64>,
        active_at: i64,
        quiet_for: i64,
        has_members: bool,
        moved_at: Option<i64>,
        repeats: bool,
        goal: i64,
        drained_at: Option<i64>,
        caught_up_at: Option<i64>,
    }
    struct Climb {
        floor: Level,
        since: i64,
        step: Level,
        steps: u32,
        has_relapsed: bool,
        top: Level,
        latest: Level,
        partitions: usize,
    }
    struct Slide { since: Level, stretches: i64 }
    struct Level { at: i64, lag: i64, end: i64 }
    struct PartitionHistory {
        marks: Vec<OffsetSample>,
        has_moved: bool,
        was_well: bool,
        keeps_up: bool,
        is_abandoned: bool,
    } optional {
        waiting_since: Option<i64>,
        blind_for: i64,
        is_out_of_sight: bool,
        is_overdue: bool,
        may_be_markers: bool,
        expects_marker: bool,
        is_overtaken: bool,
        moved_at: Option<i64>,
        resumed_at: Option<i64>,
        has_transactions: bool,
        was_subscribed: bool,
        slide: Option<Slide>,
        rewind: Option<Jump>,
        skip: Option<Jump>,
    }
    struct OffsetSample {
        at: i64,
        commit: Option<i64>,
        start: i64,
        end: i64,
        is_trough: bool,
    } optional {
        share_lag: Option<i64>,
    }
    struct Jump { at: i64, from: i64, to: i64, start: i64 }
}

enums! {
    enum Arrival { Unseen, New, Returned }
}

/// By topic and number. It is unpacked a group at a time, so that a large history is never held in its plain form.
pub(crate) struct PackedPartitions(model::PackedPartitions);

type Unpacked<Name> = BTreeMap<Name, BTreeMap<i32, PartitionHistory>>;

impl Serialize for PackedPartitions {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        let mut topics = Unpacked::new();
        for (topic, number, past) in self.0.iter() {
            topics.entry(topic).or_default().insert(number, Form::of(&past));
        }
        topics.serialize(out)
    }
}

impl<'de> Deserialize<'de> for PackedPartitions {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        let topics = Unpacked::<String>::deserialize(input)?.into_model(&Bounds::default());
        let mut packer = Packer::default();
        for (topic, partitions) in topics.map_err(D::Error::custom)? {
            partitions.iter().for_each(|(&number, past)| packer.push(&topic, number, past));
        }
        Ok(Self(packer.finish()))
    }
}

/// Each group's lags are those of the latest times. A lag is doubled, with 1 added if it is a lower bound.
#[derive(Serialize, Deserialize)]
pub(crate) struct LagSeries {
    times: Vec<i64>,
    groups: BTreeMap<String, Vec<u64>>,
}

convert! {
    impl for PackedPartitions as model::PackedPartitions {
        of(packed) => Self(packed.clone()),
        into_model(Self(packed), _) => Ok(packed),
    }
    impl for LagSeries as model::LagSeries {
        of(series) => Self { times: series.times().collect(), groups: series.packed_by_group() },
        into_model(it, _) => Ok(model::LagSeries::from_packed(it.times, &it.groups)),
    }
}
