//! A shadow's tables.

use super::{ShadowReport, e_value};
use crate::phrase::{counted, grouped, reasons};
use crate::report::cell::{dollars, effect};
use crate::{Block, Document, Summary, Table, render};

/// What the verdict rests on.
pub(super) fn evidence(document: &mut Document, shadow: &ShadowReport) {
    document.heading("Shadow");
    let budget = (shadow.budget_usd).map(|usd| format!(" of its {}", dollars(Some(usd))));
    let mut traffic = format!(
        "It took up {} and paired {}, for {}{}.",
        counted(shadow.turns, "turn"),
        grouped(shadow.paired),
        dollars(Some(shadow.spent_usd)),
        budget.unwrap_or_default()
    );
    if !shadow.unpaired.is_empty() {
        traffic += &format!(" Left out: {}.", reasons(&shadow.unpaired));
    }
    document.paragraph(traffic);
    let mut table = Table::new().text(&["score"]).figures(&[
        "conversations",
        "lost",
        "won",
        "E-value",
        "effect [95% interval]",
    ]);
    for own in &shadow.evidence.scores {
        let (harm, difference) = (&own.harm, own.difference);
        table.row([
            own.score.clone(),
            grouped(own.conversations),
            grouped(harm.against_candidate),
            grouped(harm.against_incumbent),
            e_value(harm),
            effect(
                Some(difference.estimate),
                Some(difference.low),
                Some(difference.high),
            ),
        ]);
    }
    if !table.rows.is_empty() {
        document.table(table);
        document.paragraph(format!(
            "These hold however often you look. The candidate loses or wins a conversation by its first pair \
             that differs. A split is safe once every interval is above -{}.",
            shadow.evidence.margin
        ));
    }
}

/// The tables of `reenact compare`, without a headline that would rival the verdict.
pub(super) fn usual_tables(document: &mut Document, summary: &Summary) {
    document.heading("The shadow's pairs");
    document.paragraph(
        "The rest is what `reenact compare` gives for the pairs. Its findings hold for one look only, so they \
         explain the verdict and do not decide it.",
    );
    let blocks = render::document(summary).blocks.into_iter();
    let sections = blocks.skip_while(|block| !matches!(block, Block::Heading(_)));
    document.blocks.extend(sections.map(|block| match block {
        Block::Heading(heading) => Block::Heading(format!("Pairs: {heading}")),
        other => other,
    }));
}
