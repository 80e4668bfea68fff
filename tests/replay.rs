//! The real binary against exchanges captured from real brokers. See `protocol-fixtures/README.md`.
#![cfg(test)]

#[allow(dead_code, reason = "the live tests use the rest")]
#[path = "lab/outcome.rs"]
mod outcome;

use std::collections::BTreeMap;
use std::io::{self, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::path::Path;
use std::process::Command;
use std::sync::{Arc, mpsc};
use std::thread;

use kafka_protocol::messages::{
    ApiKey, DescribeGroupsRequest, ListOffsetsRequest, MetadataRequest,
};
use kafka_protocol::protocol::{Decodable, Request};
use outcome::{LAGPROBE, OLD_TRUTH, Outcome, TRUTH, only};

#[test]
fn old_brokers_accepted_our_requests_and_their_replies_give_the_true_lag() {
    for release in ["1.1.1", "2.1.1", "2.8.2", "3.9.2"] {
        for file in ["all-groups.txt", "named-groups.txt"] {
            replay(release, file).assert_groups(OLD_TRUTH).assert_coverage("complete", 0);
        }
    }
}

#[test]
fn kafka_4_4_gives_the_true_lag_of_every_group() {
    replay("4.4.0", "all-groups.txt").assert_groups(TRUTH).assert_coverage("complete", 0);
}

#[test]
fn kafka_4_4_gives_the_true_lag_of_named_classic_consumer_streams_and_share_groups() {
    replay("4.4.0", "named-groups.txt")
        .assert_groups(&only(TRUTH, &["billing", "modern", "wordcount", "workers"]))
        .assert_coverage("complete", 0);
}

/// One broker's replies, by request.
type Replies = BTreeMap<Vec<u8>, Vec<u8>>;

/// Runs the captured command, with each captured broker played on a port of its own.
fn replay(release: &str, file: &str) -> Outcome {
    let path =
        Path::new(env!("CARGO_MANIFEST_DIR")).join("protocol-fixtures").join(release).join(file);
    let text = std::fs::read_to_string(&path).unwrap().replace('\r', "");
    let (command_line, exchanges) = text.split_once("\n\n").unwrap();
    let mut command = Command::new(LAGPROBE);
    command.args(command_line.split(' ').skip(1));

    let (report, unknown_requests) = mpsc::channel();
    for (advertised, replies) in parse(exchanges) {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        command.arg(format!("--resolve={advertised}={}", listener.local_addr().unwrap()));
        let broker = Arc::new(Broker { advertised, replies, report: report.clone() });
        thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let broker = Arc::clone(&broker);
                thread::spawn(move || broker.serve(stream));
            }
        });
    }

    let outcome = Outcome::of(&mut command);
    if let Ok(request) = unknown_requests.try_recv() {
        panic!("{path:?} has no {request}\nIf the change is meant, run protocol-fixtures/capture");
    }
    outcome
}

struct Broker {
    advertised: String,
    replies: Replies,
    /// Takes the requests that were never captured.
    report: mpsc::Sender<String>,
}

impl Broker {
    fn serve(&self, mut stream: TcpStream) -> io::Result<()> {
        loop {
            let mut size = [0; 4];
            stream.read_exact(&mut size)?;
            let mut request = vec![0; u32::from_be_bytes(size) as usize];
            stream.read_exact(&mut request)?;
            let correlation_id: Vec<u8> = request.drain(4..8).collect();

            let Some(reply) = self.replies.get(&canonical(&request)) else {
                let hex: String = request.iter().map(|byte| format!("{byte:02x}")).collect();
                let (api, version) = (int16(&request, 0), int16(&request, 2));
                let what = format!("request to {} of API {api} v{version}: {hex}", self.advertised);
                return self.report.send(what).map_err(io::Error::other);
            };
            let size = u32::try_from(reply.len() + 4).unwrap().to_be_bytes();
            stream.write_all(&[&size[..], &correlation_id, reply].concat())?;
        }
    }
}

fn parse(exchanges: &str) -> BTreeMap<String, Replies> {
    let mut brokers = BTreeMap::<String, Replies>::new();
    for exchange in exchanges.split("\n\n") {
        let bytes = |mark| -> Vec<u8> {
            let digits = exchange.lines().filter_map(|line| line.strip_prefix(mark));
            let pairs = digits.flat_map(|digits: &str| digits.as_bytes().chunks(2));
            pairs
                .map(|pair| u8::from_str_radix(str::from_utf8(pair).unwrap(), 16).unwrap())
                .collect()
        };
        let (advertised, _) = exchange.split_once(' ').unwrap();
        let request = canonical(&bytes("> "));
        brokers.entry(advertised.into()).or_default().insert(request, bytes("< "));
    }
    let mut shared: Replies =
        brokers.values().flatten().map(|(a, b)| (a.clone(), b.clone())).collect();
    shared.retain(|request, _| goes_to_any_broker(request));
    brokers.values_mut().for_each(|replies| replies.extend(shared.clone()));
    brokers
}

/// These go to whichever broker is least busy, and any one's answer will do.
fn goes_to_any_broker(request: &[u8]) -> bool {
    match ApiKey::try_from(int16(request, 0)) {
        Ok(ApiKey::Metadata | ApiKey::FindCoordinator | ApiKey::DescribeAcls) => true,
        Ok(ApiKey::DescribeGroups) => {
            let (_, mut body) = header_and_body(ApiKey::DescribeGroups, request);
            let asked = DescribeGroupsRequest::decode(&mut body, int16(request, 2)).unwrap();
            // The two names by which lagprobe tests its rights.
            asked.groups.iter().all(|name| ["*", "lagprobe-coordinator-check"].contains(&&***name))
        }
        _ => false,
    }
}

fn header_and_body(api: ApiKey, request: &[u8]) -> (&[u8], &[u8]) {
    // Key and version, client id, and in flexible versions an empty list of tagged fields.
    let client_id_size = usize::try_from(int16(request, 4)).unwrap();
    let is_flexible = api.request_header_version(int16(request, 2)) >= 2;
    request.split_at(6 + client_id_size + usize::from(is_flexible))
}

/// A request less what may differ between runs: lagprobe's version, and the order of topics, which
/// follows the order in which brokers answered.
fn canonical(request: &[u8]) -> Vec<u8> {
    let Ok(api) = ApiKey::try_from(int16(request, 0)) else { return request.to_vec() };
    let version = int16(request, 2);
    let (header, body) = header_and_body(api, request);

    let body = match api {
        ApiKey::ApiVersions if api.request_header_version(version) >= 2 => {
            // The client's name, then its version. The length byte of each counts itself.
            let (name, rest) = body.split_at(body[0].into());
            [name, &rest[rest[0].into()..]].concat()
        }
        ApiKey::Metadata => edited(body, version, |request: &mut MetadataRequest| {
            request.topics.iter_mut().for_each(|all| all.sort_by_key(|topic| topic.name.clone()));
        }),
        ApiKey::ListOffsets => edited(body, version, |request: &mut ListOffsetsRequest| {
            request.topics.sort_by_key(|topic| topic.name.clone());
        }),
        _ => body.to_vec(),
    };
    [header, &body].concat()
}

fn edited<R: Request>(mut body: &[u8], version: i16, edit: impl Fn(&mut R)) -> Vec<u8> {
    let mut request = R::decode(&mut body, version).unwrap();
    edit(&mut request);
    let mut encoded = Vec::new();
    request.encode(&mut encoded, version).unwrap();
    [&encoded, body].concat()
}

fn int16(bytes: &[u8], at: usize) -> i16 {
    i16::from_be_bytes([bytes[at], bytes[at + 1]])
}
