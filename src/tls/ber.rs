//! A guard around yasna's reader.
//!
//! Where yasna 0.6 skips a value, it adds its length to a position unchecked. A length near 2^64 then takes it
//! backwards, into a panic or an endless loop.

use yasna::{ASN1Error, ASN1ErrorKind, ASN1Result, BERMode, BERReader};

pub(crate) fn parse<'a, T>(
    bytes: &'a [u8],
    read: impl FnOnce(BERReader<'a, '_>) -> ASN1Result<T>,
) -> ASN1Result<T> {
    parse_as(BERMode::Ber, bytes, read)
}

pub(super) fn parse_as<'a, T>(
    mode: BERMode,
    bytes: &'a [u8],
    read: impl FnOnce(BERReader<'a, '_>) -> ASN1Result<T>,
) -> ASN1Result<T> {
    // Every place is tried, whatever the structure. Ciphertext matches by chance once in 2^40 bytes.
    if (0..bytes.len()).filter_map(|at| bytes.get(at..)).any(starts_with_huge_length) {
        return Err(ASN1Error::new(ASN1ErrorKind::IntegerOverflow));
    }
    yasna::parse_ber_general(bytes, mode, read)
}

/// A length in eight or more bytes that is within 2^32 of 2^64.
fn starts_with_huge_length(bytes: &[u8]) -> bool {
    let [width @ 0x88..=0xfe, digits @ ..] = bytes else { return false };
    digits.split_at_checked(usize::from(width - 0x88)).is_some_and(|(padding, digits)| {
        digits.starts_with(&[0xff; 4]) && padding.iter().all(|&digit| digit == 0)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_length_that_wraps_around_is_an_error() {
        let back_ten = (-10_i64).to_be_bytes();
        let endless = [&[0x30, 0x80, 0x04, 0x88], &back_ten[..]].concat();
        let padded = [&[0x5e, 0x8a, 0, 0], &back_ten[..]].concat();
        for bytes in [endless, padded] {
            assert!(parse(&bytes, |value| value.read_tagged_der()).is_err());
        }
    }

    #[test]
    fn runs_of_ones_within_a_value_are_no_length() {
        let prime = [[0xff; 8], [0xfe, 0xff, 0xff, 0xff, 0xff, 0, 0, 0]].concat();
        let bytes = [&[0x04, 16], &prime[..]].concat();
        assert_eq!(parse(&bytes, |value| value.read_bytes()), Ok(prime));
    }
}
