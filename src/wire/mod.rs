//! Kafka's wire format, with no I/O. It is the only module that sees kafka-protocol.
//!
//! A connection sends nothing but a [`Request`]. Each is a type of this module, and each only reads.

pub(crate) mod acls;
pub(crate) mod batch;
mod compression;
pub(crate) mod configs;
pub(crate) mod describe;
pub(crate) mod fetch;
mod frame;
pub(crate) mod groups;
mod guard;
pub(crate) mod list_offsets;
pub(crate) mod member;
pub(crate) mod metadata;
pub(crate) mod offset_fetch;
pub(crate) mod offsets_record;
mod reader;
mod request;
pub(crate) mod sasl;
mod shape;
pub(crate) mod share_offsets;
mod streams;
mod tables;
pub(crate) mod versions;

pub(crate) use frame::{
    Awaited, FIRST_CORRELATION_ID, Progress, bare_frame, reply_body, request_frame, throttle,
};
pub(crate) use request::{ByName, Request, in_order_of};
pub(crate) use streams::DescribeStreams;
pub(crate) use tables::ApiKey;
