//! The config file, and `lagprobe clusters`.

use crate::sim::{ClosedPort, Listener, Sim};
use crate::support::{Invocation, PASSWORD, lagprobe, plain_login_properties, shop, with_login};

fn configured(arguments: &str, guarded: &Sim, open: &str) -> Invocation {
    let config = format!(
        "default-cluster = 'prod'\n[cluster.prod]\nbootstrap-server = '{}'\ncommand-config = 'prod.properties'\n\
         [cluster.staging]\nbootstrap-server = '{open}'",
        guarded.bootstrap()
    );
    let run = lagprobe(arguments).env("LAGPROBE_CONFIG", "etc/config.toml");
    run.file("etc/config.toml", config)
        .file("etc/prod.properties", plain_login_properties(PASSWORD))
}

#[test]
fn a_name_brings_its_address_and_file_and_an_address_never_borrows_the_defaults() {
    let (prod, staging) = (with_login(Listener::plaintext()).start(), shop().start());
    let run = |arguments| configured(arguments, &prod, &staging.bootstrap());
    for arguments in ["lag", "lag --cluster prod", "lag --cluster staging"] {
        run(arguments).json().is_the_whole_shop();
    }
    run("consumer-groups --list --cluster staging").run().exits(0).shows(&["billing"]);
    run("doctor").run().exits(0).shows(&["cluster prod of the config file"]);
    run("lag -b").arg(&prod.bootstrap()).json().finds("sasl-required", &[]);
    run("lag")
        .env("LAGPROBE_BOOTSTRAP_SERVER", &prod.bootstrap())
        .json()
        .finds("sasl-required", &[]);
    let replaced =
        run("lag --cluster staging").env("LAGPROBE_BOOTSTRAP_SERVER", &staging.bootstrap());
    replaced
        .json()
        .finds("config-invalid", &["replaces what the config file says of cluster staging"]);
    run("lag --cluster stagign").run().exits(2).says(&["Did you mean staging?"]);
    run("lag --cluster prod --cluster staging").run().exits(2).says(&["several clusters"]);
    assert!(run("completions bash").run().stdout.contains("prod staging"));
}

#[test]
fn clusters_says_which_answer() {
    let (prod, closed) = (with_login(Listener::plaintext()).start(), ClosedPort::reserve());
    let output = configured("clusters", &prod, &closed.address().to_string()).run().exits(1);
    output.shows(&["prod yes 3 default", "staging no connection-refused:"]).hides(PASSWORD);
}

#[test]
fn a_bad_config_file_is_explained_without_its_secrets() {
    for (text, phrase) in [
        ("[cluster.a]\nbootstrap-servers = 'a:1'", "line 2: unknown field `bootstrap-servers`"),
        ("[cluster.a]\nbootstrap-servers = 'a:1'", "Did you mean bootstrap-server?"),
        ("default-cluster = 'b'\n[cluster.a]", "line 1: c.toml has no cluster"),
        ("[cluster.'a b']", "cannot be the name"),
        ("[cluster.a]\nproxy = \u{201c}hunter2\u{201d}", "a curly quote"),
        ("[cluster.a]\nproxy = '${env:ABSENT}'", "ABSENT is not set"),
        ("[cluster.a]\nbootstrap-server = 'a:1'\nproxy = 'http://ann:hunter2/x@p'", "socks5h://"),
    ] {
        for saved in [text.to_owned(), format!("\u{feff}{}", text.replace('\n', "\r\n"))] {
            let run = lagprobe("lag --config c.toml --cluster a").file("c.toml", saved);
            run.run().exits(2).says(&[phrase]).hides("hunter2");
        }
    }
}
