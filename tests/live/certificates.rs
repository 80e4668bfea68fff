//! The chains of tests/pki/chains.txt, as a Java server presents them to Kafka's client and to lagprobe.

mod revocation;

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Command, Stdio};

use crate::sim::{Cluster, Group, Topic};
use crate::support::{LAGPROBE, Lab, verdict};

const CHAINS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/pki/chains");

#[test]
#[ignore = "needs the lab"]
fn no_chain_that_java_refuses_is_accepted() {
    let lab = Lab::take();
    // Behind the TLS is a simulated broker, since it must advertise each row's host name.
    let group = Group::memberless("billing").commits("orders", [90]);
    let sim = Cluster::new(1).topic(Topic::new("orders", [200])).group(group).start();
    let port = sim.address(1).port();
    let mut java = lab.program("Chains");
    java.arg(port.to_string()).stdin(Stdio::piped()).stdout(Stdio::piped());
    let mut java = java.spawn().unwrap();
    let mut answers = BufReader::new(java.stdout.take().unwrap()).lines();

    let scratch = tempfile::tempdir().unwrap();
    let [chain, trust] = ["chain", "trust"].map(|name| scratch.path().join(name));
    let rows = include_str!("../pki/chains.txt").lines();
    for row in rows.filter(|row| !row.is_empty() && !row.starts_with('#')) {
        let cells: Vec<&str> = row.split_whitespace().collect();
        let [presented, trusted, host, by_java, by_us] = cells[..] else { panic!("{row}") };
        assert!(by_java == "ok" || by_us != "ok", "{row}");
        concatenate(presented, &chain);
        concatenate(trusted, &trust);
        let own_key = format!("{CHAINS}/{presented}.key");
        let key =
            if Path::new(&own_key).exists() { own_key } else { format!("{CHAINS}/broker.key") };
        let question = format!("{key}\t{}\t{}\t{host}\n", chain.display(), trust.display());
        java.stdin.as_mut().unwrap().write_all(question.as_bytes()).unwrap();
        let answer = answers.next().unwrap().unwrap();
        let (tls_port, found) = answer.split_once(' ').unwrap();
        assert!(found.starts_with(by_java), "{row}: Java says {found}");

        let (host, check) = if host == "-" { ("unchecked.test", "") } else { (host, "https") };
        sim.change(|cluster| cluster.broker_mut(1).host = host.into());
        for version in ["TLSv1.2", "TLSv1.3"] {
            let mut command = Command::new(LAGPROBE);
            command.args(["lag", "--timeout", "60s", "-b", &format!("{host}:{port}")]);
            command.args(["--resolve", &format!("{host}:{port}=127.0.0.1:{tls_port}")]);
            command.arg("-Xsecurity.protocol=SSL");
            command.arg(format!("-Xssl.truststore.location={}", trust.display()));
            command.arg(format!("-Xssl.enabled.protocols={version}"));
            command.arg(format!("-Xssl.endpoint.identification.algorithm={check}"));
            let found = verdict(&mut command);
            assert_eq!(found.split(':').next(), Some(by_us), "{row}, {version}: {found}");
        }
    }
    // Waiting closes its input, which ends it.
    assert!(java.wait().unwrap().success());
}

fn concatenate(names: &str, into: &Path) {
    let read = |name| fs::read_to_string(format!("{CHAINS}/{name}.pem")).unwrap();
    fs::write(into, names.split('+').map(read).collect::<String>()).unwrap();
}
