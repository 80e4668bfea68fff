//! `${NAME}` and `${NAME:default}`, as Spring, Quarkus and Micronaut fill them in.

use std::collections::HashMap;

use super::{Setting, dotted, relaxed};
use crate::config::{Environment, Secret, shown_name};

/// In one value, with those in what they bring in.
const MOST_PLACEHOLDERS: usize = 64;
const LONGEST_VALUE: usize = 4 << 20;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Dialect {
    Spring,
    /// Those of a shell, Quarkus and Micronaut together.
    Other,
}

pub(super) struct Placeholders<'a> {
    by_key: HashMap<String, Setting>,
    /// Spellings of one name share an entry.
    by_name: HashMap<String, Setting>,
    environment: &'a Environment,
    dialect: Dialect,
}

impl<'a> Placeholders<'a> {
    /// The settings come weakest first.
    pub fn new<'s>(
        settings: impl IntoIterator<Item = &'s Setting>,
        environment: &'a Environment,
        dialect: Dialect,
    ) -> Self {
        let (mut by_key, mut by_name) = (HashMap::new(), HashMap::new());
        for setting @ Setting { key, name, .. } in settings {
            let name = if dialect == Dialect::Spring { relaxed(key) } else { dotted(name) };
            by_key.insert(key.clone(), setting.clone());
            by_name.insert(name, setting.clone());
        }
        Self { by_key, by_name, environment, dialect }
    }

    fn in_files(&self, name: &str) -> Option<&Setting> {
        match self.dialect {
            // Only a name such as `a.b-c` finds other spellings. `A_B_C` does not.
            Dialect::Spring if name.contains(|c: char| c.is_uppercase() || c == '_') => {
                self.by_key.get(name)
            }
            Dialect::Spring => self.by_name.get(&relaxed(name)),
            Dialect::Other => self.by_name.get(&dotted(name)),
        }
    }

    /// The error is the cause, worded to follow the setting's place.
    pub fn expand(&self, text: &str) -> Result<Secret, String> {
        unless_encrypted(|out| self.write(text, out, &mut 0))
    }

    pub fn value_of(&self, setting: &Setting) -> Result<Secret, String> {
        unless_encrypted(|out| self.write_value(&setting.value, setting.is_generated, out, &mut 0))
    }

    /// A generated value that cannot be filled in stays as it is, as in Spring. An error would quote part of it.
    fn write_value(
        &self,
        value: &Secret,
        is_generated: bool,
        out: &mut String,
        count: &mut usize,
    ) -> Result<(), String> {
        let length = out.len();
        match self.write(value.expose(), out, count) {
            Err(_) if is_generated => out.replace_range(length.., value.expose()),
            outcome => outcome?,
        }
        Ok(())
    }

    fn write(&self, mut rest: &str, out: &mut String, count: &mut usize) -> Result<(), String> {
        while let Some((before, after)) = rest.split_once("${")
            && let Some((inside, after)) = split_outside_braces(after, '}')
        {
            *count += 1;
            if *count > MOST_PLACEHOLDERS || out.len() > LONGEST_VALUE {
                return Err(
                    "its placeholders are too many, or refer to each other in a circle".into()
                );
            }
            rest = after;
            if let Some(before) = before.strip_suffix('\\') {
                out.extend([before, "${", inside, "}"]);
                continue;
            }
            out.push_str(before);
            let (pattern, default) =
                split_outside_braces(inside, ':').map_or((inside, None), |(a, b)| (a, Some(b)));
            let mut name = String::new();
            self.write(pattern, &mut name, count)?;
            let name = name.as_str();
            match (self.environment.java_setting(name), self.in_files(name), default) {
                (Some((_, value)), ..) if self.dialect == Dialect::Spring => {
                    self.write_value(&value, true, out, count)?
                }
                (Some((_, value)), ..) => out.push_str(value.expose()),
                // Kafka's own config providers are resolved later.
                (None, None, Some(_)) if ["env", "file", "dir"].contains(&name) => {
                    out.extend(["${", inside, "}"])
                }
                // In a file of variables, `A=${A:-x}` refers to the shell's.
                (None, Some(setting), _) if !setting.text().contains(&format!("${{{inside}}}")) => {
                    self.write_value(&setting.value, setting.is_generated, out, count)?
                }
                (None, _, Some(default)) if self.dialect == Dialect::Spring => {
                    self.write(default, out, count)?
                }
                // A shell writes `:-`, and Micronaut puts backticks round a default with a colon.
                (None, _, Some(default)) => self.write(
                    default.strip_prefix('-').unwrap_or(default).trim_matches('`'),
                    out,
                    count,
                )?,
                (None, _, None) => {
                    return Err(format!(
                        "the placeholder ${{{}}} has no value",
                        shown_name(pattern)
                    ));
                }
            }
        }
        out.push_str(rest);
        Ok(())
    }
}

fn unless_encrypted(
    write: impl FnOnce(&mut String) -> Result<(), String>,
) -> Result<Secret, String> {
    let mut value = String::new();
    let outcome = write(&mut value);
    let value = Secret::new(value);
    if ["{cipher}", "ENC("].iter().any(|mark| value.expose().contains(mark)) {
        return Err("it is encrypted for the application, with a key that lagprobe lacks".into());
    }
    outcome.map(|()| value)
}

fn split_outside_braces(text: &str, separator: char) -> Option<(&str, &str)> {
    let mut depth = 0;
    text.split_once(|c| {
        let is_found = depth == 0 && c == separator;
        depth += i32::from(c == '{') - i32::from(c == '}');
        is_found
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_value_comes_from_the_environment_then_the_file_then_the_default() {
        let in_file =
            [("app.host", "file"), ("app.port", "${PORT:1}"), ("a", "${b}"), ("b", "${a}")]
                .map(|(key, value)| Setting::new("".into(), key.into(), Secret::new(value.into())));
        let environment = Environment::from_iter([("APP_HOST", "shell"), ("RAW", "${x}")]);
        let placeholders = Placeholders::new(&in_file, &environment, Dialect::Other);
        for (text, expected) in [
            ("${app.host}:${app.port}", Ok("shell:1")),
            ("${A1:${B1:localhost:9092}}", Ok("localhost:9092")),
            ("${A1:}${RAW}\\${y}${", Ok("${x}${y}${")),
            ("${A1:-`a:1`}", Ok("a:1")),
            ("${KAFKA_PASSWORD}", Err("${KAFKA_PASSWORD} has no value")),
            ("${a}", Err("circle")),
            ("ENC(abc)", Err("encrypted")),
        ] {
            match (placeholders.expand(text), expected) {
                (Ok(value), Ok(expected)) => assert_eq!(value.expose(), expected),
                (Err(cause), Err(phrase)) => assert!(cause.contains(phrase), "{cause}"),
                (outcome, _) => panic!("{text}: {outcome:?}"),
            }
        }
    }
}
