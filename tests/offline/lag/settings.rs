//! Where settings come from, and what happens when they are wrong.

use crate::sim::{Cluster, Listener};
use crate::support::{PASSWORD, USER, lag, lagprobe, login_module, shop, with_login};

#[test]
fn a_flag_beats_a_property_which_beats_the_environment_which_beats_the_file() {
    let sources = ["file", "environment", "property", "flag"];
    let sims = sources.map(|source| {
        let mut cluster = Cluster::new(1);
        cluster.id = source.into();
        cluster.start()
    });
    for given in 1..=sources.len() {
        let mut run = lagprobe("lag");
        // The strongest goes first, so that it does not win merely by coming last.
        for (source, sim) in sources.iter().zip(&sims).take(given).rev() {
            let address = sim.bootstrap();
            run = match *source {
                "file" => run.properties_file(&format!("bootstrap.servers={address}")),
                "environment" => run.env("LAGPROBE_BOOTSTRAP_SERVER", &address),
                "property" => run.property("bootstrap.servers", &address),
                _ => run.arg("--bootstrap-server").arg(&address),
            };
        }
        assert_eq!(run.json().json["cluster"]["id"], sources[given - 1]);
    }
}

#[test]
fn the_environment_names_the_file_unless_a_flag_does() {
    let sim = shop().start();
    for (arguments, client_id) in [("", "from-env"), ("--command-config flag", "from-flag")] {
        let run = lag(&sim).file("env", "client.id=from-env").file("flag", "client.id=from-flag");
        run.env("LAGPROBE_COMMAND_CONFIG", "env").args(arguments).run().exits(0);
        assert_eq!(sim.log().requests.pop().unwrap().client_id.unwrap(), client_id);
    }
}

#[test]
fn the_password_in_the_environment_beats_the_files_and_yields_to_a_property() {
    let sim = with_login(Listener::plaintext()).start();
    let module = login_module("PLAIN", USER, "stale");
    let file = format!(
        "security.protocol=SASL_PLAINTEXT\nsasl.mechanism=PLAIN\nsasl.jaas.config={module}"
    );
    let run = |password| lag(&sim).properties_file(&file).env("LAGPROBE_SASL_PASSWORD", password);
    run(PASSWORD).json().is_the_whole_shop();
    run("stale").login("PLAIN", USER, PASSWORD).json().is_the_whole_shop();
}

#[test]
fn an_applications_own_file_works_as_it_is_and_its_group_id_selects_nothing() {
    let sim = shop().start();
    let file = format!(
        "# The billing service\r\n! since 2019\r\n\r\n  bootstrap.servers : {}\r\n\
         group.id billing\r\nauto.offset.reset=earliest\r\nisolation.level=read_committed\r\n\
         key.deserializer=org.apache.kafka.common.serialization.StringDeserializer\r\n",
        sim.bootstrap()
    );
    lagprobe("lag").properties_file(&file).json().is_the_whole_shop();
}

#[test]
fn addresses_are_taken_in_the_forms_that_kafka_prints() {
    let sim = shop().start();
    let (address, port) = (sim.bootstrap(), sim.address(1).port());
    for list in [format!("PLAINTEXT://{address}"), format!("localhost:{port}, {address},")] {
        lagprobe("lag -b").arg(&list).json().is_the_whole_shop();
    }
}

#[test]
fn a_duration_takes_each_unit() {
    let sim = shop().start();
    for duration in ["30000ms", "30s", "1m", "1h", "1d"] {
        lag(&sim).arg("--timeout").arg(duration).run().exits(0);
    }
}

#[test]
fn a_bad_argument_exits_2_and_is_named_before_anything_is_dialled() {
    let sim = shop().start();
    for (arguments, named) in [
        ("--no-such-flag", "--no-such-flag"),
        ("--format yaml", "--format"),
        ("--by colour", "--by"),
        ("--sort size", "--sort"),
        ("--timeout 10", "--timeout"),
        ("--timeout 1,5", "--timeout"),
        ("--timeout 99999999999999999999d", "--timeout"),
        ("--group-regex (", "--group-regex"),
        ("--exclude-group a)|(b", "--exclude-group"),
        ("--resolve nonsense", "--resolve"),
        ("--ignore topic-denyed", "topic-denyed"),
        ("--max-reply-size lots", "--max-reply-size"),
        ("-X no-equals-sign", "-X"),
        ("-X security.protocol=TLS", "security.protocol"),
        ("-X security.protocol=SASL_PLAINTEXT -X sasl.mechanism=CRAM-MD5", "sasl.mechanism"),
        ("-X security.protocol=SASL_PLAINTEXT -X sasl.mechanism=PLAIN", "sasl.jaas.config"),
        ("-X security.protocol=SSL -X ssl.truststore.location=absent.pem", "absent.pem"),
        ("-F absent.properties", "absent.properties"),
        ("-F /dev/zero", "4 MiB"),
    ] {
        println!("{arguments}");
        assert_eq!(lag(&sim).args(arguments).run().exits(2).says(&[named]).stdout, "");
    }
    assert_eq!(sim.log().connections, [0; 0]);
}

#[test]
fn a_missing_or_malformed_address_exits_2() {
    for arguments in ["", "-b ,", "-b localhost:port", "-b localhost:65536", "-b [::1"] {
        lagprobe("lag").args(arguments).run().exits(2).says(&["--bootstrap-server"]);
    }
}

#[test]
fn a_name_too_long_for_the_protocol_is_refused_and_no_crash() {
    let (sim, name) = (shop().start(), "x".repeat(40_000));
    for flag in ["-g", "-t"] {
        assert_ne!(lag(&sim).arg(flag).arg(&name).run().status, Some(0));
    }
}

#[test]
fn a_bad_file_exits_2_and_is_named() {
    let sim = shop().start();
    lag(&sim).properties_file("client.id=\\u12").run().exits(2).says(&["client.properties"]);
    lag(&sim).trusting("not a certificate").run().exits(2).says(&["ca.pem"]);
}

#[test]
fn bad_settings_still_give_a_json_document() {
    let report = lag(&shop().start()).property("security.protocol", "TLS").json();
    report.is("none", 2).totals(&[]).finds("config-invalid", &["security.protocol"]);
}

#[test]
fn a_mistake_next_to_a_secret_does_not_show_the_secret() {
    let sim = shop().start();
    for argument in [
        format!("sasl.jaas.config=Module required username=\"u\" password=\"{PASSWORD}"),
        format!("sasl.jaas.config=Module required username=\"u\" password=a {PASSWORD};"),
        format!("sasl.jaas.config={PASSWORD}"),
        format!("sasl.password:{PASSWORD}"),
    ] {
        let run = lag(&sim).login("PLAIN", USER, "other").arg("-X").arg(&argument);
        run.run().exits(2).hides(PASSWORD);
    }
}

#[test]
fn help_and_version_go_to_standard_output() {
    lagprobe("lag --help").run().exits(0).shows(&["--bootstrap-server"]);
    lagprobe("--version").run().exits(0).shows(&[concat!("lagprobe ", env!("CARGO_PKG_VERSION"))]);
    lagprobe("").run().exits(2).says(&["lag"]);
}

#[test]
fn a_property_that_fell_apart_is_not_echoed() {
    for words in ["sasl.password hunter2", "sasl.password=my hunter2", "sasl.password=my hunter2=="]
    {
        let output = lagprobe("lag -X").args(words).run().exits(2);
        output.says(&["KEY=VALUE"]).hides("hunter2");
    }
}
