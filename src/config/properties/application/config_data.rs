//! Which of a Spring Boot application's files, documents and variables are in force, and in which order.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::formats::{self, Parsed};
use super::imports::{self, Import, identity};
use super::placeholders::{Dialect, Placeholders};
use super::profiles::{
    Document, application_files, documents_of, holds, is_application_file, items, profile_of,
};
use super::{Framework, Setting, dotted, letters};
use crate::config::{Environment, SettingsError, shown_name, shown_path};
use crate::model::{SettingsFault, SettingsFaultKind, listed};

const JSON_VARIABLE: &str = "SPRING_APPLICATION_JSON";
const IMPORT: &str = "spring.config.import";
const LOCATION: &str = "spring.config.location";
const MOST_IMPORTS: usize = 64;
const MOST_PROFILES: usize = 64;

/// Weakest first, and the active profiles.
pub(super) fn active_settings(
    path: &Path,
    file: Parsed,
    environment: &Environment,
    dialect: Dialect,
    warnings: &mut Vec<SettingsFault>,
) -> Result<(Vec<Setting>, Vec<String>), SettingsError> {
    let overrides = overrides(environment, warnings)?;
    let application =
        Application { path, own: &file.documents, environment, dialect, overrides: &overrides };

    // Like Spring, read twice: first what needs no profile, since an imported file may name the profiles.
    let chosen = Loader::load(application, &[], &mut Vec::new())?.chosen_profiles()?;
    let profiles = if chosen.is_empty() { vec!["default".into()] } else { chosen.clone() };
    let mut loader = Loader::load(application, &profiles, warnings)?;
    if !loader.has_used_a_profile && chosen != ["default"] {
        loader.warn_of_inactive_profiles(&chosen);
    }
    loader.warn_of_other_locations();
    Ok((loader.settings, chosen.iter().map(|name| shown_name(name)).collect()))
}

/// What beats every file, weakest first.
fn overrides(
    environment: &Environment,
    warnings: &mut Vec<SettingsFault>,
) -> Result<Vec<Setting>, SettingsError> {
    let mut settings: Vec<Setting> = Vec::new();
    let variables =
        ["spring_", "spring.", "SPRING_"].map(|it| Setting::of_variables(environment, it));
    for mut variable in variables.concat() {
        if !variable.key.contains('.') {
            variable.name = dotted(&variable.key);
        }
        // `LIST_0` and `LIST_1` become one value, with a comma.
        let item = variable.name.rsplit_once('.').filter(|(_, index)| index.parse::<u32>().is_ok());
        match (item, settings.last_mut()) {
            (Some((list, index)), Some(last)) if last.name == list && index != "0" => {
                last.value.append(",", &variable.value)
            }
            (Some((list, _)), _) => settings.push(Setting { name: list.into(), ..variable }),
            (None, _) => settings.push(variable),
        }
    }
    let properties = environment.system_properties("spring.").into_iter();
    settings
        .extend(properties.map(|(key, value)| Setting::new("a -D of the JVM".into(), key, value)));
    if let Some(json) = environment.get(JSON_VARIABLE) {
        settings.extend(
            formats::parse(JSON_VARIABLE.as_ref(), json.as_bytes(), warnings)?.documents.concat(),
        );
    }
    Ok(settings)
}

/// Strongest first.
fn all_named<'a>(
    settings: &'a [Setting],
    name: &str,
) -> impl Iterator<Item = &'a Setting> + use<'a> {
    let name = letters(name);
    settings.iter().rev().filter(move |setting| letters(&setting.name) == name)
}

fn find<'a>(settings: &'a [Setting], name: &str) -> Option<&'a Setting> {
    all_named(settings, name).next()
}

fn condition(document: &[Setting]) -> Option<&Setting> {
    find(document, "spring.config.activate.on-profile")
        .or_else(|| find(document, "spring.profiles"))
}

/// The files that one location names, weakest first. They need not exist.
type Files = Vec<PathBuf>;

#[derive(Clone, Copy)]
struct Application<'a> {
    /// The file that was given, and its documents.
    path: &'a Path,
    own: &'a [Document],
    environment: &'a Environment,
    dialect: Dialect,
    overrides: &'a [Setting],
}

struct Loader<'a> {
    application: Application<'a>,
    /// Empty until they are chosen.
    profiles: &'a [String],
    warnings: &'a mut Vec<SettingsFault>,
    /// Weakest first.
    settings: Vec<Setting>,
    /// The conditions of the documents that were left out, and that have Kafka's settings.
    inactive: Vec<String>,
    has_used_a_profile: bool,
    imports: usize,
    imported_files: BTreeSet<PathBuf>,
}

