//! A login that is missing, unwanted or rejected.

use super::failure_group::FailureGroup;
use super::wording::prefixed;
use crate::findings::{Finding, Fix};
use crate::model::{Cause, ListenerWants, LoginFault, SecurityProtocol, listed};

const SECURITY: &str = "org.apache.kafka.common.security";

/// Best first.
const MECHANISMS: [(&str, Module); 6] = [
    ("SCRAM-SHA-512", Module::Scram),
    ("SCRAM-SHA-256", Module::Scram),
    ("PLAIN", Module::Plain),
    ("AWS_MSK_IAM", Module::Iam),
    ("OAUTHBEARER", Module::OAuth),
    ("GSSAPI", Module::Kerberos),
];

/// A Java client's login module.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Module {
    Scram,
    Plain,
    Iam,
    OAuth,
    Kerberos,
}

/// A listener that wants other settings. Where these work at other addresses, changing them would break those.
pub(super) fn mismatch(
    failures: &FailureGroup<'_>,
    summary: String,
    fixes: impl IntoIterator<Item = Fix>,
) -> Finding {
    let finding = failures.finding(summary);
    match (&failures.snapshot.cluster, failures.first.failure.endpoint.broker) {
        (None, _) => finding.fix_all(fixes),
        (Some(_), None) => finding.fix("Another bootstrap address works with these settings, so this one belongs to another listener: correct its port"),
        (Some(_), Some(_)) => finding.fix("The bootstrap address works with these settings. Check that the port in advertised.listeners leads to the same listener, and that every broker sets that listener up alike"),
    }
}

pub(super) fn required(failures: &FailureGroup<'_>) -> Finding {
    let who = failures.who_does("expects", "expect");
    let summary =
        format!("{who} a SASL login, but security.protocol is {}", failures.client.protocol);
    let protocol = protocol_for(failures, None, Some(true));
    let prepared =
        failures.client.unused_mechanism.as_ref().filter(|ours| offered(failures).contains(ours));
    let fix = match prepared {
        Some(ours) => {
            Fix::set(format!("Turn on the {ours} login that the settings already hold"), protocol)
        }
        None => log_in(failures, protocol.into()),
    };
    mismatch(failures, summary, [fix]).with_evidence_all(probed_offer(failures))
}

pub(super) fn not_offered(failures: &FailureGroup<'_>) -> Finding {
    let drop_login = Fix::set(
        "Or connect without a login, and so without this user's rights",
        protocol_for(failures, None, Some(false)),
    );
    let who = failures.who_does("takes", "take");
    let summary =
        format!("{who} no SASL login, but security.protocol is {}", failures.client.protocol);
    mismatch(failures, summary, ["Use the port of the cluster's SASL listener".into(), drop_login])
        .with_evidence_all(probed_offer(failures))
}

pub(super) fn mechanism_disabled(failures: &FailureGroup<'_>) -> Finding {
    let ours = failures.client.mechanism.as_deref().unwrap_or_default();
    let who = failures.who_does("does", "do");
    let summary = format!("{who} not offer {ours}, only {}", listed(offered(failures)));
    mismatch(failures, summary, [log_in(failures, Vec::new())])
        .with_evidence_all(probed_offer(failures))
        .with_evidence_if(ours == "GSSAPI", "GSSAPI is the default where sasl.mechanism is not set")
}

fn probed_offer(failures: &FailureGroup<'_>) -> Option<String> {
    let answer = match &failures.probe()?.wants {
        ListenerWants::Sasl(offered) => format!("an offer of {}", listed(offered)),
        ListenerWants::NoLogin => LoginFault::NotOffered.to_string(),
        _ => return None,
    };
    Some(format!("a SASL handshake without credentials was answered with {answer}"))
}

pub(super) fn rejected(failures: &FailureGroup<'_>) -> Finding {
    let mechanism = failures.client.mechanism.as_deref().unwrap_or_default();
    let user = prefixed(" of ", failures.client.user.as_ref());
    let finding =
        failures.finding(format!("{} rejected the {mechanism} login{user}", failures.who()));
    let place = failures.client.password_place.as_ref();
    let source = place.map(|place| format!("the password came from {place}"));
    let quoting = match place {
        Some(place) if place.ends_with("option password") => {
            ". In JAAS it needs quotes, and a backslash or quote in it needs escaping"
        }
        _ => "",
    };
    match failures.cause() {
        // Kafka's message is the same for both, but it looks the user up before it sees any proof.
        Cause::Login(LoginFault::Rejected { round: 1, .. }) if mechanism.starts_with("SCRAM") => finding
            .with_evidence("it refused the first message, which holds the user name and no password")
            .fix(format!("Check the user name, and that the user has a {mechanism} credential: kafka-configs.sh --describe --entity-type users lists them")),
        Cause::Login(LoginFault::Rejected { .. }) if mechanism.starts_with("SCRAM") => finding
            .with_evidence("it knew the user name, and refused the proof of the password")
            .with_evidence_all(source)
            .fix(format!("Correct the password{quoting}")),
        Cause::Login(LoginFault::Rejected { .. }) if place.is_some() => finding
            .with_evidence_all(source)
            .fix(format!("Check the user name and the password{quoting}")),
        Cause::Closed => finding.suspected().usual_fix(),
        _ if failures.client.aws_iam => finding.fix("Check that the IAM policy allows kafka-cluster:Connect on this cluster, and that the region and this host's clock are right"),
        _ => finding.usual_fix(),
    }
}

