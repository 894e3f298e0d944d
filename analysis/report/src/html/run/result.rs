//! One variant's result: its verdict, its change, before and after, and broke against mended.

use maud::{Markup, html};
use reenact_analysis::{Arm, Finding, GradedBy, Paired, Summary};
use reenact_document::{counted, grouped, inert, percent, signed};
use reenact_records::{
    Against, Basis, CHANGED, CORRECT, PREFERENCE, Scale, Source, Verdict, WRONG,
};

use crate::html::blocks::prose;
use crate::html::plot::scale::length;
use crate::html::tone::Tone;
use crate::words::provisional;

const MOST_MEASURES: usize = 2;
/// A pairwise judge's score for two answers that are equally good.
const TIE: f64 = 0.5;

pub struct ArmResult<'a> {
    pub summary: &'a Summary,
    pub arm: &'a Arm,
    pub verdict: Verdict,
    pub change: String,
}

/// One instrument's level in the control and in the variant.
struct Measure {
    name: String,
    before: Option<String>,
    after: String,
    interval: Option<String>,
    n: u64,
    is_harmed: bool,
}

impl ArmResult<'_> {
    fn tone(&self) -> Tone {
        Tone::of_outcome(&self.verdict.to_string()).unwrap_or(Tone::Muted)
    }

    /// The large form, for the most urgent variant.
    pub fn card(&self, has_explorer: bool) -> Markup {
        let (tone, measures) = (self.tone(), self.measures());
        let control = self.summary.control();
        let predicate = match self.verdict {
            Verdict::Differs => format!("differs from the {control}"),
            Verdict::Same => format!("is the same as the {control}"),
            verdict => format!("is {verdict}"),
        };
        html! {
            div class={ "result " (tone.class()) } {
                h2 {
                    (tone.shape().icon(tone))
                    span { bdi { (inert(&self.arm.label())) } " " b { (predicate) (self.provisional()) } }
                }
                @if !self.change.is_empty() { p.change { span { "What changed: " } (inert(&self.change)) } }
                @if !measures.is_empty() || self.paired().is_some() {
                    div.measures {
                        @for measure in &measures {
                            div.measure {
                                span { (inert(&measure.name)) }
                                (measure.levels())
                                @if let Some(interval) = &measure.interval { small { (interval) } }
                            }
                        }
                        @if let Some(paired) = self.paired() { (pairs(paired)) }
                    }
                }
                p.basis {
                    (prose(&inert(&self.basis(&measures))))
                    @if has_explorer && self.verdict != Verdict::Withheld { " " a href="#explorer" { "Read the answers" } }
                }
            }
        }
    }

    /// The small form, for the other variants.
    pub fn line(&self) -> Markup {
        let word = format!("{}{}", self.verdict, self.provisional());
        html! {
            li {
                div.who {
                    b { (inert(&self.arm.label())) } " " (self.tone().badge(&word))
                    small { (inert(&self.change)) }
                }
                @for measure in self.measures() {
                    div { small { (inert(&measure.name)) } (measure.levels()) }
                }
                @if let Some(paired) = self.paired() {
                    div.counts {
                        span { b { (grouped(paired.broke)) } " broke" }
                        span { b { (grouped(paired.mended)) } " mended" }
                    }
                }
                @if let Some(reason) = &self.arm.reason { small.reason { (prose(&inert(&sentence(reason)))) } }
            }
        }
    }

    fn provisional(&self) -> &'static str {
        let is_withheld = self.verdict == Verdict::Withheld;
        provisional(self.summary, is_withheld.then_some(Finding::Withheld))
    }

    fn paired(&self) -> Option<Paired> {
        let is_known = self.arm.basis == Some(Basis::Correctness);
        (self.arm.paired).filter(|_| is_known && self.verdict != Verdict::Withheld)
    }

    /// The instruments that decided the verdict come first, and then the most telling of the rest.
    fn measures(&self) -> Vec<Measure> {
        if self.verdict == Verdict::Withheld {
            return Vec::new();
        }
        let mut names: Vec<&str> = self.arm.decided_by.iter().map(String::as_str).collect();
        let finding = |name: &str| self.arm.metrics.get(name).and_then(|metric| metric.finding);
        names.sort_by_key(|&name| (name != CORRECT, name != WRONG));
        // A mixed verdict shows one harm and one gain.
        if self.verdict == Verdict::Mixed {
            let first = |wanted| names.iter().find(|name| finding(name) == Some(wanted));
            let sides = [Finding::Worse, Finding::Better].map(|side| first(side).copied());
            names.splice(..0, sides.into_iter().flatten());
        }
        match self.arm.basis {
            Some(Basis::Correctness) if self.arm.graded_by.is_some() => {
                names.extend([CORRECT, WRONG]);
            }
            Some(Basis::Likeness) => names.push(CHANGED),
            _ => {}
        }
        names.extend(self.arm.findings().into_iter().map(|(name, _)| name));
        // A preference between two answers says least to a reader, so it is shown only if it leads.
        let is_pairwise = |name: &str| self.summary.instrument(name).scale == Scale::Pairwise;
        if self.verdict != Verdict::Mixed && names.len() > 1 {
            names[1..].sort_by_key(|name| is_pairwise(name));
        }
        let mut seen = std::collections::BTreeSet::new();
        names.retain(|name| seen.insert(*name));
        let measures = names.into_iter().filter_map(|name| self.measure(name));
        measures.take(MOST_MEASURES).collect()
    }

    fn measure(&self, name: &str) -> Option<Measure> {
        let metric = self.arm.metrics.get(name).filter(|metric| metric.n > 0)?;
        let is_withheld = metric.is_withheld() || self.summary.withholds(self.arm, name);
        if is_withheld || metric.against == Some(Against::Logged) {
            return None;
        }
        let spec = self.summary.instrument(name);
        let is_pairwise = spec.scale == Scale::Pairwise;
        let is_share = !is_pairwise && matches!(spec.source, Source::Grades | Source::Substance);
        let level = |level: f64| match is_share {
            true => percent(level),
            false => format!("{:.2}", level.abs()),
        };
        let before = match name {
            _ if is_pairwise => Some(TIE),
            // Two logs have no redraw.
            CHANGED if self.summary.has_logged_baseline() => None,
            _ => metric.control_mean,
        };
        let is_loss = (metric.effect).is_some_and(|effect| spec.direction.gain(effect) < 0.0);
        let has_decided = self.arm.decided_by.iter().any(|decider| decider == name);
        let interval = metric
            .low
            .zip(metric.high)
            .map(|(low, high)| match is_share {
                true => format!("{} to {} points", points(low), points(high)),
                false => format!("{} to {}", signed(low), signed(high)),
            });
        Some(Measure {
            name: match name {
                PREFERENCE => "Judged preference, from a tie".to_owned(),
                _ if is_pairwise => format!("{name}, from a tie"),
                CHANGED if before.is_some() => "Changed answers, from a redraw's".to_owned(),
                _ if is_share => capitalized(&name.replace('_', " ")),
                _ => name.to_owned(),
            },
            before: before.map(level),
            after: level(metric.mean?),
            interval: interval.filter(|_| before.is_some()),
            n: metric.n,
            is_harmed: is_loss && has_decided && self.verdict.shows_harm(),
        })
    }

    /// What the verdict rests on, and why it is open if it is.
    fn basis(&self, measures: &[Measure]) -> String {
        let mut sentences = Vec::from_iter(self.arm.reason.as_deref().map(sentence));
        if (self.summary.labelled.iter()).any(|marks| marks.arm == self.arm.name) {
            sentences.push("People's marks were weighed too.".to_owned());
        }
        if let Some(first) = measures.first() {
            let by = match (self.arm.basis, self.arm.graded_by) {
                (Some(Basis::Likeness), _) => ", by likeness alone, which cannot say what broke",
                (_, Some(GradedBy::Judge)) => ", graded by a judge",
                (_, Some(_)) => ", graded by rules",
                (_, None) => "",
            };
            let size = counted(first.n, "conversation");
            sentences.push(format!(
                "Against the {} on {size}{by}.",
                self.summary.control()
            ));
        }
        if matches!(self.verdict, Verdict::Equivalent | Verdict::Same) {
            let margin = percent(self.summary.margin);
            sentences.push(format!("Any difference is within {margin} of answers."));
        }
        if measures.iter().any(|measure| measure.interval.is_some()) {
            sentences.push("Ranges are 95% intervals of the change.".to_owned());
        }
        sentences.join(" ")
    }
}

