//! Validated settings, and the sources that they are built from.

use std::path::{Path, PathBuf};
use std::time::Duration;

use super::properties::Properties;
use super::sasl::{Environment, LoginSources};
use super::{SaslSettings, Secret, SettingsError, TlsSettings, file};
use crate::model::{Address, ClientProfile, SecurityProtocol, SettingsFault};

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(10);
const LONGEST_TIMEOUT: Duration = Duration::from_secs(365 * 86_400);
const DEFAULT_MAX_REPLY_SIZE: usize = 256 << 20;

/// Where a cluster is and how to connect to it. Made by [`Settings::builder`].
#[derive(Clone, Debug)]
pub struct Settings {
    pub(crate) bootstrap: Vec<Address>,
    pub(crate) reroutes: Vec<(Address, Address)>,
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
        // A file caught half written may lack the line that turns TLS on.
        if fresh.protocol() != self.protocol() {
            let cause = format!("it has changed from {} to {}", self.protocol(), fresh.protocol());
            let fix = "Restart lagprobe if that is meant";
            return Err(SettingsError::invalid("security.protocol", cause, fix));
        }
        Ok(fresh)
    }

    fn protocol(&self) -> SecurityProtocol {
        SecurityProtocol { tls: self.tls.is_some(), sasl: self.sasl.is_some() }
    }

    pub(crate) fn profile(&self) -> ClientProfile {
        ClientProfile {
            bootstrap: self.bootstrap.clone(),
            reroutes: self.reroutes.clone(),
            protocol: self.protocol(),
            mechanism: self.sasl.as_ref().map(|sasl| sasl.mechanism().to_owned()),
            user: self.sasl.as_ref().and_then(SaslSettings::user),
            password_place: self.sasl.as_ref().and_then(SaslSettings::password_place),
            unused_mechanism: self.unused_mechanism.map(str::to_owned),
            aws_iam: self.sasl.as_ref().is_some_and(SaslSettings::is_aws_iam),
            trust: self.tls.as_ref().map(TlsSettings::trust_source),
            client_certificate: self.tls.as_ref().and_then(TlsSettings::client_certificate),
            properties_file: self
                .sources
                .properties_file
                .as_ref()
                .map(|path| path.display().to_string()),
            auto_offset_reset: self.auto_offset_reset.clone(),
            timeout: self.timeout,
            warnings: self.warnings.clone(),
        }
    }
}

/// The sources of [`Settings`].
///
/// Whatever the order of the calls, [`bootstrap_servers`](Self::bootstrap_servers) beats a
/// [`property`](Self::property), which beats the [`environment`](Self::environment), which beats the
/// [`properties_file`](Self::properties_file).
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct SettingsBuilder {
    bootstrap: Option<String>,
    properties_file: Option<PathBuf>,
    /// What the file held, if it is a pipe and so cannot be read twice.
    piped: Option<Secret<Vec<u8>>>,
    jaas_file: Option<PathBuf>,
    properties: Vec<(String, Secret)>,
    environment: bool,
    is_storms: bool,
    storm_jaas_file: Option<PathBuf>,
    reroutes: Vec<(String, String)>,
    timeout: Option<Duration>,
    max_reply_size: Option<usize>,
    trace: bool,
}

impl SettingsBuilder {
    /// A comma-separated list of `host:port`.
    pub fn bootstrap_servers(mut self, list: impl Into<String>) -> Self {
        self.bootstrap = Some(list.into());
        self
    }

    /// The properties file that a Kafka client uses.
    pub fn properties_file(mut self, path: impl Into<PathBuf>) -> Self {
        self.properties_file = Some(path.into());
        self
    }

    /// A JAAS file. Its `KafkaClient` section is used in place of `sasl.jaas.config`.
    pub fn jaas_file(mut self, path: impl Into<PathBuf>) -> Self {
        self.jaas_file = Some(path.into());
        self
    }

    /// One client property, such as `security.protocol`.
    pub fn property(mut self, key: impl Into<String>, value: impl Into<String>) -> Self {
        self.properties.push((key.into(), Secret::new(value.into())));
        self
    }

