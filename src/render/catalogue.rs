//! The catalogue of findings and health words, for `explain`.

use std::io::{self, Write};

use super::Terminal;
use super::terminal::{CODE, FAINT, GOOD, PLAIN, STRONG};
use crate::analysis::Health;
use crate::findings::{Code, Step};

fn by_step() -> impl Iterator<Item = (Step, impl Iterator<Item = Code>)> {
    Step::ALL
        .into_iter()
        .map(|step| (step, Code::ALL.iter().copied().filter(move |code| code.entry().step == step)))
}

pub(crate) fn write_list(out: &mut dyn Write, terminal: Terminal) -> io::Result<()> {
    let width = Code::ALL.iter().map(|code| code.as_str().len()).max().unwrap_or(0);
    let write_word = |out: &mut dyn Write, word: &str, meaning: &str| {
        terminal.paragraph(
            out,
            &terminal.paint(CODE, &format!("  {word:width$}  ")),
            PLAIN,
            meaning,
        )
    };
    for (step, mut codes) in by_step() {
        writeln!(out, "{}", terminal.paint(STRONG, step.title()))?;
        codes.try_for_each(|code| write_word(out, code.as_str(), code.entry().meaning))?;
    }
    writeln!(out, "{}", terminal.paint(STRONG, "Health"))?;
    Health::ALL.into_iter().try_for_each(|health| write_word(out, health.as_str(), about(health).0))
}

pub(crate) fn write_health(
    out: &mut dyn Write,
    health: Health,
    terminal: Terminal,
) -> io::Result<()> {
    let (meaning, advice) = about(health);
    writeln!(out, "{}", title(health.as_str(), "health", terminal))?;
    terminal.paragraph(out, "", PLAIN, meaning)?;
    terminal.paragraph(out, "", PLAIN, advice)
}

fn title(word: &str, kind: &str, terminal: Terminal) -> String {
    format!("{} {}", terminal.paint(STRONG, word), terminal.paint(FAINT, &format!("({kind})")))
}

/// What it means, and what follows from it.
fn about(health: Health) -> (&'static str, &'static str) {
    match health {
        Health::Ok => (
            "The group is caught up, or its commits keep pace with the log.",
            "There is nothing to do. A large lag that stays the same is ok too: set a threshold if its size matters.",
        ),
        Health::CatchingUp => (
            "The lag shrinks from commit to commit.",
            "There is nothing to do. The ETA is the time left at the present rates.",
        ),
        Health::Unknown => (
            "No commit has been seen yet, one is late, or part of the lag is not known.",
            "Observe it for longer, with --window, watch or serve. If part of the lag is not known, a finding says why.",
        ),
        Health::FallingBehind => (
            "The group commits, but its lag grows from commit to commit.",
            "After ten minutes its check state is WARNING. The finding falling-behind says how many consumers would keep up.",
        ),
        Health::Rebalancing => (
            "The group is in a rebalance, or has had three within ten minutes.",
            "This raises no alert unless its commits stop too. The coordinator's log gives the reason for each rebalance.",
        ),
        Health::Rewound => (
            "A commit moved backwards within the last hour, and has not yet returned to its earlier offset.",
            "This raises no alert, since a replay is often intended.",
        ),
        Health::Stalled => (
            "A partition has had lag and no commit for the stall time (--stall-after), although the group has members or commits elsewhere.",
            "Its check state is CRITICAL. The finding stalled, blocked-by-transaction or commit-pending names the cause.",
        ),
        Health::Stopped => (
            "There has been lag for the stall time (--stall-after), the group has no members, and none of its commits moves.",
            "Its check state is CRITICAL if it was selected or was seen to run. Start it again, or delete the group if it is no longer wanted. See the finding no-members.",
        ),
    }
}

pub(crate) fn write_entry(out: &mut dyn Write, code: Code, terminal: Terminal) -> io::Result<()> {
    let entry = code.entry();
    writeln!(out, "{}", title(code.as_str(), entry.severity.as_str(), terminal))?;
    terminal.paragraph(out, "", PLAIN, entry.meaning)?;
    terminal.paragraph(out, "\n", STRONG, "Usual causes")?;
    entry.causes.iter().try_for_each(|cause| terminal.paragraph(out, "  - ", PLAIN, cause))?;
    terminal.paragraph(out, "\n", GOOD.bold(), "Fix")?;
    terminal.paragraph(out, "  ", PLAIN, &format!("{}.", entry.fix))
}

#[cfg(test)]
mod tests {
    use std::fmt::Write;

    use super::*;

    const MARK: &str = "<!-- The rest is made from src/findings/catalogue.rs by `UPDATE_DOCS=1 cargo test --lib catalogue`. -->\n";

    fn markdown() -> String {
        let mut page = String::new();
        for (step, codes) in by_step() {
            writeln!(page, "\n## {}", step.title()).unwrap();
            for code in codes {
                let entry = code.entry();
                let (name, severity) = (code.as_str(), entry.severity.as_str());
                writeln!(page, "\n### {name}\n\n*{severity}.* {}\n", entry.meaning).unwrap();
                entry.causes.iter().for_each(|cause| writeln!(page, "- {cause}").unwrap());
                writeln!(page, "\n**Fix:** {}.", entry.fix).unwrap();
            }
        }
        page.replace("__", "\\_\\_")
    }

    #[test]
    fn the_findings_page_is_current() {
        let path = concat!(env!("CARGO_MANIFEST_DIR"), "/docs/findings.md");
        let page = std::fs::read_to_string(path).unwrap();
        let current = format!("{}{MARK}{}", page.split_once(MARK).unwrap().0, markdown());
        if std::env::var_os("UPDATE_DOCS").is_some() {
            std::fs::write(path, &current).unwrap();
        }
        let page = std::fs::read_to_string(path).unwrap();
        assert!(page == current, "docs/findings.md is out of date: {MARK}");
    }
}
