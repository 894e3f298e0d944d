//! Reduces rows to a few numbers for each event and arm, so that a run of any size fits in memory.

mod comparison;
pub(crate) mod critical;
mod fields;
mod gates;
pub mod grades;
pub(crate) mod judged;
mod older;
mod pairs;
pub(crate) mod panel;
mod retrieval;
pub(crate) mod series;
pub(crate) mod serving;
mod settle;
pub(crate) mod slices;
pub(crate) mod stops;
pub(crate) mod totals;

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;

use reenact_records::{
    Found, InstrumentSpec, JudgeKind, Reference, Score, Source, Study, TrialRow,
};
use reenact_stats::{Testing, mean};
use xxhash_rust::xxh3::xxh3_64;

use self::comparison::ComparisonTally;
use self::gates::GateTally;
use self::grades::{Graded, TrialGrades};
use self::judged::{JudgeRecord, Judgements};
use self::retrieval::RetrievalTally;
use self::series::{Repeats, Series, Unit, sign};
use self::serving::Serving;
use self::slices::SliceTally;
use self::stops::Look;
use self::totals::{Drift, Padding, ToolUse, TopCount, Totals};

/// Collects a run's rows, an event at a time, and summarises them.
#[derive(Clone, Debug)]
pub struct Tally {
    pub study: Study,
    /// In the order of the study's arms.
    pub arms: Vec<ArmTally>,
    /// In the order of the study's judges.
    pub judges: Vec<JudgeRecord>,
    /// The indexes of the panel's judges. It is empty until the tally is settled.
    pub panel: Vec<usize>,
    /// One for each event, in the order added.
    pub units: Vec<Unit>,
    pub slices: SliceTally,
    pub gates: GateTally,
    pub retrieval: RetrievalTally,
    pub comparison: ComparisonTally,
    /// People's marks, once a sheet has been read.
    pub marks: Vec<MarkedArm>,
    /// What the latest look at the variants that may stop early showed.
    pub last_look: Vec<Look>,
    /// The instruments that the rows have named so far.
    specs: HashMap<String, InstrumentSpec>,
    /// Each named conversation's first event, by a hash, since the names may be long.
    conversations: HashMap<u64, usize>,
}

/// One arm's readings and counts. The readings take most of a large run's memory, so the settled
/// copy of a tally shares them.
#[derive(Clone, Debug, Default)]
pub struct ArmTally {
    pub scores: Arc<BTreeMap<String, Series>>,
    pub flagged: Series,
    /// In the order of the study's judges, and then the panel's.
    pub judges: Vec<Arc<Judgements>>,
    trial_grades: Arc<TrialGrades>,
    /// It is filled in when the tally is settled.
    pub graded: Graded,
    /// For each event, whether the answer states more supported facts than the control's, or fewer.
    pub supported_facts: Arc<Series>,
    /// The control's facts on this arm's events.
    pub control_facts: BTreeMap<String, Found>,
    pub totals: Totals,
    /// The control's tool use on this arm's events.
    pub control_tools: ToolUse,
    pub padding: Padding,
    pub drift: Drift,
    pub top_count: TopCount,
    /// It is kept only for a ranking, or for a gate on cost or latency.
    pub serving: Arc<Serving>,
    /// The number of the sample's events after which it stopped early.
    pub stopped_after: Option<u64>,
    /// The calls behind its rows, the judges' included.
    pub calls: u64,
}

impl Tally {
    pub fn new(study: &Study) -> Self {
        let arm = ArmTally {
            judges: study.judges.iter().map(|_| Arc::default()).collect(),
            ..ArmTally::default()
        };
        Self {
            study: study.clone(),
            arms: vec![arm; study.arms.len()],
            judges: vec![JudgeRecord::default(); study.judges.len()],
            panel: Vec::new(),
            units: Vec::new(),
            slices: Default::default(),
            gates: Default::default(),
            retrieval: Default::default(),
            comparison: Default::default(),
            marks: Vec::new(),
            last_look: Vec::new(),
            specs: HashMap::new(),
            conversations: HashMap::new(),
        }
    }

