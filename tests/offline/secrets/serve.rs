//! In what `serve` logs, answers and posts.

use super::{Leaks, SECRET};
use crate::sim::{Authority, Listener, Subject, Tls};
use crate::support::endpoint::{Endpoint, reply};
use crate::support::server::eventually;
use crate::support::{PASSWORD, USER, at, plain_login_properties, shop, with_login};

#[test]
fn settings_that_work_badly_leave_no_secret_in_the_log_the_api_or_a_post() {
    let (sim, mut leaks) = (with_login(Listener::plaintext()).start(), Leaks::default());
    for line in [
        format!("sasl.username={USER} {SECRET}"),
        format!("sasl.password={SECRET}\nauto.offset.reset=earliest {SECRET}"),
        format!(
            "sasl.mechanism=OAUTHBEARER\nsasl.oauthbearer.token.endpoint.url=file:/a.jwt {SECRET}"
        ),
    ] {
        let receiver = Endpoint::start(None, |_| reply(200, "ok"));
        let run = at(&sim, "serve --trace --interval 200ms --alert-after 0s")
            .arg("--webhook")
            .arg(&receiver.url);
        let server =
            run.properties_file(&format!("{}\n{line}", plain_login_properties(PASSWORD))).start();
        let posts =
            eventually(|| Some(receiver.requests()).filter(|it| !it.is_empty()).ok_or("no post"));
        leaks.search(&line, &posts.concat());
        for path in
            ["/", "/metrics", "/readyz", "/api/report", "/api/page/findings", "/api/page/brokers"]
        {
            leaks.search(&format!("{line}, in {path}"), server.get(path).text());
        }
        assert!(server.get("/api/report").text().contains(r#""severity":"error""#));
        leaks.search(&line, &server.log());
    }
    leaks.assert_none();
}

#[test]
fn it_does_not_start_on_two_settings_in_one_line() {
    let sim = with_login(Listener::plaintext()).start();
    let file = format!(
        "{}\nsasl.username={USER} sasl.password={SECRET}",
        plain_login_properties(PASSWORD)
    );
    let run = at(&sim, "serve --listen 127.0.0.1:0").properties_file(&file);
    run.run().exits(2).says(&["line 5 (sasl.username)"]).hides(SECRET);
}

#[test]
fn the_webhooks_url_is_not_sent_to_a_receiver_that_only_the_fallback_would_trust() {
    let (sim, ca) = (shop().start(), Authority::new("hooks"));
    let tls = Listener::tls(Tls::new(ca.issue(Subject::loopback().authority()))).tls;
    let receiver = Endpoint::start(tls, |_| reply(200, "ok"));
    let run = at(&sim, "serve --interval 200ms --alert-after 0s --crit-lag 100");
    let run = run.file("roots.pem", ca.pem()).env("SSL_CERT_FILE", "roots.pem");
    let server = run.env("LAGPROBE_WEBHOOK", &format!("{}/{SECRET}", receiver.url)).start();
    server.await_log("CA:TRUE");
    assert_eq!(receiver.requests(), [""; 0]);
}
