//! Who gets an answer.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;

use super::serve;
use crate::support::server::Response;
use crate::support::shop;

const GUARDED: [&str; 4] = ["/", "/metrics", "/api/report", "/absent"];

#[test]
fn listening_beyond_loopback_is_refused_without_a_choice() {
    let sim = shop().start();
    for address in ["0.0.0.0:0", ":0", "[::]:0"] {
        let output = serve(&sim).arg("--listen").arg(address).run();
        output.exits(2).says(&["--web-token-file", "--web-open"]);
    }
}

#[test]
fn the_token_opens_all_but_the_probes_which_are_open_anyway() {
    const TOKEN: &str = "open:sesame";
    let sim = shop().start();
    let server =
        serve(&sim).file("token", format!("{TOKEN}\r\n")).args("--web-token-file token").start();
    server.await_ok("/readyz");
    assert_eq!(server.get("/healthz").status, 200);

    let basic = |pair: &str| format!("Basic {}", STANDARD.encode(pair));
    let with = |path, credentials: &str| {
        server.get_with(path, &[&format!("Authorization: {credentials}"), "Host: lag.test"])
    };
    for right in [
        format!("Bearer {TOKEN}"),
        format!("bearer  {TOKEN}"),
        basic("any:open:sesame"),
        basic(":open:sesame"),
    ] {
        assert!(with("/metrics", &right).text().contains("billing"), "{right}");
    }
    for path in GUARDED {
        let bare = server.get(path);
        assert_eq!(
            (bare.status, bare.header("www-authenticate")),
            (401, Some(r#"basic realm="lagprobe""#))
        );
        for wrong in [
            "Bearer",
            "Bearer open:sesam",
            "Bearer open:sesame2",
            TOKEN,
            "Basic !",
            "Bearer é",
            &basic(TOKEN),
            &basic("sesame"),
        ] {
            assert_eq!(with(path, wrong).status, 401, "{path} {wrong}");
        }
    }
    assert!(!server.log().contains("sesame"));
}

#[test]
fn without_a_token_only_a_loopback_name_is_answered() {
    let sim = shop().start();
    let server = serve(&sim).start();
    let status = |path, host| server.get_with(path, &[&format!("Host: {host}")]).status;
    for host in ["localhost", "LOCALHOST:8080", "127.0.0.1:9308", "[::1]:9308"] {
        assert_eq!(status("/metrics", host), 200, "{host}");
    }
    for host in [
        "lag.test",
        "localhost.lag.test",
        "127.0.0.1.lag.test:9308",
        "lag.test@localhost",
        "a://localhost",
        "",
    ] {
        assert_eq!(GUARDED.map(|path| status(path, host)), [403; 4], "{host}");
        assert_eq!(status("/healthz", host), 200);
    }
    assert_eq!(status("http://lag.test/metrics", "localhost"), 403);
    assert_eq!(server.get_with("/metrics", &["Host: localhost", "Host: lag.test"]).status, 403);

    let behind_a_proxy = serve(&sim).args("--web-open").start();
    assert_eq!(behind_a_proxy.get_with("/metrics", &["Host: lag.test"]).status, 200);
}

#[test]
fn other_paths_and_methods_are_refused_in_words() {
    let sim = shop().start();
    let server = serve(&sim).start();
    let absent = server.get("/metrics/%3Cscript%3E");
    assert_eq!(absent.status, 404);
    assert!(absent.text().contains("/api/report") && !absent.text().contains("script"));
    let post = server
        .send("POST /metrics HTTP/1.1\r\nHost: localhost\r\nContent-Length: 99999999999\r\n\r\n");
    let post = Response::read(post).unwrap();
    assert_eq!((post.status, post.header("allow")), (405, Some("get, head")));
    let head =
        server.send("HEAD /metrics HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\n\r\n");
    let head = std::io::read_to_string(head).unwrap();
    assert!(
        head.starts_with("HTTP/1.1 200") && head.ends_with("\r\n\r\n") && !head.contains("HELP")
    );
    assert_eq!(Response::read(server.send("\x16\x03\x01 hello\r\n\r\n")).unwrap().status, 400);
}
