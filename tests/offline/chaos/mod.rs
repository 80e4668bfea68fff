//! Random clusters under random faults, read through each front end in turn and judged against what really happened.
//!
//! A seed fixes the cluster, the query and the sequence of faults. Which request meets which fault is up to the
//! scheduler, so a seed that failed may take a few runs to fail again.

mod claim;
mod dice;
mod front_ends;
mod scenario;
mod truth;
mod weather;

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::{Arc, Mutex, mpsc};
use std::time::Duration;
use std::{env, thread};

use lagprobe::{Coverage, Report, Settings};

use claim::{Claim, Lag, Part};
use dice::Dice;
use front_ends::FrontEnd;
use scenario::Scenario;
use truth::Truth;
use weather::Weather;

use crate::support::lagprobe;

/// A silent broker stays silent, so a wait that ignores the deadline outlasts any allowance for a loaded machine.
const ALLOWANCE: Duration = Duration::from_secs(60);

/// Half of what Rust gives a thread, so that a caller of the library has room for its own frames.
const STACK_SIZE: usize = 1 << 20;

#[test]
fn whatever_goes_wrong_a_round_ends_in_time_and_reports_only_the_truth() {
    let seeds = Mutex::new(seeds());
    let next = || seeds.lock().unwrap().next();
    let outcomes = Mutex::new(Vec::new());
    thread::scope(|scope| {
        for _ in 0..number("CHAOS_JOBS", 12) {
            scope.spawn(|| {
                while let Some(seed) = next() {
                    let outcome = play(seed).map_err(|fault| format!("seed {seed}: {fault}"));
                    outcomes.lock().unwrap().push(outcome);
                }
            });
        }
    });
    let (mut tally, mut faults) = (BTreeMap::<_, [usize; 3]>::new(), Vec::new());
    for outcome in outcomes.into_inner().unwrap() {
        let (front_end, claims) = match outcome {
            Ok(judged) => judged,
            Err(fault) => {
                faults.push(fault);
                continue;
            }
        };
        let is_exact = |claim: &&Claim| {
            matches!(claim, Claim::Lag { part: Part::Group, lag: Lag::Exactly(_), .. })
        };
        let [rounds, all, exact] = tally.entry(front_end).or_default();
        (*rounds, *all, *exact) =
            (*rounds + 1, *all + claims.len(), *exact + claims.iter().filter(is_exact).count());
    }
    println!("rounds, claims and exact totals: {tally:?}");
    assert!(faults.is_empty(), "{} failed:\n{}", faults.len(), faults.join("\n"));
    // A front end whose output is no longer understood would pass by claiming nothing.
    assert!(tally.values().all(|&[rounds, _, exact]| rounds < 20 || exact > 0), "{tally:?}");
}

/// `CHAOS_SEEDS` is a range, such as `0..10000`.
fn seeds() -> Range<u64> {
    env::var("CHAOS_SEEDS").map_or(0..300, |range| {
        let (first, end) = range.split_once("..").expect("CHAOS_SEEDS should be like 0..10000");
        first.parse().unwrap()..end.parse().unwrap()
    })
}

fn number(variable: &str, default: u32) -> u32 {
    env::var(variable).map_or(default, |number| number.parse().unwrap())
}

