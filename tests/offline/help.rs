//! Help, manual pages and completions, for whatever commands this build has.

use crate::support::lagprobe;

fn commands() -> Vec<String> {
    let help = lagprobe("--help").run().exits(0).stdout;
    let list = help.split_once("Commands:\n").unwrap().1.split_once("\n\n").unwrap().0;
    let starts = list.lines().filter(|line| !line.starts_with("   "));
    let names = starts.map(|line| line.split_whitespace().next().unwrap().to_owned());
    let names: Vec<_> = names.filter(|name| name != "help").collect();
    assert!(names.contains(&"doctor".to_owned()), "{help}");
    names
}

#[test]
fn every_command_has_examples_whose_flags_exist() {
    for command in commands() {
        let help = lagprobe(&command).arg("--help").run().exits(0).stdout;
        let (reference, examples) = help.split_once("\nExample").expect(&command);
        let call = format!("lagprobe {command}");
        let calls: Vec<_> = examples.lines().filter_map(|line| line.split_once(&call)).collect();
        assert!(!calls.is_empty(), "{help}");
        for (_, arguments) in calls {
            let words = arguments.split_whitespace().take_while(|&word| word != "|");
            for flag in words.filter(|word| word.starts_with('-')) {
                let mut documented = reference.split([' ', ',', '\n', '[', ']']);
                assert!(documented.any(|word| word == flag), "{command} has no {flag}");
            }
        }
    }
}

#[test]
fn every_command_has_a_manual_page() {
    let folder = tempfile::tempdir().unwrap();
    let dir = folder.path().join("man1");
    lagprobe("man --dir").arg(dir.to_str().unwrap()).run().exits(0);
    let stored = |name: &str| std::fs::read_to_string(dir.join(name)).unwrap();
    assert_eq!(lagprobe("man").run().exits(0).stdout, stored("lagprobe.1"));
    for command in commands() {
        let page = lagprobe("man").arg(&command).run().exits(0).stdout;
        assert!(page.contains(&format!(".TH lagprobe-{command} 1")), "{page}");
        assert!(page.contains(".SH \"EXAMPLES\"\n.nf\n") && !page.contains("EXTRA"), "{page}");
        assert_eq!(page, stored(&format!("lagprobe-{command}.1")));
    }
    lagprobe("man lags").run().exits(2).says(&["no such command", "lag, "]);
    lagprobe("man --dir taken").file("taken", "").run().exits(1).says(&["taken: "]);
}

#[test]
fn completions_name_every_command_and_survive_a_closed_pipe() {
    let commands = commands();
    for shell in ["bash", "zsh", "fish"] {
        let script = lagprobe("completions").arg(shell).run().exits(0).stdout;
        assert!(commands.iter().all(|command| script.contains(command)), "{shell}");
        assert!(script.contains("bootstrap-server"), "{shell}");
        assert!(shell == "fish" || script.contains("topic-denied"), "{shell}");
    }
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    assert_eq!(lagprobe("completions bash").run_into(writer).exits(0).stderr, "");
}

#[test]
fn every_command_has_one_layout_of_help() {
    for command in commands() {
        let [short, long] = ["-h", "--help"].map(|flag| lagprobe(&command).arg(flag).run().stdout);
        assert_eq!(short, long);
    }
}

#[test]
fn a_synopsis_names_the_values_of_flags() {
    let page = lagprobe("man commits").run().exits(0).stdout.replace("\\-", "-");
    let synopsis = page.split(".SH ").find(|part| part.starts_with("SYNOPSIS")).unwrap();
    for flag in ["[-X <KEY=VALUE>]", "[--since <DURATION>]", " --group <NAME> "] {
        assert!(synopsis.contains(flag), "{synopsis}");
    }
}

#[test]
fn help_that_cannot_be_written_is_a_failure() {
    let full = std::fs::File::create("/dev/full").unwrap();
    lagprobe("--help").run_into(full).exits(1).says(&["could not be written"]);
}
