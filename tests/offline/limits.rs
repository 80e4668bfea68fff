//! Input at and past each documented limit, with little memory to take it in.
//!
//! The runner fails a test whose program aborts, or is still at work when no honest run would be.

use std::fs::File;

use tempfile::NamedTempFile;
use yasna::DERWriter;
use yasna::models::ObjectIdentifier;

use crate::sim::{Action, Api, Group, Listener, Mechanism, Member, Step, Subtopology};
use crate::support::{Invocation, PASSWORD, Saved, USER, at, lag, lagprobe, shop, with_login};

const MEGABYTES: u64 = 256;
const FILE_LIMIT: usize = 4 << 20;
const CA: &str = include_str!("../pki/stores/ca.pem");

#[test]
fn a_reply_past_the_limit_is_refused_and_one_at_it_is_not_allocated_ahead() {
    let declaring = |size: u32| {
        let sim = shop().start();
        let first_correlation_id = *b"\r\n\r\n";
        let start = [size.to_be_bytes(), first_correlation_id].concat();
        sim.on(Api::ApiVersions).at(3).reply(Action::Raw(start));
        sim
    };
    let sim = declaring((256 << 20) + 1);
    let report = lag(&sim).within_megabytes(MEGABYTES).without_deadline().json();
    report.is("partial", 3).finds("malformed-reply", &["268435456", "--max-reply-size"]);

    let sim = declaring(256 << 20);
    let report = lag(&sim).within_megabytes(MEGABYTES).with_short_deadline().json();
    report.is("partial", 3).finds("timed-out", &["broker 3"]);
}

#[test]
fn a_small_reply_cannot_stand_for_more_rows_than_memory_holds() {
    let inputs = Subtopology::reading(["orders"; 10_000]);
    let vast =
        Group::streams("vast").subtopology(inputs).member(Member::new("m").tasks(0, 0..10_000));
    let sim = shop().group(vast).start();
    let report = lag(&sim).within_megabytes(MEGABYTES).without_deadline().json();
    report.is("partial", 3).finds("malformed-reply", &["100000000 partitions"]);
}

/// A run for each kind of file that can be named, with `path` as that file.
pub fn reading(path: &str, bootstrap: &str) -> Vec<Invocation> {
    let kerberos = "sasl.mechanism=GSSAPI -X security.protocol=SASL_PLAINTEXT";
    let tls = "-X security.protocol=SSL -X ssl.ca.location=ca.pem";
    let mut runs = Vec::from(
        [
            format!("lag -F {path}"),
            format!("lag --jaas-config {path} -X security.protocol=SASL_PLAINTEXT -X sasl.mechanism=PLAIN"),
            format!("lag -X security.protocol=SSL -X ssl.truststore.location={path}"),
            format!("lag -X security.protocol=SSL -X ssl.ca.location={path}"),
            format!("lag {tls} -X ssl.keystore.location={path}"),
            format!("lag {tls} -X ssl.key.location={path} -X ssl.certificate.location=ca.pem"),
            format!("check --rules {path}"),
        ]
        .map(|arguments| lagprobe(&arguments)),
    );
    if cfg!(feature = "kerberos") {
        let run = || lagprobe(&format!("lag -X {kerberos}")).env("KRB5_CONFIG", "/dev/null");
        runs.extend([
            run().env("KRB5CCNAME", "absent").env("KRB5_CONFIG", path),
            run().env("KRB5CCNAME", path),
            run().property("sasl.kerberos.keytab", path),
        ]);
    }
    let capped = |run: Invocation| run.file("ca.pem", CA).within_megabytes(MEGABYTES);
    runs.into_iter().map(|run| capped(run).arg("-b").arg(bootstrap)).collect()
}

fn sparse(size: u64) -> NamedTempFile {
    let file = NamedTempFile::new().unwrap();
    File::set_len(file.as_file(), size).unwrap();
    file
}

