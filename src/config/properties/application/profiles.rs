//! Profiles, and the files beside an application's own that they select.

use std::path::{Path, PathBuf};

use super::{Framework, Setting, formats};
use crate::config::SettingsError;
use crate::config::url::file_url_path;
use crate::model::SettingsFault;

pub(super) type Document = Vec<Setting>;

/// Whether it is named `application.*` or `application-PROFILE.*`.
pub(super) fn is_application_file(path: &Path) -> bool {
    path.file_stem().is_some_and(|stem| stem == "application") || profile_of(path).is_some()
}

/// `prod` for `application-prod.yml`.
pub(super) fn profile_of(path: &Path) -> Option<&str> {
    path.file_stem()?.to_str()?.strip_prefix("application-")
}

/// `application.*` or `application-PROFILE.*`, weakest first. They need not exist.
pub(super) fn application_files(
    framework: Framework,
    folder: &Path,
    profile: Option<&str>,
) -> [PathBuf; 3] {
    let suffix = profile.map(|name| format!("-{name}")).unwrap_or_default();
    let extensions = match framework {
        Framework::Quarkus => ["properties", "yml", "yaml"],
        Framework::Spring | Framework::None => ["yaml", "yml", "properties"],
    };
    extensions.map(|extension| folder.join(format!("application{suffix}.{extension}")))
}

/// The documents of the files of one profile, or of none, weakest first. `own` are those of the file at `path`.
pub(super) fn documents_of(
    framework: Framework,
    profile: Option<&str>,
    path: &Path,
    own: &[Document],
    warnings: &mut Vec<SettingsFault>,
) -> Result<Vec<Document>, SettingsError> {
    if !is_application_file(path) {
        return Ok(if profile.is_none() { own.to_vec() } else { Vec::new() });
    }
    let files = application_files(framework, &path.with_file_name(""), profile);
    let mut documents = Vec::new();
    for file in &files {
        if file == path {
            documents.extend_from_slice(own);
        } else if file.is_file() {
            documents.extend(formats::read(file, warnings)?.documents);
        }
    }
    if profile == profile_of(path) && !files.iter().any(|file| file == path) {
        documents.extend_from_slice(own);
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

pub(super) fn items(list: &str) -> Vec<String> {
    list.split(',').map(str::trim).filter(|item| !item.is_empty()).map(str::to_owned).collect()
}

/// A profile expression, such as `prod & !(eu | us)`. Commas mean `|`.
pub(super) fn holds(expression: &str, profiles: &[String]) -> bool {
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
