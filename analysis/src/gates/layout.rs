//! The gates in the headline and in the tables.

use super::{Gate, GateStatus};
use crate::phrase::{counted, gather, grouped, list};
use crate::report::cell::UNKNOWN;
use crate::{Document, Summary, Table};

/// The tables name fewer events than `summary.json` does.
const MOST_SHOWN: usize = 5;

/// The summary's headline, with what the gates decided.
pub(super) fn headline(summary: &Summary) -> String {
    let findings = &summary.headline;
    // A run that stopped says so first, and holds nothing until it goes on.
    let has_failed = |gate: &Gate| gate.status == GateStatus::Failed;
    if summary.gates.is_empty() || !(summary.complete || summary.gates.iter().any(has_failed)) {
        return findings.clone();
    }
    if !summary.is_held() {
        return format!("{findings} Every gate passed.");
    }
    let with = |status, verb: &str| {
        let gates = summary.gates.iter().filter(|gate| gate.status == status);
        let names = gather(gates.map(|gate| (gate.name.as_str(), ())));
        let names: Vec<&str> = names.into_iter().map(|named| named.0).collect();
        let count = counted(names.len() as u64, "gate");
        (!names.is_empty()).then(|| format!("{count} {verb} ({})", names.join("; ")))
    };
    let causes = [
        with(GateStatus::Failed, "failed"),
        with(GateStatus::Undecided, "could not be decided"),
    ];
    let causes: Vec<String> = causes.into_iter().flatten().collect();
    format!("{findings} The release is held: {}.", list(&causes))
}

pub(crate) fn layout(document: &mut Document, summary: &Summary) {
    if summary.gates.is_empty() {
        return;
    }
    document.heading("Gates");
    // With one variant, its name would fill a column.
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
