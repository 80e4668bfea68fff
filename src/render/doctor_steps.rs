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
    steps: &[DoctorStep],
    terminal: Terminal,
) -> io::Result<()> {
    for DoctorStep { step, outcome, time, learned, codes, .. } in steps {
        let (mark, name, detail, pointer) = match outcome {
            Outcome::Passed => (GOOD, STRONG, PLAIN, DOUBT),
            Outcome::Failed => (BAD.bold(), STRONG, PLAIN, BAD),
            Outcome::Skipped => (FAINT, FAINT, FAINT, DOUBT),
        };
        let see = format!("see {} below", listed(codes.iter().map(|code| code.as_str())));
        let see = (!codes.is_empty()).then_some((pointer, &see));
        let mut lines = learned.iter().map(|line| (detail, line)).chain(see).peekable();

        let outcome = terminal.paint(mark, &format!("{:7}", outcome.as_str()));
        if lines.peek().is_none() {
            writeln!(out, "{outcome}  {}", terminal.paint(name, step.title()))?;
        }
        let title = terminal.paint(name, &format!("{:12}", step.title()));
        let time = format!("{:>7}", time.map(human_duration).unwrap_or_default());
        let mut lead = format!("{outcome}  {title}{}  ", terminal.paint(FAINT, &time));
        for (style, line) in lines {
            terminal.paragraph(out, &lead, style, line)?;
            lead = " ".repeat(INDENT);
        }
    }
    Ok(())
}
