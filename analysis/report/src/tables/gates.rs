//! The table of gates.

use reenact_analysis::{Gate, GateStatus, Summary};
use reenact_document::{Document, Table, UNKNOWN, grouped, list};

/// The tables name fewer events than `summary.json` does.
const MOST_SHOWN: usize = 5;

pub fn layout(document: &mut Document, summary: &Summary) {
    if summary.gates.is_empty() {
        return;
    }
    document.heading("Gates");
    // With one variant, the column of arms is left out.
    let first = usize::from(summary.declared().count() <= 2);
    let mut table = Table::new().text(&["Arm", "Gate", "Result", "Stage", "Why"][first..]);
    let mut gates: Vec<&Gate> = summary.gates.iter().collect();
    gates.sort_by_key(|gate| (gate.status != GateStatus::Failed, !gate.holds()));
    for gate in gates {
        let result = gate.status.to_string();
        let cells = [
            gate.arm.clone(),
            gate.name.clone(),
            if gate.holds() {
                result.to_uppercase()
            } else {
                result
            },
            (gate.stage).map_or_else(|| UNKNOWN.to_owned(), |stage| stage.to_string()),
            gate.message.clone() + &events(gate),
        ];
        table.row(cells.into_iter().skip(first));
    }
    document.table(table);
}

fn events(gate: &Gate) -> String {
    let mut named: Vec<String> = gate.events.iter().take(MOST_SHOWN).cloned().collect();
    let rest = (gate.count.unwrap_or_default()).saturating_sub(named.len() as u64);
    if rest > 0 {
        named.push(format!("{} more", grouped(rest)));
    }
    match named.is_empty() {
        true => String::new(),
        false => format!(" See {}.", list(&named)),
    }
}
