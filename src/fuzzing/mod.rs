//! An entry point for each parser of outside data, shared by the fuzzer in `fuzz/` and the quick tests below.
//!
//! A target panics on a fault. None opens a path or dials an address that its input names.

#![allow(
    missing_docs,
    clippy::expect_used,
    clippy::indexing_slicing,
    clippy::unwrap_used,
    reason = "a panic is how a target reports"
)]

mod files;
mod fixtures;
mod network;
mod records;
mod replies;
mod reports;
mod settings;

use crate::auth::fuzzing as sasl_fuzzing;
#[cfg(feature = "kerberos")]
use crate::auth::kerberos_fuzzing;

pub struct Target {
    pub name: &'static str,
    pub run: fn(&[u8]),
    /// Real inputs, from the repository's fixtures, tests and manual.
    pub seeds: fn() -> Vec<Vec<u8>>,
}

const fn target(name: &'static str, run: fn(&[u8]), seeds: fn() -> Vec<Vec<u8>>) -> Target {
    Target { name, run, seeds }
}

pub const TARGETS: &[Target] = &[
    target("frames", replies::frame, replies::frames),
    target("members", replies::member, replies::members),
    target("batches", records::batch, records::batches),
    target("offsets-records", records::offsets_record, records::offsets_records),
    target("rounds", network::round, network::scripts),
    target("logins", sasl_fuzzing::login, sasl_fuzzing::logins),
    target("snapshots", reports::snapshot, reports::snapshots),
    target("rules", files::rules, files::rules_files),
    target("external-offsets", files::external_offsets, files::external_offsets_files),
    target("properties", settings::properties, files::properties_files),
    target("jaas", |input| settings::jaas(&files::holding(input)), files::jaas_files),
    target("key-stores", settings::key_store, files::key_stores),
    target("certificates", files::certificates, files::chains),
    #[cfg(feature = "kerberos")]
    target("kerberos-files", files::kerberos, files::kerberos_files),
    #[cfg(feature = "kerberos")]
    target("kerberos-messages", kerberos_fuzzing::message, kerberos_fuzzing::messages),
];

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::sample::Index;
    use proptest::test_runner::{RngSeed, TestRunner};

    use super::*;

    /// Sizes and counts at their edges, and the characters that text formats turn on.
    const PATCHES: &[&[u8]] = &[
        b"",
        b"\0",
        b"\x01",
        b"\x80",
        b"\xff\xff",
        b"\x7f\xff\xff\xff",
        b"\xff\xff\xff\xff\x07",
        b"-",
        b"9999999999",
        b"\\",
        b"\"",
        b"\n",
        b"${",
        "é".as_bytes(),
    ];

    #[test]
    fn real_inputs_with_a_few_places_changed_give_an_error_or_a_value() {
        for target in TARGETS {
            let seeds = (target.seeds)();
            let is_slow = ["rounds", "logins", "snapshots", "key-stores", "certificates"]
                .contains(&target.name);
            let config = ProptestConfig {
                cases: if is_slow { 32 } else { 256 },
                rng_seed: RngSeed::Fixed(1),
                failure_persistence: None,
                ..Default::default()
            };
            let edit = (any::<Index>(), prop::sample::select(PATCHES), any::<bool>());
            let inputs = (0..seeds.len(), prop::collection::vec(edit, 1..4));
            let outcome = TestRunner::new(config).run(&inputs, |(seed, edits)| {
                let mut input = seeds[seed].clone();
                for (place, patch, overwrites) in edits {
                    let start = place.index(input.len() + 1);
                    let end = start + if overwrites { patch.len().max(1) } else { 0 };
                    input.splice(start..end.min(input.len()), patch.iter().copied());
                }
                (target.run)(&input);
                Ok(())
            });
            assert!(outcome.is_ok(), "{}: {outcome:?}", target.name);
        }
    }
}
