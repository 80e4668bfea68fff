//! The layout of each reply that kafka-protocol decodes.
//!
//! That crate allocates for a declared count before it reads the elements, so a few bad bytes can abort the
//! process. Walking the reply first proves that every count and length is backed by bytes, and that
//! the entries fit in memory.

use std::collections::BTreeMap;

use Kind::{Array, Bytes, Fixed, Flag, Structs, Text};

use super::reader::Reader;
use crate::model::{Call, Cause};

pub(super) type Shape = &'static [Field];

#[derive(Clone, Copy)]
pub(super) struct Field {
    kind: Kind,
    versions: (i16, i16),
}

#[derive(Clone, Copy)]
enum Kind {
    Flag,
    Fixed(usize),
    Text,
    Bytes,
    Array(&'static Kind),
    Struct(Shape),
    Structs(Shape),
}

const fn field(kind: Kind) -> Field {
    Field { kind, versions: (0, i16::MAX) }
}

const fn list(shape: Shape) -> Field {
    field(Structs(shape))
}

impl Field {
    const fn since(self, version: i16) -> Self {
        Self { versions: (version, self.versions.1), ..self }
    }

    const fn until(self, version: i16) -> Self {
        Self { versions: (self.versions.0, version), ..self }
    }
}

const BOOL: Field = field(Flag);
const I8: Field = field(Fixed(1));
const I16: Field = field(Fixed(2));
const I32: Field = field(Fixed(4));
const I64: Field = field(Fixed(8));
const UUID: Field = field(Fixed(16));
const STRING: Field = field(Text);
const BYTES: Field = field(Bytes);
const PARTITIONS: Field = field(Array(&Fixed(4)));
const STRINGS: Field = field(Array(&Text));
const THROTTLE: Field = I32;
const ERROR: Field = I16;

pub(super) const SASL_HANDSHAKE: Shape = &[ERROR, STRINGS];

pub(super) const SASL_AUTHENTICATE: Shape = &[ERROR, STRING, BYTES, I64.since(1)];

pub(super) const FIND_COORDINATOR: Shape = &[
    THROTTLE.since(1),
    ERROR.until(3),
    STRING.since(1).until(3),
    I32.until(3),
    STRING.until(3),
    I32.until(3),
    list(&[STRING, I32, STRING, I32, ERROR, STRING]).since(4),
];

pub(super) const LIST_GROUPS: Shape = {
    const GROUP: Shape = &[STRING, STRING, STRING.since(4), STRING.since(5)];
    &[THROTTLE.since(1), ERROR, list(GROUP)]
};

pub(super) const DESCRIBE_GROUPS: Shape = {
    const MEMBER: Shape = &[STRING, STRING.since(4), STRING, STRING, BYTES, BYTES];
    const GROUP: Shape =
        &[ERROR, STRING.since(6), STRING, STRING, STRING, STRING, list(MEMBER), I32.since(3)];
    &[THROTTLE.since(1), list(GROUP)]
};

const ASSIGNMENT: Field = field(Kind::Struct(&[list(&[UUID, STRING, PARTITIONS])]));

pub(super) const CONSUMER_GROUP_DESCRIBE: Shape = {
    const MEMBER: Shape = &[
        STRING,
        STRING,
        STRING,
        I32,
        STRING,
        STRING,
        STRINGS,
        STRING,
        ASSIGNMENT,
        ASSIGNMENT,
        I8.since(1),
    ];
    &[THROTTLE, list(&[ERROR, STRING, STRING, STRING, I32, I32, STRING, list(MEMBER), I32])]
};

pub(super) const SHARE_GROUP_DESCRIBE: Shape = {
    const MEMBER: Shape = &[STRING, STRING, I32, STRING, STRING, STRINGS, ASSIGNMENT];
    &[THROTTLE, list(&[ERROR, STRING, STRING, STRING, I32, I32, STRING, list(MEMBER), I32])]
};

pub(super) const DESCRIBE_CONFIGS: Shape = {
    const SYNONYM: Shape = &[STRING, STRING, I8];
    const CONFIG: Shape =
        &[STRING, STRING, BOOL, I8, BOOL, list(SYNONYM), I8.since(3), STRING.since(3)];
    &[THROTTLE, list(&[ERROR, STRING, I8, STRING, list(CONFIG)])]
};

pub(super) fn check(shape: Shape, call: Call, body: &[u8]) -> Result<(), Cause> {
    let mut reader = Reader::new(body, call.is_flexible());
    skip(Kind::Struct(shape), call.version, &mut reader)?;
    reader.finish()
}

fn kinds(shape: Shape, version: i16) -> impl Iterator<Item = Kind> {
    shape
        .iter()
        .filter(move |field| (field.versions.0..=field.versions.1).contains(&version))
        .map(|field| field.kind)
}

fn skip(kind: Kind, version: i16, reader: &mut Reader<'_>) -> Result<(), Cause> {
    match kind {
        Flag => reader.take(1).map(drop),
        Fixed(size) => reader.take(size).map(drop),
        Text => reader.raw_string().map(drop),
        Bytes => reader.bytes().map(drop),
        Array(&element @ Fixed(_)) => {
            reader.check_partition_count()?;
            skip_list(element, version, reader)
        }
        Array(&element) => skip_list(element, version, reader),
        Structs(shape) => skip_list(Kind::Struct(shape), version, reader),
        Kind::Struct(shape) => reader.structure(|reader| {
            kinds(shape, version).try_for_each(|kind| skip(kind, version, reader))
        }),
    }
}

fn skip_list(element: Kind, version: i16, reader: &mut Reader<'_>) -> Result<(), Cause> {
    let count = reader.or_null(Reader::count)?;
    reader.reserve(count, decoded_size(element, version))?;
    (0..count).try_for_each(|_| skip(element, version, reader))
}

/// About what the crate's type takes, without the entries of its lists.
fn decoded_size(kind: Kind, version: i16) -> usize {
    match kind {
        Flag => 1,
        Fixed(size) => size,
        Text | Bytes => size_of::<bytes::Bytes>(),
        Array(_) | Structs(_) => size_of::<Vec<u8>>(),
        Kind::Struct(shape) => {
            let tagged_fields = size_of::<BTreeMap<i32, bytes::Bytes>>();
            kinds(shape, version).map(|kind| decoded_size(kind, version)).sum::<usize>()
                + tagged_fields
        }
    }
}

/// A well-formed reply whose counts and values come from `noise`.
#[cfg(test)]
pub(super) fn sample(shape: Shape, call: Call, noise: &mut dyn Iterator<Item = u8>) -> Vec<u8> {
    fn write(kind: Kind, call: Call, noise: &mut dyn Iterator<Item = u8>, out: &mut Vec<u8>) {
        let small = noise.next().unwrap() % 3;
        let mut length = |classic_width: usize| {
            if call.is_flexible() {
                out.push(small + 1);
            } else {
                out.extend(&u32::from(small).to_be_bytes()[4 - classic_width..]);
            }
            usize::from(small)
        };
        match kind {
            Flag => out.push(small % 2),
            Fixed(size) => out.extend(noise.take(size)),
            Text | Bytes => {
                let length = length(if matches!(kind, Text) { 2 } else { 4 });
                out.extend(noise.take(length).map(|byte| byte % 128));
            }
            Array(&element) => (0..length(4)).for_each(|_| write(element, call, noise, out)),
            Structs(shape) => {
                (0..length(4)).for_each(|_| write(Kind::Struct(shape), call, noise, out))
            }
            Kind::Struct(shape) => {
                kinds(shape, call.version).for_each(|kind| write(kind, call, noise, out));
                if call.is_flexible() {
                    out.extend(if small == 0 { [1, 9, 1, 42].as_slice() } else { &[0] });
                }
            }
        }
    }
    let mut out = Vec::new();
    write(Kind::Struct(shape), call, noise, &mut out);
    out
}
