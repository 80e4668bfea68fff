//! Colour and line width.

use std::io::{self, Write};

use anstyle::{AnsiColor, Style};
use textwrap::{Options, WordSplitter};

use crate::model::printable;

pub(super) const PLAIN: Style = Style::new();
pub(super) const STRONG: Style = Style::new().bold();
pub(super) const FAINT: Style = Style::new().dimmed();
pub(super) const GOOD: Style = AnsiColor::Green.on_default();
pub(super) const DOUBT: Style = AnsiColor::Yellow.on_default();
pub(super) const BAD: Style = AnsiColor::Red.on_default();
pub(super) const CODE: Style = AnsiColor::Cyan.on_default();

/// What the output can show. The default suits a file or a pipe: no colour, and lines of any length.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Terminal {
    pub colour: bool,
    pub width: Option<usize>,
}

impl Terminal {
    /// The text made safe to print, in a style.
    pub(super) fn paint(self, style: Style, text: &str) -> String {
        let style = if self.colour { style } else { PLAIN };
        format!("{style}{}{style:#}", printable(text))
    }

    /// Writes `text` after `lead`, and indents its further lines by the width of `lead`.
    pub(super) fn paragraph(
        self,
        out: &mut dyn Write,
        lead: &str,
        style: Style,
        text: &str,
    ) -> io::Result<()> {
        const NARROWEST: usize = 30;
        let indent = textwrap::core::display_width(lead.trim_start_matches('\n'));
        let room =
            self.width.map_or(usize::MAX, |width| width.saturating_sub(indent).max(NARROWEST));
        let margin = " ".repeat(indent);
        for (index, line) in wrap(&printable(text), room).iter().enumerate() {
            writeln!(
                out,
                "{}{}",
                if index == 0 { lead } else { &margin },
                self.paint(style, line)
            )?;
        }
        Ok(())
    }
}

/// Breaks only between words, so a word wider than `room` has a line to itself.
pub(super) fn wrap(text: &str, room: usize) -> Vec<String> {
    let options = Options::new(room).break_words(false).word_splitter(WordSplitter::NoHyphenation);
    textwrap::wrap(text, options).into_iter().map(Into::into).collect()
}
