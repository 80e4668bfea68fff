//! A walk through a reply, before kafka-protocol decodes it.
//!
//! That crate reserves memory for a list as soon as it has read the count, and checks the count only against the
//! bytes that remain. A reply padded with empty entries then takes up to 300 times its size. The walk knows the size
//! of each entry, so it can refuse such a reply first. It also refuses trailing bytes, which the crate ignores.

use std::collections::BTreeMap;

use super::reader::Reader;
use super::shape::{Field, Kind, Shape};
use crate::model::Cause;

/// The crate keeps a structure's unknown tagged fields in a B-tree. This is about the size of its first node.
const TAGGED_FIELD_SIZE: usize = 400;

pub(super) fn check(shape: Shape, version: i16, mut reader: Reader<'_>) -> Result<(), Cause> {
    skip(Kind::Struct(shape), version, &mut reader)?;
    reader.finish()
}

fn fields(shape: Shape, version: i16) -> impl Iterator<Item = &'static Field> {
    shape.iter().filter(move |field| field.is_in(version))
}

fn skip(kind: Kind, version: i16, reader: &mut Reader<'_>) -> Result<(), Cause> {
    match kind {
        Kind::Flag => reader.take(1).map(drop),
        Kind::Fixed(size) => reader.take(size).map(drop),
        Kind::Text => reader.raw_string().map(drop),
        Kind::Bytes => reader.bytes().map(drop),
        Kind::Array(&element) => skip_list(element, version, reader),
        Kind::Structs(shape) => skip_list(Kind::Struct(shape), version, reader),
        Kind::Struct(shape) => skip_struct(shape, version, reader),
        Kind::Optional(shape) => match reader.fixed()? {
            [1] => skip_struct(shape, version, reader),
            [0xff] => Ok(()),
            _ => Err(Cause::malformed("a structure is neither present nor null")),
        },
        Kind::Tagged(..) => Ok(()),
    }
}

fn skip_list(element: Kind, version: i16, reader: &mut Reader<'_>) -> Result<(), Cause> {
    let count = reader.or_null(Reader::count)?;
    reader.reserve(count, decoded_size(element, version))?;
    (0..count).try_for_each(|_| skip(element, version, reader))
}

fn skip_struct(shape: Shape, version: i16, reader: &mut Reader<'_>) -> Result<(), Cause> {
    for field in fields(shape, version) {
        if let Some((most, entries)) = field.limit {
            reader.at_most(most, entries)?;
        }
        skip(field.kind, version, reader)?;
    }
    reader.tagged_fields(|reader, tag, size| {
        let known = fields(shape, version).find_map(|field| match field.kind {
            Kind::Tagged(number, shape) if number == tag => Some(shape),
            _ => None,
        });
        let Some(shape) = known else {
            return reader.reserve(1, TAGGED_FIELD_SIZE).and_then(|()| reader.take(size).map(drop));
        };
        // The crate reads a field that it knows by its layout, whatever size it declares.
        let before = reader.remaining();
        skip_struct(shape, version, reader)?;
        let fits = before - reader.remaining() == size;
        fits.then_some(()).ok_or_else(|| Cause::malformed("a tagged field has the wrong size"))
    })
}

/// About what the crate's type takes, without the entries of its lists.
fn decoded_size(kind: Kind, version: i16) -> usize {
    match kind {
        Kind::Flag => 1,
        Kind::Fixed(size) => size,
        Kind::Text | Kind::Bytes => size_of::<bytes::Bytes>(),
        Kind::Array(_) | Kind::Structs(_) => size_of::<Vec<u8>>(),
        Kind::Struct(shape) | Kind::Optional(shape) | Kind::Tagged(_, shape) => {
            let sizes = fields(shape, version).map(|field| decoded_size(field.kind, version));
            sizes.sum::<usize>() + size_of::<BTreeMap<i32, bytes::Bytes>>()
        }
    }
}

/// A well-formed reply whose counts and values come from `noise`.
#[cfg(test)]
pub(super) fn sample(
    shape: Shape,
    call: crate::model::Call,
    noise: &mut dyn Iterator<Item = u8>,
) -> Vec<u8> {
    let mut out = Vec::new();
    write_sample(Kind::Struct(shape), call, noise, &mut out);
    out
}

#[cfg(test)]
fn write_sample(
    kind: Kind,
    call: crate::model::Call,
    noise: &mut dyn Iterator<Item = u8>,
    out: &mut Vec<u8>,
) {
    let (small, is_flexible) = (noise.next().unwrap() % 3, super::tables::is_flexible(call));
    let mut length = |classic_width: usize| {
        match is_flexible {
            true => out.push(small + 1),
            false => out.extend(&u32::from(small).to_be_bytes()[4 - classic_width..]),
        }
        usize::from(small)
    };
    match kind {
        Kind::Flag => out.push(small % 2),
        Kind::Fixed(size) => out.extend(noise.take(size)),
        Kind::Text | Kind::Bytes => {
            let length = length(if matches!(kind, Kind::Text) { 2 } else { 4 });
            out.extend(noise.take(length).map(|byte| byte % 128));
        }
        Kind::Array(&element) => {
            (0..length(4)).for_each(|_| write_sample(element, call, noise, out))
        }
        Kind::Structs(shape) => {
            (0..length(4)).for_each(|_| write_sample(Kind::Struct(shape), call, noise, out))
        }
        Kind::Optional(_) if small == 0 => out.push(0xff),
        Kind::Optional(shape) => {
            out.push(1);
            write_sample(Kind::Struct(shape), call, noise, out);
        }
        Kind::Tagged(..) => {}
        Kind::Struct(shape) => {
            let mut tagged = Vec::new();
            for field in fields(shape, call.version) {
                write_sample(field.kind, call, noise, out);
                if let Kind::Tagged(tag, shape) = field.kind {
                    tagged.push((tag, sample(shape, call, noise)));
                }
            }
            tagged.extend((small == 0).then(|| (9, vec![42])));
            out.extend(is_flexible.then(|| u8::try_from(tagged.len()).unwrap()));
            for (tag, value) in tagged.into_iter().filter(|_| is_flexible) {
                out.extend([tag, value.len()].map(|number| u8::try_from(number).unwrap()));
                out.extend(value);
            }
        }
    }
}
