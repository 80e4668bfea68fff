//! A tour of lagprobe that needs no Kafka: `cargo run --release --example demo`.
//!
//! With `-- watch` or `-- serve`, and any flags of theirs, it runs that command on a cluster that moves.
//!
//! The cluster is the simulator that the tests use. The client is the real one, over TCP.

#[path = "demo/moving.rs"]
mod moving;
#[path = "../tests/sim/mod.rs"]
mod sim;

use std::io::IsTerminal;
use std::process::{Command, ExitCode};
use std::sync::LazyLock;

use anstyle::Style;
use sim::{
    Authority, ClosedPort, Cluster, Commit, Group, Listener, Mechanism, Member, Operation,
    Resource, Sim, Subject, Tls, Topic,
};

struct Scene {
    title: &'static str,
    stage: fn() -> Sim,
    /// Split at spaces. `BROKER` stands for the cluster's address.
    command: &'static str,
    exit_status: u8,
}

const SCENES: &[Scene] = &[
    Scene {
        title: "Every group at a glance, whatever its type",
        stage: || shop().start(),
        command: "lagprobe lag -b BROKER",
        exit_status: 0,
    },
    Scene {
        title: "One group by partition: a single consumer is behind",
        stage: || shop().start(),
        command: "lagprobe lag -b BROKER -g billing",
        exit_status: 0,
    },
    Scene {
        title: "Retention deleted records that a stopped group had not read",
        stage: || shop().group(Group::classic("audit-export").commits("audit", [858_500])).start(),
        command: "lagprobe lag -b BROKER -g audit-export",
        exit_status: 0,
    },
    Scene {
        title: "A broker dies with the only copy of a partition: its lag is unknown, not 0",
        stage: shop_without_broker_3,
        command: "lagprobe lag -b BROKER -g flink-sessions",
        exit_status: 3,
    },
    Scene {
        title: "This user may not see one topic, and Kafka leaves it out with no error",
        stage: || shop_that_hides_payments().start(),
        command: "lagprobe lag -b BROKER -g fraud-check -X security.protocol=SASL_PLAINTEXT \
                  -X sasl.mechanism=SCRAM-SHA-512 -X sasl.username=oncall -X sasl.password=demo",
        exit_status: 3,
    },
    Scene {
        title: "It only hangs up. doctor finds both reasons, and sends no credentials to do so",
        stage: || shop().listener(tls_and_scram()).start(),
        command: "lagprobe doctor -b BROKER",
        exit_status: 1,
    },
    Scene {
        title: "The bootstrap address works, but the brokers advertise ports that this host cannot reach",
        stage: shop_behind_one_port_forward,
        command: "lagprobe doctor -b BROKER -g billing",
        exit_status: 1,
    },
    Scene {
        title: "A consumer logged OffsetOutOfRangeException: what happened, and what will it do next?",
        stage: || shop().start(),
        command: "lagprobe doctor -b BROKER -t audit --offset 0:858500 -X auto.offset.reset=latest",
        exit_status: 1,
    },
];

fn shop() -> Cluster {
    let member = |client_id, host| Member::new(client_id).host(&format!("/10.4.0.{host}"));
    let billing = Group::classic("billing")
        .member(member("billing-1", 11).assigned("orders", [0, 1]))
        .member(member("billing-2", 12).assigned("orders", [2, 3]))
        .commits("orders", [482_101, 479_950, 468_312, 467_904]);
    let fraud_check = Group::classic("fraud-check")
        .member(member("fraud-1", 21).assigned("orders", 0..4).assigned("payments", 0..2))
        .commits("orders", [482_113, 479_958, 481_007, 480_459])
        .commits("payments", [88_410, 87_962]);
    let shipping = Group::consumer("shipping")
        .member(member("shipping-1", 31).assigned("orders", 0..4))
        .commits("orders", [482_113, 479_958, 481_007, 480_462]);
    let mailers = Group::share("mailers")
        .member(member("mailer-1", 41).assigned("emails", [0]))
        .member(member("mailer-2", 42).assigned("emails", [0]))
        .commit("emails", 0, Commit::share(15_180, Some(6)));
    let sessions =
        Group::memberless("flink-sessions").commits("clicks", [9_203_118, 9_187_440, 9_195_006]);
    Cluster::new(3)
        .topic(Topic::new("orders", [482_113, 479_958, 481_007, 480_462]))
        .topic(Topic::new("payments", [91_204, 90_877]))
        .topic(Topic::new("emails", [15_230]))
        .topic(Topic::new("clicks", [9_204_371, 9_188_652, 9_196_310]).only_on([1, 2, 3]))
        .topic(Topic::new("audit", [1_250_000]).log_start(0, 900_000))
        .group(billing)
        .group(fraud_check)
        .group(shipping)
        .group(mailers)
        .group(sessions)
}

