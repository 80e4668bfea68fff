//! Keeps a secret that was typed in the wrong place out of every message.
//!
//! Two rules. Text that is surely a secret is refused where a name belongs, since names are shown and sent. Text that
//! could not be used is quoted only as far as it has the form of an ordinary path, name or word.

use std::path::Path;

use super::properties::keys;
use crate::model::closest;

pub(crate) const HIDDEN: &str = "<not shown, as it may be a secret>";

/// A bare word that is shorter than this, such as `token`, is not taken for a password.
const SHORTEST_PASSWORD: usize = 8;

/// Followed by `=`, a word that ends in one of these starts a secret.
const SECRET_WORDS: &str =
    "password passwd passphrase pwd secret token accesskey access_key apikey api_key api.key";

const FILE_EXTENSIONS: &str = "properties props conf config cfg ini jaas toml yaml json txt \
    pem crt cert der crl key jks p12 pfx keystore truststore keytab jwt state lock";

/// Describes the secret in the text, if its form shows that it is certainly one.
pub(crate) fn secret_in(text: &str) -> Option<String> {
    setting_in(text).or_else(|| credential_in(text).map(str::to_owned))
}

/// Describes a second setting or a secret that does not belong in the value of this property, JAAS option or variable.
pub(crate) fn stray_in(name: &str, value: &str) -> Option<String> {
    /// Values under names with these endings are never shown. They may hold anything but a Kafka setting.
    const OPAQUE: &str =
        "password passphrase secret token key assertion pem certificates chain config cmd";
    /// These are shown unchanged. A scope or an audience is not shown, and is often a URL with a long id.
    const SHOWN: &str = "servers group.id principal name _sub arn region profile key_id";
    let name = name.to_ascii_lowercase();
    let is_one_of = |endings| ends_with_any(&name, endings);
    if is_one_of(OPAQUE) || name.contains("extension") || name.starts_with("user_") {
        known_key_in(value).map(|key| format!("the setting {key}"))
    } else if is_one_of("url uri") {
        // A query is never shown.
        setting_in(value.split('?').next().unwrap_or_default())
    } else if is_one_of(SHOWN) && !name.ends_with("username") {
        // Some services take a token as the user's name, so `shown_name` hides that one.
        secret_in(value)
    } else {
        // PEM text has headers, and the path of a file that exists may hold anything.
        setting_in(value).filter(|_| !value.contains("-----BEGIN") && !Path::new(value).exists())
    }
}

fn ends_with_any(name: &str, words: &str) -> bool {
    words.split(' ').any(|word| name.ends_with(word))
}

/// Describes a setting inside the text: a known key, a key with dots after a blank, or a word such as `password=`.
fn setting_in(text: &str) -> Option<String> {
    if let Some(key) = known_key_in(text) {
        return Some(format!("the setting {key}"));
    }
    let lower = text.to_ascii_lowercase();
    let names = lower.rsplit('=').skip(1).map(|before| before.trim_end_matches([' ', '"', '\'']));
    let is_key = |word: &str| {
        word.contains('.') && word.chars().all(|c| c.is_ascii_alphanumeric() || "._-".contains(c))
    };
    let mut found = names.filter_map(|name| {
        if ends_with_any(name, SECRET_WORDS) {
            return Some("a password or another secret, as NAME=VALUE");
        }
        is_key(name.rsplit_once(char::is_whitespace)?.1).then_some("a setting, as KEY=VALUE")
    });
    found.next().map(str::to_owned)
}

/// A key of Kafka's with a value after it. Two joined files leave nothing before the key.
fn known_key_in(text: &str) -> Option<&'static str> {
    let has_value =
        |key| text.split(key).skip(1).any(|rest| rest.starts_with(['=', ':', ' ', '\t']));
    keys::all().find(|&key| has_value(key))
}

/// Describes a key, token or URL that is itself a credential.
fn credential_in(text: &str) -> Option<&'static str> {
    let is_jwt = |word: &str| word.starts_with("eyJ") && word.matches('.').count() >= 2;
    let is_secret_url = |rest: &str| {
        let url = rest.split([' ', ',']).next().unwrap_or_default();
        url.contains(['@', '?'])
            || url.split_once('/').is_some_and(|(_, path)| has_random_run(path))
    };
    if text.contains("PRIVATE KEY-----") {
        Some("a private key")
    } else if text.split([' ', '=', ':', ',', '"', '\'']).any(is_jwt) {
        Some("a token")
    } else if text.split("://").skip(1).any(is_secret_url) {
        Some("a URL with a password or token in it")
    } else {
        None
    }
}

