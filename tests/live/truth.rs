//! Every group shows what `tests/lab/truth.txt` says, whichever way it is reached.

use crate::support::{Lab, Listener, Mechanism, OLD_TRUTH, TRUTH, group_names, only};

#[test]
#[ignore = "needs the lab"]
fn every_listener_and_mechanism_shows_the_truth() {
    let lab = Lab::take();
    let clients = [
        lab.client(Listener::Plaintext),
        lab.client(Listener::Tls),
        lab.client(Listener::Sasl).login(Mechanism::Plain, "probe"),
        lab.client(Listener::Sasl).login(Mechanism::Scram256, "probe"),
        lab.client(Listener::Sasl).login(Mechanism::Scram512, "probe"),
        lab.client(Listener::SaslTls).login(Mechanism::Scram512, "probe"),
        lab.client(Listener::MutualTls).showing(lab.tls_file("probe-keystore.pem").as_ref()),
        lab.as_user("reader"),
    ];
    for client in clients {
        client.lag(&[]).assert_groups(TRUTH).assert_coverage("complete", 0);
    }
}

#[test]
#[ignore = "needs the lab"]
fn a_named_group_of_any_type_shows_the_truth() {
    let lab = Lab::take();
    for name in group_names(TRUTH) {
        lab.as_user("probe")
            .lag(&["-g", name])
            .assert_groups(&only(TRUTH, &[name]))
            .assert_coverage("complete", 0);
    }
}

#[test]
#[ignore = "needs the lab"]
fn naming_a_topic_keeps_only_its_partitions() {
    let lab = Lab::take();
    lab.as_user("probe")
        .lag(&["-g", "mixed-idle", "-g", "mixed-modern", "-t", "payments"])
        .assert_groups(
            "mixed-idle: classic Empty 0 100 0
               payments-0 ok 0 0 50 50
               payments-1 ok 0 0 50 50
             mixed-modern: consumer Stable 1 100 0
               payments-0 ok 0 0 50 50 client=mixed-modern-1
               payments-1 ok 0 0 50 50 client=mixed-modern-1",
        )
        .assert_coverage("complete", 0);
}

#[test]
#[ignore = "needs the lab"]
fn resolve_reaches_brokers_that_advertise_the_wrong_port() {
    let lab = Lab::take();
    let routes = [1, 2, 3].map(|id| format!("--resolve=127.0.0.1:19{id}06=127.0.0.1:19{id}05"));
    lab.client(Listener::Astray)
        .lag(&routes.each_ref().map(String::as_str))
        .assert_groups(TRUTH)
        .assert_coverage("complete", 0);
}

#[test]
#[ignore = "needs the lab"]
fn old_brokers_show_the_truth_with_and_without_a_login() {
    let lab = Lab::take();
    for (release, port) in lab.old_brokers() {
        println!("Kafka {release}");
        let open = lab.as_admin().at(&format!("127.0.0.1:{port}"));
        let logged_in = lab.as_user("probe").at(&format!("127.0.0.1:{}", port + 1));
        for client in [open, logged_in] {
            for selection in [&[][..], &["-g", "billing", "-g", "shipping"]] {
                client.lag(selection).assert_groups(OLD_TRUTH).assert_coverage("complete", 0);
            }
        }
    }
}
