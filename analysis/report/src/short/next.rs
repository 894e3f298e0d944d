//! The command that best follows a result.

use reenact_analysis::{Arm, Ending, Summary};
use reenact_document::shell_word;
use reenact_records::{Basis, ChangeKind, Verdict};

use crate::words::harmed_slices;

/// What a run needs, the most pressing first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Need {
    Audit,
    Finishing,
    Mending,
    Explaining,
    Release,
    Evidence,
    Nothing,
}

pub struct Step {
    pub need: Need,
    pub text: String,
}

pub fn step(summary: &Summary, folder: &str) -> Step {
    let (need, text) =
        unfinished(summary, &quoted(folder)).unwrap_or_else(|| finished(summary, &quoted(folder)));
    Step {
        need,
        text: format!("Next: {text}."),
    }
}

fn unfinished(summary: &Summary, run: &str) -> Option<(Need, String)> {
    Some(match summary.ending {
        _ if summary.differs_from_stored() => (
            Need::Audit,
            format!("`reenact audit {run}` names what was changed"),
        ),
        Ending::Complete | Ending::Decided => return None,
        Ending::Shard => (
            Need::Finishing,
            format!("`reenact merge {run} … --out DIR` joins it with the other shards"),
        ),
        Ending::Pilot if !summary.valid => (
            Need::Mending,
            format!(
                "mend the cause of the check that failed in {run} and run again, or go on with `--keep-going`"
            ),
        ),
        _ => (
            Need::Finishing,
            format!("to resume, repeat the command that started {run}"),
        ),
    })
}

fn finished(summary: &Summary, run: &str) -> (Need, String) {
    let arms = || summary.variants().chain(summary.full_combination());
    let has = |verdict| arms().any(|arm| arm.verdict == Some(verdict));
    let mut open = arms().filter(|arm| arm.verdict == Some(Verdict::Inconclusive));
    if let Some(arm) = winner(summary).filter(|arm| suits_a_canary(summary, arm)) {
        canary_step(arm, run)
    } else if has(Verdict::Worse) || has(Verdict::Mixed) || !harmed_slices(summary).is_empty() {
        (
            Need::Explaining,
            format!("`reenact explain {run}` shows which answers broke, and where"),
        )
    } else if !summary.valid {
        (
            Need::Mending,
            format!("mend the cause of the check that failed in {run}, and run again"),
        )
    } else if summary.is_held() {
        let text = format!("`reenact report {run} --table gates` names the events at fault");
        (Need::Release, text)
    } else if has(Verdict::Differs) {
        let text = format!("`reenact label {run}` writes pairs of answers for people to mark");
        (Need::Evidence, text)
    } else if open.any(|arm| arm.basis != Some(Basis::Likeness)) {
        let margin = summary.margin;
        let text = format!("`reenact power --from {run} --effect {margin}` sizes a larger run");
        (Need::Evidence, text)
    } else if let Some(arm) = arms().find(|arm| suits_a_canary(summary, arm))
        && !has(Verdict::Inconclusive)
    {
        canary_step(arm, run)
    } else {
        let text = format!("`reenact report {run} --html report.html` writes a page to share");
        (Need::Nothing, text)
    }
}

fn canary_step(arm: &Arm, run: &str) -> (Need, String) {
    let arm = match arm.name.starts_with('-') {
        true => shell_word(&format!("--arm={}", arm.name)),
        false => format!("--arm {}", shell_word(&arm.name)),
    };
    let command = format!("reenact canary propose {run} {arm} -o canary.toml");
    let text = format!("`{command}` writes a canary, since replay does not replace live traffic");
    (Need::Nothing, text)
}

/// The first of several ranked models, if nothing stands against moving to it.
pub fn winner(summary: &Summary) -> Option<&Arm> {
    let ranked = |place| {
        summary
            .ranking
            .iter()
            .find(|ranked| ranked.rank == Some(place))
    };
    let first = ranked(2).and(ranked(1)).filter(|first| !first.held)?;
    let is_sound = summary.complete && summary.valid && harmed_slices(summary).is_empty();
    let arm = summary.variants().find(|arm| arm.name == first.arm)?;
    (is_sound && arm.verdict.is_some_and(Verdict::clears)).then_some(arm)
}

/// A canary needs a change that it can make, and an incumbent that still answers.
fn suits_a_canary(summary: &Summary, arm: &Arm) -> bool {
    !summary.has_logged_baseline()
        && summary.stand_ins.is_empty()
        && arm.verdict.is_some_and(Verdict::clears)
        && !arm.changes.is_empty()
        && (arm.changes.iter()).all(|kind| ChangeKind::LIVE.contains(kind))
}

/// The path as one word that a shell can be given.
pub fn quoted(path: &str) -> String {
    match path.starts_with('-') {
        true => shell_word(&format!("./{path}")),
        false => shell_word(path),
    }
}
