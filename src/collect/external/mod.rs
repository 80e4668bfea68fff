//! The offsets of jobs that keep them outside Kafka. Nothing is ever written there.

mod json;
mod spark;

use std::path::Path;

use futures_util::stream::FuturesUnordered;
use futures_util::{Stream, StreamExt, stream};
pub(crate) use json::{Offsets, parse as parse_json};
#[cfg(any(test, fuzzing))]
pub(crate) use spark::parse_batch;
use tokio::task::spawn_blocking;
use tokio::time::{Instant, timeout_at};

use super::groups::{Fact, GroupInfo, Membership, TopicCommits, Update};
use crate::client::Client;
use crate::config::{Environment, Url, read_text, shown_path};
use crate::model::{Answer, Cause, GroupType, Name, OffsetsSource, Position, Problem, Query};
use crate::tls::{TlsSettings, Trust};
use crate::transport::http;

const CHECK_PATH: &str = "Correct the path after --offsets, or its permissions";
const CHECK_URL: &str = "Give the URL of Kafka Connect's /connectors/NAME/offsets, which it has from 3.5 on. If it needs a login, fetch it with curl and give the file";

/// Every external group's facts, as they arrive.
pub(super) fn read<'a>(client: &'a Client, query: &'a Query) -> impl Stream<Item = Update> + Send {
    let found = query.external.keys().map(|name| {
        let info = GroupInfo { group_type: Some(GroupType::External), ..GroupInfo::default() };
        Update::Group(name.as_str().into(), Fact::Found(info))
    });
    let names = Vec::from_iter(query.external.keys().map(|name| name.as_str().into()));
    stream::iter(Vec::from_iter(found)).chain(read_offsets(client, query, names))
}

/// Names that are not of external groups are passed over.
pub(super) fn read_offsets<'a>(
    client: &'a Client,
    query: &'a Query,
    names: Vec<Name>,
) -> impl Stream<Item = Update> + Send {
    // The logs are read after this, and need time too.
    let deadline =
        Instant::now() + client.context.deadline().duration_since(Instant::now()) / 4 * 3;
    let reads = names.into_iter().filter_map(|name| {
        let source = query.external.get(&*name)?;
        Some(async move {
            let facts = match fetch(source, deadline).await {
                Ok(offsets) => facts(offsets, query),
                Err(problem) => {
                    let failure = client.fail_locally(Cause::OffsetsUnreadable(problem));
                    let commits =
                        Fact::Commits { of_share_group: false, commits: Answer::Failed(failure) };
                    [Fact::Members(Answer::Ok(Box::default())), commits]
                }
            };
            stream::iter(facts.map(|fact| Update::Group(name.clone(), fact)))
        })
    });
    FuturesUnordered::from_iter(reads).flatten()
}

fn facts(mut offsets: Offsets, query: &Query) -> [Fact; 2] {
    offsets.retain(|topic, _| query.selects_topic(topic));
    let topics = offsets.keys().map(|topic| topic.as_str().into()).collect();
    let membership = Membership { topics, topics_are_known: true, ..Membership::default() };
    let commits =
        offsets.into_iter().filter(|(_, all)| !all.is_empty()).map(|(topic, all)| TopicCommits {
            topic: topic.as_str().into(),
            positions: all
                .into_iter()
                .map(|(number, offset)| (number, Position::Committed(offset)))
                .collect(),
            notes: Vec::new(),
        });
    [
        Fact::Members(Answer::Ok(membership.into())),
        Fact::Commits { of_share_group: false, commits: Answer::Ok(commits.collect()) },
    ]
}

async fn fetch(source: &OffsetsSource, deadline: Instant) -> Result<Offsets, Problem> {
    match source {
        OffsetsSource::Url(url) => {
            let url =
                Url::parse(&url.0).map_err(|cause| Problem::new("--offsets", cause, CHECK_URL))?;
            let text = download(&url, deadline)
                .await
                .map_err(|cause| Problem::new(&url, cause, CHECK_URL))?;
            parse_json(&text).map_err(|flaw| flaw.at(&url))
        }
        OffsetsSource::Path(path) => {
            let own = path.clone();
            let outcome = timeout_at(deadline, spawn_blocking(move || read_path(&own))).await;
            outcome.ok().and_then(Result::ok).unwrap_or_else(|| {
                let fix = "Check its file system, or the program that writes to it. --timeout allows more time";
                Err(Problem::new(shown_path(path), "reading it did not end before the deadline", fix))
            })
        }
    }
}

async fn download(url: &Url, deadline: Instant) -> Result<String, String> {
    let (request, tls) =
        (http::get(url, &[("accept", "application/json")]), TlsSettings::trusting(Trust::System));
    let reply = http::send(request, &tls, &Environment::of_process(), deadline)
        .await
        .map_err(|cause| cause.to_string())?;
    reply
        .status
        .is_success()
        .then(|| reply.body.expose().clone())
        .ok_or(format!("it answered {}", reply.status))
}

fn read_path(path: &Path) -> Result<Offsets, Problem> {
    if path.is_dir() {
        return spark::read(path);
    }
    let text =
        read_text(path).map_err(|cause| Problem::new(shown_path(path), cause, CHECK_PATH))?;
    parse_json(text.expose()).map_err(|flaw| flaw.at(shown_path(path)))
}