    /// Also reads `LAGPROBE_BOOTSTRAP_SERVER`, `LAGPROBE_COMMAND_CONFIG` and `LAGPROBE_SASL_PASSWORD`,
    /// and lets a login use `KAFKA_OPTS`, Kerberos's variables and the machine's AWS credentials.
    pub fn environment(mut self) -> Self {
        self.environment = true;
        self
    }

    /// Ranks the sources as Storm's monitor does: the properties file beats all else, and `jaas_file` is the last
    /// resort. Each spout has its own cluster, so lagprobe's variables, which speak of one, are not read.
    pub(crate) fn like_storms_monitor(self, jaas_file: Option<PathBuf>) -> Self {
        Self { is_storms: true, storm_jaas_file: jaas_file, environment: false, ..self }
    }

    /// Dials `instead` wherever the cluster advertises `advertised`. TLS still checks the advertised name.
    pub fn resolve(mut self, advertised: impl Into<String>, instead: impl Into<String>) -> Self {
        self.reroutes.push((advertised.into(), instead.into()));
        self
    }

    /// The deadline for one whole round, name lookup and login included. The default is 10 seconds.
    pub fn timeout(mut self, timeout: Duration) -> Self {
        self.timeout = Some(timeout);
        self
    }

    /// The largest reply to accept, in bytes. The default is 256 MiB.
    pub fn max_reply_size(mut self, bytes: usize) -> Self {
        self.max_reply_size = Some(bytes);
        self
    }

    /// Writes a line for each connection and request to standard error.
    pub fn trace(mut self, enabled: bool) -> Self {
        self.trace = enabled;
        self
    }

    /// Reads the files and checks the result. It does not use the network.
    pub fn build(&self) -> Result<Settings, SettingsError> {
        let sources = self.repeatable()?;
        let properties = sources.merge()?;
        sources.validate(&properties).map_err(|error| properties.with_near_miss(error))
    }

    fn validate(&self, properties: &Properties) -> Result<Settings, SettingsError> {
        let protocol = security_protocol(properties)?;
        let tls = protocol.tls.then(|| TlsSettings::read(properties)).transpose()?;
        let mut warnings = properties.warnings(protocol);
        warnings.extend(tls.iter().flat_map(|tls| tls.warnings.clone()));
        Ok(Settings {
            bootstrap: bootstrap(properties)?,
            reroutes: self.reroutes()?,
            client_id: client_id(properties)?,
            tls,
            sasl: protocol
                .sasl
                .then(|| SaslSettings::read(properties, &self.login_sources()))
                .transpose()?,
            timeout: self.round_timeout(),
            max_reply_size: self.max_reply_size.unwrap_or(DEFAULT_MAX_REPLY_SIZE),
            trace: self.trace,
            group_id: properties.text("group.id"),
            reads_committed: properties
                .text("isolation.level")
                .is_some_and(|level| level.eq_ignore_ascii_case("read_committed")),
            auto_offset_reset: auto_offset_reset(properties),
            unused_mechanism: SaslSettings::prepared_mechanism(properties)
                .filter(|_| !protocol.sasl),
            warnings,
            sources: self.clone(),
        })
    }

    fn round_timeout(&self) -> Duration {
        self.timeout.unwrap_or(DEFAULT_TIMEOUT).min(LONGEST_TIMEOUT)
    }

