//! `doctor`'s steps, a line or a few each.

use std::io::{self, Write};

use super::Terminal;
use super::terminal::{BAD, DOUBT, FAINT, GOOD, PLAIN, STRONG};
use crate::diagnose::{DoctorStep, Outcome};
use crate::model::{human_duration, listed};

/// The width of the outcome, step and time columns, with their gaps.
const INDENT: usize = 7 + 2 + 12 + 7 + 2;

pub(crate) fn write(
    out: &mut dyn Write,
    ladder: &[DoctorStep],
    terminal: Terminal,
) -> io::Result<()> {
    for rung in ladder {
        let (mark, name, detail, pointer) = match rung.outcome {
            Outcome::Passed => (GOOD, STRONG, PLAIN, DOUBT),
            Outcome::Failed => (BAD.bold(), STRONG, PLAIN, BAD),
            Outcome::Skipped => (FAINT, FAINT, FAINT, DOUBT),
        };
        let see = format!("see {} below", listed(rung.codes.iter().map(|code| code.as_str())));
        let see = (!rung.codes.is_empty()).then_some((pointer, &see));
        let mut lines = rung.learned.iter().map(|line| (detail, line)).chain(see).peekable();

        let outcome = terminal.paint(mark, &format!("{:7}", rung.outcome.as_str()));
        if lines.peek().is_none() {
            writeln!(out, "{outcome}  {}", terminal.paint(name, rung.step.title()))?;
        }
        let title = terminal.paint(name, &format!("{:12}", rung.step.title()));
        let time = format!("{:>7}", rung.time.map(human_duration).unwrap_or_default());
        let mut lead = format!("{outcome}  {title}{}  ", terminal.paint(FAINT, &time));
        for (style, line) in lines {
            terminal.paragraph(out, &lead, INDENT, style, line)?;
            lead = " ".repeat(INDENT);
        }
    }
    Ok(())
}
