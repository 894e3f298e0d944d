//! The gate on a finding of `worse`, overall or in a slice.

use super::losses::Losses;
use super::{Case, Failure, Verdict, could_show_a_loss};
use crate::findings::MIXED_JUDGES;
use crate::measure::Instrument;
use crate::phrase::{gather, list, signed};
use crate::report::cell::effect;
use crate::slices::{MAY_BE_LOST, Slice};
use crate::{Finding, Metric, comparison, score};

/// A message spells out no more places than this.
const MOST_PLACES: usize = 5;

/// The instruments that a gate watches, of those that had something to measure.
pub(super) fn watched<'a>(
    case: &'a Case,
    arm: usize,
    metric: Option<&'a str>,
) -> impl Iterator<Item = &'a Instrument> {
    case.instruments.iter().filter(move |it| {
        let own = &it.arms[arm].metric;
        metric.is_none_or(|name| name == it.name)
            && own.finding.is_some()
            && own.scored + own.unscored > 0
    })
}

pub(super) fn decide(case: &Case, arm: usize, metric: Option<&str>, level: f64) -> Verdict {
    let watched: Vec<&Instrument> = watched(case, arm, metric).collect();
    let slices = case.summary.slices.iter().filter(|slice| {
        slice.arm == case.summary.arms[arm].name
            && watched.iter().any(|it| it.name == slice.instrument)
    });
    let review = Review {
        case,
        arm,
        level,
        slices: slices.collect(),
        watched: &watched,
    };
    if watched.is_empty() {
        let metric = metric.unwrap_or("any instrument");
        Verdict::Undecided(format!("No event has a score on {metric} in both arms."))
    } else if let Some(failure) = review.failure() {
        Verdict::Failed(failure)
    } else if let Some(doubt) = review.doubt() {
        Verdict::Undecided(doubt)
    } else {
        Verdict::Passed(review.assurance())
    }
}

struct Review<'a> {
    case: &'a Case<'a>,
    arm: usize,
    level: f64,
    watched: &'a [&'a Instrument],
    slices: Vec<&'a Slice>,
}

