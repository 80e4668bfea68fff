//! The environment variables that settings depend on, and the Java system properties among them.

use std::collections::HashMap;

use crate::config::Secret;

/// The default is empty, for a caller that did not ask for the process's environment.
#[derive(Clone, Debug, Default)]
pub(crate) struct Environment {
    variables: HashMap<String, Secret>,
    #[cfg_attr(not(feature = "aws"), expect(dead_code))]
    is_of_machine: bool,
}

/// The variables that give a JVM its options, strongest first.
const JVM_OPTIONS: [&str; 4] =
    ["_JAVA_OPTIONS", "KAFKA_OPTS", "JDK_JAVA_OPTIONS", "JAVA_TOOL_OPTIONS"];

impl Environment {
    pub fn of_process() -> Self {
        std::env::vars_os()
            .filter_map(|(name, value)| Some((name.into_string().ok()?, value.into_string().ok()?)))
            .collect()
    }

    /// Storm's scripts give the JVM the options of another variable than Kafka's do.
    pub fn under_storm(mut self) -> Self {
        self.variables.remove("KAFKA_OPTS");
        let options = self.variables.remove("STORM_JAR_JVM_OPTS");
        self.variables.extend(options.map(|options| ("KAFKA_OPTS".to_owned(), options)));
        self
    }

    /// As `docker run --env-file` would have them. The file's own beat the shell's, which are not the application's.
    pub fn with_file(mut self, variables: &[(String, Secret)]) -> Self {
        self.variables.extend(variables.iter().cloned());
        self
    }

    pub fn without<'a>(mut self, names: impl IntoIterator<Item = &'a str>) -> Self {
        names.into_iter().for_each(|name| _ = self.variables.remove(name));
        self
    }

    /// Each `-D` whose name starts so, weakest first.
    pub fn system_properties(&self, prefix: &str) -> Vec<(String, Secret)> {
        let options = JVM_OPTIONS
            .into_iter()
            .rev()
            .filter_map(|name| self.get(name))
            .flat_map(str::split_whitespace);
        let defined = options.filter_map(|option| option.strip_prefix("-D")?.split_once('='));
        defined
            .filter(|(name, _)| name.starts_with(prefix))
            .map(|(name, value)| (name.into(), Secret::new(value.into())))
            .collect()
    }

    /// An empty variable counts as unset.
    pub fn get(&self, name: &str) -> Option<&str> {
        self.even_if_empty(name).filter(|value| !value.is_empty())
    }

    pub fn even_if_empty(&self, name: &str) -> Option<&str> {
        Some(self.variables.get(name)?.expose())
    }

    /// In order of name.
    pub fn starting_with(&self, prefix: &str) -> Vec<(&String, &Secret)> {
        let mut found = Vec::from_iter(self.variables.iter().filter(|it| it.0.starts_with(prefix)));
        found.sort_by_key(|&(name, _)| name);
        found
    }

    /// A system property, or else the variable of that name, also as `A_B_C` for `a.b-c`. With the place that sets it.
    pub fn java_setting(&self, name: &str) -> Option<(String, Secret)> {
        let of_jvm = self.system_property(name).map(|it| (format!("-D{name}"), Secret::new(it)));
        let upper = name.to_uppercase().replace('.', "_");
        let names = [upper.replace('-', "_"), upper.replace('-', ""), name.to_owned()];
        of_jvm.or_else(|| {
            names.into_iter().find_map(|it| Some((it.clone(), self.variables.get(&it)?.clone())))
        })
    }

    /// Whether credentials may come from the machine, and not only from the settings.
    #[cfg(feature = "aws")]
    pub fn is_allowed(&self) -> bool {
        self.is_of_machine
    }

    /// As a JVM started by Kafka's scripts would see it. They split `KAFKA_OPTS` at white space.
    pub fn system_property(&self, name: &str) -> Option<String> {
        let defined = JVM_OPTIONS.into_iter().find_map(|variable| {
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
        Self { variables: variables.into_iter().map(secret).collect(), is_of_machine: true }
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
