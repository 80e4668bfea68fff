//! Spring Boot's own answers, which `scripts/test-spring` checks.

use std::collections::BTreeMap;
use std::fs;

use serde::Deserialize;

use crate::config::{Environment, Properties, Wanted};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Case {
    files: BTreeMap<String, String>,
    #[serde(default)]
    env: BTreeMap<String, String>,
    gives: BTreeMap<String, String>,
}

#[test]
fn the_consumer_gets_the_settings_that_spring_boot_gives_it() {
    let cases: BTreeMap<String, Case> =
        toml::from_str(include_str!("../../../tests/lab/jobs/spring-cases.toml")).unwrap();
    for (name, Case { files, env, gives }) in cases {
        let folder = tempfile::tempdir().unwrap();
        for (file, text) in &files {
            let path = folder.path().join(file);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, text).unwrap();
        }
        let wanted = Wanted { environment: Environment::from_iter(env), ..Wanted::default() };
        let given =
            Vec::from_iter(files.iter().filter(|(file, _)| file.starts_with("application.")));
        assert!(!given.is_empty(), "{name}");
        for (file, text) in given {
            let mut properties = Properties::default();
            let outcome = properties.load(&folder.path().join(file), text.as_bytes(), &wanted);
            outcome.unwrap_or_else(|error| panic!("{name}: {error}"));
            for (key, value) in &gives {
                assert_eq!(
                    &properties.text(key).unwrap_or_default(),
                    value,
                    "{name}, {file}: {key}"
                );
            }
        }
    }
}
