//! The steps from a tally to a summary, in order.

use std::collections::BTreeMap;

use reenact_records::{FIDELITY, JudgeKind, METHOD, RECALL};

use crate::attribution::logged;
use crate::measure::Instrument;
use crate::summary::{
    Arm, Ending, JudgeIdentity, Metric, RunFacts, SUMMARY_FORMAT, Status, Summary,
};
use crate::tally::Tally;
use crate::{
    attribution, checks, comparison, findings, gates, headline, labelled, measure, noise, notes,
    ranking, savings, slices, sweep, verdict,
};

impl Tally {
    /// The statistics, checks, findings and verdicts of the rows so far.
    pub fn summarize(&self, run: &RunFacts) -> Summary {
        // The rows say whether a finished run stopped early.
        let mut run = run.clone();
        if run.ending == Ending::Decided {
            run.ending = Ending::Complete;
        }
        summarize(&self.settled(), &run)
    }
}

/// The figures, checks and findings that verdicts are decided from.
pub fn before_verdicts(tally: &Tally, run: &RunFacts) -> (Summary, Vec<Instrument>) {
    let study = &tally.study;
    let mut instruments = measure::instruments(tally);
    let checks = checks::run(tally, &instruments, &run.ending);
    findings::decide(tally, &mut instruments, &checks, &run.ending);
    comparison::doubt_swapped_facts(tally, &mut instruments);
    let mut attribution = attribution::attribute(tally, &instruments, &checks, &run.ending);
    if let Some(splits) = &mut attribution {
        attribution::chance::apply(&mut instruments, splits);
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
        instruments: instruments
            .iter()
            .map(|instrument| instrument.spec.clone())
            .collect(),
        judges: study
            .judges
            .iter()
            .filter(|judge| judge.kind == JudgeKind::Pairwise)
            .map(|judge| judge.name.clone())
            .collect(),
        judge_identities: identities(tally),
        panel: (tally.panel.iter())
            .map(|&at| study.judges[at].name.clone())
            .collect(),
        checks,
        arms: (0..study.arms.len())
            .map(|at| arm(tally, &instruments, at))
            .collect(),
        ranking: Vec::new(),
        sweeps: Vec::new(),
        labelled: Vec::new(),
        logged_change: None,
        attribution,
        noise,
        slices: Vec::new(),
        gates: Vec::new(),
        retrieval: tally.retrieval.0.clone(),
        comparison: None,
        notes: Vec::new(),
        stand_ins: study.stand_ins.clone(),
        logged_baseline: study.logged_baseline,
        thresholds: study.thresholds.clone(),
        calls: run.calls,
        saved: None,
        spent_usd: run.spent_usd,
        unconfirmed_usd: run.unconfirmed_usd,
        prompt_cache_saving_usd: run.prompt_cache_saving_usd,
    };
    summary.labelled = labelled::effects(&summary, &tally.marks);
    (summary, instruments)
}

fn summarize(tally: &Tally, run: &RunFacts) -> Summary {
    let study = &tally.study;
    let (mut summary, instruments) = before_verdicts(tally, run);
    summary.saved = savings::of(tally, &summary, run.batched);
    if summary.saved.is_some() {
        summary.ending = Ending::Decided;
    }
    let conclusions = verdict::conclude(tally, &instruments, &mut summary);
    summary.logged_change = logged::compare(study, &summary);
    summary.comparison = comparison::conclude(tally, &instruments, &summary);
    let doses = study.arms.iter().map(|design| design.dose.as_ref());
    summary.sweeps = sweep::sweeps(doses.zip(&summary.arms));
    summary.headline = headline::write(&summary);
    let slices = slices::conclude(tally, &instruments, &mut summary);
    gates::conclude(tally, &instruments, &conclusions, &slices, &mut summary);
    summary.ranking = ranking::rank(tally, &summary);
    summary.notes = notes::write(tally, &summary);
    summary
}

fn arm(tally: &Tally, instruments: &[Instrument], at: usize) -> Arm {
    let (design, own) = (&tally.study.arms[at], &tally.arms[at]);
    let measure = |series, name| match tally.study.is_variant(design) {
        true => {
            measure::tested(
                series,
                &tally.units,
                &tally.study.instrument(name),
                tally.testing(at),
            )
            .metric
        }
        false => measure::of_control(series, &tally.units).metric,
    };
    let metric = |each: &Instrument| (each.spec.name.clone(), each.arms[at].metric.clone());
    let mut metrics: BTreeMap<String, Metric> = instruments.iter().map(metric).collect();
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
        stopped_after: own.stopped_after,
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
        fields: own.totals.fields.paths.clone(),
        confusions: own.totals.fields.confusions(),
        flagged: (flagged.applies()).then_some(flagged),
        outcomes: own.totals.outcomes.clone(),
        tape: own.totals.tools.tape,
        usage: own.totals.usage(),
    }
}

fn identities(tally: &Tally) -> Vec<JudgeIdentity> {
    let judges = tally.study.judges.iter().zip(&tally.judges);
    let identities = judges.map(|(design, record)| JudgeIdentity {
        name: design.name.clone(),
        kind: design.kind,
        against: (design.kind == JudgeKind::Pairwise).then_some(design.against),
        model: design.model.clone(),
        served_models: record.served_models.iter().cloned().collect(),
        hash: design.hash.clone(),
    });
    identities.collect()
}
