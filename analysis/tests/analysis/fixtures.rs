//! Small studies and rows for tests to change.

use reenact_analysis::{Ending, Metric, RunFacts, Status, Summary, Tally};
use reenact_judges::{Grade, SmallError};
use reenact_records::{
    ArmDesign, CHANGED, CONTROL, ChangeKind, FACT_F1, FIDELITY, FactCounts, Found, JudgeDesign,
    Judged, METHOD, Orders, Outcome, RECALL, ROW_FORMAT, Reference, Score, SmallProbe, Study,
    TapeCounts, Thresholds, TrialRow, TrialUsage,
};

pub fn design(name: &str, changes: &[ChangeKind]) -> ArmDesign {
    ArmDesign {
        name: name.into(),
        changes: changes.into(),
        ablation: false,
        dose: None,
        events: 40,
        unchanged: 0,
    }
}

/// A control and one variant, `v`.
pub fn study(changes: &[ChangeKind]) -> Study {
    Study {
        method: METHOD,
        name: "test".into(),
        margin: 0.1,
        repeats: 1,
        simulated: false,
        frozen: false,
        arms: vec![design(CONTROL, &[]), design("v", changes)],
        attribution: None,
        judges: vec![],
        strata: vec![],
        comparison: None,
        slices: Vec::new(),
        gates: Vec::new(),
        stop_early: None,
        fields: None,
        stand_ins: vec![],
        logged_baseline: false,
        thresholds: Thresholds::default(),
        notes: vec![],
    }
}

pub fn judged_study() -> Study {
    let judge = JudgeDesign {
        name: "judge".into(),
        model: "umpire".into(),
        ..JudgeDesign::default()
    };
    Study {
        judges: vec![judge],
        ..study(&[])
    }
}

pub fn row(arm: &str, recall: f64) -> TrialRow {
    let names = [RECALL, FACT_F1].into_iter();
    let names = names.chain((arm == CONTROL).then_some(FIDELITY));
    let found = (recall * 20.0).round() as u64;
    TrialRow {
        format: ROW_FORMAT,
        grade: Grade::Ungraded,
        by_rules: None,
        declines: false,
        unsupported_claims: None,
        position: 0,
        event: "e".into(),
        conversation: None,
        stratum: None,
        labels: [].into(),
        reference: Reference::Logged,
        arm: arm.into(),
        repeat: 0,
        outcome: Outcome::Answered,
        model: "old".into(),
        calls: Vec::new(),
        served_model: Some("old".into()),
        scores: names
            .map(|name| (name.into(), Score::Value(recall)))
            .collect(),
        judges: [].into(),
        graded: [].into(),
        actions: None,
        fidelity_by_actions: false,
        fields: None,
        answer_steps: Vec::new(),
        facts: FactCounts {
            by_type: [("money".into(), of_twenty(found))].into(),
            not_used: 20 - found as u32,
            ..FactCounts::default()
        },
        usage: TrialUsage {
            uncached_cost_usd: None,
            calls: 2,
            input_tokens: Some(3000),
            first_input_tokens: Some(1000),
            context_tokens: Some(2000),
            output_tokens: Some(100),
            latency_ms: Some(1500.0),
            cost_usd: Some(0.01),
        },
        tape: TapeCounts {
            exact: 1,
            ..TapeCounts::default()
        },
        padding: None,
        retrieval: None,
        breaches: Vec::new(),
        compared: None,
        answer_chars: Some(1000),
    }
}

pub fn with(mut row: TrialRow, change: impl FnOnce(&mut TrialRow)) -> TrialRow {
    change(&mut row);
    row
}

pub fn all_scores(mut row: TrialRow, score: Score) -> TrialRow {
    row.scores.values_mut().for_each(|own| *own = score.clone());
    TrialRow {
        facts: FactCounts::default(),
        ..row
    }
}

