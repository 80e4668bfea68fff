//! A Kerberos name, and a key.

use std::fmt;

use crate::config::fields::{Fields, Width};
use crate::config::{Secret, shown_name};

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Principal {
    pub components: Vec<String>,
    pub realm: String,
}

impl Principal {
    /// Reads `user`, `service/host` or either with `@REALM`. `None` if there is no realm at all.
    pub fn parse(text: &str, default_realm: Option<&str>) -> Option<Self> {
        let with_realm = text.rsplit_once('@').filter(|(name, _)| !name.ends_with('\\'));
        let (name, realm) = with_realm.or_else(|| Some((text, default_realm?)))?;
        let components = name.split('/').map(|part| part.replace(r"\@", "@")).collect();
        Some(Self { components, realm: realm.into() })
    }

    /// From a keytab or ticket cache, which differ in the `width` of their counts.
    pub fn read(fields: &mut Fields, width: Width) -> Option<Self> {
        let count = fields.number(width)?;
        let mut text = || Some(String::from_utf8_lossy(fields.bytes(width)?).into_owned());
        let realm = text()?;
        Some(Self { realm, components: (0..count).map(|_| text()).collect::<Option<_>>()? })
    }

    /// Hides what may be a secret. For a principal from the settings that no keytab or ticket has confirmed.
    pub fn shown(&self) -> String {
        shown_name(&self.to_string())
    }

    /// The service of `issuer` that gives out tickets for `realm`.
    pub fn ticket_granting(realm: &str, issuer: &str) -> Self {
        Self { components: vec!["krbtgt".into(), realm.into()], realm: issuer.into() }
    }

    /// The realm that this gives out tickets for, if it is a ticket-granting service.
    pub fn granted_realm(&self) -> Option<&str> {
        match self.components.as_slice() {
            [service, realm] if service == "krbtgt" => Some(realm),
            _ => None,
        }
    }
}

impl fmt::Display for Principal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}@{}", self.components.join("/"), self.realm)
    }
}

#[derive(Clone, Debug)]
pub(crate) struct KerberosKey {
    pub encryption_type: i64,
    pub bytes: Secret<Vec<u8>>,
}

impl KerberosKey {
    pub fn read(fields: &mut Fields, width: Width) -> Option<Self> {
        let encryption_type = fields.number(Width::Short)?.into();
        Some(Self { encryption_type, bytes: Secret::new(fields.bytes(width)?.to_vec()) })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_escaped_at_sign_starts_no_realm() {
        for (text, realm) in [(r"ann\@example.com", "DEFAULT"), (r"ann\@example.com@R", "R")] {
            let expected =
                Principal { components: vec!["ann@example.com".into()], realm: realm.into() };
            assert_eq!(Principal::parse(text, Some("DEFAULT")), Some(expected));
        }
    }
}
