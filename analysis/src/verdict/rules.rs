//! Decides a verdict from the evidence. The first rule that applies wins.

use reenact_records::{Basis, CHANGED, CORRECT, Measures, Source, Study, Verdict};
use reenact_stats::{ALPHA, Sample, exceeds, holm_level, min_conversations_for_difference};

use super::conclusion::{Conclusion, Doubt, MARKS};
use super::evidence::{Evidence, Role, Test, VerdictInputs};
use crate::findings::more_events;
use crate::measure::could_show_a_loss;
use crate::summary::Finding;

/// The thresholds of significance, corrected for the number of tests.
#[derive(Clone, Copy)]
pub(super) struct Levels {
    harm: f64,
    difference: f64,
}

impl VerdictInputs<'_> {
    /// Decides on several arms or slices, which share `alpha` among them and all their instruments.
    pub fn decide(self, family: &[Evidence], alpha: f64) -> Vec<Conclusion> {
        let levels = self.levels(family, alpha);
        family
            .iter()
            .map(|evidence| {
                self.allow_for_the_rest(self.decide_one(evidence, levels), evidence, levels)
            })
            .collect()
    }

    pub(super) fn levels(self, family: &[Evidence], alpha: f64) -> Levels {
        let level = |ps: Vec<Option<f64>>| holm_level(&ps, alpha);
        // A sample too small for any verdict is not counted as a test, so that it does not weaken
        // the others.
        let fewest = min_conversations_for_difference();
        let tests = || {
            let all = family
                .iter()
                .flat_map(|evidence| evidence.tests.iter().map(move |test| (evidence, test)));
            all.filter(move |(_, test)| test.measured.metric.n >= fewest)
        };
        let of_harm = tests().filter(|(evidence, test)| self.can_find_harm(evidence, test));
        let of_marks = family.iter().filter_map(|evidence| Some(evidence.marks?.p));
        let of_difference = tests().filter(|(_, test)| !test.tells_right_from_wrong());
        let p = |(_, test): (_, &Test)| test.measured.robust_p;
        Levels {
            harm: level(of_harm.map(p).chain(of_marks).collect()),
            difference: level(of_difference.map(p).collect()),
        }
    }

    /// Weakens a verdict of no harm if answers changed and the instruments of correctness missed
    /// many of them.
    fn allow_for_the_rest(
        self,
        conclusion: Conclusion,
        evidence: &Evidence,
        levels: Levels,
    ) -> Conclusion {
        if self.sees_nearly_all(evidence) {
            return conclusion;
        }
        let likeness = self.by_likeness(evidence, levels);
        match (conclusion.verdict, likeness.verdict) {
            (Verdict::Equivalent, Verdict::Differs | Verdict::Worse) => likeness,
            (Verdict::Better, Verdict::Differs | Verdict::Worse) => Conclusion {
                doubt: Some(Doubt::PartlyGraded),
                ..conclusion
            },
            _ => conclusion,
        }
    }

    /// Whether something can tell right from wrong for all but a margin of the answers.
    pub(super) fn sees_nearly_all(self, evidence: &Evidence) -> bool {
        let answers = self.tally.arms[evidence.arm].totals.answered() as f64;
        let misses_few = |test: &Test| {
            let metric = &test.instrument.arms[evidence.arm].metric;
            let unseen = 1.0 - (metric.scored + metric.unscored) as f64 / answers;
            !exceeds(unseen, self.tally.study.margin)
        };
        evidence.marks.is_some() || evidence.with(Role::Whole).any(misses_few)
    }

    /// Whether this test can show harm. A loss of recall does if only the context changed and
    /// nothing else can tell right from wrong.
    pub(super) fn can_find_harm(self, evidence: &Evidence, test: &Test) -> bool {
        test.tells_right_from_wrong()
            || test.instrument.spec.source == Source::Facts
                && self.tally.study.arms[evidence.arm].changes_only_context()
                && !evidence.can_clear()
    }

    fn decide_one(self, evidence: &Evidence, levels: Levels) -> Conclusion {
        // Every trial of a slice may have failed, or every call to its judge.
        let unscored_losses =
            || (evidence.unscored.iter()).filter(|(_, own)| own.may_be_a_loss(levels.harm));
        if evidence.tests.is_empty() && evidence.marks.is_none() {
            let (verdict, doubt) = match &evidence.withheld {
                Some(reason) => (Verdict::Withheld, Doubt::Withheld(reason.clone())),
                None if unscored_losses().next().is_some() => {
                    (Verdict::Inconclusive, Doubt::MayBeLost)
                }
                None => (Verdict::Inconclusive, Doubt::NothingScored),
            };
            let could_tell = self.instruments.iter().any(|instrument| {
                let own = &instrument.arms[evidence.arm].metric;
                instrument.spec.measures == Measures::Correctness && own.applies()
            });
            let basis = match could_tell {
                true => Basis::Correctness,
                false => Basis::Likeness,
            };
            return Conclusion {
                verdict,
                ..Conclusion::open(basis, doubt)
            };
        }
        let [harm, gain] =
            [Finding::Worse, Finding::Better].map(|side| evidence.found(side, levels));
        let verdict = match (harm.is_empty(), gain.is_empty()) {
            (true, true) if evidence.can_clear() => return self.by_bounds(evidence, levels),
            (true, true) if unscored_losses().any(|(role, _)| *role == Role::Whole) => {
                return Conclusion::open(Basis::Correctness, Doubt::MayBeLost);
            }
            (true, true) => return self.by_likeness(evidence, levels),
            (false, true) => Verdict::Worse,
            (true, false) => Verdict::Better,
            (false, false) => Verdict::Mixed,
        };
        let mut conclusion = Conclusion::new(verdict, Basis::Correctness, [harm, gain].concat());
        // If refusals moved the other way, the verdict is mixed, unless the share of correct
        // answers moved too.
        let other_side = match verdict {
            Verdict::Worse => Finding::Better,
            _ => Finding::Worse,
        };
        let moves_right_answers = |test: &Test| {
            test.role == Role::Whole
                && test.instrument.name() == CORRECT
                && test.found(levels.harm).is_some()
        };
        let traded = evidence
            .with(Role::Refusals)
            .find(|test| test.found(levels.difference) == Some(other_side));
        if let Some(traded) = traded.filter(|_| !evidence.tests.iter().any(moves_right_answers)) {
            conclusion.verdict = Verdict::Mixed;
            conclusion.by.push(traded.name());
        }
        conclusion
    }

    /// Decides on a variant in which no instrument of correctness finds a net change.
    fn by_bounds(self, evidence: &Evidence, levels: Levels) -> Conclusion {
        let (study, margin) = (&self.tally.study, self.tally.study.margin);
        let open = |doubt| Conclusion::open(Basis::Correctness, doubt);
        let is_past_margin = |sample: Sample| exceeds(sample.mean.abs(), margin);
        let whole = || evidence.with(Role::Whole);
        let grades = || whole().filter(|test| test.is_grade());
        let turnover = (evidence.turnover).filter(|sample| {
            exceeds(sample.mean, margin) && could_show_a_loss(sample.n, levels.harm)
        });
        if let Some(turnover) = turnover.filter(|_| grades().next().is_some()) {
            // Two logs do not show how much grades move by chance, so the margin is used instead.
            let has_redraw = self.tally.arms[evidence.arm].graded.has_redraw;
            let least = if has_redraw { 0.0 } else { margin };
            return match turnover.interval().is_some_and(|(low, _)| low > least) {
                true => Conclusion::new(
                    Verdict::Mixed,
                    Basis::Correctness,
                    grades().map(Test::name).collect(),
                ),
                false => open(Doubt::Turnover),
            };
        }
        // Grades show equivalence only if the shares of wrong and of correct answers are both
        // bounded.
        let bounds = |test: &&Test| match test.is_grade() {
            true => grades().all(|grade| grade.is_bounded(study)),
            false => test.is_bounded(study) && !test.is_covered_by_grades(evidence),
        };
        let mut by: Vec<String> = whole().filter(bounds).map(Test::name).collect();
        by.extend(
            evidence
                .marks
                .filter(|marks| marks.finding == Finding::Equivalent)
                .map(|_| MARKS.into()),
        );
        let is_contested = whole().any(|test| {
            test.measured
                .net_shares
                .first()
                .is_some_and(|&net| is_past_margin(net) && net.p().is_some_and(|p| p < ALPHA))
        });
        let by_rules_alone = by.len() == grades().count() && grades().next().is_some();
        if by.is_empty() || is_contested {
            open(self.doubt(whole().collect(), levels.harm))
        } else if by_rules_alone && evidence.added_claims.sample.is_some_and(is_past_margin) {
            open(Doubt::AddedClaims)
        } else {
            Conclusion::new(Verdict::Equivalent, Basis::Correctness, by)
        }
    }

    /// Why none of these tests of correctness settles anything.
    fn doubt(self, tests: Vec<&Test>, level: f64) -> Doubt {
        let (study, margin) = (&self.tally.study, self.tally.study.margin);
        let Some(lead) = tests.iter().find(|test| !test.is_bounded(study)) else {
            return Doubt::Open(None);
        };
        let (measured, caught) = (&lead.measured, lead.instrument.caught);
        let scored = measured.net_shares.first().copied();
        let is_inside = |margin| scored.is_some_and(|net| lead.is_within(study, net, margin));
        if !tests
            .iter()
            .any(|test| could_show_a_loss(test.measured.metric.n, level))
        {
            Doubt::TooFew
        } else if tests.iter().any(|test| test.measured.may_be_a_loss(level)) {
            Doubt::MayBeLost
        } else if caught == 0.0 {
            Doubt::Misses(caught)
        } else if lead.is_doubted {
            Doubt::Judge
        } else if is_inside(margin) && !is_inside(margin * caught) {
            Doubt::Misses(caught)
        } else if is_inside(margin) {
            Doubt::Unscored
        } else {
            Doubt::Open(lead.more_events(study, level))
        }
    }

    /// Decides on a variant whose answers nothing can tell to be right or wrong.
    fn by_likeness(self, evidence: &Evidence, levels: Levels) -> Conclusion {
        let study = &self.tally.study;
        let conclusion = |verdict, by| Conclusion::new(verdict, Basis::Likeness, by);
        let states_fewer = evidence.supported_facts.is_a_loss(ALPHA);
        let mut lost = evidence.with(Role::Likeness).filter(|test| {
            self.can_find_harm(evidence, test) && test.found(levels.harm) == Some(Finding::Worse)
        });
        if let Some(recall) = lost.next().filter(|_| states_fewer) {
            return conclusion(Verdict::Worse, vec![recall.name()]);
        }
        let is_change = |test: &Test| test.instrument.spec.source == Source::Substance;
        let has_change = evidence.tests.iter().any(is_change);
        let few_changed = has_change && evidence.changed.moves_few_answers(study.margin);
        let moved = evidence
            .tests
            .iter()
            .filter(|test| match test.found(levels.difference) {
                _ if test.tells_right_from_wrong() => false,
                // Two logs do not show how many answers change by chance, so a few changes are not
                // a difference.
                Some(side) if is_change(test) => {
                    side == Finding::Worse && !(study.has_logged_baseline() && few_changed)
                }
                side => side.is_some(),
            });
        let moved: Vec<String> = moved.map(Test::name).collect();
        let changed = evidence.changed.sample.filter(|_| has_change);
        let doubt = match changed {
            _ if !moved.is_empty() => return conclusion(Verdict::Differs, moved),
            _ if study.method == 1 => Doubt::OlderMethod,
            _ if few_changed => return conclusion(Verdict::Same, vec![CHANGED.to_owned()]),
            None => evidence
                .withheld
                .clone()
                .map_or(Doubt::NothingScored, Doubt::Withheld),
            Some(changed) if !could_show_a_loss(changed.n, levels.difference) => Doubt::TooFew,
            _ if evidence
                .tests
                .iter()
                .any(|test| test.measured.may_be_a_loss(levels.difference)) =>
            {
                Doubt::MayBeLost
            }
            Some(changed) if changed.is_inside(study.margin) => Doubt::Unscored,
            Some(changed) if changed.mean >= study.margin && !study.has_logged_baseline() => {
                Doubt::NoisyRedraw
            }
            Some(changed) => Doubt::Open(
                changed
                    .settles_at(0.0, study.margin)
                    .and_then(|n| more_events(n - changed.n, evidence.changed.events, changed.n)),
            ),
        };
        Conclusion::open(Basis::Likeness, doubt)
    }
}

