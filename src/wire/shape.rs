//! The layout of each reply that kafka-protocol decodes, for [`super::guard`]. A property test holds each one to the
//! crate's encoder, at every version that is sent.

use Kind::{Array, Bytes, Fixed, Flag, Optional, Struct, Structs, Tagged, Text};

use super::reader::PARTITION_LIMIT;

/// librdkafka's limit. Each broker is dialled.
const MOST_BROKERS: usize = 10_000;
const MOST_TOPICS: usize = 500_000;

pub(super) type Shape = &'static [Field];

#[derive(Clone, Copy)]
pub(super) struct Field {
    pub kind: Kind,
    /// For a list: the most entries that it may have, and what they are.
    pub limit: Option<(usize, &'static str)>,
    versions: (i16, i16),
}

#[derive(Clone, Copy)]
pub(super) enum Kind {
    Flag,
    Fixed(usize),
    Text,
    Bytes,
    Array(&'static Kind),
    Struct(Shape),
    Structs(Shape),
    /// A structure that may be null.
    Optional(Shape),
    /// A structure among the tagged fields, which the crate decodes too.
    Tagged(usize, Shape),
}

const fn field(kind: Kind) -> Field {
    Field { kind, limit: None, versions: (0, i16::MAX) }
}

const fn list(shape: Shape) -> Field {
    field(Structs(shape))
}

impl Field {
    pub fn is_in(&self, version: i16) -> bool {
        (self.versions.0..=self.versions.1).contains(&version)
    }

    const fn at_most(self, limit: (usize, &'static str)) -> Self {
        Self { limit: Some(limit), ..self }
    }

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
const PARTITIONS: Field = field(Array(&Fixed(4))).at_most(PARTITION_LIMIT);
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

const ASSIGNMENT: Field = field(Struct(&[list(&[UUID, STRING, PARTITIONS])]));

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

pub(super) const DESCRIBE_ACLS: Shape = {
    const ACL: Shape = &[STRING, STRING, I8, I8];
    &[THROTTLE, ERROR, STRING, list(&[I8, STRING, I8, list(ACL)])]
};

pub(super) const DESCRIBE_CONFIGS: Shape = {
    const SYNONYM: Shape = &[STRING, STRING, I8];
    const CONFIG: Shape =
        &[STRING, STRING, BOOL, I8, BOOL, list(SYNONYM), I8.since(3), STRING.since(3)];
    &[THROTTLE, list(&[ERROR, STRING, I8, STRING, list(CONFIG)])]
};

pub(super) const METADATA: Shape = {
    const BROKER: Shape = &[I32, STRING, I32, STRING];
    const REPLICAS: Field =
        field(Array(&Fixed(4))).at_most((MOST_BROKERS, "replicas of one partition"));
    const PARTITION: Shape =
        &[ERROR, I32, I32, I32.since(7), REPLICAS, REPLICAS, REPLICAS.since(5)];
    const TOPIC: Shape = &[
        ERROR,
        STRING,
        UUID.since(10),
        BOOL,
        list(PARTITION).at_most(PARTITION_LIMIT),
        I32.since(8),
    ];
    &[
        THROTTLE,
        list(BROKER).at_most((MOST_BROKERS, "brokers")),
        STRING,
        I32,
        list(TOPIC).at_most((MOST_TOPICS, "topics")),
        I32.since(8).until(10),
        ERROR.since(13),
    ]
};

pub(super) const LIST_OFFSETS: Shape =
    &[THROTTLE, list(&[STRING, list(&[I32, ERROR, I64, I64, I32.since(4)])])];

pub(super) const FETCH: Shape = {
    const PARTITION: Shape = &[
        I32,
        ERROR,
        I64,
        I64,
        I64.since(5),
        list(&[I64, I64]),
        I32.since(11),
        BYTES,
        field(Tagged(0, &[I32, I64])).since(12),
        field(Tagged(1, &[I32, I32])).since(12),
        field(Tagged(2, &[I64, I32])).since(12),
    ];
    &[THROTTLE, ERROR.since(7), I32.since(7), list(&[STRING, list(PARTITION)])]
};

pub(super) const DESCRIBE_SHARE_GROUP_OFFSETS: Shape = {
    const PARTITION: Shape = &[I32, I64, I32, I64.since(1), ERROR, STRING];
    const TOPIC: Shape = &[STRING, UUID, list(PARTITION).at_most(PARTITION_LIMIT)];
    &[THROTTLE, list(&[STRING, list(TOPIC), ERROR, STRING])]
};

pub(super) const STREAMS_GROUP_DESCRIBE: Shape = {
    const PAIRS: Field = list(&[STRING, STRING]);
    const INTERNAL_TOPICS: Field = list(&[STRING, I32, I16, PAIRS]);
    const SUBTOPOLOGY: Shape = &[STRING, STRINGS, STRINGS, INTERNAL_TOPICS, INTERNAL_TOPICS];
    const TASK_OFFSETS: Field = list(&[STRING, I32, I64]);
    const TASKS: Field = list(&[STRING, PARTITIONS]);
    const ASSIGNMENT: Field = field(Struct(&[TASKS, TASKS, TASKS]));
    const MEMBER: Shape = &[
        STRING,
        I32,
        STRING,
        STRING,
        STRING,
        STRING,
        I32,
        STRING,
        field(Optional(&[STRING, I16])),
        PAIRS,
        TASK_OFFSETS,
        TASK_OFFSETS,
        ASSIGNMENT,
        ASSIGNMENT,
        BOOL,
    ];
    const TOPOLOGY: Field = field(Optional(&[I32, list(SUBTOPOLOGY)]));
    &[THROTTLE, list(&[ERROR, STRING, STRING, STRING, I32, I32, TOPOLOGY, list(MEMBER), I32])]
};
