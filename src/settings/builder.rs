//! The sources of settings, and how they rank.

use std::path::PathBuf;
use std::time::Duration;

use super::{DnsSettings, NamedCluster, Settings, values};
use crate::auth::{LoginSources, SaslSettings};
use crate::config::{Environment, Properties, Secret, SettingsError, Wanted, file, shown_path};
use crate::model::{Address, SettingsFault, SettingsFaultKind};
use crate::tls::{TlsSettings, add_jvm_trust_store};
use crate::transport::Proxy;

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(10);
const LONGEST_TIMEOUT: Duration = Duration::from_secs(365 * 86_400);
const DEFAULT_MAX_REPLY_SIZE: usize = 256 << 20;

/// The sources of [`Settings`].
///
/// Whatever the order of the calls, [`bootstrap_servers`](Self::bootstrap_servers) beats a
/// [`property`](Self::property), which beats the [`environment`](Self::environment), which beats the
/// [`properties_file`](Self::properties_file).
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct SettingsBuilder {
    bootstrap: Option<String>,
    pub(super) properties_file: Option<PathBuf>,
    config_prefix: Option<String>,
    as_consumer: bool,
    pub(super) named: Option<NamedCluster>,
    proxy: Option<Secret>,
    jaas_file: Option<PathBuf>,
    properties: Vec<(String, Secret)>,
    environment: EnvironmentMode,
    reroutes: Vec<(String, String)>,
    timeout: Option<Duration>,
    max_reply_size: Option<usize>,
    trace: bool,
}

/// Whether the process's environment variables are read, and by whose rules.
#[derive(Clone, Debug, Default)]
enum EnvironmentMode {
    #[default]
    Ignored,
    Read,
    /// All but lagprobe's own, which name one cluster or one password.
    OfLogins,
    Storm {
        jaas_file: Option<PathBuf>,
    },
}

impl SettingsBuilder {
    /// A comma-separated list of `host:port`.
    pub fn bootstrap_servers(mut self, list: impl Into<String>) -> Self {
        self.bootstrap = Some(list.into());
        self
    }

    /// The file that holds a Kafka client's settings: its properties, or an application's file, such as Spring Boot's.
    pub fn properties_file(mut self, path: impl Into<PathBuf>) -> Self {
        self.properties_file = Some(path.into());
        self
    }

    /// Which client to take from a file that holds several, such as `consumer.`.
    pub fn config_prefix(mut self, prefix: impl Into<String>) -> Self {
        self.config_prefix = Some(prefix.into());
        self
    }

    /// Takes the file's consumer, even where it has a main client besides.
    pub(crate) fn for_consumer(self, as_consumer: bool) -> Self {
        Self { as_consumer, ..self }
    }

    pub(crate) fn named(self, named: Option<NamedCluster>) -> Self {
        Self { named, ..self }
    }

