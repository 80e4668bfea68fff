//! The brokers, as the latest round found them.

use serde::Serialize;

use super::figures::count;
use super::findings::Shortlist;
use super::listing::{Listing, Sort};
use super::params::Params;
use crate::analysis::{BrokerReport, BrokerState};
use crate::findings::{Code, Step};
use crate::model::BrokerId;
use crate::report::Report;

#[derive(Serialize)]
pub(super) struct All {
    brokers: Listing<BrokerRow>,
    findings: Shortlist,
}

#[derive(Serialize)]
struct BrokerRow {
    id: BrokerId,
    address: Option<String>,
    state: &'static str,
    problem: Option<String>,
    release: Option<&'static str>,
    groups: Option<String>,
    partitions: String,
}

pub(super) fn all(report: &Report, params: &Params) -> All {
    let names = |broker: &BrokerReport<'_>| {
        [broker.id.to_string()].into_iter().chain(broker.address.map(ToString::to_string))
    };
    let found = report.analysis.broker_reports().filter(|broker| params.finds(names(broker)));
    let rank = |broker: &BrokerReport<'_>, sort| match sort {
        Sort::Groups => broker.groups,
        _ => Some(broker.partitions),
    };
    let may_lack_topics = report.analysis.may_lack_readers();
    All {
        brokers: Listing::of(found, params, Sort::Name, rank, |it| params.match_quality(names(it)))
            .map(|broker| {
                BrokerRow::of(broker, !report.analysis.lists_every_group(), may_lack_topics)
            }),
        findings: Shortlist::among(report, |finding| {
            finding.step <= Step::Coordinator || finding.code == Code::PartitionOffline
        }),
    }
}

impl BrokerRow {
    fn of(broker: BrokerReport<'_>, may_lack_groups: bool, may_lack_topics: bool) -> Self {
        let BrokerReport { id, address, state, release, groups, partitions } = broker;
        let is_live = !matches!(state, BrokerState::Absent);
        let (state, problem) = match state {
            BrokerState::Answering => ("answering", None),
            BrokerState::Failing(cause) => ("failing", Some(cause.to_string())),
            BrokerState::Absent => ("absent", None),
            BrokerState::NotAsked => ("not_asked", None),
        };
        Self {
            id,
            address: address.map(ToString::to_string),
            state,
            problem,
            release,
            groups: groups.map(|groups| count(groups, is_live && may_lack_groups)),
            partitions: count(partitions, is_live && may_lack_topics),
        }
    }
}
