//! Computes each instrument's means, effects and intervals.

use reenact_records::{
    Against, ChangeKind, Direction, FACT_F1, GROUNDING, InstrumentSpec, JudgeKind, PANEL, RECALL,
    Scale, Source, Study,
};
use reenact_stats::{ALPHA, Sample, Testing, bounded_p, mean, median, score_at_equal_length};

use crate::strata;
use crate::summary::{Finding, Metric};
use crate::tally::judged::{Detail, Judgements};
use crate::tally::series::{Series, Unit, averages, sign};
use crate::tally::{ArmTally, Tally};

/// One instrument's figures for one arm.
#[derive(Debug, Default)]
pub struct Measured {
    pub metric: Metric,
    pub direction: Direction,
    pub sample: Option<Sample>,
    /// The differences with the unscored trials at their lowest, and at their highest.
    pub extremes: Option<[Sample; 2]>,
    /// The events behind the sample.
    pub events: u64,
    /// The p that verdicts use. It is valid for skewed scores, and whatever the unscored trials
    /// would have scored.
    pub robust_p: Option<f64>,
    /// The share of answers that scored higher, less the share that scored lower: of the scored
    /// trials, and then at each extreme. It is empty if nothing was scored.
    pub net_shares: Vec<Sample>,
}

/// One instrument, with its figures in the order of the study's arms.
#[derive(Debug)]
pub struct Instrument {
    pub spec: InstrumentSpec,
    /// For a pairwise judge or the panel, its index among an arm's judges.
    pub judge: Option<usize>,
    /// The share of small errors that it is known to catch. It is 1 unless a judge gives its scores.
    pub caught: f64,
    pub arms: Vec<Measured>,
}

impl Measured {
    /// Whether `holds` is true of the scored trials, and with the unscored ones at either extreme.
    pub fn always(&self, holds: impl Fn(Sample) -> bool) -> bool {
        self.sample.is_some_and(&holds) && self.extremes.into_iter().flatten().all(holds)
    }

    /// `worse` or `better`, by the sign of the sample's mean.
    pub fn side(&self, sample: Sample) -> Finding {
        match self.direction.gain(sample.mean) < 0.0 {
            true => Finding::Worse,
            false => Finding::Better,
        }
    }

    /// Whether the net share of answers that scored lower or higher is surely within `margin`.
    pub fn moves_few_answers(&self, margin: f64) -> bool {
        !self.net_shares.is_empty() && self.net_shares.iter().all(|net| net.is_inside(margin))
    }

    /// Whether it is a loss at this level, whatever the unscored trials would have scored.
    pub fn is_a_loss(&self, level: f64) -> bool {
        self.always(|sample| self.shows_a_loss(sample, level))
    }

    /// Whether the unscored trials decide if it is a loss.
    pub fn may_be_a_loss(&self, level: f64) -> bool {
        let mut samples = self.extremes.into_iter().flatten().chain(self.sample);
        samples.any(|sample| self.shows_a_loss(sample, level)) && !self.is_a_loss(level)
    }

    fn shows_a_loss(&self, sample: Sample, level: f64) -> bool {
        self.direction.gain(sample.mean) < 0.0 && sample.p().is_some_and(|p| p < level)
    }
}

impl Instrument {
    /// The position in `all` of the instrument that must agree with this one's finding on `arm`.
    ///
    /// That is needed where answers may have become wordier or terser. In a comparison of two logs
    /// only a gain needs it, since a loss is of facts that were expected or supported.
    pub fn confirmer(
        &self,
        all: &[Self],
        study: &Study,
        arm: usize,
        measured: &Measured,
    ) -> Option<usize> {
        let name = self.spec.confirmed_by.as_deref()?;
        let is_needed = match study.comparison {
            Some(_) => measured.sample.is_some_and(|sample| sample.mean > 0.0),
            None => study.arms[arm].changes_any(&ChangeKind::RESTYLING),
        };
        all.iter()
            .position(|other| is_needed && other.name() == name)
    }

    pub fn name(&self) -> &str {
        &self.spec.name
    }

    /// The effect that would matter. A judge that catches half of the errors can hide twice the
    /// harm, so it has half the margin.
    pub fn margin(&self, tally: &Tally) -> f64 {
        tally.study.margin * self.spec.range() * self.caught
    }

    /// The readings behind an arm's figures.
    pub fn series<'a>(&self, tally: &'a Tally, arm: usize) -> Option<&'a Series> {
        match self.judge {
            Some(at) => Some(&tally.arms[arm].judges[at].series),
            None => tally.arms[arm].series(self.name()),
        }
    }
}

