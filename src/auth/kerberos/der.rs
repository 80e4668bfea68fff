//! The few ASN.1 shapes that Kerberos uses. A reader gives `None` for any other shape.

use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::tz::Offset;
use yasna::tags::{TAG_GENERALIZEDTIME, TAG_GENERALSTRING};
use yasna::{ASN1Result, BERReader, DERWriter, Tag};

use crate::config::Secret;
use crate::tls::ber;

const TIME_FORMAT: &str = "%Y%m%d%H%M%SZ";

/// One encoded value. Some hold keys.
pub(super) struct Der(Secret<Vec<u8>>);

impl Der {
    pub fn raw(encoded: Vec<u8>) -> Self {
        Self(Secret::new(encoded))
    }

    pub fn encoded(&self) -> &[u8] {
        self.0.expose()
    }

    pub fn integer(value: impl Into<i64>) -> Self {
        Self::write(|writer| writer.write_i64(value.into()))
    }

    pub fn octets(bytes: &[u8]) -> Self {
        Self::write(|writer| writer.write_bytes(bytes))
    }

    pub fn text(text: &str) -> Self {
        Self::string(TAG_GENERALSTRING, text)
    }

    pub fn time(time: Timestamp) -> Self {
        Self::string(TAG_GENERALIZEDTIME, &time.strftime(TIME_FORMAT).to_string())
    }

    /// Kerberos numbers its flags from the most significant bit.
    pub fn flags(set: &[u32]) -> Self {
        let bits = set.iter().fold(0_u32, |bits, flag| bits | 1 << (31 - flag));
        Self::write(|writer| writer.write_bitvec_bytes(&bits.to_be_bytes(), 32))
    }

    pub fn list(items: impl IntoIterator<Item = Self>) -> Self {
        Self::write(|writer| {
            writer.write_sequence(|writer| {
                items.into_iter().for_each(|item| writer.next().write_der(item.encoded()))
            })
        })
    }

    /// A sequence of numbered fields.
    pub fn record(fields: impl IntoIterator<Item = (u64, Self)>) -> Self {
        Self::list(fields.into_iter().map(|(number, value)| value.tagged(Tag::context(number))))
    }

    pub fn application(self, number: u8) -> Self {
        self.tagged(Tag::application(number.into()))
    }

    pub fn as_integer(&self) -> Option<i64> {
        self.read(|reader| reader.read_i64())
    }

    pub fn as_octets(&self) -> Option<Vec<u8>> {
        self.read(|reader| reader.read_bytes())
    }

    /// What lies within the tag and length, whatever the tag.
    pub fn contents(&self) -> Option<Vec<u8>> {
        self.read(|reader| Ok(reader.read_tagged_der()?.value().to_vec()))
    }

    pub fn as_text(&self) -> Option<String> {
        Some(String::from_utf8_lossy(&self.contents()?).into_owned())
    }

    pub fn as_time(&self) -> Option<Timestamp> {
        Offset::UTC.to_timestamp(DateTime::strptime(TIME_FORMAT, self.contents()?).ok()?).ok()
    }

    pub fn items(&self) -> Option<Vec<Self>> {
        self.read(|reader| reader.collect_sequence_of(|item| item.read_der().map(Self::raw)))
    }

    pub fn field(&self, number: u64) -> Option<Self> {
        self.items()?.iter().find_map(|item| item.untagged(Tag::context(number)))
    }

    pub fn as_application(&self, number: u8) -> Option<Self> {
        self.untagged(Tag::application(number.into()))
    }

    fn string(tag: Tag, text: &str) -> Self {
        Self::write(|writer| {
            writer.write_tagged_implicit(tag, |writer| writer.write_bytes(text.as_bytes()))
        })
    }

    fn tagged(self, tag: Tag) -> Self {
        Self::write(|writer| writer.write_tagged(tag, |writer| writer.write_der(self.encoded())))
    }

    fn untagged(&self, tag: Tag) -> Option<Self> {
        self.read(|reader| reader.read_tagged(tag, |inner| inner.read_der().map(Self::raw)))
    }

    fn write(write: impl FnOnce(DERWriter)) -> Self {
        Self::raw(yasna::construct_der(write))
    }

    fn read<T>(&self, read: impl FnOnce(BERReader) -> ASN1Result<T>) -> Option<T> {
        ber::parse(self.encoded(), read).ok()
    }
}
