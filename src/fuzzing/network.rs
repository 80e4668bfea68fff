//! Whole rounds of the real client, against brokers that answer from a script.
//!
//! While a script plays, this module stands in for the client's network, so whatever address a reply holds,
//! nothing is looked up or dialled.

use std::cell::RefCell;
use std::io;
use std::net::SocketAddr;
use std::sync::Arc;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use tokio::io::{AsyncReadExt, AsyncWriteExt, DuplexStream};

use super::fixtures::{Exchange, captures};
use super::reports;
use crate::model::{Ages, Query, Snapshot};
use crate::transport::{self, Stream};
use crate::{Settings, wire};

/// Between the parts of an input. Unlike lengths, it survives the insertion of bytes.
const BREAK: &[u8] = b"\n--\n";
const DOCTOR: u8 = 1;
const AGES: u8 = 2;
const ONE_TOPIC: u8 = 4;

thread_local! {
    static PLAYING: RefCell<Option<Arc<Script>>> = const { RefCell::new(None) };
}

struct Script {
    answers: Vec<Answer>,
    #[cfg(fuzzing)]
    clock_stopped: std::sync::OnceLock<()>,
}

struct Answer {
    /// What it answers best: the API key, and the low bytes of the port and of the request's size.
    cue: [u8; 3],
    /// From after the correlation id. With none, the broker closes the connection.
    reply: Vec<u8>,
    uses: AtomicU32,
}

fn open(socket: SocketAddr) -> Stream {
    let script = PLAYING.with_borrow(Clone::clone).unwrap();
    #[cfg(fuzzing)]
    script.clock_stopped.get_or_init(tokio::time::pause);
    let (ours, theirs) = tokio::io::duplex(1 << 16);
    tokio::spawn(async move { script.serve(socket.port(), theirs).await });
    Box::new(ours)
}

impl Script {
    async fn serve(&self, port: u16, mut stream: DuplexStream) -> io::Result<()> {
        loop {
            let size = stream.read_u32().await?;
            // A probe's TLS hello reads as a vast size.
            let mut request = vec![0; if size < 1 << 24 { size as usize } else { return Ok(()) }];
            stream.read_exact(&mut request).await?;
            let correlation_id: Vec<_> = request.drain(4..8).collect();
            let Some(reply) = self.reply(cue(port, &request)) else { return Ok(()) };
            stream.write_all(&wire::bare_frame(&[&correlation_id, reply].concat())).await?;
        }
    }

    /// The closest answers take turns.
    fn reply(&self, [api, port, size]: [u8; 3]) -> Option<&[u8]> {
        let answers = self.answers.iter().filter(|answer| answer.cue[0] == api);
        let answer = answers
            .min_by_key(|it| (it.cue[2] != size, it.cue[1] != port, it.uses.load(Relaxed)))?;
        answer.uses.fetch_add(1, Relaxed);
        Some(answer.reply.as_slice()).filter(|reply| !reply.is_empty())
    }
}

fn cue(port: u16, request: &[u8]) -> [u8; 3] {
    [request[1], port.to_le_bytes()[0], request.len().to_le_bytes()[0]]
}

/// A byte of options and the named groups, then the answers.
pub(super) fn play(input: &[u8], timeout: Duration) -> Option<Snapshot> {
    let mut parts = parts(input);
    let (options, groups) = parts.next()?.split_first()?;
    let mut query =
        String::from_utf8_lossy(groups).split_whitespace().fold(Query::default(), Query::group);
    if options & DOCTOR != 0 {
        query.needs.diagnosis = true;
    }
    if options & AGES != 0 {
        query.needs.ages = Ages::All;
    }
    query.topics.extend((options & ONE_TOPIC != 0).then(|| "orders".into()));
    let answers = parts.filter_map(<[u8]>::split_first_chunk);
    let answers = answers.map(|(&cue, reply)| Answer { cue, reply: reply.into(), uses: 0.into() });
    PLAYING.set(Some(Arc::new(Script {
        answers: answers.collect(),
        #[cfg(fuzzing)]
        clock_stopped: Default::default(),
    })));
    let settings = Settings::builder().bootstrap_servers("scripted.invalid").timeout(timeout);
    transport::FAKE_NETWORK.set(Some(open));
    let snapshot = crate::collect(&settings.build().unwrap(), &query);
    transport::FAKE_NETWORK.take();
    PLAYING.take();
    Some(snapshot)
}

fn parts(input: &[u8]) -> impl Iterator<Item = &[u8]> {
    let mut rest = Some(input);
    std::iter::from_fn(move || {
        let bytes = rest?;
        let end = bytes.windows(BREAK.len()).position(|window| window == BREAK);
        rest = end.map(|end| &bytes[end + BREAK.len()..]);
        Some(&bytes[..end.unwrap_or(bytes.len())])
    })
}

pub(super) fn round(input: &[u8]) {
    let Some(snapshot) = play(input, Duration::from_secs(2)) else { return };
    // Loading checks every id and order that the collector promises.
    reports::show(reports::load(&reports::save(&snapshot)).expect("a snapshot should load"));
}

pub(super) fn scripts() -> Vec<Vec<u8>> {
    [0, DOCTOR, AGES | ONE_TOPIC].into_iter().flat_map(scripts_with).collect()
}

fn scripts_with(options: u8) -> impl Iterator<Item = Vec<u8>> {
    captures().into_iter().map(move |(command, exchanges)| {
        let groups = command.split(" -g ").skip(1).filter_map(|rest| rest.split(' ').next());
        let head = [&[options], Vec::from_iter(groups).join(" ").as_bytes()].concat();
        let answer = |it: Exchange| [cue(it.port, &it.request).as_slice(), &it.reply].concat();
        Vec::from_iter([head].into_iter().chain(exchanges.into_iter().map(answer))).join(BREAK)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Otherwise the target would try only the first request of a round.
    #[test]
    fn each_seed_plays_through_to_the_lag() {
        for script in scripts_with(0) {
            let report = crate::analyse(play(&script, Duration::from_secs(60)).unwrap());
            let lag = report.group("billing").and_then(|group| group.lag());
            assert!(lag.is_some_and(|lag| lag > 0), "{:?}", report.findings());
        }
    }
}
