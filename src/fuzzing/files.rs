//! The files that a user gives, and the certificates that a broker shows.

use std::fs;
use std::path::Path;

use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;
use tempfile::{NamedTempFile, TempPath};
use x509_cert::der::{Reader, SliceReader};

use super::fixtures::{entries, examples, path, text};
use crate::model::Limits;
use crate::tls::{Certificate, TlsClient, distinguished_name};

pub(super) fn holding(input: &[u8]) -> TempPath {
    let file = NamedTempFile::new().unwrap().into_temp_path();
    fs::write(&file, input).unwrap();
    file
}

/// Also as a config file. A reference names a file, so none is followed.
pub(super) fn rules(input: &[u8]) {
    if crate::config::file::decode(input).expose().contains("file:") {
        return;
    }
    let _ = crate::cli::cluster_file::ClusterFile::read(&holding(input));
    let rules = crate::cli::rules::read(
        &holding(input),
        &Limits::default(),
        &["prod".into()],
        crate::cli::rules::Webhooks::Unused,
    );
    for rule in rules.unwrap_or_default() {
        rule.pattern.matches("billing");
    }
}

pub(super) fn rules_files() -> Vec<Vec<u8>> {
    examples("toml").into_iter().map(String::into_bytes).collect()
}

pub(super) fn properties_files() -> Vec<Vec<u8>> {
    let tested = text("tests/live/client_files.txt");
    let tested = tested.split("\n== ").filter_map(|file| Some(file.split_once('\n')?.1.to_owned()));
    tested
        .chain(["properties", "yaml", "dotenv"].into_iter().flat_map(examples))
        .map(String::into_bytes)
        .collect()
}

pub(super) fn jaas_files() -> Vec<Vec<u8>> {
    let inline = properties_files().into_iter().filter_map(|file| {
        let file = String::from_utf8(file).unwrap().replace("\\\n", "\n");
        let (_, module) = file.split_once("sasl.jaas.config=")?;
        Some(format!("{};", module.rsplit_once(';')?.0))
    });
    let both = |module| [format!("/* a */ KafkaClient {{ // b\n{module}\n}};"), module];
    inline.flat_map(both).map(String::into_bytes).collect()
}

pub(super) fn key_stores() -> Vec<Vec<u8>> {
    entries(&path("tests/pki/stores")).into_iter().map(|file| fs::read(file).unwrap()).collect()
}

/// Certificates one after another, as a broker's chain. The last is the one that is trusted.
pub(super) fn certificates(input: &[u8]) {
    distinguished_name(input);
    let Ok(mut reader) = SliceReader::new(input) else { return };
    let chain: Vec<_> = std::iter::from_fn(|| reader.tlv_bytes().ok()).take(5).collect();
    for certificate in chain.iter().filter_map(|der| Certificate::parse(der)) {
        let _ = (certificate.facts(), certificate.common_name(), certificate.unsupported_key());
    }
    TlsClient::judge(&chain.into_iter().map(CertificateDer::from).collect::<Vec<_>>());
}

/// Each test certificate, followed by its issuers.
pub(super) fn chains() -> Vec<Vec<u8>> {
    let read = |file: &Path| Certificate::parse(&CertificateDer::from_pem_file(file).ok()?);
    let files = ["tests/pki/chains", "tests/pki/stores"].map(|folder| entries(&path(folder)));
    let all: Vec<_> = files.concat().iter().filter_map(|file| read(file)).collect();
    let chain = |leaf: &Certificate| {
        leaf.chain_among(&all).take(4).flat_map(Certificate::der).copied().collect()
    };
    all.iter().map(chain).collect()
}

/// As a keytab, as a ticket cache and as `krb5.conf`.
#[cfg(feature = "kerberos")]
pub(super) fn kerberos(input: &[u8]) {
    use crate::auth::{Krb5Conf, Login};
    use crate::config::read_text;

    let (file, mut conf) = (holding(input), Krb5Conf::default());
    if !read_text(&file).is_ok_and(|text| text.expose().contains("include")) {
        let _ = conf.include(&file);
    }
    conf.kdcs(conf.realm_of("broker.example").unwrap_or_default());
    for source in ["useKeyTab=true keyTab", "useTicketCache=true ticketCache"] {
        let module = "com.sun.security.auth.module.Krb5LoginModule";
        let settings = crate::Settings::builder()
            .bootstrap_servers("unused.invalid")
            .property("security.protocol", "SASL_PLAINTEXT")
            .property("sasl.jaas.config", format!("{module} required {source}={:?};", &*file));
        let Login::Kerberos(kerberos) = settings.build().unwrap().sasl.unwrap().login else {
            unreachable!("GSSAPI is the default")
        };
        let _ = kerberos.proof(&conf);
    }
}

#[cfg(feature = "kerberos")]
pub(super) fn kerberos_files() -> Vec<Vec<u8>> {
    let keytab =
        b"\x05\x02\0\0\0\x25\0\x01\0\x01R\0\x01a\0\0\0\x01\0\0\0\0\x01\0\x11\0\x10sixteen-key-byte";
    let client = b"\0\0\0\x01\0\0\0\x01\0\0\0\x01R\0\0\0\x01a".as_slice();
    let server = b"\0\0\0\x02\0\0\0\x02\0\0\0\x01R\0\0\0\x06krbtgt\0\0\0\x01R";
    let (key, times, ticket) = (b"\0\x12\0\0\0\x01k", [0xf0; 21], b"\0\0\0\x01t\0\0\0\0");
    let cache = [b"\x05\x04\0\0", client, client, server, key, &times, &[0; 8], ticket].concat();
    let conf = "[libdefaults]\ndefault_realm = \"R\"\n[realms]\nR = {\n kdc* = a:88\n}\n[domain_realm]\n.example = R";
    vec![keytab.into(), cache, conf.into()]
}

pub(super) fn external_offsets(input: &[u8]) {
    use crate::collect::external::{parse_batch, parse_json};

    let text = String::from_utf8_lossy(input);
    let batch = parse_batch(&text, &["0".into()]).map(|(offsets, _)| offsets);
    for partitions in parse_json(&text).into_iter().chain(batch).flat_map(|it| it.into_values()) {
        assert!(partitions.iter().all(|(&number, &offset)| number >= 0 && offset >= 0));
    }
}

pub(super) fn external_offsets_files() -> Vec<Vec<u8>> {
    let checkpoints = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/offline/checkpoints");
    let files = [
        "spark-3.5.3/three-sources/offsets/17",
        "spark-4.3.0/named-sources/offsets/26",
        "spark-4.3.0/killed.json",
    ];
    let mirror = r#"{"offsets":[{"partition":{"cluster":"a","partition":0,"topic":"t"},"offset":{"offset":39}}]}"#;
    files
        .iter()
        .map(|file| std::fs::read(format!("{checkpoints}/{file}")).unwrap())
        .chain([mirror.into()])
        .collect()
}
