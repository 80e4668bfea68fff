//! JAAS files.

use crate::sim::Listener;
use crate::support::{PASSWORD, jaas_file, lag, with_login};

#[test]
fn a_jaas_file_is_found_by_the_flag_or_by_kafka_opts_and_the_variable_beats_its_password() {
    let sim = with_login(Listener::plaintext()).start();
    let run = |password: &str| {
        lag(&sim)
            .file("jaas.conf", jaas_file(password))
            .args("-X security.protocol=SASL_PLAINTEXT -X sasl.mechanism=PLAIN")
    };
    for run in [
        run(PASSWORD).args("--jaas-config jaas.conf"),
        run(PASSWORD).env("KAFKA_OPTS", "-Xmx1g -Djava.security.auth.login.config=jaas.conf"),
        run("outdated").args("--jaas-config jaas.conf").env("LAGPROBE_SASL_PASSWORD", PASSWORD),
    ] {
        run.json().is_the_whole_shop();
    }
    let broken = run(&format!("\"{PASSWORD}")).args("--jaas-config jaas.conf").run();
    broken
        .exits(2)
        .says(&["config-invalid", "jaas.conf, line 1", "a quote is not closed"])
        .hides(PASSWORD);
}
