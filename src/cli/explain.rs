//! `lagprobe explain`.

use super::{Exit, output};
use crate::findings::Code;
use crate::render::catalogue;

#[derive(clap::Args)]
#[command(after_help = "Examples:\n  lagprobe explain topic-denied")]
pub(super) struct Arguments {
    /// A finding's code [default: list them all]
    code: Option<Code>,
}

pub(super) fn run(arguments: &Arguments) -> Exit {
    let written = output::results(|out, terminal| match arguments.code {
        Some(code) => catalogue::write_entry(out, code, terminal),
        None => catalogue::write_list(out, terminal),
    });
    Exit::of(written)
}
