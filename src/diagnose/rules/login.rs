//! A login that is missing, unwanted or turned down.

use super::case::Case;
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
    case: &Case<'_>,
    summary: String,
    fixes: impl IntoIterator<Item = Fix>,
) -> Finding {
    let finding = case.finding(summary);
    match (&case.snapshot.cluster, case.first.failure.endpoint.broker) {
        (None, _) => finding.fix_all(fixes),
        (Some(_), None) => finding.fix("Another bootstrap address works with these settings, so this one belongs to another listener: correct its port"),
        (Some(_), Some(_)) => finding.fix("The bootstrap address works with these settings. Check that the port in advertised.listeners leads to the same listener, and that every broker sets that listener up alike"),
    }
}

pub(super) fn required(case: &Case<'_>) -> Finding {
    let who = case.who_does("expects", "expect");
    let summary = format!("{who} a SASL login, but security.protocol is {}", case.client.protocol);
    let protocol = protocol_for(case, None, Some(true));
    let prepared =
        case.client.unused_mechanism.as_ref().filter(|ours| offered(case).contains(ours));
    let fix = match prepared {
        Some(ours) => {
            Fix::set(format!("Turn on the {ours} login that the settings already hold"), protocol)
        }
        None => log_in(case, protocol.into()),
    };
    mismatch(case, summary, [fix]).seen_all(probed_offer(case))
}

pub(super) fn not_offered(case: &Case<'_>) -> Finding {
    let drop_login = Fix::set(
        "Or connect without a login, and so without this user's rights",
        protocol_for(case, None, Some(false)),
    );
    let who = case.who_does("takes", "take");
    let summary = format!("{who} no SASL login, but security.protocol is {}", case.client.protocol);
    mismatch(case, summary, ["Use the port of the cluster's SASL listener".into(), drop_login])
        .seen_all(probed_offer(case))
}

pub(super) fn mechanism_disabled(case: &Case<'_>) -> Finding {
    let ours = case.client.mechanism.as_deref().unwrap_or_default();
    let who = case.who_does("does", "do");
    let summary = format!("{who} not offer {ours}, only {}", listed(offered(case)));
    mismatch(case, summary, [log_in(case, Vec::new())])
        .seen_all(probed_offer(case))
        .seen_if(ours == "GSSAPI", "GSSAPI is the default where sasl.mechanism is not set")
}

fn probed_offer(case: &Case<'_>) -> Option<String> {
    let answer = match &case.probe()?.wants {
        ListenerWants::Sasl(offered) => format!("an offer of {}", listed(offered)),
        ListenerWants::NoLogin => LoginFault::NotOffered.to_string(),
        _ => return None,
    };
    Some(format!("a SASL handshake without credentials was answered with {answer}"))
}

pub(super) fn rejected(case: &Case<'_>) -> Finding {
    let mechanism = case.client.mechanism.as_deref().unwrap_or_default();
    let user = case.client.user.as_ref().map_or_else(String::new, |user| format!(" of {user}"));
    let finding = case.finding(format!("{} rejected the {mechanism} login{user}", case.who()));
    let place = case.client.password_place.as_ref();
    let source = place.map(|place| format!("the password came from {place}"));
    let quoting = match place {
        Some(place) if place.ends_with("option password") => {
            ". In JAAS it needs quotes, and a backslash or quote in it needs escaping"
        }
        _ => "",
    };
    match case.cause() {
        // Kafka's message is the same for both, but it looks the user up before it sees any proof.
        Cause::Login(LoginFault::Rejected { round: 1, .. }) if mechanism.starts_with("SCRAM") => finding
            .seen("it refused the first message, which holds the user name and no password")
            .fix(format!("Check the user name, and that the user has a {mechanism} credential: kafka-configs.sh --describe --entity-type users lists them")),
        Cause::Login(LoginFault::Rejected { .. }) if mechanism.starts_with("SCRAM") => finding
            .seen("it knew the user name, and refused the proof of the password")
            .seen_all(source)
            .fix(format!("Correct the password{quoting}")),
        Cause::Login(LoginFault::Rejected { .. }) if place.is_some() => finding
            .seen_all(source)
            .fix(format!("Check the user name and the password{quoting}")),
        Cause::Closed => finding.suspected().usual_fix(),
        _ if case.client.aws_iam => finding.fix("Check that the IAM policy allows kafka-cluster:Connect on this cluster, and that the region and this host's clock are right"),
        _ => finding.usual_fix(),
    }
}

pub(super) fn rate_limited(case: &Case<'_>) -> Finding {
    case.finding(format!("{} too many new connections", case.who_does("is getting", "are getting")))
        .seen("this is Amazon MSK's limit for each broker and second, and says nothing about the credentials")
        .usual_fix()
}

pub(super) fn not_attempted(case: &Case<'_>) -> Finding {
    match case.cause() {
        Cause::Login(LoginFault::TokenUnavailable(problem) | LoginFault::Kerberos(problem)) => {
            let mechanism = case.client.mechanism.as_deref().unwrap_or_default();
            let finding = Finding::new(case.code, problem.to_string());
            finding
                .seen(format!("it was needed for the {mechanism} login to {}", case.who()))
                .fix(problem.fix.as_str())
        }
        cause => case.finding(cause.to_string()).usual_fix(),
    }
}

/// The `security.protocol` that suits the listener: what is given here, else what a probe saw, else what is set now.
pub(super) fn protocol_for(
    case: &Case<'_>,
    tls: Option<bool>,
    sasl: Option<bool>,
) -> [(&'static str, String); 1] {
    let probed_sasl = case.probe().and_then(|probe| match probe.wants {
        ListenerWants::Sasl(_) => Some(true),
        ListenerWants::NoLogin => Some(false),
        _ => None,
    });
    let protocol = SecurityProtocol {
        tls: tls
            .or(case.probe().map(|probe| probe.tls.is_some()))
            .unwrap_or(case.client.protocol.tls),
        sasl: sasl.or(probed_sasl).unwrap_or(case.client.protocol.sasl),
    };
    [("security.protocol", protocol.to_string())]
}

fn offered<'a>(case: &Case<'a>) -> &'a [String] {
    match (case.cause(), case.probe().map(|probe| &probe.wants)) {
        (Cause::Login(LoginFault::MechanismDisabled { offered }), _)
        | (_, Some(ListenerWants::Sasl(offered))) => offered,
        _ => &[],
    }
}

/// The settings for the best mechanism on offer, in the form that a Java client takes too.
fn log_in(case: &Case<'_>, mut settings: Vec<(&'static str, String)>) -> Fix {
    let on_offer = |(name, _): &&(&str, Module)| offered(case).iter().any(|offer| offer == name);
    let Some(&(mechanism, module)) = MECHANISMS.iter().find(on_offer) else {
        return "lagprobe has none of those mechanisms: use another of the cluster's listeners"
            .into();
    };
    // The name in a token or a ticket is not likely to be that of a user with a password.
    let has_password = |ours: &str| ours == "PLAIN" || ours.starts_with("SCRAM");
    let user = case.client.user.as_deref();
    let user = user.filter(|_| case.client.mechanism.as_deref().is_some_and(has_password));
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
        matches!(case.client.mechanism.as_deref(), Some("OAUTHBEARER" | "AWS_MSK_IAM"));
    let handler = if has_handler { ". First remove any sasl.*.callback.handler.class" } else { "" };
    Fix::set(format!("Log in with {mechanism}{blanks}{handler}"), settings)
}
