//! Trial rows drawn from a world whose true effects are known, and summarised by the product.
//!
//! An answer states each of five facts with a chance that depends on its event and its arm. The
//! judge's expected score is 0.5 plus half the difference in recall, so its true effect is half of
//! recall's.

use reenact_analysis::{Ending, RunFacts, Summary, Tally};
use reenact_judges::{Grade, SmallError};
use reenact_records::{
    ArmDesign, AttributionDesign, CONTROL, FIDELITY, FactCounts, JudgeDesign, Judged, METHOD,
    Orders, Outcome, RECALL, ROW_FORMAT, Reference, Score, SmallProbe, Study, TapeCounts,
    Thresholds, TrialRow, TrialUsage,
};
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

pub const JUDGE: &str = "judge";
pub const MARGIN: f64 = 0.1;
const FACTS: u32 = 5;
pub const PROBED_EVENTS: usize = 20;

/// What an arm does to recall.
#[derive(Clone, Copy)]
pub enum Harm {
    /// Every event loses this much.
    Shift(f64),
    /// Whole conversations fail outright, so often that the mean loses this much.
    Failure(f64),
    /// Each conversation gains or loses this much, at even odds.
    Swing(f64),
}

impl Harm {
    pub fn effect(self) -> f64 {
        match self {
            Self::Shift(loss) | Self::Failure(loss) => -loss,
            Self::Swing(_) => 0.0,
        }
    }
}

#[derive(Clone, Default)]
pub struct World {
    pub name: &'static str,
    /// The variants; or, if there are factors, every cell after the control.
    pub harms: Vec<Harm>,
    pub factors: Vec<String>,
    /// Whether answers and verdicts never vary by chance, which leaves a plain interval no width.
    pub steady: bool,
    /// Whether a conversation has from one to five events.
    pub clustered: bool,
    /// Whether most of a variant's poor answers go unscored.
    pub loses_poor_answers: bool,
}

/// Uniform numbers from hashes, the same on every machine.
pub struct Dice {
    seed: u64,
    rolls: u64,
}

impl Dice {
    pub fn new(seed: &str) -> Self {
        Self {
            seed: xxh3_64(seed.as_bytes()),
            rolls: 0,
        }
    }

    pub fn roll(&mut self) -> f64 {
        self.rolls += 1;
        let bits = xxh3_64_with_seed(&self.rolls.to_le_bytes(), self.seed);
        (bits >> 11) as f64 / (1_u64 << 53) as f64
    }
}

/// How much of the world to sample.
#[derive(Clone, Copy)]
pub enum Size {
    Conversations(u64),
    Events(u64),
}

impl World {
    pub fn experiment(&self, size: Size, repeats: u32, dice: &mut Dice) -> Summary {
        let study = self.study(repeats);
        let of_arm = |arm| (0..repeats).map(move |repeat| blank_row(arm, repeat));
        let mut rows: Vec<TrialRow> = study.arms.iter().flat_map(of_arm).collect();
        let mut tally = Tally::new(&study);
        let (conversations, most_events) = match size {
            Size::Conversations(n) => (n, usize::MAX),
            Size::Events(n) => (n, n as usize),
        };
        let mut events = 0;
        for conversation in 0..conversations {
            let length = if self.clustered {
                1 + (dice.roll() * 5.0) as usize
            } else {
                1
            };
            let draws: Vec<f64> = self.harms.iter().map(|_| dice.roll()).collect();
            for _ in 0..length.min(most_events - events) {
                self.draw_event(&mut rows, &draws, dice);
                rows[0].conversation = Some(conversation.to_string());
                let probe = (events < PROBED_EVENTS).then(|| both_orders(Score::Value(1.0)));
                for own in rows[0].judges.values_mut() {
                    own.small_probe = probe.as_ref().map(|_| small_probe(true));
                    own.probe = probe.clone();
                }
                tally.add_event(&rows);
                events += 1;
            }
        }
        summarize(&tally)
    }

    fn draw_event(&self, rows: &mut [TrialRow], draws: &[f64], dice: &mut Dice) {
        let (mean, ease) = match self.steady {
            true => (1.0, 1.0),
            false => (0.75, 0.65 + 0.2 * dice.roll()),
        };
        let repeats = rows.len() / (self.harms.len() + 1);
        let (controls, variants) = rows.split_at_mut(repeats);
        for (repeat, control) in controls.iter_mut().enumerate() {
            let base = recall(ease, dice);
            set(control, Score::Value(base), self.verdicts(0.5, dice));
            let own_rows = variants.iter_mut().skip(repeat).step_by(repeats);
            for ((row, harm), &draw) in own_rows.zip(&self.harms).zip(draws) {
                let chance = match *harm {
                    Harm::Shift(loss) => ease - loss,
                    Harm::Failure(loss) => ease * f64::from(draw >= loss / mean),
                    Harm::Swing(size) => ease + size.copysign(draw - 0.5),
                };
                let own = recall(chance, dice);
                if self.loses_poor_answers && own < 0.5 && dice.roll() < 0.6 {
                    let lost = Score::Unscored("timed out".into());
                    set(row, lost.clone(), both_orders(lost));
                } else {
                    let verdicts = self.verdicts(0.5 + (own - base) / 2.0, dice);
                    set(row, Score::Value(own), verdicts);
                }
            }
        }
    }

