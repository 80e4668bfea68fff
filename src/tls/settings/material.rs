//! The keys and certificates that one property names or holds, with faults worded for that property.

use std::path::Path;

use crate::config::{HIDDEN, Properties, Property, Secret, SettingsError, file, shown_path};
use crate::tls::keystore::{
    Der, Fault, Format, KeyEntry, MOST_ITERATIONS, Opener, Passwords, PrivateKey, Store,
};

pub(super) struct Material<'a> {
    pub store: Store,
    property: &'a Property,
    /// `None` if the property holds the material itself.
    path: Option<&'a str>,
    store_password_key: &'a str,
    key_password_key: &'a str,
    opener: Opener<'a>,
}

impl<'a> Material<'a> {
    /// The declared type is never read: the content decides.
    pub fn open(
        properties: &'a Properties,
        key: &str,
        property: &'a Property,
        [store_password_key, key_password_key]: [&'a str; 2],
    ) -> Result<Self, SettingsError> {
        let password = |key| properties.get(key).map(Property::value);
        let passwords =
            Passwords { store: password(store_password_key), key: password(key_password_key) };
        let value = property.value();
        let is_path = (key.ends_with(".location") || key.ends_with(".file"))
            && Format::of(value.as_bytes()).is_none();
        let (path, opener) = (is_path.then_some(value), Opener::new(passwords));
        let mut material = Self {
            store: Store::default(),
            property,
            path,
            store_password_key,
            key_password_key,
            opener,
        };
        let store = match path {
            Some(path) => material.opener.open(material.read_file(path)?.expose()),
            None => material.opener.open(value.as_bytes()),
        };
        material.store = store.map_err(|fault| material.explain(fault))?;
        Ok(material)
    }

    pub fn certificates(&self) -> Result<Vec<Der>, SettingsError> {
        if self.store.trusted.is_empty() {
            return Err(self.error("it holds no certificate", "Give the file that holds it"));
        }
        Ok(self.store.trusted.clone())
    }

    pub fn unlock(&self, entry: &KeyEntry) -> Result<PrivateKey, SettingsError> {
        self.opener.unlock(entry).map_err(|fault| self.explain(fault))
    }

    /// The path, or the place of an inline value.
    pub fn source(&self) -> &str {
        self.path.unwrap_or(&self.property.place)
    }

    /// The file, if there is one, and the setting that leads to it.
    pub fn place(&self) -> String {
        let place = &self.property.place;
        self.path.map_or(place.clone(), |path| file::named_in(Path::new(path), place))
    }

    pub fn error(&self, cause: impl Into<String>, fix: impl Into<String>) -> SettingsError {
        SettingsError::key_store(self.place(), cause, fix)
    }

    fn read_file(&self, path: &str) -> Result<Secret<Vec<u8>>, SettingsError> {
        file::read_limited(Path::new(path)).map_err(|cause| {
            let fix = match path.chars().next() {
                _ if shown_path(Path::new(path)) == HIDDEN => {
                    "Give a file's path, and not what the file holds"
                }
                Some('"' | '\'') => "Remove the quotes, which count as part of the path",
                Some('~' | '$') => "Write the path out: no shell expands it here",
                _ if path.starts_with("file:") || path.starts_with("classpath:") => {
                    "Give a plain path, with no file: or classpath: before it"
                }
                _ if path.contains(char::is_whitespace) && !Path::new(path).exists() => {
                    "Give the path alone: all that follows it on the line counts as part of it"
                }
                Some('/') => "Correct the path, or the file's permissions",
                _ => "Give a full path: a relative one starts at the working directory",
            };
            self.error(cause, fix)
        })
    }

    fn explain(&self, fault: Fault) -> SettingsError {
        const EXPORT: &str = "Export it again with keytool or openssl, using their defaults";
        let (store_key, passwords) = (self.store_password_key, self.opener.passwords);
        let key_key = self.key_password_key;
        let is_path_as_text = self.path.is_none() && Path::new(self.property.value()).is_file();
        let (cause, fix): (&str, &str) = match fault {
            Fault::StorePassword if passwords.store.is_none() => {
                ("it is encrypted, and no password is given", &format!("Set {store_key}"))
            }
            Fault::StorePassword => (
                "the store's password is wrong, or the file was altered",
                &format!("Correct {store_key}"),
            ),
            Fault::KeyPassword if passwords.key.is_some() => {
                ("the key's password is wrong", &format!("Correct {key_key}"))
            }
            Fault::KeyPassword if passwords.store.is_some() => {
                ("the store's password does not open the key", &format!("Set {key_key}"))
            }
            Fault::KeyPassword if key_key == store_key => {
                ("the key is encrypted, and no password is given", &format!("Set {key_key}"))
            }
            Fault::KeyPassword => (
                "the key is encrypted, and no password is given",
                &format!("Set {key_key}, or {store_key} for a key store"),
            ),
            Fault::Damaged => ("it is damaged or cut short", "Copy it again"),
            Fault::Unsupported(what) => (&format!("{what} is not supported"), EXPORT),
            Fault::TooManyIterations => (
                &format!("its key derivation is over the limit of {MOST_ITERATIONS} iterations"),
                EXPORT,
            ),
            Fault::Unrecognised(_) if is_path_as_text => (
                "it is a file's path, and this setting takes the PEM text itself",
                "Name files in ssl.ca.location, ssl.key.location and ssl.certificate.location",
            ),
            Fault::Unrecognised(guess) => {
                (guess, "Give the original key store or PEM text, unchanged")
            }
        };
        self.error(cause, fix)
    }
}