impl Evidence<'_> {
    pub(super) fn with(&self, role: Role) -> impl Iterator<Item = &Test<'_>> {
        self.tests.iter().filter(move |test| test.role == role)
    }

    fn can_clear(&self) -> bool {
        self.marks.is_some() || self.with(Role::Whole).next().is_some()
    }

    /// The instruments of correctness that find this.
    pub(super) fn found(&self, side: Finding, levels: Levels) -> Vec<String> {
        let tests = self
            .tests
            .iter()
            .filter(|test| test.tells_right_from_wrong());
        let found = tests.filter(|test| test.found(levels.harm) == Some(side));
        let marks = (self.marks)
            .filter(|marks| marks.finding == side && marks.p.is_some_and(|p| p < levels.harm));
        found
            .map(Test::name)
            .chain(marks.map(|_| MARKS.to_owned()))
            .collect()
    }
}

impl Test<'_> {
    fn name(&self) -> String {
        self.instrument.name().to_owned()
    }

    fn tells_right_from_wrong(&self) -> bool {
        matches!(self.role, Role::Whole | Role::Part)
    }

    pub(super) fn is_grade(&self) -> bool {
        self.instrument.spec.is_grade()
    }

    /// Whether grades already say if the answers are as often right, so that a preference must not.
    pub(super) fn is_covered_by_grades(&self, evidence: &Evidence) -> bool {
        self.instrument.spec.source == Source::Grades
            && evidence.with(Role::Whole).any(Test::is_grade)
    }

    /// `worse` or `better`, if the difference is significant at this level.
    pub(super) fn found(&self, level: f64) -> Option<Finding> {
        let side = self.measured.side(self.measured.sample?);
        let shows_only_harm = match self.instrument.spec.source {
            Source::SupportJudge => self.is_doubted,
            // JSON in place of prose may be invented, where the right answer was a question back.
            Source::Validity => true,
            _ => false,
        };
        let is_false_gain = side == Finding::Better && shows_only_harm;
        (self.measured.robust_p? < level && !is_false_gain).then_some(side)
    }

    pub(super) fn is_bounded(&self, study: &Study) -> bool {
        let margin = study.margin * self.instrument.caught;
        let mut nets = self.measured.net_shares.iter();
        !self.is_doubted && margin > 0.0 && nets.all(|&net| self.is_within(study, net, margin))
    }

    /// Whether the net share of harmed answers is under the margin. For two logs the share that
    /// gains must be too, so that swapping the logs mirrors the verdict.
    fn is_within(&self, study: &Study, net: Sample, margin: f64) -> bool {
        let gains = net
            .interval()
            .map(|ends| <[f64; 2]>::from(ends).map(|end| self.measured.direction.gain(end)));
        gains.is_some_and(|gains| gains.iter().all(|&gain| gain > -margin))
            && (study.comparison.is_none() || net.is_inside(margin))
    }

    fn more_events(&self, study: &Study, level: f64) -> Option<u64> {
        let (net, margin) = (
            self.measured.net_shares.first()?,
            study.margin * self.instrument.caught,
        );
        let needed = net.first_size_with(|grown| {
            grown.p().is_some_and(|p| p < level) || self.is_within(study, grown, margin)
        })?;
        more_events(needed - net.n, self.measured.events, net.n)
    }
}

/// The level for the verdicts on combinations, and for those on slices. Tests are two-sided, so the
/// variants use half of the 5% allowed for a false `worse`, and these share the other half.
pub fn alpha_of_extras(study: &Study) -> f64 {
    match study.attribution.is_some() && !study.slices.is_empty() {
        true => ALPHA / 2.0,
        false => ALPHA,
    }
}
