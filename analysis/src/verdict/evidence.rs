//! Collects the figures that an arm's verdict rests on, over all its events or over a slice.

use reenact_records::{CHANGED, CORRECT, FIELDS, InstrumentSpec, Measures, RECALL, Source};
use reenact_stats::Sample;

use crate::findings::withheld_in;
use crate::measure;
use crate::measure::{Instrument, Measured};
use crate::summary::{Finding, GradedBy, Labelled, Summary, goes_by_position, has_mixed_judges};
use crate::tally::Tally;
use crate::tally::series::Series;

/// What an instrument may decide.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// It tells right from wrong for most answers, so it can find harm or gain, and rule both out.
    Whole,
    /// It tells right from wrong for only some answers or part of each, so it cannot rule harm out.
    Part,
    Refusals,
    Likeness,
}

/// One instrument's figures, with what it may decide.
pub struct Test<'a> {
    pub instrument: &'a Instrument,
    pub role: Role,
    pub measured: Measured,
    /// Whether it can show only harm, because its judge goes by position or had no claims to score.
    pub is_doubted: bool,
}

/// All that one verdict is made from.
pub struct Evidence<'a> {
    pub arm: usize,
    pub tests: Vec<Test<'a>>,
    /// The figures of the instruments that scored nothing here, and so cannot be tested.
    pub unscored: Vec<(Role, Measured)>,
    /// The share of answers that changed, including the changes that any new draw brings.
    pub changed: Measured,
    /// The smaller of the shares of answers that broke and that were mended, beyond chance
    /// movement.
    pub turnover: Option<Sample>,
    pub added_claims: Measured,
    pub supported_facts: Measured,
    /// The effect by people's marks, if that has a finding.
    pub marks: Option<&'a Labelled>,
    /// Why some instrument's figures are withheld, if any are.
    pub withheld: Option<String>,
}

/// What is known when verdicts are decided.
#[derive(Clone, Copy)]
pub struct VerdictInputs<'a> {
    pub tally: &'a Tally,
    pub instruments: &'a [Instrument],
    pub summary: &'a Summary,
}

impl<'a> VerdictInputs<'a> {
    /// The evidence on all of an arm's events.
    pub fn evidence(self, arm: usize) -> Option<Evidence<'a>> {
        let name = &self.summary.arms[arm].name;