impl Review<'_> {
    fn metric<'i>(&self, instrument: &'i Instrument) -> &'i Metric {
        &instrument.arms[self.arm].metric
    }

    fn is_tested(&self, instrument: &Instrument) -> bool {
        could_show_a_loss(self.metric(instrument).n, self.level)
    }

    fn losses(&self, name: &str, is_member: impl Fn(usize) -> bool) -> Losses {
        let instrument = self.case.instrument(name);
        let series = instrument.and_then(|it| it.series(self.case.tally, self.arm));
        let readings = series.into_iter().flat_map(|series| &series.readings);
        let changes = readings.map(|it| (it.event(), it.difference));
        let changes = changes.filter(|change| is_member(change.0));
        self.case.losses(self.arm, name, changes, true)
    }

    fn failure(&self) -> Option<Failure> {
        let (mut places, mut losses) = (Vec::new(), Vec::new());
        for instrument in self.watched {
            let (name, own) = (&instrument.name, self.metric(instrument));
            let is_sure = instrument.arms[self.arm].is_a_loss(self.level);
            if own.finding == Some(Finding::Worse) && is_sure {
                let size = effect(own.effect, own.low, own.high);
                places.push(("overall".to_owned(), format!("{name} {size}")));
                losses.push(self.losses(name, |_| true));
            }
        }
        let tally = self.case.tally;
        for slice in (self.slices.iter()).filter(|it| it.finding == Finding::Worse) {
            let (name, size) = (
                &slice.instrument,
                effect(slice.effect, slice.low, slice.high),
            );
            places.push((format!("with {}", slice.name()), format!("{name} {size}")));
            losses.push(self.losses(name, tally.slices.members(&tally.study, slice)));
        }
        let places = gather(places).into_iter();
        let places = places.map(|(place, sizes)| format!("{place}: {}", list(&sizes)));
        let places = at_most(places.collect());
        let message = format!("Worse {}.", places.join("; "));
        (!places.is_empty()).then(|| Failure::of_losses(self.case, message, losses))
    }

    /// Why the lack of a finding of `worse` proves nothing.
    fn doubt(&self) -> Option<String> {
        let overall = self.watched.iter().find_map(|instrument| {
            let (name, measured) = (&instrument.name, &instrument.arms[self.arm]);
            let reason = measured.metric.reason.as_deref().unwrap_or_default();
            let may_be_lost = measured.may_be_a_loss(self.level);
            if measured.metric.is_withheld() || reason == MIXED_JUDGES {
                Some(format!("There is no finding on {name}: {reason}."))
            } else {
                may_be_lost.then(|| format!("The unscored trials could make it worse on {name}."))
            }
        });
        let sliced = self.slices.iter().find_map(|slice| {
            let is_open = slice.reason.as_deref() == Some(MAY_BE_LOST);
            let (name, place) = (&slice.instrument, slice.name());
            is_open
                .then(|| format!("The unscored trials could make it worse on {name} with {place}."))
        });
        let swapped = comparison::swapped_beyond_noise(self.case.tally)
            .filter(|_| self.watched.iter().any(|it| it.name == score::RECALL))
            .map(|reason| format!("Recall cannot clear it: {reason}."));
        overall.or(sliced).or(swapped).or_else(|| self.too_few())
    }

    fn too_few(&self) -> Option<String> {
        if !self.watched.iter().any(|it| self.is_tested(it)) {
            return Some("There are too few events: even a total loss could be chance.".into());
        }
        let is_tested =
            |label: &String| (self.slices.iter()).any(|it| it.label == *label && it.is_tested());
        let labels = &self.case.tally.study.slices;
        let label = labels.iter().find(|label| !is_tested(label))?;
        Some(format!(
            "Every slice of {label} has too few events to test."
        ))
    }

    /// What a pass does and does not show.
    fn assurance(&self) -> String {
        let (tested, untested): (Vec<&Instrument>, Vec<_>) =
            self.watched.iter().partition(|it| self.is_tested(it));
        let names: Vec<&str> = tested.iter().map(|it| it.name.as_str()).collect();
        let unmeasured = self.slices.iter().filter(|it| it.is_unmeasured());
        let unmeasured = unmeasured.map(|it| format!("{} with {}", it.instrument, it.name()));
        let unmeasured = at_most(unmeasured.collect());
        let scope = match (self.slices.is_empty(), unmeasured.is_empty()) {
            (true, _) => "",
            (false, true) => ", overall or in a slice",
            (false, false) => ", overall or in a slice that was measured",
        };
        let mut sentences = vec![format!(
            "No loss was established on {}{scope}.",
            list(&names)
        )];
        for instrument in tested {
            let (name, own) = (&instrument.name, self.metric(instrument));
            sentences.extend(match (own.finding, own.low) {
                (Some(Finding::Worse), _) => Some(format!(
                    "Taken alone {name} is worse, but among all that the gates test this could be chance."
                )),
                _ if instrument.arms[self.arm].is_a_loss(self.level) => (own.reason.as_ref())
                    .map(|reason| format!("The drop in {name} is no finding: {reason}.")),
                _ if name == score::RECALL && comparison::has_swapped_facts(self.case.tally) => {
                    (own.reason.as_ref()).map(|reason| {
                        format!("Recall has no finding, as may happen in a redraw: {reason}.")
                    })
                }
                (Some(Finding::Inconclusive), Some(low)) if low < 0.0 => Some(format!(
                    "An effect of {} on {name} is not ruled out.",
                    signed(low)
                )),
                _ => None,
            });
        }
        if !unmeasured.is_empty() {
            sentences.push(format!("Nothing was measured on {}.", list(&unmeasured)));
        }
        let measured = self.slices.iter().filter(|it| !it.is_unmeasured());
        let by_slice = gather(measured.map(|it| (it.name(), it.is_too_small())));
        let small = by_slice.into_iter().filter(|it| !it.1.contains(&false));
        let untested = untested.iter().map(|it| it.name.clone());
        let untested = at_most(untested.chain(small.map(|it| it.0)).collect());
        if !untested.is_empty() {
            sentences.push(format!("Too few events to test: {}.", list(&untested)));
        }
        sentences.join(" ")
    }
}

fn at_most(mut places: Vec<String>) -> Vec<String> {
    if places.len() > MOST_PLACES {
        let rest = places.split_off(MOST_PLACES).len();
        places.push(format!("{rest} more"));
    }
    places
}
