//! PLAIN (RFC 4616).

use rsasl::callback::{Context, Request, SessionCallback, SessionData};
use rsasl::mechanisms::plain::PLAIN;
use rsasl::prelude::SessionError;
use rsasl::property::{self, AuthId};

use super::password::Password;
use super::session::Session;
use crate::model::LoginFault;

pub(super) fn begin(login: &Password) -> Result<Session, LoginFault> {
    Session::start(&PLAIN, Credentials(login.clone()))
}

struct Credentials(Password);

impl SessionCallback for Credentials {
    fn callback(
        &self,
        _: &SessionData,
        _: &Context<'_>,
        request: &mut Request<'_>,
    ) -> Result<(), SessionError> {
        let Password { user, password, .. } = &self.0;
        request
            .satisfy::<AuthId>(user)?
            .satisfy::<property::Password>(password.expose().as_bytes())?;
        Ok(())
    }
}
