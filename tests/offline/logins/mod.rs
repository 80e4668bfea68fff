//! Logins that involve more than a password in the properties. Every service is a mock on loopback.

mod aws;
mod jaas;
#[cfg(feature = "kerberos")]
mod kerberos;
mod oauth;

use std::sync::{Arc, Mutex};

use crate::sim::{Listener, Mechanism, Sim, Step};
use crate::support::{Invocation, USER, lag, shop};

const OAUTH_MODULE: &str = "org.apache.kafka.common.security.oauthbearer.OAuthBearerLoginModule";

/// The shop, behind a mechanism of one round.
struct Brokers {
    sim: Sim,
    mechanism: &'static str,
    messages: Arc<Mutex<Vec<String>>>,
}

impl Brokers {
    fn start(
        mechanism: &'static str,
        judge: impl Fn(&str) -> Step + Clone + Send + Sync + 'static,
    ) -> Self {
        let messages = Arc::<Mutex<Vec<String>>>::default();
        let log = messages.clone();
        let exchange = Mechanism::new(mechanism, move |message, _| {
            let message = String::from_utf8_lossy(message);
            log.lock().unwrap().push(message.to_string());
            judge(&message)
        });
        Self {
            sim: shop().listener(Listener::plaintext().sasl([exchange])).start(),
            mechanism,
            messages,
        }
    }

    fn lag(&self) -> Invocation {
        let run = lag(&self.sim).property("security.protocol", "SASL_PLAINTEXT");
        run.property("sasl.mechanism", self.mechanism)
    }

    fn messages(&self) -> Vec<String> {
        self.messages.lock().unwrap().clone()
    }
}

fn accept(reply: &str) -> Step {
    Step::Accept { user: USER.into(), reply: reply.into() }
}
