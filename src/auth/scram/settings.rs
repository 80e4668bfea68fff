//! The settings of a SCRAM login.

use crate::auth::options::Options;
use crate::auth::password::Password;
use crate::config::SettingsError;

#[derive(Clone, Debug)]
pub(crate) struct ScramSettings {
    pub hash: ScramHash,
    pub login: Password,
    /// The user is then the token's id, and the password its HMAC.
    pub is_delegation_token: bool,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum ScramHash {
    Sha256,
    Sha512,
}

impl ScramSettings {
    pub fn read(hash: ScramHash, options: &Options) -> Result<Self, SettingsError> {
        let is_delegation_token = options.is_true("tokenauth");
        Ok(Self { hash, login: Password::read(options)?, is_delegation_token })
    }
}
