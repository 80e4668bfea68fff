use super::*;

const DECLARED: &str = "config.providers=e, f,d,vault
config.providers.e.class=org.apache.kafka.common.config.provider.EnvVarConfigProvider
config.providers.f.class=org.apache.kafka.common.config.provider.FileConfigProvider
config.providers.d.class=org.apache.kafka.common.config.provider.DirectoryConfigProvider
config.providers.vault.class=com.example.VaultProvider
";

/// Cargo sets `CARGO_PKG_NAME` for tests.
fn with_secrets(text: &str) -> Result<Settings, SettingsError> {
    let directory = tempfile::tempdir().unwrap();
    std::fs::write(directory.path().join("all"), "a=0\na=1\\\\\nb=${e:HOME}\nlevel=read_committed")
        .unwrap();
    std::fs::write(directory.path().join("one"), "2\n").unwrap();
    build(text.replace("DIR", directory.path().to_str().unwrap()))
}

#[test]
fn references_are_replaced_as_kafka_replaces_them() {
    for (value, expected) in [
        ("${e:CARGO_PKG_NAME}", "lagprobe"),
        ("<${f:DIR/all:a}|${d:DIR:one}", "<1\\|2"),
        ("${f:DIR/all:b}", "${e:HOME}"),
        ("$a${b}${other:c}${e:", "$a${b}${other:c}${e:"),
    ] {
        let settings = with_secrets(&format!("{DECLARED}group.id={value}")).unwrap();
        assert_eq!(settings.profile(false).warnings, []);
        assert_eq!(settings.group_id.unwrap(), expected);
    }
}

#[test]
fn a_reference_that_leads_nowhere_is_an_error() {
    for (text, phrase) in [
        ("${e:LAGPROBE_UNSET}", "line 6 (group.id): the environment variable LAGPROBE_UNSET"),
        ("${e:NAME:hunter2}", "the form is ${e:VARIABLE}"),
        ("${f:DIR/all:c}", "has no key c"),
        ("${d:DIR:absent}", "absent: it cannot be read"),
        ("${vault:a:b}", "Java code"),
        ("${e:HOME}\nconfig.providers.e.param.allowlist.pattern=H", "allowlist.pattern"),
        ("${d:DIR:one}\nconfig.providers.d.param.allowed.paths=/absent", "allowed.paths"),
        ("${d:DIR:../one}\nconfig.providers.d.param.allowed.paths=DIR", "allowed.paths"),
        (&"${e:HOME}".repeat(65), "limit of 64"),
    ] {
        assert_says(&with_secrets(&format!("{DECLARED}group.id={text}")).unwrap_err().0, phrase);
    }
}

#[test]
fn an_undeclared_provider_of_a_usual_name_works_with_a_warning() {
    for (value, expected) in [("${dir:DIR:one}", "2"), ("${env:hunter2}", "${env:hunter2}")] {
        let settings = with_secrets(&format!("group.id={value}")).unwrap();
        assert_warns_once(&settings, "undeclared provider");
        assert_eq!(settings.group_id.unwrap(), expected);
    }
}

#[test]
fn the_isolation_level_may_be_a_reference_too() {
    let text = format!("{DECLARED}isolation.level=${{f:DIR/all:level}}");
    assert!(with_secrets(&text).unwrap().reads_committed);
}
