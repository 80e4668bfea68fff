//! Which of a Spring Boot application's files and documents are in force.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::formats::{self, Parsed};
use super::placeholders::Placeholders;
use super::{Setting, dotted};
use crate::config::url::file_url_path;
use crate::config::{Environment, SettingsError, file, shown_name, shown_path};
use crate::model::{SettingsFault, SettingsFaultKind, listed};

/// Weakest first.
const EXTENSIONS: [&str; 3] = ["yaml", "yml", "properties"];
const JSON_VARIABLE: &str = "SPRING_APPLICATION_JSON";
const INCLUDE: &str = "spring.profiles.include";
const MOST_FILES: usize = 64;

type Document = Vec<Setting>;

/// For `application-prod.yml`, the path `application` beside it and the profile `prod`.
pub(super) fn base_and_profile(path: &Path) -> Option<(PathBuf, Option<&str>)> {
    let rest = path.file_stem()?.to_str()?.strip_prefix("application")?;
    let profile = if rest.is_empty() { None } else { Some(rest.strip_prefix('-')?) };
    Some((path.with_file_name("application"), profile))
}

/// The documents of the files `application.*` or `application-PROFILE.*` beside `path`, other than that file itself.
pub(super) fn beside(
    path: &Path,
    profile: Option<&str>,
    warnings: &mut Vec<SettingsFault>,
) -> Result<Vec<Document>, SettingsError> {
    let Some((base, _)) = base_and_profile(path) else { return Ok(Vec::new()) };
    let suffix = profile.map(|name| format!("-{name}")).unwrap_or_default();
    let paths = EXTENSIONS.map(|it| base.with_file_name(format!("application{suffix}.{it}")));
    let mut documents = Vec::new();
    for other in paths.iter().filter(|other| *other != path && other.is_file()) {
        documents.extend(formats::read(other, warnings)?.documents);
    }
    Ok(documents)
}

/// The path of `file:PATH` or `classpath:PATH`. The class path is taken to be the folder of the application's file.
pub(super) fn resource(application: &Path, location: &str) -> String {
    let location = location.trim();
    let beside = |name: &str| application.with_file_name(name.trim_start_matches('/'));
    let path = match (location.strip_prefix("classpath:"), file_url_path(location)) {
        (Some(name), _) => beside(name),
        (None, Some(path)) => path,
        (None, None) if !Path::new(location).exists() && beside(location).is_file() => {
            beside(location)
        }
        (None, None) => location.into(),
    };
    path.to_string_lossy().into()
}

/// Weakest first, and the active profiles.
pub(super) fn active_settings(
    path: &Path,
    file: Parsed,
    environment: &Environment,
    warnings: &mut Vec<SettingsFault>,
) -> Result<(Vec<Setting>, Vec<String>), SettingsError> {
    let own_profile = base_and_profile(path).and_then(|(_, profile)| profile);
    let mut base = beside(path, None, warnings)?;
    let mut own = file.documents;
    if own_profile.is_none() {
        base.append(&mut own);
    }
    // Like Spring, read twice: first what needs no profile, since an imported file may name the profiles.
    let chosen = Loader::new(path, environment, &mut Vec::new(), &[])
        .chosen_profiles(base.clone(), own_profile)?;
    let profiles = if chosen.is_empty() { vec!["default".into()] } else { chosen.clone() };
    let mut loader = Loader::new(path, environment, warnings, &profiles);
    let imports_of_base = loader.add(base)?;
    for profile in &profiles {
        let mut documents = beside(path, Some(profile), loader.warnings)?;
        loader.has_used_a_profile |= !documents.is_empty() || own_profile.is_some();
        if own_profile == Some(profile) {
            documents.append(&mut own);
        }
        let imports = loader.add(documents)?;
        loader.add_profile_variants(&imports)?;
    }
    loader.add_profile_variants(&imports_of_base)?;
    if !loader.has_used_a_profile && chosen != ["default"] {
        loader.warn_of_inactive_profiles(&chosen);
    }
    loader.warn_of_config_folder();
    let mut settings = loader.settings;
    settings.extend(Setting::of_variables(environment, "SPRING_"));
    let properties = environment.system_properties("spring.").into_iter();
    settings
        .extend(properties.map(|(key, value)| Setting::new("a -D of the JVM".into(), key, value)));
    if let Some(json) = environment.get(JSON_VARIABLE) {
        settings.extend(
            formats::parse(JSON_VARIABLE.as_ref(), json.as_bytes(), warnings)?.documents.concat(),
        );
    }
    Ok((settings, chosen.iter().map(|name| shown_name(name)).collect()))
}

fn find<'a>(document: &'a [Setting], name: &str) -> Option<&'a Setting> {
    document.iter().rfind(|setting| dotted(&setting.name) == dotted(name))
}

fn condition(document: &[Setting]) -> Option<&Setting> {
    find(document, "spring.config.activate.on-profile")
        .or_else(|| find(document, "spring.profiles"))
}