pub(super) fn rate_limited(failures: &FailureGroup<'_>) -> Finding {
    failures.finding(format!("{} too many new connections", failures.who_does("is getting", "are getting")))
        .with_evidence("this is Amazon MSK's limit for each broker and second, and says nothing about the credentials")
        .usual_fix()
}

pub(super) fn not_attempted(failures: &FailureGroup<'_>) -> Finding {
    match failures.cause() {
        Cause::Login(LoginFault::TokenUnavailable(problem) | LoginFault::Kerberos(problem)) => {
            let mechanism = failures.client.mechanism.as_deref().unwrap_or_default();
            Finding::new(failures.code, problem.to_string())
                .with_evidence(format!(
                    "it was needed for the {mechanism} login to {}",
                    failures.who()
                ))
                .fix(problem.fix.as_str())
        }
        cause => failures.finding(cause.to_string()).usual_fix(),
    }
}

/// The `security.protocol` that suits the listener: what is given here, else what a probe saw, else what is set now.
pub(super) fn protocol_for(
    failures: &FailureGroup<'_>,
    tls: Option<bool>,
    sasl: Option<bool>,
) -> [(&'static str, String); 1] {
    let probed_sasl = failures.probe().and_then(|probe| match probe.wants {
        ListenerWants::Sasl(_) => Some(true),
        ListenerWants::NoLogin => Some(false),
        _ => None,
    });
    let probed_tls = failures.probe().map(|probe| probe.tls.is_some());
    let protocol = SecurityProtocol {
        tls: tls.or(probed_tls).unwrap_or(failures.client.protocol.tls),
        sasl: sasl.or(probed_sasl).unwrap_or(failures.client.protocol.sasl),
    };
    [("security.protocol", protocol.to_string())]
}

fn offered<'a>(failures: &FailureGroup<'a>) -> &'a [String] {
    match (failures.cause(), failures.probe().map(|probe| &probe.wants)) {
        (Cause::Login(LoginFault::MechanismDisabled { offered }), _)
        | (_, Some(ListenerWants::Sasl(offered))) => offered,
        _ => &[],
    }
}

/// The settings for the best mechanism on offer, in the form that a Java client takes too.
fn log_in(failures: &FailureGroup<'_>, mut settings: Vec<(&'static str, String)>) -> Fix {
    let on_offer =
        |(name, _): &&(&str, Module)| offered(failures).iter().any(|offer| offer == name);
    let Some(&(mechanism, module)) = MECHANISMS.iter().find(on_offer) else {
        return "lagprobe has none of those mechanisms: use another of the cluster's listeners"
            .into();
    };
    // The name in a token or a ticket is not likely to be that of a user with a password.
    let has_password = |ours: &str| ours == "PLAIN" || ours.starts_with("SCRAM");
    let user = failures.client.user.as_deref();
    let user = user.filter(|_| failures.client.mechanism.as_deref().is_some_and(has_password));
    let user = user.map_or("<user>".into(), |user| user.replace('\\', r"\\").replace('"', r#"\""#));
    let password = format!(r#"required username="{user}" password="<password>";"#);
    let (jaas, extra): (_, &[_]) = match module {
        Module::Scram => (format!("{SECURITY}.scram.ScramLoginModule {password}"), &[]),
        Module::Plain => (format!("{SECURITY}.plain.PlainLoginModule {password}"), &[]),
        Module::Iam => (
            "software.amazon.msk.auth.iam.IAMLoginModule required;".into(),
            &[("sasl.client.callback.handler.class", "software.amazon.msk.auth.iam.IAMClientCallbackHandler")],
        ),
        Module::OAuth => (
            format!(r#"{SECURITY}.oauthbearer.OAuthBearerLoginModule required clientId="<client id>" clientSecret="<client secret>";"#),
            &[
                ("sasl.login.callback.handler.class", "org.apache.kafka.common.security.oauthbearer.OAuthBearerLoginCallbackHandler"),
                ("sasl.oauthbearer.token.endpoint.url", "<url>"),
            ],
        ),
        Module::Kerberos => (
            r#"com.sun.security.auth.module.Krb5LoginModule required useKeyTab=true storeKey=true keyTab="<keytab>" principal="<principal>";"#.into(),
            &[("sasl.kerberos.service.name", "<service, usually kafka>")],
        ),
    };
    settings.extend([("sasl.mechanism", mechanism.to_owned()), ("sasl.jaas.config", jaas)]);
    settings.extend(extra.iter().map(|&(key, value)| (key, value.to_owned())));
    let blanks = if module == Module::Iam { "" } else { ", filling in the <blanks>" };
    // A Java client would hand the new login to the old mechanism's handler.
    let has_handler =
        matches!(failures.client.mechanism.as_deref(), Some("OAUTHBEARER" | "AWS_MSK_IAM"));
    let handler = if has_handler { ". First remove any sasl.*.callback.handler.class" } else { "" };
    Fix::set(format!("Log in with {mechanism}{blanks}{handler}"), settings)
}
