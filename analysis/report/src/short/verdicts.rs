//! The short report's table: each variant's verdict, with its figures before and after.

use reenact_analysis::{Arm, Gate, GateStatus, Ranked, Summary};
use reenact_document::{
    Document, Table, UNKNOWN, duration, gather, grouped, known, list, out_of, percent, signed,
};
use reenact_records::{Basis, CHANGED, CORRECT, Scale, Source, Verdict, WRONG};

use super::caveats::few;
use crate::note::clip;
use crate::tables::ranking;
use crate::tables::verdict::before_and_after;

const NAME_CHARS: usize = 60;
/// The columns of text, then those of figures. A column with nothing in it is left out.
const TEXTS: [&str; 4] = ["Run", "Rank", "Variant", "Verdict"];
const FIGURES: [&str; 7] = [
    "Wrong",
    "Correct",
    "Score",
    "Broke",
    "Mended",
    ranking::COST,
    "Latency",
];

#[derive(Default)]
pub struct Verdicts {
    rows: Vec<Row>,
    /// The last row of a ranking.
    control: Option<Cells>,
}

type Cells = [Option<String>; TEXTS.len() + FIGURES.len()];

struct Row {
    verdict: Verdict,
    name: String,
    /// What `equivalent` or `same` means in its run.
    margin: f64,
    is_likeness: bool,
    cells: Cells,
}

impl Verdicts {
    pub fn of_run(summary: &Summary) -> Self {
        if let Some((control, candidates)) = summary.ranking.split_last() {
            let row = |entry: &Ranked| {
                let arm = summary.arms.iter().find(|arm| arm.name == entry.arm)?;
                let row = Row::new(None, summary, arm)?;
                let cells = ranked(row.cells, entry);
                Some(Row { cells, ..row })
            };
            return Self {
                rows: candidates.iter().filter_map(row).collect(),
                control: Some(ranked(Cells::default(), control)),
            };
        }
        let rows = summary
            .variants()
            .filter_map(|arm| Row::new(None, summary, arm));
        Self {
            rows: rows.collect(),
            control: None,
        }
    }

    /// Each run is given with its name. Crossed variants also get a row for all of them together.
    pub fn of_several(runs: &[(&str, &Summary)]) -> Self {
        let rows = runs.iter().flat_map(|&(run, summary)| {
            let arms = summary
                .full_combination()
                .into_iter()
                .chain(summary.variants());
            arms.filter_map(move |arm| Row::new(Some(run), summary, arm))
        });
        Self {
            rows: rows.collect(),
            control: None,
        }
    }

    pub fn count(&self) -> usize {
        self.rows.len()
    }

    /// Adds the `most` urgent rows in their own order, or the best of a ranking, and a line for the
    /// others.
    pub fn add_to(&self, document: &mut Document, most: usize) {
        let mut order: Vec<usize> = (0..self.count()).collect();
        if self.control.is_none() {
            order.sort_by_key(|&at| self.rows[at].verdict);
        }
        let rest = order.split_off(most);
        order.sort_unstable();
        let shown = order.iter().map(|&at| &self.rows[at].cells);
        let shown: Vec<&Cells> = shown.chain(&self.control).collect();
        let is_used = |at: &usize| shown.iter().any(|cells| cells[*at].is_some());
        let used: Vec<usize> = (0..TEXTS.len() + FIGURES.len()).filter(is_used).collect();
        let mut table = Table::new()
            .named("verdicts")
            .text(&TEXTS)
            .figures(&FIGURES);
        table.columns = used.iter().map(|&at| table.columns[at].clone()).collect();
        for cells in &shown {
            table.row(
                used.iter()
                    .map(|&at| cells[at].as_deref().unwrap_or(UNKNOWN)),
            );
        }
        document.table(table);

        let rest = rest.iter().map(|&at| &self.rows[at]);
        let rest = gather(rest.map(|row| (row.verdict, row.name.clone()))).into_iter();
        let rest = rest.map(|(verdict, names)| format!("Also {verdict}: {}.", list(&few(names))));
        let caption: Vec<String> = rest.chain(self.key()).collect();
        if !caption.is_empty() {
            document.paragraph(caption.join(" "));
        }
    }

