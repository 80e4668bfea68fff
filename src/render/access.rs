//! What `lagprobe access` prints.

use std::io::{self, Write};

use serde_json::json;

use super::grid::{self, Cell, Column};
use super::json::{FindingJson, SCHEMA, write_line};
use super::terminal::{BAD, DOUBT, GOOD, STRONG};
use super::{Terminal, findings};
use crate::diagnose::rules::access::{Access, Held, Judgement};
use crate::model::Acl;

pub(crate) fn write(out: &mut dyn Write, access: &Access, terminal: Terminal) -> io::Result<()> {
    let (who, purpose) = (&access.principal, access.purpose.as_str());
    let from = access.host.map(|host| format!(" from {host}")).unwrap_or_default();
    let columns = [
        Column::text("HELD"),
        Column::text("OPERATION"),
        Column::text("RESOURCE"),
        Column::remarks("WHY"),
    ];
    let row = |it: &Judgement| {
        let (word, style) = match it.held {
            Held::Yes => ("yes", GOOD),
            Held::Unknown => ("unknown", DOUBT),
            Held::No => ("no", BAD),
        };
        let resource = format!("{} {}", it.right.resource_type, it.right.name);
        [
            Cell::new(word).styled(style),
            Cell::new(it.right.operation),
            Cell::new(resource),
            Cell::new(&it.why),
        ]
    };
    if !access.rights.is_empty() {
        terminal.paragraph(
            out,
            "",
            STRONG,
            &format!("The rights of {who}{from}, for {purpose}:"),
        )?;
        grid::write(out, terminal, &columns, || access.rights.iter().map(row))?;
    }
    findings::write_each(out, access.findings.iter(), terminal)?;
    match access.held() {
        Held::Yes => terminal.paragraph(out, "\n", GOOD, "Each of these rights is held."),
        _ => Ok(()),
    }
}

pub(crate) fn write_json(out: &mut dyn Write, access: &Access) -> io::Result<()> {
    let right = |it: &Judgement| {
        let decisive = it.decision.iter().flat_map(|it| it.denies.iter().copied().chain(it.allow));
        let near = it.near_misses.iter().map(|&(it, why)| json!({ "acl": acl(it), "why": why }));
        json!({
            "operation": it.right.operation.to_string(),
            "resource_type": it.right.resource_type.to_string(),
            "name": it.right.name,
            "held": it.held.known(),
            "basis": if it.is_from_broker { "broker" } else { "acls" },
            "why": it.why,
            "acls": Vec::from_iter(decisive.map(acl)),
            "near_misses": Vec::from_iter(near),
        })
    };
    let document = json!({
        "schema": SCHEMA,
        "principal": access.principal,
        "host": access.host,
        "purpose": access.purpose.as_str(),
        "held": access.held().known(),
        "rights": Vec::from_iter(access.rights.iter().map(right)),
        "findings": Vec::from_iter(access.findings.iter().map(FindingJson::of)),
    });
    write_line(out, &document)
}

fn acl(acl: &Acl) -> serde_json::Value {
    json!({
        "permission": if acl.allows { "allow" } else { "deny" },
        "principal": acl.principal,
        "host": acl.host,
        "operation": acl.operation.to_string(),
        "resource_type": acl.resource_type.to_string(),
        "name": acl.name,
        "pattern_type": if acl.is_prefix { "prefixed" } else { "literal" },
    })
}
