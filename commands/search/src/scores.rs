//! Reads the paired scores of a stage's variants from its run folder.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use reenact_analysis::{Arm, Summary, Tally};
use reenact_plan::Error;
use reenact_records::{Basis, CONTROL, ChangeKind, InstrumentSpec, Measures, Source, Verdict};
use reenact_runfolder::StoredRun;
use reenact_stats::Sample;
use serde::Serialize;

use crate::paired::Difference;
use crate::subject::Case;

/// The instrument that a search goes by.
#[derive(Clone, Debug, Serialize)]
pub struct Measure {
    pub instrument: String,
    pub basis: Basis,
}

impl Measure {
    pub fn sentence(&self) -> String {
        let name = &self.instrument;
        let caveat = match self.basis {
            Basis::Correctness => "",
            _ => {
                " It shows how like the logged answers these are, and not whether they are right. \
                  To know that, add a judge or `expected` answers."
            }
        };
        format!(
            "Effects are measured by `{name}`, from -1 (worse) to +1 (better), with 95% intervals.{caveat}"
        )
    }

    fn of(spec: &InstrumentSpec) -> Self {
        Self {
            instrument: spec.name.clone(),
            basis: match spec.measures {
                Measures::Likeness => Basis::Likeness,
                _ => Basis::Correctness,
            },
        }
    }
}

/// A stage that ran to its end.
pub struct Scores {
    pub folder: PathBuf,
    pub summary: Summary,
    /// By instrument, arm and event: the arm's score less the control's, from -1 to 1.
    gains: HashMap<String, HashMap<String, HashMap<String, f64>>>,
}

/// Whether a verdict can rest on it. Judges count through their grades and their preference.
fn can_decide(spec: &InstrumentSpec) -> bool {
    match spec.source {
        Source::PairwiseJudge | Source::LoggedJudge | Source::AbsoluteJudge | Source::Panel => {
            false
        }
        // Any new draw moves this one, so it would blame a harmless edit.
        Source::Substance => false,
        source => spec.gives_finding || source == Source::Grades,
    }
}

impl Scores {
    pub fn read(folder: &Path, summary: Summary) -> Result<Self, Error> {
        let run = StoredRun::open(folder)?;
        let (mut tally, mut ids) = (Tally::new(&run.plan.study), Vec::new());
        run.each_events_rows(|rows| {
            ids.extend(rows.first().map(|row| row.event.clone()));
            tally.add_event(&rows);
            Ok(())
        })?;
        let tally = tally.settled();
        let of_instrument = |spec: &InstrumentSpec| {
            let arms = summary.arms.iter().enumerate().skip(1);
            let arms = arms.filter(|(_, arm)| !summary.withholds(arm, &spec.name));
            let arms = arms.filter_map(|(at, arm)| {
                let readings = tally.readings(at, spec)?;
                let gains = readings.differences().filter_map(|(event, difference)| {
                    let gain = spec.direction.gain(difference) / spec.range();
                    Some((ids.get(event)?.clone(), gain))
                });
                Some((arm.name.clone(), gains.collect()))
            });
            (spec.name.clone(), arms.collect())
        };
        let usable = summary.instruments.iter().filter(|spec| can_decide(spec));
        Ok(Self {
            gains: usable.map(of_instrument).collect(),
            folder: folder.to_owned(),
            summary,
        })
    }

    /// An arm's gain over the control on one event, if that was scored.
    pub fn gain(&self, measure: &Measure, arm: &str, event: &str) -> Option<f64> {
        if arm == CONTROL {
            return Some(0.0);
        }
        let by_arm = self.gains.get(&measure.instrument)?;
        by_arm.get(arm)?.get(event).copied()
    }

    /// The first arm's gain over the second, on each event that both have a score for.
    pub fn gains<'a>(
        &'a self,
        measure: &'a Measure,
        [ours, theirs]: [&'a str; 2],
        cases: &'a [Case],
    ) -> impl Iterator<Item = (&'a Case, f64)> {
        cases.iter().filter_map(move |case| {
            let gain = |arm| self.gain(measure, arm, &case.id);
            Some((case, gain(ours)? - gain(theirs)?))
        })
    }

    pub fn difference(
        &self,
        measure: &Measure,
        arms: [&str; 2],
        cases: &[Case],
    ) -> Option<Difference> {
        Difference::of(
            self.gains(measure, arms, cases)
                .map(|(case, gain)| (case.unit, gain)),
        )
    }

    fn arm(&self, name: &str) -> Option<&Arm> {
        self.summary.arms.iter().find(|arm| arm.name == name)
    }

    pub fn verdict(&self, arm: &str) -> Option<Verdict> {
        self.arm(arm)?.verdict
    }

    /// The instruments that speak of an arm's quality. Likeness does only if its verdict rests on that.
    pub fn measures(&self, arm: &str) -> impl Iterator<Item = Measure> {
        let basis = self.arm(arm).and_then(|arm| arm.basis);
        (self.summary.instruments.iter().map(Measure::of)).filter(move |measure| {
            measure.basis == Basis::Correctness || basis == Some(Basis::Likeness)
        })
    }

    /// Whether the arm shows no harm, has only changes that live calls can take, and has an incumbent that answers.
    pub fn suits_a_canary(&self, arm: &str) -> bool {
        !self.summary.has_logged_baseline()
            && self.summary.stand_ins.is_empty()
            && self.arm(arm).is_some_and(|arm| {
                arm.verdict
                    .is_some_and(|verdict| !verdict.shows_harm() && verdict != Verdict::Withheld)
                    && arm
                        .changes
                        .iter()
                        .all(|kind| ChangeKind::LIVE.contains(kind))
            })
    }

    /// The instrument on which the arms lost most clearly to `baseline`. As in a verdict, likeness
    /// counts only where nothing tells right from wrong for most answers.
    pub fn clearest_loss(&self, baseline: &str) -> Option<Measure> {
        let variants = || {
            self.summary
                .arms
                .iter()
                .skip(1)
                .filter(|arm| arm.name != baseline)
        };
        let scored = self.summary.instruments.iter().filter_map(|spec| {
            let measure = Measure::of(spec);
            let by_arm = self.gains.get(&spec.name)?;
            let events = variants().filter_map(|arm| by_arm.get(&arm.name)).flatten();
            let mut gains = Vec::from_iter(
                events.filter_map(|(id, gain)| Some(gain - self.gain(&measure, baseline, id)?)),
            );
            // The sums must not depend on a hash table's order, or an audit could choose otherwise.
            gains.sort_by(f64::total_cmp);
            let error = Sample::of(&gains, 1.0)?.variance()?.sqrt();
            let t = gains.iter().sum::<f64>() / gains.len() as f64 / error;
            Some((spec.measures, gains.len(), t, measure))
        });
        let mut scored = Vec::from_iter(scored);
        let most = scored.iter().map(|(_, count, ..)| *count).max()?;
        if (scored.iter())
            .any(|(kind, count, ..)| *kind == Measures::Correctness && 2 * count >= most)
        {
            scored.retain(|(kind, ..)| *kind != Measures::Likeness);
        }
        // With no loss anywhere, refusals alone would say little.
        let rank = |kind: Measures, t: f64| t + f64::from(u8::from(kind == Measures::Refusals));
        let best = scored
            .into_iter()
            .min_by(|a, b| rank(a.0, a.2).total_cmp(&rank(b.0, b.2)));
        best.map(|(.., measure)| measure)
    }
}
