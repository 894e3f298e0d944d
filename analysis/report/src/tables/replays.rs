//! How the replays went: their outcomes, tool calls, tokens, time and cost.

use reenact_analysis::{Arm, Summary};
use reenact_document::{Document, Table, dollars, grouped, known, reasons, section};

use super::cell;

pub fn outcomes(document: &mut Document, summary: &Summary) {
    let mut table = Table::new().text(&["Arm"]).figures(&[
        "Planned",
        "Answered",
        "Refused",
        "Cut off",
        "Tool loops",
        "Failed",
    ]);
    let has_live = summary.arms.iter().any(|arm| arm.tape.live > 0);
    let mut headings = vec!["Calls", "Exact", "Approximate", "Miss", "Decoy"];
    headings.extend(has_live.then_some("Live"));
    let mut tape = Table::new().text(&["Arm"]).figures(&headings);
    let mut failures = Vec::new();
    for arm in &summary.arms {
        let ended = &arm.outcomes;
        let counts = [
            arm.planned,
            arm.answered,
            ended.refused,
            ended.cut_off,
            ended.tool_loop,
            ended.failed,
        ];
        table.row([arm.label()].into_iter().chain(counts.map(grouped)));
        if ended.failed > 0 {
            failures.push(format!(
                "Failed in {}: {}.",
                arm.name,
                reasons(&ended.failures)
            ));
        }
        let calls = arm.tape.calls();
        if calls > 0 {
            let kinds = [
                arm.tape.exact,
                arm.tape.approximate,
                arm.tape.miss,
                arm.tape.decoy,
            ];
            let kinds = kinds.into_iter().chain(has_live.then_some(arm.tape.live));
            let shares = kinds.map(|count| cell::part(count, calls));
            tape.row([arm.label(), grouped(calls)].into_iter().chain(shares));
        }
    }
    let caption =
        "Refusals, cut-off answers and loops are answered and scored; failed trials are not.";
    section(document, "Trials", table, caption);
    document.list(failures);
    let caption = if has_live {
        "How each call was answered: by the tape of logged results, or live by the real tool."
    } else {
        "How the tape of logged results answered each call."
    };
    section(document, "Tool calls", tape, caption);
}

pub fn usage(document: &mut Document, summary: &Summary) {
    if summary.comparison.is_some() {
        return logged_usage(document, summary);
    }
    let mut table = Table::new().text(&["Arm"]).figures(&[
        "Input",
        "Context",
        "Output",
        "Characters",
        "Tool calls",
        "Latency",
        "Cost",
        "Total cost",
    ]);
    for arm in summary.arms_run() {
        let usage = arm.usage;
        table.row([
            arm.label(),
            cell::whole(usage.input_tokens),
            cell::whole(usage.context_tokens),
            cell::whole(usage.output_tokens),
            cell::whole(usage.answer_chars),
            cell::score(usage.tool_calls),
            known(usage.latency_ms, duration),
            dollars(usage.cost_usd),
            dollars(usage.total_cost_usd),
        ]);
    }
    let caption = "Means per answered trial, from the original calls, cached or not. Input, context \
                   (the last call's input) and output are in tokens.";
    section(document, "Tokens, time and cost", table, caption);
}

fn logged_usage(document: &mut Document, summary: &Summary) {
    let mut table = Table::new().text(&["Arm"]).figures(&[
        "Events",
        "Input",
        "Output",
        "Characters",
        "Latency",
        "Median latency",
        "Cost",
        "Total cost",
    ]);
    let says_any = |arm: &&Arm| arm.usage.answer_chars.or(arm.usage.latency_ms).is_some();
    for arm in summary.arms_run().filter(says_any) {
        let usage = arm.usage;
        table.row([
            arm.label(),
            grouped(arm.answered),
            cell::whole(usage.input_tokens),
            cell::whole(usage.output_tokens),
            cell::whole(usage.answer_chars),
            known(usage.latency_ms, duration),
            known(usage.median_latency_ms, duration),
            dollars(usage.cost_usd),
            dollars(usage.total_cost_usd),
        ]);
    }
    let caption = "Means over the events that log each figure. Input and output are in tokens, and \
                   cost is at list price, with no discount for cached input.";
    section(document, "Tokens, time and cost", table, caption);
}

fn duration(ms: f64) -> String {
    if ms < 1000.0 {
        format!("{ms:.0} ms")
    } else {
        format!("{:.1} s", ms / 1000.0)
    }
}
