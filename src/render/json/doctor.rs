//! What `doctor` adds: its steps, and the brokers' API versions.

use serde::Serialize;

use crate::analysis::likely_release;
use crate::diagnose::DoctorStep;
use crate::model::{Api, BrokerId, VersionRange};
use crate::report::Report;

#[derive(Serialize)]
pub(super) struct Step<'a> {
    step: &'static str,
    status: &'static str,
    time_ms: Option<f64>,
    learned: &'a [String],
}

impl<'a> Step<'a> {
    pub fn of(step: &'a DoctorStep) -> Self {
        let DoctorStep { step, outcome, time, learned, .. } = step;
        let time_ms = time.map(|time| (time.as_secs_f64() * 10_000.0).round() / 10.0);
        Self { step: step.key(), status: outcome.as_str(), time_ms, learned }
    }
}

#[derive(Serialize)]
pub(super) struct BrokerVersions {
    broker: Option<BrokerId>,
    address: String,
    likely_release: &'static str,
    apis: Vec<ApiVersions>,
}

#[derive(Serialize)]
struct ApiVersions {
    api: String,
    key: i16,
    broker: Option<[i16; 2]>,
    ours: [i16; 2],
    chosen: Option<i16>,
}

pub(super) fn api_versions(report: &Report) -> Vec<BrokerVersions> {
    let ends = |range: VersionRange| [range.min, range.max];
    let brokers = report.analysis.offered_versions().into_iter().map(|(endpoint, ranges)| {
        let api = |api: Api| ApiVersions {
            api: api.to_string(),
            key: api.key(),
            broker: ranges.of(api).map(ends),
            ours: ends(api.ours()),
            chosen: ranges.chosen(api),
        };
        BrokerVersions {
            broker: endpoint.broker,
            address: endpoint.address.to_string(),
            likely_release: likely_release(ranges),
            apis: Api::ALL.map(api).into(),
        }
    });
    brokers.collect()
}
