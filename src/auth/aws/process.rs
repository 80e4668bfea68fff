//! Running a profile's `credential_process`. Nothing that it writes is shown, since any of it may be a secret.

use std::process::Stdio;

use aws_credential_types::Credentials;
use jiff::Timestamp;
use serde::Deserialize;
use tokio::io::AsyncReadExt;
use tokio::process::Command;
use tokio::time::{Instant, timeout_at};

use crate::config::{Secret, shown_name};
use crate::model::Problem;

const OUTPUT_LIMIT: u64 = 1 << 20;

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Output {
    access_key_id: String,
    secret_access_key: String,
    session_token: Option<String>,
    expiration: Option<Timestamp>,
}

/// The process is killed at the deadline, and when this future is dropped.
pub(super) async fn keys_from(
    profile: &str,
    command: &str,
    deadline: Instant,
) -> Result<Credentials, Problem> {
    let place = format!("the credential_process of AWS profile `{}`", shown_name(profile));
    match timeout_at(deadline, run(command)).await {
        Ok(keys) => keys.map_err(|cause| {
            Problem::new(place, cause, "Run that command in a shell, and correct what it reports")
        }),
        Err(_) => Err(Problem::new(
            place,
            "it did not finish in time, and was stopped",
            "Check that it does not wait for input, or raise --timeout",
        )),
    }
}

async fn run(command: &str) -> Result<Credentials, String> {
    let failed = |error| format!("it could not be run: {error}");
    let mut shell = Command::new("/bin/sh");
    shell.args(["-c", command]).stdout(Stdio::piped()).stderr(Stdio::null()).kill_on_drop(true);
    let mut child = shell.spawn().map_err(failed)?;
    let mut output = Vec::new();
    if let Some(stdout) = child.stdout.take() {
        stdout.take(OUTPUT_LIMIT).read_to_end(&mut output).await.map_err(failed)?;
    }
    let output = Secret::new(output);
    if output.expose().len() as u64 == OUTPUT_LIMIT {
        return Err("it wrote more than the limit of 1 MiB".into());
    }
    match child.wait().await.map_err(failed)? {
        status if status.code() == Some(127) => return Err("its program was not found".into()),
        status if !status.success() => return Err(format!("it failed, with {status}")),
        _ => {}
    }
    let Output { access_key_id, secret_access_key, session_token, expiration } =
        serde_json::from_slice(output.expose())
            .map_err(|_| "its output is not JSON with AccessKeyId and SecretAccessKey")?;
    if let Some(expiry) = expiration.filter(|&expiry| expiry < Timestamp::now()) {
        return Err(format!("it gave keys that expired at {expiry}"));
    }
    let expiry = expiration.map(Into::into);
    Ok(Credentials::new(access_key_id, secret_access_key, session_token, expiry, "process"))
}
