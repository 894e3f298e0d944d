//! Checks that a judge tells a right answer from a wrong one, in either position.

use std::sync::Arc;

use reenact_document::{counted, list, out_of, percent, reasons};
use reenact_judges::SmallError;
use reenact_records::{JudgeDesign, JudgeKind, Thresholds};
use reenact_stats::{exceeds, share};

use super::remarks::Remarks;
use crate::summary::{JUDGE, are_different_models};
use crate::tally::judged::{JudgeRecord, Judgements};

const REBASELINE: &str =
    "Re-baseline: pin a dated model id and run again, which scores the cached answers anew.";

pub fn probe(
    design: &JudgeDesign,
    record: &JudgeRecord,
    limits: &Thresholds,
    stopped: bool,
) -> Remarks {
    let mut remarks = Remarks::default();
    let unscored: u64 = record.unscored.values().sum();
    match share(record.right, record.asked) {
        Some(right) if !(stopped && unscored == record.asked) => {
            let (did, of) = match design.kind {
                JudgeKind::Pairwise => ("preferred the intact answer", "verdicts on planted pairs"),
                _ => ("scored the intact answer higher", "planted pairs"),
            };
            // Several judges may use one model, so the judge's name is given too.
            let who = match design.name.as_str() {
                name if name == JUDGE || name == design.model => design.model.clone(),
                name => format!("{name} ({})", design.model),
            };
            let figure = format!(
                "{who} {did} in {} {of} ({})",
                out_of(record.right, record.asked),
                percent(right)
            );
            if record.is_sound(limits) {
                remarks.pass(format!("{figure}."));
                small_errors(&mut remarks, design, record, limits);
            } else {
                let limit = percent(limits.judge_fail);
                remarks.fail(format!(
                    "{figure}, under {limit}. {}",
                    cause(record, unscored)
                ));
                if design.rubric.is_some() {
                    remarks.fail(
                        "Planted pairs differ only in their facts, so check that its rubric counts \
                         a wrong fact against an answer.",
                    );
                }
            }
        }
        _ => remarks.warn(format!(
            "{} judged no planted pair, so it is untested. {}",
            design.model,
            if stopped {
                "Run the same command to go on."
            } else {
                "Sample events with facts, or with different answers, from which to plant faults."
            }
        )),
    }
    if !design.relatives.is_empty() {
        remarks.warn(format!(
            "It shares a family with {}, and judges favour their own family's answers. Use a \
             judge from another family.",
            list(&design.relatives)
        ));
    }
    let served: Vec<&String> = record.served_models.iter().collect();
    if are_different_models(&served) {
        remarks.warn(format!(
            "Its served model changed ({}), so its scores are not on one scale. {REBASELINE}",
            list(&served)
        ));
    }
    remarks
}

/// Reports the small errors that the judge caught. A low share passes, but narrows its margin.
fn small_errors(
    remarks: &mut Remarks,
    design: &JudgeDesign,
    record: &JudgeRecord,
    limits: &Thresholds,
) {
    let by_grade = record.grades(limits) || design.kind == JudgeKind::Absolute;
    let (caught, planted) = record.caught(None, by_grade);
    let Some(share) = share(caught, planted) else {
        return;
    };
    let missed = SmallError::ALL.into_iter().filter_map(|kind| {
        let (caught, planted) = record.caught(Some(kind), by_grade);
        (caught < planted).then(|| {
            format!(
                "{} in {}",
                kind.description(),
                out_of(planted - caught, planted)
            )
        })
    });
    let missed: Vec<String> = missed.collect();
    let figure = format!(
        "It caught {} small errors ({})",
        out_of(caught, planted),
        percent(share)
    );
    remarks.pass(match missed.is_empty() {
        true => format!("{figure}."),
        false => format!(
            "{figure}, so it may call a variant equivalent only within that share of the margin. \
             It missed {}.",
            list(&missed)
        ),
    });
}

fn cause(record: &JudgeRecord, unscored: u64) -> String {
    let wrong = record.asked - record.right;
    let of_all = |count| out_of(count, record.asked);
    let (side, picks) = if record.picked_first >= record.picked_second {
        ("first", record.picked_first)
    } else {
        ("second", record.picked_second)
    };
    if unscored * 2 > wrong {
        let (count, why) = (of_all(unscored), reasons(&record.unscored));
        format!("{count} verdicts are unscored ({why}). Fix the cause, or use another judge.")
    } else if record.ties * 2 > wrong {
        format!(
            "It called {} a tie, so it misses wrong facts. Use a stronger judge.",
            of_all(record.ties)
        )
    } else if picks * 4 > record.asked * 3 {
        format!(
            "It picked the answer shown {side} in {}, so it goes by position. Use a stronger judge.",
            of_all(picks)
        )
    } else {
        "It cannot tell a right answer from a wrong one. Use a stronger judge, and check that the \
         events hold the evidence."
            .to_owned()
    }
}

/// Warns if different served models scored an arm and its control, since the difference between
/// their scores is then not the variant's effect.
pub fn identity(judgements: &Judgements, control: &str) -> Remarks {
    let mut remarks = Remarks::default();
    if judgements.mixed > 0 {
        remarks.warn(format!(
            "In {}, this arm and the {control} were scored by different served models, so their \
             difference gives no finding. {REBASELINE}",
            counted(judgements.mixed, "event")
        ));
    }
    remarks
}

/// Warns if half of the panel goes by position, which is enough to pull its median towards 0.5.
pub fn panel_position(panel: &[usize], all: &[Arc<Judgements>], limits: &Thresholds) -> Remarks {
    let opposed = panel
        .iter()
        .filter_map(|&at| share(all[at].opposed, all[at].differing));
    let position_biased = opposed
        .filter(|&share| exceeds(share, limits.position_warn))
        .count();
    let mut remarks = Remarks::default();
    if position_biased > 0 && 2 * position_biased >= panel.len() {
        remarks.warn(format!(
            "Position is deciding close pairs for {} judges on the panel, so a median near 0.5 \
             does not show equivalence. Use stronger judges.",
            out_of(position_biased as u64, panel.len() as u64)
        ));
    }
    remarks
}

pub fn position(judgements: &Judgements, limits: &Thresholds) -> Remarks {
    let mut remarks = Remarks::default();
    let pairs = judgements.differing;
    let Some(opposed) = share(judgements.opposed, pairs) else {
        if judgements.series.scored > 0 {
            remarks
                .pass("The two answers are the same in every pair, so position decided nothing.");
        }
        return remarks;
    };
    let figure = format!(
        "The two orders picked opposite sides in {} pairs ({})",
        out_of(judgements.opposed, pairs),
        percent(opposed)
    );
    if exceeds(opposed, limits.position_warn) {
        remarks.warn(format!(
            "{figure}, over {}. Position is deciding close pairs, so a score near 0.5 does not \
             show equivalence. Use a stronger judge.",
            percent(limits.position_warn)
        ));
    } else {
        remarks.pass(format!("{figure}."));
    }
    remarks
}
