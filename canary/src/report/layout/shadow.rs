//! A shadow's tables.

use reenact_analysis::Summary;
use reenact_document::{Block, Document, Table, counted, dollars, grouped, list, reasons, signed};

use crate::report::content::{ShadowReport, ShadowTurns};
use crate::report::phrases::e_value;

pub fn evidence(document: &mut Document, shadow: &ShadowReport) {
    let Some(turns) = &shadow.turns else {
        return;
    };
    document.heading("Shadow");
    document.paragraph(traffic(shadow, turns));
    let mut table = Table::new().text(&["score"]).figures(&[
        "conversations",
        "lost",
        "won",
        "E-value",
        "effect",
        "95% interval",
    ]);
    for score in &shadow.evidence.scores {
        let (harm, difference) = (&score.harm, score.difference);
        table.row([
            score.score.clone(),
            grouped(score.conversations),
            grouped(harm.against_candidate),
            grouped(harm.against_incumbent),
            e_value(harm),
            span(difference.at_worst, difference.at_best),
            span(difference.low, difference.high),
        ]);
    }
    if !table.rows.is_empty() {
        document.table(table);
        document.paragraph(format!(
            "By {}, the candidate's verdict is `{}`. These figures hold however often you look. The candidate loses or wins a conversation by its first pair \
             that differs. An effect is a range where pairs are in doubt: the answer changed with no judge \
             to grade it, missed the tape or failed. A split is safe once every interval is above -{}.",
            shadow.basis(),
            shadow.verdict(),
            shadow.evidence.margin
        ));
    }
}

fn span(from: f64, to: f64) -> String {
    match [from, to].map(signed) {
        [from, to] if from == to => from,
        [from, to] => format!("{from} to {to}"),
    }
}

fn traffic(shadow: &ShadowReport, turns: &ShadowTurns) -> String {
    let mut text = format!(
        "It took up {} and paired {}, for {} of its {}.",
        counted(turns.turns, "turn"),
        grouped(turns.paired),
        dollars(shadow.spent_usd),
        dollars(Some(shadow.budget_usd))
    );
    if shadow.unconfirmed_usd.is_some_and(|usd| usd > 0.0) {
        text += &format!(
            " Calls that gave no token counts or no reply may have cost up to {} more, which counts against that.",
            dollars(shadow.unconfirmed_usd)
        );
    }
    let left_out = [
        (turns.missed, "asked for what the tape lacks"),
        (turns.failed, "failed"),
        (turns.skipped, "skipped"),
    ];
    let unanswered = [
        (turns.refused, "refused"),
        (turns.cut_off, "cut off"),
        (turns.tool_loop, "in an endless tool loop"),
    ];
    let tape = [
        (turns.tape_exact, "exact"),
        (turns.tape_approximate, "approximate"),
        (turns.tape_miss, "missed"),
    ];
    let parts = [
        ("Not paired", left_out),
        ("Of the candidate's paired answers", unanswered),
        ("Its tool calls on the tape", tape),
    ];
    for (what, counts) in parts {
        let some = counts.into_iter().filter(|(count, _)| *count > 0);
        let some: Vec<_> = some
            .map(|(count, how)| format!("{} {how}", grouped(count)))
            .collect();
        if !some.is_empty() {
            text += &format!(" {what}: {}.", list(&some));
        }
    }
    if !turns.missed_tools.is_empty() {
        text += &format!(" Tools that missed: {}.", reasons(&turns.missed_tools));
    }
    if !turns.reasons.is_empty() {
        text += &format!(
            " Why turns failed or were skipped: {}.",
            reasons(&turns.reasons)
        );
    }
    text
}

/// The tables of `reenact compare`, without a headline that could contradict the verdict.
pub fn usual_tables(document: &mut Document, summary: &Summary) {
    document.heading("The shadow's pairs");
    document.paragraph(
        "The rest is what `reenact compare` gives for the pairs. Its verdict and findings hold for one look only, so they \
         explain the decision above and do not make it.",
    );
    let blocks = reenact_report::document(summary).blocks.into_iter();
    let sections = blocks.skip_while(|block| !matches!(block, Block::Heading(_)));
    document.blocks.extend(sections.map(|block| match block {
        Block::Heading(heading) => Block::Heading(format!("Pairs: {heading}")),
        other => other,
    }));
}