/// Gives what was claimed, all of which is true.
fn play(seed: u64) -> Result<(FrontEnd, Vec<Claim>), String> {
    let mut dice = Dice::new(seed);
    let front_end = dice.pick(FrontEnd::ALL.iter().copied()).unwrap();
    let (scenario, cluster) = Scenario::roll(&mut dice);
    let truth = Arc::new(Mutex::new(Truth::of(&cluster)));
    let sim = cluster.start();
    let addresses =
        Vec::from_iter((1..=scenario.brokers).map(|id| sim.address(id).to_string())).join(",");
    let command_within = |timeout: Duration, arguments: &str| {
        let (subcommand, flags) = arguments.split_once(' ').unwrap_or((arguments, ""));
        let (selection, timeout) = (scenario.flags(), timeout.as_millis());
        lagprobe(&format!("{subcommand} -b {addresses} --timeout {timeout}ms {selection} {flags}"))
    };
    let directory = tempfile::tempdir().unwrap();
    let file = &directory.path().join("file");

    let has_history =
        front_end == FrontEnd::Check && scenario.denied_topic.is_some() && dice.percent(70);
    if has_history {
        command_within(ALLOWANCE, "check --state").path(file).run();
    }
    sim.change(|cluster| scenario.deny(cluster));

    let mut weather = Weather::roll(dice, &scenario, &sim, number("CHAOS_SLOWDOWN", 1));
    let (timeout, is_mild) = (weather.timeout, weather.is_mild());
    let witness = truth.clone();
    sim.intercept(move |request, cluster| {
        if weather.stir(cluster) {
            witness.lock().unwrap().note(cluster);
        }
        weather.strike(request, cluster)
    });

    let command = &|arguments: &str| command_within(timeout, arguments);
    let explain = |fault| format!("{front_end:?}: {fault}\n  {scenario:?}");
    let selected = truth.lock().unwrap().selected(&scenario);
    let claims = match front_end {
        FrontEnd::Library => {
            let report = read(&addresses, &scenario, timeout)?;
            let must_be_whole = is_mild && !scenario.is_guarded && scenario.denied_topic.is_none();
            truth.lock().unwrap().judge(&report, &scenario, must_be_whole).map_err(|fault| {
                let findings = report.findings().iter().map(|finding| finding.summary());
                explain(format!("{fault}\n  {:?}", Vec::from_iter(findings)))
            })?;
            claims_of(&report)
        }
        FrontEnd::Table => front_ends::table(command, file),
        FrontEnd::Csv => front_ends::csv(command),
        FrontEnd::Json => front_ends::json(command),
        FrontEnd::Check => front_ends::check(command, file, &selected),
        #[cfg(feature = "serve")]
        FrontEnd::Serve => front_ends::serve(command),
        #[cfg(feature = "watch")]
        FrontEnd::Watch => front_ends::watch(command),
    };
    let truth = truth.lock().unwrap();
    let has_evidence = has_history || (is_mild && truth.shows_denial(&scenario));
    claims
        .iter()
        .try_for_each(|claim| truth.judge_claim(claim, &scenario, has_evidence))
        .map_err(explain)?;
    Ok((front_end, claims))
}

fn read(addresses: &str, scenario: &Scenario, timeout: Duration) -> Result<Report, String> {
    let settings = Settings::builder().bootstrap_servers(addresses).timeout(timeout);
    let (settings, query) = (settings.build().unwrap(), scenario.query());
    let (sender, ended) = mpsc::channel();
    let round = move || sender.send(lagprobe::analyse(lagprobe::collect(&settings, &query))).ok();
    thread::Builder::new().stack_size(STACK_SIZE).spawn(round).unwrap();
    ended
        .recv_timeout(timeout + ALLOWANCE)
        .map_err(|error| format!("the round hung or panicked: {error}"))
}

fn claims_of(report: &Report) -> Vec<Claim> {
    let names = report.groups().map(|group| group.name().to_owned());
    let mut claims = Vec::from_iter(
        (report.coverage() == Coverage::Complete).then(|| Claim::Complete(names.collect())),
    );
    for group in report.groups() {
        let lags = [group.lag().map(Lag::AtLeast), group.exact_lag().map(Lag::Exactly)];
        claims.extend(
            lags.into_iter().flatten().map(|lag| Claim::lag(group.name(), Part::Group, lag)),
        );
        claims.extend(group.partitions().filter_map(|row| {
            let part = Part::Partition(row.topic.into(), row.partition);
            Some(Claim::lag(group.name(), part, Lag::Exactly(row.lag?)))
        }));
    }
    claims
}
