//! What the brokers saw, in order, for tests to assert on.

use bytes::Bytes;
use kafka_protocol::protocol::Decodable;

use super::{Api, Resource};

#[derive(Clone, Default)]
pub struct Log {
    /// The broker that accepted each connection.
    pub connections: Vec<i32>,
    pub requests: Vec<Request>,
    pub logins: Vec<Login>,
    /// Topics that Kafka would have created because of a request.
    pub auto_created: Vec<String>,
    /// Denials that Kafka would have written to its audit log; silent filtering writes none.
    pub denials: Vec<Resource>,
}

#[derive(Clone, Debug)]
pub struct Request {
    pub broker: i32,
    /// An index into [`Log::connections`].
    pub connection: usize,
    pub api: Api,
    pub version: i16,
    pub client_id: Option<String>,
    /// `None` until the login is done, on a listener that takes one.
    pub user: Option<String>,
    pub body: Bytes,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Login {
    pub broker: i32,
    pub mechanism: String,
    pub user: String,
    pub accepted: bool,
}

impl Log {
    pub fn of(&self, api: Api) -> impl DoubleEndedIterator<Item = &Request> {
        self.requests.iter().filter(move |request| request.api == api)
    }

    pub fn count(&self, api: Api) -> usize {
        self.of(api).count()
    }
}

impl Request {
    pub fn decode<T: Decodable>(&self) -> T {
        T::decode(&mut self.body.clone(), self.version).expect("the request should decode")
    }

    /// Whether it names only the made-up groups that lagprobe asks about around a ListGroups.
    pub fn checks_coordinator(&self) -> bool {
        self.mentions("lagprobe-coordinator-check")
    }

    /// Whether the body holds this name, in whatever field.
    pub fn mentions(&self, name: &str) -> bool {
        self.body.windows(name.len()).any(|window| window == name.as_bytes())
    }
}
