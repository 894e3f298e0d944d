//! The conclusion and the warnings, as sentences.

use reenact_document::{counted, list, out_of, percent, reasons};
use reenact_records::Thresholds;
use reenact_stats::{Rate, exceeds};

use crate::result::{
    Basis, Calibration, Choice, Fault, FixedVerdict, JudgeResult, Preference, Standing,
};

pub fn rule(choice: &Choice) -> Option<String> {
    let pairs = match choice.basis? {
        Basis::Labels => "the pairs whose label names a winner",
        Basis::Planted => "the planted pairs, since too few labels name a winner",
    };
    Some(format!(
        "A judge passes when its whole interval reaches {} on {pairs}, unless other pairs fail \
         it. Of those that pass and that no other beats on shared pairs, take the cheapest, or \
         else the one whose interval starts highest.",
        percent(choice.bar)
    ))
}

pub fn conclusion(calibration: &Calibration) -> String {
    let judges = calibration.judges.iter().filter(|_| calibration.complete);
    let flaws = judges.filter_map(|judge| fixed_verdict(judge).or_else(|| fault(judge)));
    let sentences = flaws.chain([advice(calibration)]);
    sentences.collect::<Vec<_>>().join(" ")
}

/// Which judge to use, or why none.
pub fn advice(calibration: &Calibration) -> String {
    let Calibration { judges, choice, .. } = calibration;
    if !calibration.complete {
        return "No judge is chosen, since the study stopped early. The same command goes on."
            .to_owned();
    }
    match (judges.iter()).find(|judge| Some(&judge.name) == choice.judge.as_ref()) {
        Some(judge) => recommend(judge, choice),
        None => why_none(judges, choice),
    }
}

fn fixed_verdict(judge: &JudgeResult) -> Option<String> {
    let does = match judge.always? {
        FixedVerdict::First => "picks the first answer",
        FixedVerdict::Second => "picks the second answer",
        FixedVerdict::Tie => "calls a tie",
    };
    Some(format!("{} always {does}.", judge.name))
}

fn fault(judge: &JudgeResult) -> Option<String> {
    let why = match judge.fault.as_ref()? {
        Fault::Unreadable(why) => {
            format!("was dropped, as nearly all of its first verdicts could not be read: {why}")
        }
        Fault::Blind(caught) => format!(
            "fails, as it catches only {} of the largest planted errors, with the evidence before it",
            percent(caught.value)
        ),
        Fault::Labels(right) => format!(
            "fails, as it is right in only {} of its verdicts on {} with a winner",
            percent(right.value),
            counted(right.pairs, "labelled pair")
        ),
    };
    Some(format!("{} {why}.", judge.name))
}

fn tested_accuracy(judge: &JudgeResult, choice: &Choice) -> String {
    let (kind, which) = match choice.basis {
        Some(Basis::Planted) => ("planted pair", ""),
        _ => ("labelled pair", " with a winner"),
    };
    let Some(tested) = judge.tested else {
        return format!("was given no {kind}s{which}");
    };
    let [value, low, high] = [tested.value, tested.low, tested.high].map(percent);
    let pairs = counted(tested.pairs, kind);
    format!("is right in {value} of its verdicts on {pairs}{which} (95% interval {low} to {high})")
}

fn recommend(judge: &JudgeResult, choice: &Choice) -> String {
    let mut text = format!("Use {}: it {}.", judge.name, tested_accuracy(judge, choice));
    let (apart, close): (Vec<_>, Vec<_>) =
        (choice.rivals.iter()).partition(|rival| choice.uncompared.contains(rival));
    let price = if choice.by_price {
        ", and it is the cheapest of them"
    } else {
        ""
    };
    if !close.is_empty() {
        text += &format!(" These pairs cannot tell it from {}{price}.", list(&close));
    }
    if !apart.is_empty() {
        text += &format!(
            " It was not compared with {}, with which it shares no tested pair; give them the same pairs.",
            list(&apart)
        );
    }
    if choice.basis == Some(Basis::Planted) {
        text += " Planted errors are plainer than real ones, so label more pairs to be sure.";
    }
    text
}

