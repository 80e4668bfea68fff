//! The SDK's errors as messages that are safe to show.

use std::error::Error;

use aws_credential_types::provider::error::CredentialsError;

use crate::auth::web_service::quoted;

pub(super) const NO_KEYS_FIX: &str = "Set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, name a profile with AWS_PROFILE, or give this machine or container an IAM role";

/// The error without its general outer layers.
pub(super) fn sdk_message(error: &(dyn Error + 'static)) -> String {
    let chain = std::iter::successors(Some(error), |&error| error.source());
    let specific = chain.filter(|error| !error.is::<CredentialsError>()).map(ToString::to_string);
    let words = Vec::from_iter(specific).join(": ");
    if words.contains("environment variable not set") {
        return "its credential_source is Environment, but AWS_ACCESS_KEY_ID or AWS_SECRET_ACCESS_KEY is not set".into();
    }
    if words.contains("XML") || words.contains("StartEl") {
        return "the reply of the Security Token Service holds no keys".into();
    }
    let words = words.trim_start_matches("ProfileFile provider could not be built: ");
    quoted(words.trim_end_matches('.'), &[])
}
