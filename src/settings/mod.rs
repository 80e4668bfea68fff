//! Validated settings.

mod builder;
mod dns;
mod named;
#[cfg(test)]
pub(crate) mod tests;
mod values;

use std::time::Duration;

pub use builder::SettingsBuilder;
use dns::DnsSettings;
pub(crate) use named::NamedCluster;

use crate::auth::SaslSettings;
use crate::config::{SettingsError, shown_name, shown_path};
use crate::model::{Address, ClientProfile, SecurityProtocol, SettingsFault};
use crate::tls::TlsSettings;
use crate::transport::Proxy;

/// Where a cluster is and how to connect to it. Made by [`Settings::builder`].
#[derive(Clone, Debug)]
pub struct Settings {
    pub(crate) bootstrap: Vec<Address>,
    pub(crate) reroutes: Vec<(Address, Address)>,
    pub(crate) proxy: Option<Proxy>,
    pub(crate) dns: DnsSettings,
    pub(crate) client_id: String,
    pub(crate) tls: Option<TlsSettings>,
    pub(crate) sasl: Option<SaslSettings>,
    pub(crate) timeout: Duration,
    pub(crate) max_reply_size: usize,
    pub(crate) trace: bool,
    pub(crate) group_id: Option<String>,
    /// `isolation.level` is `read_committed`.
    pub(crate) reads_committed: bool,
    auto_offset_reset: Option<String>,
    file_reading: Option<String>,
    key_prefix: Option<String>,
    unused_mechanism: Option<&'static str>,
    warnings: Vec<SettingsFault>,
    sources: SettingsBuilder,
}

impl Settings {
    /// Starts with no sources. At least a bootstrap address must come from one.
    pub fn builder() -> SettingsBuilder {
        SettingsBuilder::default()
    }

    /// Reads the same sources again, for a key store or password that was replaced on disk.
    pub(crate) fn reload(&self) -> Result<Self, SettingsError> {
        let fresh = self.sources.build()?;
        // A half-written file may lack the line that turns TLS on.
        if fresh.protocol() != self.protocol() {
            let cause = format!("it has changed from {} to {}", self.protocol(), fresh.protocol());
            let fix = "Restart lagprobe if the change is intended";
            return Err(SettingsError::invalid("security.protocol", cause, fix));
        }
        Ok(fresh)
    }

    pub(crate) fn named_cluster(&self) -> Option<&NamedCluster> {
        self.sources.named.as_ref()
    }

    fn protocol(&self) -> SecurityProtocol {
        SecurityProtocol { tls: self.tls.is_some(), sasl: self.sasl.is_some() }
    }

    /// Until a broker has accepted the user's name, it is redacted, since a password may have been joined to it.
    pub(crate) fn profile(&self, has_logged_in: bool) -> ClientProfile {
        let user = self.sasl.as_ref().and_then(SaslSettings::user);
        let properties_file = self.sources.properties_file.as_ref();
        ClientProfile {
            bootstrap: self.bootstrap.clone(),
            reroutes: self.reroutes.clone(),
            proxy: self.proxy.as_ref().map(Proxy::to_string),
            protocol: self.protocol(),
            mechanism: self.sasl.as_ref().map(|sasl| sasl.mechanism().to_owned()),
            user: if has_logged_in { user } else { user.as_deref().map(shown_name) },
            password_place: self.sasl.as_ref().and_then(SaslSettings::password_place),
            unused_mechanism: self.unused_mechanism.map(str::to_owned),
            aws_iam: self.sasl.as_ref().is_some_and(SaslSettings::is_aws_iam),
            trust: self.tls.as_ref().map(TlsSettings::trust_source),
            client_certificate: self.tls.as_ref().and_then(TlsSettings::client_certificate),
            properties_file: properties_file.map(|path| shown_path(path)),
            file_reading: self.file_reading.clone(),
            key_prefix: self.key_prefix.clone(),
            named_cluster: self.named_cluster().map(|it| it.name.clone()),
            auto_offset_reset: self.auto_offset_reset.clone(),
            timeout: self.timeout,
            warnings: self.warnings.clone(),
        }
    }
}
