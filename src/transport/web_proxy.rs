//! Which proxy a token endpoint, AWS or a webhook is reached through.

use std::fmt;

use hyper_util::client::proxy::matcher::Matcher;
use reqwest::Url;

use crate::config::{Environment, Secret};
use crate::model::{Address, Cause};

pub(super) struct WebProxy {
    url: Secret,
    /// The variable or system property that names it.
    place: String,
}

impl WebProxy {
    /// The JVM's properties come first, since they are the application's own.
    pub fn for_url(url: &Url, environment: &Environment) -> Option<Self> {
        match Self::of_jvm(url, environment) {
            Some(proxy) => (!jvm_bypasses(url, environment)).then_some(proxy),
            None => Self::of_variables(url, environment),
        }
    }

    fn of_jvm(url: &Url, environment: &Environment) -> Option<Self> {
        let scheme = url.scheme();
        let usual_port = if scheme == "https" { "443" } else { "80" };
        let candidates = [
            (format!("{scheme}.proxy"), "http", usual_port),
            ("proxy".into(), "http", usual_port),
            ("socksProxy".into(), "socks5h", "1080"),
        ];
        candidates.into_iter().find_map(|(stem, scheme, usual_port)| {
            let property = |part| environment.system_property(&format!("{stem}{part}"));
            let host = property("Host").filter(|host| !host.is_empty())?;
            let port = property("Port").unwrap_or(usual_port.into());
            let url = Secret::new(format!("{scheme}://{host}:{port}"));
            Some(Self { url, place: format!("-D{stem}Host") })
        })
    }

    /// As in Go, they never apply to this host itself.
    fn of_variables(url: &Url, environment: &Environment) -> Option<Self> {
        let variable = |stem: &str| {
            let names = [format!("{stem}_proxy"), format!("{stem}_proxy").to_uppercase()];
            names.into_iter().find_map(|name| Some((environment.get(&name)?, name)))
        };
        let (text, place) = variable(url.scheme()).or_else(|| variable("all"))?;
        let exceptions = variable("no").map_or("", |(list, _)| list);
        let matcher = Matcher::builder().all("http://proxy").no(exceptions).build_lossy();
        let is_excepted = url.as_str().parse().is_ok_and(|uri| matcher.intercept(&uri).is_none());
        let scheme = if text.contains("://") { "" } else { "http://" };
        (!is_excepted && !is_loopback(url))
            .then(|| Self { url: Secret::new(format!("{scheme}{text}")), place })
    }

    pub fn to_reqwest(&self) -> Result<reqwest::Proxy, Cause> {
        let detail = format!("{} does not hold the URL of a proxy", self.place);
        reqwest::Proxy::all(self.url.expose()).map_err(|_| Cause::Io { detail })
    }
}

/// Only the place is shown, as the URL may hold a password.
impl fmt::Display for WebProxy {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "the proxy in {}", self.place)
    }
}

fn is_loopback(url: &Url) -> bool {
    url.host_str().and_then(|host| host.parse().ok()).is_some_and(|it: Address| it.is_loopback())
}

/// `http.nonProxyHosts` serves both schemes. This host is bypassed too, unless that is set and empty.
fn jvm_bypasses(url: &Url, environment: &Environment) -> bool {
    let patterns = environment.system_property("http.nonProxyHosts").map(|it| it.to_lowercase());
    let host = url.host_str().unwrap_or_default();
    let matches = |pattern: &str| match (pattern.starts_with('*'), pattern.ends_with('*')) {
        (true, true) => host.contains(pattern.trim_matches('*')),
        (true, false) => host.ends_with(pattern.trim_matches('*')),
        (false, true) => host.starts_with(pattern.trim_matches('*')),
        (false, false) => host == pattern,
    };
    let is_listed = |list: &str| list.trim_matches(['"', '\'']).split('|').any(matches);
    patterns.as_deref() != Some("")
        && (is_loopback(url) || patterns.is_some_and(|it| is_listed(&it)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_proxy_is_the_one_that_the_application_would_use() {
        let jvm = |options| vec![("KAFKA_OPTS", options), ("HTTPS_PROXY", "shell:1")];
        for (variables, url, expected) in [
            (vec![("HTTPS_PROXY", "p:1")], "https://idp", Some("http://p:1")),
            (vec![("HTTPS_PROXY", "p:1")], "http://idp", None),
            (vec![("all_proxy", "socks5h://p")], "http://idp", Some("socks5h://p")),
            (vec![("HTTPS_PROXY", "p:1")], "https://127.0.0.1", None),
            (vec![("HTTPS_PROXY", "p:1"), ("NO_PROXY", "a, .corp")], "https://idp.corp", None),
            (vec![("HTTPS_PROXY", "p:1"), ("no_proxy", "10.0.0.0/8")], "https://10.1.1.1", None),
            (jvm("-Dhttps.proxyHost=p"), "https://idp", Some("http://p:443")),
            (jvm("-Dhttp.proxyHost=p"), "https://idp", Some("http://shell:1")),
            (jvm("-DsocksProxyHost=p"), "https://idp", Some("socks5h://p:1080")),
            (jvm("-Dhttps.proxyHost=p -Dhttp.nonProxyHosts=a|*.corp"), "https://idp.corp", None),
            (jvm("-Dhttp.proxyHost=p"), "http://localhost", None),
            (jvm("-Dhttp.proxyHost=p -Dhttp.nonProxyHosts="), "http://[::1]", Some("http://p:80")),
        ] {
            let environment = Environment::from_iter(variables.clone());
            let proxy = WebProxy::for_url(&url.parse().unwrap(), &environment);
            let found = proxy.as_ref().map(|it| it.url.expose().as_str());
            assert_eq!(found, expected, "{variables:?} {url}");
        }
    }
}
