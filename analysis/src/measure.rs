//! An instrument's readings to its figures, before any finding.

use crate::stats::{Sample, mean, median, score_at_equal_length};
use crate::tally::{ArmTally, Judgements, Series, Tally, Unit, by_conversation};
use crate::{Against, JudgeKind, Metric, score, strata};

/// How an instrument is read and what may be concluded from it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    /// Scores each answer alone, and gives a finding.
    Score,
    /// Scores each answer alone, and is only shown.
    Shown,
    /// Compares two answers; this is its index among an arm's judges.
    Judge(usize),
    /// The same, but against the log, so it is only shown.
    Logged(usize),
}

impl Kind {
    pub fn gives_findings(self) -> bool {
        matches!(self, Self::Score | Self::Judge(_))
    }

    /// The furthest that a difference can be from 0.
    pub fn range(self) -> f64 {
        if matches!(self, Self::Judge(_) | Self::Logged(_)) {
            0.5
        } else {
            1.0
        }
    }
}

/// One instrument's figures for one arm.
#[derive(Debug, Default)]
pub(crate) struct Measured {
    pub metric: Metric,
    pub sample: Option<Sample>,
    /// The differences with the unscored trials at their lowest, and at their highest.
    pub extremes: Option<[Sample; 2]>,
    /// The events behind the sample.
    pub events: u64,
}

/// One instrument, with its figures in the order of the study's arms.
#[derive(Debug)]
pub(crate) struct Instrument {
    pub name: String,
    pub kind: Kind,
    pub arms: Vec<Measured>,
}

impl Measured {
    /// Whether this is so of the scored trials, and with the unscored ones at either extreme.
    pub fn always(&self, holds: impl Fn(Sample) -> bool) -> bool {
        self.sample.is_some_and(&holds) && self.extremes.into_iter().flatten().all(holds)
    }
}

impl Instrument {
    /// The readings behind an arm's figures.
    pub fn series<'a>(&self, tally: &'a Tally, arm: usize) -> Option<&'a Series> {
        match self.kind {
            Kind::Judge(at) | Kind::Logged(at) => Some(&tally.arms[arm].judges[at].series),
            Kind::Score | Kind::Shown => tally.arms[arm].scores.get(&self.name),
        }
    }
}

/// Every instrument that the study names or a row holds, but for the control's own fidelity.
pub(crate) fn instruments(tally: &Tally) -> Vec<Instrument> {
    let mut names = vec![score::RECALL, score::FACT_F1, score::GROUNDING];
    for name in tally.arms.iter().flat_map(|arm| arm.scores.keys()) {
        if name != score::FIDELITY && !names.contains(&name.as_str()) {
            names.push(name);
        }
    }
    let scores = names
        .into_iter()
        .map(|name| match score::is_only_shown(name) {
            true => (name, Kind::Shown),
            false => (name, Kind::Score),
        });
    let judges = tally.study.judges.iter().enumerate();
    let judges = judges.filter(|(_, judge)| judge.kind == JudgeKind::Pairwise);
    let judges = judges.map(|(at, judge)| match judge.against {
        Against::Control => (judge.name.as_str(), Kind::Judge(at)),
        Against::Logged => (judge.name.as_str(), Kind::Logged(at)),
    });
    let panel = (score::PANEL, Kind::Judge(tally.study.judges.len()));
    scores
        .chain(judges)
        .chain((!tally.panel.is_empty()).then_some(panel))
        .map(|(name, kind)| instrument(tally, name, kind))
        .collect()
}

fn instrument(tally: &Tally, name: &str, kind: Kind) -> Instrument {
    let measure = |arm: &ArmTally, is_variant: bool| {
        let (series, mut measured) = match (kind, arm.scores.get(name)) {
            (Kind::Judge(at) | Kind::Logged(at), _) => (
                &arm.judges[at].series,
                judged(&arm.judges[at], &tally.units),
            ),
            (_, Some(series)) => (series, scored(series, &tally.units, is_variant)),
            (_, None) => return Measured::default(),
        };
        measured.metric.against = match kind {
            Kind::Judge(_) if is_variant => Some(Against::Control),
            Kind::Judge(_) | Kind::Logged(_) => Some(Against::Logged),
            _ => None,
        };
        if let (Kind::Logged(at), true) = (kind, is_variant) {
            measured.metric.control_mean = control_beside(tally, at, series);
        }
        if is_variant && kind.gives_findings() {
            (measured.metric.strata, measured.metric.weighted) =
                strata::effects(series, &tally.units, &tally.study.strata, kind.range());
        }
        measured
    };
    let arms = tally.arms.iter().zip(&tally.study.arms);
    let arms = arms
        .map(|(arm, design)| measure(arm, tally.study.is_variant(design)))
        .collect();
    Instrument {
        name: name.to_owned(),
        kind,
        arms,
    }
}