/// Whether it has a run of letters and digits that is too long and too mixed for a word.
fn has_random_run(text: &str) -> bool {
    const LONGEST_MIXED_WORD: usize = 15;
    text.split(|c: char| !c.is_ascii_alphanumeric())
        .any(|run| run.len() > LONGEST_MIXED_WORD && run.contains(|c: char| c.is_ascii_digit()))
}

/// A path for a message. One that exists is shown whole, and any other as far as it looks like a path.
pub(crate) fn shown_path(path: &Path) -> String {
    let text = path.to_string_lossy();
    let found = path.ancestors().find(|it| it.symlink_metadata().is_ok());
    if found == Some(path) || text.is_empty() {
        return text.into_owned();
    }
    let found = found.map(Path::to_string_lossy).unwrap_or_default();
    let (found, missing) = text.strip_prefix(&*found).map_or(("", &*text), |rest| (&*found, rest));
    // Quotes, a variable and a scheme are common mistakes, which the reader must see.
    let prefix = ["\"", "'", "file:", "classpath:"].into_iter().find(|it| missing.starts_with(it));
    let bare = missing.strip_prefix(prefix.unwrap_or_default()).unwrap_or(missing);
    let is_path_character = |c: char| c.is_alphanumeric() || "/\\._-~${}".contains(c);
    let head = bare.split(|c| !is_path_character(c)).next().unwrap_or_default();
    let has_extension = head.rsplit_once('.').is_some_and(|(_, extension)| {
        extension.len() >= 3 && !closest(extension, FILE_EXTENSIONS.split(' ')).is_empty()
    });
    // Base64 has slashes too, but it also has capitals inside its words.
    let has_directory = found.len() > 1 || {
        let after_variable = head.trim_start_matches(|c| head.starts_with('$') && c != '/');
        let is_mixed = |word: &str| word.chars().skip(1).any(char::is_uppercase);
        (found == "/" || head.contains('/'))
            && !after_variable.split(['/', '-', '_', '.']).any(is_mixed)
    };
    let is_short_word =
        bare.len() < SHORTEST_PASSWORD && bare.bytes().all(|c| c.is_ascii_lowercase());
    if !(has_extension || has_directory || is_short_word) || has_random_run(head) {
        return if found.len() > 1 { format!("{found}/{HIDDEN}") } else { HIDDEN.into() };
    }
    match bare.strip_prefix(head) {
        Some("" | "\"" | "'") => text.into_owned(),
        _ => format!("{found}{}{head} {HIDDEN}", prefix.unwrap_or_default()),
    }
}

/// A name that nothing has confirmed, up to the first character that could start a password beside it.
pub(crate) fn shown_name(name: &str) -> String {
    match name.split_once(|c: char| c.is_whitespace() || ":;,".contains(c)) {
        _ if secret_in(name).is_some() => HIDDEN.into(),
        Some((head, _)) => format!("{head} {HIDDEN}"),
        None => name.into(),
    }
}

/// A value that was refused. It is shown if it is a short word, a number with a unit, or a typo of one of `expected`.
pub(crate) fn shown_value<'a>(value: &str, expected: impl IntoIterator<Item = &'a str>) -> &str {
    const LONGEST_NUMBER: usize = 12;
    let is_short_word =
        value.len() < SHORTEST_PASSWORD && value.bytes().all(|byte| byte.is_ascii_alphabetic());
    let letters = value.chars().filter(|c| !c.is_ascii_digit() && !c.is_ascii_punctuation());
    let is_number = value.len() <= LONGEST_NUMBER && letters.count() <= "MiB".len();
    if is_short_word || is_number || !closest(value, expected).is_empty() { value } else { HIDDEN }
}

#[cfg(test)]
mod tests {
    use super::*;

    const BASE64: &str = "wJalrXUtnFEMI/K7MDENG/bPxRfiCY";
    const HEX: &str = "9f86d081884c7d659a2feaa0c55ad015";
    const JWT: &str = "eyJhbGciOiJub25lIn0.e30.c2ln";

