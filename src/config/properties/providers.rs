//! Kafka's config providers: `${env:NAME}`, `${file:PATH:KEY}` and `${dir:PATH:FILE}`.

use std::path::{Component, Path};

use super::{Properties, Property, keys, syntax};
use crate::config::redact::shown_name;
use crate::config::{Secret, SettingsError, file, shown_path};
use crate::model::{NamePattern, SettingsFault, SettingsFaultKind};

/// In all values together. Each may read a file, so this bounds both time and memory.
const MOST_REFERENCES: usize = 64;

#[derive(Clone, Copy)]
enum Provider {
    Environment,
    File,
    Directory,
}

/// Name, provider, and its class without the package, since Strimzi has look-alikes of Kafka's.
const PROVIDERS: [(&str, Provider, &str); 3] = [
    ("env", Provider::Environment, "EnvVarConfigProvider"),
    ("file", Provider::File, "FileConfigProvider"),
    ("dir", Provider::Directory, "DirectoryConfigProvider"),
];

struct Reference<'a> {
    provider: &'a str,
    path: &'a str,
    key: &'a str,
}

impl<'a> Reference<'a> {
    fn parse(text: &'a str) -> Option<Self> {
        let (provider, rest) = text.split_once(':')?;
        let (path, key) = rest.split_once(':').unwrap_or(("", rest));
        Some(Self { provider, path, key })
    }
}

impl Properties {
    /// Replaces the references in the values that we read. What they bring in is not searched again.
    pub fn expand(&mut self) -> Result<(), SettingsError> {
        let mut warnings = Vec::new();
        let mut expanded = Vec::new();
        let mut references = 0;
        for (key, property) in
            self.iter().filter(|(key, it)| keys::is_relevant(key) && it.unresolved.is_none())
        {
            references += property.value().matches("${").count();
            if references > MOST_REFERENCES {
                let cause = format!("the settings pass the limit of {MOST_REFERENCES} references");
                return Err(property.invalid(cause, "Use fewer ${...} references"));
            }
            expanded.push((key.to_owned(), self.expanded(property, &mut warnings)?));
        }
        for (key, value) in expanded {
            self.by_key.entry(key).and_modify(|property| property.value = value);
        }
        warnings.dedup();
        self.warnings.append(&mut warnings);
        Ok(())
    }

    fn expanded(
        &self,
        property: &Property,
        warnings: &mut Vec<SettingsFault>,
    ) -> Result<Secret, SettingsError> {
        let mut rest = property.value();
        let mut value = String::new();
        while let Some((before, after)) = rest.split_once("${")
            && let Some((inside, after)) = after.split_once('}')
        {
            value.push_str(before);
            let found = Reference::parse(inside)
                .map(|reference| self.resolve(&reference, property, warnings));
            match found.transpose()?.flatten() {
                Some(found) => value.push_str(found.expose()),
                None => value.extend(["${", inside, "}"]),
            }
            rest = after;
        }
        Ok(Secret::new(value + rest))
    }

    /// `None` leaves the text as it is, which is what Kafka does for a provider that is not declared.
    fn resolve(
        &self,
        reference: &Reference<'_>,
        property: &Property,
        warnings: &mut Vec<SettingsFault>,
    ) -> Result<Option<Secret>, SettingsError> {
        let name = reference.provider;
        if let Some(provider) = self.declared_provider(name, property)? {
            let fix = "Provide the value there, or correct the reference";
            let found = self.look_up(provider, reference);
            return found.map(Some).map_err(|cause| property.invalid(cause, fix));
        }
        // Kafka Connect declares providers in another file, so the usual names work without that.
        let Some((_, provider, class)) = PROVIDERS.into_iter().find(|&(usual, ..)| usual == name)
        else {
            return Ok(None);
        };
        // The text may be a password after all, so the message quotes none of it.
        let found = self.look_up(provider, reference).ok();
        let cause = match found {
            Some(_) if !property.from_file => return Ok(found),
            Some(_) => "is resolved here, but Kafka's own client would leave it as it is",
            None => "leads to no value, and is left as it is",
        };
        let fix = format!(
            "Set config.providers={name} and \
             config.providers.{name}.class=org.apache.kafka.common.config.provider.{class}"
        );
        let cause = format!("its reference to the undeclared provider `{name}` {cause}");
        warnings.push(SettingsFault::new(SettingsFaultKind::Invalid, &property.place, cause, fix));
        Ok(found)
    }

    /// `property` is the one that refers to it.
    fn declared_provider(
        &self,
        name: &str,
        property: &Property,
    ) -> Result<Option<Provider>, SettingsError> {
        let listed = self.text("config.providers").unwrap_or_default();
        let is_listed = listed.split(',').any(|item| item.trim() == name);
        let class = self.get(&format!("config.providers.{name}.class")).filter(|_| is_listed);
        let Some(class) = class.and_then(|class| class.value().rsplit('.').next()) else {
            return Ok(None);
        };
        match PROVIDERS.into_iter().find(|&(.., known)| known == class) {
            Some((_, provider, _)) => Ok(Some(provider)),
            None => Err(property.invalid(
                format!("its provider `{name}` is Java code, which cannot run here"),
                "Use Kafka's env, file or directory provider, or give the value",
            )),
        }
    }

    fn look_up(
        &self,
        provider: Provider,
        &Reference { provider: name, path, key }: &Reference<'_>,
    ) -> Result<Secret, String> {
        let shown_key = shown_name(key);
        let parameter = |which| self.text(&format!("config.providers.{name}.param.{which}"));
        let read = |path: &Path| {
            let shown = shown_path(path);
            if parameter("allowed.paths").is_some_and(|allowed| !is_within(path, &allowed)) {
                return Err(format!("{shown} is outside the provider's allowed.paths"));
            }
            file::read_text(path).map_err(|cause| format!("{shown}: {cause}"))
        };
        match provider {
            Provider::Environment if path.is_empty() => {
                if let Some(pattern) = parameter("allowlist.pattern")
                    && !pattern.parse().is_ok_and(|allowed: NamePattern| allowed.matches(key))
                {
                    return Err(format!(
                        "{shown_key} does not match the provider's allowlist.pattern"
                    ));
                }
                let value = std::env::var(key).ok().map(Secret::new);
                value.ok_or_else(|| format!("the environment variable {shown_key} is not set"))
            }
            // What follows the colon may be meant as a default value.
            Provider::Environment => Err(format!("the form is ${{{name}:VARIABLE}}")),
            _ if path.is_empty() => Err(format!("the form is ${{{name}:PATH:KEY}}")),
            Provider::Directory => read(&Path::new(path).join(key)),
            Provider::File => {
                let text = read(Path::new(path))?;
                let entries = syntax::parse_java(text.expose())
                    .map_err(|bad| format!("{path}, line {}: {}", bad.line, bad.cause))?;
                let entry = entries.into_iter().rfind(|entry| entry.key == key);
                entry
                    .map(|entry| entry.value)
                    .ok_or_else(|| format!("{path} has no key {shown_key}"))
            }
        }
    }
}

fn is_within(path: &Path, allowed: &str) -> bool {
    !path.components().any(|part| part == Component::ParentDir)
        && allowed.split(',').any(|root| path.starts_with(root.trim()))
}
