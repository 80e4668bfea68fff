//! A throwaway broker for what the lab must be spared: fixes that change it, and bad certificates.
//! It runs `tests/lab/java/Clinic.java`, and ends with the test process.

use std::fs::{self, File};
use std::io::{BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdout, Command, Stdio};
use std::sync::{LazyLock, Mutex};

use super::Client;
use super::lab::{kafka_lab, script};
use super::proxy::ControllerProxy;
use crate::sim::{Authority, Identity, Subject};

const CLUSTER_ID: &str = "bGFnLXByb2JlLWNsaW5pYw";
const CONTROLLER_PORT: u16 = 9;
const SECOND_BROKER_PORT: u16 = 10;

/// Each is also the listener's name, and its number is added to the clinic's first port.
#[derive(Clone, Copy, Debug)]
pub enum Door {
    Open,
    /// PLAIN, for `admin` and the users `u1` to `u9`, who have no rights.
    Sasl,
    /// With Kafka's default principal, the certificate's whole subject.
    Mutual,
    Expired,
    Expiring,
    Tls11,
    /// Its certificate is for clients only, from the CA `unfit-ca.pem`.
    Unfit,
    /// OAUTHBEARER alone, with unsigned tokens.
    Token,
}

const DOORS: [(Door, &str); 8] = [
    (Door::Open, "PLAINTEXT"),
    (Door::Sasl, "SASL_PLAINTEXT"),
    (Door::Mutual, "SSL"),
    (Door::Expired, "SSL"),
    (Door::Expiring, "SSL"),
    (Door::Tls11, "SSL"),
    (Door::Unfit, "SSL"),
    (Door::Token, "SASL_PLAINTEXT"),
];

pub struct Clinic {
    dir: PathBuf,
    first_port: u16,
    program: Mutex<(Child, BufReader<ChildStdout>)>,
    _turn: File,
}

