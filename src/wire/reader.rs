//! Kafka's primitive types, read with every length checked against the bytes that are there.

use crate::model::Cause;

/// Decoded, a reply's lists may take this much, and [`MEMORY_PER_BYTE`] more for each of its bytes. Real entries hold
/// names and stay within that; a reply padded with empty ones would take ten to thirty times its size.
const MEMORY_AT_ANY_SIZE: usize = 16 << 20;
const MEMORY_PER_BYTE: usize = 3;
/// It is librdkafka's. Each partition becomes a row, many times its size in the reply.
pub(super) const PARTITION_LIMIT: (usize, &str) = (100_000, "partitions of one topic");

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

    pub fn remaining(&self) -> usize {
        self.rest.len()
    }

    /// Leftover bytes mean that the layout is not the one we read it by.
    pub fn finish(&self) -> Result<(), Cause> {
        match self.remaining() {
            0 => Ok(()),
            extra => Err(Cause::malformed(format!("{extra} bytes follow its last field"))),
        }
    }

    pub fn take(&mut self, length: usize) -> Result<&'a [u8], Cause> {
        let (taken, rest) =
            self.rest.split_at_checked(length).ok_or_else(|| self.overrun("a length", length))?;
        self.rest = rest;
        Ok(taken)
    }

    pub fn fixed<const N: usize>(&mut self) -> Result<[u8; N], Cause> {
        let (taken, rest) = self
            .rest
            .split_first_chunk()
            .ok_or_else(|| Cause::malformed("it ends within a field"))?;
        self.rest = rest;
        Ok(*taken)
    }

    pub fn i16(&mut self) -> Result<i16, Cause> {
        self.fixed().map(i16::from_be_bytes)
    }

    pub fn i32(&mut self) -> Result<i32, Cause> {
        self.fixed().map(i32::from_be_bytes)
    }

    pub fn i64(&mut self) -> Result<i64, Cause> {
        self.fixed().map(i64::from_be_bytes)
    }

    fn varint(&mut self) -> Result<usize, Cause> {
        let value = u32::try_from(self.varint_within(35)?).map(|value| value as usize);
        value.map_err(|_| Cause::malformed("a length of more than 32 bits"))
    }

    fn varint_within(&mut self, bits: u32) -> Result<u64, Cause> {
        let (mut value, mut shift) = (0, 0);
        while shift < bits {
            let [byte] = self.fixed()?;
            value |= u64::from(byte & 0x7f) << shift;
            if byte < 0x80 {
                return Ok(value);
            }
            shift += 7;
        }
        Err(Cause::malformed("a number is too long"))
    }

    /// A signed number within a record.
    pub fn zigzag(&mut self) -> Result<i64, Cause> {
        let value = self.varint_within(64)?;
        Ok((value >> 1).cast_signed() ^ -(value & 1).cast_signed())
    }

    /// A record, or its key or value. A negative length is null.
    pub fn varint_bytes(&mut self) -> Result<Option<&'a [u8]>, Cause> {
        usize::try_from(self.zigzag()?).ok().map(|length| self.take(length)).transpose()
    }

    /// `None` is Kafka's null.
    fn length(
        &mut self,
        classic: fn(&mut Self) -> Result<i32, Cause>,
    ) -> Result<Option<usize>, Cause> {
        if self.flexible {
            return Ok(self.varint()?.checked_sub(1));
        }
        match classic(self)? {
            -1 => Ok(None),
            length => usize::try_from(length)
                .map(Some)
                .map_err(|_| Cause::malformed(format!("a length of {length}"))),
        }
    }

    /// The bytes of a string. Null reads as empty, as it does for `string` and `bytes`.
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
    pub fn count(&mut self) -> Result<usize, Cause> {
        match self.length(Self::i32)? {
            Some(count) if count > self.remaining() => Err(self.overrun("a count", count)),
            Some(count) => Ok(count),
            // Taken for empty, it would pass for a group with no commits or a topic with no partitions.
            None => Err(Cause::malformed("a list is null")),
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

    pub fn skip_tagged_fields(&mut self) -> Result<(), Cause> {
        self.tagged_fields(|reader, _, size| reader.take(size).map(drop))
    }

    /// `value` is given each field's tag and size, and reads it.
    pub fn tagged_fields(
        &mut self,
        mut value: impl FnMut(&mut Self, usize, usize) -> Result<(), Cause>,
    ) -> Result<(), Cause> {
        for _ in 0..if self.flexible { self.varint()? } else { 0 } {
            let (tag, size) = (self.varint()?, self.varint()?);
            value(self, tag, size)?;
        }
        Ok(())
    }

    fn overrun(&self, what: &str, declared: usize) -> Cause {
        Cause::malformed(format!("{what} of {declared} where {} bytes remain", self.remaining()))
    }
}
