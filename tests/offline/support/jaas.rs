//! A password as Java's login configuration gives it.

use super::USER;

/// A value for `sasl.jaas.config`.
pub fn login_module(mechanism: &str, user: &str, password: &str) -> String {
    let class = match mechanism {
        "PLAIN" => "plain.PlainLoginModule",
        _ => "scram.ScramLoginModule",
    };
    let package = "org.apache.kafka.common.security";
    format!(r#"{package}.{class} required username="{user}" password="{password}";"#)
}

/// A whole file, for PLAIN and [`USER`].
pub fn jaas_file(password: &str) -> String {
    format!("KafkaClient {{ {} }};", login_module("PLAIN", USER, password))
}
