//! Scripted faults: what a broker does in place of its usual answer.

use std::sync::Arc;
use std::time::Duration;

use super::{Api, Cluster, Request, Sim};

pub type Interceptor = Box<dyn FnMut(&Request, &mut Cluster) -> Action + Send>;
type Edit = Arc<dyn Fn(&mut Vec<u8>) + Send + Sync>;

#[derive(Clone)]
pub enum Action {
    /// No fault.
    Answer,
    /// This code on each group, topic or partition asked for, or else on the whole reply.
    Error(i16),
    /// The usual reply with its body changed, and a correct length and header.
    Edit(Edit),
    /// These bytes with no frame around them. The connection stays open.
    Raw(Vec<u8>),
    /// Only so many bytes of the usual frame, then a close.
    Cut(usize),
    /// No reply, to this or to anything later on the connection.
    Silence,
    Close,
    /// A close with a TCP reset.
    Reset,
    /// The usual reply, late.
    Delay(Duration),
    /// The usual reply with this throttle time, for which the broker then reads nothing.
    Throttle(Duration),
}

impl Action {
    pub fn edit(edit: impl Fn(&mut Vec<u8>) + Send + Sync + 'static) -> Self {
        Self::Edit(Arc::new(edit))
    }

    /// A reply with this body, and a correct length and header.
    pub fn body(bytes: impl Into<Vec<u8>>) -> Self {
        let bytes = bytes.into();
        Self::edit(move |body| body.clone_from(&bytes))
    }
}

/// Picks requests of one API, by default all of them at every broker.
///
/// It never picks a [check of the coordinator](Request::checks_coordinator); [`Sim::intercept`] sees those too.
#[must_use = "a rule takes effect with `reply` or `change`"]
pub struct Rule<'a> {
    sim: &'a Sim,
    api: Api,
    broker: Option<i32>,
    skip: usize,
    times: usize,
}

impl<'a> Rule<'a> {
    pub(super) fn new(sim: &'a Sim, api: Api) -> Self {
        Self { sim, api, broker: None, skip: 0, times: usize::MAX }
    }

    pub fn at(self, broker: i32) -> Self {
        Self { broker: Some(broker), ..self }
    }

    pub fn skip(self, skip: usize) -> Self {
        Self { skip, ..self }
    }

    pub fn times(self, times: usize) -> Self {
        Self { times, ..self }
    }

    pub fn reply(self, action: Action) {
        self.install(move |_| action.clone());
    }

    /// Changes the cluster just before the request is answered.
    pub fn change(self, mut change: impl FnMut(&mut Cluster) + Send + 'static) {
        self.install(move |cluster| {
            change(cluster);
            Action::Answer
        });
    }

    fn install(self, mut act: impl FnMut(&mut Cluster) -> Action + Send + 'static) {
        let Self { sim, api, broker, skip, times } = self;
        let mut seen = 0;
        sim.intercept(move |request, cluster| {
            if request.api != api
                || request.checks_coordinator()
                || broker.is_some_and(|id| id != request.broker)
            {
                return Action::Answer;
            }
            seen += 1;
            if seen > skip && seen - skip <= times { act(cluster) } else { Action::Answer }
        });
    }
}
