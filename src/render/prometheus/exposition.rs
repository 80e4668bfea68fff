//! Families, labels and values, handed to prometheus-client one series at a time. It writes each as it comes.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fmt;
use std::time::Duration;

use jiff::Timestamp;
use prometheus_client::encoding::{
    DescriptorEncoder, EncodeLabelSet, LabelSetEncoder, MetricEncoder, NoLabelSet,
};
use prometheus_client::metrics::MetricType;

pub(super) struct Exposition<'a>(pub DescriptorEncoder<'a>);

impl Exposition<'_> {
    pub fn gauge<'s>(&'s mut self, name: &'s str, help: &str) -> Result<Family<'s>, fmt::Error> {
        // The format reserves `_sum` for histograms and summaries, so such a gauge is untyped.
        let kind = if name.ends_with("_sum") { MetricType::Unknown } else { MetricType::Gauge };
        self.0.encode_descriptor(name, help, None, kind).map(Family)
    }

    /// `_total` is added to the name.
    pub fn counter(&mut self, name: &str, help: &str, series: &[(Labels, u64)]) -> fmt::Result {
        let mut family = self.0.encode_descriptor(name, help, None, MetricType::Counter)?;
        series.iter().try_for_each(|(labels, count)| {
            family.encode_family(&labels)?.encode_counter::<NoLabelSet, _, u64>(count, None)
        })
    }
}

/// The series of one metric, which must be written together.
pub(super) struct Family<'a>(MetricEncoder<'a>);

impl Family<'_> {
    pub fn series(&mut self, labels: &Labels, value: impl Value) -> fmt::Result {
        value.put(self.0.encode_family(&labels)?)
    }

    /// Adds a `partition` label, so that one set of labels serves a whole topic.
    pub fn partition(&mut self, labels: &Labels, number: i32, value: impl Value) -> fmt::Result {
        value.put(self.0.encode_family(&(labels, [("partition", number)]))?)
    }
}

#[derive(Clone, Default)]
pub(super) struct Labels(Vec<(Cow<'static, str>, String)>);

impl Labels {
    pub fn and(mut self, name: &'static str, value: &str) -> Self {
        self.0.push((name.into(), value.into()));
        self
    }

    pub fn and_all(mut self, labels: &BTreeMap<String, String>) -> Self {
        self.0.extend(labels.iter().map(|(name, value)| (name.clone().into(), value.clone())));
        self
    }
}

impl EncodeLabelSet for &Labels {
    fn encode(&self, encoder: &mut LabelSetEncoder<'_>) -> fmt::Result {
        self.0.encode(encoder)
    }
}

pub(super) trait Value: Copy {
    fn put(self, series: MetricEncoder<'_>) -> fmt::Result;
}

macro_rules! values {
    ($($type:ty => $convert:expr),*) => {$(
        impl Value for $type {
            fn put(self, mut series: MetricEncoder<'_>) -> fmt::Result {
                series.encode_gauge(&$convert(self))
            }
        }
    )*};
}

values! {
    bool => u64::from,
    u8 => u64::from,
    u16 => u64::from,
    i32 => i64::from,
    i64 => i64::from,
    u64 => u64::from,
    usize => usize::from,
    f64 => crate::model::rounded_rate,
    // Whole seconds, since no age or estimate is finer than that.
    Duration => |time: Duration| time.as_secs(),
    Timestamp => |time: Timestamp| time.as_millisecond() as f64 / 1000.0
}

impl Value for u128 {
    fn put(self, series: MetricEncoder<'_>) -> fmt::Result {
        match u64::try_from(self) {
            Ok(exact) => exact.put(series),
            Err(_) => (self as f64).put(series),
        }
    }
}
