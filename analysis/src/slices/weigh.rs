//! Each slice's figures, and a finding that allows for all the others.

use super::{Partition, Slice};
use crate::findings::{MIXED_JUDGES, goes_by_position, has_mixed_judges, needs_f1};
use crate::measure::{self, Instrument, Measured};
use crate::phrase::{gather, list};
use crate::stats::{ALPHA, Sample, holm, min_conversations_for_difference};
use crate::tally::{Series, Tally};
use crate::{Finding, Summary, score};

pub(crate) const TOO_FEW: &str = "even a total loss could be chance with so few events";
pub(crate) const UNMEASURED: &str = "the instrument applies to none of these events";
pub(crate) const MAY_BE_LOST: &str = "the unscored trials could make it worse";
const OTHER_DETAIL: &str = "fact F1 does not agree, so this may be a different level of detail";
const NO_CLAIMS: &str = "it made no claims in some trials where the other arm made some";
const SWAPPED: &str = "many answers state different facts, and recall cannot say which is right";
const UNCLEAR: &str = "the data show neither a difference nor that there is none";

/// The headline names no more slices than this.
const MOST_NAMED: usize = 3;

/// One label value, arm and instrument.
struct Cell<'a> {
    label: &'a str,
    value: Option<&'a String>,
    arm: usize,
    instrument: &'a Instrument,
    measured: Measured,
    /// Set where recall needs fact F1 to agree.
    f1: Option<Measured>,
    has_silences: bool,
    has_swapped_facts: bool,
    is_unmeasured: bool,
}

/// Fills in the summary's slices, and has its headline name those that are worse.
pub(crate) fn conclude(tally: &Tally, instruments: &[Instrument], summary: &mut Summary) {
    let partitions = tally.study.slices.iter().zip(&tally.slices.labels);
    let cells: Vec<Cell> = partitions
        .flat_map(|(label, partition)| cells(tally, instruments, label, partition))
        .collect();
    // A slice too small for any finding is no test, and must not weaken the others.
    let fewest = min_conversations_for_difference();
    let raw = cells.iter().map(|cell| {
        let sample = cell.measured.sample.filter(|it| it.n >= fewest)?;
        sample.p().filter(|_| !cell.whole().is_withheld())
    });
    let raw: Vec<Option<f64>> = raw.collect();
    let level = crate::gates::holm_level(&raw);
    let slices = cells.iter().zip(holm(&raw));
    summary.slices = slices
        .map(|(cell, p)| cell.slice(tally, summary, p, level))
        .collect();
    if let Some(sentence) = worse_slices(summary) {
        summary.headline = format!("{} {sentence}", summary.headline);
    }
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
        measure::compared(series, &tally.units, instrument.kind)
    };
    let mut cells = Vec::new();
    for (arm, design) in tally.study.arms.iter().enumerate().skip(1) {
        if tally.study.is_combination(design) {
            continue;
        }
        let parts = |instrument: &Instrument| partition.split(instrument.series(tally, arm));
        let f1 = instruments.iter().find(|it| it.name == score::FACT_F1);
        let f1 = f1.map(|f1| (f1, parts(f1)));
        let concluded = instruments.iter();
        let concluded = concluded.filter(|it| it.arms[arm].metric.finding.is_some());
        let concluded: Vec<_> = concluded.map(|it| (it, parts(it))).collect();
        for &(value, &number) in &values {
            for &(instrument, ref parts) in &concluded {
                let series = &parts[number as usize];
                let whole = &instrument.arms[arm].metric;
                if whole.scored + whole.unscored == 0 {
                    continue;
                }
                let own = measured(series, instrument);
                let is_recall = instrument.name == score::RECALL;
                let f1 =
                    (f1.as_ref()).filter(|_| is_recall && needs_f1(&tally.study, design, &own));
                cells.push(Cell {
                    label,
                    value: value.as_ref(),
                    arm,
                    instrument,
                    measured: own,
                    has_swapped_facts: is_recall && crate::comparison::has_swapped_facts(tally),
                    is_unmeasured: series.readings.is_empty() && series.gaps.is_empty(),
                    f1: f1.map(|(f1, parts)| measured(&parts[number as usize], f1)),
                    has_silences: !series.forfeits.is_empty()
                        && tally.silences(arm, &instrument.name).is_some(),
                });
            }
        }
    }
    cells
}

