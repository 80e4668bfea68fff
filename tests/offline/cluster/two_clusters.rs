//! Bootstrap addresses that lead to more than one cluster.

use std::net::{SocketAddr, TcpListener, TcpStream};
use std::time::Duration;

use socket2::{Domain, Socket, Type};

use crate::sim::{Action, Api, ClosedPort, Cluster, Listener, Sim};
use crate::support::{PASSWORD, USER, lagprobe, shop, with_login};

fn other(mut cluster: Cluster) -> Sim {
    cluster.id = "other".into();
    cluster.start()
}

fn both(first: &Sim, second: &Sim) -> String {
    format!("{},{}", first.bootstrap(), second.bootstrap())
}

/// Once one connection waits in its queue, the kernel drops the packets of the next.
fn narrow_listener() -> (TcpListener, SocketAddr) {
    let socket = Socket::new(Domain::IPV4, Type::STREAM, None).unwrap();
    socket.bind(&SocketAddr::from(([127, 0, 0, 1], 0)).into()).unwrap();
    socket.listen(0).unwrap();
    let listener = TcpListener::from(socket);
    let address = listener.local_addr().unwrap();
    (listener, address)
}

/// A deadline that a loaded machine cannot turn into a miss, since the waits are parts of it.
const PATIENT: &str = "--timeout 1h";

#[test]
fn every_command_fails_and_shows_no_lag() {
    let (ours, theirs) = (shop().start(), other(shop()));
    // A round that is slow beside the second cluster, whatever the machine is doing.
    for sim in [&ours, &theirs] {
        sim.on(Api::OffsetFetch).reply(Action::Silence);
    }
    for list in [both(&ours, &theirs), both(&theirs, &ours)] {
        for command in ["lag", "lag -g billing"] {
            let report = lagprobe(&format!("{command} {PATIENT} -b {list}")).json();
            report.is("none", 1).totals(&[]).warns(&["clusters-differ"]);
            report.finds("clusters-differ", &["other", "simulated-cluster", &theirs.bootstrap()]);
        }
    }
    let (ours, theirs) = (shop().start(), other(shop()));
    let list = both(&ours, &theirs);
    lagprobe(&format!("doctor -b {list}")).json().is("none", 1).totals(&[]);
    lagprobe(&format!("lag --ignore clusters-differ -b {list}")).json().is("none", 1).totals(&[]);
    for (command, status) in [
        ("check --crit-lag 1000 -b", 3),
        ("commits -g billing -b", 1),
        ("consumer-groups --list --bootstrap-server", 1),
        ("consumer-groups --describe --group billing --bootstrap-server", 1),
        ("storm-monitor -t orders -g billing -b", 0),
        ("lag --window 20ms -b", 1),
    ] {
        let output = lagprobe(&format!("{command} {list}")).run().exits(status);
        let text = output.stdout + &output.stderr;
        assert!(text.contains("lead to 2 clusters"), "{command}: {text}");
        assert!(!text.contains("stopped") && !text.contains("logHead"), "{command}: {text}");
    }
}

#[cfg(feature = "watch")]
#[test]
fn watch_gives_no_lag_either() {
    use std::io::{BufRead, BufReader, pipe};

    let (ours, theirs) = (shop().start(), other(shop()));
    let (reader, writer) = pipe().unwrap();
    let first_line = std::thread::spawn(|| BufReader::new(reader).lines().next().unwrap().unwrap());
    let watch = format!("watch --interval 20ms --format json -b {}", both(&ours, &theirs));
    lagprobe(&watch).run_into(writer);
    let line = first_line.join().unwrap();
    assert!(line.contains("clusters-differ") && !line.contains("billing"), "{line}");
}

#[test]
fn the_library_gives_no_lag_either() {
    let (ours, theirs) = (shop().start(), other(shop()));
    let settings = lagprobe::Settings::builder().bootstrap_servers(both(&ours, &theirs));
    let snapshot = lagprobe::collect(&settings.build().unwrap(), &lagprobe::Query::default());
    let report = lagprobe::analyse(snapshot);
    assert_eq!((report.coverage(), report.groups().len()), (lagprobe::Coverage::None, 0));
    assert_eq!(Vec::from_iter(report.findings().iter().map(|it| it.code())), ["clusters-differ"]);
}

#[test]
fn a_second_cluster_that_has_shown_life_is_waited_for() {
    let (ours, theirs) = (shop().start(), other(shop()));
    theirs.on(Api::Metadata).reply(Action::Delay(Duration::from_millis(900)));
    let run = lagprobe(&format!("lag {PATIENT} -b {}", both(&ours, &theirs)));
    run.json().is("none", 1).warns(&["clusters-differ"]);
}

#[test]
fn a_dead_or_silent_address_is_not_waited_for() {
    let (sim, closed, silent) = (shop().start(), ClosedPort::reserve(), shop().start());
    silent.on(Api::ApiVersions).reply(Action::Silence);
    let (_listener, black_hole) = narrow_listener();
    let _queued = TcpStream::connect(black_hole).unwrap();
    for dead in [closed.address(), silent.address(1), black_hole] {
        for list in [format!("{},{dead}", sim.bootstrap()), format!("{dead},{}", sim.bootstrap())] {
            lagprobe(&format!("lag -b {list}")).without_deadline().json().is_the_whole_shop();
        }
    }
}

