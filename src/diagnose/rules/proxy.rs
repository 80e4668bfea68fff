//! A proxy that does not lead to a broker.

use super::failure_group::FailureGroup;
use crate::findings::Finding;
use crate::model::{Cause, Phase, ProxyFault};

const CHECK_ROUTE: &str = "On the proxy's host, check that the name resolves and that the port is open. An HTTP proxy must also allow CONNECT to that port";

pub(super) fn failed(failures: &FailureGroup<'_>) -> Finding {
    let proxy = format!("the proxy {}", failures.client.proxy.as_deref().unwrap_or_default());
    let no_route = || failures.finding(format!("{proxy} cannot reach {}", failures.who()));
    match (failures.cause(), failures.first.failure.phase) {
        (_, Phase::Tcp) => failures
            .finding(format!("{proxy} cannot be reached"))
            .fix("Start the proxy or the `ssh -D` tunnel, or correct its host and port"),
        (Cause::Proxy(ProxyFault::NotAProxy { .. }), _) => failures
            .finding(format!("{proxy} does not answer as that kind of proxy"))
            .fix("Check its port and scheme: socks5h:// for `ssh -D`, and http:// for Squid or tinyproxy"),
        (Cause::Proxy(ProxyFault::LoginRefused { .. }), _) => failures
            .finding(format!("{proxy} refused the login"))
            .fix("Set LAGPROBE_PROXY to SCHEME://USER:PASSWORD@HOST:PORT, with `/`, `?`, `#` and `%` in the password percent-encoded"),
        (Cause::Proxy(ProxyFault::NoRoute { .. }), _) => no_route().fix(CHECK_ROUTE),
        (cause, Phase::Proxy) => no_route()
            .with_evidence(match cause {
                Cause::Closed => "the proxy closed the connection with no answer. `ssh -D` does that when it cannot connect, and prints the reason",
                _ => "the proxy took the connection, and then gave no answer",
            })
            .suspected()
            .fix(CHECK_ROUTE)
            .fix("Check the proxy's scheme: an HTTP proxy may not answer SOCKS5 at all"),
        _ => no_route()
            .with_evidence("the proxy opened the tunnel and then closed it. Some do that when they cannot connect")
            .suspected()
            .fix(CHECK_ROUTE),
    }
}

/// Only a `socks5://` proxy leaves the lookup to us.
pub(super) fn let_it_resolve(failures: &FailureGroup<'_>) -> Option<&'static str> {
    let applies = failures.client.proxy.is_some() && failures.first.failure.phase == Phase::Dns;
    applies.then_some("Write the proxy as socks5h://, so that it looks the names up")
}
