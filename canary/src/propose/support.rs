//! Whether a run's result allows a canary.

use reenact_analysis::{Arm, Summary};
use reenact_document::list;
use reenact_plan::suggest;
use reenact_records::{ChangeKind, Verdict};

/// The variant with this name, or else the only one, or else the only one that is cleared.
pub fn choose<'a>(summary: &'a Summary, name: Option<&str>) -> Result<&'a Arm, String> {
    if summary.comparison.is_some() {
        return Err(
            "a comparison does not know what changed between its logs, so it cannot give a \
                    canary; name the folder of a run"
                .into(),
        );
    }
    let arms = summary
        .arms
        .iter()
        .filter(|arm| arm.name != summary.control());
    let all: Vec<_> = arms.collect();
    let names = || all.iter().map(|arm| arm.name.as_str());
    if all.is_empty() {
        return Err("this run has no variant, so there is nothing to try in a canary".into());
    }
    if let Some(name) = name {
        let found = all.iter().copied().find(|arm| arm.name == name);
        return found
            .ok_or_else(|| format!("no variant is named `{name}`; {}", suggest(name, names())));
    }
    let is_cleared = |arm: &&Arm| arm.verdict.is_some_and(Verdict::clears);
    let cleared: Vec<_> = all.iter().copied().filter(is_cleared).collect();
    match (&all[..], &cleared[..]) {
        ([only], _) | (_, [only]) => Ok(only),
        _ => {
            let names: Vec<_> = names().map(|name| format!("`{name}`")).collect();
            Err(format!(
                "this run has the variants {}; choose one with --arm",
                list(&names)
            ))
        }
    }
}

/// The variant's verdict and the doubts about it, or why it must not reach users.
pub fn weigh(summary: &Summary, arm: &Arm) -> Result<(Verdict, Vec<String>), String> {
    let name = &arm.name;
    check_changes(arm)?;
    if summary.differs_from_stored() {
        return Err(
            "this run's files have been changed; `reenact audit` names what differs".into(),
        );
    }
    let Some(verdict) = arm.verdict.filter(|_| summary.complete) else {
        return Err(
            "this run is not complete, so its verdicts are provisional; finish it first".into(),
        );
    };
    if verdict.shows_harm() {
        return Err(format!(
            "variant `{name}` is {verdict}, so it should not reach users; `reenact explain` shows \
             what broke, and `reenact repair` tries to mend it"
        ));
    }
    if verdict == Verdict::Withheld {
        return Err(format!(
            "a failed check withholds the verdict on `{name}`; mend its cause, and run again"
        ));
    }
    if let Some(gate) = (summary.gates.iter()).find(|gate| gate.arm == *name && gate.holds()) {
        return Err(format!(
            "the gate `{}` holds variant `{name}`; `reenact report --table gates` says why",
            gate.name
        ));
    }
    let mut warnings = Vec::new();
    if !verdict.clears() {
        warnings.push(format!(
            "The verdict on {name} is `{verdict}`, which does not show that it is safe. So [split] is \
             commented out, and no user meets the candidate."
        ));
    }
    if !summary.valid {
        warnings.push("A check failed in this run. Read its report before you serve this.".into());
    }
    let harmed = (summary.slices.iter())
        .filter(|slice| slice.arm == *name && slice.verdict.is_some_and(Verdict::shows_harm));
    if harmed.count() > 0 {
        warnings.push(format!(
            "In some slices {name} did harm. `reenact report --table slices` names them."
        ));
    }
    Ok((verdict, warnings))
}

fn check_changes(Arm { name, changes, .. }: &Arm) -> Result<(), String> {
    if changes.is_empty() {
        return Err(format!(
            "variant `{name}` changes nothing, so a canary has nothing to try"
        ));
    }
    let others = changes
        .iter()
        .filter(|kind| !ChangeKind::LIVE.contains(kind));
    let others: Vec<_> = others.map(|kind| format!("`{}`", kind.key())).collect();
    match others.is_empty() {
        true => Ok(()),
        false => Err(format!(
            "variant `{name}` changes {}, which a canary cannot apply to live calls; it applies only \
             `model`, `params` and `system`, so make the rest in your application",
            list(&others)
        )),
    }
}
