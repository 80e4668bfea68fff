//! Commands and properties that can be pasted as they are printed.

use crate::findings::Fix;
use crate::model::is_unprintable;

pub(crate) fn lines_to_paste(fix: &Fix) -> Vec<String> {
    let command = (!fix.command.is_empty()).then(|| command_line(&fix.command));
    let settings =
        fix.settings.iter().map(|(key, value)| format!("{key}={}", value.replace('\\', r"\\")));
    command.into_iter().chain(settings).chain(fix.snippet.iter().cloned()).collect()
}

pub(crate) fn command_line(arguments: &[String]) -> String {
    arguments.iter().map(|argument| quote(argument)).collect::<Vec<_>>().join(" ")
}

fn quote(word: &str) -> String {
    let is_inert = |c: char| c.is_ascii_alphanumeric() || "-_.,:/=@+%".contains(c);
    if !word.is_empty() && !word.starts_with('=') && word.chars().all(is_inert) {
        return word.to_owned();
    }
    if !word.contains(is_unprintable) {
        return format!("'{}'", word.replace('\'', r"'\''"));
    }
    // Every other byte is escaped too, so that a shell without $'...' still sees one harmless word.
    let escape = |byte: u8| {
        if is_inert(byte.into()) { char::from(byte).to_string() } else { format!("\\{byte:03o}") }
    };
    format!("$'{}'", word.bytes().map(escape).collect::<String>())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_shell_reads_back_the_very_arguments() {
        let words = [
            "plain-1",
            "",
            "a b",
            "it's",
            "$(id)",
            "`id`; *",
            "odd \"name\", ü\\",
            "two\nlines'\x1b[0m",
            "\u{202e}1",
        ];
        let line = command_line(&words.map(String::from));
        assert!(!line.contains(is_unprintable));
        let script = format!("printf '%s\\0' {line}");
        let echoed = std::process::Command::new("bash").args(["-c", &script]).output().unwrap();
        let expected = words.map(|word| format!("{word}\0")).concat();
        assert_eq!(String::from_utf8(echoed.stdout).unwrap(), expected);
    }
}
