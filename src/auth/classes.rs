//! The Java classes that a login may name, and whose work lagprobe does.

use super::options::Options;
use crate::config::SettingsError;

pub(super) const LOGIN_HANDLER: &str = "sasl.login.callback.handler.class";
pub(super) const RETRIEVER: &str = "sasl.oauthbearer.jwt.retriever.class";
pub(super) const STRIMZI_HANDLER: &str =
    "io.strimzi.kafka.oauth.client.JaasClientOauthLoginCallbackHandler";

const KEYS: [&str; 4] =
    [LOGIN_HANDLER, "sasl.client.callback.handler.class", "sasl.login.class", RETRIEVER];
/// Every class of these that a client can name. A shaded copy has a prefix before the package.
const KNOWN: [&str; 3] =
    ["org.apache.kafka.common.security.", "software.amazon.msk.auth.iam.", STRIMZI_HANDLER];

/// Any other class may log in as someone else than the rest of the settings say.
pub(super) fn refuse_unknown(options: &Options) -> Result<(), SettingsError> {
    for key in KEYS {
        let Some(class) = options.get(&[key]) else { continue };
        if !KNOWN.iter().any(|known| class.text().contains(known)) {
            let fix = format!(
                "If the other settings give the same login, add -X {key}= to leave it out. For OAUTHBEARER, you can put a token in a file, and set sasl.oauthbearer.token.endpoint.url=file:///PATH"
            );
            return Err(class
                .invalid("lagprobe cannot run this Java class, which decides who logs in", fix));
        }
    }
    let command = options.get(&["sasl.kerberos.kinit.cmd"]);
    let names_user =
        |text: &str| text.contains("kinit ") && !text.contains("%{sasl.kerberos.principal}");
    match command.filter(|it| names_user(it.text()) && options.mechanism.name() == "GSSAPI") {
        Some(command) => Err(command.invalid(
            "lagprobe does not run this command, which decides who logs in",
            "Run it yourself, or set sasl.kerberos.keytab and sasl.kerberos.principal. Then add -X sasl.kerberos.kinit.cmd=",
        )),
        None => Ok(()),
    }
}