#[test]
fn the_clusters_own_brokers_cost_no_second_connection() {
    let sim = shop().start();
    let list = [1, 2, 3].map(|id| sim.address(id).to_string()).join(",");
    lagprobe(&format!("lag {PATIENT} -b {list}")).json().is_the_whole_shop();
    assert_eq!(sim.log().connections.len(), 3);
}

/// Two clusters with a login, of which the second has another password for our user.
fn with_other_password() -> (Sim, Sim, String) {
    let theirs = other(with_login(Listener::plaintext()).user(USER, "another"));
    let ours = with_login(Listener::plaintext()).start();
    let list = format!("{},{},{}", both(&ours, &theirs), theirs.address(2), theirs.address(3));
    (ours, theirs, list)
}

#[test]
fn a_password_that_the_second_cluster_rejects_is_sent_there_once() {
    for command in ["lag", "doctor"] {
        let (_ours, theirs, list) = with_other_password();
        // Otherwise doctor, which tries all addresses at once, may meet the rejection first.
        theirs.on(Api::ApiVersions).reply(Action::Delay(Duration::from_millis(200)));
        let run = lagprobe(&format!("{command} {PATIENT} -b {list}"));
        run.login("PLAIN", USER, PASSWORD).json().finds("sasl-credentials-rejected", &[USER]);
        assert_eq!(theirs.log().logins.len(), 1, "{command}");
    }
}

#[cfg(feature = "serve")]
mod later_rounds {
    use std::sync::{Arc, Mutex};
    use std::time::Instant;
    use std::{io, thread};

    use super::*;
    use crate::support::Invocation;

    const NO_LAG: &str = r#"lagprobe_coverage{coverage="none"}"#;
    const COMPLETE: &str = r#"lagprobe_coverage{coverage="complete"}"#;

    fn serve(list: &str, interval: &str) -> Invocation {
        lagprobe(&format!("serve -b {list} --interval {interval} {PATIENT}"))
    }

    #[test]
    fn a_cluster_that_comes_up_later_fails_every_round_until_it_is_the_same() {
        let (ours, theirs) = (shop().start(), other(shop()));
        theirs.stop(1);
        let server = serve(&both(&ours, &theirs), "100ms").start();
        server.await_metric(COMPLETE, 1.0);
        theirs.restart(1);
        server.await_metric(NO_LAG, 1.0).lacks(&["_lag{"]);
        server.await_log("clusters-differ");

        theirs.stop(1);
        assert_eq!(server.await_rounds(3).get(NO_LAG), Some(1.0));
        theirs.change(|cluster| cluster.id = "simulated-cluster".into());
        theirs.restart(1);
        server.await_metric(COMPLETE, 1.0);
        let visits = theirs.log().connections.len();
        server.await_rounds(3);
        assert_eq!(theirs.log().connections.len(), visits);
    }

    #[test]
    fn the_second_cluster_never_takes_over_from_a_first_that_has_died() {
        let (ours, theirs) = (shop().start(), other(shop()));
        theirs.stop(1);
        let server = serve(&both(&ours, &theirs), "100ms").start();
        server.await_metric(COMPLETE, 1.0);
        (1..=3).for_each(|id| ours.stop(id));
        theirs.restart(1);
        server.await_log("clusters-differ");
        server.await_rounds(2).lacks(&["_lag{"]);
    }

    #[test]
    fn a_rejection_by_the_second_cluster_is_not_repeated_and_blocks_no_login_to_the_first() {
        let (ours, theirs, list) = with_other_password();
        let server = serve(&list, "100ms").login("PLAIN", USER, PASSWORD).start();
        server.await_log("sasl-credentials-rejected");
        for _ in 0..2 {
            ours.restart(2);
            assert_eq!(server.await_rounds(3).get(COMPLETE), Some(1.0));
        }
        assert_eq!(theirs.log().logins.len(), 1);
    }

    /// An address for `far` that drops packets for as long as `near` is being asked anything.
    fn slower_than_a_round(near: &Sim, far: SocketAddr) -> SocketAddr {
        let (listener, address) = narrow_listener();
        listener.set_nonblocking(true).unwrap();
        let last_request = Arc::new(Mutex::new((Instant::now(), None)));
        let watched = Arc::downgrade(&last_request);
        near.intercept(move |_, _| {
            let (time, plug) = &mut *last_request.lock().unwrap();
            *time = Instant::now();
            if plug.is_none() {
                *plug = TcpStream::connect_timeout(&address, Duration::from_millis(50)).ok();
            }
            Action::Answer
        });
        thread::spawn(move || {
            while let Some(last_request) = watched.upgrade() {
                thread::sleep(Duration::from_millis(10));
                let (time, plug) = &mut *last_request.lock().unwrap();
                if time.elapsed() > Duration::from_millis(300)
                    && let Ok((client, _)) = listener.accept()
                {
                    *plug = None;
                    let server = TcpStream::connect(far).unwrap();
                    let back = (server.try_clone().unwrap(), client.try_clone().unwrap());
                    for (mut from, mut to) in [(client, server), back] {
                        thread::spawn(move || io::copy(&mut from, &mut to));
                    }
                }
            }
        });
        address
    }

    #[test]
    fn a_cluster_whose_connect_outlasts_a_round_is_caught_in_a_later_one() {
        let (near, far) = (shop().start(), other(shop()));
        let list = format!("{},{}", near.bootstrap(), slower_than_a_round(&near, far.address(1)));
        let server = serve(&list, "2s").start();
        server.await_log("clusters-differ");
    }
}
