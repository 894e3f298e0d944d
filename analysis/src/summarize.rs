//! The steps from a tally to a summary, in order.

use std::collections::BTreeMap;

use reenact_records::{CONTROL, FIDELITY, InstrumentSpec, JudgeKind, METHOD, RECALL};

use crate::attribution::{self, gate, logged};
use crate::measure::{self, Instrument};
use crate::retrieval::counts::conclude;
use crate::slices::verdicts;
use crate::summary::{Arm, Ending, Metric, RunFacts, SUMMARY_FORMAT, Status, Summary};
use crate::tally::Tally;
use crate::{
    checks, comparison, findings, gates, headline, identity, labelled, noise, notes, sweep, verdict,
};

pub fn summarize(tally: &Tally, run: &RunFacts) -> Summary {
    let study = &tally.study;
    let mut instruments = measure::instruments(tally);
    let checks = checks::run(tally, &instruments, &run.ending);
    findings::decide(tally, &mut instruments, &checks, &run.ending);
    comparison::doubt_swapped_facts(tally, &mut instruments);
    let mut attribution = attribution::attribute(tally, &instruments, &checks, &run.ending);
    if let Some(splits) = &mut attribution {
        gate::apply(&mut instruments, splits);
    }
    let noise = noise::measure(tally, &mut instruments);
    let mut summary = Summary {
        format: SUMMARY_FORMAT,
        method: METHOD,
        experiment: study.name.clone(),
        complete: run.ending == Ending::Complete,
        valid: checks.iter().all(|check| check.status != Status::Fail),
        headline: String::new(),
        simulated: study.simulated,
        ending: run.ending.clone(),
        margin: study.margin,
        repeats: Some(study.repeats),
        instruments: instruments.iter().map(|it| it.spec.clone()).collect(),
        judges: study
            .judges
            .iter()
            .filter(|judge| judge.kind == JudgeKind::Pairwise)
            .map(|judge| judge.name.clone())
            .collect(),
        judge_identities: identity::identities(tally),
        panel: (tally.panel.iter())
            .map(|&at| study.judges[at].name.clone())
            .collect(),
        checks,
        arms: (0..study.arms.len())
            .map(|at| arm(tally, &instruments, at))
            .collect(),
        sweeps: Vec::new(),
        labelled: Vec::new(),
        logged_change: None,
        attribution,
        noise,
        slices: Vec::new(),
        gates: Vec::new(),
        retrieval: None,
        comparison: None,
        notes: Vec::new(),
        stand_ins: study.stand_ins.clone(),
        thresholds: study.thresholds.clone(),
        calls: run.calls,
        spent_usd: run.spent_usd,
        unconfirmed_usd: run.unconfirmed_usd,
        prompt_cache_saving_usd: run.prompt_cache_saving_usd,
    };
    summary.labelled = labelled::effects(&summary, &tally.marks);
    let rulings = verdict::conclude(tally, &instruments, &mut summary);
    summary.logged_change = logged::compare(study, &summary);
    summary.comparison = comparison::conclude(tally, &instruments, &summary);
    let doses = study.arms.iter().map(|design| design.dose.as_ref());
    summary.sweeps = sweep::sweeps(doses.zip(&summary.arms));
    summary.headline = headline::write(&summary);
    conclude(tally, &instruments, &mut summary);
    let slices = verdicts::conclude(tally, &instruments, &mut summary);
    gates::conclude(tally, &instruments, &rulings, &slices, &mut summary);
    summary.notes = notes::write(tally, &summary);
    summary
}

fn arm(tally: &Tally, instruments: &[Instrument], at: usize) -> Arm {
    let (design, own) = (&tally.study.arms[at], &tally.arms[at]);
    let measure = |series, name| match tally.study.is_variant(design) {
        true => measure::compared(series, &tally.units, &tally.study.instrument(name)).metric,
        false => measure::of_control(series, &tally.units).metric,
    };
    let mut metrics: BTreeMap<String, Metric> = instruments
        .iter()
        .map(|instrument| {
            (
                instrument.name().to_owned(),
                instrument.arms[at].metric.clone(),
            )
        })
        .collect();
    if let Some(series) = own.scores.get(FIDELITY) {
        metrics.insert(FIDELITY.to_owned(), measure(series, FIDELITY));
    }
    let flagged = measure(&own.flagged, RECALL);
    Arm {
        name: design.name.clone(),
        verdict: None,
        basis: None,
        decided_by: Vec::new(),
        reason: None,
        grades: own.graded.counts,
        graded_by: own.graded.by,
        paired: None,
        planned: design.events.saturating_mul(u64::from(tally.study.repeats)),
        answered: own.totals.answered(),
        changes: design.changes.clone(),
        ablation: design.ablation,
        combination: tally.study.is_combination(design),
        unchanged: design.unchanged,
        metrics,
        facts: own.totals.facts.clone(),
        control_facts: own.control_facts.clone(),
        stages: own.totals.stages,
        actions: own.totals.actions,
        flagged: (flagged.scored + flagged.unscored > 0).then_some(flagged),
        outcomes: own.totals.outcomes.clone(),
        tape: own.totals.tools.tape,
        usage: own.totals.usage(),
    }
}

impl Summary {
    /// The name of the arm that the others are measured from: `control`, or a comparison's `baseline`.
    pub fn control(&self) -> &str {
        self.arms.first().map_or(CONTROL, |arm| &arm.name)
    }

    /// The headings of the columns that hold the control's figure, and the other arms' names.
    pub fn arm_headings(&self) -> (&'static str, &'static str) {
        match self.comparison {
            Some(_) => ("Baseline", "Arm"),
            None => ("Control", "Variant"),
        }
    }

    /// The control and the variants, without their combinations.
    pub fn declared(&self) -> impl Iterator<Item = &Arm> {
        self.arms.iter().filter(|arm| !arm.combination)
    }

    pub fn variants(&self) -> impl Iterator<Item = &Arm> {
        self.declared().filter(|arm| arm.name != self.control())
    }

    /// The instrument whose metric has this name.
    pub fn instrument(&self, name: &str) -> InstrumentSpec {
        let judge = self.identity(name);
        InstrumentSpec::named(
            name,
            judge.map(|it| (it.kind, it.against.unwrap_or_default())),
        )
    }

    /// The arm that has all the crossed variants' changes, if the run crosses any.
    pub fn full_combination(&self) -> Option<&Arm> {
        let factors = &self.attribution.as_ref()?.values().next()?.factors;
        let names: Vec<&str> = factors.iter().map(|factor| factor.name.as_str()).collect();
        self.arms.iter().find(|arm| arm.name == names.join("+"))
    }
}

impl Arm {
    /// Its name, marked if it is an ablation.
    pub fn label(&self) -> String {
        if self.ablation {
            format!("{} (ablation)", self.name)
        } else {
            self.name.clone()
        }
    }

    /// The metrics that have a finding, grades and recall first. An instrument that had nothing to measure
    /// is left out if another had something.
    pub fn findings(&self) -> Vec<(&str, &Metric)> {
        let all = self
            .metrics
            .iter()
            .filter(|(_, metric)| metric.finding.is_some());
        let mut all: Vec<(&str, &Metric)> =
            all.map(|(name, metric)| (name.as_str(), metric)).collect();
        all.sort_by_cached_key(|(name, _)| InstrumentSpec::named(name, None).order());
        let applies = |metric: &Metric| metric.scored + metric.unscored > 0;
        if all.iter().any(|(_, metric)| applies(metric)) {
            all.retain(|(_, metric)| applies(metric));
        }
        all
    }
}
