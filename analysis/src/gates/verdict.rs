//! The gate that follows the verdict, overall and in each slice.

use reenact_document::list;
use reenact_records::{Basis, Verdict};

use super::inputs::{Failure, GateInputs, GateOutcome};
use crate::slices::SliceConclusion;
use crate::verdict::conclusion::Doubt;
use crate::verdict::words;
use crate::verdict::words::WHAT_WOULD_TELL;
use crate::words::at_most;

pub fn decide(inputs: &GateInputs, at: usize) -> GateOutcome {
    let (summary, arm) = (inputs.summary, &inputs.summary.arms[at]);
    let Some((conclusion, verdict_text)) = inputs.conclusions[at]
        .as_ref()
        .zip(words::sentences(summary, arm))
    else {
        return GateOutcome::Undecided("It has no verdict yet.".to_owned());
    };
    let slices = || inputs.slices.iter().filter(|slice| slice.arm == at);
    let names = |keep: &dyn Fn(&SliceConclusion) -> bool| {
        let kept = slices().filter(|slice| keep(slice));
        at_most(kept.map(SliceConclusion::name).collect())
    };
    let harmed = names(&|slice| slice.conclusion.verdict.shows_harm());
    if conclusion.verdict.shows_harm() || !harmed.is_empty() {
        let overall = conclusion
            .by
            .iter()
            .filter(|_| conclusion.verdict.shows_harm());
        let mut losses: Vec<_> = overall
            .map(|name| inputs.paired_losses(at, name, |_| true))
            .collect();
        for slice in slices().filter(|slice| slice.conclusion.verdict.shows_harm()) {
            let is_member = inputs.tally.slice_members(&slice.label, &slice.value);
            losses.extend(
                (slice.conclusion.by.iter()).map(|name| inputs.paired_losses(at, name, &is_member)),
            );
        }
        let message = match (conclusion.verdict.shows_harm(), harmed.is_empty()) {
            (true, true) => verdict_text,
            (true, false) => format!("{verdict_text} It does harm with {}.", list(&harmed)),
            (false, _) => format!("It does harm with {}, though not overall.", list(&harmed)),
        };
        return GateOutcome::Failed(Failure::of_losses(inputs, message, losses));
    }
    // An inconclusive verdict passes if it could have shown harm, and only fell short of ruling
    // harm out.
    let is_tested = match &conclusion.doubt {
        None => conclusion.verdict != Verdict::Differs,
        Some(Doubt::Open(_) | Doubt::Turnover | Doubt::Unscored) => true,
        Some(Doubt::Misses(caught)) => *caught >= 0.5,
        Some(Doubt::NoisyRedraw) => inputs.tally.study.arms[at].changes_only_context(),
        Some(_) => false,
    };
    let has = |doubt: Doubt| names(&|slice| slice.conclusion.doubt.as_ref() == Some(&doubt));
    let differing = names(&|slice| slice.conclusion.verdict == Verdict::Differs);
    let open = has(Doubt::MayBeLost);
    let is_untested = |label: &&String| {
        let mut own = slices().filter(|slice| slice.label == **label);
        own.all(|slice| {
            matches!(
                slice.conclusion.doubt,
                Some(Doubt::TooFew | Doubt::NothingScored)
            )
        })
    };
    if !is_tested {
        let advice = (conclusion.basis == Basis::Likeness
            && conclusion.verdict != Verdict::Withheld)
            .then_some(WHAT_WOULD_TELL);
        let advice = advice.map_or_else(String::new, |advice| format!(" {advice}"));
        return GateOutcome::Undecided(verdict_text + &advice);
    } else if !differing.is_empty() {
        let (differing, advice) = (list(&differing), WHAT_WOULD_TELL);
        return GateOutcome::Undecided(format!("Its answers differ with {differing}. {advice}"));
    } else if !open.is_empty() {
        return GateOutcome::Undecided(format!(
            "The unscored trials could make it worse with {}.",
            list(&open)
        ));
    } else if let Some(label) = inputs.tally.study.slices.iter().find(is_untested) {
        return GateOutcome::Undecided(format!(
            "Every slice of {label} has too few events to test."
        ));
    }
    let mut sentences = vec![verdict_text];
    match conclusion.verdict {
        Verdict::Same => sentences.push(
            "That leaves open whether the answers that did change are right, and whether the \
             others ever were."
                .to_owned(),
        ),
        Verdict::Inconclusive => {
            sentences.push("No harm was established, and none is ruled out.".to_owned())
        }
        _ => {}
    }
    let small = has(Doubt::TooFew);
    sentences
        .extend((!small.is_empty()).then(|| format!("Too few events to test: {}.", list(&small))));
    GateOutcome::Passed(sentences.join(" "))
}
