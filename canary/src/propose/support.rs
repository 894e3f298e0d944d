//! Whether a run's result allows a canary.

use reenact_analysis::{Arm, Gate, Summary};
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
    let is_cleared = |arm: &&Arm| {
        arm.verdict.is_some_and(Verdict::clears) && holding_gate(summary, arm).is_none()
    };
    let cleared: Vec<_> = all.iter().copied().filter(is_cleared).collect();
    match (&all[..], &cleared[..]) {
        ([only], _) | (_, [only]) => Ok(only),
        _ => {
            let described = |arm: &&Arm| match (holding_gate(summary, arm), arm.verdict) {
                (Some(_), _) => format!("`{}` (held by a gate)", arm.name),
                (None, Some(verdict)) => format!("`{}` ({verdict})", arm.name),
                (None, None) => format!("`{}`", arm.name),
            };
            let names: Vec<_> = all.iter().map(described).collect();
            Err(format!(
                "this run has the variants {}; choose one with --arm",
                list(&names)
            ))
        }
    }
}

fn holding_gate<'a>(summary: &'a Summary, arm: &Arm) -> Option<&'a Gate> {
    (summary.gates.iter()).find(|gate| gate.arm == arm.name && gate.holds())
}

/// What a run shows of a variant that may be tried.
pub struct Support {
    pub verdict: Verdict,
    /// Whether users may meet it, and not only a shadow.
    pub allows_split: bool,
    pub warnings: Vec<String>,
}

/// The variant's verdict and the doubts about it, or why it must not reach users.
pub fn weigh(summary: &Summary, arm: &Arm) -> Result<Support, String> {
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
    if let Some(gate) = holding_gate(summary, arm) {
        return Err(format!(
            "the gate `{}` holds variant `{name}`; `reenact report --table gates` says why",
            gate.name
        ));
    }
    let harms_a_slice = (summary.slices.iter())
        .any(|slice| slice.arm == *name && slice.verdict.is_some_and(Verdict::shows_harm));
    let doubt = if harms_a_slice {
        Some(format!(
            "In some slices {name} did harm, and `reenact report --table slices` names them."
        ))
    } else {
        (!verdict.clears()).then(|| {
            format!("The verdict on {name} is `{verdict}`, which does not show that it is safe.")
        })
    };
    let mut warnings = Vec::from_iter(doubt.as_ref().map(|doubt| {
        format!("{doubt} So [split] is commented out, and no user meets the candidate.")
    }));
    if !summary.valid {
        warnings.push("A check failed in this run. Read its report before you serve this.".into());
    }
    Ok(Support {
        verdict,
        allows_split: doubt.is_none(),
        warnings,
    })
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
