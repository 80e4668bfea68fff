//! `--window` in real time: its samples, its manners, and what it must live through.

use std::fs;
use std::process::{Command, Stdio};
use std::time::Duration;

use serde_json::json;

use super::{app_at, ask, place};
use crate::sim::{Action, Api, Authority, Cluster, Listener, Mechanism, Sim, Subject, Tls};
use crate::support::{PASSWORD, Terminal, USER, guarded, plain_login_properties, shop, with_login};

/// Closes the only broker's connection during the first sample, after a change that decides who may come back.
fn interrupt(sim: &Sim, change: impl FnOnce(&mut Cluster) + Send + 'static) {
    let mut change = Some(change);
    sim.intercept(move |request, cluster| {
        match change.take_if(|_| request.api == Api::OffsetFetch) {
            Some(change) => {
                change(cluster);
                Action::Close
            }
            None => Action::Answer,
        }
    });
}

fn five_behind() -> Cluster {
    app_at(1, 0, 5)
}

#[test]
fn samples_share_their_connections_and_only_the_last_searches_for_ages() {
    let (sim, mut offset) = (five_behind().start(), 0);
    sim.on(Api::OffsetFetch).change(move |cluster| {
        offset += 100;
        place(cluster, 0, offset, offset + 5);
    });
    let report = ask(&sim, "lag --window 1s --age").json();
    let group = report.group_has("app", json!({"lag": 5, "health": "ok"})).group("app");
    assert!(
        group["produce_rate"].as_f64() > Some(0.0)
            && group["produce_rate"] == group["consume_rate"],
        "{group}"
    );
    let log = sim.log();
    assert!((2..=6).contains(&log.count(Api::OffsetFetch)), "{}", log.count(Api::OffsetFetch));
    assert!(
        log.count(Api::DescribeConfigs) == 1 && log.connections.len() <= 2,
        "{:?}",
        log.connections
    );
}

#[test]
fn a_short_window_says_unknown_and_not_stalled() {
    let sim = shop().start();
    let report = ask(&sim, "lag --window 20ms").json();
    let still =
        json!({"health": "unknown", "produce_rate": 0.0, "consume_rate": 0.0, "eta_seconds": null});
    report.is_the_whole_shop().group_has("billing", still.clone()).group_has("stopped", still);
    let doctor = ask(&sim, "doctor --window 20ms --stall-after 1ms --ignore slow-broker").json();
    doctor.is("complete", 1).warns(&["no-members", "stalled"]);
    // Bad news about consumers is still a lag that was read in full.
    ask(&sim, "lag --window 20ms --stall-after 1ms").run().exits(0).says(&["error[stalled]"]);
}

#[test]
fn nobody_waits_out_a_window_to_learn_that_there_is_nothing_to_sample() {
    let locked = with_login(Listener::plaintext()).start();
    let rejected = ask(&locked, "lag --window 1h").login("PLAIN", USER, "wrong").json();
    rejected.is("none", 1).warns(&["sasl-credentials-rejected"]);
    assert_eq!(locked.log().logins.len(), 1);
    ask(&shop().start(), "lag --window 1h -g biling").json().finds("group-not-found", &["billing"]);
    ask(&guarded(&[], &["*"]).start(), "doctor --window 1h -g billing")
        .json()
        .finds("group-denied", &[]);
}

#[test]
fn progress_shows_only_on_a_terminal_and_is_wiped_at_the_end() {
    let sim = shop().start();
    assert_eq!(ask(&sim, "lag --window 20ms").run().exits(0).stderr, "");

    let (terminal, stderr) = Terminal::open(80);
    let status = Command::new(env!("CARGO_BIN_EXE_lagprobe"))
        .env_clear()
        .env("TERM", "xterm")
        .args(["lag", "--window", "20ms", "--timeout", "1m", "-b", &sim.bootstrap()])
        .stdout(Stdio::null())
        .stderr(stderr)
        .status();
    let shown = terminal.contents();
    assert!(status.unwrap().success() && shown.contains("sample 1 taken"), "{shown:?}");
    assert!(shown.ends_with("\r\x1b[2K"), "{shown:?}");
}

#[test]
fn it_outlives_its_login() {
    let lifetime = Duration::from_secs(2);
    let listener = Listener::plaintext().sasl([Mechanism::plain()]).session_lifetime(lifetime);
    let sim = five_behind().listener(listener).user(USER, PASSWORD).start();
    // The first login then ends within a sample, however late it began, and the next between two.
    sim.on(Api::OffsetFetch).times(1).reply(Action::Delay(lifetime));
    let report = ask(&sim, "lag --window 5s").login("PLAIN", USER, PASSWORD).json();
    report.is("complete", 0).warns(&[]).group_has("app", json!({"lag": 5, "produce_rate": 0.0}));
    let logins = sim.log().logins;
    assert!(logins.len() >= 2 && logins.iter().all(|login| login.accepted), "{logins:?}");
}

#[test]
fn it_picks_up_a_key_store_that_was_replaced_on_disk() {
    let [ca, old, new] = ["brokers", "old clients", "new clients"].map(Authority::new);
    let admitting = |clients| Listener::tls(Tls::issued_by(&ca).requiring_clients_of(clients));

    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, old.issue(Subject::new("before")).key_store_pem()).unwrap();

    let sim = five_behind().listener(admitting(&old)).start();
    let (path, listener, renewed) =
        (file.path().to_owned(), admitting(&new), new.issue(Subject::new("after")).key_store_pem());
    interrupt(&sim, move |cluster| {
        fs::write(path, renewed).unwrap();
        cluster.broker_mut(1).listener = listener;
    });
    let run = ask(&sim, "lag --window 1s").trusting(&ca.pem()).property("ssl.keystore.type", "PEM");
    let report = run.property("ssl.keystore.location", file.path().to_str().unwrap()).json();
    report.is("complete", 0).totals(&["app 5"]).warns(&[]);
    let users: Vec<_> = sim.log().requests.into_iter().filter_map(|request| request.user).collect();
    assert_eq!([users.first().unwrap(), users.last().unwrap()], ["CN=before", "CN=after"]);
}

#[test]
fn it_picks_up_a_password_that_was_replaced_on_disk() {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, plain_login_properties(PASSWORD)).unwrap();
    let sim = five_behind()
        .listener(Listener::plaintext().sasl([Mechanism::plain()]))
        .user(USER, PASSWORD)
        .start();
    let path = file.path().to_owned();
    interrupt(&sim, move |cluster| {
        fs::write(path, plain_login_properties("rotated")).unwrap();
        cluster.passwords.insert(USER.into(), "rotated".into());
    });
    let report = ask(&sim, "lag --window 1s -F").path(&file).json();
    report.is("complete", 0).totals(&["app 5"]).warns(&[]);
    // Once as a broker and once as a bootstrap address, within the one sample.
    assert!(sim.log().logins.iter().filter(|login| !login.accepted).count() <= 2);
}
