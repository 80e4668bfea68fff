//! The files that frameworks wrap a client's settings in.

use std::fs;

use crate::config::{Environment, Properties, Wanted};

/// The first file is the one that is given.
struct Case<'a> {
    files: &'a [(&'a str, &'a str)],
    wanted: Wanted<'a>,
}

fn case<'a>(files: &'a [(&'a str, &'a str)]) -> Case<'a> {
    Case { files, wanted: Wanted::default() }
}

impl<'a> Case<'a> {
    fn with(mut self, variables: &[(&str, &str)]) -> Self {
        self.wanted.environment = Environment::from_iter(variables.iter().copied());
        self
    }

    fn under(mut self, prefix: &'a str) -> Self {
        self.wanted.prefix = Some(prefix);
        self
    }

    fn consumer(mut self) -> Self {
        self.wanted.consumer = true;
        self
    }

    /// The address, protocol, user, group and trust store; then the warnings. Or the error.
    fn read_saved_as(&self, save: fn(&str) -> Vec<u8>) -> String {
        let folder = tempfile::tempdir().unwrap();
        for (name, text) in self.files {
            let path = folder.path().join(name);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, save(text)).unwrap();
        }
        let (path, mut properties) = (folder.path().join(self.files[0].0), Properties::default());
        let outcome = properties.load(&path, &fs::read(&path).unwrap(), &self.wanted);
        let text = match outcome.and_then(|()| properties.refuse_unresolved(|_| true)) {
            Err(error) => error.to_string(),
            Ok(()) => {
                let keys = [
                    "bootstrap.servers",
                    "security.protocol",
                    "sasl.jaas.config",
                    "group.id",
                    "ssl.truststore.location",
                ];
                let warnings =
                    properties.warnings(crate::model::SecurityProtocol { tls: true, sasl: true });
                let warnings =
                    warnings.iter().map(|it| format!("! {}. {}", it.problem, it.problem.fix));
                Vec::from_iter(keys.iter().filter_map(|key| properties.text(key)).chain(warnings))
                    .join(" ")
            }
        };
        text.replace(folder.path().to_str().unwrap(), ".")
    }

    /// However the files were saved.
    #[track_caller]
    fn read(&self) -> String {
        let ways: [fn(&str) -> Vec<u8>; 5] = [
            |text| text.replace('\n', "\r\n").into(),
            |text| text.replace('\n', "\r").into(),
            |text| format!("\u{feff}{text}\n\n").into(),
            |text| format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect(),
            |text| [text.as_bytes(), b"\n# caf\xe9"].concat(),
        ];
        let plain = self.read_saved_as(|text| text.into());
        for (number, way) in ways.into_iter().enumerate() {
            assert_eq!(self.read_saved_as(way), plain, "saved in way {number}");
        }
        plain
    }

    #[track_caller]
    fn gives(&self, expected: &str) {
        assert_eq!(self.read(), expected);
    }

    #[track_caller]
    fn says(&self, phrase: &str) {
        let text = self.read();
        assert!(text.contains(phrase) && !text.contains("hunter2"), "{text}");
    }
}

const SPRING: &str = "\
server.ssl.protocol: TLS
spring:
  kafka:
    bootstrapServers: [a:1, b:1]
    security.protocol: SSL
    ssl.trust-store-location: classpath:trust.jks
    consumer:
      group-id: ${GROUP:billing}
    producer:
      bootstrap-servers: elsewhere:1
---
spring:
  config.activate.on-profile: prod
  kafka:
    bootstrap-servers: ${BROKERS}
    properties:
      '[sasl.jaas.config]': login ${app.user}
app.user: ann
";

