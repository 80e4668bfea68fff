//! TLS, and the files that are read again.

use std::io::{Read, Write};
use std::net::TcpStream;
use std::sync::Arc;
use std::{fs, io};

use rustls::{ClientConfig, ClientConnection, RootCertStore, StreamOwned};

use super::serve;
use crate::sim::{Authority, Identity, Subject};
use crate::support::server::{Response, Server, eventually};
use crate::support::shop;

fn status(server: &Server, trusted: &Authority, shown: Option<&Identity>) -> io::Result<u16> {
    let mut roots = RootCertStore::empty();
    roots.add(trusted.der()).unwrap();
    let builder = ClientConfig::builder_with_provider(rustls_graviola::default_provider().into());
    let builder =
        builder.with_safe_default_protocol_versions().unwrap().with_root_certificates(roots);
    let config = match shown {
        Some(identity) => builder.with_client_auth_cert(identity.chain(), identity.key()).unwrap(),
        None => builder.with_no_client_auth(),
    };
    let tls = ClientConnection::new(Arc::new(config), "localhost".try_into().unwrap()).unwrap();
    let mut stream = StreamOwned::new(tls, TcpStream::connect(server.address)?);
    stream.write_all(b"GET /metrics HTTP/1.1\r\nHost: localhost\r\n\r\n")?;
    Response::read(stream).map(|response| response.status)
}

#[test]
fn a_renewed_certificate_is_used_and_half_a_renewal_is_not() {
    let (sim, folder) = (shop().start(), tempfile::tempdir().unwrap());
    let [chain, key] = ["chain", "key"].map(|name| folder.path().join(name));
    let authorities = [Authority::new("old"), Authority::new("new")];
    let [old, new] = authorities.each_ref().map(|it| it.issue(Subject::loopback()));
    fs::write(&chain, old.chain_pem()).and(fs::write(&key, old.key_pem())).unwrap();
    let server =
        serve(&sim).arg("--web-cert").path(&chain).arg("--web-key").path(&key).start_with_tls();
    fs::write(&chain, new.chain_pem()).unwrap();
    server.await_log("does not match the certificate");
    assert_eq!(status(&server, &authorities[0], None).unwrap(), 200);
    fs::write(&key, new.key_pem()).unwrap();
    assert_eq!(eventually(|| status(&server, &authorities[1], None)), 200);

    let mut plain = String::new();
    server.ask("/metrics", &[]).read_to_string(&mut plain).unwrap();
    assert!(plain.contains("Use https://"), "{plain}");
}

#[test]
fn a_client_needs_a_certificate_from_the_named_authority() {
    let (sim, ours, other) = (shop().start(), Authority::new("ours"), Authority::new("other"));
    let run = serve(&sim).args("--web-cert both --web-key both --web-client-ca ca");
    let server = run
        .file("both", ours.issue(Subject::loopback()).key_store_pem())
        .file("ca", ours.pem())
        .start_with_tls();
    let [known, stranger] = [&ours, &other].map(|it| it.issue(Subject::new("prometheus")));
    assert_eq!(
        [Some(&known), Some(&stranger), None].map(|shown| status(&server, &ours, shown).ok()),
        [Some(200), None, None]
    );
}

#[test]
fn a_new_token_replaces_the_old_and_an_empty_file_opens_nothing() {
    let (sim, file) = (shop().start(), tempfile::NamedTempFile::new().unwrap());
    fs::write(&file, "first").unwrap();
    let server = serve(&sim).arg("--web-token-file").path(&file).start();
    let statuses = || {
        ["first", "second", ""]
            .map(|it| server.get_with("/metrics", &[&format!("Authorization: Bearer {it}")]).status)
    };
    fs::write(&file, "").unwrap();
    server.await_log("still using the earlier token");
    assert_eq!(statuses(), [200, 401, 401]);
    fs::write(&file, "second").unwrap();
    server.await_log("read the token again");
    assert_eq!(statuses(), [401, 200, 401]);
}