struct Loader<'a> {
    path: &'a Path,
    environment: &'a Environment,
    warnings: &'a mut Vec<SettingsFault>,
    /// Empty until they are chosen.
    profiles: &'a [String],
    /// Weakest first.
    settings: Vec<Setting>,
    /// The conditions of the documents that were left out, and that have Kafka's settings.
    inactive: Vec<String>,
    has_used_a_profile: bool,
    imports: usize,
    imported_files: BTreeSet<PathBuf>,
}

impl<'a> Loader<'a> {
    fn new(
        path: &'a Path,
        environment: &'a Environment,
        warnings: &'a mut Vec<SettingsFault>,
        profiles: &'a [String],
    ) -> Self {
        Self {
            path,
            environment,
            warnings,
            profiles,
            settings: Vec::new(),
            inactive: Vec::new(),
            has_used_a_profile: false,
            imports: 0,
            imported_files: BTreeSet::new(),
        }
    }

    /// The profile in the file's own name counts as active, in place of those that the base file names.
    fn chosen_profiles(
        mut self,
        base: Vec<Document>,
        own: Option<&str>,
    ) -> Result<Vec<String>, SettingsError> {
        self.add(base)?;
        let of_environment =
            |name: &str| self.environment.java_setting(name).map(|(_, it)| items(it.expose()));
        let list = |name: &str| match (of_environment(name), find(&self.settings, name)) {
            (Some(list), _) => Ok(list),
            (None, Some(setting)) => self.expanded(setting).map(|it| items(&it)),
            (None, None) => Ok(Vec::new()),
        };
        // The lists of included profiles add up. Each other list replaces the weaker ones.
        let mut chosen = of_environment(INCLUDE).unwrap_or_default();
        for setting in self.settings.iter().rev().filter(|it| dotted(&it.name) == INCLUDE) {
            chosen.extend(items(&self.expanded(setting)?));
        }
        if own.is_none() || of_environment("spring.profiles.active").is_some() {
            chosen.extend(list("spring.profiles.active")?);
        }
        chosen.extend(own.map(str::to_owned));
        if chosen.is_empty() {
            chosen = list("spring.profiles.default")?;
        }
        // Each profile is followed by those of its group.
        let (mut profiles, mut waiting) = (Vec::new(), Vec::from_iter(chosen.into_iter().rev()));
        while let Some(profile) = waiting.pop().filter(|_| profiles.len() < MOST_FILES) {
            if !profiles.contains(&profile) {
                waiting
                    .extend(list(&format!("spring.profiles.group.{profile}"))?.into_iter().rev());
                profiles.push(profile);
            }
        }
        Ok(profiles)
    }

    fn expanded(&self, setting: &Setting) -> Result<String, SettingsError> {
        let value = Placeholders::new(&self.settings, self.environment).expand(setting.text());
        let value = value.map_err(|cause| {
            SettingsError::invalid(
                setting.place(),
                cause,
                "Set that variable as the application has it",
            )
        })?;
        Ok(value.expose().clone())
    }

    /// Adds those in force, and what they import. Returns the paths that they import, which may have profile variants.
    fn add(&mut self, documents: Vec<Document>) -> Result<Vec<PathBuf>, SettingsError> {
        let mut imports = Vec::new();
        for document in documents {
            let platform = find(&document, "spring.config.activate.on-cloud-platform");
            let is_on_platform = platform.is_none_or(|it| {
                it.text().eq_ignore_ascii_case("kubernetes")
                    && self.environment.get("KUBERNETES_SERVICE_HOST").is_some()
            });
            match condition(&document) {
                Some(_) if self.profiles.is_empty() => {}
                Some(condition) if !holds(condition.text(), self.profiles) => {
                    let has_kafka = document.iter().any(|it| it.name.contains("kafka"));
                    self.inactive.extend(has_kafka.then(|| shown_name(condition.text())));
                }
                _ if !is_on_platform => {}
                condition => {
                    self.has_used_a_profile |= condition
                        .is_some_and(|it| !it.text().contains('!') && it.text() != "default");
                    self.settings.extend(document.iter().cloned());
                    if let Some(import) = find(&document, "spring.config.import") {
                        for location in items(&self.expanded(import)?) {
                            imports.push(self.import(import, &location)?);
                        }
                    }
                }
            }
        }
        Ok(imports)
    }

    /// For an import of `kafka.yml`, adds `kafka-PROFILE.yml`.
    fn add_profile_variants(&mut self, imports: &[PathBuf]) -> Result<(), SettingsError> {
        for import in imports {
            for profile in self.profiles {
                let mut name = import.file_stem().unwrap_or_default().to_owned();
                name.push(format!("-{profile}"));
                name.extend(import.extension().into_iter().flat_map(|it| [".".as_ref(), it]));
                let variant = import.with_file_name(name);
                if variant.is_file() {
                    self.has_used_a_profile = true;
                    self.add_file(&variant)?;
                }
            }
        }
        Ok(())
    }

    /// A file counts once, where it is first imported.
    fn add_file(&mut self, path: &Path) -> Result<(), SettingsError> {
        if !self.imported_files.insert(path.canonicalize().unwrap_or_else(|_| path.into())) {
            return Ok(());
        }
        let documents = formats::read(path, self.warnings)?.documents;
        let imports = self.add(documents)?;
        self.add_profile_variants(&imports)
    }

