//! Links from the table of gates to their events in the explorer.

use maud::{Markup, html};
use reenact_analysis::{Gate, Summary};
use reenact_document::{Document, grouped, inert};

use crate::html::blocks::{LinkedCell, prose};
use crate::html::download::encoded;

pub fn linked_events(summary: &Summary, document: &Document) -> Vec<LinkedCell> {
    let Some(table) = document.tables().find(|table| table.name == "gates") else {
        return Vec::new();
    };
    let column = |heading| (table.columns.iter()).position(|column| column.heading == heading);
    let (arm, name) = (column("Arm"), column("Gate"));
    let linked = table.rows.iter().enumerate().filter_map(|(row, cells)| {
        let is_its_row = |gate: &&Gate| {
            arm.is_none_or(|at| cells[at] == gate.arm)
                && name.is_some_and(|at| cells[at] == gate.name)
        };
        let gate = summary.gates.iter().find(is_its_row)?;
        (!gate.events.is_empty()).then(|| LinkedCell {
            table: table.name.clone(),
            row,
            markup: why(gate),
        })
    });
    linked.collect()
}

fn why(gate: &Gate) -> Markup {
    let rest = (gate.count.unwrap_or_default()).saturating_sub(gate.events.len() as u64);
    html! {
        (prose(&inert(&gate.message))) " See "
        @for (at, event) in gate.events.iter().enumerate() {
            @if at > 0 { ", " }
            a href={ "#event=" (encoded(event)) "&arm=" (encoded(&gate.arm)) } { bdi { (inert(event)) } }
        }
        @if rest > 0 { " and " (grouped(rest)) " more" }
        "."
    }
}
