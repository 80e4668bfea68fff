//! Kafka's primitive types, read with every length checked against the bytes that are there.
//!
//! A build for size inlines little, so what is read for each partition asks for it.

use crate::model::Cause;

/// Decoded, a reply's lists may take this much, and [`MEMORY_PER_BYTE`] more for each of its bytes. Real entries hold
/// names and stay within that; a reply padded with empty ones would take ten to thirty times its size.
const MEMORY_AT_ANY_SIZE: usize = 16 << 20;
const MEMORY_PER_BYTE: usize = 3;
/// In one topic. It is librdkafka's limit.
const MOST_PARTITIONS: usize = 100_000;

pub(super) struct Reader<'a> {
    rest: &'a [u8],
    flexible: bool,
    memory_left: usize,
}

impl<'a> Reader<'a> {
    pub fn new(bytes: &'a [u8], flexible: bool) -> Self {
        let memory_left =
            bytes.len().saturating_mul(MEMORY_PER_BYTE).saturating_add(MEMORY_AT_ANY_SIZE);
        Self { rest: bytes, flexible, memory_left }
    }

    /// Counts a list of `count` entries of `size` bytes against the memory that this reply may take.
    pub fn reserve(&mut self, count: usize, size: usize) -> Result<(), Cause> {
        let left = self.memory_left.checked_sub(count.saturating_mul(size));
        self.memory_left = left.ok_or_else(|| {
            Cause::malformed(
                "it is padded with empty entries, which would take too much memory to decode",
            )
        })?;
        Ok(())
    }

    /// Refuses the list that comes next if it has more than `most` entries. It reads nothing.
    pub fn at_most(&self, most: usize, entries: &str) -> Result<(), Cause> {
        match (Self { ..*self }).or_null(Self::count)? {
            count if count > most => Err(Cause::malformed(format!(
                "it lists {count} {entries}, over the limit of {most}"
            ))),
            _ => Ok(()),
        }
    }

    /// For a list of one topic's partitions. Each becomes a row, many times its size in the reply.
    pub fn check_partition_count(&self) -> Result<(), Cause> {
        self.at_most(MOST_PARTITIONS, "partitions of one topic")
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
        let count = self.count()?;
        self.reserve(count, size_of::<T>())?;
        let mut elements = Vec::with_capacity(count);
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
