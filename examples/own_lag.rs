//! A service that reports its own group's lag, beside its real work.
//!
//!     cargo run --example own_lag -- client.properties billing

use std::error::Error;
use std::time::Duration;

use lagprobe::{CheckState, Probe, Query, Report, Settings};
use tokio::sync::watch;

const INTERVAL: Duration = Duration::from_secs(5);

#[tokio::main]
async fn main() -> Result<(), Box<dyn Error>> {
    let [file, group] = std::env::args()
        .skip(1)
        .collect::<Vec<_>>()
        .try_into()
        .map_err(|_| "usage: own_lag PROPERTIES_FILE GROUP")?;
    // The same file that the service's consumer uses.
    let settings = Settings::builder().properties_file(file).build()?;
    let mut probe = Probe::new(settings, Query::default().group(&group).with_ages());

    // Whoever wants the latest report, such as a health endpoint, reads it here and never waits for Kafka.
    let (publisher, mut reports) = watch::channel(None);
    tokio::spawn(async move {
        while publisher.send(Some(probe.poll().await)).is_ok() {
            tokio::time::sleep(INTERVAL).await;
        }
    });

    while reports.changed().await.is_ok() {
        reports.borrow().iter().for_each(|report| print(report, &group));
    }
    Ok(())
}

fn print(report: &Report, name: &str) {
    if let Some(group) = report.group(name) {
        let consumed = group.rates().and_then(|rates| rates.consume_rate);
        println!(
            "lag {:?}, age {:?}, consumed a second {consumed:?}, health {:?}",
            group.exact_lag(),
            group.age().exact(),
            group.health()
        );
    }
    let verdict = report.check();
    if verdict.state != CheckState::Ok {
        // Debug formatting escapes what the cluster put into the text.
        println!(
            "{}: {:?}",
            verdict.state.as_str(),
            Vec::from_iter(verdict.reasons.iter().map(|it| &it.text))
        );
    }
}
