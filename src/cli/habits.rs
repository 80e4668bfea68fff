//! What people type by habit, rewritten as what clap expects.

use std::ffi::OsString;
use std::path::Path;

use clap::{Arg, ArgAction, Command};

const KAFKAS_NAMES: [&str; 2] = ["kafka-consumer-groups", "kafka-consumer-groups.sh"];
/// These keep the flags of the tools that they replace.
const STAND_INS: [&str; 2] = ["consumer-groups", "storm-monitor"];

pub(super) fn rewrite(arguments: &mut Vec<OsString>, program: &Command) {
    let name = arguments.first().and_then(|it| Path::new(it).file_name()?.to_str());
    if name.is_some_and(|name| KAFKAS_NAMES.contains(&name)) {
        arguments.splice(..1, ["lagprobe".into(), "consumer-groups".into()]);
    }
    if let Some(place) = place_of_command(arguments, program) {
        arguments.get_mut(1..=place).into_iter().for_each(|it| it.rotate_right(1));
    }
    let command = arguments.get(1).and_then(|name| program.find_subcommand(name));
    if let Some(command) = command.filter(|it| !STAND_INS.contains(&it.get_name())) {
        rewrite_flags(arguments.get_mut(2..).unwrap_or_default(), command);
    }
}

/// The first word that is not a flag of one of our commands, nor the value of one.
fn place_of_command(arguments: &[OsString], program: &Command) -> Option<usize> {
    let ours = || program.get_subcommands().filter(|it| !STAND_INS.contains(&it.get_name()));
    let mut place = 1;
    loop {
        let word = arguments.get(place)?.to_string_lossy();
        place += match ours().find_map(|command| flag_of(&word, command)) {
            _ if !word.starts_with('-') => return Some(place),
            _ if word == "--json" => 1,
            flag => 1 + usize::from(flag?.1),
        };
    }
}

fn rewrite_flags(words: &mut [OsString], command: &Command) {
    let has = |id: &str| command.get_arguments().any(|it| it.get_id() == id);
    let (mut words, mut may_be_group) = (words.iter_mut(), has("group"));
    while let Some(word) = words.next() {
        let text = word.to_string_lossy().into_owned();
        if text == "--json" && has("format") {
            *word = "--format=json".into();
        } else if let Some((flag, value_follows)) = flag_of(&text, command) {
            // A word after `-t a` is a second topic, and one after `-X` may be part of a password.
            may_be_group = has("group") && !matches!(flag.get_action(), ArgAction::Append);
            words.by_ref().take(value_follows.into()).for_each(drop);
        } else if text.starts_with('-') {
            return;
        } else if may_be_group
            && !text.contains('=')
            && !is_settings_file(&text)
            && word.to_str().is_some()
        {
            *word = format!("--group={text}").into();
        }
    }
}

/// The flag, and whether its value is the next word.
fn flag_of<'a>(word: &str, command: &'a Command) -> Option<(&'a Arg, bool)> {
    let mut flags = command.get_arguments();
    let (flag, is_alone) = match word.strip_prefix("--") {
        Some(long) => {
            (flags.find(|it| it.get_long() == long.split('=').next())?, !long.contains('='))
        }
        None => {
            let mut letters = word.strip_prefix('-')?.chars();
            let letter = letters.next()?;
            (flags.find(|it| it.get_short() == Some(letter))?, letters.next().is_none())
        }
    };
    Some((flag, is_alone && flag.get_action().takes_values()))
}

/// Whether it looks as if `-F` was left out before it.
pub(super) fn is_settings_file(word: &str) -> bool {
    [".properties", ".yml", ".yaml", ".conf", ".env"].iter().any(|ending| word.ends_with(ending))
}
