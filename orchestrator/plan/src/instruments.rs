//! The instruments that can score a trial under a plan.

use reenact_records::{InstrumentSpec, Source};

use crate::compare::logged_scores::LoggedScore;
use crate::trial_plan::TrialPlan;

impl TrialPlan {
    pub fn instruments(&self) -> Vec<InstrumentSpec> {
        let judges = (self.judges.iter())
            .map(|judge| InstrumentSpec::named(&judge.name, Some((judge.kind, judge.against))));
        let built_in = InstrumentSpec::all_built_in().filter(|spec| match spec.source {
            Source::Actions => self.actions.is_some(),
            Source::Grades => spec.gives_finding,
            Source::Fidelity | Source::Panel => false,
            // These come from `retrieval` below, since some of their names hold the plan's k.
            Source::Ranking | Source::Citations | Source::Abstention => false,
            _ => true,
        });
        let others = self.retrieval.metrics();
        let others = others
            .iter()
            .chain(self.scorers.iter().map(|scorer| &scorer.name));
        let logged = self.logged_scores().iter().map(|score| &score.instrument);
        let others = (others.chain(logged)).map(|name| InstrumentSpec::named(name, None));
        let specs = judges.chain(built_in).chain(others);
        (specs.map(|spec| spec.in_study(self.has_logged_baseline()))).collect()
    }

    /// The scores that a comparison reads from its logs.
    pub fn logged_scores(&self) -> &[LoggedScore] {
        self.comparison.as_ref().map_or(&[], |logs| &logs.scores)
    }
}