    /// Adds one event's rows without looking at the verdicts.
    pub(crate) fn add_rows(&mut self, rows: &[TrialRow]) {
        let rows = &*older::with_grades(&self.study, rows);
        let Some(any) = rows.first() else { return };
        for name in rows.iter().flat_map(|row| row.scores.keys()) {
            if !self.specs.contains_key(name) {
                self.specs.insert(name.clone(), self.study.instrument(name));
            }
        }
        let event = self.add_unit(any);
        self.slices.add_event(&self.study, rows);
        self.gates.add_event(&self.study, rows);
        self.retrieval.add_event(&self.study, rows);
        self.comparison.add_event(event, rows);
        let control = rows_of(rows, self.study.control());
        let keeps_serving = serving::is_needed(&self.study);

        for (design, arm) in self.study.arms.iter().zip(&mut self.arms) {
            let own = rows_of(rows, &design.name);
            if own.is_empty() {
                continue;
            }
            let against = self.study.is_variant(design).then_some(control.as_slice());
            arm.add_scores(&self.specs, event, &own, against);
            Arc::make_mut(&mut arm.trial_grades).add(&self.study, event, &own, against);
            if design.changes_only_context() {
                arm.add_supported_facts(event, &own, &control);
            }
            for row in against.unwrap_or_default() {
                totals::add_found(&mut arm.control_facts, row);
            }
            for (judge, judgements) in self.study.judges.iter().zip(&mut arm.judges) {
                Arc::make_mut(judgements).add(event, judge, &own, against);
            }

            own.iter().for_each(|row| arm.totals.add(row));
            arm.calls += own.iter().copied().map(stops::calls_behind).sum::<u64>();
            control.iter().for_each(|row| arm.control_tools.add(row));
            arm.padding.add(&own, &control);
            arm.drift.add(&own, &control);
            arm.top_count.add(&own, &control);
            if keeps_serving {
                Arc::make_mut(&mut arm.serving).add(event, &own);
            }
        }
        for (judge, record) in self.study.judges.iter().zip(&mut self.judges) {
            let verdicts = rows.iter().filter_map(|row| row.judges.get(&judge.name));
            verdicts.for_each(|judged| record.add(judged));
            let grades = rows.iter().filter_map(|row| row.graded.get(&judge.name));
            grades.for_each(|graded| record.add_graded(graded));
        }
    }

    /// Whether the study lets this arm stop early.
    pub(crate) fn may_stop(&self, arm: usize) -> bool {
        let design = self.study.stop_early.as_ref();
        design.is_some_and(|design| design.arms.contains(&self.study.arms[arm].name))
    }

    pub(crate) fn testing(&self, arm: usize) -> Testing {
        match (self.may_stop(arm), self.arms[arm].stopped_after) {
            (false, _) => Testing::Once,
            (true, Some(_)) => Testing::AtALook,
            (true, None) => Testing::AfterLooks,
        }
    }

    /// Takes people's marks on some of the pairs.
    pub fn set_marks(&mut self, marks: Vec<MarkedArm>) {
        self.marks = marks;
    }

    pub fn judge_position(&self, name: &str) -> Option<usize> {
        self.study
            .judges
            .iter()
            .position(|judge| judge.name == name)
    }

