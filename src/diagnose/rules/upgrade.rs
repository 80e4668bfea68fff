//! Which clients a release of Kafka would break.

use std::collections::BTreeMap;

use super::application::{caveat_text, evidence, unknown_release_notes};
use crate::analysis::{
    Abilities, Analysis, BrokerRelease, Caveat, ClientRelease, Guess, MECHANISMS, Obstacle,
};
use crate::findings::{Code, Finding, Severity};
use crate::model::{GroupType, listed};

pub(crate) struct ClientVerdict {
    pub client: ClientRelease,
    pub abilities: Abilities,
    /// Whether each mechanism works, or `None` if the library lacks it.
    pub logins: [(&'static str, Option<bool>); 4],
    /// Each with the mechanism that meets it.
    obstacles: Vec<(Obstacle, &'static str)>,
}

impl ClientVerdict {
    pub fn of(client: ClientRelease, broker: &BrokerRelease) -> Self {
        let general = client.obstacles(broker, None);
        let mut obstacles = Vec::from_iter(general.iter().map(|&it| (it, "")));
        let logins = MECHANISMS.map(|mechanism| match client.login_obstacles(broker, mechanism) {
            found if matches!(found.first(), Some(Obstacle::NoSuchMechanism { .. })) => {
                (mechanism, None)
            }
            found => {
                let is_new = |it: &&Obstacle| obstacles.iter().all(|(known, _)| known != *it);
                obstacles
                    .extend(Vec::from_iter(found.iter().filter(is_new).map(|&it| (it, mechanism))));
                (mechanism, Some(found.is_empty()))
            }
        });
        Self { client, abilities: Abilities::despite(&general), logins, obstacles }
    }

    pub fn breaks(&self) -> bool {
        !self.obstacles.is_empty()
    }

    /// The lowest release from this one on with which nothing breaks.
    pub fn lowest_working(&self, broker: &BrokerRelease) -> Option<ClientRelease> {
        [self.client]
            .into_iter()
            .chain(self.client.upgrades())
            .find(|&it| !Self::of(it, broker).breaks())
    }

    pub fn broken_apis(&self) -> Vec<String> {
        let api = |(obstacle, _): &(Obstacle, _)| match obstacle {
            Obstacle::NoSharedVersion { api, .. } => Some(format!("{api:?}")),
            _ => None,
        };
        self.obstacles.iter().filter_map(api).collect()
    }

    pub fn finding(&self, broker: &BrokerRelease) -> Option<Finding> {
        let (client, place) = (self.client, format!("Kafka {}", broker.release));
        let guess = unknown_release_notes(client);
        if !self.breaks() {
            let caveat = client.caveat(broker).map(caveat_text);
            let doubt = caveat.or_else(|| guess.first().cloned())?;
            let summary = format!(
                "{client} shares every API version that it needs with {place}, but {doubt}"
            );
            let finding =
                Finding::new(Code::ClientIncompatible, summary).with_severity(Severity::Warning);
            return Some(
                finding
                    .with_evidence_all(guess.iter().skip(1))
                    .fix("Try it against that release first"),
            );
        }
        let Abilities { fetch_lag, consume, reset, produce } = self.abilities;
        let consuming = if consume { "consume where it has no valid commit" } else { "consume" };
        let lost = [(fetch_lag, "fetch lag"), (reset, consuming), (produce, "produce")]
            .into_iter()
            .filter(|it| !it.0);
        let logins =
            Vec::from_iter(self.logins.iter().filter(|it| it.1 == Some(false)).map(|it| it.0));
        let logins = (!logins.is_empty()).then(|| format!("log in with {}", logins.join(" or ")));
        let lost = Vec::from_iter(lost.map(|it| it.1.to_owned()).chain(logins)).join(", or ");
        let mut finding =
            Finding::new(Code::ClientIncompatible, format!("on {place}, {client} cannot {lost}"));
        finding
            .evidence
            .extend(self.obstacles.iter().map(|&(it, mechanism)| evidence(it, &place, mechanism)));
        let fix = match self.lowest_working(broker) {
            Some(lowest) => match lowest.caveat(broker).filter(|&it| it == Caveat::ClientUnsupported) {
                Some(caveat) => format!("Move to {lowest} or later, first. Note that {}", caveat_text(caveat)),
                None => format!("Move to {lowest} or later, first"),
            },
            None => "No known release of it works. Move to another library, or stay on the present Kafka".into(),
        };
        let own_build = "If the application's build names its own kafka-clients, that counts: judge it with --client kafka-clients:VERSION";
        Some(
            finding
                .suspected_if(!guess.is_empty())
                .with_evidence_all(guess)
                .fix(fix)
                .fix_if(client.is_framework(), own_build),
        )
    }
}

/// The members of one group that look alike.
pub(crate) struct LiveClients {
    pub group: String,
    pub members: usize,
    pub guess: Guess,
    /// `None` unless every release that fits the guess gives the same answer.
    pub breaks: Option<bool>,
}

pub(crate) struct Upgrade {
    pub broker: BrokerRelease,
    pub clients: Vec<ClientVerdict>,
    /// `None` if no cluster was given.
    pub live: Option<Vec<LiveClients>>,
    pub findings: Vec<Finding>,
}

impl Upgrade {
    pub fn of(
        broker: BrokerRelease,
        clients: &[ClientRelease],
        cluster: Option<(&Analysis, &[Finding])>,
    ) -> Self {
        let clients = Vec::from_iter(clients.iter().map(|&it| ClientVerdict::of(it, &broker)));
        let mut findings = Vec::from_iter(clients.iter().filter_map(|it| it.finding(&broker)));
        findings.extend(broker.newest_known().map(|newest| {
            let summary = format!("Kafka {} is newer than any that lagprobe knows, so {newest} was judged in its place", broker.release);
            let finding = Finding::new(Code::ClientIncompatible, summary).with_severity(Severity::Warning).suspected();
            finding.fix("Use a newer lagprobe. For Confluent Platform, give the number of its Apache Kafka")
        }));
        let live = cluster.map(|(analysis, _)| live_clients(analysis, &broker));
        let broken = Vec::from_iter(live.iter().flatten().filter(|it| it.breaks == Some(true)));
        findings.extend((!broken.is_empty()).then(|| {
            let summary = format!(
                "Kafka {} may break {}",
                broker.release,
                listed(broken.iter().map(|it| format!("group {}", it.group)))
            );
            let clue = |it: &&LiveClients| {
                format!("{} looks like {}, by {}", it.group, it.guess, listed(&it.guess.clues))
            };
            let finding = Finding::new(Code::ClientIncompatible, summary)
                .with_severity(Severity::Warning)
                .suspected();
            finding
                .about_groups(broken.iter().map(|it| &it.group))
                .with_evidence_all(broken.iter().map(clue))
                .fix("Confirm the library and its release, and judge it with --client")
        }));
        let is_about_reading =
            |it: &&Finding| it.explains_a_gap() || it.code == Code::GroupsMayBeHidden;
        findings.extend(cluster.iter().flat_map(|it| it.1).filter(is_about_reading).cloned());
        // These name flags of `lag`.
        findings.iter_mut().for_each(|it| it.fixes.retain(|fix| !fix.text.contains("--ignore")));
        Self { broker, clients, live, findings: super::ranked(findings) }
    }
}

fn live_clients(analysis: &Analysis, broker: &BrokerRelease) -> Vec<LiveClients> {
    let mut all = Vec::new();
    for group in analysis.groups() {
        let (assignor, mut counts) =
            (group.details().map_or("", |it| &it.assignor), BTreeMap::<_, usize>::new());
        for (member, details) in group.member_details() {
            let mut guess = Guess::of(group.name(), assignor, member, details);
            if group.group_type() != Some(GroupType::Classic) && details.is_upgraded != Some(false)
            {
                guess.clues.push("a group protocol that came with Kafka 4".into());
            }
            *counts.entry(guess).or_default() += 1;
        }
        all.extend(counts.into_iter().map(|(guess, members)| {
            // A member that is logged in shows nothing of how.
            let breaks = crate::findings::sole(
                guess.releases().into_iter().map(|it| !it.obstacles(broker, None).is_empty()),
            );
            LiveClients { group: group.name().into(), members, guess, breaks }
        }));
    }
    all
}
