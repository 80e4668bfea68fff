//! What a group's member reveals of its library. Any client can send any of this, so it is only a guess.

use super::ClientRelease;
use crate::model::{Member, MemberDetails};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Guess {
    /// `None` if nothing points to one.
    pub library: Option<&'static str>,
    /// The oldest release that fits, and the first that no longer does.
    pub from: Option<String>,
    pub before: Option<&'static str>,
    pub clues: Vec<String>,
}

/// The first kafka-clients to send each version of a subscription.
const JAVA_SUBSCRIPTIONS: [&str; 4] = ["0.9.0", "2.4.0", "3.4.0", "3.5.0"];

impl Guess {
    pub fn of(group: &str, assignor: &str, member: &Member, details: &MemberDetails) -> Self {
        let id = member.client_id.as_str();
        let is_number = |text: &str| text.parse::<u32>().is_ok();
        let versioned = |library| {
            Some((library, Some(id.strip_prefix(library)?.strip_prefix('-')?.to_owned())))
        };
        let by_id = match id {
            "rdkafka" => Some(("librdkafka", None)),
            "sarama" => Some(("sarama", None)),
            "kgo" => Some(("franz-go", None)),
            "kafkajs" => Some(("kafkajs", None)),
            _ if id
                .strip_prefix("consumer-")
                .is_some_and(|rest| is_number(rest) || rest.starts_with(&format!("{group}-"))) =>
            {
                Some((super::JAVA, None))
            }
            _ => versioned("kafka-python").or_else(|| versioned("aiokafka")),
        };
        let by_assignor = match assignor {
            "RoundRobinAssigner" => Some(("kafkajs", None)),
            "stream" => Some((super::JAVA, None)),
            _ => None,
        };
        let mut clues =
            Vec::from_iter(by_id.as_ref().map(|_| format!("the default client id {id}")));
        clues.extend(by_assignor.as_ref().map(|_| format!("the assignor {assignor}")));
        let (library, mut from) = by_id.or(by_assignor).unzip();
        let mut before = None;
        if let Some(version) = details.subscription_version {
            clues.push(format!("subscription version {version}"));
            if let (Some(super::JAVA), Ok(index)) = (library, usize::try_from(version)) {
                from = Some(JAVA_SUBSCRIPTIONS.get(index).map(|&it| it.into()));
                before = JAVA_SUBSCRIPTIONS.get(index + 1).copied();
            }
        }
        Self { library, from: from.flatten(), before, clues }
    }

    /// The releases that fit, where the clues narrow them down.
    pub fn releases(&self) -> Vec<ClientRelease> {
        let release =
            |version: &str| format!("{}:{version}", self.library?).parse::<ClientRelease>().ok();
        let Some(oldest) = self.from.as_deref().and_then(release) else { return Vec::new() };
        let end = self.before.and_then(release);
        let fits =
            |it: &ClientRelease| oldest.is_java() && end.is_none_or(|end| it.version < end.version);
        [oldest].into_iter().chain(oldest.upgrades().into_iter().filter(fits)).collect()
    }
}

impl std::fmt::Display for Guess {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match (self.library, &self.from, self.before) {
            (None, ..) => f.write_str("unknown"),
            (Some(name), None, _) => write!(f, "{name}, release unknown"),
            (Some(name), Some(from), Some(before)) => {
                write!(f, "{name} from {from} and before {before}")
            }
            (Some(super::JAVA), Some(from), None) => write!(f, "{} {from} or later", super::JAVA),
            (Some(name), Some(from), None) => write!(f, "{name} {from}"),
        }
    }
}
