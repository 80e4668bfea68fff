//! Kafka's primitive types, for the few requests that are written by hand.

pub(super) struct Writer<'a> {
    out: &'a mut Vec<u8>,
    flexible: bool,
}

impl<'a> Writer<'a> {
    pub fn new(out: &'a mut Vec<u8>, flexible: bool) -> Self {
        Self { out, flexible }
    }

    #[inline(always)]
    pub fn fixed<const N: usize>(&mut self, bytes: [u8; N]) {
        self.out.extend(bytes);
    }

    /// The number of elements in an array. `None` is Kafka's null.
    pub fn count(&mut self, count: impl Into<Option<usize>>) -> Result<(), String> {
        let count: i32 = narrowed(count.into(), "a list")?;
        if self.flexible {
            self.compact(count)
        } else {
            self.fixed(count.to_be_bytes())
        }
        Ok(())
    }

    /// `None` is Kafka's null.
    pub fn string<'t>(&mut self, text: impl Into<Option<&'t str>>) -> Result<(), String> {
        let text = text.into();
        let length: i16 = narrowed(text.map(str::len), "a name")?;
        if self.flexible {
            self.compact(length.into())
        } else {
            self.fixed(length.to_be_bytes())
        }
        self.out.extend_from_slice(text.unwrap_or_default().as_bytes());
        Ok(())
    }

    /// Says that it has no tagged fields.
    #[inline(always)]
    pub fn end_structure(&mut self) {
        if self.flexible {
            self.out.push(0);
        }
    }

    fn compact(&mut self, length: i32) {
        let mut value = length.cast_unsigned().wrapping_add(1);
        loop {
            let [low, ..] = (value & 0x7f).to_le_bytes();
            value >>= 7;
            if value == 0 {
                return self.out.push(low);
            }
            self.out.push(low | 0x80);
        }
    }
}

fn narrowed<T: TryFrom<usize> + From<i8>>(length: Option<usize>, what: &str) -> Result<T, String> {
    length.map_or(Ok(T::from(-1)), |it| it.try_into().map_err(|_| format!("{what} is too long")))
}