    /// Reaches the brokers through a `socks5h://`, `socks5://` or `http://` proxy. The URL may hold a login.
    pub fn proxy(mut self, url: impl Into<String>) -> Self {
        self.proxy = Some(Secret::new(url.into()));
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

    /// Also reads `LAGPROBE_BOOTSTRAP_SERVER`, `LAGPROBE_COMMAND_CONFIG`, `LAGPROBE_SASL_PASSWORD` and `LAGPROBE_PROXY`,
    /// and lets a login use `KAFKA_OPTS`, Kerberos's variables and the machine's AWS credentials.
    pub fn environment(mut self) -> Self {
        self.environment = EnvironmentMode::Read;
        self
    }

    /// For one of several clusters.
    pub(crate) fn environment_of_logins(self) -> Self {
        Self { environment: EnvironmentMode::OfLogins, ..self }
    }

    /// Ranks the sources as Storm's monitor does: the properties file beats all else, and `jaas_file` is the last
    /// resort. Each spout has its own cluster, so lagprobe's variables, which name one cluster, are not read.
    pub(crate) fn for_storm_monitor(self, jaas_file: Option<PathBuf>) -> Self {
        Self { environment: EnvironmentMode::Storm { jaas_file }, ..self }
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
    ///
    /// These are `tracing` events at the debug level. A program whose subscriber takes them gets them there instead,
    /// with or without this.
    pub fn trace(mut self, enabled: bool) -> Self {
        self.trace = enabled;
        self
    }

    /// Reads the files and checks the result. It does not use the network.
    pub fn build(&self) -> Result<Settings, SettingsError> {
        let from_environment = || self.variable("LAGPROBE_COMMAND_CONFIG").map(Into::into);
        let properties_file = self.properties_file.clone().or_else(from_environment);
        let sources = Self { properties_file, ..self.clone() }.with_named_cluster();
        let mut properties = sources.merge()?;
        let environment = sources.process_environment().with_file(&properties.variables);
        add_jvm_trust_store(&mut properties, &environment);
        sources.validate(&properties, environment).map_err(|error| properties.with_near_miss(error))
    }

    /// Fills in what no flag or variable has given.
    fn with_named_cluster(mut self) -> Self {
        let Some(named) = self.named.clone() else { return self };
        if self.properties_file.is_none() {
            self.config_prefix = self.config_prefix.or(named.config_prefix);
            self.jaas_file = self.jaas_file.or(named.jaas_file);
            self.properties_file = named.properties_file;
        }
        self.reroutes.extend(
            named.reroutes.into_iter().filter(|it| !self.reroutes.contains(it)).collect::<Vec<_>>(),
        );
        Self { timeout: self.timeout.or(named.timeout), ..self }
    }

    fn validate(
        &self,
        properties: &Properties,
        environment: Environment,
    ) -> Result<Settings, SettingsError> {
        properties
            .refuse_unresolved(|key| !key.starts_with("ssl.") && !key.starts_with("sasl."))?;
        let protocol = values::security_protocol(properties)?;
        properties.refuse_unresolved(|key| {
            if key.starts_with("ssl.") { protocol.tls } else { protocol.sasl }
        })?;
        let tls = protocol.tls.then(|| TlsSettings::read(properties)).transpose()?;
        let (proxy, dns) = (self.read_proxy()?, DnsSettings::read(properties, &environment)?);
        let mut warnings = properties.warnings(protocol);
        warnings.extend(tls.iter().flat_map(|tls| tls.warnings.clone()));
        warnings.extend(self.replaced_by_variables());
        warnings.extend(values::unused_jvm_key_store(tls.as_ref(), &environment));
        warnings.extend(values::unused_lookup(properties, dns, proxy.as_ref()));
        let read_login = || SaslSettings::read(properties, &self.login_sources(environment));
        Ok(Settings {
            bootstrap: values::bootstrap(properties)?,
            reroutes: self.reroutes()?,
            proxy,
            dns,
            file_reading: properties.reading.clone(),
            key_prefix: properties.key_prefix.clone(),
            client_id: values::client_id(properties)?,
            tls,
            sasl: protocol.sasl.then(read_login).transpose()?,
            timeout: self.round_timeout(),
            max_reply_size: self.max_reply_size.unwrap_or(DEFAULT_MAX_REPLY_SIZE),
            trace: self.trace,
            group_id: properties.text("group.id"),
            reads_committed: values::reads_committed(properties),
            auto_offset_reset: values::auto_offset_reset(properties),
            unused_mechanism: SaslSettings::configured_mechanism(properties)
                .filter(|_| !protocol.sasl),
            warnings,
            sources: self.clone(),
        })
    }

    fn round_timeout(&self) -> Duration {
        self.timeout.unwrap_or(DEFAULT_TIMEOUT).min(LONGEST_TIMEOUT)
    }

    fn process_environment(&self) -> Environment {
        match self.environment {
            EnvironmentMode::Ignored => Environment::default(),
            EnvironmentMode::Read | EnvironmentMode::OfLogins => Environment::of_process(),
            EnvironmentMode::Storm { .. } => Environment::of_process().under_storm(),
        }
    }

    fn login_sources(&self, environment: Environment) -> LoginSources<'_> {
        let storm_jaas_file = match &self.environment {
            EnvironmentMode::Storm { jaas_file } => jaas_file.as_deref(),
            _ => None,
        };
        let (jaas_file, timeout) = (self.jaas_file.as_deref(), self.round_timeout());
        LoginSources { jaas_file, storm_jaas_file, environment, timeout }
    }

    /// An empty URL turns off the proxy of a weaker source.
    fn read_proxy(&self) -> Result<Option<Proxy>, SettingsError> {
        let of_flag = self.proxy.clone().map(|url| ("--proxy".to_owned(), url));
        let of_variable =
            || Some(("LAGPROBE_PROXY".into(), Secret::new(self.variable("LAGPROBE_PROXY")?)));
        let of_cluster =
            || self.named.as_ref().and_then(|it| Some((it.place.clone(), it.proxy.clone()?)));
        let given = of_flag.or_else(of_variable).or_else(of_cluster);
        let Some((place, url)) = given.filter(|(_, url)| !url.expose().is_empty()) else {
            return Ok(None);
        };
        let fix = "Write the proxy as socks5h://HOST:PORT or http://HOST:PORT, with any login as USER:PASSWORD@ before the host";
        Proxy::parse(url.expose())
            .map(Some)
            .map_err(|cause| SettingsError::invalid(place, cause, fix))
    }

    /// A variable that is left over in the shell would otherwise pass another cluster off as the named one.
    fn replaced_by_variables(&self) -> Option<SettingsFault> {
        let name = &self.named.as_ref()?.name;
        let variable = ["LAGPROBE_BOOTSTRAP_SERVER", "LAGPROBE_COMMAND_CONFIG"]
            .into_iter()
            .find(|it| self.variable(it).is_some())?;
        let cause = format!("it replaces what the config file says of cluster {name}");
        Some(SettingsFault::new(
            SettingsFaultKind::Invalid,
            variable,
            cause,
            "Unset it, unless that is intended",
        ))
    }

    /// One of lagprobe's own variables.
    fn variable(&self, name: &str) -> Option<String> {
        let is_read = matches!(self.environment, EnvironmentMode::Read);
        std::env::var(name).ok().filter(|value| is_read && !value.is_empty())
    }

    fn merge(&self) -> Result<Properties, SettingsError> {
        let mut properties = Properties::default();
        if let EnvironmentMode::Storm { .. } = self.environment {
            self.add_arguments(&mut properties, "the command line", "the command line");
            self.add_file(&mut properties)?;
        } else {
            self.add_file(&mut properties)?;
            if let Some(NamedCluster { place, bootstrap: Some(list), .. }) = &self.named {
                properties.set(place, "bootstrap.servers", Secret::new(list.clone()));
            }
            self.add_variables(&mut properties);
            self.add_arguments(&mut properties, "-X", "--bootstrap-server");
        }
        properties.expand()?;
        properties.refuse_stray_secrets()?;
        Ok(properties)
    }

    fn add_file(&self, properties: &mut Properties) -> Result<(), SettingsError> {
        let Some(path) = &self.properties_file else {
            let no_file =
                |_| SettingsError::invalid("--config-prefix", "no file is given", "Add -F FILE");
            return self.config_prefix.as_ref().map(no_file).map_or(Ok(()), Err);
        };
        let content = file::read_limited(path).map_err(|cause| {
            let fix = "Give the path of the properties file that your Kafka client uses";
            SettingsError::invalid(format!("the properties file {}", shown_path(path)), cause, fix)
        })?;
        let (prefix, environment) = (self.config_prefix.as_deref(), self.process_environment());
        properties.load(
            path,
            content.expose(),
            &Wanted { prefix, consumer: self.as_consumer, environment },
        )
    }

    fn add_variables(&self, properties: &mut Properties) {
        for (name, key) in [
            ("LAGPROBE_BOOTSTRAP_SERVER", "bootstrap.servers"),
            ("LAGPROBE_SASL_PASSWORD", "sasl.password"),
        ] {
            if let Some(value) = self.variable(name) {
                properties.set(name, key, Secret::new(value));
            }
        }
    }

    /// Messages name `x_flag` as the source of a property, and `bootstrap_flag` as that of the addresses.
    fn add_arguments(&self, properties: &mut Properties, x_flag: &str, bootstrap_flag: &str) {
        for (key, value) in &self.properties {
            properties.set(x_flag, key.trim(), value.clone());
        }
        if let Some(list) = &self.bootstrap {
            properties.set(bootstrap_flag, "bootstrap.servers", Secret::new(list.clone()));
        }
    }

    fn reroutes(&self) -> Result<Vec<(Address, Address)>, SettingsError> {
        let parse = |text: &str| {
            text.parse().map_err(|cause: String| {
                SettingsError::invalid("--resolve", cause, "Write HOST:PORT=HOST:PORT")
            })
        };
        self.reroutes.iter().map(|(from, to)| Ok((parse(from)?, parse(to)?))).collect()
    }
}