impl Partition {
    /// A series for each value, by its number.
    fn split(&self, whole: Option<&Series>) -> Vec<Series> {
        let mut parts = vec![Series::default(); self.numbers.len()];
        let Some(whole) = whole else { return parts };
        let of = |event: usize| self.events[event] as usize;
        for reading in &whole.readings {
            parts[of(reading.event())].readings.push(*reading);
        }
        for gap in &whole.gaps {
            parts[of(gap.event)].gaps.push(*gap);
        }
        for forfeit in &whole.forfeits {
            parts[of(forfeit.0)].forfeits.push(*forfeit);
        }
        parts
    }
}

impl Cell<'_> {
    fn whole(&self) -> &crate::Metric {
        &self.instrument.arms[self.arm].metric
    }

    fn slice(&self, tally: &Tally, summary: &Summary, p: Option<f64>, level: f64) -> Slice {
        let (arm, own) = (&tally.study.arms[self.arm].name, &self.measured.metric);
        let is_withheld = self.whole().is_withheld();
        let shown = |figure: Option<f64>| figure.filter(|_| !is_withheld);
        let (finding, reason) = match self.finding(summary, arm, level) {
            _ if is_withheld => (Finding::Withheld, self.whole().reason.clone()),
            Ok(finding) => (finding, None),
            Err(reason) => (Finding::Inconclusive, Some(reason.to_owned())),
        };
        Slice {
            label: self.label.to_owned(),
            value: self.value.cloned(),
            arm: arm.clone(),
            instrument: self.instrument.name.clone(),
            n: own.n,
            mean: shown(own.mean),
            control_mean: shown(own.control_mean),
            effect: shown(own.effect),
            low: shown(own.low),
            high: shown(own.high),
            p,
            finding,
            reason,
        }
    }

    /// The finding, or why it is inconclusive. A p under `level` is significant.
    fn finding(&self, summary: &Summary, arm: &str, level: f64) -> Result<Finding, &'static str> {
        let (name, kind) = (&self.instrument.name, self.instrument.kind);
        if self.is_unmeasured {
            return Err(UNMEASURED);
        }
        if has_mixed_judges(&summary.checks, arm, name) {
            return Err(MIXED_JUDGES);
        }
        if self.measured.may_be_a_loss(level) {
            return Err(MAY_BE_LOST);
        }
        let sample = self.measured.sample;
        let sample = sample.filter(|it| crate::gates::could_show_a_loss(it.n, level));
        let sample = sample.ok_or(TOO_FEW)?;
        let margin = summary.margin * kind.range();
        let finding = match direction(sample, level) {
            Some(finding) => finding,
            None if goes_by_position(&summary.checks, arm, name) => return Err(UNCLEAR),
            None if sample.is_inside(margin) => Finding::Equivalent,
            None => return Err(UNCLEAR),
        };
        let agrees = |measured: &Measured, level: f64| {
            measured.always(|sample| match finding {
                Finding::Equivalent => sample.is_inside(margin),
                _ => direction(sample, level) == Some(finding),
            })
        };
        let f1 = self.f1.as_ref().filter(|_| finding != Finding::Equivalent);
        if !agrees(&self.measured, level) {
            Err(UNCLEAR)
        } else if f1.is_some_and(|f1| !agrees(f1, ALPHA)) {
            Err(OTHER_DETAIL)
        } else if self.has_silences && finding != Finding::Worse {
            Err(NO_CLAIMS)
        } else if self.has_swapped_facts && finding != Finding::Worse {
            Err(SWAPPED)
        } else {
            Ok(finding)
        }
    }
}

fn direction(sample: Sample, level: f64) -> Option<Finding> {
    (sample.p()? < level).then_some(match sample.mean < 0.0 {
        true => Finding::Worse,
        false => Finding::Better,
    })
}

/// Names the slices that are worse where the whole is not, since the average hides those.
fn worse_slices(summary: &Summary) -> Option<String> {
    let is_hidden = |slice: &&Slice| {
        let arm = summary.arms.iter().find(|arm| arm.name == slice.arm);
        let whole = arm.and_then(|arm| arm.metrics.get(&slice.instrument)?.finding);
        slice.finding == Finding::Worse && whole != Some(Finding::Worse)
    };
    let hidden = summary.slices.iter().filter(is_hidden);
    let by_arm = gather(hidden.map(|slice| (&slice.arm, slice.name())));
    let parts = by_arm.into_iter().map(|(arm, mut names)| {
        names.dedup();
        if names.len() > MOST_NAMED {
            names.truncate(MOST_NAMED);
            names.push("others".to_owned());
        }
        format!("{arm} is worse on the events with {}", list(&names))
    });
    let parts: Vec<String> = parts.collect();
    (!parts.is_empty()).then(|| format!("The averages hide that {}.", parts.join("; ")))
}
