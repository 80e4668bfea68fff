//! What `lagprobe upgrade` prints.

use std::collections::BTreeMap;
use std::io::{self, Write};

use serde_json::json;

use super::grid::{self, Cell, Column};
use super::json::{FindingJson, SCHEMA, write_line};
use super::terminal::{BAD, DOUBT, GOOD, STRONG};
use super::{Terminal, findings};
use crate::diagnose::rules::upgrade::{ClientVerdict, LiveClients, Upgrade};

fn works(works: bool) -> Cell {
    if works { Cell::new("works").styled(GOOD) } else { Cell::new("breaks").styled(BAD) }
}

pub(crate) fn write(out: &mut dyn Write, upgrade: &Upgrade, terminal: Terminal) -> io::Result<()> {
    let release = upgrade.broker.release;
    if !upgrade.clients.is_empty() {
        let columns = ["CLIENT", "FETCH LAG", "CONSUME", "PRODUCE", "LOG IN", "LOWEST THAT WORKS"]
            .map(Column::text);
        let row = |it: &ClientVerdict| {
            let broken =
                Vec::from_iter(it.logins.iter().filter(|it| it.1 == Some(false)).map(|it| it.0));
            let login = if broken.is_empty() {
                works(true)
            } else {
                Cell::new(format!("{} breaks", broken.join(","))).styled(BAD)
            };
            let lowest = it
                .breaks()
                .then(|| it.lowest_working(&upgrade.broker).map_or("none".into(), |it| it.id()));
            let abilities = it.abilities;
            [
                Cell::new(it.client.id()),
                works(abilities.fetch_lag),
                match abilities.consume && !abilities.reset {
                    true => Cell::new("only from a commit").styled(BAD),
                    false => works(abilities.consume),
                },
                works(abilities.produce),
                login,
                Cell::new(lowest.unwrap_or_default()),
            ]
        };
        terminal.paragraph(out, "", STRONG, &format!("On Kafka {release}:"))?;
        grid::write(out, terminal, &columns, || upgrade.clients.iter().map(row))?;
    }
    if let Some(live) = &upgrade.live {
        let lead = if upgrade.clients.is_empty() { "" } else { "\n" };
        let columns = [
            Column::text("GROUP"),
            Column::number("MEMBERS"),
            Column::text("GUESS"),
            Column::text("IF SO"),
            Column::remarks("CLUES"),
        ];
        let row = |it: &LiveClients| {
            let verdict =
                it.breaks.map_or(Cell::new("unknown").styled(DOUBT), |breaks| works(!breaks));
            [
                Cell::new(&it.group),
                Cell::new(it.members),
                Cell::new(&it.guess),
                verdict,
                Cell::new(it.guess.clues.join(", ")),
            ]
        };
        let heading = match live.is_empty() {
            true => "No group with members was seen.",
            false => {
                "Guesses from the live groups. Producers, and consumers that join no group, cannot be seen:"
            }
        };
        terminal.paragraph(out, lead, STRONG, heading)?;
        if !live.is_empty() {
            grid::write(out, terminal, &columns, || live.iter().map(row))?;
        }
    }
    findings::write_each(out, upgrade.findings.iter(), terminal)
}

pub(crate) fn write_json(out: &mut dyn Write, upgrade: &Upgrade) -> io::Result<()> {
    let client = |it: &ClientVerdict| {
        json!({
            "client": it.client.id(),
            "breaks": it.breaks(),
            "fetch_lag": it.abilities.fetch_lag,
            "consume": it.abilities.consume,
            "consume_without_commit": it.abilities.reset,
            "produce": it.abilities.produce,
            "logins": BTreeMap::from(it.logins),
            "broken_apis": it.broken_apis(),
            "lowest_working": it.lowest_working(&upgrade.broker).map(|it| it.id()),
        })
    };
    let group = |it: &LiveClients| {
        let guess = json!({ "library": it.guess.library, "from": it.guess.from, "before": it.guess.before, "breaks": it.breaks });
        json!({ "group": it.group, "members": it.members, "guess": guess, "clues": it.guess.clues })
    };
    let document = json!({
        "schema": SCHEMA,
        "to": upgrade.broker.release.to_string(),
        "clients": Vec::from_iter(upgrade.clients.iter().map(client)),
        "groups": upgrade.live.as_ref().map(|live| Vec::from_iter(live.iter().map(group))),
        "findings": Vec::from_iter(upgrade.findings.iter().map(FindingJson::of)),
    });
    write_line(out, &document)
}