    /// Returns a test of whether an event is in this slice.
    pub fn slice_members<'a>(
        &'a self,
        label: &str,
        value: &Option<String>,
    ) -> impl Fn(usize) -> bool + use<'a> {
        let at = self.study.slices.iter().position(|other| other == label);
        let partition = at.and_then(|at| self.slices.labels.get(at));
        let number = partition.and_then(|partition| partition.numbers.get(value));
        move |event| partition.is_some_and(|partition| partition.events.get(event) == number)
    }

    pub fn control(&self) -> Option<&ArmTally> {
        self.arms.first()
    }

    fn add_unit(&mut self, row: &TrialRow) -> usize {
        let event = self.units.len();
        let conversation = row.conversation.as_ref().map_or(event, |name| {
            *self
                .conversations
                .entry(xxh3_64(name.as_bytes()))
                .or_insert(event)
        });
        self.units.push(Unit {
            conversation: conversation as u32,
            stratum: row.stratum.and_then(|at| u32::try_from(at).ok()),
            flagged: row.reference == Reference::Flagged,
        });
        event
    }

    /// A support judge's readings of a variant, if it ever made no claims where the control did.
    pub fn claimless_series(&self, arm: usize, judge: &str) -> Option<&Series> {
        let design = &self.study.judges[self.judge_position(judge)?];
        let applies =
            design.kind == JudgeKind::Support && self.study.is_variant(&self.study.arms[arm]);
        let series = self.arms[arm].scores.get(judge)?;
        (applies && series.skipped_by_arm > 0).then_some(series)
    }
}

fn rows_of<'a>(rows: &'a [TrialRow], arm: &str) -> Vec<&'a TrialRow> {
    let mut own: Vec<&TrialRow> = rows.iter().filter(|row| row.arm == arm).collect();
    own.sort_by_key(|row| row.repeat);
    own
}

impl ArmTally {
    /// The instruments that score each answer alone, and those that follow from the grades.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        let of_rows = self.scores.keys().map(String::as_str);
        of_rows.chain(self.graded.metrics.keys().copied())
    }

    pub fn series(&self, name: &str) -> Option<&Series> {
        (self.scores.get(name)).or_else(|| self.graded.metrics.get(name))
    }

    fn add_supported_facts(&mut self, event: usize, own: &[&TrialRow], control: &[&TrialRow]) {
        let count = |rows: &[&TrialRow]| {
            mean(
                rows.iter()
                    .filter_map(|row| row.facts.supported.map(f64::from)),
            )
        };
        if let Some((own, control)) = count(own).zip(count(control)) {
            Arc::make_mut(&mut self.supported_facts).add_difference(event, sign(own - control));
        }
    }

    fn add_scores(
        &mut self,
        specs: &HashMap<String, InstrumentSpec>,
        event: usize,
        own: &[&TrialRow],
        control: Option<&[&TrialRow]>,
    ) {
        let flagged = own.iter().any(|row| row.reference == Reference::Flagged);
        let names: BTreeSet<&String> = own.iter().flat_map(|row| row.scores.keys()).collect();
        for spec in names.into_iter().filter_map(|name| specs.get(name)) {
            let name = spec.name.as_str();
            let series = match spec.source {
                Source::Fidelity if control.is_some() || flagged => continue,
                // Recalling a flagged answer repeats its mistake, so those events are reported
                // separately.
                Source::Facts if flagged && spec.gives_finding => &mut self.flagged,
                Source::Facts if flagged => continue,
                _ => Arc::make_mut(&mut self.scores)
                    .entry(name.to_owned())
                    .or_default(),
            };
            let mut both = own.iter().chain(control.unwrap_or_default());
            let has_value = both.any(|row| matches!(row.scores.get(name), Some(Score::Value(_))));
            let repeats = |rows| {
                let repeats = Repeats::of_scores(rows, name);
                match spec.source {
                    // Where the log has no call, a trial that makes one must lose to one that makes none.
                    Source::Actions if has_value => repeats.with_inapplicable_at(1.0),
                    // A custom scorer's null may stand for just the answers that would score worst.
                    Source::Scorer if has_value => repeats.with_nulls_unscored(),
                    _ => repeats,
                }
            };
            match control {
                Some(control) => series.add_pair(event, &repeats(own), &repeats(control)),
                None => series.add_against(event, &repeats(own), 0.0),
            }
        }
    }
}

/// One pair from each of a variant's conversations. Scores are the variant's, from 0 to 1.
#[derive(Clone, Debug, Default)]
pub struct MarkedArm {
    pub arm: String,
    /// What people said of each pair, in the order in which pairs are given out.
    pub marks: Vec<Option<f64>>,
    /// What each judge said of the same pairs.
    pub judges: BTreeMap<String, Vec<f64>>,
}
