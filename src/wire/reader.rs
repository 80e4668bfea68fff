//! Kafka's primitive types, read with every length checked against the bytes that are there.
//!
//! A build for size inlines little, so what is read for each partition asks for it.

use crate::model::Cause;

const ELEMENTS_RESERVED: usize = 64;

pub(super) struct Reader<'a> {
    rest: &'a [u8],
    flexible: bool,
}

impl<'a> Reader<'a> {
    pub fn new(bytes: &'a [u8], flexible: bool) -> Self {
        Self { rest: bytes, flexible }
    }

    pub fn remaining(&self) -> usize {
        self.rest.len()
    }

    /// Leftover bytes mean that the layout is not the one we read it by.
    pub fn finish(self) -> Result<(), Cause> {
        match self.remaining() {
            0 => Ok(()),
            extra => Err(Cause::malformed(format!("{extra} bytes follow its last field"))),
        }
    }

    #[inline(always)]
    pub fn take(&mut self, length: usize) -> Result<&'a [u8], Cause> {
        let (taken, rest) =
            self.rest.split_at_checked(length).ok_or_else(|| self.overrun("a length", length))?;
        self.rest = rest;
        Ok(taken)
    }

    #[inline(always)]
    pub fn fixed<const N: usize>(&mut self) -> Result<[u8; N], Cause> {
        let (taken, rest) = self.rest.split_first_chunk().ok_or_else(Self::cut_field)?;
        self.rest = rest;
        Ok(*taken)
    }

    #[inline(always)]
    pub fn i16(&mut self) -> Result<i16, Cause> {
        self.fixed().map(i16::from_be_bytes)
    }

    #[inline(always)]
    pub fn i32(&mut self) -> Result<i32, Cause> {
        self.fixed().map(i32::from_be_bytes)
    }

    #[inline(always)]
    pub fn i64(&mut self) -> Result<i64, Cause> {
        self.fixed().map(i64::from_be_bytes)
    }

    #[inline(always)]
    fn varint(&mut self) -> Result<usize, Cause> {
        if let Some((&byte @ ..0x80, rest)) = self.rest.split_first() {
            self.rest = rest;
            return Ok(byte.into());
        }
        self.wide_varint()
    }

    fn wide_varint(&mut self) -> Result<usize, Cause> {
        let mut value = 0u64;
        for shift in [0, 7, 14, 21, 28] {
            let [byte] = self.fixed()?;
            value |= u64::from(byte & 0x7f) << shift;
            if byte < 0x80 {
                return u32::try_from(value)
                    .map(|value| value as usize)
                    .map_err(|_| Self::long_varint());
            }
        }
        Err(Self::long_varint())
    }

    /// A signed number within a record.
    pub fn zigzag(&mut self) -> Result<i64, Cause> {
        let mut value = 0u64;
        for shift in (0..64).step_by(7) {
            let [byte] = self.fixed()?;
            value |= u64::from(byte & 0x7f) << shift;
            if byte < 0x80 {
                return Ok((value >> 1).cast_signed() ^ -(value & 1).cast_signed());
            }
        }
        Err(Cause::malformed("a number of more than 64 bits"))
    }

    /// A record, or its key or value. A negative length is null.
    pub fn varint_bytes(&mut self) -> Result<Option<&'a [u8]>, Cause> {
        usize::try_from(self.zigzag()?).ok().map(|length| self.take(length)).transpose()
    }

    /// `None` is Kafka's null.
    #[inline(always)]
    fn length(
        &mut self,
        classic: fn(&mut Self) -> Result<i32, Cause>,
    ) -> Result<Option<usize>, Cause> {
        if self.flexible {
            return Ok(self.varint()?.checked_sub(1));
        }
        match classic(self)? {
            -1 => Ok(None),
            length => usize::try_from(length).map(Some).map_err(|_| Self::negative(length)),
        }
    }

    /// The bytes of a string. Null reads as empty, as it does for `string` and `bytes`.
    #[inline(always)]
    pub fn raw_string(&mut self) -> Result<&'a [u8], Cause> {
        let length = self.length(|reader| reader.i16().map(i32::from))?;
        self.take(length.unwrap_or(0))
    }

    pub fn string(&mut self) -> Result<&'a str, Cause> {
        str::from_utf8(self.raw_string()?).map_err(|_| Cause::malformed("a string is not UTF-8"))
    }

    /// A topic's name, which is never null or empty.
    pub fn topic_name(&mut self) -> Result<&'a str, Cause> {
        Some(self.string()?)
            .filter(|name| !name.is_empty())
            .ok_or_else(|| Cause::malformed("a topic with no name"))
    }

    pub fn bytes(&mut self) -> Result<&'a [u8], Cause> {
        let length = self.length(Self::i32)?;
        self.take(length.unwrap_or(0))
    }

    /// The number of elements in an array, each of which takes at least a byte.
    #[inline(always)]
    pub fn count(&mut self) -> Result<usize, Cause> {
        match self.length(Self::i32)? {
            Some(count) if count > self.remaining() => Err(self.overrun("a count", count)),
            Some(count) => Ok(count),
            // Taken for empty, it would pass for a group with no commits or a topic with no partitions.
            None => Err(Self::null_array()),
        }
    }

    /// An array that may be null, which then reads as empty.
    pub fn or_null<T: Default>(
        &mut self,
        array: impl FnOnce(&mut Self) -> Result<T, Cause>,
    ) -> Result<T, Cause> {
        let mut ahead = Self { ..*self };
        if ahead.length(Self::i32)?.is_some() {
            return array(self);
        }
        *self = ahead;
        Ok(T::default())
    }

    pub fn array<T>(
        &mut self,
        mut element: impl FnMut(&mut Self) -> Result<T, Cause>,
    ) -> Result<Vec<T>, Cause> {
        // Beyond a small start, memory follows the elements that are really there.
        let count = self.count()?;
        let mut elements = Vec::with_capacity(count.min(ELEMENTS_RESERVED));
        for _ in 0..count {
            elements.push(element(self)?);
        }
        Ok(elements)
    }

    /// An array of structures, each ended by its tagged fields.
    pub fn structs<T>(
        &mut self,
        mut fields: impl FnMut(&mut Self) -> Result<T, Cause>,
    ) -> Result<Vec<T>, Cause> {
        self.array(|reader| reader.structure(&mut fields))
    }

    pub fn structure<T>(
        &mut self,
        fields: impl FnOnce(&mut Self) -> Result<T, Cause>,
    ) -> Result<T, Cause> {
        let value = fields(self)?;
        self.skip_tagged_fields()?;
        Ok(value)
    }

    pub fn nullable<T>(
        &mut self,
        fields: impl FnOnce(&mut Self) -> Result<T, Cause>,
    ) -> Result<Option<T>, Cause> {
        if i8::from_be_bytes(self.fixed()?) < 0 {
            Ok(None)
        } else {
            self.structure(fields).map(Some)
        }
    }

    #[inline(always)]
    pub fn skip_tagged_fields(&mut self) -> Result<(), Cause> {
        match if self.flexible { self.varint()? } else { 0 } {
            0 => Ok(()),
            count => self.skip_fields(count),
        }
    }

    fn skip_fields(&mut self, count: usize) -> Result<(), Cause> {
        for _ in 0..count {
            let (_tag, size) = (self.varint()?, self.varint()?);
            self.take(size)?;
        }
        Ok(())
    }

    #[cold]
    fn cut_field() -> Cause {
        Cause::malformed("it ends within a field")
    }

    #[cold]
    fn null_array() -> Cause {
        Cause::malformed("a list is null")
    }

    #[cold]
    fn negative(length: i32) -> Cause {
        Cause::malformed(format!("a length of {length}"))
    }

    #[cold]
    fn overrun(&self, what: &str, declared: usize) -> Cause {
        Cause::malformed(format!("{what} of {declared} where {} bytes remain", self.remaining()))
    }

    fn long_varint() -> Cause {
        Cause::malformed("a length of more than 32 bits")
    }
}
