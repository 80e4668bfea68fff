//! Java's host name check, which unlike webpki's falls back on the common name.

use std::net::IpAddr;

use rustls::pki_types::ServerName;

use crate::tls::x509::Certificate;

pub(super) fn matches(certificate: &Certificate, name: &ServerName<'_>) -> bool {
    match name {
        ServerName::IpAddress(address) => {
            certificate.ip_addresses().contains(&IpAddr::from(*address))
        }
        ServerName::DnsName(host) => {
            let mut patterns = certificate.dns_names();
            if patterns.is_empty() {
                patterns.extend(certificate.common_name());
            }
            patterns.iter().any(|pattern| fits(host.as_ref(), pattern))
        }
        _ => false,
    }
}

/// One `*` may stand for any part of the first label, if other labels follow.
fn fits(host: &str, pattern: &str) -> bool {
    let host = host.strip_suffix('.').unwrap_or(host).to_ascii_lowercase();
    let pattern = pattern.to_ascii_lowercase();
    // Java refuses to check such a name at all.
    if host.contains('_') {
        return false;
    }
    let by_wildcard = || {
        let ((label, domain), (wild, rest)) = (host.split_once('.')?, pattern.split_once('.')?);
        let (prefix, suffix) = wild.split_once('*')?;
        Some(domain == rest && label.strip_prefix(prefix)?.ends_with(suffix))
    };
    host == pattern || by_wildcard() == Some(true)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_wildcard_stays_within_the_first_label() {
        for (host, pattern, expected) in [
            ("Kafka.example.", "kafka.EXAMPLE", true),
            ("b1.kafka.example", "*.kafka.example", true),
            ("kafka-1.example", "kafka-*.example", true),
            ("a.b1.kafka.example", "*.kafka.example", false),
            ("kafka.example", "*.kafka.example", false),
            ("kafka.example", "kafka.*", false),
            ("aba.example", "ab*ba.example", false),
            ("kafka", "*", false),
            ("kafka_1", "kafka_1", false),
        ] {
            assert_eq!(fits(host, pattern), expected, "{host} against {pattern}");
        }
    }
}
