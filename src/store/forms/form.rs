//! Converting between a stored type and its type in the model.

use std::collections::{BTreeMap, BTreeSet};
use std::net::SocketAddr;
use std::time::Duration;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::model;

/// What is wrong with a file.
pub(crate) type Damage = String;

/// How many of each the snapshot holds, for checking the ids that refer to them.
#[derive(Default)]
pub(crate) struct Bounds {
    pub topics: usize,
    pub failures: usize,
}

pub(crate) trait Form: Sized {
    type Model;

    fn of(model: &Self::Model) -> Self;
    fn into_model(self, bounds: &Bounds) -> Result<Self::Model, Damage>;

    /// Whether an optional key is left out.
    fn is_absent(&self) -> bool {
        false
    }
}

/// An `optional` key is left out when it is empty. The fields after `without` are not stored.
macro_rules! structs {
    ($(struct $name:ident { $($(#[$meta:meta])* $field:ident: $type:ty),* $(,)? }
        $(optional { $($optional:ident: $optional_type:ty,)* })?
        $(without { $($unstored:ident),* })?
    )*) => {$(
        #[derive(serde::Serialize, serde::Deserialize)]
        pub(crate) struct $name {
            $($(#[$meta])* pub $field: $type,)*
            $($(#[serde(default, skip_serializing_if = "Form::is_absent")] $optional: $optional_type,)*)?
        }

        impl Form for $name {
            type Model = crate::model::$name;

            fn of(model: &Self::Model) -> Self {
                Self { $($field: Form::of(&model.$field),)* $($($optional: Form::of(&model.$optional),)*)? }
            }

            fn into_model(self, bounds: &Bounds) -> Result<Self::Model, Damage> {
                Ok(Self::Model {
                    $($field: self.$field.into_model(bounds)?,)*
                    $($($optional: self.$optional.into_model(bounds)?,)*)?
                    $($($unstored: Default::default(),)*)?
                })
            }
        }
    )*};
}

macro_rules! enums {
    ($($(#[$meta:meta])* enum $name:ident {
        $($(#[$on_variant:meta])* $variant:ident
            $(($value:ident: $type:ty))? $({ $($field:ident: $field_type:ty),* })?
        ),* $(,)?
    })*) => {$(
        #[derive(serde::Serialize, serde::Deserialize)]
        #[serde(rename_all = "snake_case")]
        $(#[$meta])*
        pub(crate) enum $name {
            $($(#[$on_variant])* $variant $(($type))? $({ $($field: $field_type),* })?),*
        }

        impl Form for $name {
            type Model = crate::model::$name;

            fn of(model: &Self::Model) -> Self {
                match model {$(
                    Self::Model::$variant $(($value))? $({ $($field),* })? =>
                        Self::$variant $((Form::of($value)))? $({ $($field: Form::of($field)),* })?
                ),*}
            }

            #[allow(unused_variables, reason = "some have only unit variants")]
            fn into_model(self, bounds: &Bounds) -> Result<Self::Model, Damage> {
                Ok(match self {$(
                    Self::$variant $(($value))? $({ $($field),* })? => Self::Model::$variant
                        $(($value.into_model(bounds)?))? $({ $($field: $field.into_model(bounds)?),* })?
                ),*})
            }
        }
    )*};
}

/// For a form that is converted by hand, or by the forms of its parts.
macro_rules! convert {
    ($(impl$(<$($part:ident $(: $bound:ident)?),*>)? for $form:ty as $model:ty {
        of($from:pat) => $of:expr,
        into_model($it:pat, $bounds:pat) => $into:expr,
        $(is_absent($checked:ident) => $is_absent:expr,)?
    })*) => {$(
        impl$(<$($part: Form$(<Model: $bound> + $bound)?),*>)? Form for $form {
            type Model = $model;

            fn of($from: &$model) -> Self {
                $of
            }

            fn into_model(self, $bounds: &Bounds) -> Result<$model, Damage> {
                let $it = self;
                $into
            }

            $(fn is_absent(&self) -> bool {
                let $checked = self;
                $is_absent
            })?
        }
    )*};
}

pub(super) use {convert, enums, structs};

macro_rules! as_it_is {
    ($($type:ty),*) => {
        convert! {$(impl for $type as $type {
            of(it) => Clone::clone(it),
            into_model(it, _) => Ok(it),
            is_absent(it) => *it == <$type>::default(),
        })*}
    };
}

as_it_is!(
    (),
    bool,
    u8,
    u16,
    u32,
    u64,
    usize,
    i16,
    i32,
    i64,
    String,
    Duration,
    Timestamp,
    BTreeSet<String>
);

pub(super) type BrokerId = i32;
pub(super) type Outcome<T> = Result<T, FailureId>;

#[derive(Serialize, Deserialize)]
pub(crate) struct FailureId(u32);

#[derive(Serialize, Deserialize)]
pub(crate) struct TopicId(u32);

convert! {
    impl for FailureId as model::FailureId {
        of(id) => Self(id.0),
        into_model(Self(id), bounds) => below(id, bounds.failures, "failure").map(model::FailureId),
    }
    impl for TopicId as model::TopicId {
        of(id) => Self(id.0),
        into_model(Self(id), bounds) => below(id, bounds.topics, "topic").map(model::TopicId),
    }
    impl for SocketAddr as SocketAddr {
        of(it) => *it,
        into_model(it, _) => Ok(it),
    }
    impl<T> for Box<T> as Box<T::Model> {
        of(it) => T::of(it).into(),
        into_model(it, bounds) => T::into_model(*it, bounds).map(Box::new),
    }
    impl<T> for Option<T> as Option<T::Model> {
        of(it) => it.as_ref().map(T::of),
        into_model(it, bounds) => it.map(|it| it.into_model(bounds)).transpose(),
        is_absent(it) => it.is_none(),
    }
    impl<T> for Outcome<T> as model::Observed<T::Model> {
        of(it) => it.as_ref().map(T::of).map_err(Form::of),
        into_model(it, bounds) => it.map_or_else(|id| id.into_model(bounds).map(Err), |it| it.into_model(bounds).map(Ok)),
    }
    impl<A, B> for (A, B) as (A::Model, B::Model) {
        of((a, b)) => (A::of(a), B::of(b)),
        into_model((a, b), bounds) => Ok((a.into_model(bounds)?, b.into_model(bounds)?)),
    }
    impl<T> for Vec<T> as Vec<T::Model> {
        of(all) => all.iter().map(T::of).collect(),
        into_model(all, bounds) => all.into_iter().map(|it| it.into_model(bounds)).collect(),
        is_absent(all) => all.is_empty(),
    }
    impl<K: Ord, V> for BTreeMap<K, V> as BTreeMap<K::Model, V::Model> {
        of(all) => all.iter().map(|(key, value)| (K::of(key), V::of(value))).collect(),
        into_model(all, bounds) => all.into_iter().map(|pair| pair.into_model(bounds)).collect(),
        is_absent(all) => all.is_empty(),
    }
}

fn below(id: u32, count: usize, what: &str) -> Result<u32, Damage> {
    Some(id)
        .filter(|&id| (id as usize) < count)
        .ok_or_else(|| format!("it refers to a {what} that it does not hold"))
}