#[test]
fn a_settings_file_past_the_limit_is_refused_even_if_it_never_ends() {
    let gssapi = Mechanism::new("GSSAPI", |_, _| Step::Challenge(Vec::new()));
    let sim = shop().listener(Listener::plaintext().sasl([gssapi])).start();
    let (just_past, huge) = (sparse(FILE_LIMIT as u64 + 1), sparse(1 << 30));
    for path in [just_past.path().to_str().unwrap(), huge.path().to_str().unwrap(), "/dev/zero"] {
        for run in reading(path, &sim.bootstrap()) {
            let output = run.run();
            let said = format!("{} {}", output.stdout, output.stderr);
            let said = Vec::from_iter(said.split_whitespace()).join(" ");
            assert!(said.contains("limit of 4 MiB") && said.contains(path), "{output:?}");
            assert_ne!(output.status, Some(0));
        }
    }
}

/// Each is what costs its reader the most memory for each byte.
#[test]
fn a_settings_file_within_the_limit_cannot_exhaust_memory() {
    let full = |head: &str, line: &str| {
        head.to_owned() + &line.repeat((FILE_LIMIT - head.len()) / line.len())
    };
    let sim = shop().start();
    let run = |arguments: &str, contents: String| {
        let run = lagprobe(arguments).arg("-b").arg(&sim.bootstrap());
        run.file("full", contents).within_megabytes(MEGABYTES).run()
    };
    run("lag -F full", full("", "a\n")).exits(2).says(&["limit of 10000 settings"]);
    let plain = "-X security.protocol=SASL_PLAINTEXT -X sasl.mechanism=PLAIN";
    run(&format!("lag --jaas-config full {plain}"), full("KafkaClient {", "a required b=c;"))
        .exits(2)
        .says(&["limit of 10000 login modules"]);
    assert!(
        run("check --rules full", full("group=[", "{a=1},")).exits(3).stdout.contains("512 KiB")
    );
}

