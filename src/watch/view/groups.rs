//! The first page: a row for each group.

use ratatui::buffer::Buffer;
use ratatui::layout::Constraint::{Fill, Length};
use ratatui::layout::{Layout, Rect};
use ratatui::text::{Line, Span};

use super::table::{self, Column};
use super::text::{self, ACCENT, CHOSEN, FAINT, PLAIN, STRONG, grouped, or_dash, span};
use super::{chart, findings};
use crate::analysis::{GroupReport, Rates};
use crate::model::counted;
use crate::render::words::seconds;
use crate::render::{Note, Weight};
use crate::watch::app::GroupList;
use crate::watch::dashboard::{Dashboard, Figures, SortKey};

const LONGEST_NAME: usize = 80;

struct GroupRow<'a> {
    group: GroupReport<'a>,
    figures: Figures,
    is_chosen: bool,
}

pub fn draw(dashboard: &Dashboard, list: &mut GroupList, area: Rect, buffer: &mut Buffer) {
    let (report, found) = (dashboard.report(), dashboard.findings(None));
    if report.groups().len() == 0 {
        return findings::instead_of_groups(report, area, buffer);
    }
    let pane = findings::pane_height(found.len(), list.order.len() + 3, area.height);
    let [summary, rule, rows, pane] =
        Layout::vertical([Length(1), Length(1), Fill(1), Length(pane)]).areas(area);
    let shown = list.scroll.fit(list.order.len(), rows.height.saturating_sub(1), Some(list.cursor));
    let title = match list.filter.as_str() {
        "" => Line::default(),
        filter => Line::from(vec![
            span(format!("{} with ", counted(grouped(list.order.len()), "group")), PLAIN),
            span(filter, ACCENT.bold()),
        ]),
    };
    text::draw([overview(dashboard, area.width.into())], summary, buffer);
    text::draw([text::rule(title, Some((&shown, list.order.len())), area.width)], rule, buffer);
    let shown = Vec::from_iter(shown.filter_map(|place| {
        let (group, figures) = dashboard.group(*list.order.get(place)?)?;
        Some(GroupRow { group, figures, is_chosen: place == list.cursor })
    }));
    if list.order.is_empty() {
        let advice = "No group or topic has that in its name. Esc shows all.";
        text::draw([span(advice, FAINT).into()], rows, buffer);
    } else {
        table::draw(&columns(dashboard), &shown, Some(list.sort), rows, buffer);
    }
    findings::pane(&found, pane, buffer);
}

fn columns<'a>(dashboard: &'a Dashboard) -> Vec<Column<'a, GroupRow<'a>>> {
    let health = |row: &GroupRow<'_>| row.figures.health;
    let rate = |title, pick: fn(Rates) -> Option<f64>| {
        Column::figure(title, 5, move |row: &GroupRow<'_>| {
            or_dash(row.group.summary().rates().and_then(pick).map(text::rate))
        })
    };
    let name =
        |row: &GroupRow<'_>| span(row.group.name(), if row.is_chosen { CHOSEN } else { PLAIN });
    let trend = move |row: &GroupRow<'_>, width| {
        let (points, style) =
            (dashboard.round.series.of(row.group.name()), health(row).map(text::health_style));
        style.map(|style| chart::sparkline(points, width, style)).unwrap_or_default()
    };
    let report = dashboard.report();
    let age = |row: &GroupRow<'_>| match report.analysis.shows_ages() {
        true => text::age(row.figures.age),
        false => Span::default(),
    };
    let eta = |row: &GroupRow<'_>| or_dash(row.group.summary().eta().map(seconds));
    let has_eta = report.groups().any(|group| group.summary().eta().is_some());
    // A minor note is not worth the width of a column.
    let note = |row: &GroupRow<'_>| match Note::of_group(row.group) {
        note if note.weight == Weight::Aside => Span::default(),
        note => text::note(&note),
    };
    let name_width = dashboard.widest_name.min(LONGEST_NAME);
    vec![
        Column::name("GROUP", 16, name).preferred_width(name_width).sorts(SortKey::Name),
        Column::word("HEALTH", 14, move |row| text::health(health(row)))
            .sorts(SortKey::Health)
            .expendable(9),
        Column::figure("LAG", 9, |row: &GroupRow<'_>| text::lag(&row.group.summary()))
            .sorts(SortKey::Lag),
        Column::picture("TREND", 8, trend).preferred_width(30).expendable(7),
        Column::figure("AGE", 7, age).sorts(SortKey::Age).expendable(8),
        rate("IN/s", |rates| rates.produce_rate).expendable(5),
        rate("OUT/s", |rates| rates.consume_rate).expendable(5),
        Column::figure("ETA", 7, eta).expendable(if has_eta { 6 } else { 3 }),
        Column::figure("MEMBERS", 0, |row: &GroupRow<'_>| or_dash(row.group.member_count()))
            .expendable(2),
        Column::note(22, note).expendable(1),
    ]
}

fn overview(dashboard: &Dashboard, width: usize) -> Line<'static> {
    let report = dashboard.report();
    let count = Line::from(span(counted(grouped(report.groups().len()), "group"), STRONG));
    let total = text::amount(report.analysis.total_lag(), report.coverage());
    let lag = Line::from(vec![span("lag ", FAINT), total]);
    let healths = dashboard.healths.iter().rev().map(|(&health, &count)| {
        let word = text::health(Some(health));
        Line::from(span(format!("{} {}", grouped(count), word.content), word.style))
    });
    text::joined([count, lag].into_iter().chain(healths), "  ", width)
}
