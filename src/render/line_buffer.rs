//! Lines of comma-separated cells, built in place. Most cells are too short to be worth a call to copy them.

use std::io::{self, Write};

#[derive(Default)]
pub(super) struct LineBuffer {
    /// Past `length` it is room for what comes next.
    bytes: Vec<u8>,
    length: usize,
}

/// Room for 255 bytes of cells.
pub(super) struct ShortCells<'a> {
    bytes: &'a mut [u8; 256],
    /// As a byte it cannot be out of bounds, which spares the checks.
    length: u8,
}

impl LineBuffer {
    pub fn len(&self) -> usize {
        self.length
    }

    #[inline(always)]
    pub fn push(&mut self, text: &str) {
        self.room(text.len()).copy_from_slice(text.as_bytes());
        self.length += text.len();
    }

    pub fn cell(&mut self, text: &str) {
        self.push(",");
        self.push(text);
    }

    #[inline(always)]
    pub fn short_cells(&mut self, fill: impl FnOnce(&mut ShortCells<'_>)) {
        let Some(bytes) = self.room(256).first_chunk_mut() else { return };
        let mut cells = ShortCells { bytes, length: 0 };
        fill(&mut cells);
        self.length += usize::from(cells.length);
    }

    pub fn move_to(&mut self, out: &mut dyn Write) -> io::Result<()> {
        out.write_all(self.bytes.get(..std::mem::take(&mut self.length)).unwrap_or_default())
    }

    #[inline(always)]
    fn room(&mut self, size: usize) -> &mut [u8] {
        let end = self.length + size;
        if self.bytes.len() < end {
            self.bytes.resize(end, 0);
        }
        self.bytes.get_mut(self.length..end).unwrap_or_default()
    }
}

impl ShortCells<'_> {
    #[inline(always)]
    pub fn word(&mut self, word: &'static str) {
        self.push(b',');
        word.bytes().for_each(|byte| self.push(byte));
    }

    #[inline(always)]
    pub fn signed(&mut self, value: Option<i64>) {
        self.push(b',');
        let Some(value) = value else { return };
        if value < 0 {
            self.push(b'-');
        }
        self.digits(value.unsigned_abs());
    }

    #[inline(always)]
    pub fn unsigned(&mut self, value: Option<u64>) {
        self.push(b',');
        value.into_iter().for_each(|value| self.digits(value));
    }

    #[inline(always)]
    fn digits(&mut self, mut value: u64) {
        let mut first = self.length;
        loop {
            self.push(b'0' + (value % 10) as u8);
            value /= 10;
            if value == 0 {
                break;
            }
        }
        let mut last = self.length - 1;
        while first < last {
            self.bytes.swap(first.into(), last.into());
            (first, last) = (first + 1, last - 1);
        }
    }

    #[inline(always)]
    fn push(&mut self, byte: u8) {
        if let Some(place) = self.bytes.get_mut(usize::from(self.length)) {
            *place = byte;
        }
        self.length += 1;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_of_every_length_are_written_as_rust_writes_them() {
        let powers = (0..20).map(|power| 10u64.pow(power));
        let mut lines = LineBuffer::default();
        for value in powers.flat_map(|it| [it - 1, it, it + it / 7]).chain([1 << 63, u64::MAX]) {
            let signed = value.cast_signed().wrapping_neg();
            lines.push("name");
            lines.short_cells(|cells| {
                cells.unsigned(Some(value));
                cells.unsigned(None);
                cells.signed(Some(signed));
                cells.word("ok");
            });
            lines.cell("host");
            let mut out = Vec::new();
            lines.move_to(&mut out).unwrap();
            assert_eq!(String::from_utf8(out).unwrap(), format!("name,{value},,{signed},ok,host"));
        }
    }
}