#[test]
fn a_pattern_that_is_too_long_or_too_costly_is_refused_wherever_it_is_given() {
    let sim = shop().start();
    let (saved, _) = Saved::by(lag(&sim));
    for (patterns, limit) in [
        (vec![r"\w".repeat(150_000)], "limit of 16 KiB"),
        (vec![r"\w".repeat(8000)], "limit of 500 classes"),
        (vec![r"\w{1000}".into()], "limit of 10 MiB"),
        (vec![r"\w{100}".into(); 200], "limit of 64 MiB"),
    ] {
        let rule = |pattern| format!("[[group]]\nmatch = '{pattern}'\n");
        let rules: String = patterns.iter().map(rule).collect();
        let included = format!(r#""included":{}"#, serde_json::json!(patterns));
        let snapshot = saved.text().replace(r#""included":[]"#, &included);
        // Linux takes no argument over 128 KiB.
        let flag = |run: Invocation, pattern: &String| {
            run.arg("--group-regex").arg(&format!("{pattern:.60000}"))
        };
        for (run, status) in [
            (at(&sim, "check --rules rules").file("rules", rules), 3),
            (lagprobe("lag --from saved").file("saved", snapshot), 2),
            (patterns.iter().fold(lag(&sim), flag), 2),
        ]
        .into_iter()
        .take(if patterns.len() == 1 { 3 } else { 2 })
        {
            let output = run.within_megabytes(MEGABYTES).run().exits(status);
            let said = Vec::from_iter(
                output.stdout.split_whitespace().chain(output.stderr.split_whitespace()),
            )
            .join(" ");
            assert!(said.contains(limit) && said.len() < 1000, "{said}");
        }
    }
}

#[test]
fn many_ordinary_patterns_and_one_with_many_groups_fit() {
    let rule = |number| format!("[[group]]\nmatch = 'team-{number}-.*'\n");
    let groups = format!("[[group]]\nmatch = '{}billing'\ncrit-lag = 1", "(a)?".repeat(4000));
    let rules = (0..3000).map(rule).collect::<String>() + &groups;
    let sim = shop().start();
    at(&sim, "check --rules rules").file("rules", rules).within_megabytes(MEGABYTES).run().exits(2);
}

#[test]
fn a_snapshot_past_the_limit_is_refused_unread() {
    let (sim, file) = (shop().start(), sparse((2 << 30) + 1));
    let (path, bootstrap) = (file.path().display(), sim.bootstrap());
    for (arguments, status) in [
        (format!("lag --from {path}"), 2),
        (format!("lag -b {bootstrap} --save {path}"), 2),
        (format!("check -b {bootstrap} --state {path}"), 3),
    ] {
        let output = lagprobe(&arguments).within_megabytes(MEGABYTES).run().exits(status);
        assert!(format!("{output:?}").contains("limit of 2 GiB"), "{output:?}");
    }
    let _ = std::fs::remove_file(format!("{path}.lock"));
    lagprobe("lag --from /dev/zero").within_megabytes(MEGABYTES).run().exits(2);
}

#[test]
fn scram_iterations_past_the_limit_are_refused() {
    let scram = Mechanism::scram_sha_512().tampered(|text| text.replace("i=4096", "i=1000001"));
    let sim = shop().listener(Listener::plaintext().sasl([scram])).user(USER, PASSWORD).start();
    let run = lag(&sim).login("SCRAM-SHA-512", USER, PASSWORD).within_megabytes(MEGABYTES);
    run.without_deadline().json().is("none", 1).finds("malformed-reply", &["1000001", "1000000"]);
}

/// The cap must leave room for honest work, or the refusals above could be for want of memory.
#[test]
fn an_ordinary_run_fits_in_the_same_memory() {
    let sim = with_login(Listener::plaintext()).start();
    let run = lag(&sim).login("SCRAM-SHA-512", USER, PASSWORD).within_megabytes(MEGABYTES);
    run.without_deadline().json().is_the_whole_shop();
}

#[test]
fn key_derivation_iterations_past_the_limit_are_refused() {
    for iterations in [10_000_001, u64::MAX] {
        for store in [encrypted_key(iterations), pkcs12(iterations)] {
            let sim = shop().start();
            let run = lag(&sim).trusting(CA).file("store", store).within_megabytes(MEGABYTES);
            let run = run.args("-X ssl.keystore.location=store -X ssl.keystore.password=secret");
            run.run().exits(2).says(&["store", "10000000"]);
        }
    }
}

fn sequence(items: &[&[u8]]) -> Vec<u8> {
    der(|out| out.write_sequence(|out| items.iter().for_each(|item| out.next().write_der(item))))
}

fn der(write: impl FnOnce(DERWriter)) -> Vec<u8> {
    yasna::construct_der(write)
}

fn oid(arcs: &[u64]) -> Vec<u8> {
    der(|out| out.write_oid(&ObjectIdentifier::from_slice(arcs)))
}

fn octets(length: usize) -> Vec<u8> {
    der(|out| out.write_bytes(&vec![1; length]))
}

/// PKCS#8 under PBKDF2 and AES-128.
fn encrypted_key(iterations: u64) -> Vec<u8> {
    let salting = sequence(&[&octets(8), &der(|out| out.write_u64(iterations))]);
    let derivation = sequence(&[&oid(&[1, 2, 840, 113549, 1, 5, 12]), &salting]);
    let cipher = sequence(&[&oid(&[2, 16, 840, 1, 101, 3, 4, 1, 2]), &octets(16)]);
    let scheme = [oid(&[1, 2, 840, 113549, 1, 5, 13]), sequence(&[&derivation, &cipher])].concat();
    sequence(&[&sequence(&[&scheme]), &octets(32)])
}

/// A store whose checksum takes this many iterations.
fn pkcs12(iterations: u64) -> Vec<u8> {
    let content =
        der(|out| out.write_tagged(yasna::Tag::context(0), |out| out.write_der(&octets(200))));
    let data = sequence(&[&oid(&[1, 2, 840, 113549, 1, 7, 1]), &content]);
    let digest = sequence(&[&sequence(&[&oid(&[1, 3, 14, 3, 2, 26])]), &octets(20)]);
    let checksum = sequence(&[&digest, &octets(8), &der(|out| out.write_u64(iterations))]);
    sequence(&[&der(|out| out.write_u8(3)), &data, &checksum])
}
