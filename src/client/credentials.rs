//! The key store and login in use, and when to read them again.

use std::sync::Arc;
use std::time::{Duration, Instant};

use backon::{BackoffBuilder, ExponentialBuilder};

use crate::auth::Authenticator;
use crate::model::{Cause, Failure, LoginFault, Phase, TlsFault};
use crate::settings::Settings;
use crate::tls::TlsClient;

const LONGEST_WAIT: Duration = Duration::from_secs(15 * 60);
const WAITS: ExponentialBuilder = ExponentialBuilder::new()
    .with_min_delay(Duration::from_secs(15))
    .with_max_delay(LONGEST_WAIT)
    .without_max_times();

/// They outlive a round, since they hold derived keys and tokens.
#[derive(Clone)]
pub(super) struct Credentials {
    pub tls: Option<Arc<Result<TlsClient, TlsFault>>>,
    pub authenticator: Option<Arc<Authenticator>>,
    /// A rejection that stands for every login until it is time to try again.
    pub standing_rejection: Option<Failure>,
    not_before: Instant,
    /// Rejections in a row.
    rejections: usize,
}

impl Credentials {
    pub fn new(settings: &Settings) -> Self {
        Self {
            tls: settings.tls.as_ref().map(|tls| Arc::new(TlsClient::new(tls))),
            authenticator: settings.sasl.as_ref().map(|sasl| Arc::new(Authenticator::new(sasl))),
            standing_rejection: None,
            not_before: Instant::now(),
            rejections: 0,
        }
    }

    /// For the round after one whose connections met these failures.
    ///
    /// A password or key store may have been replaced on disk, so a failed login or handshake has them read again.
    /// Rejected logins are spaced ever further apart, so that they do not lock the account.
    pub fn after(&self, failures: &[Failure], settings: &mut Settings, now: Instant) -> Self {
        let rejection = failures.iter().find(|failure| failure.is_rejected_login());
        if rejection.is_some() && now < self.not_before {
            return Self { standing_rejection: rejection.cloned(), ..self.clone() };
        }
        let may_be_outdated = |failure: &Failure| {
            failure.phase >= Phase::Tls
                && !matches!(failure.cause, Cause::Login(LoginFault::RateLimited { .. }))
        };
        if !failures.iter().any(may_be_outdated) {
            return Self { standing_rejection: None, ..self.clone() };
        }
        // A file that is being rewritten may be unreadable for a moment, and the old settings may still work.
        if let Ok(fresh) = settings.reload() {
            *settings = fresh;
        }
        if rejection.is_none() {
            return Self {
                not_before: self.not_before,
                rejections: self.rejections,
                ..Self::new(settings)
            };
        }
        let is_new_trouble = now > self.not_before + LONGEST_WAIT;
        let earlier = if is_new_trouble { 0 } else { self.rejections };
        let wait = WAITS.build().nth(earlier).unwrap_or(LONGEST_WAIT);
        Self { not_before: now + wait, rejections: earlier + 1, ..Self::new(settings) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::Endpoint;

    #[test]
    fn rejected_logins_are_spaced_out_up_to_a_quarter_of_an_hour() {
        let mut settings = Settings::builder().bootstrap_servers("broker").build().unwrap();
        let rejection = [Failure {
            phase: Phase::Login,
            endpoint: Endpoint { broker: None, address: "broker".parse().unwrap() },
            call: None,
            cause: Cause::Login(LoginFault::Rejected { round: 1, message: "no".into() }),
        }];
        let mut credentials = Credentials::new(&settings);
        let start = Instant::now();
        let tried = (0..3000).step_by(15).filter(|&second| {
            credentials =
                credentials.after(&rejection, &mut settings, start + Duration::from_secs(second));
            credentials.standing_rejection.is_none()
        });
        assert_eq!(tried.collect::<Vec<_>>(), [0, 15, 45, 105, 225, 465, 945, 1845, 2745]);
    }
}
