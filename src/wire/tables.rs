//! What Kafka's own tables say about error codes and API keys.

use std::fmt;

use kafka_protocol::ResponseError;
/// Any of Kafka's APIs, for telling what a broker or another client speaks. Only an [`Api`] can be sent.
pub(crate) use kafka_protocol::messages::ApiKey;

use crate::model::{Api, ApiRanges, Call, ErrorCode, Expiry, VersionRange};

/// Whether messages use compact lengths and tagged fields.
pub(super) fn is_flexible(call: Call) -> bool {
    header_version(call) >= 2
}

pub(super) fn header_version(call: Call) -> i16 {
    ApiKey::try_from(call.api.key()).map_or(1, |key| key.request_header_version(call.version))
}

impl ApiRanges {
    pub fn offered(&self, key: ApiKey) -> Option<VersionRange> {
        self.0.get(&(key as i16)).copied()
    }

    pub fn without(mut self, key: ApiKey) -> Self {
        self.0.remove(&(key as i16));
        self
    }

    /// A KRaft controller votes, and serves neither Metadata nor groups.
    pub fn is_controller(&self) -> bool {
        self.offered(ApiKey::Vote).is_some() && self.of(Api::ListGroups).is_none()
    }

    /// Each change to expiry came in the same release as a change that ApiVersions shows.
    pub fn expiry(&self) -> Expiry {
        const OFFSET_FETCH_OF_2_1: i16 = 5;
        match self.of(Api::OffsetFetch) {
            Some(range) if range.max < OFFSET_FETCH_OF_2_1 => Expiry::All,
            _ if self.offered(ApiKey::OffsetDelete).is_some() => Expiry::Unsubscribed,
            _ => Expiry::None,
        }
    }
}

impl ErrorCode {
    pub fn is_retriable(self) -> bool {
        ResponseError::try_from_code(self.0).is_some_and(|error| error.is_retriable())
    }
}

/// As Kafka's logs spell it, with the number: `NOT_COORDINATOR (16)`.
impl fmt::Display for ErrorCode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let known = ResponseError::try_from_code(self.0)
            .filter(|error| !matches!(error, ResponseError::Unknown(_)));
        let Some(error) = known else { return write!(f, "error code {}", self.0) };
        for (index, letter) in format!("{error:?}").char_indices() {
            let gap = if index > 0 && letter.is_ascii_uppercase() { "_" } else { "" };
            write!(f, "{gap}{}", letter.to_ascii_uppercase())?;
        }
        write!(f, " ({})", self.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_code_keeps_its_number_even_when_unknown() {
        assert_eq!(ErrorCode(29).to_string(), "TOPIC_AUTHORIZATION_FAILED (29)");
        assert_eq!(ErrorCode(9999).to_string(), "error code 9999");
    }
}
