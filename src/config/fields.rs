//! The big-endian fields of Java's key stores, keytabs and ticket caches. `None` means that the file ends too soon.

/// What is still to be read.
pub(crate) struct Fields<'a>(pub &'a [u8]);

/// How many bytes a number or a length takes.
#[derive(Clone, Copy)]
pub(crate) enum Width {
    Short = 2,
    Long = 4,
}

impl<'a> Fields<'a> {
    pub fn take(&mut self, length: usize) -> Option<&'a [u8]> {
        self.0.split_off(..length)
    }

    pub fn number(&mut self, width: Width) -> Option<u32> {
        let bytes = self.take(width as usize)?;
        Some(bytes.iter().fold(0, |number, &byte| number << 8 | u32::from(byte)))
    }

    /// A length, and that many bytes.
    pub fn bytes(&mut self, width: Width) -> Option<&'a [u8]> {
        let length = self.number(width)?;
        self.take(length.try_into().ok()?)
    }
}