    #[test]
    fn a_mistyped_path_is_shown_whole() {
        for path in [
            "client.properties",
            "Client.proprties",
            "conf/client",
            "token",
            "/absent",
            "/run/secrets/web-token",
            "/etc/Kafka/TrustStore",
            "/Absent/ca.pem",
            "/Absent/Ann/state",
            "../absent",
            "~/certs/ca",
            "$HOME/certs/ca",
            "${HOME}/ca.pem",
            "\"/etc/kafka/ca.pem\"",
            "file:/etc/kafka/ca.pem",
            "classpath:trust.jks",
            "/srv/zürich/ca.pem",
        ] {
            assert_eq!(shown_path(Path::new(path)), path);
        }
    }

    #[test]
    fn a_path_that_exists_is_shown_whatever_it_looks_like() {
        let directory = tempfile::Builder::new().prefix("My Keys=").tempdir().unwrap();
        for path in [directory.path().to_owned(), directory.path().join("Absent")] {
            assert_eq!(shown_path(&path), path.to_str().unwrap());
        }
    }

    #[test]
    fn a_secret_in_place_of_a_path_or_after_one_is_not_shown() {
        let rooted = format!("/{BASE64}");
        for secret in [
            "hunter2",
            "swordfish",
            "probe-secret",
            "my.password",
            BASE64,
            &rooted,
            HEX,
            JWT,
            "https://a.io/b/c",
            "a=b/c",
        ] {
            assert_eq!(shown_path(Path::new(secret)), HIDDEN, "{secret}");
            for separator in [" ", "\t", "\n", ":", ",", ";", " password="] {
                let path = format!("/etc/trust.jks{separator}{secret}");
                assert_eq!(shown_path(Path::new(&path)), format!("/etc/trust.jks {HIDDEN}"));
            }
        }
        assert_eq!(shown_path(&Path::new("/etc").join(HEX)), format!("/etc/{HIDDEN}"));
    }

    #[test]
    fn odd_names_are_not_taken_for_secrets() {
        for name in [
            "odd \"name\", ü\\",
            "CN=Doe, O=Example",
            "token:refresh",
            "secret-service:9092",
            "SASL_SSL://b-1.example0123456789abcdef.kafka:9096,SSL://b-2:9096",
            "https://example.com/billing",
            "ann@EXAMPLE.COM",
            "/run/secrets/sasl.password",
            "a.example:1=b.example:2",
            "arn:aws:iam::1:role/ops",
            HEX,
        ] {
            assert_eq!(secret_in(name), None, "{name}");
        }
    }

    #[test]
    fn a_setting_or_credential_is_found_however_it_is_joined() {
        for text in [
            "probe sasl.password=x",
            "probesasl.password=x",
            "probe\\nsasl.password : x",
            "probe, Password = x",
            "probe sasl.pasword=x",
            "Endpoint=sb://a/;SharedAccessKey=x",
            "AKIA AWS_SECRET_ACCESS_KEY=x",
            "https://ann:x@example.com",
            &format!("https://example.com/hooks/{HEX}"),
            &format!("Bearer {JWT}"),
            "-----BEGIN EC PRIVATE KEY-----",
        ] {
            assert!(secret_in(text).is_some(), "{text}");
        }
    }

    #[test]
    fn a_refused_value_is_shown_only_if_it_is_a_short_word_a_number_or_a_typo() {
        for value in ["yaml", "TLS", "topic-denyed", "1.5s", "1h30m", "-1", "512MB", "80%", "(", ""]
        {
            assert_eq!(shown_value(value, ["topic-denied"]), value);
        }
        for value in ["hunter2", "swordfish", "correct-horse", BASE64, HEX, JWT] {
            assert_eq!(shown_value(value, ["topic-denied"]), HIDDEN);
        }
    }

    #[test]
    fn working_settings_that_look_like_secrets_are_not_refused() {
        let url = format!("https://idp.example/oauth2/{HEX}/token");
        for (name, value) in [
            ("sasl.oauthbearer.token.endpoint.url", &*format!("{url}?api_key=a")),
            ("sasl.oauthbearer.assertion.claim.aud", &url),
            ("oauth.scope", &url),
            ("sasl.username", JWT),
            ("sasl.password", "Endpoint=sb://a/;SharedAccessKeyName=b;SharedAccessKey=c"),
            ("sasl.oauthbearer.extensions", "token=a"),
            ("ssl.key.location", "-----BEGIN PRIVATE KEY----- a+pwd= -----END PRIVATE KEY-----"),
        ] {
            assert_eq!(stray_in(name, value), None, "{name}");
        }
    }
}
