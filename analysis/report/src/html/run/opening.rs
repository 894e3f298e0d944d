//! A run's first screen: what stands in the way, the most urgent result, and then the others.

use maud::{Markup, html};
use reenact_analysis::{Arm, HeadlinePart, Status, Summary, headline_parts};
use reenact_document::inert;
use reenact_records::Verdict;
use serde_json::Value;

use super::changes::describe;
use super::result::ArmResult;
use crate::html::blocks::prose;
use crate::html::tone::Tone;

const HELD: &str = "The release is held";
/// How the headline's sentences open when they must be read before any verdict.
const URGENT: [(&str, Tone); 6] = [
    (HELD, Tone::Bad),
    ("The averages hide", Tone::Bad),
    ("The run stopped", Tone::Bad),
    ("Every verdict is withheld", Tone::Bad),
    ("A check failed", Tone::Bad),
    ("The run is incomplete", Tone::Unsure),
];

pub struct Opening<'a> {
    pub summary: &'a Summary,
    pub design: &'a Value,
    /// The addresses of those sections, where the page has them.
    pub gates: Option<String>,
    pub checks: Option<String>,
    pub has_explorer: bool,
}

/// The arms that have a verdict, the most urgent first. All the crossed variants together come
/// before any one of them with the same verdict.
pub fn decided(summary: &Summary) -> Vec<(Verdict, &Arm)> {
    let arms = summary.full_combination().into_iter();
    let arms = arms.chain(summary.variants());
    let mut decided: Vec<_> = arms.filter_map(|arm| Some((arm.verdict?, arm))).collect();
    decided.sort_by_key(|(verdict, _)| *verdict);
    decided
}

impl Opening<'_> {
    /// With `enlarges`, the most urgent result is set large.
    pub fn write(&self, enlarges: bool) -> Markup {
        let summary = self.summary;
        let results = decided(summary).into_iter();
        let results = results.map(|(verdict, arm)| ArmResult {
            summary,
            arm,
            verdict,
            change: describe(summary, self.design, arm),
        });
        let results: Vec<ArmResult> = results.collect();
        let (large, small) = results.split_at(usize::from(enlarges).min(results.len()));
        let remarks = inert(&remarks(summary));
        let remarks = remarks.split_inclusive(". ").map(|sentence| {
            let urgent = URGENT.iter().find(|(words, _)| sentence.starts_with(words));
            (urgent.map(|(_, tone)| *tone), sentence)
        });
        let (mut urgent, others): (Vec<_>, Vec<_>) = remarks.partition(|(tone, _)| tone.is_some());
        urgent.sort_by_key(|(_, sentence)| !sentence.starts_with(HELD));
        let others: String = others.into_iter().map(|(_, sentence)| sentence).collect();
        let others = html! { @if !others.is_empty() { p.remarks { (prose(&others)) } } };
        // Attribution's sentences are about the combination, so they follow it at once.
        let explains_large = large.iter().any(|result| result.arm.combination);
        html! {
            @for (tone, sentence) in urgent {
                p class={ "callout alert " (tone.map_or("", Tone::class)) } { (prose(sentence)) (self.link(sentence)) }
            }
            @for result in large { (result.card(self.has_explorer)) }
            @if explains_large { (others) }
            @if !small.is_empty() { ul.results { @for result in small { (result.line()) } } }
            @if !explains_large { (others) }
            (self.failed_check(&results))
        }
    }

    fn link(&self, sentence: &str) -> Markup {
        let link = self.gates.as_ref().filter(|_| sentence.starts_with(HELD));
        html! { @if let Some(link) = link { " " a href=(link) { "See the gates" } } }
    }

    /// Where a verdict is withheld, what the reader needs next is the check's own advice.
    fn failed_check(&self, results: &[ArmResult]) -> Markup {
        let is_withheld = (results.iter()).any(|result| result.verdict == Verdict::Withheld);
        let mut checks = self.summary.checks.iter();
        let failed = checks.find(|check| is_withheld && check.status == Status::Fail);
        html! {
            @if let (Some(check), Some(link)) = (failed, &self.checks) {
                p.remarks { (prose(&inert(&check.message))) " " a href=(link) { "See the checks" } }
            }
        }
    }
}

/// What the headline says beyond each arm's verdict: its causes, its limits and its gates.
fn remarks(summary: &Summary) -> String {
    let parts = headline_parts(summary).into_iter();
    let remarks = parts.filter_map(|part| match part {
        HeadlinePart::Opening(text) | HeadlinePart::Remark(text) => Some(text),
        HeadlinePart::Verdict(_) => None,
    });
    remarks.collect::<Vec<_>>().join(" ")
}
