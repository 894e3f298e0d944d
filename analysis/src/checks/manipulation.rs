//! Checks that the change that an arm declares really reached the model.

use reenact_document::{counted, grouped, list, out_of, percent};
use reenact_records::{ArmDesign, ChangeKind, Study, Thresholds, same_model};
use reenact_stats::{exceeds, share};

use super::remarks::Remarks;
use crate::tally::ArmTally;
use crate::tally::totals::{Drift, Padding, ToolUse, Totals};

/// Why a trial is unscored, if its server counted far fewer tokens than were sent.
pub const PROMPT_CUT: &str = "the server cut the prompt; raise its context size";

/// Tool use counts as unchanged if the calls per trial are within this share of the control's.
const SAME_TOOL_USE: f64 = 0.05;
/// If the served model differs in more than this share of pairs, it may be what caused the effect.
const MOST_DRIFT: f64 = 0.25;

pub fn check(study: &Study, design: &ArmDesign, arm: &ArmTally) -> Remarks {
    let mut remarks = Remarks::default();
    let (cut, trials) = (
        arm.totals.outcomes.failures.get(PROMPT_CUT),
        arm.totals.trials(),
    );
    if let Some(&cut) = cut.filter(|&&cut| 2 * cut > trials) {
        remarks.fail(format!(
            "The server is truncating the prompt: in {} trials it counted far fewer tokens than were sent. \
             Raise its context size.",
            out_of(cut, trials)
        ));
    }
    // Padding to a target gives prompts of one length on purpose.
    if arm.top_count.is_a_limit() && !design.changes_any(&[ChangeKind::Pad]) {
        remarks.fail(format!(
            "The server is truncating the prompt: it counted {} input tokens for each of {} whose \
             lengths differ. Raise its context size.",
            grouped(arm.top_count.tokens),
            counted(arm.top_count.trials, "prompt")
        ));
    }
    if arm.totals.answered() == 0 {
        return remarks;
    }
    if design.changes_any(&[ChangeKind::Pad]) {
        let trials = arm.totals.answered();
        position(&mut remarks, &arm.padding, trials);
        if arm.padding.unsent < trials {
            growth(&mut remarks, &arm.padding, &study.thresholds);
            target(&mut remarks, &arm.padding, &study.thresholds);
        }
    }
    if design.changes_any(&[ChangeKind::MaxCalls]) {
        cap(&mut remarks, design, arm, study.frozen);
    }
    if design.changes_any(&[ChangeKind::Decoys, ChangeKind::Prune]) {
        tool_use(
            &mut remarks,
            &arm.totals.tools,
            &arm.control_tools,
            study.frozen,
        );
    }
    if !design.changes_any(&[ChangeKind::Model]) {
        drift(&mut remarks, &arm.drift);
    }
    served_model(&mut remarks, &arm.totals);
    remarks
}

fn tokens(count: f64) -> String {
    let sign = if count.round() < 0.0 { "-" } else { "" };
    format!("{sign}{}", grouped(count.abs().round() as u64))
}

fn position(remarks: &mut Remarks, padding: &Padding, trials: u64) {
    let misplaced = padding.unsent + padding.overtaken;
    if misplaced == 0 {
        return;
    }
    let causes = [
        (
            padding.unsent,
            "ended before the padding could follow a tool result",
        ),
        (padding.overtaken, "fetched more evidence after the padding"),
    ];
    let causes: Vec<_> = (causes.iter().filter(|(count, _)| *count > 0))
        .map(|(count, cause)| format!("{} {cause}", grouped(*count)))
        .collect();
    let message = format!(
        "The evidence was not at its position in {} trials: {}. To hold it there, set [replay] \
         tools = \"frozen\".",
        out_of(misplaced, trials),
        list(&causes)
    );
    if misplaced * 2 > trials {
        remarks.fail(message);
    } else {
        remarks.warn(message);
    }
}

fn cap(remarks: &mut Remarks, design: &ArmDesign, arm: &ArmTally, frozen: bool) {
    let (own, control) = (&arm.totals.tools, &arm.control_tools);
    if own.trials_at_cap == 0 {
        return remarks.warn(
            "The cap on tool calls was never reached, so this says nothing about a cap that \
             binds. Lower max_calls.",
        );
    }
    let figure = format!(
        "The cap on tool calls was reached in {} trials, with {} past it",
        out_of(own.trials_at_cap, own.trials),
        counted(own.past_cap, "call")
    );
    // With any other change, the control does not show how many calls the arm would have made.
    let may_have_stopped_calls =
        !frozen && (design.changes.len() > 1 || own.calls_per_trial() < control.calls_per_trial());
    if own.past_cap > 0 || may_have_stopped_calls {
        remarks.pass(format!("{figure}."));
    } else {
        remarks.warn(format!(
            "{figure}, but the control made no more calls, so it held nothing back. Lower \
             max_calls."
        ));
    }
}

