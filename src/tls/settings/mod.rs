//! Which certificates to trust, and which client certificate to present.

mod identity;
mod material;
mod revocation;
mod signing_key;
mod system_roots;

use std::path::Path;

pub(crate) use identity::Identity;
use material::Material;
pub(crate) use revocation::CrlFile;
pub(crate) use signing_key::JwsKey;
pub(crate) use system_roots::system_roots;

use super::keystore::Der;
use crate::config::properties::keys;
use crate::config::{Environment, Properties, Property, Secret, SettingsError};
use crate::model::{CertificateFacts, SettingsFault, SettingsFaultKind};

#[derive(Clone, Debug)]
pub(crate) struct TlsSettings {
    pub trust: Trust,
    pub crls: Option<CrlFile>,
    pub check_host_name: bool,
    pub versions: TlsVersions,
    /// The broker's list of issuers picks among these.
    pub identities: Vec<Identity>,
    pub warnings: Vec<SettingsFault>,
}

#[derive(Clone, Debug)]
pub(crate) enum Trust {
    /// The system's roots, or the bundled ones where it has none.
    System,
    Store {
        source: String,
        certificates: Vec<Der>,
    },
    /// Verification is turned off.
    Anyone,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum TlsVersions {
    Both,
    Only12,
    Only13,
}

impl TlsSettings {
    pub fn read(properties: &Properties) -> Result<Self, SettingsError> {
        refuse_unsupported(properties)?;
        let mut warnings = Vec::new();
        let trust = trust(properties, &mut warnings)?;
        let crls = properties.get("ssl.crl.location").filter(|_| !matches!(trust, Trust::Anyone));
        Ok(Self {
            trust,
            crls: crls.map(CrlFile::read).transpose()?,
            check_host_name: checks_host_name(properties)?,
            versions: versions(properties)?,
            identities: identity::read(properties, &mut warnings)?,
            warnings,
        })
    }

    /// Everything else is as with no settings.
    pub fn trusting(trust: Trust) -> Self {
        let (versions, identities, warnings) = (TlsVersions::Both, vec![], vec![]);
        Self { trust, crls: None, check_host_name: true, versions, identities, warnings }
    }

    pub fn trust_source(&self) -> String {
        match &self.trust {
            Trust::System => "the public roots".into(),
            Trust::Store { source, .. } => source.clone(),
            Trust::Anyone => "any certificate, since verification is off".into(),
        }
    }

