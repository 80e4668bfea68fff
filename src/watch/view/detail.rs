//! One group: its figures, a chart, and its partitions or members.

use ratatui::buffer::Buffer;
use ratatui::layout::Constraint::{Fill, Length};
use ratatui::layout::{Layout, Rect};
use ratatui::text::{Line, Span};

use super::table::{self, Column};
use super::text::{self, ACCENT, CHOSEN, DOUBT, FAINT, PLAIN, STRONG, grouped, or_dash, span};
use super::{chart, findings};
use crate::analysis::{Coverage, GroupReport, MemberReport, PartitionReport, Rates, Summary};
use crate::model::counted;
use crate::render::words::{no_member, seconds};
use crate::render::{Note, lag_to_sort_by};
use crate::report::Report;
use crate::watch::app::Detail;
use crate::watch::dashboard::{Dashboard, Figures, SortKey};

pub fn draw(dashboard: &Dashboard, detail: &mut Detail, area: Rect, buffer: &mut Buffer) {
    let (report, found) = (dashboard.report(), dashboard.findings(Some(&detail.group)));
    let group = dashboard.group_named(&detail.group);
    let chart_height = if area.height >= 18 { (area.height / 4).min(12) } else { 0 };
    let rows = group.map_or(0, |(group, _)| group.partitions().len());
    let pane =
        findings::pane_height(found.len(), rows + usize::from(chart_height) + 4, area.height);
    let [top, chart, rule, table, pane] =
        Layout::vertical([Length(2), Length(chart_height), Length(1), Fill(1), Length(pane)])
            .areas(area);
    let health = group.and_then(|(_, figures)| figures.health);
    let style = health.map_or(FAINT, text::health_style);
    chart::draw(dashboard.round.series.of(&detail.group), style, chart, buffer);
    findings::pane(&found, pane, buffer);
    let width = usize::from(area.width);
    let name = text::within(span(&detail.group, ACCENT.bold()), width);
    let Some((group, figures)) = group else {
        let why = match report.coverage() {
            Coverage::Complete => "It no longer exists.",
            _ => "It could not be read in the latest round.",
        };
        return text::draw([name.into(), span(why, DOUBT).into()], top, buffer);
    };
    text::draw([identity(name, group, width), figures_line(group, figures, width)], top, buffer);

    let height = table.height.saturating_sub(1);
    let (shown, count) = if detail.shows_members {
        let members = group.by_member();
        let shown = detail.scroll.fit(members.len(), height, None);
        let rows = members.get(shown.clone()).unwrap_or_default();
        table::draw(&member_columns(report, group), rows, None, table, buffer);
        (shown, members.len())
    } else {
        let mut partitions = Vec::from_iter(group.by_partition());
        detail.sort.apply(
            &mut partitions,
            |it| it.1.health(),
            |it| lag_to_sort_by(&it.1),
            |it| it.1.age(),
        );
        let shown = detail.scroll.fit(partitions.len(), height, None);
        let rows = partitions.get(shown.clone()).unwrap_or_default();
        table::draw(&partition_columns(report), rows, Some(detail.sort), table, buffer);
        (shown, partitions.len())
    };
    let tab = |title, is_open| span(title, if is_open { CHOSEN } else { FAINT });
    let tabs =
        vec![tab(" Partitions ", !detail.shows_members), tab(" Members ", detail.shows_members)];
    text::draw([text::rule(tabs.into(), Some((&shown, count)), area.width)], rule, buffer);
}

fn identity(name: Span<'static>, group: GroupReport<'_>, width: usize) -> Line<'static> {
    let state_style = if group.is_rebalancing() { DOUBT } else { PLAIN };
    let parts = [
        Some(name),
        Some(text::note(&Note::of_group(group))).filter(|note| note.width() > 0),
        group.state().map(|state| span(state, state_style)),
        group.member_count().map(|count| span(counted(count, "member"), PLAIN)),
        group.group_type().map(|kind| span(kind, PLAIN)),
        group.coordinator().map(|id| span(format!("coordinator {id}"), PLAIN)),
    ];
    text::joined(parts.into_iter().flatten().map(Line::from), " · ", width)
}

