//! What a front end says, in one form.

/// The partitions that a figure is about.
#[derive(Clone, Debug, PartialEq)]
pub enum Part {
    Group,
    Topic(String),
    /// By client id. `None` stands for the partitions that are shown without a member.
    Member(Option<String>),
    Partition(String, i32),
    /// Those that have a commit, on one topic or on all, as other exporters count.
    Committed(Option<String>),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Lag {
    Exactly(u64),
    AtLeast(u64),
    Below(u64),
    /// It is all known, whatever it is. A health of `ok` says so.
    Measured,
}

#[derive(Clone, Debug)]
pub enum Claim {
    Lag {
        group: String,
        part: Part,
        lag: Lag,
    },
    /// These are all the groups that were asked for.
    Complete(Vec<String>),
    NoOpenTransaction {
        topic: String,
        partition: i32,
    },
}

impl Claim {
    pub fn lag(group: &str, part: Part, lag: Lag) -> Self {
        Self::Lag { group: group.into(), part, lag }
    }

    /// Of `110` or `>=110`. Any other text, such as `unknown`, claims nothing.
    pub fn of_text(group: &str, part: Part, text: &str) -> Option<Self> {
        let text = text.replace(',', "");
        let lag = match text.strip_prefix(">=") {
            Some(least) => Lag::AtLeast(least.parse().unwrap()),
            None => Lag::Exactly(text.parse().ok()?),
        };
        Some(Self::lag(group, part, lag))
    }

    pub fn of_health(group: &str, part: Part, health: &str) -> Option<Self> {
        (health == "ok").then(|| Self::lag(group, part, Lag::Measured))
    }
}