    /// Two verdicts on the five-point scale, with this expected score and some shared noise.
    fn verdicts(&self, expected: f64, dice: &mut Dice) -> Orders {
        let spread = if self.steady {
            0.0
        } else {
            expected.min(1.0 - expected)
        };
        let leaning = expected + 0.8 * spread * (2.0 * dice.roll() - 1.0);
        let mut verdict = || Score::Value((4.0 * leaning + dice.roll()).floor() / 4.0);
        Orders {
            first: verdict(),
            second: verdict(),
        }
    }

    pub fn study(&self, repeats: u32) -> Study {
        let attribution = (!self.factors.is_empty()).then(|| AttributionDesign {
            factors: self.factors.clone(),
            log: None,
        });
        let names = attribution.as_ref().map_or_else(
            || {
                let variants = (0..self.harms.len()).map(|at| format!("v{at}"));
                std::iter::once(CONTROL.to_owned())
                    .chain(variants)
                    .collect()
            },
            AttributionDesign::cells,
        );
        let arm = |name| ArmDesign {
            name,
            changes: Vec::new(),
            ablation: false,
            dose: None,
            events: 0,
            unchanged: 0,
        };
        Study {
            method: METHOD,
            name: self.name.into(),
            margin: MARGIN,
            repeats,
            simulated: true,
            frozen: false,
            fields: None,
            arms: names.into_iter().map(arm).collect(),
            attribution,
            judges: vec![JudgeDesign {
                name: JUDGE.into(),
                model: "umpire".into(),
                ..JudgeDesign::default()
            }],
            strata: Vec::new(),
            comparison: None,
            slices: Vec::new(),
            gates: Vec::new(),
            stop_early: None,
            stand_ins: Vec::new(),
            logged_baseline: false,
            thresholds: Thresholds::default(),
            notes: Vec::new(),
        }
    }
}

pub fn summarize(tally: &Tally) -> Summary {
    tally.summarize(&RunFacts::without_calls(Ending::Complete))
}

fn recall(chance: f64, dice: &mut Dice) -> f64 {
    (0..FACTS).filter(|_| dice.roll() < chance).count() as f64 / f64::from(FACTS)
}

pub fn small_probe(is_caught: bool) -> SmallProbe {
    SmallProbe {
        error: SmallError::Figure,
        scored_lower: is_caught,
        graded_lower: is_caught,
    }
}

pub fn both_orders(score: Score) -> Orders {
    Orders {
        first: score.clone(),
        second: score,
    }
}

fn set(row: &mut TrialRow, recall: Score, orders: Orders) {
    row.scores
        .values_mut()
        .for_each(|own| *own = recall.clone());
    row.judges
        .values_mut()
        .for_each(|own| own.orders = orders.clone());
}

pub fn blank_row(arm: &ArmDesign, repeat: u32) -> TrialRow {
    let fidelity = (arm.name == CONTROL).then_some(FIDELITY);
    let scores = fidelity.into_iter().chain([RECALL]);
    let judged = Judged {
        orders: both_orders(Score::NotApplicable),
        grades: None,
        probe: None,
        identical: false,
        probe_grades: None,
        small_probe: None,
        served_models: Vec::new(),
        cost_usd: None,
        probe_cost_usd: None,
    };
    TrialRow {
        format: ROW_FORMAT,
        grade: Grade::Ungraded,
        by_rules: None,
        declines: false,
        unsupported_claims: None,
        position: 0,
        event: String::new(),
        conversation: None,
        stratum: None,
        labels: [].into(),
        reference: Reference::Logged,
        arm: arm.name.clone(),
        repeat,
        outcome: Outcome::Answered,
        model: "model".into(),
        served_model: None,
        scores: scores
            .map(|name| (name.into(), Score::NotApplicable))
            .collect(),
        judges: [(JUDGE.into(), judged)].into(),
        graded: [].into(),
        actions: None,
        fidelity_by_actions: false,
        fields: None,
        answer_steps: Vec::new(),
        facts: FactCounts::default(),
        usage: TrialUsage::default(),
        tape: TapeCounts::default(),
        padding: None,
        retrieval: None,
        breaches: Vec::new(),
        compared: None,
        answer_chars: None,
        calls: Vec::new(),
    }
}
