//! On the command line.

use regex::Regex;

use super::{Leaks, SECRET, bare, unmistakable};
use crate::support::{assert_holds, at, lagprobe, shop};

/// The values that are names, which any word may be.
const NAMES: [&str; 5] = ["NAME", "RE", "LIST", "HOST:PORT", "HOST:PORT=HOST:PORT"];

fn commands() -> Vec<String> {
    let help = lagprobe("--help").run().exits(0).stdout;
    let listed = Regex::new(r"(?m)^  ([a-z-]+)  +[A-Z]").unwrap();
    listed.captures_iter(&help).map(|found| found[1].to_owned()).collect()
}

/// Each flag of the command, with the name of its value if it takes one.
fn flags(command: &str) -> Vec<(String, String)> {
    let help = lagprobe("help").arg(command).run().exits(0).stdout;
    let listed = Regex::new(r"(?m)^ {2,6}(?:-\w, )?(--[a-z-]+|-X)(?: \[?<([^>]+)>)?").unwrap();
    let flag = |found: regex::Captures| {
        (found[1].to_owned(), found.get(2).map_or("", |name| name.as_str()).to_owned())
    };
    listed.captures_iter(&help).map(flag).collect()
}

/// Arguments with which the command runs once and ends, less any that sets `flag`.
fn ordinary(command: &str, bootstrap: &str, flag: &str) -> String {
    let server = format!("--bootstrap-server {bootstrap}");
    let brokers = format!("--bootstrap-brokers {bootstrap}");
    let login = "-X security.protocol=SASL_PLAINTEXT -X sasl.mechanism=PLAIN";
    let mut arguments: Vec<&str> = match command {
        "lag" | "doctor" if flag == "--from" => vec![],
        "lag" | "doctor" | "check" => vec![&server],
        "watch" => vec![&server, "--count 1", "--format json"],
        "commits" => vec![&server, "--group billing"],
        // It reads all its other flags before it refuses this.
        "serve" => vec![&server, "--listen 127.0.0.1:0", "--webhook none"],
        "consumer-groups" => vec![&server, "--describe", "--group billing"],
        "storm-monitor" => vec![&brokers, "--topics orders", "--groupid billing"],
        _ => vec![],
    };
    arguments.retain(|given| given.split(' ').next() != Some(flag));
    arguments.extend((flag == "--jaas-config").then_some(login));
    arguments.extend((flag == "--webhook").then_some("--no-age --crit-age 1m"));
    arguments.extend((flag == "--sasl-mechanism").then_some("-s SASL_PLAINTEXT"));
    format!("{command} {}", arguments.join(" "))
}

#[test]
fn no_flag_of_any_command_repeats_a_secret() {
    let (sim, mut leaks, mut tried) = (shop().start(), Leaks::default(), 0);
    for command in commands() {
        for (flag, value) in flags(&command) {
            let mut secrets = Vec::from(unmistakable());
            secrets.extend(bare().into_iter().filter(|_| !NAMES.contains(&&*value)));
            // These make what they name, and must do so in the test's own directory.
            secrets.retain(|it| !(it.starts_with('/') && ["--dir", "--state"].contains(&&*flag)));
            secrets.truncate(if value.is_empty() { 1 } else { usize::MAX });
            for (secret, is_joined) in secrets.iter().zip([true, false].into_iter().cycle()) {
                let run = lagprobe(&ordinary(&command, &sim.bootstrap(), &flag));
                let run = if is_joined {
                    run.arg(&format!("{flag}={secret}"))
                } else {
                    run.arg(&flag).arg(secret)
                };
                let output = run.run();
                leaks.search(
                    &format!("{command} {flag} {secret}"),
                    &(output.stdout + &output.stderr),
                );
            }
            tried += 1;
        }
    }
    assert!(tried > 100, "only {tried} flags were found");
    leaks.assert_none();
}

#[test]
fn no_stray_argument_is_repeated() {
    let mut leaks = Leaks::default();
    let as_flags =
        [format!("--{SECRET}"), format!("--sasl.password:{SECRET}"), format!("-p{SECRET}")];
    for command in commands().into_iter().chain([String::new()]) {
        for secret in unmistakable().iter().chain(&bare()).chain(&as_flags) {
            let output = lagprobe(&command).arg(secret).run();
            leaks.search(&format!("{command} {secret}"), &(output.stdout + &output.stderr));
        }
    }
    leaks.assert_none();
}

#[test]
fn the_error_still_says_what_is_wrong_and_where() {
    let sim = shop().start();
    let setting = format!("sasl.password={SECRET}");
    for (arguments, facts) in [
        ("lag -t orders billing".into(), &["unexpected argument 'billing'"][..]),
        ("lag client.properties".into(), &["unexpected argument 'client.properties'", "put -F"]),
        ("lag --grop billing".into(), &["'--grop'", "mean --group?"]),
        ("consumer-group".into(), &["'consumer-group'", "lagprobe consumer-groups"]),
        ("lag --format jsno".into(), &["'jsno'", "json"]),
        ("lag --timeout 1h30".into(), &["'1h30'", "a number and ms"]),
        ("lag -F conf/client.proprties".into(), &["conf/client.proprties", "No such file"]),
        (format!("lag -g a {SECRET}"), &["unexpected argument", "it is argument 4"]),
        (format!("lag -F {SECRET}"), &["the properties file", "No such file"]),
        (format!("lag --timeout {SECRET}"), &["--timeout", "a number and ms"]),
        (format!("lag -g {setting}"), &["the value of -g holds the setting sasl.password"]),
        (format!("lag --group={setting}"), &["the value of --group holds"]),
        (format!("lag -g{setting}"), &["argument 2 holds"]),
    ] {
        let output = at(&sim, &arguments).run().exits(2);
        assert_holds(&output.stderr.split_whitespace().collect::<Vec<_>>().join(" "), facts);
    }
}

#[test]
fn a_file_of_secrets_given_to_the_wrong_flag_is_not_quoted() {
    let (sim, mut leaks) = (shop().start(), Leaks::default());
    let login = "-X security.protocol=SASL_PLAINTEXT -X sasl.mechanism=PLAIN";
    let rule = "[[group]]\nmatch = 'a'\n";
    for contents in [
        SECRET.into(),
        format!("{SECRET}=1"),
        format!("group = '{SECRET}'"),
        format!("{rule}warn-lag = '{SECRET}'"),
        format!("{rule}ignore = ['{SECRET}']"),
        format!("[[group]]\nmatch = '({SECRET}'"),
        format!(r#"{{"token": "{SECRET}"}}"#),
        format!("KafkaClient {{ {SECRET} required; }};"),
    ] {
        for flag in ["-F", "--rules", "--state", &format!("{login} --jaas-config")] {
            let output = at(&sim, &format!("check {flag} given")).file("given", &contents).run();
            leaks.search(&format!("{flag}: {contents}"), &(output.stdout + &output.stderr));
        }
    }
    leaks.assert_none();
}