fn growth(remarks: &mut Remarks, padding: &Padding, limits: &Thresholds) {
    let intended = padding.intended.get().filter(|intended| *intended > 0.0);
    let Some((grew, intended)) = padding.growth.get().zip(intended) else {
        return remarks.warn(
            "The server reported no input tokens to compare, so the padding cannot be verified. \
             Check that it reports usage and does not truncate long prompts.",
        );
    };
    let figure = format!(
        "Reported input grew by {} tokens of the {} intended ({})",
        tokens(grew),
        tokens(intended),
        percent(grew / intended)
    );
    if exceeds(limits.growth_fail, grew / intended) {
        remarks.fail(format!(
            "{figure}, under {}. The server may be truncating the prompt: raise its context \
             size, or lower to_tokens.",
            percent(limits.growth_fail)
        ));
    } else {
        remarks.pass(format!("{figure}."));
    }
}

fn target(remarks: &mut Remarks, padding: &Padding, limits: &Thresholds) {
    let Some((context, target)) = padding.context.get().zip(padding.target.get()) else {
        return;
    };
    let figure = format!(
        "The context averaged {} tokens for a target of {}",
        tokens(context),
        tokens(target)
    );
    if target > 0.0 && exceeds((context / target - 1.0).abs(), limits.target_warn) {
        remarks.warn(format!(
            "{figure}, off by over {}. Padding is sized from an estimate: set the model's \
             chars_per_token, or quote the reported size.",
            percent(limits.target_warn)
        ));
    } else {
        remarks.pass(format!("{figure}."));
    }
}

fn tool_use(remarks: &mut Remarks, own: &ToolUse, control: &ToolUse, frozen: bool) {
    if frozen {
        return remarks.warn(
            "Tool use is unchanged, since frozen replay supplies the logged results and no tool \
             can be called: only the longer or shorter tool list is tested. To test the choice of \
             tools, set [replay] tools = \"tape\".",
        );
    }
    let Some((calls, base)) = own.calls_per_trial().zip(control.calls_per_trial()) else {
        return;
    };
    let misses = |tools: &ToolUse| share(tools.tape.miss, tools.trials).unwrap_or(0.0);
    let moved = (calls - base)
        .abs()
        .max((misses(own) - misses(control)).abs());
    let figure = format!("{calls:.2} tool calls a trial against the control's {base:.2}");
    if own.tape.decoy > 0 {
        remarks.pass(format!(
            "It made {figure}, with {}.",
            counted(own.tape.decoy, "decoy call")
        ));
    } else if exceeds(moved, SAME_TOOL_USE * base) {
        remarks.pass(format!("It made {figure}."));
    } else {
        remarks.warn(format!(
            "Tool use is unchanged: {figure}. The model ignored the tools added or removed, so \
             this says little about tools that it would call; to test those, add or remove tools \
             closer to the task."
        ));
    }
}

fn drift(remarks: &mut Remarks, Drift { pairs, surplus }: &Drift) {
    let names = |sign: i64| -> Vec<&String> {
        surplus
            .iter()
            .filter(|(_, count)| count.signum() == sign)
            .map(|(name, _)| name)
            .collect()
    };
    let moved: u64 = surplus
        .values()
        .filter_map(|&count| u64::try_from(count).ok())
        .sum();
    if let Some(moved) = share(moved, *pairs).filter(|&moved| exceeds(moved, MOST_DRIFT)) {
        remarks.fail(format!(
            "In {} of pairs this arm was served by {} and its control by {}, so the model changed \
             too. The control's answers may be cached from before an alias moved: run with --fresh, \
             or name a dated model.",
            percent(moved),
            list(&names(1)),
            list(&names(-1))
        ));
    }
}

fn served_model(remarks: &mut Remarks, totals: &Totals) {
    for (asked, served) in &totals.served {
        let others: Vec<&String> = served
            .iter()
            .filter(|name| !same_model(asked, name))
            .collect();
        if !others.is_empty() {
            remarks.warn(format!(
                "{asked} was asked for, and the server says it used {}. An alias or a router may \
                 have swapped it: check the model's id and its provider.",
                list(&others)
            ));
        }
    }
    if !remarks.is_empty() {
        return;
    }
    if totals.served.is_empty() {
        remarks.pass("The server did not say which model it used.");
    } else {
        remarks.pass("The served model is the one asked for.");
    }
}