#[test]
fn spring_boot_is_read_with_its_profiles_placeholders_and_variables() {
    let files = [
        ("application.yml", SPRING),
        ("application-eu.properties", "spring.kafka.consumer.security.protocol=SASL_SSL"),
    ];
    let active =
        |profiles| case(&files).with(&[("SPRING_PROFILES_ACTIVE", profiles), ("BROKERS", "p:1")]);
    active("default").gives("a:1,b:1 SSL billing ./trust.jks");
    active("prod").gives("p:1 SSL login ann billing ./trust.jks");
    active("prod,eu").gives("p:1 SASL_SSL login ann billing ./trust.jks");
    active("default").under("spring.kafka.producer").gives("elsewhere:1 SSL ./trust.jks");
    case(&files).says("no profile is active, so the settings for eu and prod are ignored");
    case(&files)
        .with(&[("SPRING_PROFILES_ACTIVE", "prod")])
        .says("line 15 (spring.kafka.bootstrap-servers): the placeholder ${BROKERS} has no value");
    case(&files[..1])
        .with(&[("SPRING_PROFILES_ACTIVE", "default"), ("SPRING_KAFKA_BOOTSTRAP_SERVERS", "e:1")])
        .gives("e:1 SSL billing ./trust.jks");
    case(&[files[1], files[0]]).gives("a:1,b:1 SASL_SSL billing ./trust.jks");
}

