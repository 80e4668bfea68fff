//! Each file of client_files.txt, through its own client and through lagprobe.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use regex::{Captures, Regex};

use crate::support::{LAGPROBE, Lab, Listener, succeed, verdict};

const VARIABLE: [(&str, &str); 1] = [("STORE_PASSWORD", "store-secret")];

struct Case {
    name: &'static str,
    client: &'static str,
    theirs: &'static str,
    ours: &'static str,
    file: PathBuf,
}

#[test]
#[ignore = "needs the lab"]
fn a_file_that_works_with_its_own_client_works_unchanged() {
    let lab = Lab::take();
    let scratch = tempfile::tempdir().unwrap();
    let stores = make_stores(&lab, scratch.path());
    let table = include_str!("client_files.txt").split("\n== ").skip(1).enumerate();
    let cases: Vec<Case> = table.map(|(number, text)| Case::write(number, text, &stores)).collect();
    assert!(cases.len() >= 30);

    let for_java = cases.iter().filter(|case| case.client == "java").map(|case| &case.file);
    let from_java = succeed(lab.program("ClientFiles").args(for_java).envs(VARIABLE));
    let mut from_java = from_java.lines().map(str::to_owned);
    let mut surprises = Vec::new();
    for Case { name, client, theirs, ours, file } in &cases {
        let by_client = match *client {
            "java" => from_java.next().unwrap(),
            "kcat" => kcat(file),
            _ => "-".into(),
        };
        for (who, expected, found) in [(*client, theirs, by_client), ("lagprobe", ours, lag(file))]
        {
            if found.split(':').next() != Some(expected) {
                surprises.push(format!("{name}: expected {expected} of {who}, not {found}"));
            }
        }
    }
    assert!(surprises.is_empty(), "{}", surprises.join("\n"));
}

#[test]
#[ignore = "needs the lab"]
fn a_password_that_ran_into_the_users_name_is_neither_shown_nor_stored() {
    const PLANTED: &str = "planted-swordfish";
    let (lab, scratch) = (Lab::take(), tempfile::tempdir().unwrap());
    let saved = scratch.path().join("saved");
    for mechanism in ["PLAIN", "SCRAM-SHA-256"] {
        for (between, code) in
            [(" sasl.password=", "config-invalid"), (" ", "sasl-credentials-rejected")]
        {
            let client = lab.client(Listener::Sasl).set("sasl.mechanism", mechanism);
            let client = client.set("sasl.username", &format!("probe{between}{PLANTED}"));
            let outcome = client
                .set("sasl.password", "probe-secret")
                .run("doctor", &["--trace", "--save", saved.to_str().unwrap()]);
            let all =
                outcome.assert_finding(code).to_string() + &fs::read_to_string(&saved).unwrap();
            assert!(!all.contains(PLANTED), "{all}");
        }
    }
}

impl Case {
    fn write(number: usize, text: &'static str, stores: &Path) -> Self {
        let (heading, body) = text.split_once('\n').unwrap();
        let cells: Vec<&str> = heading.split(" | ").collect();
        let mut body = body.to_owned();
        if body.contains("localhost:19103") && !body.contains("ssl.truststore") {
            let key = if cells[1] == "java" {
                "truststore.location=@trust.jks"
            } else {
                "ca.location=@ca.pem"
            };
            body += &format!("ssl.{key}\n");
        }
        let body = body.replace('@', &format!("{}/", stores.display()));
        let body = Regex::new("<(.+)>").unwrap().replace_all(&body, |name: &Captures| {
            let pem = fs::read_to_string(stores.join(&name[1])).unwrap();
            // Of several blocks with no real line break between them, Kafka sees only the last.
            pem.trim().replace("-\n-", "-\\n-").replace('\n', " \\\n  ")
        });
        let on_windows = format!("\u{feff}{}", body.replace('\n', "\r\n"));
        let bytes: Vec<u8> = match cells.get(4) {
            None => body.as_bytes().into(),
            Some(&"latin-1") => body.chars().map(|c| u8::try_from(c).unwrap()).collect(),
            Some(&"utf-8 with a mark") => on_windows.into(),
            Some(&"utf-16") => on_windows.encode_utf16().flat_map(u16::to_le_bytes).collect(),
            Some(other) => panic!("{other} is not an encoding"),
        };
        let file = stores.join(format!("{number}.properties"));
        fs::write(&file, bytes).unwrap();
        Self { name: cells[0], client: cells[1], theirs: cells[2], ours: cells[3], file }
    }
}

/// The user `probe`'s keys, issued by the lab's authority.
fn make_stores(lab: &Lab, parent: &Path) -> PathBuf {
    let stores = parent.join("stores");
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/pki/make-stores");
    succeed(
        Command::new(script).arg(&stores).args(["ca.pem", "ca.key"].map(|it| lab.tls_file(it))),
    );
    fs::write(stores.join("secrets.properties"), "key = key\\-secret").unwrap();
    fs::create_dir(stores.join("hashed")).unwrap();
    fs::copy(stores.join("ca.pem"), stores.join("hashed/ca.pem")).unwrap();
    succeed(Command::new("openssl").arg("rehash").arg(stores.join("hashed")));
    stores
}

fn kcat(file: &Path) -> String {
    let mut command = Command::new("kcat");
    let output = command.args(["-L", "-t", "orders", "-m", "60", "-F"]).arg(file).output().unwrap();
    if String::from_utf8_lossy(&output.stdout).contains("with 3 partitions") {
        "ok".into()
    } else {
        format!("refused: {}", String::from_utf8_lossy(&output.stderr))
    }
}

fn lag(file: &Path) -> String {
    let mut command = Command::new(LAGPROBE);
    command.args(["lag", "-g", "billing", "--timeout", "60s", "-F"]).arg(file).envs(VARIABLE);
    verdict(&mut command)
}
