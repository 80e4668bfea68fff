//! A release number.

use std::fmt;

/// The fourth part is for Kafka before 1.0, as in 0.10.2.2.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Version([u16; 4]);

pub(super) const fn v(major: u16, minor: u16, patch: u16) -> Version {
    Version([major, minor, patch, 0])
}

impl Version {
    /// Two to four numbers. Those left out are 0.
    pub(crate) fn parse(text: &str) -> Option<Self> {
        let number = |part: &str| part.parse().ok().filter(|_| !part.starts_with('+'));
        let parts: Vec<u16> = text.split('.').map(number).collect::<Option<_>>()?;
        match parts[..] {
            [major, minor] => Some(v(major, minor, 0)),
            [major, minor, patch] => Some(v(major, minor, patch)),
            [major, minor, patch, fix] => Some(Self([major, minor, patch, fix])),
            _ => None,
        }
    }

    pub(super) fn series(self) -> (u16, u16) {
        (self.0[0], self.0[1])
    }

    /// The Apache Kafka series that this release of Confluent Platform is built from.
    pub(super) fn upstream_of_confluent(self) -> Option<Self> {
        match self.series() {
            (5, minor @ 0..=5) => Some(v(2, minor, 0)),
            (6, minor @ 0..=2) => Some(v(2, minor + 6, 0)),
            (7, minor @ 0..=9) => Some(v(3, minor, 0)),
            (major @ 8.., minor) => Some(v(major - 4, minor, 0)),
            _ => None,
        }
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0 {
            [major, minor, patch, 0] => write!(f, "{major}.{minor}.{patch}"),
            [major, minor, patch, fix] => write!(f, "{major}.{minor}.{patch}.{fix}"),
        }
    }
}