impl Clinic {
    /// Tests keep apart by using names of their own. Call this before `Lab::take`, never after.
    pub fn shared() -> &'static Self {
        static CLINIC: LazyLock<Clinic> = LazyLock::new(|| Clinic::start(19600, "4.4"));
        &CLINIC
    }

    /// One whose metadata a broker of Kafka 3.9 can read.
    pub fn in_mid_upgrade() -> Self {
        Self::start(19620, "3.9")
    }

    /// One whose second broker hears from the controller through a proxy.
    pub fn for_elections() -> (Self, ControllerProxy) {
        let proxy = ControllerProxy::to(19800 + CONTROLLER_PORT);
        (Self::start_advertising(19800, "4.4", proxy.port), proxy)
    }

    fn start(first_port: u16, release: &str) -> Self {
        Self::start_advertising(first_port, release, first_port + CONTROLLER_PORT)
    }

    fn start_advertising(first_port: u16, release: &str, controller_port: u16) -> Self {
        let dir = Path::new(kafka_lab(&["dir"]).trim_end()).join(format!("clinic-{first_port}"));
        fs::create_dir_all(&dir).unwrap();
        let turn = File::create(dir.with_extension("lock")).unwrap();
        turn.lock().unwrap();
        fs::remove_dir_all(&dir).unwrap();
        fs::create_dir(&dir).unwrap();
        write_certificates(&dir);
        fs::write(dir.join("1.properties"), first_broker(first_port, controller_port)).unwrap();

        let address = format!("localhost:{first_port}");
        let mut program = Command::new(script("kafka-lab"))
            .args(["java", "Clinic", "1.properties", CLUSTER_ID, release, &address])
            .current_dir(&dir)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(File::create(dir.join("1.log")).unwrap())
            .spawn()
            .unwrap();
        let output = BufReader::new(program.stdout.take().unwrap());
        let clinic = Self { dir, first_port, program: Mutex::new((program, output)), _turn: turn };
        clinic.run("await-brokers 1");
        clinic
    }

    pub fn file(&self, name: &str) -> PathBuf {
        self.dir.join(name)
    }

    /// With neither login nor certificate, it is a super user wherever it gets in.
    pub fn client(&self, door: Door) -> Client {
        let (_, protocol) = DOORS[door as usize];
        let address = format!("localhost:{}", self.first_port + door as u16);
        let client = Client::speaking(protocol, &address);
        if protocol == "SSL" { client.trusting(&self.file("ca.pem")) } else { client }
    }

    /// Creates a topic of one partition, with options for `kafka-topics.sh`.
    pub fn create_topic(&self, name: &str, options: &str) {
        let address = format!("localhost:{}", self.first_port);
        self.run(&format!(
            "kafka-topics.sh --bootstrap-server {address} --create --topic {name} {options}"
        ));
    }

    /// Runs commands of `Clinic.java`, with `;` between them.
    pub fn run(&self, commands: &str) {
        for command in commands.split(';') {
            self.run_as(None, &Vec::from_iter(command.split_whitespace().map(String::from)));
        }
    }

    /// Runs one command, where `admin.properties` holds this client's settings. Gives its output.
    pub fn run_as(&self, admin: Option<&Client>, words: &[String]) -> String {
        let mut guard = self.program.lock().unwrap();
        let (program, output) = &mut *guard;
        if let Some(admin) = admin {
            fs::write(self.file("admin.properties"), admin.properties()).unwrap();
        }
        writeln!(program.stdin.as_mut().unwrap(), "{}", words.join("\t")).unwrap();
        let mut text = String::new();
        while !text.ends_with("== done\n")
            && !text.ends_with("== failed\n")
            && output.read_line(&mut text).unwrap() > 0
        {}
        drop(guard);
        assert!(text.ends_with("== done\n"), "{words:?}, in {:?}:\n{text}", self.dir);
        text
    }

    /// Returns once it has joined. The cluster never notices by itself that it is gone.
    pub fn add_old_broker(&self) -> Broker {
        self.add_broker("3.9.2", "")
    }

    /// Likewise a current broker. Its raft client may follow either of the controller's addresses.
    pub fn add_broker_behind(&self, proxy: &ControllerProxy) -> Broker {
        self.add_broker("4.4.0", &format!("controller.quorum.voters=1@localhost:{}", proxy.port))
    }

    fn add_broker(&self, release: &str, overrides: &str) -> Broker {
        let port = self.first_port + SECOND_BROKER_PORT;
        let settings = format!(
            "{}process.roles=broker\nnode.id=2\nlog.dirs=2\nlisteners=OPEN://localhost:{port}\n{overrides}",
            every_broker(self.first_port)
        );
        fs::write(self.file("2.properties"), settings).unwrap();
        fs::create_dir(self.file("2")).unwrap();
        let identity = format!("version=1\nnode.id=2\ncluster.id={CLUSTER_ID}\n");
        fs::write(self.file("2/meta.properties"), identity).unwrap();
        let broker = Broker::start(release, &self.file("2.properties"));
        self.run("await-brokers 2");
        broker
    }
}

impl Drop for Clinic {
    fn drop(&mut self) {
        // Waiting closes its input, which ends it.
        let _ = self.program.get_mut().map(|(program, _)| program.wait());
    }
}

/// A JVM with the jars of one Kafka release, which takes a class and its arguments.
pub fn java_of(release: &str) -> Command {
    let mut command = Command::new(script("kafka-lab"));
    command.args(["java-of", release]);
    command
}

/// Killed when dropped.
pub struct Broker(Child);

impl Broker {
    /// It runs in the folder of its settings, and logs there.
    pub fn start(release: &str, settings: &Path) -> Self {
        let mut command = java_of(release);
        command.arg("kafka.Kafka").arg(settings).current_dir(settings.parent().unwrap());
        Self(command.stderr(File::create(settings.with_extension("log")).unwrap()).spawn().unwrap())
    }

    pub fn signal(&self, name: &str) {
        let kill = format!("kill -s {name} {}", self.0.id());
        assert!(Command::new("sh").args(["-c", &kill]).status().unwrap().success());
    }
}

