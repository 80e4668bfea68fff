//! Findings: a line each in a pane, or one in full with its evidence and fixes.

use ratatui::buffer::Buffer;
use ratatui::layout::Constraint::{Fill, Length};
use ratatui::layout::{Layout, Rect};
use ratatui::style::Style;
use ratatui::text::{Line, Span};
use textwrap::core::Word;
use textwrap::wrap_algorithms::wrap_first_fit;
use textwrap::{Options, WordSplitter};

use super::text::{self, ACCENT, BAD, CHOSEN, DOUBT, FAINT, GOOD, PLAIN, STRONG, grouped, span};
use crate::analysis::Coverage;
use crate::findings::{Finding, Severity};
use crate::model::{counted, printable};
use crate::render::findings::{count_by_severity, label};
use crate::render::{command_line, lines_to_paste};
use crate::report::Report;
use crate::watch::app::FindingsPage;

const LABEL_WIDTH: usize = 10;

/// A quarter of the page, or more where the `rows_above` leave more.
pub fn pane_height(findings: usize, rows_above: usize, page: u16) -> u16 {
    let free = usize::from(page).saturating_sub(rows_above + 1);
    let height = free.max(usize::from(page / 4)).min(findings + 1);
    u16::try_from(height).ok().filter(|_| findings > 0).unwrap_or(0)
}

pub fn pane(findings: &[&Finding], area: Rect, buffer: &mut Buffer) {
    let rule = text::rule(counts(findings), None, area.width);
    let shown = findings.get(..usize::from(area.height.saturating_sub(1))).unwrap_or(findings);
    let lines = headlines(shown, None, area.width.into());
    text::draw([rule].into_iter().chain(lines), area, buffer);
}

pub fn page(
    findings: &[&Finding],
    scope: Option<&str>,
    page: &mut FindingsPage,
    area: Rect,
    buffer: &mut Buffer,
) {
    let Some(chosen) = findings.get(page.cursor) else {
        let about = scope.map(|name| format!(" about group {name}")).unwrap_or_default();
        let none = span(format!("No findings{about}."), PLAIN);
        return text::draw([Line::default(), none.into()], area, buffer);
    };
    let width = usize::from(area.width);
    let height = u16::try_from(findings.len()).unwrap_or(u16::MAX).min(area.height / 3);
    let [list, rest] = Layout::vertical([Length(height + 1), Fill(1)]).areas(area);
    let shown = page.list.fit(findings.len(), height, Some(page.cursor));
    let mut title = counts(findings);
    let about = scope.map(|name| span(format!(" about {name}"), PLAIN));
    title.spans.extend(about.map(|about| text::within(about, width / 3)));
    let rule = text::rule(title, Some((&shown, findings.len())), area.width);
    let cursor = page.cursor.checked_sub(shown.start);
    let lines = headlines(findings.get(shown).unwrap_or_default(), cursor, width);
    text::draw([rule].into_iter().chain(lines), list, buffer);

    let lines = in_full(chosen, width);
    let shown = page.text.fit(lines.len(), rest.height.saturating_sub(1), None);
    let rule = text::rule(heading(chosen), Some((&shown, lines.len())), area.width);
    text::draw([rule].into_iter().chain(lines.into_iter().skip(shown.start)), rest, buffer);
}

/// With no group to show, the reason has the whole page.
pub fn instead_of_groups(report: &Report, area: Rect, buffer: &mut Buffer) {
    let lead = match report.coverage() {
        Coverage::Complete => {
            span("There are no groups to show. New groups will appear here.", PLAIN)
        }
        _ => span("No lag could be read. Trying again each round.", BAD.bold()),
    };
    let findings = report.findings().iter().flat_map(|finding| {
        let rule = text::rule(heading(finding), None, area.width);
        [Line::default(), rule].into_iter().chain(in_full(finding, area.width.into()))
    });
    let hidden = report.hidden_cause().map(|cause| span(cause, DOUBT).into());
    text::draw([lead.into()].into_iter().chain(hidden).chain(findings), area, buffer);
}

