//! `lagprobe explain`.

use super::{Exit, output};
use crate::analysis::Health;
use crate::findings::Code;
use crate::render::catalogue;

#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  lagprobe explain topic-denied\n  lagprobe explain catching_up"
)]
pub(super) struct Arguments {
    /// A finding's code, or a health word [default: list them all]
    #[arg(id = "code", value_name = "CODE", value_parser = word)]
    word: Option<Word>,
}

/// Some words, such as `stalled`, are both.
#[derive(Clone, Copy)]
struct Word {
    code: Option<Code>,
    health: Option<Health>,
}

pub(super) fn run(arguments: &Arguments) -> Exit {
    let written = output::results(|out, terminal| {
        let Some(Word { code, health }) = arguments.word else {
            return catalogue::write_list(out, terminal);
        };
        code.map_or(Ok(()), |code| catalogue::write_entry(out, code, terminal))?;
        if code.is_some() && health.is_some() {
            writeln!(out)?;
        }
        health.map_or(Ok(()), |health| catalogue::write_health(out, health, terminal))
    });
    Exit::of(written)
}

fn word(text: &str) -> Result<Word, String> {
    let text = text.replace(['_', ' '], "-").to_lowercase();
    let health = Health::ALL
        .into_iter()
        .find(|health| health.as_str().replace('_', "") == text.replace('-', ""));
    match text.parse() {
        Err(why) if health.is_none() => Err(why),
        code => Ok(Word { code: code.ok(), health }),
    }
}
