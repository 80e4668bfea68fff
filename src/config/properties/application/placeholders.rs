//! `${NAME}` and `${NAME:default}`, as Spring, Quarkus and Micronaut fill them in.

use std::collections::HashMap;

use super::{Setting, dotted};
use crate::config::{Environment, Secret, shown_name};

/// In one value, with those in what they bring in.
const MOST_PLACEHOLDERS: usize = 64;
const LONGEST_VALUE: usize = 4 << 20;

pub(super) struct Placeholders<'a> {
    in_files: HashMap<String, Secret>,
    environment: &'a Environment,
}

impl<'a> Placeholders<'a> {
    pub fn new(settings: &[Setting], environment: &'a Environment) -> Self {
        let in_files = settings.iter().map(|it| (dotted(&it.name), it.value.clone())).collect();
        Self { in_files, environment }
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
            && let Some((inside, after)) = up_to_closing_brace(after)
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
            let (name, default) =
                inside.split_once(':').map_or((inside, None), |(a, b)| (a, Some(b)));
            match (self.environment.java_setting(name), self.in_files.get(&dotted(name)), default) {
                (Some((_, value)), ..) => out.push_str(value.expose()),
                // Kafka's own config providers are resolved later.
                (None, None, Some(_)) if ["env", "file", "dir"].contains(&name) => {
                    out.extend(["${", inside, "}"])
                }
                // In a file of variables, `A=${A:-x}` refers to the shell's.
                (None, Some(value), _) if !value.expose().contains(&format!("${{{inside}}}")) => {
                    self.write(value.expose(), out, count)?
                }
                // A shell writes `:-`, and Micronaut puts backticks round a default with a colon.
                (None, _, Some(default)) => self.write(
                    default.strip_prefix('-').unwrap_or(default).trim_matches('`'),
                    out,
                    count,
                )?,
                (None, _, None) => {
                    return Err(format!("the placeholder ${{{}}} has no value", shown_name(name)));
                }
            }
        }
        out.push_str(rest);
        Ok(())
    }
}

fn up_to_closing_brace(text: &str) -> Option<(&str, &str)> {
    let mut depth = 1;
    text.split_once(|c| {
        depth += i32::from(c == '{') - i32::from(c == '}');
        depth == 0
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
        let placeholders = Placeholders::new(&in_file, &environment);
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
