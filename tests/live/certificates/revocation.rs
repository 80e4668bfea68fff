//! Revocation lists from `openssl ca`, for the lab's real broker. librdkafka, in kcat, must come to the same verdicts.

use std::fs;
use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::Command;

use crate::support::{Client, LAGPROBE, Lab, Listener, Mechanism, succeed, verdict};

const SCOPE: &str = "issuingDistributionPoint=critical,@scope\n[scope]";

/// Makes `crl.pem` with the key of `ca.pem`. With no extension it is version 1.
fn make_crl(directory: &Path, revoked: &str, options: &str, extensions: &str) {
    let section = if extensions.is_empty() { "" } else { "crl_extensions=extensions" };
    let config = format!(
        "[ca]\ndefault_ca=here\n[here]\ndatabase=index\ncertificate=ca.pem\nprivate_key=ca.key\n\
         default_md=sha256\ndefault_crl_days=1\n{section}\n[extensions]\n{extensions}\n"
    );
    fs::write(directory.join("config"), config).unwrap();
    fs::write(directory.join("index"), "").unwrap();
    openssl(directory, &format!("ca -config config -revoke {revoked}.pem"));
    openssl(directory, &format!("ca -config config -gencrl -out crl.pem {options}"));
}

fn openssl(directory: &Path, arguments: &str) {
    succeed(Command::new("openssl").args(arguments.split_whitespace()).current_dir(directory));
}

fn kcat_accepts(lab: &Lab, crl: &Path) -> bool {
    let mut kcat = Command::new("kcat");
    // It logs each failed handshake at once, and then tries again until its deadline.
    kcat.args("-L -t orders -m 60 -b localhost:19102 -X security.protocol=ssl".split(' '));
    kcat.arg(format!("-Xssl.ca.location={}", lab.tls_file("ca.pem")));
    kcat.arg(format!("-Xssl.crl.location={}", crl.display()));
    let (reader, writer) = std::io::pipe().unwrap();
    let mut child = kcat.stdout(writer.try_clone().unwrap()).stderr(writer).spawn().unwrap();
    drop(kcat);
    let lines = BufReader::new(reader).lines();
    let verdict = lines.map(Result::unwrap).find_map(|line| {
        let refused = line.contains("certificate verify failed").then_some(false);
        refused.or(line.contains("with 3 partitions").then_some(true))
    });
    child.kill().and_then(|()| child.wait()).unwrap();
    verdict.unwrap()
}

fn lag(client: &Client, crl: &Path) -> String {
    let file = crl.with_extension("properties");
    let client = client.clone().set("ssl.crl.location", crl.to_str().unwrap());
    fs::write(&file, client.properties()).unwrap();
    verdict(
        Command::new(LAGPROBE).args(["lag", "-g", "billing", "--timeout", "60s", "-F"]).arg(file),
    )
}

#[test]
#[ignore = "needs the lab"]
fn a_revocation_list_is_enforced_as_librdkafka_enforces_it() {
    let (lab, scratch) = (Lab::take(), tempfile::tempdir().unwrap());
    let (directory, crl) = (scratch.path(), scratch.path().join("crl.pem"));
    for name in ["ca.pem", "ca.key", "broker.pem", "probe.pem"] {
        fs::copy(lab.tls_file(name), directory.join(name)).unwrap();
    }
    for name in ["lab-ca", "stranger"] {
        let request = format!("-subj /CN={name} -keyout {name}.key -out {name}.pem");
        openssl(directory, &format!("req -x509 -newkey rsa:2048 -nodes {request}"));
    }
    let client = lab.client(Listener::SaslTls).login(Mechanism::Scram512, "probe");
    let stale = "-crl_lastupdate 20200101000000Z -crl_nextupdate 20200201000000Z";
    let early = "-crl_lastupdate 21000101000000Z -crl_nextupdate 21000201000000Z";
    let scoped = |limit| format!("{SCOPE}\n{limit}");
    for (revoked, options, extensions, expected) in [
        ("probe", "", "", "ok"),
        ("broker", "", "", "tls-cert-revoked"),
        ("probe", "", "authorityKeyIdentifier=keyid", "ok"),
        ("broker", "", "authorityKeyIdentifier=keyid", "tls-cert-revoked"),
        ("probe", "", &scoped("onlyuser=TRUE"), "ok"),
        ("probe", stale, "", "tls-crl-unusable"),
        ("probe", early, "", "tls-crl-unusable"),
        ("probe", "-cert stranger.pem -keyfile stranger.key", "", "tls-crl-unusable"),
        ("probe", "-cert lab-ca.pem -keyfile lab-ca.key", "", "tls-crl-unusable"),
        ("probe", "", &scoped("onlyCA=TRUE"), "tls-crl-unusable"),
        ("probe", "", &scoped("onlysomereasons=keyCompromise"), "tls-crl-unusable"),
        ("probe", "", &scoped("fullname=URI:http://ca.invalid/part-2.crl"), "tls-crl-unusable"),
        ("probe", "", "1.2.3.4=critical,ASN1:NULL", "tls-crl-unusable"),
    ] {
        make_crl(directory, revoked, options, extensions);
        let (case, found) = (format!("{revoked} {options} {extensions}"), lag(&client, &crl));
        assert_eq!(found.split(':').next(), Some(expected), "{case}: {found}");
        assert_eq!(kcat_accepts(&lab, &crl), expected == "ok", "{case}");
    }

    // librdkafka reads only PEM.
    make_crl(directory, "broker", "", "");
    openssl(directory, "crl -in crl.pem -outform DER -out crl.der");
    let found = lag(&client, &directory.join("crl.der"));
    assert!(found.starts_with("tls-cert-revoked:"), "{found}");
}