impl Measure {
    fn levels(&self) -> Markup {
        html! {
            span.levels {
                @if let Some(before) = &self.before {
                    (before) span aria-hidden="true" { " → " } span.sr-only { " to " }
                }
                b.harmed[self.is_harmed] { (self.after) }
            }
        }
    }
}

/// Two bars on one scale, whose full length is all the answers that could be compared.
fn pairs(paired: Paired) -> Markup {
    let total = paired.total();
    html! {
        div.pairs {
            @for (word, count) in [("broke", paired.broke), ("mended", paired.mended)] {
                span { b { (grouped(count)) } " " (word) }
                span class={ "share " (word) } aria-hidden="true" {
                    i style={ "width:" (length(count as f64 / total.max(1) as f64)) } {}
                }
            }
            small { "of " (counted(total, "answer")) }
        }
    }
}

fn points(share: f64) -> String {
    match (share * 100.0).round_ties_even() {
        0.0 => "0".to_owned(),
        points => format!("{points:+}"),
    }
}

fn capitalized(text: &str) -> String {
    let mut letters = text.chars();
    let first = letters.next().map(|first| first.to_ascii_uppercase());
    first.into_iter().chain(letters).collect()
}

fn sentence(clause: &str) -> String {
    format!("{}.", capitalized(clause))
}