/// Every instrument that the study names or a row holds, except the control's fidelity.
pub fn instruments(tally: &Tally) -> Vec<Instrument> {
    let mut names = vec![RECALL, FACT_F1, GROUNDING];
    for name in tally.arms.iter().flat_map(ArmTally::names) {
        if !names.contains(&name) {
            names.push(name);
        }
    }
    let alone = names.into_iter().map(|name| (name, None));
    let judges = tally.study.judges.iter().enumerate();
    let judges = judges.filter(|(_, judge)| judge.kind == JudgeKind::Pairwise);
    let judges = judges.map(|(at, judge)| (judge.name.as_str(), Some(at)));
    let panel = (PANEL, Some(tally.study.judges.len()));
    let specs = (alone.chain(judges))
        .chain((!tally.panel.is_empty()).then_some(panel))
        .map(|(name, judge)| (tally.study.instrument(name), judge));
    let mut all: Vec<Instrument> = specs
        .filter(|(spec, _)| spec.source != Source::Fidelity)
        .map(|(spec, judge)| instrument(tally, spec, judge))
        .collect();
    all.sort_by_key(|instrument| instrument.spec.order());
    all
}

fn instrument(tally: &Tally, spec: InstrumentSpec, judge: Option<usize>) -> Instrument {
    let caught = tally.caught(&spec);
    let is_against_log = spec.source == Source::LoggedJudge;
    let measure = |(at, arm): (usize, &ArmTally)| {
        let is_variant = tally.study.is_variant(&tally.study.arms[at]);
        let testing = tally.testing(at);
        let (series, mut measured) = match (judge, arm.series(&spec.name)) {
            (Some(at), _) => (
                &arm.judges[at].series,
                judged(&arm.judges[at], &tally.units, &spec, testing),
            ),
            (_, Some(series)) if is_variant => {
                (series, tested(series, &tally.units, &spec, testing))
            }
            (_, Some(series)) => (series, of_control(series, &tally.units)),
            (_, None) => return Measured::default(),
        };
        measured.metric.caught = caught;
        measured.metric.against = judge.map(|_| match is_variant && !is_against_log {
            true => Against::Control,
            false => Against::Logged,
        });
        if let Some(at) = judge.filter(|_| is_against_log && is_variant) {
            measured.metric.control_mean = control_beside(tally, at, series);
        }
        if is_variant && spec.gives_finding {
            (measured.metric.strata, measured.metric.weighted) =
                strata::effects(series, &tally.units, &tally.study.strata, spec.range());
        }
        if testing == Testing::AtALook {
            // The strata's intervals assume a size that was fixed beforehand.
            let Metric {
                strata, weighted, ..
            } = &mut measured.metric;
            for effect in strata.iter_mut().map(|own| &mut own.effect).chain(weighted) {
                (effect.low, effect.high) = (None, None);
            }
        }
        measured
    };
    let arms = tally.arms.iter().enumerate().map(measure).collect();
    Instrument {
        caught: caught.unwrap_or(1.0),
        spec,
        judge,
        arms,
    }
}

/// A judge's mean for the control against the log, on the events that it scored in `series`.
fn control_beside(tally: &Tally, judge: usize, series: &Series) -> Option<f64> {
    let control = tally.control()?.judges[judge].series.values();
    let shared = control.filter(|&(event, _)| series.position(event).is_some());
    mean(averages(&tally.units, shared))
}

/// The control's figures, which hold no effect.
pub fn of_control(series: &Series, units: &[Unit]) -> Measured {
    Measured {
        metric: levels(series, units),
        ..Measured::default()
    }
}

/// A variant's level and effect.
pub fn compared(series: &Series, units: &[Unit], spec: &InstrumentSpec) -> Measured {
    tested(series, units, spec, Testing::Once)
}

/// The same for a variant that may stop early.
pub fn tested(
    series: &Series,
    units: &[Unit],
    spec: &InstrumentSpec,
    testing: Testing,
) -> Measured {
    let mut metric = levels(series, units);
    if spec.scale == Scale::Share {
        let control = (series.readings.iter())
            .map(|reading| (reading.event(), reading.value - reading.difference));
        metric.control_mean = mean(averages(units, control));
    }
    with_effect(metric, series, units, spec, testing)
}

fn levels(series: &Series, units: &[Unit]) -> Metric {
    let values = averages(units, series.values());
    let bound = |end: usize| mean(averages(units, series.values_at(end)));
    Metric {
        n: values.len() as u64,
        mean: mean(values.iter().copied()),
        median: median(values),
        scored: series.scored,
        unscored: series.unscored.values().sum(),
        unscored_reasons: series.unscored.clone(),
        not_applicable: series.not_applicable,
        mean_bounds: at_both_ends(series, bound),
        ..Metric::default()
    }
}

fn at_both_ends<T>(series: &Series, at_end: impl Fn(usize) -> Option<T>) -> Option<[T; 2]> {
    series.gaps.first()?;
    Some([at_end(0)?, at_end(1)?])
}

/// From the low end of the interval at one extreme to the high end of that at the other.
pub fn spanning([least, most]: [Sample; 2]) -> Option<[f64; 2]> {
    Some([least.interval()?.0, most.interval()?.1])
}

