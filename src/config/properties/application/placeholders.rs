//! `${NAME}` and `${NAME:default}`, as Spring, Quarkus and Micronaut fill them in.

use std::collections::HashMap;

use super::{Framework, Setting, letters};
use crate::config::{Environment, Secret, shown_name};

/// In one value, with those in what they bring in.
const MOST_PLACEHOLDERS: usize = 64;
const LONGEST_VALUE: usize = 4 << 20;

pub(super) struct Placeholders<'a> {
    in_files: HashMap<String, Secret>,
    environment: &'a Environment,
    is_spring: bool,
}

impl<'a> Placeholders<'a> {
    pub fn new(settings: &[Setting], environment: &'a Environment, framework: Framework) -> Self {
        let under_both_names =
            |it: &Setting| [it.key.clone(), letters(&it.name)].map(|name| (name, it.value.clone()));
        let in_files = settings.iter().flat_map(under_both_names).collect();
        Self { in_files, environment, is_spring: framework == Framework::Spring }
    }

    /// For Spring, only a name such as `a.b-c` finds other spellings. `A_B_C` does not.
    fn in_files(&self, name: &str) -> Option<&Secret> {
        match self.is_spring && name.contains(|c: char| c.is_uppercase() || c == '_') {
            true => self.in_files.get(name),
            false => self.in_files.get(&letters(name)),
        }
    }

    /// The error is the cause, worded to follow the setting's place.
    pub fn expand(&self, text: &str) -> Result<Secret, String> {
        let mut value = String::new();
        let outcome = self.write(text, &mut value, &mut 0);
        let value = Secret::new(value);
        if ["{cipher}", "ENC("].iter().any(|mark| value.expose().contains(mark)) {
            return Err(
                "it is encrypted for the application, with a key that lagprobe lacks".into()
            );
        }
        outcome.map(|()| value)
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
                // Spring fills in what it can in a variable too. A password may hold `${` by chance.
                (Some((_, value)), ..) if self.is_spring => {
                    let length = out.len();
                    if self.write(value.expose(), out, count).is_err() {
                        out.replace_range(length.., value.expose());
                    }
                }
                (Some((_, value)), ..) => out.push_str(value.expose()),
                // Kafka's own config providers are resolved later.
                (None, None, Some(_)) if ["env", "file", "dir"].contains(&name) => {
                    out.extend(["${", inside, "}"])
                }
                // In a file of variables, `A=${A:-x}` refers to the shell's.
                (None, Some(value), _) if !value.expose().contains(&format!("${{{inside}}}")) => {
                    self.write(value.expose(), out, count)?
                }
                (None, _, Some(default)) if self.is_spring => self.write(default, out, count)?,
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
        let placeholders = Placeholders::new(&in_file, &environment, Framework::Quarkus);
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
