//! Clients that send too much, too little, or read nothing.

use std::io::Read;

use super::{covered, serve};
use crate::sim::{Cluster, Group, Sim, Topic};
use crate::support::server::{Metrics, Response, Server, eventually};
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

#[test]
fn clients_that_never_finish_asking_are_cut_off_and_make_room() {
    let sim = shop().start();
    let server = lagprobe(&format!("serve -b {}", sim.bootstrap())).start();
    let starts = ["", "GET /metrics HTTP/1.1\r\nHost: loc"].into_iter().cycle();
    let mut slow: Vec<_> = starts.take(MOST_CONNECTIONS).map(|start| server.send(start)).collect();
    assert_eq!(server.get("/healthz").status, 200);
    let is_closed = |stream: &std::net::TcpStream| {
        stream.set_nonblocking(true).unwrap();
        stream.peek(&mut [0]).is_ok()
    };
    assert!(slow.iter().any(is_closed), "one more connection was taken than the limit");
    eventually(|| {
        slow.retain(|stream| !is_closed(stream));
        if slow.is_empty() { Ok(()) } else { Err(slow.len()) }
    });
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
fn begun(server: &Server) -> std::net::TcpStream {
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
