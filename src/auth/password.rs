//! A user and password, for PLAIN and SCRAM.

use rsasl::mechanisms::plain::PLAIN;
use rsasl::property::{self, AuthId};

use super::options::Options;
use super::session::Session;
use crate::config::{Secret, SettingsError};
use crate::model::LoginFault;

#[derive(Clone, Debug)]
pub(crate) struct Password {
    pub user: String,
    pub password: Secret,
    /// Where the password was set.
    pub place: String,
}

impl Password {
    pub fn read(options: &Options) -> Result<Self, SettingsError> {
        let read = |name: &str| {
            let setting = options.get(&[&format!("sasl.{name}"), name]).ok_or_else(|| {
                let module = options.mechanism.module();
                let fix = format!(
                    r#"Set sasl.jaas.config={module} required username="..." password="..."; or set sasl.username and LAGPROBE_SASL_PASSWORD"#
                );
                options.invalid(format!("no {name} is given"), fix)
            })?;
            if setting.text().contains('\0') {
                let fix = r"Write a backslash as \\ in JAAS, and as \\\\ in a properties file";
                return Err(
                    setting.invalid(r"it holds a NUL character, because JAAS reads \0 as one", fix)
                );
            }
            Ok(setting)
        };
        let (user, password) = (read("username")?, read("password")?);
        Ok(Self { user: user.text().to_owned(), password: password.value, place: password.place })
    }

    /// PLAIN (RFC 4616).
    pub(super) fn begin_plain(&self) -> Result<Session, LoginFault> {
        let Self { user, password, .. } = self.clone();
        Session::start(&PLAIN, move |_, request| {
            request.satisfy::<AuthId>(&user)?;
            request.satisfy::<property::Password>(password.expose().as_bytes()).map(drop)
        })
    }
}