pub fn failed(arm: &str) -> TrialRow {
    TrialRow {
        outcome: Outcome::Failed("timed out".into()),
        usage: TrialUsage::default(),
        ..all_scores(row(arm, 0.0), Score::Unscored("timed out".into()))
    }
}

pub fn orders(first: f64, second: f64) -> Orders {
    Orders {
        first: Score::Value(first),
        second: Score::Value(second),
    }
}

/// A small error that the judge caught.
pub const CAUGHT: SmallProbe = SmallProbe {
    error: SmallError::Figure,
    scored_lower: true,
    graded_lower: true,
};

pub fn judged(mut row: TrialRow, orders: Orders, probe: Option<Orders>) -> TrialRow {
    row.judges.insert(
        "judge".into(),
        Judged {
            orders,
            grades: None,
            identical: false,
            probe_grades: None,
            small_probe: probe.as_ref().map(|_| CAUGHT),
            probe,
            served_models: vec!["umpire".into()],
            cost_usd: Some(0.004),
            probe_cost_usd: Some(0.002),
        },
    );
    row
}

/// A faithful control, whose judge passes its probe.
pub fn sound_control() -> TrialRow {
    judged(row(CONTROL, 1.0), orders(0.5, 0.5), Some(orders(1.0, 1.0)))
}

pub fn pair(control: f64, variant: f64) -> Vec<TrialRow> {
    vec![row(CONTROL, control), row("v", variant)]
}

/// Says whether each answer changed. One did if its recall is not that of the first row.
pub fn side_by_side(mut rows: Vec<TrialRow>) -> Vec<TrialRow> {
    let control = rows[0].scores[RECALL].clone();
    for row in &mut rows {
        let changed = match &row.scores[RECALL] {
            own @ Score::Value(_) => Score::Value(f64::from(*own != control)),
            unscored => unscored.clone(),
        };
        row.scores.insert(CHANGED.into(), changed);
    }
    rows
}

/// Adds a scorer, `own`, which tells right from wrong and gives each answer its recall.
pub fn with_scorer(mut rows: Vec<TrialRow>) -> Vec<TrialRow> {
    for row in &mut rows {
        let recall = row.scores[RECALL].clone();
        row.scores.insert("own".into(), recall);
    }
    rows
}

/// 0 for the first `losses` events, then 1.
pub fn lost(event: usize, losses: usize) -> f64 {
    f64::from(event >= losses)
}

pub fn ended(
    study: &Study,
    ending: Ending,
    events: usize,
    rows: impl Fn(usize) -> Vec<TrialRow>,
) -> Summary {
    let mut tally = Tally::new(study);
    (0..events).for_each(|event| tally.add_event(&rows(event)));
    tally.summarize(&RunFacts::without_calls(ending))
}

pub fn run(study: &Study, events: usize, rows: impl Fn(usize) -> Vec<TrialRow>) -> Summary {
    ended(study, Ending::Complete, events, rows)
}

/// The first variant's metric.
pub fn metric<'a>(summary: &'a Summary, name: &str) -> &'a Metric {
    &summary.arms[1].metrics[name]
}

#[track_caller]
pub fn assert_close(actual: Option<f64>, expected: f64) {
    assert!(
        actual.is_some_and(|value| (value - expected).abs() < 1e-8),
        "{actual:?} is not {expected}"
    );
}

#[track_caller]
pub fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "{part:?} is not in:\n{text}");
}

/// Asserts on the last check of this name, which is a variant's if there is one.
#[track_caller]
pub fn assert_check(summary: &Summary, name: &str, status: Status, says: &str) {
    let check = summary.checks.iter().rfind(|check| check.name == name);
    assert_eq!(check.map(|check| check.status), Some(status), "{check:?}");
    assert_has(check.map_or("", |check| &check.message), says);
}

fn of_twenty(found: u64) -> Found {
    let mut facts = Found::default();
    (facts.found, facts.total) = (found, 20);
    facts
}
