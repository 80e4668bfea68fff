//! A value that holds a second setting or a secret. Values such as names are shown and sent, so it is refused.

use super::{Properties, keys};
use crate::config::{SettingsError, redact};

impl Properties {
    pub fn refuse_stray_secrets(&self) -> Result<(), SettingsError> {
        const FIX: &str = "Give each setting a line, or an -X, of its own, with only its own value";
        // The login module's options are checked one by one, once it is parsed.
        let checked = |key: &str| keys::concerns_us(key) && key != "sasl.jaas.config";
        for (key, property) in self.iter().filter(|(key, _)| checked(key)) {
            if let Some(found) = redact::stray_in(key, property.value()) {
                return Err(property.invalid(format!("its value holds {found}"), FIX));
            }
        }
        Ok(())
    }
}
