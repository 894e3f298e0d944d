//! Which verdicts each variant of a plan can get.

use reenact_records::{Basis, Outlook, Source};

use crate::early_stop;
use crate::plan::Plan;

const INVALID_ANSWERS: &str =
    "A variant can still be `worse` if its answers stop being JSON or break their schema.";

impl Plan {
    /// One for each arm, and `None` for the control.
    pub fn outlooks(&self) -> Vec<Option<Outlook>> {
        let sources = self.trials.instruments().into_iter();
        let sources: Vec<Source> = sources.map(|spec| spec.source).collect();
        let has_answers = self
            .trials
            .comparison
            .as_ref()
            .is_none_or(|logs| logs.have_answers);
        let scores_all = sources.iter().any(|source| match source {
            Source::PairwiseJudge | Source::SupportJudge | Source::Scorer => true,
            // The survey does not count forced calls among the events that can be graded.
            Source::Fields if self.trials.actions.is_some() => {
                self.study.fields == Some(Basis::Correctness)
            }
            source => *source == Source::Ranking && !has_answers,
        });
        let arms = self.study.arms.iter().zip(&self.survey.arms).enumerate();
        let outlooks = arms.map(|(at, (design, survey))| {
            let basis = match scores_all || 2 * survey.gradable >= survey.events {
                true => Basis::Correctness,
                false => Basis::Likeness,
            };
            let conversations = survey.conversations.len() as u64;
            (at > 0).then(|| Outlook::of(design, basis, conversations, self.study.margin))
        });
        outlooks.collect()
    }

    /// The outlooks as sentences, with advice on getting more verdicts. Combinations are left out.
    pub fn possible_verdicts(&self) -> Vec<String> {
        let outlooks = self.outlooks();
        let arms = self.trials.arms.iter().zip(&outlooks);
        let declared = arms.filter(|(arm, _)| !self.trials.is_combination(arm));
        let mut sentences = Outlook::sentences(
            declared.filter_map(|(arm, outlook)| Some((&*arm.name, outlook.as_ref()?))),
        );
        let has_likeness = (outlooks.iter().flatten()).any(|own| own.basis == Basis::Likeness);
        if has_likeness && (self.trials.fields.as_ref()).is_some_and(|rules| !rules.has_labels) {
            sentences.push(INVALID_ANSWERS.to_owned());
        }
        sentences
    }

    /// The possible verdicts, and then which variants may stop early, and at what cost.
    pub fn prospects(&self, batch: bool) -> Vec<String> {
        let settings = &self.experiment.settings;
        let stops = early_stop::sentences(settings, &self.study, &self.survey, batch);
        [self.possible_verdicts(), stops].concat()
    }
}
