//! How the replays went: their outcomes, tool calls, tokens, time and cost.

use reenact_analysis::{Arm, Summary};
use reenact_document::{Document, Table, dollars, duration, grouped, known, reasons, section};

use super::cell;
use super::cell::arm_row;

pub fn outcomes(document: &mut Document, summary: &Summary) {
    let (mut table, mut tape, mut failures) = (Table::new(), Table::new(), Vec::new());
    let has_live = summary.arms.iter().any(|arm| arm.tape.live > 0);
    for arm in &summary.arms {
        let ended = &arm.outcomes;
        let cells = [
            ("Planned", grouped(arm.planned)),
            ("Answered", grouped(arm.answered)),
            ("Refused", grouped(ended.refused)),
            ("Cut off", grouped(ended.cut_off)),
            ("Tool loops", grouped(ended.tool_loop)),
            ("Failed", grouped(ended.failed)),
        ];
        arm_row(&mut table, arm, cells);
        if ended.failed > 0 {
            let reasons = reasons(&ended.failures);
            failures.push(format!("Failed in {}: {reasons}.", arm.name));
        }
        let calls = arm.tape.calls();
        if calls > 0 {
            let cells = [
                ("Calls", grouped(calls)),
                ("Exact", cell::part(arm.tape.exact, calls)),
                ("Approximate", cell::part(arm.tape.approximate, calls)),
                ("Miss", cell::part(arm.tape.miss, calls)),
                ("Decoy", cell::part(arm.tape.decoy, calls)),
            ];
            let live = has_live.then(|| ("Live", cell::part(arm.tape.live, calls)));
            arm_row(&mut tape, arm, cells.into_iter().chain(live));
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
    let mut table = Table::new();
    for arm in summary.arms_run() {
        let usage = arm.usage;
        let cells = [
            ("Input", cell::whole(usage.input_tokens)),
            ("Context", cell::whole(usage.context_tokens)),
            ("Output", cell::whole(usage.output_tokens)),
            ("Characters", cell::whole(usage.answer_chars)),
            ("Tool calls", cell::score(usage.tool_calls)),
            ("Latency", known(usage.latency_ms, duration)),
            ("Cost", dollars(usage.cost_usd)),
            ("Total cost", dollars(usage.total_cost_usd)),
        ];
        arm_row(&mut table, arm, cells);
    }
    let caption = "Means per answered trial, from the original calls, cached or not. Input, context \
                   (the last call's input) and output are in tokens.";
    section(
        document,
        "Tokens, time and cost",
        table.named("cost"),
        caption,
    );
}

fn logged_usage(document: &mut Document, summary: &Summary) {
    let mut table = Table::new();
    let says_any = |arm: &&Arm| arm.usage.answer_chars.or(arm.usage.latency_ms).is_some();
    for arm in summary.arms_run().filter(says_any) {
        let usage = arm.usage;
        let cells = [
            ("Events", grouped(arm.answered)),
            ("Input", cell::whole(usage.input_tokens)),
            ("Output", cell::whole(usage.output_tokens)),
            ("Characters", cell::whole(usage.answer_chars)),
            ("Latency", known(usage.latency_ms, duration)),
            ("Median latency", known(usage.median_latency_ms, duration)),
            ("Cost", dollars(usage.cost_usd)),
            ("Total cost", dollars(usage.total_cost_usd)),
        ];
        arm_row(&mut table, arm, cells);
    }
    let caption = "Means over the events that log each figure. Input and output are in tokens, and \
                   cost is at list price, with no discount for cached input.";
    section(
        document,
        "Tokens, time and cost",
        table.named("cost"),
        caption,
    );
}
