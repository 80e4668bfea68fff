//! Distinguished names as Java's `X500Principal.getName()` writes them, and so as Kafka's ACLs need them.

use x509_cert::attr::AttributeTypeAndValue;
use x509_cert::der::oid::db::rfc4519::{C, CN, DC, L, O, OU, ST, STREET, UID};
use x509_cert::der::{Any, Decode, Encode, Tag, Tagged};
use x509_cert::name::Name;
use x509_cert::spki::ObjectIdentifier;

use crate::model::hex;

/// RFC 2253 has keywords for these alone.
const KEYWORDS: [(ObjectIdentifier, &str); 9] = [
    (CN, "CN"),
    (L, "L"),
    (ST, "ST"),
    (O, "O"),
    (OU, "OU"),
    (C, "C"),
    (STREET, "STREET"),
    (DC, "DC"),
    (UID, "UID"),
];

pub(crate) fn distinguished_name(der: &[u8]) -> Option<String> {
    Name::from_der(der).ok().map(|name| as_in_java(&name))
}

pub(super) fn as_in_java(name: &Name) -> String {
    let parts = name.0.iter().rev().map(|part| {
        let attributes: Vec<String> = part.0.iter().map(attribute).collect();
        attributes.join("+")
    });
    parts.collect::<Vec<_>>().join(",")
}

pub(super) fn common_name(name: &Name) -> Option<String> {
    let mut attributes = name.0.iter().rev().flat_map(|part| part.0.iter());
    text(&attributes.find(|attribute| attribute.oid == CN)?.value)
}

fn attribute(AttributeTypeAndValue { oid, value }: &AttributeTypeAndValue) -> String {
    let keyword = KEYWORDS.iter().find(|(known, _)| known == oid).map(|&(_, keyword)| keyword);
    if let Some((keyword, text)) = keyword.zip(text(value)) {
        return format!("{keyword}={}", escape(&text));
    }
    let digits = hex(&value.to_der().unwrap_or_default(), "");
    format!("{}=#{digits}", keyword.map_or_else(|| oid.to_string(), str::to_owned))
}

fn text(value: &Any) -> Option<String> {
    let bytes = value.value();
    match value.tag() {
        Tag::Utf8String | Tag::PrintableString | Tag::Ia5String => {
            Some(String::from_utf8_lossy(bytes).into_owned())
        }
        Tag::TeletexString => Some(bytes.iter().copied().map(char::from).collect()),
        Tag::BmpString => {
            let units = bytes.as_chunks().0.iter().copied().map(u16::from_be_bytes);
            Some(String::from_utf16_lossy(&units.collect::<Vec<_>>()))
        }
        _ => None,
    }
}

fn escape(text: &str) -> String {
    const BLANKS: [char; 2] = [' ', '\r'];
    let start = text.len() - text.trim_start_matches(BLANKS).len();
    let inner = start..text.trim_end_matches(BLANKS).len();
    let mut escaped = String::new();
    for (at, c) in text.char_indices() {
        match c {
            '\0' => escaped.push_str("\\00"),
            _ if ",=+<>#;\"\\".contains(c) || !inner.contains(&at) => escaped.extend(['\\', c]),
            _ => escaped.push(c),
        }
    }
    escaped
}
