//! The monitor's sources of settings, which rank as Storm's do and not as lagprobe's.

use std::fs;
use std::os::unix::fs::symlink;

use tempfile::TempDir;

use super::monitor;
use crate::sim::{ClosedPort, Listener, Sim};
use crate::support::{
    Invocation, PASSWORD, USER, jaas_file, lagprobe, lagprobe_as, login_module, shop, with_login,
};

const NAME: &str = "storm-kafka-monitor";

/// A Storm installation with lagprobe linked in.
struct Storm(TempDir);

impl Storm {
    fn with_password(password: &str) -> Self {
        let storm = Self(tempfile::tempdir().unwrap());
        ["bin", "conf"].into_iter().for_each(|name| fs::create_dir(storm.path(name)).unwrap());
        symlink(env!("CARGO_BIN_EXE_lagprobe"), storm.link()).unwrap();
        fs::write(storm.path("conf/storm_jaas.conf"), jaas_file(password)).unwrap();
        storm
    }

    fn path(&self, within: &str) -> String {
        self.0.path().join(within).display().to_string()
    }

    fn link(&self) -> String {
        self.path(&format!("bin/{NAME}"))
    }
}

fn logging_in(program: &str, sim: &Sim) -> Invocation {
    lagprobe_as(
        program,
        &format!("-t orders -g billing -b {} -s SASL_PLAINTEXT -m PLAIN", sim.bootstrap()),
    )
}

#[test]
fn the_jaas_file_is_found_as_storms_script_finds_it() {
    let sim = with_login(Listener::plaintext()).start();
    let (storm, other) = (Storm::with_password(PASSWORD), Storm::with_password("wrong"));
    logging_in(&storm.link(), &sim).run().gives_billings_lag();
    logging_in(NAME, &sim).env("PATH", &storm.path("bin")).run().gives_billings_lag();
    logging_in(&other.link(), &sim)
        .env("STORM_CONF_DIR", &storm.path("conf"))
        .run()
        .gives_billings_lag();
    monitor(&sim, "-t orders -g billing -s SASL_PLAINTEXT -m PLAIN")
        .env("STORM_BASE_DIR", &storm.path(""))
        .run()
        .gives_billings_lag();

    let link_to_link = other.path(&format!("conf/deep/{NAME}"));
    fs::create_dir(other.path("conf/deep")).unwrap();
    symlink(storm.link(), &link_to_link).unwrap();
    logging_in(&link_to_link, &sim).run().gives_billings_lag();
}

#[test]
fn the_spouts_login_and_storms_jvm_options_beat_the_jaas_file() {
    let sim = with_login(Listener::plaintext()).start();
    let storm = Storm::with_password("stale-password");
    let run = || logging_in(&storm.link(), &sim).file("other.conf", jaas_file(PASSWORD));
    let option = "-Djava.security.auth.login.config=other.conf";
    run().env("STORM_JAR_JVM_OPTS", option).run().gives_billings_lag();
    let inline =
        format!("sasl.jaas.config={}", login_module("PLAIN", USER, PASSWORD).replace('=', r"\="));
    run().args("-c extra").file("extra", inline).run().gives_billings_lag();
    run()
        .env("KAFKA_OPTS", option)
        .run()
        .explains(&["[sasl-credentials-rejected"])
        .hides("stale-password");
}

#[test]
fn the_jaas_file_is_not_read_without_sasl() {
    let (sim, storm) = (shop().start(), Storm::with_password("\"broken"));
    let arguments = format!("-t orders -g billing -b {}", sim.bootstrap());
    lagprobe_as(&storm.link(), &arguments).run().gives_billings_lag();
    logging_in(&storm.link(), &sim).run().explains(&["storm_jaas.conf, line 1"]);
}

#[test]
fn the_properties_file_beats_the_flags() {
    let (sim, closed) = (shop().start(), ClosedPort::reserve());
    let file = format!(
        "bootstrap.servers={}\ngroup.id=billing\nsecurity.protocol=PLAINTEXT",
        sim.bootstrap()
    );
    lagprobe(&format!("storm-monitor -t orders -g other -b {} -s SSL -c extra", closed.address()))
        .file("extra", file)
        .run()
        .gives_billings_lag();
}

#[test]
fn lagprobes_own_variables_do_not_reach_a_spouts_cluster() {
    let sim = with_login(Listener::plaintext()).start();
    logging_in(&Storm::with_password(PASSWORD).link(), &sim)
        .env("LAGPROBE_SASL_PASSWORD", "for-another-cluster")
        .env("LAGPROBE_COMMAND_CONFIG", "other")
        .file("other", "group.id=stopped")
        .run()
        .gives_billings_lag();
}