impl<'a> Loader<'a> {
    fn load(
        application: Application<'a>,
        profiles: &'a [String],
        warnings: &'a mut Vec<SettingsFault>,
    ) -> Result<Self, SettingsError> {
        let Application { path, own, overrides, .. } = application;
        let base = documents_of(Framework::Spring, None, path, own, warnings)?;
        let mut loader = Self {
            application,
            profiles,
            warnings,
            settings: Vec::new(),
            inactive: Vec::new(),
            has_used_a_profile: false,
            imports: 0,
            imported_files: BTreeSet::new(),
        };
        let imports_of_base = loader.add(path, base)?;
        for profile in profiles {
            let documents =
                documents_of(Framework::Spring, Some(profile), path, own, loader.warnings)?;
            loader.has_used_a_profile |= !documents.is_empty();
            let imports = loader.add(path, documents)?;
            loader.add_profile_variants(&imports)?;
        }
        loader.add_profile_variants(&imports_of_base)?;
        // Each location is finished before the next. Imports all come before their profile variants.
        for name in [LOCATION, "spring.config.additional-location"] {
            let Some(setting) = find(overrides, name) else { continue };
            for location in loader.list(setting)? {
                let files = loader.import(setting, None, &location)?;
                loader.add_profile_variants(&[files])?;
            }
        }
        let imports = loader.follow_imports(None, overrides)?;
        loader.add_profile_variants(&imports)?;
        loader.settings.extend_from_slice(overrides);
        Ok(loader)
    }

    /// The profile in the file's own name counts as active, in place of those that other files name.
    fn chosen_profiles(&self) -> Result<Vec<String>, SettingsError> {
        let list = |settings, name: &str| {
            find(settings, name).map_or(Ok(Vec::new()), |setting| self.list(setting))
        };
        // The lists of included profiles add up. Any other list replaces the weaker ones.
        let mut chosen = Vec::new();
        for setting in all_named(&self.settings, "spring.profiles.include").take(MOST_PROFILES) {
            chosen.extend(self.list(setting)?);
        }
        let own = profile_of(self.application.path);
        let deciding = if own.is_some() { self.application.overrides } else { &self.settings };
        chosen.extend(list(deciding, "spring.profiles.active")?);
        chosen.extend(own.map(str::to_owned));
        if chosen.is_empty() {
            chosen = list(&self.settings, "spring.profiles.default")?;
        }
        // Each profile is followed by those of its group.
        let (mut profiles, mut waiting) = (Vec::new(), Vec::from_iter(chosen.into_iter().rev()));
        while let Some(profile) = waiting.pop().filter(|_| profiles.len() < MOST_PROFILES) {
            if !profiles.contains(&profile) {
                let group = list(&self.settings, &format!("spring.profiles.group.{profile}"))?;
                waiting.extend(group.into_iter().rev());
                profiles.push(profile);
            }
        }
        Ok(profiles)
    }

    fn list(&self, setting: &Setting) -> Result<Vec<String>, SettingsError> {
        let Application { environment, dialect, overrides, .. } = self.application;
        let placeholders =
            Placeholders::new(self.settings.iter().chain(overrides), environment, dialect);
        let fix = "Set that variable as the application has it";
        let value = placeholders.expand(setting.text());
        Ok(items(
            value.map_err(|cause| SettingsError::invalid(setting.place(), cause, fix))?.expose(),
        ))
    }

    /// Adds those of a file's documents that are in force, and what they import.
    fn add(&mut self, file: &Path, documents: Vec<Document>) -> Result<Vec<Files>, SettingsError> {
        let mut imports = Vec::new();
        for document in documents {
            let platform = find(&document, "spring.config.activate.on-cloud-platform");
            let is_on_platform = platform.is_none_or(|it| {
                it.text().eq_ignore_ascii_case("kubernetes")
                    && self.application.environment.get("KUBERNETES_SERVICE_HOST").is_some()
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
                    imports.extend(self.follow_imports(Some(file), &document)?);
                }
            }
        }
        Ok(imports)
    }

    fn follow_imports(
        &mut self,
        importer: Option<&Path>,
        settings: &[Setting],
    ) -> Result<Vec<Files>, SettingsError> {
        let Some(setting) = find(settings, IMPORT) else { return Ok(Vec::new()) };
        self.list(setting)?.iter().map(|it| self.import(setting, importer, it)).collect()
    }

