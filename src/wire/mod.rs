//! Kafka's wire format, with no I/O.

pub(crate) mod batch;
mod compression;
pub(crate) mod fetch;
mod frame;
mod guard;
pub(crate) mod list_offsets;
pub(crate) mod member;
pub(crate) mod metadata;
pub(crate) mod offset_fetch;
pub(crate) mod offsets_record;
mod reader;
mod request;
mod shape;
pub(crate) mod share_offsets;
pub(crate) mod streams;
pub(crate) mod versions;

pub(crate) use frame::{
    Awaited, FIRST_CORRELATION_ID, Progress, bare_frame, reply_body, request_frame, throttle,
};
pub(crate) use metadata::metadata_request;
pub(crate) use request::{Request, text};