fn style(severity: Severity) -> Style {
    match severity {
        Severity::Error => BAD,
        Severity::Warning => DOUBT,
        Severity::Note => ACCENT,
    }
}

fn counts(findings: &[&Finding]) -> Line<'static> {
    let counts = count_by_severity(findings.iter().copied()).into_iter();
    let counts = counts.filter(|&(_, count)| count > 0).map(|(severity, count)| {
        span(counted(grouped(count), severity.as_str()), style(severity).bold()).into()
    });
    text::joined(counts, ", ", usize::MAX)
}

fn heading(finding: &Finding) -> Line<'static> {
    let (label, doubt) = label(finding);
    span(label + doubt, style(finding.severity()).bold()).into()
}

/// A summary is cut between words, so that no number is.
fn headlines(findings: &[&Finding], cursor: Option<usize>, width: usize) -> Vec<Line<'static>> {
    let margin = findings.iter().map(|finding| finding.code().len() + 2).max().unwrap_or(0);
    let headline = |(index, finding): (usize, &&Finding)| {
        let (code, text) = if cursor == Some(index) { (CHOSEN, STRONG) } else { (PLAIN, PLAIN) };
        let code = span(finding.code(), code.patch(style(finding.severity())));
        let gap = Span::raw(" ".repeat(margin - code.width()));
        let mut lines = wrap(finding.summary(), width.saturating_sub(margin + 1)).into_iter();
        let summary = lines.next().unwrap_or_default() + lines.next().map_or("", |_| "…");
        Line::from(vec![code, gap, span(summary, text)])
    };
    findings.iter().enumerate().map(headline).collect()
}

fn in_full(finding: &Finding, width: usize) -> Vec<Line<'static>> {
    let labelled = |label: Span<'static>, text: &str| {
        let mut label = Some(span(format!("{:LABEL_WIDTH$}", label.content), label.style));
        let lines = wrap(text, width.saturating_sub(LABEL_WIDTH)).into_iter();
        lines.map(move |line| {
            let lead = label.take().unwrap_or_else(|| " ".repeat(LABEL_WIDTH).into());
            Line::from(vec![lead, span(line, PLAIN)])
        })
    };
    let summary = wrap(finding.summary(), width).into_iter();
    let mut lines: Vec<Line<'_>> = summary.map(|line| span(line, STRONG).into()).collect();
    for (index, evidence) in finding.evidence().iter().enumerate() {
        lines.extend(labelled(span(if index == 0 { "evidence" } else { "" }, FAINT), evidence));
    }
    for fix in finding.fixes() {
        lines.extend(labelled(span("fix", GOOD), &fix.text));
        let mut to_paste = lines_to_paste(fix);
        if !fix.command.is_empty() {
            to_paste.splice(..1, continued(&fix.command, width));
        }
        let pieces = to_paste.iter().flat_map(|line| broken(&printable(line), width));
        lines.extend(pieces.map(|piece| span(piece, ACCENT).into()));
    }
    lines
}

/// A command on lines that end in backslashes, so that it still runs when it is copied from the screen.
fn continued(command: &[String], width: usize) -> Vec<String> {
    let words = Vec::from_iter(command.chunks(1).map(|word| command_line(word) + " "));
    let words = Vec::from_iter(words.iter().map(|word| Word::from(word)));
    let lines = wrap_first_fit(&words, &[width.saturating_sub(2) as f64]).into_iter();
    let mut lines =
        Vec::from_iter(lines.map(|line| Vec::from_iter(line.iter().map(|it| it.word)).join(" ")));
    lines.iter_mut().rev().skip(1).for_each(|line| line.push_str(" \\"));
    lines
}

fn wrap(text: &str, width: usize) -> Vec<String> {
    let options = Options::new(width).word_splitter(WordSplitter::NoHyphenation);
    textwrap::wrap(&printable(text), options).into_iter().map(Into::into).collect()
}

/// Cut wherever the line ends, with every space kept.
fn broken(text: &str, width: usize) -> Vec<String> {
    Word::from(text).break_apart(width).map(|piece| piece.word.into()).collect()
}
