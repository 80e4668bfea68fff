//! What to suggest for a command or a flag that does not exist. clap's own guesses are often unrelated.

use clap::Command;
use clap::error::{ContextKind, ContextValue, Error, ErrorKind};

use super::habits::is_settings_file;
use crate::model::closest;

/// Other tools' words for what a command of ours does.
const COMMANDS: [(&[&str], &str); 5] = [
    (
        &["list", "ls", "groups", "consumers", "status", "show"],
        "`lagprobe lag` lists every group, with its lag",
    ),
    (
        &["describe", "group", "get", "offsets"],
        "`lagprobe lag GROUP` shows each partition of a group",
    ),
    (&["monitor", "top", "tail"], "`lagprobe watch` follows every group"),
    (&["exporter", "export", "metrics", "server"], "`lagprobe serve` gives metrics to Prometheus"),
    (&["acl", "acls", "permissions"], "`lagprobe access` shows rights and ACLs"),
];
const FLAGS: [(&[&str], &str); 8] = [
    (&["bootstrap", "broker", "brokers", "broker-list", "server"], "bootstrap-server"),
    (&["properties", "config-file", "consumer.config"], "command-config"),
    (&["groups", "group-id", "consumer-group"], "group"),
    (&["topics"], "topic"),
    (&["offset", "checkpoint"], "offsets"),
    (&["output"], "format"),
    (&["verbose", "debug"], "trace"),
    (&["all"], "all-groups"),
];

pub(super) fn correct(mut error: Error, program: &Command, command: Option<&str>) -> Error {
    let text = |kind| error.get(kind).map(ToString::to_string).unwrap_or_default();
    let tip = match error.kind() {
        ErrorKind::InvalidSubcommand => for_command(&text(ContextKind::InvalidSubcommand), program),
        ErrorKind::UnknownArgument => for_flag(&text(ContextKind::InvalidArg), program, command),
        _ => return error,
    };
    for kind in [
        ContextKind::SuggestedSubcommand,
        ContextKind::SuggestedArg,
        ContextKind::Suggested,
        ContextKind::TrailingArg,
    ] {
        error.remove(kind);
    }
    // It would hold the flag that clap has guessed.
    let usage = command
        .and_then(|name| program.find_subcommand(name))
        .map(|it| it.clone().bin_name(format!("lagprobe {}", it.get_name())).render_usage());
    usage.map(|usage| error.insert(ContextKind::Usage, ContextValue::StyledStr(usage)));
    tip.map(|tip| error.insert(ContextKind::Suggested, ContextValue::StyledStrs(vec![tip.into()])));
    error
}

fn for_command(word: &str, program: &Command) -> Option<String> {
    let known =
        COMMANDS.iter().find(|(words, _)| words.contains(&word)).map(|&(_, tip)| tip.into());
    let names = || program.get_subcommands().map(Command::get_name);
    let near = || {
        closest(word, names())
            .first()
            .copied()
            .or_else(|| names().find(|it| word.len() > 2 && it.starts_with(word)))
    };
    known.or_else(|| Some(format!("did you mean `lagprobe {}`?", near()?)))
}

fn for_flag(word: &str, program: &Command, command: Option<&str>) -> Option<String> {
    let name = word.strip_prefix("--").unwrap_or_default();
    let flags_of = |command: &Command| {
        Vec::from_iter(command.get_arguments().filter_map(|it| it.get_long().map(String::from)))
    };
    let command = command.and_then(|name| program.find_subcommand(name));
    if is_settings_file(word) {
        return Some("put -F before a file of settings".into());
    }
    if ["list", "describe"].contains(&name) {
        return Some("`lagprobe consumer-groups` takes the flags of Kafka's tool, and `lagprobe lag` is our own".into());
    }
    let Some(own) = command.map(flags_of) else {
        return word.starts_with('-').then(|| "give a command too, such as `lagprobe lag`".into());
    };
    if !word.starts_with('-') {
        return own
            .contains(&"group".into())
            .then(|| "repeat a flag for each of its values, and write -g before a group".into());
    }
    let own = || own.iter().map(String::as_str);
    let known =
        FLAGS.iter().find(|(words, flag)| words.contains(&name) && own().any(|it| it == *flag));
    let others = Vec::from_iter(
        program
            .get_subcommands()
            .filter(|it| flags_of(it).iter().any(|it| it == name))
            .map(Command::get_name),
    );
    match (known, others.is_empty()) {
        (Some((_, flag)), _) => Some(format!("did you mean --{flag}?")),
        (None, false) => Some(format!("--{name} is a flag of {}", others.join(", "))),
        (None, true) => Some(format!(
            "did you mean --{}?",
            closest(name, own()).first().filter(|_| !name.is_empty())?
        )),
    }
}
