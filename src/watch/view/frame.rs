//! What surrounds every page: the cluster and the age of the figures above, the keys below, and the help.

use std::time::{Duration, Instant};

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::text::{Line, Span};

use super::text::{self, ACCENT, BAD, CHOSEN, DOUBT, FAINT, PLAIN, STRONG, span};
use crate::analysis::Coverage;
use crate::model::{counted, human_duration};
use crate::monitor::Round;
use crate::render::words::seconds;
use crate::report::Report;
use crate::watch::app::App;
use crate::watch::scroll::Scroll;

/// Figures are called old after two intervals and this.
const GRACE: Duration = Duration::from_secs(1);

const HELP: [(&str, &str); 21] = [
    ("↑ ↓  j k", "Move; also PgUp, PgDn, Home or g, End or G"),
    ("Enter  →", "Open a group, or the group that a finding is about"),
    ("Esc  ←", "Go back; Esc also clears the filter"),
    ("Tab", "Switch between a group's partitions and its members"),
    ("/", "Filter by the name of a group, or of a topic that it reads"),
    ("s  S", "Sort by health, lag, age or name; reverse the order"),
    ("f", "Findings in full, with fixes; PgUp and PgDn scroll one"),
    ("p  Space", "Pause the screen; the cluster is still read"),
    ("c", "Show the next cluster. One with ! in the header has an error"),
    ("r  Ctrl-L", "Read the cluster now; draw the screen again"),
    ("q  Ctrl-C", "Quit; Ctrl-Z suspends"),
    ("", ""),
    ("LAG", "Offsets left to read; >= means that part is unknown"),
    ("TREND", "Lag in each round, scaled from lowest to highest; · is unknown"),
    ("AGE", "How long ago the first unread record was written"),
    ("IN/s OUT/s", "Offsets produced and consumed per second, over the latest commits"),
    ("ETA", "The time until it has caught up, at these rates"),
    ("", ""),
    ("unknown", "No commit has been seen yet, one is late, or part is unreadable"),
    ("stalled", "There is lag, and no commit for the --stall-after time"),
    ("stopped", "The same, and the group has no members"),
];

pub fn header(app: &App, now: Instant, area: Rect, buffer: &mut Buffer) {
    let round = app.dashboard.as_ref().map(|dashboard| &*dashboard.round);
    let status = round.map(|round| status(app, round, now)).unwrap_or_default();
    let report = round.map(|round| &round.report);
    let coverage = round.and_then(|round| match round.report.coverage() {
        Coverage::Partial => Some(span("part is unreadable", BAD)),
        Coverage::Unverified => Some(span("some may be hidden", DOUBT)),
        _ => None,
    });
    let id = report.and_then(Report::cluster_id).map(|id| span(id, FAINT));
    let brokers = report.and_then(|report| report.analysis.brokers());
    let brokers = brokers.map(|all| span(counted(all.len(), "broker"), FAINT));
    let title = span(app.tabs.first().map_or("lagprobe", |tab| &tab.name), STRONG);
    let others = app.tabs.iter().skip(1).map(|tab| match tab.needs_a_look {
        true => span(format!("{}!", tab.name), BAD),
        false => span(&tab.name, FAINT),
    });
    let details = [id, brokers].into_iter().flatten().filter(|_| app.tabs.len() < 2);
    let parts = [title].into_iter().chain(coverage).chain(others).chain(details);
    let room = usize::from(area.width).saturating_sub(status.width() + 2);
    text::draw([text::joined(parts.map(Line::from), " · ", room)], area, buffer);
    text::draw([Line::from(status).right_aligned()], area, buffer);
}

/// Shows the age of old figures, so that they are not mistaken for new ones.
fn status(app: &App, round: &Round, now: Instant) -> Span<'static> {
    let waited = now.saturating_duration_since(round.finished);
    let age = seconds(waited + round.took);
    let clock = round.report.analysis.taken_at().strftime("%H:%M:%S UTC");
    if app.is_paused {
        span(format!(" PAUSED, {age} old "), CHOSEN.patch(DOUBT))
    } else if waited + round.took > app.interval * 2 + GRACE {
        span(format!("slow round: {age} old"), DOUBT.bold())
    } else {
        span(format!("every {} · {clock}", human_duration(app.interval)), FAINT)
    }
}

pub fn footer(app: &App, area: Rect, buffer: &mut Buffer) {
    let pause = ("p", if app.is_paused { "resume" } else { "pause" });
    let (back, findings) = (("Esc", "back"), ("f", "findings"));
    let mut keys = match (&app.help, &app.findings, &app.detail) {
        _ if app.list.is_typing => vec![("Enter", "keep"), ("Esc", "clear")],
        (Some(_), ..) => vec![back],
        (_, Some(_), _) => {
            vec![back, ("↑↓", "choose"), ("PgDn", "scroll"), ("Enter", "group"), pause]
        }
        (.., Some(detail)) if detail.shows_members => {
            vec![back, ("Tab", "partitions"), findings, pause]
        }
        (.., Some(_)) => vec![back, ("Tab", "members"), ("s", "sort"), findings, pause],
        _ => vec![("Enter", "open"), ("/", "filter"), ("s", "sort"), findings, pause],
    };
    if app.tabs.len() > 1 && !app.list.is_typing {
        keys.insert(0, ("c", "cluster"));
    }
    let hints = |keys: &[(&str, &str)], width| {
        let hint = |(key, action): &(&str, &str)| {
            Line::from(vec![span(key, ACCENT.bold()), span(format!(" {action}"), FAINT)])
        };
        text::joined(keys.iter().map(hint), "  ", width)
    };
    let width = usize::from(area.width);
    let right =
        hints(if app.list.is_typing { &keys } else { &[("?", "help"), ("q", "quit")] }, width);
    let room = width.saturating_sub(right.width() + 2);
    let left = if app.list.is_typing {
        let typed = text::within(span(&app.list.filter, PLAIN), room.saturating_sub(2));
        Line::from(vec![span("/", ACCENT.bold()), typed, span(" ", CHOSEN)])
    } else {
        hints(&keys, room)
    };
    text::draw([left], area, buffer);
    text::draw([right.right_aligned()], area, buffer);
}

pub fn help(scroll: &mut Scroll, area: Rect, buffer: &mut Buffer) {
    let shown = scroll.fit(HELP.len(), area.height.saturating_sub(1), None);
    let rule = text::rule(span("Help", STRONG).into(), Some((&shown, HELP.len())), area.width);
    let lines = HELP.iter().skip(shown.start).map(|(term, meaning)| {
        Line::from(vec![span(format!("{term:12}"), ACCENT), span(meaning, PLAIN)])
    });
    text::draw([rule].into_iter().chain(lines), area, buffer);
}

pub fn waiting(waited: Duration, area: Rect, buffer: &mut Buffer) {
    let time = if waited.as_secs() == 0 { String::new() } else { seconds(waited) };
    let line = Line::from(vec![span("Reading the cluster… ", PLAIN), span(time, FAINT)]);
    text::draw([Line::default(), line], area, buffer);
}
