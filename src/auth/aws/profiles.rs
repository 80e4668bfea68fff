//! AWS's config and credentials files.
//!
//! They are read here, since aws-config takes a file that it cannot read or decode for an empty one.

use aws_config::profile::{Profile, ProfileSet};
use aws_credential_types::Credentials;
use aws_runtime::env_config::file::{EnvConfigFileKind, EnvConfigFiles};
use aws_types::os_shim_internal::{Env, Fs};

use super::errors::sdk_message;
use super::settings::AwsSettings;
use crate::config::{file, read_text, shown_path};
use crate::model::Problem;

/// What `credential_process` is renamed to. aws-config would run it with no limit on its time or its output.
const PROCESS: &str = "lagprobe_credential_process";

pub(super) struct Profiles {
    texts: Vec<(EnvConfigFileKind, String)>,
    set: ProfileSet,
}

impl Profiles {
    pub async fn read(settings: &AwsSettings) -> Result<Self, Problem> {
        let kinds = [EnvConfigFileKind::Config, EnvConfigFileKind::Credentials];
        let mut texts = vec![(EnvConfigFileKind::Config, String::new())];
        for (kind, (variable, path)) in kinds.into_iter().zip(settings.profile_files()) {
            let Some(path) = path.filter(|path| path.exists()) else { continue };
            let fix = format!("Make it readable, or name another with {variable}");
            let text =
                read_text(&path).map_err(|cause| Problem::new(shown_path(&path), cause, fix))?;
            let file = [(kind, for_the_sdk(text.expose()))];
            parse(&file, &shown_path(&path)).await?;
            texts.extend(file);
        }
        Ok(Self { set: parse(&texts, "AWS's profile files").await?, texts })
    }

    pub fn get(&self, name: &str) -> Option<&Profile> {
        self.set.get_profile(name)
    }

    /// The profile whose `credential_process` gives the first keys on the way to `name`, and that command.
    pub fn process_behind(&self, name: &str) -> Option<(&str, &str)> {
        let source = |profile: &&Profile| {
            profile.get("role_arn").and(self.get(profile.get("source_profile")?))
        };
        let chain = std::iter::successors(self.get(name), source);
        let first = chain.take(self.set.profiles().count()).last()?;
        let beats_it = ["role_arn", "sso_session", "sso_start_url"];
        let command =
            first.get(PROCESS).filter(|_| beats_it.iter().all(|key| first.get(key).is_none()));
        Some((first.name(), command?))
    }

    pub fn set_keys(&mut self, profile: &str, keys: &Credentials) {
        let (id, secret) = (keys.access_key_id(), keys.secret_access_key());
        let mut text =
            format!("[{profile}]\naws_access_key_id={id}\naws_secret_access_key={secret}");
        text.extend(keys.session_token().map(|token| format!("\naws_session_token={token}")));
        self.texts.push((EnvConfigFileKind::Credentials, text));
    }

    pub fn files(&self) -> EnvConfigFiles {
        files(&self.texts)
    }
}

fn files(texts: &[(EnvConfigFileKind, String)]) -> EnvConfigFiles {
    let files = EnvConfigFiles::builder();
    texts.iter().fold(files, |files, (kind, text)| files.with_contents(*kind, text)).build()
}

async fn parse(texts: &[(EnvConfigFileKind, String)], place: &str) -> Result<ProfileSet, Problem> {
    let (no_files, no_variables) = (Fs::from_slice(&[]), Env::from_slice(&[]));
    let parsed = aws_config::profile::load(&no_files, &no_variables, &files(texts), None).await;
    parsed.map_err(|error| Problem::new(place, sdk_message(&error), "Correct that line"))
}

/// As for the AWS CLI, a line continues a setting only if it is indented further, and blank keys are no keys.
fn for_the_sdk(text: &str) -> String {
    let mut settings_indent = None;
    let lines = file::lines(text).map(|line| {
        let bare = line.trim_start();
        let indent = line.len() - bare.len();
        if bare.is_empty() || bare.starts_with(['#', ';']) {
            return bare.into();
        }
        if settings_indent.is_some_and(|above| indent > above) {
            return line.into();
        }
        settings_indent = (!bare.starts_with('[')).then_some(indent);
        match bare.split_once('=').map(|(key, value)| (key.trim().to_lowercase(), value.trim())) {
            Some((key, "")) if key.starts_with("aws_") => String::new(),
            Some((key, command)) if key == "credential_process" => format!("{PROCESS}={command}"),
            _ => bare.into(),
        }
    });
    Vec::from_iter(lines).join("\n")
}
