//! Files that get passed as properties by mistake. Java's syntax would accept any of them.

use crate::config::file;

const USE_PROPERTIES: &str = "Give a file of key=value lines, such as security.protocol=SSL";
const USE_STORE: &str = "Name it in ssl.truststore.location or ssl.keystore.location instead";

fn significant_lines(text: &str) -> impl Iterator<Item = &str> + Clone {
    file::lines(text).filter(|line| {
        let line = line.trim();
        !line.is_empty() && !["#", "!", "//", "/*", "*"].iter().any(|mark| line.starts_with(mark))
    })
}

fn is_name(text: &str) -> bool {
    text.chars().all(|c| c.is_alphanumeric() || "_-".contains(c))
}

/// JSON is YAML too. Without nesting, YAML reads as Java's properties do.
pub(super) fn is_yaml(text: &str) -> bool {
    let lines = significant_lines(text);
    let indent = |line: &str| line.len() - line.trim_start().len();
    let nests = |(line, next): (&str, &str)| {
        line.trim().strip_suffix(':').is_some_and(|key| key.split('.').all(is_name))
            && indent(next) > indent(line)
    };
    text.trim_start().starts_with('{') || lines.clone().zip(lines.skip(1)).any(nests)
}

/// What the file is instead, and what to do about it.
pub(super) fn recognise(bytes: &[u8], text: &str) -> Option<(&'static str, &'static str)> {
    let lines = significant_lines(text);
    let first = lines.clone().next().unwrap_or_default().trim();
    let second = lines.clone().nth(1).unwrap_or_default().trim();
    let opens_section = match first.split_once('{') {
        Some((name, _)) => !name.is_empty() && is_name(name.trim()),
        None => is_name(first) && second.starts_with('{'),
    };
    Some(if text.contains('\0') {
        match bytes {
            // The first bytes of JKS, JCEKS and PKCS #12.
            [0xfe, 0xed, ..] | [0xce, 0xce, ..] | [0x30, 0x80..=0x83, ..] => {
                ("a key store", USE_STORE)
            }
            _ => (
                "binary, in mixed encodings, or in UTF-16 with no byte-order mark",
                "Give a text file, saved as UTF-8",
            ),
        }
    } else if first.starts_with("-----BEGIN") || first == "Bag Attributes" {
        ("a PEM key or certificate", USE_STORE)
    } else if first.starts_with('<') {
        ("XML or HTML", USE_PROPERTIES)
    } else if opens_section && text.contains("LoginModule") {
        ("a JAAS file", "Pass it with --jaas-config instead")
    } else {
        return None;
    })
}
