//! Each slice's figures, and a finding that allows for all the others.

use reenact_records::Source;
use reenact_stats::{ALPHA, Sample, holm, holm_level, min_conversations_for_difference};

use super::Partition;
use super::result::Slice;
use crate::comparison;
use crate::findings::{MIXED_JUDGES, goes_by_position, has_mixed_judges, needs_f1};
use crate::gates::level::could_show_a_loss;
use crate::measure::{self, Instrument, Measured};
use crate::summary::{Finding, Metric, Summary};
use crate::tally::Tally;
use crate::tally::series::Series;

pub const TOO_FEW: &str = "even a total loss could be chance with so few events";
pub const UNMEASURED: &str = "the instrument applies to none of these events";
pub const MAY_BE_LOST: &str = "the unscored trials could make it worse";
const OTHER_DETAIL: &str = "fact F1 does not agree, so this may be a different level of detail";
const UNCONFIRMED: &str =
    "the same change in fact F1, which must confirm it, could still be chance";
const NO_CLAIMS: &str = "it made no claims in some trials where the other arm made some";
const SWAPPED: &str = "many answers state different facts, and recall cannot say which is right";
const UNCLEAR: &str = "the data show neither a difference nor that there is none";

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

/// Each instrument's figures and finding in each slice.
pub fn slices(tally: &Tally, instruments: &[Instrument], summary: &Summary) -> Vec<Slice> {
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
        let parts = |instrument: &Instrument| partition.split(instrument.series(tally, arm));
        let concluded = instruments.iter();
        let concluded = concluded.filter(|it| it.arms[arm].metric.finding.is_some());
        let concluded: Vec<_> = concluded
            .map(|it| {
                (
                    it,
                    parts(it),
                    it.confirming(instruments).map(|f1| (f1, parts(f1))),
                )
            })
            .collect();
        for &(value, &number) in &values {
            for &(instrument, ref parts, ref f1) in &concluded {
                let series = &parts[number as usize];
                let whole = &instrument.arms[arm].metric;
                if whole.scored + whole.unscored == 0 {
                    continue;
                }
                let own = measured(series, instrument);
                let is_recall = instrument.spec.source == Source::Facts;
                let f1 = (f1.as_ref()).filter(|_| needs_f1(&tally.study, design, &own));
                cells.push(Cell {
                    label,
                    value: value.as_ref(),
                    arm,
                    instrument,
                    measured: own,
                    has_swapped_facts: is_recall && comparison::has_swapped_facts(tally),
                    is_unmeasured: series.readings.is_empty() && series.gaps.is_empty(),
                    f1: f1.map(|(f1, parts)| measured(&parts[number as usize], f1)),
                    has_silences: !series.forfeits.is_empty()
                        && tally.silences(arm, instrument.name()).is_some(),
                });
            }
        }
    }
    cells
}

impl Partition {
    /// A series for each value, by its number.
    pub fn split(&self, whole: Option<&Series>) -> Vec<Series> {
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
            Err(reason) => (Finding::Inconclusive, Some(reason.to_owned())),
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
    ) -> Result<Finding, &'static str> {
        let name = self.instrument.name();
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
        let sample = sample.filter(|it| could_show_a_loss(it.n, level));
        let sample = sample.ok_or(TOO_FEW)?;
        let margin = self.instrument.margin(tally);
        let finding = match direction(&self.measured, sample, level) {
            Some(finding) => finding,
            None if goes_by_position(&summary.checks, arm, name) => return Err(UNCLEAR),
            None if sample.is_inside(margin) => Finding::Equivalent,
            None => return Err(UNCLEAR),
        };
        let agrees = |measured: &Measured, level: f64| {
            measured.always(|sample| match finding {
                Finding::Equivalent => sample.is_inside(margin),
                _ => direction(measured, sample, level) == Some(finding),
            })
        };
        let f1 = self.f1.as_ref().filter(|_| finding != Finding::Equivalent);
        if !agrees(&self.measured, level) {
            Err(UNCLEAR)
        } else if let Some(f1) = f1.filter(|f1| !agrees(f1, ALPHA)) {
            let leans_alike = f1
                .sample
                .is_some_and(|it| it.mean != 0.0 && f1.side(it) == finding);
            Err(if leans_alike {
                UNCONFIRMED
            } else {
                OTHER_DETAIL
            })
        } else if self.has_silences && finding != Finding::Worse {
            Err(NO_CLAIMS)
        } else if self.has_swapped_facts && finding != Finding::Worse {
            Err(SWAPPED)
        } else {
            Ok(finding)
        }
    }
}

fn direction(measured: &Measured, sample: Sample, level: f64) -> Option<Finding> {
    (sample.p()? < level).then(|| measured.side(sample))
}
