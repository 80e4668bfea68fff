//! The log on standard error, for `--trace` and for `serve`.

use tracing::{Dispatch, Level};
use tracing_subscriber::filter::Targets;
use tracing_subscriber::layer::SubscriberExt;

#[derive(Clone, Copy, Default)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
pub(crate) enum Format {
    #[default]
    Text,
    Json,
}

/// Only lagprobe's own events pass, since those of the AWS SDK can hold secrets.
pub(crate) fn to_stderr(level: Level, format: Format) -> Dispatch {
    let ours = Targets::new().with_target(env!("CARGO_CRATE_NAME"), level);
    // With a closed standard error there is nowhere to report a failed write.
    let lines = tracing_subscriber::fmt().with_writer(std::io::stderr).log_internal_errors(false);
    let lines = lines.with_max_level(level).with_target(false);
    match format {
        Format::Text => lines.finish().with(ours).into(),
        Format::Json => lines.json().flatten_event(true).finish().with(ours).into(),
    }
}