/// A judge's mean for the control against the log, on the events that it scored in `series`.
fn control_beside(tally: &Tally, judge: usize, series: &Series) -> Option<f64> {
    let is_shared = |event| {
        series
            .readings
            .binary_search_by_key(&event, |r| r.event())
            .is_ok()
    };
    let control = tally.control()?.judges[judge].series.readings.iter();
    let control = control.filter(|r| is_shared(r.event()));
    mean(averages(
        &tally.units,
        control.map(|r| (r.event(), r.value)),
    ))
}

/// Averages `(event, value)` within conversations, and gives the averages alone.
pub(crate) fn averages(units: &[Unit], values: impl Iterator<Item = (usize, f64)>) -> Vec<f64> {
    by_conversation(units, values)
        .into_iter()
        .map(|pair| pair.1)
        .collect()
}

/// The figures of an instrument that scores each answer alone. Only a variant has an effect.
pub(crate) fn scored(series: &Series, units: &[Unit], is_variant: bool) -> Measured {
    let metric = levels(series, units);
    if !is_variant {
        return Measured {
            metric,
            ..Measured::default()
        };
    }
    let mut measured = with_effect(metric, series, units, 1.0);
    let control = series
        .readings
        .iter()
        .map(|r| (r.event(), r.value - r.difference));
    measured.metric.control_mean = mean(averages(units, control));
    measured
}

/// A variant's level and effect on any kind of instrument.
pub(crate) fn compared(series: &Series, units: &[Unit], kind: Kind) -> Measured {
    match kind {
        Kind::Score | Kind::Shown => scored(series, units, true),
        _ => with_effect(levels(series, units), series, units, kind.range()),
    }
}

fn levels(series: &Series, units: &[Unit]) -> Metric {
    let values = averages(units, series.readings.iter().map(|r| (r.event(), r.value)));
    let bound = |end: usize| {
        let whole = series.whole_readings().map(|r| (r.event(), r.value));
        let gaps = series.gaps.iter().map(|gap| (gap.event, gap.value[end]));
        mean(averages(units, whole.chain(gaps)))
    };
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
pub(crate) fn spanning([least, most]: [Sample; 2]) -> Option<[f64; 2]> {
    Some([least.interval()?.0, most.interval()?.1])
}

fn with_effect(mut metric: Metric, series: &Series, units: &[Unit], range: f64) -> Measured {
    let differences = series.readings.iter().map(|r| (r.event(), r.difference));
    let sample = Sample::of(&averages(units, differences), range);
    let extremes = at_both_ends(series, |end| {
        let whole = series.whole_readings().map(|r| (r.event(), r.difference));
        let gaps = series
            .gaps
            .iter()
            .map(|gap| (gap.event, gap.difference[end]));
        Sample::of(&averages(units, whole.chain(gaps)), range)
    });
    metric.effect = sample.map(|sample| sample.mean);
    (metric.low, metric.high) = sample.and_then(|sample| sample.interval()).unzip();
    metric.effect_bounds = extremes.map(|ends| ends.map(|sample| sample.mean));
    metric.interval_bounds = extremes.and_then(spanning);
    Measured {
        metric,
        sample,
        extremes,
        events: series.readings.len() as u64,
    }
}

fn judged(judgements: &Judgements, units: &[Unit]) -> Measured {
    let series = &judgements.series;
    let mut metric = levels(series, units);
    let events = || series.readings.iter().zip(&judgements.details);
    let over_events =
        |values: &mut dyn Iterator<Item = (usize, f64)>| mean(averages(units, values));
    metric.first = over_events(&mut events().map(|(r, d)| (r.event(), r.value + d.lean / 2.0)));
    metric.second = over_events(&mut events().map(|(r, d)| (r.event(), r.value - d.lean / 2.0)));
    metric.disagreement = over_events(&mut events().map(|(r, d)| (r.event(), d.disagreement)));

    let sized = || events().filter_map(|(r, d)| Some((r, f64::from(d.length_gap?))));
    let pairs: Vec<(f64, f64)> = sized().map(|(r, gap)| (gap, r.value)).collect();
    metric.length_adjusted = score_at_equal_length(&pairs);
    // Tested apart from the fit, which has no solution in the very case that length decides all.
    let unearned = events().filter(|(_, detail)| !detail.longer_says_more);
    let for_longer =
        unearned.filter_map(|(r, d)| Some((r, f64::from(d.length_gap.filter(|&gap| gap != 0.0)?))));
    let for_longer = for_longer.map(|(r, gap)| (r.event(), r.difference * gap.signum()));
    metric.favours_longer = Sample::of(&averages(units, for_longer), 0.5)
        .and_then(|sample| sample.interval())
        .is_some_and(|(low, _)| low > 0.0);
    with_effect(metric, series, units, 0.5)
}
