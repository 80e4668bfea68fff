//! Commands that `doctor` prints, run by Kafka's own tools.

use std::fs;

use super::Diagnosis;
use crate::sim::ClosedPort;
use crate::support::clinic::{Broker, Clinic, Door, java_of};
use crate::support::{Client, Lab, Mechanism, Outcome, succeed};

/// The shared clinic, with a new topic of 100 records.
fn clinic_with(topic: &str) -> &'static Clinic {
    let clinic = Clinic::shared();
    clinic.create_topic(topic, "");
    clinic.run(&format!("fill {topic} 100"));
    clinic
}

/// Runs a command of the first finding. Nothing changes but `--dry-run`, which becomes `--execute`.
fn apply(outcome: &Outcome, which: usize, admin: &Client) {
    let command = outcome.commands().swap_remove(which);
    let executed: Vec<_> =
        command.iter().map(|word| word.replace("--dry-run", "--execute")).collect();
    Clinic::shared().run_as(Some(admin), &executed);
}

#[test]
#[ignore = "needs the lab"]
fn each_grant_removes_its_finding() {
    let clinic = clinic_with("guarded");
    clinic.run("commit idle guarded 40; commit -$(odd)'ü\\ guarded 40");
    clinic.run("commit old guarded 40; join old classic guarded");
    clinic.run("commit new guarded 40; join new consumer guarded");
    let user = |name| clinic.client(Door::Sasl).login(Mechanism::Plain, name);
    let certified = |name| clinic.client(Door::Mutual).showing(&clinic.file(name));
    let (by_login, by_certificate) = (user("admin"), certified("admin.pem"));
    #[rustfmt::skip]
    let cases: [(_, _, _, &[&str]); 7] = [
        (user("u1"), &by_login, "-g old", &["group-denied", "topic-denied"]),
        (user("u2"), &by_login, "-g new", &["group-denied", "topic-denied"]),
        (user("u3"), &by_login, "--group-regex idle", &["groups-may-be-hidden?", "topics-may-be-hidden?, warning groups-may-be-hidden?"]),
        (user("u4"), &by_login, "--group=-$(odd)'ü\\ -t guarded", &["group-denied, topic-denied", "topic-denied"]),
        (user("u1"), &by_login, "-g old --as-consumer", &["client-rights-missing"]),
        (certified("visitor.pem"), &by_certificate, "-g old", &["group-denied", "topic-denied"]),
        (user("u5"), &by_login, "-g old --principal u5", &["group-denied", "topic-denied"]),
    ];
    for (client, admin, arguments, diagnoses) in cases {
        for diagnosis in diagnoses {
            apply(&client.comes_to(arguments, diagnosis), 0, admin);
        }
        let outcome = client.comes_to(arguments, "");
        assert_eq!(outcome.groups()[0]["lag"], 60, "{outcome}");
    }
}

#[test]
#[ignore = "needs the lab"]
fn the_grant_for_kafka_1_1_works_with_the_script_that_it_names() {
    Lab::take().old_brokers();
    let dir = tempfile::tempdir().unwrap();
    let reserved = [(); 2].map(|()| ClosedPort::reserve());
    let [open, sasl] = reserved.each_ref().map(ClosedPort::address);
    // The folder's name is new to the lab's ZooKeeper too.
    let settings = format!(
        r#"zookeeper.connect=127.0.0.1:19400/guarded{}
        zookeeper.connection.timeout.ms=60000
        zookeeper.session.timeout.ms=60000
        log.dirs=data
        log.cleaner.enable=false
        listeners=PLAINTEXT://{open},SASL_PLAINTEXT://{sasl}
        authorizer.class.name=kafka.security.auth.SimpleAclAuthorizer
        super.users=User:ANONYMOUS;User:admin
        sasl.enabled.mechanisms=PLAIN
        listener.name.sasl_plaintext.plain.sasl.jaas.config=\
          org.apache.kafka.common.security.plain.PlainLoginModule required \
          user_admin="admin-secret" user_u1="u1-secret";"#,
        dir.path().file_name().unwrap().display()
    );
    fs::write(dir.path().join("broker.properties"), settings).unwrap();
    let _broker = Broker::start("1.1.1", &dir.path().join("broker.properties"));
    let user =
        |name| Client::speaking("SASL_PLAINTEXT", &sasl.to_string()).login(Mechanism::Plain, name);
    fs::write(dir.path().join("admin.properties"), user("admin").properties()).unwrap();

    let arguments = "--ignore groups-may-be-hidden";
    let outcome = user("u1").comes_to(arguments, "group-denied");
    let grant = outcome.cites(&["--cluster", "between 2.1 and 3.9"]).commands().swap_remove(0);
    succeed(java_of("3.9.2").arg("kafka.admin.AclCommand").args(&grant[1..]).current_dir(&dir));
    user("u1").comes_to(arguments, "");
}

