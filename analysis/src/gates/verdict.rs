//! The gate that follows the verdict, overall and in each slice.

use reenact_document::list;
use reenact_records::{Basis, Verdict};

use super::worse::at_most;
use super::{Case, Decision, Failure};
use crate::slices::verdicts::SliceRuling;
use crate::verdict::rules::Doubt;
use crate::verdict::words::{self, WHAT_WOULD_TELL};

pub fn decide(case: &Case, at: usize) -> Decision {
    let (summary, arm) = (case.summary, &case.summary.arms[at]);
    let Some((ruling, said)) = case.rulings[at]
        .as_ref()
        .zip(words::sentences(summary, arm))
    else {
        return Decision::Undecided("It has no verdict yet.".to_owned());
    };
    let slices = || case.slices.iter().filter(|slice| slice.arm == at);
    let names = |keep: &dyn Fn(&SliceRuling) -> bool| {
        at_most(
            slices()
                .filter(|it| keep(it))
                .map(SliceRuling::name)
                .collect(),
        )
    };
    let harmed = names(&|slice| slice.ruling.verdict.shows_harm());
    if ruling.verdict.shows_harm() || !harmed.is_empty() {
        let overall = ruling.by.iter().filter(|_| ruling.verdict.shows_harm());
        let mut losses: Vec<_> = overall
            .map(|name| case.paired_losses(at, name, |_| true))
            .collect();
        for slice in slices().filter(|slice| slice.ruling.verdict.shows_harm()) {
            let is_member =
                case.tally
                    .slices
                    .members(&case.tally.study, &slice.label, &slice.value);
            losses.extend(
                (slice.ruling.by.iter()).map(|name| case.paired_losses(at, name, &is_member)),
            );
        }
        let message = match (ruling.verdict.shows_harm(), harmed.is_empty()) {
            (true, true) => said,
            (true, false) => format!("{said} It does harm with {}.", list(&harmed)),
            (false, _) => format!("It does harm with {}, though not overall.", list(&harmed)),
        };
        return Decision::Failed(Failure::of_losses(case, message, losses));
    }
    // More events may only be wanted to show that a harmless variant is harmless.
    let is_tested = match &ruling.doubt {
        None => ruling.verdict != Verdict::Differs,
        Some(Doubt::Open(_) | Doubt::Turnover | Doubt::Unscored) => true,
        Some(Doubt::Misses(caught)) => *caught >= 0.5,
        Some(Doubt::NoisyRedraw) => case.tally.study.arms[at].changes_only_context(),
        Some(_) => false,
    };
    let has = |doubt: Doubt| names(&|slice| slice.ruling.doubt.as_ref() == Some(&doubt));
    let differing = names(&|slice| slice.ruling.verdict == Verdict::Differs);
    let open = has(Doubt::MayBeLost);
    let is_untested = |label: &&String| {
        let mut own = slices().filter(|slice| slice.label == **label);
        own.all(|it| matches!(it.ruling.doubt, Some(Doubt::TooFew | Doubt::NothingScored)))
    };
    if !is_tested {
        let advice = (ruling.basis == Basis::Likeness && ruling.verdict != Verdict::Withheld)
            .then_some(WHAT_WOULD_TELL);
        return Decision::Undecided(
            [said.as_str()]
                .into_iter()
                .chain(advice)
                .collect::<Vec<_>>()
                .join(" "),
        );
    } else if !differing.is_empty() {
        let (differing, advice) = (list(&differing), WHAT_WOULD_TELL);
        return Decision::Undecided(format!("Its answers differ with {differing}. {advice}"));
    } else if !open.is_empty() {
        return Decision::Undecided(format!(
            "The unscored trials could make it worse with {}.",
            list(&open)
        ));
    } else if let Some(label) = case.tally.study.slices.iter().find(is_untested) {
        return Decision::Undecided(format!(
            "Every slice of {label} has too few events to test."
        ));
    }
    let mut sentences = vec![said];
    match ruling.verdict {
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
    Decision::Passed(sentences.join(" "))
}
