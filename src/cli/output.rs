//! Standard output and standard error.

use std::fmt::Display;
use std::io::{self, BufWriter, IsTerminal, Write};
use std::os::fd::AsFd;

use super::values::variable;
use crate::model::printable;
use crate::render::Terminal;

/// For the commands that print as they read.
#[derive(Clone, Copy, Default, PartialEq, Eq, clap::ValueEnum)]
pub(super) enum StreamFormat {
    #[default]
    Table,
    Json,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, clap::ValueEnum)]
pub(super) enum TextOrJson {
    #[default]
    #[value(alias = "table")]
    Text,
    Json,
}

/// Whether the result was written.
pub(super) fn results(write: impl FnOnce(&mut dyn Write, Terminal) -> io::Result<()>) -> bool {
    is_written(buffered(io::stdout().lock(), write))
}

/// Reports a failed write. A closed pipe is not a failure, since its reader has all that it wants.
pub(super) fn is_written(outcome: io::Result<()>) -> bool {
    let failure = outcome.err().filter(|error| error.kind() != io::ErrorKind::BrokenPipe);
    let Some(cause) = failure else { return true };
    error(format_args!("the output is incomplete, as it could not be written: {cause}"));
    false
}

pub(super) fn error(message: impl Display) {
    remarks(|out, _| writeln!(out, "error: {}", printable(&message.to_string())));
}

pub(super) fn remarks(write: impl FnOnce(&mut dyn Write, Terminal) -> io::Result<()>) {
    // There is nowhere left to report this one.
    let _ = buffered(io::stderr().lock(), write);
}

fn buffered<S: Write + IsTerminal + AsFd>(
    stream: S,
    write: impl FnOnce(&mut dyn Write, Terminal) -> io::Result<()>,
) -> io::Result<()> {
    let terminal = describe(&stream);
    let mut out = BufWriter::with_capacity(1 << 16, stream);
    write(&mut out, terminal)?;
    out.flush()
}

pub(super) fn describe(stream: &(impl IsTerminal + AsFd)) -> Terminal {
    Terminal {
        colour: stream.is_terminal()
            && variable("NO_COLOR").is_none()
            && variable("TERM").is_none_or(|term| term != "dumb"),
        width: terminal_size::terminal_size_of(stream).map(|(width, _)| width.0.into()),
    }
}