        let is_settled = |own: &&Labelled| {
            matches!(
                own.finding,
                Finding::Worse | Finding::Better | Finding::Equivalent
            )
        };
        let marks = self.summary.marks_on(name).filter(is_settled);
        let mut whole = self
            .evidence_by_part(arm, 1, |series| vec![series.clone()])
            .pop()?;
        if marks.is_some() {
            // People's marks replace the judges' scores.
            whole
                .tests
                .retain(|test| !self.is_judged(test.instrument, arm));
        }
        Some(Evidence { marks, ..whole })
    }

    /// The evidence on each of the `parts` into which `split` divides an arm's readings.
    pub fn evidence_by_part(
        self,
        arm: usize,
        parts: usize,
        split: impl Fn(&Series) -> Vec<Series>,
    ) -> Vec<Evidence<'a>> {
        let (tally, own) = (self.tally, &self.tally.arms[arm]);
        let measure = |series: Option<&Series>, spec: &InstrumentSpec| {
            let parts = series.map(&split).unwrap_or_default().into_iter();
            let measured =
                parts.map(|part| measure::tested(&part, &tally.units, spec, tally.testing(arm)));
            measured.collect::<Vec<_>>().into_iter()
        };
        // These are read as shares of answers, as grades are.
        let as_share = |series| measure(series, &tally.study.instrument(CORRECT));
        let changed = own.series(CHANGED).map(Series::against_zero);
        let mut others = [
            changed.as_ref(),
            Some(&own.graded.moves[0]),
            Some(&own.graded.moves[1]),
            Some(&own.graded.added_claims),
            Some(&*own.supported_facts),
        ]
        .map(as_share);
        let mut withheld = None;
        let mut by_instrument = Vec::new();
        for instrument in self.instruments {
            let Some(role) = self.role(instrument, arm) else {
                continue;
            };
            let Summary { checks, ending, .. } = self.summary;
            match withheld_in(tally, checks, instrument, arm, ending) {
                Some(reason) => withheld = withheld.or(Some(reason)),
                None => {
                    let measured = measure(instrument.series(tally, arm), &instrument.spec);
                    by_instrument.push((instrument, role, measured));
                }
            }
        }
        let evidence = |_| {
            let [changed, broke, mended, added_claims, supported_facts] =
                others.each_mut().map(|own| own.next().unwrap_or_default());
            let (mut tests, mut unscored) = (Vec::new(), Vec::new());
            for (instrument, role, parts) in &mut by_instrument {
                let measured = parts.next().unwrap_or_default();
                match measured.sample {
                    Some(_) => tests.push(Test {
                        instrument,
                        role: *role,
                        measured,
                        is_doubted: self.is_doubted(instrument, arm),
                    }),
                    None => unscored.push((*role, measured)),
                }
            }
            Evidence {
                arm,
                tests,
                unscored,
                changed,
                turnover: (broke.sample.into_iter().chain(mended.sample))
                    .min_by(|a, b| a.mean.total_cmp(&b.mean)),
                added_claims,
                supported_facts,
                marks: None,
                withheld: withheld.clone(),
            }
        };
        (0..parts).map(evidence).collect()
    }

    /// The instrument's role, if it has one. Pairwise judges count only through their grades and
    /// their median preference, and absolute judges only through their grades.
    fn role(&self, instrument: &Instrument, arm: usize) -> Option<Role> {
        let (spec, tally) = (&instrument.spec, self.tally);
        let is_unsound = || {
            let at = tally.judge_position(&spec.name);
            at.is_some_and(|at| !tally.judges[at].is_sound(&tally.study.thresholds))
                || has_mixed_judges(
                    &self.summary.checks,
                    &self.summary.arms[arm].name,
                    &spec.name,
                )
        };
        let has_answers = || {
            tally.arms[arm].series(CHANGED).is_some() || tally.arms[arm].series(RECALL).is_some()
        };
        // Recall would count spellings and ignored fields, so it is kept only where it can show harm.
        let is_read_by_field = || {
            let scored = tally.arms[arm].series(FIELDS).map_or(0, |own| own.scored);
            tally.study.fields.is_some()
                && 2 * scored > tally.arms[arm].totals.answered()
                && !tally.study.arms[arm].changes_only_context()
        };
        let covers_most =
            2 * instrument.arms[arm].metric.scored >= tally.arms[arm].totals.answered();
        Some(match (spec.source, spec.measures) {
            (
                Source::PairwiseJudge | Source::LoggedJudge | Source::AbsoluteJudge | Source::Panel,
                _,
            ) => {
                return None;
            }
            (Source::Substance, _) => Role::Likeness,
            (Source::Facts, _) if is_read_by_field() => return None,
            (source, _) if !spec.gives_finding && source != Source::Grades => return None,
            (_, Measures::Likeness) => Role::Likeness,
            (_, Measures::Refusals) => Role::Refusals,
            _ if is_unsound() => return None,
            (Source::Citations | Source::Validity, _) => Role::Part,
            (Source::Ranking, _) if has_answers() => Role::Part,
            _ if covers_most => Role::Whole,
            _ => Role::Part,
        })
    }

    fn is_doubted(&self, instrument: &Instrument, arm: usize) -> bool {
        let (tally, name) = (self.tally, &self.summary.arms[arm].name);
        let is_position_biased = |&at: &usize| {
            goes_by_position(&self.summary.checks, name, &tally.study.judges[at].name)
        };
        let finding = instrument.arms[arm].metric.finding;
        if instrument.spec.is_preference() {
            let judges = tally.comparing_judges();
            return 2 * judges.iter().filter(|at| is_position_biased(at)).count() >= judges.len();
        }
        tally.claimless_series(arm, instrument.name()).is_some()
            && !matches!(finding, Some(Finding::Equivalent | Finding::Better))
    }

    fn is_judged(&self, instrument: &Instrument, arm: usize) -> bool {
        let by_judge = self.tally.arms[arm].graded.by == Some(GradedBy::Judge);
        match instrument.spec.source {
            Source::Grades => by_judge || instrument.spec.is_preference(),
            source => source == Source::SupportJudge,
        }
    }
}
