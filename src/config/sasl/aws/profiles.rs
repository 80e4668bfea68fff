//! AWS's shared `config` and `credentials` files.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use super::super::Environment;
use crate::config::{Secret, file, shown_path};
use crate::model::Problem;

#[derive(Default)]
pub(super) struct Profiles(HashMap<String, HashMap<String, Secret>>);

#[derive(Clone, Copy)]
enum Kind {
    Config,
    Credentials,
}

impl Profiles {
    /// A file that does not exist has no profiles. Where both files set a key, `credentials` wins.
    pub fn load(environment: &Environment) -> Result<Self, Problem> {
        let mut profiles = Self::default();
        for (kind, variable, name) in [
            (Kind::Config, "AWS_CONFIG_FILE", ".aws/config"),
            (Kind::Credentials, "AWS_SHARED_CREDENTIALS_FILE", ".aws/credentials"),
        ] {
            let in_home = || environment.get("HOME").map(|home| Path::new(home).join(name));
            let path = environment.get(variable).map(PathBuf::from).or_else(in_home);
            let Some(path) = path.filter(|path| path.exists()) else { continue };
            let text = file::read_text(&path).map_err(|cause| {
                let fix = format!("Make it readable, or name another with {variable}");
                Problem::new(shown_path(&path), cause, fix)
            })?;
            profiles.add(kind, text.expose());
        }
        Ok(profiles)
    }

    pub fn get(&self, profile: &str, key: &str) -> Option<&str> {
        let value = self.0.get(profile)?.get(key)?.expose();
        (!value.is_empty()).then_some(value)
    }

    fn add(&mut self, kind: Kind, text: &str) {
        let mut profile = None;
        let mut key_indent = None;
        for line in file::lines(text) {
            let indent = line.len() - line.trim_start().len();
            let line = without_comment(line).trim();
            // Lines indented below a key belong to it, as the settings of one service do.
            if key_indent.is_some_and(|above| indent > above) {
                continue;
            }
            if let Some((header, _)) = line.strip_prefix('[').and_then(|rest| rest.split_once(']'))
            {
                profile = kind
                    .profile_name(header.trim())
                    .map(|name| self.0.entry(name.into()).or_default());
                key_indent = None;
            } else if let (Some(profile), Some((key, value))) = (&mut profile, line.split_once('='))
            {
                profile.insert(key.trim().to_lowercase(), Secret::new(value.trim().into()));
                key_indent = Some(indent);
            }
        }
    }
}

impl Kind {
    fn profile_name(self, header: &str) -> Option<&str> {
        match (self, header.split_once([' ', '\t'])) {
            (Self::Config, Some(("profile", name))) => Some(name.trim()),
            (Self::Config, _) => (header == "default").then_some(header),
            (Self::Credentials, _) => Some(header),
        }
    }
}

/// `#` and `;` start a comment only at the start of a word.
fn without_comment(line: &str) -> &str {
    let before =
        |at| line.get(..at).filter(|text: &&str| text.is_empty() || text.ends_with([' ', '\t']));
    line.match_indices(['#', ';']).find_map(|(at, _)| before(at)).unwrap_or(line)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn merges_the_two_files_as_the_sdks_do() {
        let mut profiles = Profiles::default();
        let config = "[default]\nregion = a # home\ns3 =\n  region = nested\n[profile ops] ; c\n  Region=b\n  key=config\n[sso-session ops]\nregion=c\n[bare]\nregion=d";
        profiles.add(Kind::Config, config);
        profiles.add(Kind::Credentials, "[ops]\rkey = a#b=\r\n;key = old\r\n");
        let values = [("default", "region"), ("ops", "region"), ("ops", "key"), ("bare", "region")];
        let values = values.map(|(profile, key)| profiles.get(profile, key));
        assert_eq!(values, [Some("a"), Some("b"), Some("a#b="), None]);
    }
}