    pub fn client_certificate(&self) -> Option<CertificateFacts> {
        self.identities.first().map(Identity::facts)
    }
}

fn trust(
    properties: &Properties,
    warnings: &mut Vec<SettingsFault>,
) -> Result<Trust, SettingsError> {
    const BOOLEANS: &[(&str, bool)] =
        &[("true", true), ("false", false), ("t", true), ("f", false), ("1", true), ("0", false)];
    if let Some(verify) = properties.get("enable.ssl.certificate.verification")
        && !verify.choose(BOOLEANS)?
    {
        warnings.push(SettingsFault::new(
            SettingsFaultKind::VerificationOff,
            &verify.place,
            "certificates are not verified, not even against a CRL, so anyone on the network can pose as a broker",
            "Remove this setting, and name the brokers' authority in ssl.ca.location",
        ));
        return Ok(Trust::Anyone);
    }
    let (key, property) = match properties.latest(keys::TRUST) {
        Some(("ssl.ca.location", path)) if path.value() == "probe" => return system_trust(),
        Some(("ssl.ca.location", path)) if Path::new(path.value()).is_dir() => {
            return trust_directory(path);
        }
        Some(setting) => setting,
        None => return system_trust(),
    };
    let material =
        Material::open(properties, key, property, ["ssl.truststore.password", "ssl.key.password"])?;
    Ok(Trust::Store { certificates: material.certificates()?, source: material.source().into() })
}

/// The roots are loaded for a connection, but a pipe or device that cannot be read is a fault of the settings.
fn system_trust() -> Result<Trust, SettingsError> {
    let kind = SettingsFaultKind::KeyStoreUnreadable;
    let piped = system_roots::piped_file();
    piped.map(|_| Trust::System).map_err(|problem| SettingsError(SettingsFault { kind, problem }))
}

fn trust_directory(property: &Property) -> Result<Trust, SettingsError> {
    let source = property.value().to_owned();
    let found = rustls_native_certs::load_certs_from_paths(None, Some(Path::new(&source))).certs;
    if found.is_empty() {
        let cause = format!("the directory {source} holds no readable PEM certificate");
        let fix = "Name the file that holds the brokers' certificate authority";
        return Err(SettingsError::key_store(&property.place, cause, fix));
    }
    Ok(Trust::Store { source, certificates: found.iter().map(|der| der.to_vec()).collect() })
}

/// Java turns the check off with an empty value, librdkafka with `none`.
fn checks_host_name(properties: &Properties) -> Result<bool, SettingsError> {
    match properties.even_if_empty("ssl.endpoint.identification.algorithm") {
        None => Ok(true),
        Some(algorithm) if algorithm.value().is_empty() => Ok(false),
        Some(algorithm) if matches!(algorithm.value(), "\"\"" | "''") => Err(algorithm.invalid(
            "the quotes count as its value",
            "To turn the host name check off, write nothing after the `=`",
        )),
        Some(algorithm) => algorithm.choose(&[("https", true), ("none", false)]),
    }
}

fn versions(properties: &Properties) -> Result<TlsVersions, SettingsError> {
    let enabled = properties.get("ssl.enabled.protocols");
    let is_enabled = |version: &str| {
        enabled.is_none_or(|list| {
            list.value().split(',').any(|item| item.trim().eq_ignore_ascii_case(version))
        })
    };
    let capped = properties.text("ssl.protocol").is_some_and(|v| v.eq_ignore_ascii_case("TLSv1.2"));
    match (is_enabled("TLSv1.2"), is_enabled("TLSv1.3")) {
        (true, true) if !capped => Ok(TlsVersions::Both),
        (true, _) => Ok(TlsVersions::Only12),
        (false, true) => Ok(TlsVersions::Only13),
        (false, false) => Err(SettingsError(SettingsFault::new(
            SettingsFaultKind::TlsIncompatible,
            enabled.map_or("ssl.enabled.protocols", |list| &list.place),
            "it names neither TLSv1.2 nor TLSv1.3, the versions that lagprobe speaks",
            "Add TLSv1.2, or remove this setting",
        ))),
    }
}

/// Settings that change what the user's own client trusts or shows, but that cannot work here.
fn refuse_unsupported(properties: &Properties) -> Result<(), SettingsError> {
    const FILES: &[&str] = &["JKS", "JCEKS", "PKCS12", "P12", "PFX", "PEM"];
    let checks: [(&str, &[&str], &str); 6] = [
        ("ssl.engine.factory.class", &[".DefaultSslEngineFactory"], "it is Java code"),
        ("ssl.engine.location", &[], "it is an OpenSSL engine"),
        ("ssl.trustmanager.algorithm", &["PKIX", "X509", "X.509"], "it is Java code"),
        ("ssl.keymanager.algorithm", &["PKIX", "X509", "X.509"], "it is Java code"),
        ("ssl.truststore.type", FILES, "it is not a kind of file that lagprobe reads"),
        ("ssl.keystore.type", FILES, "it is not a kind of file that lagprobe reads"),
    ];
    for (key, understood, what) in checks {
        let Some(property) = properties.get(key) else { continue };
        // Where a store is a file, its content decides.
        let location =
            key.strip_suffix("type").and_then(|it| properties.text(&format!("{it}location")));
        let is_file = location.is_some_and(|path| path != "NONE");
        let value = property.value().to_uppercase();
        if !is_file && !understood.iter().any(|ending| value.ends_with(&ending.to_uppercase())) {
            let cause = format!("{what}, so lagprobe cannot tell what it would trust or show");
            let fix = format!("Give lagprobe the key and certificates as files, and add -X {key}=");
            return Err(property.invalid(cause, fix));
        }
    }
    Ok(())
}

/// Where no trust store is named, a Java client takes the JVM's. It takes no key store from there.
pub(crate) fn add_jvm_trust_store(properties: &mut Properties, environment: &Environment) {
    const STORE: &str = "javax.net.ssl.trustStore";
    let path = environment.system_property(STORE).filter(|path| path != "NONE");
    if let Some(path) = path.filter(|_| properties.latest(keys::TRUST).is_none()) {
        let password = environment.system_property(&format!("{STORE}Password")).unwrap_or_default();
        properties.set(&format!("-D{STORE}"), "ssl.truststore.location", Secret::new(path));
        properties.set(
            &format!("-D{STORE}Password"),
            "ssl.truststore.password",
            Secret::new(password),
        );
    }
}