#[test]
fn spring_boot_has_imports_bundles_jaas_options_and_binders() {
    let main = "spring.profiles.active=a\nspring.profiles.group.a=b\nspring.kafka.bootstrap-servers[0]=a:1\nspring.kafka.bootstrap-servers[1]=b:1\n\
        #---\nspring.config.activate.on-profile=b\nspring.config.import=optional:file:absent.yml,kafka.yml";
    let imported = "spring:\n  kafka.ssl.bundle: mine\n  ssl.bundle.pem.mine.truststore.certificate: file:/ca.pem\n  kafka.jaas:\n    enabled: true\n    login-module: M\n    options.username: ann";
    case(&[("application.properties", main), ("kafka.yml", imported)])
        .gives(r#"a:1,b:1 M required username="ann"; /ca.pem"#);
    let binder = "spring.kafka.security.protocol=SSL\nspring.cloud.stream.kafka.binder.brokers=c:1";
    case(&[("app.properties", binder)]).gives("c:1 SSL");
    case(&[("app.properties", "spring.kafka.sasl.jaas.config=hunter2")])
        .says("Spell it spring.kafka.properties.sasl.jaas.config");
    case(&[("app.properties", "spring.kafka.client-id=a\nspring.config.import=vault://")])
        .says("not in a file on this host");
    let many = format!("spring.config.import={}", "optional:a.yml,".repeat(65));
    case(&[("a.properties", &many)]).says("limit of 64 imports");
}

#[test]
fn a_sink_gets_only_the_address_of_its_worker() {
    let worker = "bootstrap.servers=a:1\ngroup.id=workers\noffset.storage.topic=o\nsecurity.protocol=SASL_SSL\nsasl.jaas.config=worker\n";
    let with_sinks = format!(
        "{worker}consumer.security.protocol=SASL_PLAINTEXT\nconsumer.sasl.jaas.config=sink"
    );
    case(&[("w", &with_sinks)]).gives("a:1 SASL_SSL worker");
    case(&[("w", &with_sinks)]).consumer().gives("a:1 SASL_PLAINTEXT sink");
    case(&[("w", worker)]).consumer().gives("a:1");
    let streams = "bootstrap.servers=a:1\nsecurity.protocol=SSL\nconsumer.sasl.jaas.config=c";
    case(&[("s", streams)]).consumer().gives("a:1 SSL c");
}

#[test]
fn a_prefix_is_found_and_several_are_listed() {
    let mirror = [(
        "mm2",
        "clusters=A,B\nsecurity.protocol=SSL\nA.bootstrap.servers=a:1\nB.bootstrap.servers=b:1",
    )];
    case(&mirror).says(
        "2 Kafka clients that connect differently: 'a.', 'b.'. Choose one with --config-prefix",
    );
    case(&mirror).under("B").gives("b:1 SSL");
    case(&mirror).under("C").says("Its prefixes are '', 'a.', 'b.'");
    for (text, expected) in [
        ("kafkastore.bootstrap.servers=a:1\nssl.truststore.location=web", "a:1"),
        (
            "bootstrap.servers=a:1\nssl.truststore.location=web\nclient.security.protocol=SSL",
            "a:1 SSL",
        ),
        (
            "a1.sources.r.kafka.bootstrap.servers=a:1\na1.sources.r.kafka.consumer.group.id=g",
            "a:1 g",
        ),
        ("kafka:\n  bootstrap_servers: a:1\n  security_protocol: SSL", "a:1 SSL"),
        (r#"{"config": {"consumer.override.bootstrap.servers": "a:1"}}"#, "a:1"),
    ] {
        case(&[("file", text)]).gives(expected);
    }
}

#[test]
fn quarkus_has_profiles_and_channels() {
    let both = [
        ("application.properties", "kafka.bootstrap.servers=weak:1"),
        ("application.yaml", "kafka.bootstrap.servers: strong:1"),
    ];
    case(&both).gives("strong:1");
    case(&[both[1], both[0]]).gives("strong:1");
    let text = "kafka.bootstrap.servers=dev:1\n%prod.kafka.bootstrap.servers=${B:prod:1}\n\
        mp.messaging.incoming.in.group.id=g\nmp.messaging.outgoing.out.bootstrap.servers=o:1\n\
        kafka.tls-configuration-name=k\nquarkus.tls.k.trust-store.p12.path=/t.p12";
    let files = [("application.properties", text)];
    case(&files).gives("prod:1 g /t.p12");
    case(&files).with(&[("QUARKUS_PROFILE", "dev")]).gives("dev:1 g /t.p12");
    case(&files).with(&[("KAFKA_BOOTSTRAP_SERVERS", "e:1")]).gives("e:1 g /t.p12");
}

#[test]
fn a_file_of_variables_is_read_as_docker_or_a_shell_would() {
    for (text, expected) in [
        (
            "# ours\nKAFKA_BOOTSTRAP_SERVERS=a:1\nKAFKA_SASL_JAAS_CONFIG=M required a=\"b\";",
            r#"a:1 M required a="b";"#,
        ),
        (
            "set -a\nexport KAFKA_BOOTSTRAP_SERVERS='a:1' # one\nexport KAFKA_SASL_JAAS_CONFIG=\"M \\\"b\\\" \\\nc\"",
            r#"a:1 M "b" c"#,
        ),
        ("HOST=h\nKAFKA_BOOTSTRAP_SERVERS=${HOST}:${PORT:-1}", "h:1"),
        ("SPRING_KAFKA_BOOTSTRAPSERVERS=a:1\nSPRING_KAFKA_PROPERTIES_SASL_JAAS_CONFIG=j", "a:1 j"),
    ] {
        case(&[(".env", text)]).gives(expected);
    }
    let worker = "CONNECT_BOOTSTRAP_SERVERS=a:1\nCONNECT_KEY_CONVERTER=c\nCONNECT_SECURITY_PROTOCOL=SSL\nCONNECT_CONSUMER_SASL_JAAS_CONFIG=sink";
    case(&[(".env", worker)]).gives("a:1 SSL");
    case(&[(".env", worker)]).consumer().gives("a:1 sink");
    case(&[(".env", "KAFKA_SASL_PASSWORD='hunter2")]).says("line 1: a quote is never closed");
    case(&[("a.yml", "kafka:\n\tpassword: hunter2: x")]).says("it is not valid YAML");
}

#[test]
fn whatever_would_change_springs_login_or_address_is_followed_or_named() {
    let binder = "spring.cloud.stream.kafka.binder.brokers=a:1\nspring.cloud.stream.kafka.binder.configuration.sasl.jaas.config=admin\n\
        spring.cloud.stream.kafka.bindings.in-0.consumer.configuration.sasl.jaas.config=app";
    case(&[("app.properties", binder)]).gives("a:1 app");
    let jaas = "bootstrap.servers=other:1\nspring.kafka.bootstrap-servers=a:1\nspring.kafka.jaas.enabled=${ON:false}\n\
        spring.kafka.jaas.login-module=M\nspring.kafka.jaas.options.password=${P}";
    let files = [("app.properties", jaas)];
    case(&files).gives("a:1");
    case(&files).with(&[("ON", "true"), ("P", "a\"b")]).gives(r#"a:1 M required password="a\"b";"#);
    case(&files)
        .with(&[("ON", "true"), ("P", "a${b}")])
        .gives(r#"a:1 M required password="a${b}";"#);
    case(&files).with(&[("ON", "true")]).says("${P} has no value");
    case(&files)
        .with(&[("JAVA_TOOL_OPTIONS", "-Dspring.kafka.bootstrap-servers=d:1")])
        .gives("d:1");
    case(&files)
        .with(&[("SPRING_APPLICATION_JSON", r#"{"spring": {"kafka.bootstrap-servers": "j:1"}}"#)])
        .gives("j:1");
    case(&[("app.properties", "spring.kafka.ssl.bundle=${B:absent}")]).says("no SSL bundle");
    case(&[("application.yml", SPRING)])
        .with(&[("SPRING_PROFILES_ACTIVE", "prd")])
        .says("no file has settings for the active profile");
    case(&[("application.yml", SPRING)])
        .with(&[("SPRING_CONFIG_LOCATION", "optional:file:elsewhere/")])
        .says("reads only what it names, and not ./application.yml");
    case(&[("application.yml", SPRING)])
        .with(&[("SPRING_CONFIG_NAME", "billing")])
        .says("does not apply it");
    for other in ["config/application-default.yml", "config/kafka/application.properties"] {
        case(&[("application.yml", SPRING), (other, "")])
            .says("it may override the file that was given");
    }
}

#[test]
fn a_spring_profile_leaves_other_files_their_own_rules() {
    case(&[(".env", "SPRING_PROFILES_ACTIVE=prod\nSPRING_KAFKA_BOOTSTRAP_SERVERS=${B:-a:1}")])
        .gives("a:1");
    case(&[("application.properties", "kafka.bootstrap.servers=a:1")])
        .with(&[("SPRING_PROFILES_ACTIVE", "prod"), ("KAFKA_BOOTSTRAP_SERVERS", "e:1")])
        .gives("e:1");
}

#[cfg(unix)]
#[test]
fn a_config_tree_may_link_to_itself_and_has_a_limit() {
    let tree = tempfile::tempdir().unwrap();
    fs::write(tree.path().join("spring.kafka.bootstrap-servers"), "a:1").unwrap();
    for link in ["one", "two"] {
        std::os::unix::fs::symlink(".", tree.path().join(link)).unwrap();
    }
    let import = format!("spring.config.import=configtree:{}/", tree.path().display());
    case(&[("application.properties", &import)]).gives("a:1");
    (0..1000).for_each(|name| fs::write(tree.path().join(name.to_string()), "").unwrap());
    case(&[("application.properties", &import)]).says("limit of 1000 files");
}

#[test]
fn a_files_own_variable_beats_the_shells_and_quotes_keep_their_meaning() {
    for (jaas, expected) in [
        (r#""$NAME ${NAME} $UNSET \$NAME""#, "app app $UNSET $NAME"),
        ("'${hunter} $NAME'", "${hunter} $NAME"),
        ("a#b # rotated", "a#b"),
    ] {
        let text = format!("NAME=app\nKAFKA_BROKERS=a:1\nKAFKA_SASL_JAAS_CONFIG={jaas}");
        case(&[(".env", &text)]).with(&[("NAME", "admin")]).gives(&format!("a:1 {expected}"));
    }
}