    /// What the verdicts in the table do and do not show.
    fn key(&self) -> Vec<String> {
        let bounded = [Verdict::Equivalent, Verdict::Same].into_iter();
        let bounded = bounded.filter_map(|verdict| {
            let rows = self.rows.iter().filter(|row| row.verdict == verdict);
            let margin = percent(rows.map(|row| row.margin).reduce(f64::max)?);
            Some(format!("Here {verdict} means within {margin} of answers."))
        });
        let likeness = (self.rows.iter().any(|row| row.is_likeness))
            .then(|| "Likeness says whether answers changed, and not which are right.".to_owned());
        bounded.chain(likeness).collect()
    }
}

impl Row {
    fn new(run: Option<&str>, summary: &Summary, arm: &Arm) -> Option<Self> {
        let verdict = arm.verdict.filter(|_| arm.trials() > 0)?;
        let share = |name| Some(before_and_after(arm, name)?.map(percent).join(" to "));
        // The runs' names take the space of these counts.
        let paired =
            (arm.paired).filter(|_| run.is_none() && arm.basis == Some(Basis::Correctness));
        let run = run.map(|run| clip(run, NAME_CHARS));
        let label = clip(&arm.label(), NAME_CHARS);
        let is_together = arm.combination.then(|| "all together".to_owned());
        let label = is_together.unwrap_or(label);
        let holds =
            |gate: &&Gate| matches!(gate.status, GateStatus::Failed | GateStatus::Undecided);
        let is_held = summary
            .gates
            .iter()
            .filter(holds)
            .any(|gate| gate.arm == arm.name);
        let qualifier = match (summary.complete, is_held) {
            (false, _) => " (provisional)",
            (true, true) => " (held)",
            (true, false) => "",
        };
        Some(Self {
            verdict,
            name: run
                .as_ref()
                .map_or_else(|| label.clone(), |run| format!("{label} in {run}")),
            margin: summary.margin,
            is_likeness: arm.basis == Some(Basis::Likeness),
            cells: [
                run,
                None,
                Some(label),
                Some(format!("{verdict}{qualifier}")),
                share(WRONG),
                share(CORRECT),
                score(summary, arm),
                paired.map(|paired| out_of(paired.broke, paired.total())),
                paired.map(|paired| grouped(paired.mended)),
                None,
                None,
            ],
        })
    }
}

/// A row of a ranking, whose cost and latency take the space of the counts of answers.
fn ranked(cells: Cells, entry: &Ranked) -> Cells {
    let [_, _, name, verdict, wrong, correct, score, ..] = cells;
    [
        None,
        entry.rank.map(|rank| rank.to_string()),
        name.or_else(|| Some(entry.arm.clone())),
        verdict,
        wrong.filter(|_| correct.is_none()),
        correct,
        score,
        None,
        None,
        Some(ranking::cost(entry)),
        Some(known(entry.latency_ms, duration)),
    ]
}

/// The figures of the instrument that decided, where the shares of grades do not show it.
fn score(summary: &Summary, arm: &Arm) -> Option<String> {
    let has_grades = before_and_after(arm, CORRECT).is_some();
    let name = match arm.decided_by.first() {
        _ if arm.verdict == Some(Verdict::Withheld) => return None,
        Some(name) if name == WRONG || name == CORRECT => return None,
        Some(name) => name.as_str(),
        None if has_grades => return None,
        None if arm.basis == Some(Basis::Likeness) => CHANGED,
        None => arm.findings().first()?.0,
    };
    let (spec, short) = (summary.instrument(name), name.trim_end_matches("_answers"));
    if spec.scale == Scale::Pairwise {
        let metric = arm
            .metrics
            .get(name)
            .filter(|metric| !metric.is_withheld())?;
        let short = if spec.source == Source::Grades {
            "judge"
        } else {
            short
        };
        return Some(format!("{short} {}", signed(metric.effect?)));
    }
    let both = before_and_after(arm, name)?;
    let figures = match spec.source {
        Source::Substance if summary.has_logged_baseline() => percent(both[1]),
        Source::Substance | Source::Grades => both.map(percent).join(" to "),
        _ => both.map(|mean| format!("{:.2}", mean.abs())).join(" to "),
    };
    Some(format!("{short} {figures}"))
}