/// Each conversation's difference, after `change`: of the scored trials, and then, if any trial is
/// unscored, with those at their lowest and at their highest.
pub fn differences(series: &Series, units: &[Unit], change: fn(f64) -> f64) -> Vec<Vec<f64>> {
    let scored = series
        .differences()
        .map(|(event, own)| (event, change(own)));
    let extremes = at_both_ends(series, |end| {
        let whole =
            (series.whole_readings()).map(|reading| (reading.event(), change(reading.difference)));
        let gaps = (series.gaps.iter()).map(|gap| (gap.event, change(gap.difference[end])));
        Some(averages(units, whole.chain(gaps)))
    });
    [averages(units, scored)]
        .into_iter()
        .chain(extremes.into_iter().flatten())
        .collect()
}

fn with_effect(
    mut metric: Metric,
    series: &Series,
    units: &[Unit],
    spec: &InstrumentSpec,
    testing: Testing,
) -> Measured {
    let (all, range) = (differences(series, units, |same| same), spec.range());
    let samples: Vec<_> = all
        .iter()
        .map(|own| Sample::tested(own, range, testing))
        .collect();
    let (sample, extremes) = match samples[..] {
        [scored, Some(least), Some(most)] => (scored, Some([least, most])),
        _ => (samples[0], None),
    };
    metric.effect = sample.map(|sample| sample.mean);
    (metric.low, metric.high) = sample.and_then(|sample| sample.interval()).unzip();
    metric.effect_bounds = extremes.map(|ends| ends.map(|sample| sample.mean));
    metric.interval_bounds = extremes.and_then(spanning);
    // The mean of a grade's repeats is a share of answers already.
    let is_share =
        matches!(spec.source, Source::Grades | Source::Validity) && spec.scale == Scale::Share;
    let nets = differences(series, units, if is_share { |same| same } else { sign });
    let net_shares: Option<Vec<Sample>> = nets
        .iter()
        .map(|own| Sample::tested(own, 1.0, testing))
        .collect();
    Measured {
        metric,
        direction: spec.direction,
        sample,
        extremes,
        events: series.readings.len() as u64,
        robust_p: robust_p(&all, &samples, range, testing),
        net_shares: net_shares.unwrap_or_default(),
    }
}

/// The largest p that either test gives any of these sets of differences, or 1 if they point
/// different ways.
fn robust_p(
    all: &[Vec<f64>],
    samples: &[Option<Sample>],
    range: f64,
    testing: Testing,
) -> Option<f64> {
    let side = sign(samples.first()?.as_ref()?.mean);
    all.iter()
        .zip(samples)
        .try_fold(0.0_f64, |largest, (differences, &sample)| {
            let sample = sample?;
            Some(
                largest.max(match sample.p()? {
                    _ if sign(sample.mean) != side => 1.0,
                    // A confidence sequence is valid for skewed scores already.
                    p if p < ALPHA && testing != Testing::AtALook => p
                        .max(bounded_p(differences, range) / testing.share())
                        .min(1.0),
                    p => p,
                }),
            )
        })
}

fn judged(
    judgements: &Judgements,
    units: &[Unit],
    spec: &InstrumentSpec,
    testing: Testing,
) -> Measured {
    let series = &judgements.series;
    let mut metric = levels(series, units);
    let events = || series.readings.iter().zip(&judgements.details);
    let over_events = |of: fn(&Detail) -> Option<f64>| {
        let values = events().filter_map(|(reading, detail)| Some((reading.event(), of(detail)?)));
        mean(averages(units, values))
    };
    metric.first = over_events(|detail| detail.first);
    metric.second = over_events(|detail| detail.second);
    metric.disagreement = over_events(|detail| detail.disagreement);

    let length_gap = |detail: &Detail| detail.length_gap.map(f64::from);
    let pairs = events().filter_map(|(reading, detail)| Some((length_gap(detail)?, reading.value)));
    metric.length_adjusted = score_at_equal_length(&pairs.collect::<Vec<_>>());
    // This is tested separately, because the fit has no solution when length decides every verdict.
    let for_longer = events().filter_map(|(reading, detail)| {
        let gap = length_gap(detail).filter(|&gap| gap != 0.0 && !detail.longer_says_more)?;
        Some((reading.event(), reading.difference * gap.signum()))
    });
    metric.favours_longer = Sample::of(&averages(units, for_longer), 0.5)
        .and_then(|sample| sample.interval())
        .is_some_and(|(low, _)| low > 0.0);
    with_effect(metric, series, units, spec, testing)
}

/// Whether losing everything in `n` conversations would be significant.
pub fn could_show_a_loss(n: u64, level: f64) -> bool {
    // The test only grows stronger with n, and no level needs this many.
    let total_loss = Sample::of(&vec![-1.0; n.min(1000) as usize], 1.0);
    total_loss
        .and_then(|sample| sample.p())
        .is_some_and(|p| p < level)
}