    /// Adds one of the setting's locations, or a group of them such as `a;b`.
    fn import(
        &mut self,
        setting: &Setting,
        importer: Option<&Path>,
        group: &str,
    ) -> Result<Files, SettingsError> {
        let mut files = Vec::new();
        for location in group.split(';') {
            let Import { paths, is_config_tree, may_be_absent } =
                Import::of(self.application.path, importer, location);
            self.imports += 1;
            if self.imports > MOST_IMPORTS {
                let cause = format!("it passes the limit of {MOST_IMPORTS} imports");
                let fix = "Give -F the imported file that has Kafka's settings";
                return Err(SettingsError::invalid(setting.place(), cause, fix));
            }
            if !may_be_absent && !paths.iter().any(|path| path.is_file() || path.is_dir()) {
                self.warn(
                    setting.place(),
                    "it imports settings that are not in a file on this host, so the application's may differ",
                    "If Kafka's settings come from there, give them as variables or with -X",
                );
            }
            for path in paths {
                match (path.is_dir(), is_config_tree) {
                    (true, true) => self.settings.extend(imports::config_tree(&path)?),
                    (true, false) => {
                        for file in application_files(Framework::Spring, &path, None) {
                            self.add_file(&file)?;
                            files.push(file);
                        }
                    }
                    (false, _) => {
                        self.add_file(&path)?;
                        files.push(path);
                    }
                }
            }
        }
        Ok(files)
    }

    /// For an import of `kafka.yml`, adds `kafka-PROFILE.yml`.
    fn add_profile_variants(&mut self, imports: &[Files]) -> Result<(), SettingsError> {
        for files in imports {
            for profile in self.profiles {
                for variant in files.iter().map(|file| imports::profile_variant(file, profile)) {
                    self.has_used_a_profile |= variant.is_file();
                    self.add_file(&variant)?;
                }
            }
        }
        Ok(())
    }

    /// A file counts once, where it is first imported.
    fn add_file(&mut self, path: &Path) -> Result<(), SettingsError> {
        if !path.is_file() || !self.imported_files.insert(identity(path)) {
            return Ok(());
        }
        let documents = formats::read(path, self.warnings)?.documents;
        let imports = self.add(path, documents)?;
        self.add_profile_variants(&imports)
    }

    fn warn(&mut self, place: String, cause: impl Into<String>, fix: &str) {
        self.warnings.push(SettingsFault::new(SettingsFaultKind::UnknownKey, place, cause, fix));
    }

    fn warn_of_other_locations(&mut self) {
        let Application { path, overrides, .. } = self.application;
        let location = find(overrides, LOCATION);
        if let Some(location) = location.filter(|_| !self.imported_files.contains(&identity(path)))
        {
            let cause =
                format!("the application reads only what it names, and not {}", shown_path(path));
            self.warn(location.place(), cause, "Give -F one of the files that it names");
        }
        if let Some(name) = find(overrides, "spring.config.name") {
            self.warn(
                name.place(),
                "lagprobe does not apply it, and looks only for files named application",
                "Give -F the file of that name that has Kafka's settings",
            );
        }
        // Spring reads `config/` only if the application starts in this folder, which is not known.
        let config = path.with_file_name("config");
        let profiles = || self.profiles.iter().map(|it| Some(it.as_str())).chain([None]);
        let folders = imports::subfolders(&config).into_iter().chain([config]);
        let in_config = Vec::from_iter(folders.flat_map(|folder| {
            profiles().flat_map(move |it| application_files(Framework::Spring, &folder, it))
        }));
        let is_unread = |it: &PathBuf| it.is_file() && !self.imported_files.contains(&identity(it));
        if let Some(other) = in_config.into_iter().find(is_unread) {
            self.warn(
                shown_path(&other),
                "it may override the file that was given, and was not read",
                "If Kafka's settings are there, give it with -F",
            );
        }
    }

    fn warn_of_inactive_profiles(&mut self, chosen: &[String]) {
        let why = if chosen.is_empty() {
            "no profile is active"
        } else {
            "no file has settings for the active profile"
        };
        let path = self.application.path;
        let folder = path.with_file_name(".").read_dir().ok().filter(|_| is_application_file(path));
        for other in folder.into_iter().flatten().flatten().map(|it| it.path()) {
            self.inactive.extend(profile_of(&other).filter(|&it| it != "default").map(shown_name));
        }
        self.inactive.sort();
        self.inactive.dedup();
        if !self.inactive.is_empty() {
            self.warn(
                shown_path(path),
                format!("{why}, so the settings for {} are ignored", listed(&self.inactive)),
                "Set SPRING_PROFILES_ACTIVE as the application has it, or to `default`",
            );
        }
    }
}