    fn login_sources(&self) -> LoginSources<'_> {
        LoginSources {
            jaas_file: self.jaas_file.as_deref(),
            storm_jaas_file: self.storm_jaas_file.as_deref(),
            environment: match (self.is_storms, self.environment) {
                (true, _) => Environment::of_process().under_storm(),
                (false, true) => Environment::of_process(),
                (false, false) => Environment::default(),
            },
            timeout: self.round_timeout(),
        }
    }

    fn variable(&self, name: &str) -> Option<String> {
        std::env::var(name).ok().filter(|value| self.environment && !value.is_empty())
    }

    /// These sources in a form that can be read again.
    fn repeatable(&self) -> Result<Self, SettingsError> {
        let mut sources = self.clone();
        let from_environment = || self.variable("LAGPROBE_COMMAND_CONFIG").map(Into::into);
        sources.properties_file = sources.properties_file.or_else(from_environment);
        if let Some(path) = sources.properties_file.as_ref().filter(|path| !path.is_file()) {
            sources.piped = Some(self.content_of(path)?);
        }
        Ok(sources)
    }

    fn content_of(&self, path: &Path) -> Result<Secret<Vec<u8>>, SettingsError> {
        self.piped.clone().map_or_else(|| file::read_limited(path), Ok).map_err(|cause| {
            let fix = "Give the path of the properties file that your Kafka client uses";
            SettingsError::invalid(path.display(), cause, fix)
        })
    }

    fn merge(&self) -> Result<Properties, SettingsError> {
        let mut properties = Properties::default();
        let load_file = |properties: &mut Properties| match &self.properties_file {
            Some(path) => properties.load(path, self.content_of(path)?.expose()),
            None => Ok(()),
        };
        if !self.is_storms {
            load_file(&mut properties)?;
        }
        for (name, key) in [
            ("LAGPROBE_BOOTSTRAP_SERVER", "bootstrap.servers"),
            ("LAGPROBE_SASL_PASSWORD", "sasl.password"),
        ] {
            if let Some(value) = self.variable(name) {
                properties.set(name, key, Secret::new(value));
            }
        }
        let flag = |ours| if self.is_storms { "the command line" } else { ours };
        for (key, value) in &self.properties {
            properties.set(flag("-X"), key.trim(), value.clone());
        }
        if let Some(list) = &self.bootstrap {
            properties.set(
                flag("--bootstrap-server"),
                "bootstrap.servers",
                Secret::new(list.clone()),
            );
        }
        if self.is_storms {
            load_file(&mut properties)?;
        }
        properties.expand()?;
        Ok(properties)
    }

    fn reroutes(&self) -> Result<Vec<(Address, Address)>, SettingsError> {
        let parse = |text: &str| {
            text.parse().map_err(|cause: String| {
                SettingsError::invalid("--resolve", cause, "Write HOST:PORT=HOST:PORT")
            })
        };
        self.reroutes
            .iter()
            .map(|(advertised, instead)| Ok((parse(advertised)?, parse(instead)?)))
            .collect()
    }
}

fn bootstrap(properties: &Properties) -> Result<Vec<Address>, SettingsError> {
    let Some(list) = properties.get("bootstrap.servers") else {
        let fix = "Pass -b HOST:PORT, set LAGPROBE_BOOTSTRAP_SERVER, or put bootstrap.servers in the properties file";
        return Err(SettingsError::invalid(
            "--bootstrap-server",
            "no broker address is given",
            fix,
        ));
    };
    Address::parse_list(list.value()).map_err(|cause| {
        // Another setting has run into this one, and it may be a secret.
        let cause =
            if list.value().contains('=') { "an address cannot hold `=`".into() } else { cause };
        list.invalid(cause, "Write host:port, with commas between brokers")
    })
}

fn client_id(properties: &Properties) -> Result<String, SettingsError> {
    match properties.get("client.id") {
        Some(id) if i16::try_from(id.value().len()).is_err() => {
            Err(id.invalid("it is longer than Kafka's 32,767 bytes", "Shorten it"))
        }
        id => Ok(id.map_or("lagprobe", |id| id.value()).to_owned()),
    }
}

/// In Java's words, whichever dialect set it.
fn auto_offset_reset(properties: &Properties) -> Option<String> {
    let policy = properties.text("auto.offset.reset")?.to_lowercase();
    Some(match policy.as_str() {
        "smallest" | "beginning" => "earliest".into(),
        "largest" | "end" => "latest".into(),
        "error" => "none".into(),
        _ => policy,
    })
}

fn security_protocol(properties: &Properties) -> Result<SecurityProtocol, SettingsError> {
    let of = |sasl, tls| SecurityProtocol { sasl, tls };
    properties.get("security.protocol").map_or(Ok(SecurityProtocol::default()), |protocol| {
        protocol.choose(&[
            ("PLAINTEXT", of(false, false)),
            ("SSL", of(false, true)),
            ("SASL_PLAINTEXT", of(true, false)),
            ("SASL_SSL", of(true, true)),
        ])
    })
}