fn figures_line(group: GroupReport<'_>, figures: Figures, width: usize) -> Line<'static> {
    let labelled = |label: &str, value| Line::from(vec![span(format!("{label} "), FAINT), value]);
    let rate = |label, rate: Option<f64>| {
        Some(labelled(label, span(format!("{}/s", text::rate(rate?)), PLAIN)))
    };
    let summary = group.summary();
    let rates = summary.rates().unwrap_or_default();
    let parts = [
        figures.health.map(|health| text::health(Some(health)).into()),
        Some(labelled("lag", text::lag(&summary))),
        figures.age.map(|age| labelled("age", text::age(Some(age)))),
        rate("in", rates.produce_rate),
        rate("out", rates.consume_rate),
        summary.eta().map(|eta| labelled("ETA", span(seconds(eta), STRONG))),
    ];
    text::joined(parts.into_iter().flatten(), "  ", width)
}

fn age_cell(report: &Report, summary: &Summary<'_>) -> Span<'static> {
    if report.analysis.shows_ages() { text::age(summary.age()) } else { Span::default() }
}

type PartitionRow<'a> = (PartitionReport<'a>, Summary<'a>);

fn partition_columns<'a>(report: &'a Report) -> Vec<Column<'a, PartitionRow<'a>>> {
    type Row<'a> = PartitionRow<'a>;
    let member = |title, least, part: fn(MemberReport<'a>) -> &'a str| {
        Column::name(title, least, move |(row, _): &Row<'a>| {
            span(row.member.map_or("", part), PLAIN)
        })
    };
    let rate = |title, pick: fn(Rates) -> Option<f64>| {
        Column::figure(title, 5, move |(_, own): &Row<'a>| {
            or_dash(own.rates().and_then(pick).map(text::rate))
        })
    };
    let name = |(row, _): &Row<'_>| span(format!("{}-{}", row.topic, row.partition), PLAIN);
    vec![
        Column::name("PARTITION", 18, name).sorts(SortKey::Name),
        Column::word("HEALTH", 14, |(_, own): &Row<'_>| text::health(own.health()))
            .sorts(SortKey::Health)
            .expendable(9),
        Column::figure("LAG", 7, |(_, own): &Row<'_>| text::lag(own)).sorts(SortKey::Lag),
        Column::figure("AGE", 7, |(_, own): &Row<'_>| age_cell(report, own))
            .sorts(SortKey::Age)
            .expendable(8),
        rate("IN/s", |rates| rates.produce_rate).expendable(3),
        rate("OUT/s", |rates| rates.consume_rate).expendable(3),
        Column::figure("COMMITTED", 0, |(row, _): &Row<'_>| or_dash(row.committed)).expendable(5),
        Column::figure("LOG-END", 0, |(row, _): &Row<'_>| or_dash(row.log_end)).expendable(4),
        member("CLIENT-ID", 14, |member| member.client_id).expendable(6),
        member("HOST", 16, |member| member.host).expendable(2),
        Column::note(16, |(row, own): &Row<'_>| text::note(&Note::of_partition(row, own)))
            .expendable(7),
    ]
}

type MemberRow<'a> = (Option<MemberReport<'a>>, Summary<'a>);

fn member_columns<'a>(
    report: &'a Report,
    group: GroupReport<'a>,
) -> Vec<Column<'a, MemberRow<'a>>> {
    type Row<'a> = MemberRow<'a>;
    let client = move |(member, _): &Row<'_>| {
        member.map_or_else(|| span(no_member(group), FAINT), |member| span(member.client_id, PLAIN))
    };
    let part = |title, part: fn(MemberReport<'a>) -> &'a str| {
        Column::name(title, 16, move |(member, _): &Row<'a>| span(member.map_or("", part), PLAIN))
    };
    let count = |(_, own): &Row<'_>| span(grouped(own.partitions()), PLAIN);
    vec![
        Column::name("CLIENT-ID", 16, client),
        Column::word("HEALTH", 14, |(_, own): &Row<'_>| text::health(own.health())).expendable(5),
        Column::figure("LAG", 7, |(_, own): &Row<'_>| text::lag(own)),
        Column::figure("AGE", 7, |(_, own): &Row<'_>| age_cell(report, own)).expendable(3),
        Column::figure("PARTITIONS", 0, count).expendable(2),
        part("HOST", |member| member.host).expendable(4),
        part("MEMBER-ID", |member| member.id).expendable(1),
    ]
}
