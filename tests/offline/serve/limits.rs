//! Clients that send too much, too little, or read nothing.

use std::io::{Read, Write};
use std::net::TcpStream;

use super::{covered, serve};
use crate::sim::{Cluster, Group, Sim, Topic};
use crate::support::server::{Metrics, Response, Server};
use crate::support::{lagprobe, shop};

const MOST_CONNECTIONS: usize = 128;
const MOST_RENDERS: usize = 4;

#[test]
fn a_huge_header_is_refused() {
    let sim = shop().start();
    let server = serve(&sim).start();
    let status =
        |size| server.get_with("/metrics", &[&format!("Cookie: {}", "a".repeat(size))]).status;
    assert_eq!([16 << 10, 33 << 10].map(status), [200, 431]);
}

const HALF_A_REQUEST: &str = "GET /healthz HTTP/1.1\r\nHost: loc";

#[test]
fn clients_that_never_finish_asking_are_cut_off() {
    let sim = shop().start();
    let server = serve(&sim).start();
    for mut stream in ["", HALF_A_REQUEST].map(|start| server.send(start)) {
        stream.read_to_end(&mut Vec::new()).unwrap();
    }
}

#[test]
fn a_full_server_drops_the_connection_idle_longest_and_no_reply_under_way() {
    let (_sim, server) = bulky(100);
    let scrape = begun(&server);
    let mut idle = Vec::from_iter((1..MOST_CONNECTIONS).map(|_| server.send(HALF_A_REQUEST)));
    assert_eq!(server.get("/healthz").status, 200);
    let mut finish = |index: usize| {
        idle[index].write_all(b"alhost\r\n\r\n")?;
        Response::read(&idle[index]).map(|response| response.status)
    };
    assert!(finish(0).is_err(), "one more connection was taken than the limit");
    assert_eq!(finish(1).unwrap(), 200);
    assert_eq!(Response::read(scrape).unwrap().status, 200);
}

/// Each partition adds 60 KB to a scrape. A socket's buffers hold about 4 MB.
fn bulky(partitions: usize) -> (Sim, Server) {
    let group = Group::memberless(&"g".repeat(30_000)).commits("wide", vec![1; partitions]);
    let sim = Cluster::new(1).topic(Topic::new("wide", vec![3; partitions])).group(group).start();
    let flags = format!("serve -b {} --interval 1h --no-age", sim.bootstrap());
    let server = lagprobe(&flags).without_deadline().start();
    server.await_ok("/readyz");
    (sim, server)
}

/// A scrape that has begun, and is not being read.
fn begun(server: &Server) -> TcpStream {
    let stream = server.ask("/metrics", &[]);
    stream.peek(&mut [0]).unwrap();
    stream
}

#[test]
fn clients_that_stop_reading_lose_their_turn_and_get_no_whole_reply() {
    let (_sim, server) = bulky(400);
    let stuck = [(); MOST_RENDERS].map(|()| begun(&server));
    assert_eq!(server.get("/healthz").status, 200);
    server.await_ok("/api/report");
    assert!(stuck.into_iter().any(|stream| Response::read(stream).is_err()));
    covered(&server, "complete");
}

/// The first reply is still under way at the end, so the probes did not wait for any client to time out.
#[test]
fn the_probes_answer_however_many_clients_are_slow_or_waiting() {
    let (_sim, server) = bulky(400);
    let [first, _others @ ..] = [(); MOST_RENDERS].map(|()| begun(&server));
    let waiting = Vec::from_iter((0..2 * MOST_CONNECTIONS).map(|_| server.ask("/metrics", &[])));
    let _idle = Vec::from_iter((0..2 * MOST_CONNECTIONS).map(|_| server.send(HALF_A_REQUEST)));
    assert_eq!(["/healthz", "/readyz"].map(|path| server.get(path).status), [200; 2]);
    let refused = Response::read(waiting.last().unwrap()).unwrap();
    assert!(refused.status == 503 && refused.text().contains("Try again"));
    assert_eq!(Response::read(first).unwrap().status, 200);
}

#[test]
fn a_reply_under_way_is_finished_before_the_end() {
    let (_sim, mut server) = bulky(100);
    let mut stream = begun(&server);
    server.signal("TERM");
    let mut bytes = Vec::new();
    stream.read_to_end(&mut bytes).unwrap();
    Metrics::parse(Response::read(&*bytes).unwrap().text())
        .has(r#"lagprobe_partition_log_end_offset{topic="wide",partition="99"} 3"#);
    assert_eq!(server.await_exit(), Some(0));
}
