//! Proxies, simulated. `scripts/test-proxies` uses real ones.

use std::io::{self, BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};
use std::thread;

use crate::sim::ClosedPort;
use crate::support::{at, lag, lagprobe, shop};

/// An HTTP proxy that wants `ann:hunter2`, and alone knows the name `inside.invalid`.
fn proxy() -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap().to_string();
    thread::spawn(move || {
        listener.incoming().flatten().for_each(|it| drop(thread::spawn(|| tunnel(it))))
    });
    address
}

fn tunnel(mut client: TcpStream) -> io::Result<()> {
    let (mut reader, mut head) = (BufReader::new(client.try_clone()?), String::new());
    while reader.read_line(&mut head)? > "\r\n".len() {}
    if !head.contains("Basic YW5uOmh1bnRlcjI=") {
        return client.write_all(b"HTTP/1.0 407 No\r\n\r\n");
    }
    let target = head.split(' ').nth(1).unwrap().replace("inside.invalid", "127.0.0.1");
    let Ok(mut broker) = TcpStream::connect(target) else {
        return client.write_all(b"HTTP/1.0 502 No\r\n\r\n");
    };
    client.write_all(b"HTTP/1.0 200 Connection established\r\n\r\n")?;
    let mut back = broker.try_clone()?;
    thread::spawn(move || io::copy(&mut back, &mut client));
    io::copy(&mut reader, &mut broker).map(drop)
}

#[test]
fn the_proxy_looks_names_up_and_its_password_is_never_shown() {
    let (sim, url) = (shop().start(), format!("http://ann:hunter2@{}", proxy()));
    let inside = sim.bootstrap().replace("127.0.0.1", "inside.invalid");
    lagprobe("lag -b").arg(&inside).env("LAGPROBE_PROXY", &url).json().is_the_whole_shop();
    let doctor = at(&sim, "doctor --trace").arg("--proxy").arg(&url).run().exits(0);
    doctor.shows(&["passed TCP proxy", "passed Proxy tunnel"]).hides("hunter2");
}

#[test]
fn each_failure_of_a_proxy_is_told_apart() {
    let (sim, proxy, closed) = (shop().start(), proxy(), ClosedPort::reserve());
    let closed = closed.address();
    for (url, phrase) in [
        (format!("socks5h://{closed}"), "cannot be reached"),
        (format!("http://ann:hunter3@{proxy}"), "refused the login"),
        (format!("http://{proxy}"), "the URL holds no login"),
    ] {
        lag(&sim).arg("--proxy").arg(&url).json().is("none", 1).finds("proxy-failed", &[phrase]);
    }
    let dead_broker = lagprobe(&format!("lag -b {closed} --proxy http://ann:hunter2@{proxy}"));
    dead_broker.json().finds("proxy-failed", &[&format!("cannot reach {closed}"), "502"]);
}