#[test]
#[ignore = "needs the lab"]
fn each_reset_puts_the_group_where_it_says() {
    let clinic = clinic_with("trimmed");
    clinic.run("stream counter trimmed; fill trimmed 100; trim trimmed 160");
    clinic.run("commit lost trimmed 10; commit ahead trimmed 900; commit far trimmed 900");
    clinic.run("join fresh classic trimmed");
    let admin = clinic.client(Door::Open);
    for (group, diagnosis, which, lag) in [
        ("lost", "commit-before-log-start", 0, 40),
        ("counter", "commit-before-log-start", 0, 40),
        ("ahead", "commit-beyond-log-end", 0, 40),
        ("far", "commit-beyond-log-end", 1, 0),
        ("fresh", "warning no-commit", 0, 40),
    ] {
        let arguments = format!("-g {group}");
        let outcome = admin.comes_to(&arguments, diagnosis);
        if group == "fresh" {
            clinic.run("leave fresh");
        }
        clinic.run_as(None, &outcome.commands()[which]);
        assert_ne!(admin.doctor(&arguments).group(group)["partitions"][0]["status"], "ok");
        apply(&outcome, which, &admin);
        assert_eq!(admin.comes_to(&arguments, "").group(group)["lag"], lag);
    }

    clinic.run("commit logged trimmed 10");
    let outcome = admin.doctor("-t trimmed --offset 0:10");
    let reset = outcome.diagnoses("commit-before-log-start").commands()[0].join(" ");
    clinic.run(&reset.replace("<group>", "logged").replace("--dry-run", "--execute"));
    assert_eq!(admin.comes_to("-g logged", "").group("logged")["lag"], 40);
}

#[test]
#[ignore = "needs the lab"]
fn deleting_the_offsets_of_an_abandoned_topic_leaves_the_others() {
    let clinic = clinic_with("abandoned");
    clinic_with("kept");
    let admin = clinic.client(Door::Open);
    for protocol in ["classic", "consumer"] {
        let (group, arguments) = (format!("moved-{protocol}"), format!("-g moved-{protocol}"));
        clinic.run(&format!("commit {group} abandoned 1; commit {group} kept 90"));
        admin.comes_to(&arguments, "");
        clinic.run(&format!("join {group} {protocol} kept"));
        apply(&admin.comes_to(&arguments, "warning topic-abandoned"), 0, &admin);
        assert_eq!(admin.comes_to(&arguments, "").group(&group)["lag"], 10);
    }

    clinic
        .run("stream mover kept; commit mover abandoned 1; fill kept 1; keep-streaming mover kept");
    apply(&admin.comes_to("-g mover", "warning topic-abandoned"), 0, &admin);
    admin.comes_to("-g mover", "");
}

#[test]
#[ignore = "needs the lab"]
fn a_client_id_of_our_own_escapes_a_quota() {
    let clinic = clinic_with("metered");
    clinic.run("throttle greedy 0.002");
    let (client, arguments) = (clinic.client(Door::Open), "-t metered --offset 0:0");
    client.clone().set("client.id", "greedy").comes_to(arguments, "warning throttled");
    client.doctor(arguments).diagnoses("");
}