impl Drop for Broker {
    fn drop(&mut self) {
        let _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

fn write_certificates(dir: &Path) {
    let ca = Authority::new("clinic-ca");
    let store = |name: &str, identity: Identity| {
        fs::write(dir.join(name), identity.key_store_pem()).unwrap();
    };
    fs::write(dir.join("ca.pem"), ca.pem()).unwrap();
    store("broker.pem", ca.issue(Subject::loopback().valid_days(-1..31)));
    store("expired.pem", ca.issue(Subject::loopback().valid_days(-30..-2)));
    store("expiring.pem", ca.issue(Subject::loopback().valid_days(-1..29)));
    let unfit = [
        include_str!("../../pki/chains/broker.key"),
        include_str!("../../pki/chains/client-only.pem"),
    ];
    fs::write(dir.join("unfit.pem"), unfit.concat()).unwrap();
    fs::write(dir.join("unfit-ca.pem"), include_str!("../../pki/chains/root.pem")).unwrap();
    store("admin.pem", ca.issue(Subject::new("admin")));
    store("visitor.pem", ca.issue(Subject::new("Doe, J+ü")));
    store("foreign.pem", Authority::new("foreign-ca").issue(Subject::new("admin")));
}

fn every_broker(first_port: u16) -> String {
    let protocols = DOORS.map(|(door, protocol)| format!("{door:?}:{protocol}").to_uppercase());
    format!(
        "controller.quorum.voters=1@localhost:{}
         controller.listener.names=CONTROLLER
         inter.broker.listener.name=OPEN
         listener.security.protocol.map=CONTROLLER:PLAINTEXT,{}
         broker.session.timeout.ms=3600000
         replica.fetch.wait.max.ms=3000
         log.cleaner.enable=false
         log.index.size.max.bytes=65536
         num.network.threads=1
         offsets.topic.num.partitions=2
         offsets.topic.replication.factor=1
         group.initial.rebalance.delay.ms=0\n",
        first_port + CONTROLLER_PORT,
        protocols.join(",")
    )
}

fn first_broker(first_port: u16, advertised_controller_port: u16) -> String {
    let listener = |(door, _): (Door, _)| {
        format!("{}://localhost:{}", format!("{door:?}").to_uppercase(), first_port + door as u16)
    };
    let listeners = DOORS.map(listener).join(",");
    let users = (1..=9).map(|number| format!("u{number}")).chain(["admin".into()]);
    let users: String = users.map(|user| format!(r#" user_{user}="{user}-secret""#)).collect();
    format!(
        "{}process.roles=broker,controller
         node.id=1
         log.dirs=1
         listeners={listeners},CONTROLLER://localhost:{}
         advertised.listeners={listeners},CONTROLLER://localhost:{advertised_controller_port}
         authorizer.class.name=org.apache.kafka.metadata.authorizer.StandardAuthorizer
         super.users=User:ANONYMOUS;User:admin;User:CN=admin
         sasl.enabled.mechanisms=PLAIN
         listener.name.sasl.plain.sasl.jaas.config=\\
           org.apache.kafka.common.security.plain.PlainLoginModule required{users};
         ssl.keystore.type=PEM
         ssl.keystore.location=broker.pem
         ssl.truststore.type=PEM
         ssl.truststore.location=ca.pem
         listener.name.mutual.ssl.client.auth=required
         listener.name.expired.ssl.keystore.location=expired.pem
         listener.name.expiring.ssl.keystore.location=expiring.pem
         listener.name.unfit.ssl.keystore.location=unfit.pem
         listener.name.token.sasl.enabled.mechanisms=OAUTHBEARER
         listener.name.token.oauthbearer.sasl.jaas.config=\\
           org.apache.kafka.common.security.oauthbearer.OAuthBearerLoginModule required \\
           unsecuredLoginStringClaim_sub=broker;
         listener.name.tls11.ssl.enabled.protocols=TLSv1.1
         share.coordinator.state.topic.num.partitions=1
         share.coordinator.state.topic.replication.factor=1
         share.coordinator.state.topic.min.isr=1
         group.streams.initial.rebalance.delay.ms=0
         group.streams.min.heartbeat.interval.ms=500
         group.streams.heartbeat.interval.ms=500",
        every_broker(first_port),
        first_port + CONTROLLER_PORT
    )
}