fn shop_without_broker_3() -> Sim {
    let sim = shop().start();
    sim.stop_and_fence(3);
    sim
}

fn shop_that_hides_payments() -> Cluster {
    shop()
        .listener(Listener::plaintext().sasl([Mechanism::scram_sha_512()]))
        .user("oncall", "demo")
        .allow("oncall", Operation::Describe, Resource::group("*"))
        .allow("oncall", Operation::Describe, Resource::topic("orders"))
}

fn tls_and_scram() -> Listener {
    let certificate = Authority::new("shop-ca").issue(Subject::loopback());
    Listener::tls(Tls::new(certificate)).sasl([Mechanism::scram_sha_512()])
}

fn shop_behind_one_port_forward() -> Sim {
    static CLOSED: LazyLock<[ClosedPort; 3]> =
        LazyLock::new(|| std::array::from_fn(|_| ClosedPort::reserve()));
    let mut cluster = shop();
    for (broker, closed) in cluster.brokers.values_mut().zip(CLOSED.iter()) {
        broker.port = closed.address().port();
    }
    cluster.start()
}

/// Runs the user's command against the moving cluster.
fn live(mut arguments: Vec<String>) -> ExitCode {
    // Nobody should wait five minutes to see a stall.
    for (flag, value) in [("--interval", "1s"), ("--stall-after", "15s")] {
        let is_live = arguments.first().is_some_and(|name| name == "watch" || name == "serve");
        if is_live && !arguments.iter().any(|argument| argument.starts_with(flag)) {
            arguments.extend([flag.into(), value.into()]);
        }
    }
    // The cluster is new each time, so there is nothing to remember.
    if arguments.first().is_some_and(|name| name == "serve")
        && !arguments.iter().any(|it| it.contains("-state"))
    {
        arguments.push("--no-state".into());
    }
    moving::with_cluster(|sim| {
        eprintln!(
            "This cluster is simulated: three make-believe brokers, from {}.",
            sim.bootstrap()
        );
        let command = ["lagprobe".into()].into_iter().chain(arguments);
        lagprobe::run_cli(command.chain(["-b".into(), sim.bootstrap()])).into()
    })
}

fn main() -> std::io::Result<ExitCode> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    // Settings meant for a real cluster must not reach the scenes, so start again without them.
    let mut variables = std::env::vars_os().map(|(name, _)| name);
    if let Some(name) = variables.find(|name| name.as_encoded_bytes().starts_with(b"LAGPROBE_")) {
        let status =
            Command::new(std::env::current_exe()?).args(arguments).env_remove(name).status()?;
        return Ok(u8::from(!status.success()).into());
    }

    if !arguments.is_empty() {
        return Ok(live(arguments));
    }

    let styled = std::io::stdout().is_terminal() && std::env::var_os("NO_COLOR").is_none();
    let (bold, dim) =
        if styled { (Style::new().bold(), Style::new().dimmed()) } else { Default::default() };
    println!("{bold}This cluster is simulated:{bold:#} three make-believe brokers on 127.0.0.1.");
    println!("The client is the real lagprobe, talking to them over TCP.");
    for (number, scene) in (1..).zip(SCENES) {
        let sim = (scene.stage)();
        let command = scene.command.replace("BROKER", &sim.bootstrap());
        println!("\n{bold}{number}. {}{bold:#}\n\n{dim}${dim:#} {command}", scene.title);
        let status = lagprobe::run_cli(command.split(' '));
        println!("{dim}(exit status {status}){dim:#}");
        if status != scene.exit_status {
            eprintln!("This scene should have ended with status {}.", scene.exit_status);
            return Ok(ExitCode::FAILURE);
        }
    }
    Ok(ExitCode::SUCCESS)
}
