//! Each slice's figures, and a finding that allows for all the others.

use reenact_records::Source;
use reenact_stats::{ALPHA, Sample, holm, holm_level, min_conversations_for_difference};

use crate::measure::{Instrument, Measured, could_show_a_loss};
use crate::summary::{
    Finding, Metric, Slice, SliceDoubt, Summary, goes_by_position, has_mixed_judges,
};
use crate::tally::Tally;
use crate::tally::series::Series;
use crate::tally::slices::Partition;
use crate::{comparison, measure};

/// One label value, arm and instrument.
struct Cell<'a> {
    label: &'a str,
    value: Option<&'a String>,
    arm: usize,
    instrument: &'a Instrument,
    measured: Measured,
    /// The figures of the instrument that must confirm a finding, if one must.
    confirmer: Option<Measured>,
    has_claimless_trials: bool,
    has_swapped_facts: bool,
    is_unmeasured: bool,
}

/// Each instrument's figures and finding in each slice.
pub fn slices(tally: &Tally, instruments: &[Instrument], summary: &Summary) -> Vec<Slice> {
    let partitions = tally.study.slices.iter().zip(&tally.slices.labels);
    let cells: Vec<Cell> = partitions
        .flat_map(|(label, partition)| cells(tally, instruments, label, partition))
        .collect();
    // A slice too small for any finding is not counted as a test, so that it does not weaken the
    // others.
    let fewest = min_conversations_for_difference();
    let raw = cells.iter().map(|cell| {
        let sample = cell.measured.sample.filter(|sample| sample.n >= fewest)?;
        sample.p().filter(|_| !cell.whole().is_withheld())
    });
    let raw: Vec<Option<f64>> = raw.collect();
    let level = holm_level(&raw, ALPHA);
    let slices = cells.iter().zip(holm(&raw));
    slices
        .map(|(cell, p)| cell.slice(tally, summary, p, level))
        .collect()
}

fn cells<'a>(
    tally: &Tally,
    instruments: &'a [Instrument],
    label: &'a str,
    partition: &'a Partition,
) -> Vec<Cell<'a>> {
    let mut values: Vec<_> = partition.numbers.iter().collect();
    values.sort_by_key(|(value, _)| value.is_none());
    let measured = |series: &Series, instrument: &Instrument| {
        measure::compared(series, &tally.units, &instrument.spec)
    };
    let mut cells = Vec::new();
    for (arm, design) in tally.study.arms.iter().enumerate().skip(1) {
        if tally.study.is_combination(design) {
            continue;
        }
        let split = |instrument: &Instrument| partition.split(instrument.series(tally, arm));
        let parts: Vec<Vec<Series>> = instruments.iter().map(split).collect();
        for &(value, &number) in &values {
            let part = |at: usize| &parts[at][number as usize];
            for (at, instrument) in instruments.iter().enumerate() {
                let series = part(at);
                let whole = &instrument.arms[arm].metric;
                if whole.finding.is_none() || !whole.applies() {
                    continue;
                }
                let own = measured(series, instrument);
                let is_recall = instrument.spec.source == Source::Facts;
                let confirmer = instrument.confirmer(instruments, &tally.study, arm, &own);
                cells.push(Cell {
                    label,
                    value: value.as_ref(),
                    arm,
                    instrument,
                    measured: own,
                    has_swapped_facts: is_recall && comparison::has_swapped_facts(tally),
                    is_unmeasured: series.readings.is_empty() && series.gaps.is_empty(),
                    confirmer: confirmer.map(|at| measured(part(at), &instruments[at])),
                    has_claimless_trials: !series.skipped_events.is_empty()
                        && tally.claimless_series(arm, instrument.name()).is_some(),
                });
            }
        }
    }
    cells
}

impl Cell<'_> {
    fn whole(&self) -> &Metric {
        &self.instrument.arms[self.arm].metric
    }

    fn slice(&self, tally: &Tally, summary: &Summary, p: Option<f64>, level: f64) -> Slice {
        let (arm, own) = (&tally.study.arms[self.arm].name, &self.measured.metric);
        let is_withheld = self.whole().is_withheld();
        let shown = |figure: Option<f64>| figure.filter(|_| !is_withheld);
        let (finding, reason) = match self.finding(tally, summary, arm, level) {
            _ if is_withheld => (Finding::Withheld, self.whole().reason.clone()),
            Ok(finding) => (finding, None),
            Err(reason) => (Finding::Inconclusive, Some(reason.text().to_owned())),
        };
        Slice {
            label: self.label.to_owned(),
            value: self.value.cloned(),
            arm: arm.clone(),
            instrument: self.instrument.name().to_owned(),
            n: own.n,
            mean: shown(own.mean),
            control_mean: shown(own.control_mean),
            effect: shown(own.effect),
            low: shown(own.low),
            high: shown(own.high),
            p,
            finding,
            verdict: None,
            reason,
        }
    }

    /// The finding, or why it is inconclusive. A p under `level` is significant.
    fn finding(
        &self,
        tally: &Tally,
        summary: &Summary,
        arm: &str,
        level: f64,
    ) -> Result<Finding, SliceDoubt> {
        let name = self.instrument.name();
        if self.is_unmeasured {
            return Err(SliceDoubt::Unmeasured);
        }
        if has_mixed_judges(&summary.checks, arm, name) {
            return Err(SliceDoubt::MixedJudges);
        }
        if self.measured.may_be_a_loss(level) {
            return Err(SliceDoubt::MayBeLost);
        }
        let sample = self.measured.sample;
        let sample = sample.filter(|sample| could_show_a_loss(sample.n, level));
        let sample = sample.ok_or(SliceDoubt::TooFew)?;
        let margin = self.instrument.margin(tally);
        let finding = match direction(&self.measured, sample, level) {
            Some(finding) => finding,
            None if goes_by_position(&summary.checks, arm, name) => {
                return Err(SliceDoubt::Unclear);
            }
            None if sample.is_inside(margin) => Finding::Equivalent,
            None => return Err(SliceDoubt::Unclear),
        };
        let agrees = |measured: &Measured, level: f64| {
            measured.always(|sample| match finding {
                Finding::Equivalent => sample.is_inside(margin),
                _ => direction(measured, sample, level) == Some(finding),
            })
        };
        let confirmer = self
            .confirmer
            .as_ref()
            .filter(|_| finding != Finding::Equivalent);
        if !agrees(&self.measured, level) {
            Err(SliceDoubt::Unclear)
        } else if let Some(confirmer) = confirmer.filter(|confirmer| !agrees(confirmer, ALPHA)) {
            let points_same_way = confirmer
                .sample
                .is_some_and(|sample| sample.mean != 0.0 && confirmer.side(sample) == finding);
            Err(if points_same_way {
                SliceDoubt::Unconfirmed
            } else {
                SliceDoubt::OtherDetail
            })
        } else if self.has_claimless_trials && finding != Finding::Worse {
            Err(SliceDoubt::NoClaims)
        } else if self.has_swapped_facts && finding != Finding::Worse {
            Err(SliceDoubt::SwappedFacts)
        } else {
            Ok(finding)
        }
    }
}

fn direction(measured: &Measured, sample: Sample, level: f64) -> Option<Finding> {
    (sample.p()? < level).then(|| measured.side(sample))
}
