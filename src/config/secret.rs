//! A value that cannot be printed by accident.

use std::fmt;

use zeroize::{Zeroize, Zeroizing};

/// Has no `Display`, shows nothing in `Debug`, and is wiped when dropped.
#[derive(Clone, PartialEq, Eq)]
pub(crate) struct Secret<T: Zeroize = String>(Zeroizing<T>);

impl<T: Zeroize> Secret<T> {
    pub fn new(value: T) -> Self {
        Self(Zeroizing::new(value))
    }

    pub fn expose(&self) -> &T {
        &self.0
    }
}

impl Secret {
    pub fn append(&mut self, separator: &str, more: &Self) {
        self.0.extend([separator, more.expose()]);
    }
}

impl<T: Zeroize> fmt::Debug for Secret<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("<secret>")
    }
}