fn why_none(judges: &[JudgeResult], choice: &Choice) -> String {
    let unsettled: Vec<_> = (judges
        .iter()
        .filter(|judge| judge.unsettled)
        .map(|judge| &judge.name))
    .collect();
    if !unsettled.is_empty() {
        return format!(
            "No judge is chosen, since failed calls could change the standing of {}. Run it again, \
             which sends only those calls.",
            list(&unsettled)
        );
    }
    let is_dropped = |judge: &JudgeResult| matches!(judge.fault, Some(Fault::Unreadable(_)));
    let value = |judge: &JudgeResult| judge.tested.map_or(-1.0, |tested| tested.value);
    let open = (judges.iter()).filter(|judge| judge.standing == Standing::Unproven);
    match (
        open.max_by(|a, b| value(a).total_cmp(&value(b))),
        choice.basis,
    ) {
        (None, _) if judges.iter().any(is_dropped) => {
            "No judge is chosen; mend that and run it again.".to_owned()
        }
        (None, _) => "None of these judges will do; try another model or rubric.".to_owned(),
        (Some(_), None) => "No judge can be chosen, since no pair has a known winner. Add labels, \
                            or ask the judges in a study, which plants errors."
            .to_owned(),
        (Some(nearest), Some(_)) => format!(
            "None is shown to reach {}. The nearest, {}, {}; more pairs could settle it.",
            percent(choice.bar),
            nearest.name,
            tested_accuracy(nearest, choice)
        ),
    }
}

pub fn notes(judges: &[JudgeResult]) -> Vec<String> {
    let of_judge = |judge: &JudgeResult| {
        let ties = judge.on_ties;
        let positions = [
            (ties.first, "the first position"),
            (ties.second, "the second position"),
        ];
        let families = ["its own family's answer", "another family's answer"];
        let warnings = [
            position(judge),
            on_ties(judge, positions),
            on_ties(judge, [(ties.a, "answer A"), (ties.b, "answer B")]),
            bias(judge.length, ["the longer answer", "the shorter answer"]),
            bias(judge.own_family, families),
            missed_errors(judge),
            missing(judge),
            failures(judge),
        ];
        warnings.map(|warning| Some(format!("{} {}.", judge.name, warning?)))
    };
    judges.iter().flat_map(of_judge).flatten().collect()
}

fn position(judge: &JudgeResult) -> Option<String> {
    let (hits, place) = leaning(judge, [(judge.first, "first"), (judge.second, "second")])?;
    let pairs = out_of(hits, judge.pairs);
    Some(format!(
        "leans to the {place} position, which won both times in {pairs} pairs"
    ))
}

fn on_ties(judge: &JudgeResult, sides: [(u64, &str); 2]) -> Option<String> {
    let (hits, side) = leaning(judge, sides)?;
    let pairs = out_of(hits, judge.on_ties.pairs);
    Some(format!(
        "leans to {side} on labelled ties, picking it both times in {pairs}; the choice leaves ties out"
    ))
}

/// The side that won more often than chance explains, unless the judge always gives one verdict.
fn leaning<'a>(judge: &JudgeResult, [one, other]: [(u64, &'a str); 2]) -> Option<(u64, &'a str)> {
    let ((hits, side), total) = (one.max(other), one.0 + other.0);
    let (low, _) = Rate { hits, total }.wilson()?;
    (low > 0.5 && judge.always.is_none()).then_some((hits, side))
}

fn failures(judge: &JudgeResult) -> Option<String> {
    (judge.failed > 0).then(|| {
        let pairs = counted(judge.failed, "pair");
        format!("had calls fail on {pairs}, which its shares leave out")
    })
}

fn bias(preference: Option<Preference>, [liked, other]: [&str; 2]) -> Option<String> {
    let gap = preference?.beyond_labels?;
    let favoured = if gap.value > 0.0 { liked } else { other };
    (gap.low > 0.0 || gap.high < 0.0).then(|| {
        let points = gap.value.abs() * 100.0;
        format!(
            "favours {favoured}: it is {points:.0} points more accurate where that is the right one"
        )
    })
}

fn missed_errors(judge: &JudgeResult) -> Option<String> {
    let largest = judge.sensitivity.as_ref()?.last()?.caught;
    let is_named = judge.always.is_some() || judge.fault.is_some();
    (largest.high < Thresholds::default().judge_fail && !is_named).then(|| {
        let caught = percent(largest.value);
        format!("catches only {caught} of the largest planted errors, so a run is likely to withhold its findings")
    })
}

fn missing(judge: &JudgeResult) -> Option<String> {
    let share = reenact_stats::share(judge.unscored, judge.pairs)?;
    exceeds(share, Thresholds::default().missing_warn).then(|| {
        let why = match reasons(&judge.unscored_reasons) {
            why if why.is_empty() => why,
            why => format!(" ({why})"),
        };
        format!(
            "left {} pairs unscored{why}; unless its call failed, a missing verdict counts as wrong, and two as consistent",
            out_of(judge.unscored, judge.pairs)
        )
    })
}
