//! The environment variables that logins read, and the Java system properties among them.

use std::collections::HashMap;

use crate::config::Secret;

/// The default is empty, for a caller that did not ask for the process's environment.
#[derive(Clone, Debug, Default)]
pub(crate) struct Environment(Option<HashMap<String, Secret>>);

impl Environment {
    pub fn of_process() -> Self {
        std::env::vars_os()
            .filter_map(|(name, value)| Some((name.into_string().ok()?, value.into_string().ok()?)))
            .collect()
    }

    /// Storm's scripts give the JVM the options of another variable than Kafka's do.
    pub fn under_storm(mut self) -> Self {
        if let Some(variables) = &mut self.0 {
            variables.remove("KAFKA_OPTS");
            let options = variables.remove("STORM_JAR_JVM_OPTS");
            variables.extend(options.map(|options| ("KAFKA_OPTS".to_owned(), options)));
        }
        self
    }

    /// An empty variable counts as unset.
    pub fn get(&self, name: &str) -> Option<&str> {
        let value = self.0.as_ref()?.get(name)?.expose();
        (!value.is_empty()).then_some(value)
    }

    /// Whether credentials may come from the machine, and not only from the settings.
    #[cfg(feature = "aws")]
    pub fn is_allowed(&self) -> bool {
        self.0.is_some()
    }

    /// As a JVM started by Kafka's scripts would see it. They split `KAFKA_OPTS` at white space.
    pub fn system_property(&self, name: &str) -> Option<String> {
        let defined = ["KAFKA_OPTS", "JAVA_TOOL_OPTIONS"].into_iter().find_map(|variable| {
            let mut options = self.get(variable)?.split_whitespace().rev();
            options
                .find_map(|option| option.strip_prefix("-D")?.strip_prefix(name)?.strip_prefix('='))
        });
        let built_in = || match name {
            "user.home" => self.get("HOME"),
            "user.name" => self.get("USER"),
            "user.dir" => self.get("PWD"),
            "file.separator" => Some(std::path::MAIN_SEPARATOR_STR),
            _ => None,
        };
        defined.or_else(built_in).map(str::to_owned)
    }
}

impl<N: Into<String>, V: Into<String>> FromIterator<(N, V)> for Environment {
    fn from_iter<I: IntoIterator<Item = (N, V)>>(variables: I) -> Self {
        let secret = |(name, value): (N, V)| (name.into(), Secret::new(value.into()));
        Self(Some(variables.into_iter().map(secret).collect()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_last_definition_of_a_system_property_wins() {
        let environment = Environment::from_iter([
            ("KAFKA_OPTS", "-Da=1 -Xmx1g\t-Da=2=3 -Dab=4"),
            ("JAVA_TOOL_OPTIONS", "-Da=5 -Db=6"),
            ("HOME", "/home/me"),
        ]);
        let values = ["a", "b", "c", "user.home"].map(|name| environment.system_property(name));
        assert_eq!(
            values.each_ref().map(Option::as_deref),
            [Some("2=3"), Some("6"), None, Some("/home/me")]
        );
    }
}