    /// Returns its path, which need not exist.
    fn import(&mut self, import: &Setting, location: &str) -> Result<PathBuf, SettingsError> {
        let (is_optional, location) =
            location.strip_prefix("optional:").map_or((false, location), |rest| (true, rest));
        let (tree, location) =
            location.strip_prefix("configtree:").map_or((false, location), |rest| (true, rest));
        // What is in brackets names the format, which the content shows too.
        let path =
            PathBuf::from(resource(self.path, location.split('[').next().unwrap_or(location)));
        let path = if path.exists() { path } else { self.path.with_file_name("").join(path) };
        self.imports += 1;
        if self.imports > MOST_FILES {
            let cause = format!("it passes the limit of {MOST_FILES} imports");
            return Err(SettingsError::invalid(
                import.place(),
                cause,
                "Give -F the imported file that has Kafka's settings",
            ));
        }
        if tree && path.is_dir() {
            let files = path
                .read_dir()
                .into_iter()
                .flatten()
                .flatten()
                .take(MOST_FILES * 4)
                .map(|it| it.path());
            self.settings.extend(files.filter(|it| it.is_file()).filter_map(|path| {
                let (key, text) =
                    (path.file_name()?.to_str()?.into(), file::read_text(&path).ok()?);
                Some(Setting::new(
                    shown_path(&path),
                    key,
                    crate::config::Secret::new(text.expose().trim_end_matches(['\r', '\n']).into()),
                ))
            }));
        } else if path.is_file() {
            self.add_file(&path)?;
        } else if !is_optional
            || location.contains(':')
                && !location.starts_with("file:")
                && !location.starts_with("classpath:")
        {
            self.warnings.push(SettingsFault::new(
                SettingsFaultKind::UnknownKey,
                import.place(),
                "it imports settings that are not in a file on this host, so the application's may differ",
                "If Kafka's settings come from there, give them as variables or with -X",
            ));
        }
        Ok(path)
    }

    /// Spring reads it only if the application starts in this folder, which is not known.
    fn warn_of_config_folder(&mut self) {
        let in_folder = |extension| {
            self.path.with_file_name("config").join("application").with_extension(extension)
        };
        if let Some(other) = EXTENSIONS.map(in_folder).into_iter().find(|it| it.is_file()) {
            let cause = "it may override the file that was given, and was not read";
            self.warnings.push(SettingsFault::new(
                SettingsFaultKind::UnknownKey,
                shown_path(&other),
                cause,
                "If Kafka's settings are there, give it with -F",
            ));
        }
    }

    fn warn_of_inactive_profiles(&mut self, chosen: &[String]) {
        let why = if chosen.is_empty() {
            "no profile is active"
        } else {
            "no file has settings for the active profile"
        };
        let folder = base_and_profile(self.path)
            .and_then(|(base, _)| base.with_file_name(".").read_dir().ok());
        for other in folder.into_iter().flatten().flatten().map(|it| it.path()) {
            let profile = base_and_profile(&other).and_then(|(_, profile)| profile);
            self.inactive.extend(profile.filter(|&it| it != "default").map(shown_name));
        }
        self.inactive.sort();
        self.inactive.dedup();
        if !self.inactive.is_empty() {
            self.warnings.push(SettingsFault::new(
                SettingsFaultKind::UnknownKey,
                shown_path(self.path),
                format!("{why}, so the settings for {} are ignored", listed(&self.inactive)),
                "Set SPRING_PROFILES_ACTIVE as the application has it, or to `default`",
            ));
        }
    }
}

pub(super) fn items(list: &str) -> Vec<String> {
    list.split(',').map(str::trim).filter(|item| !item.is_empty()).map(str::to_owned).collect()
}

/// A profile expression, such as `prod & !(eu | us)`. Commas mean `|`.
fn holds(expression: &str, profiles: &[String]) -> bool {
    const TRUE: &str = "\0";
    const MOST_PARENTHESES: usize = 16;
    let flat = |text: &str| {
        let term = |term: &str| {
            let name = term.trim().trim_start_matches('!').trim();
            (name == TRUE || profiles.iter().any(|it| it == name)) != term.trim().starts_with('!')
        };
        text.split([',', '|']).any(|all| all.split('&').all(term))
    };
    let mut text = expression.to_owned();
    for _ in 0..MOST_PARENTHESES {
        let Some((before, rest)) = text.rsplit_once('(') else { break };
        let (inner, after) = rest.split_once(')').unwrap_or((rest, ""));
        text = [before, if flat(inner) { TRUE } else { "" }, after].concat();
    }
    flat(&text)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn profile_expressions() {
        let active = ["prod".to_owned(), "eu".into()];
        for (expression, expected) in [
            ("prod", true),
            ("dev, eu", true),
            ("!prod", false),
            ("prod & us", false),
            ("prod & (us | eu)", true),
            ("prod & !(us | eu)", false),
            ("!(dev | us)", true),
        ] {
            assert_eq!(holds(expression, &active), expected, "{expression}");
        }
    }
}
