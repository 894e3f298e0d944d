//! Chooses the variants that test what changed along with the model.

use reenact_providers::known_model;

use super::profile::{Profile, Profiles};
use crate::result::{Comparison, Shift, Variable};

/// A context must be this much longer to be worth a variant.
const LONGER: f64 = 1.1;
/// The share of the baseline's context window that padding may fill, leaving space for an answer.
const WINDOW_SHARE: f64 = 0.9;
/// Logged and counted tokens that are this many times apart do not describe the same requests.
const FAR_APART: f64 = 2.0;
const MOST_TOKENS: f64 = 4e6;
/// A decoy draws a call only now and then, so each added call takes several.
const DECOYS_PER_CALL: f64 = 3.0;
/// The built-in set has more decoys, but those that share a name with a real tool cannot be used.
const MOST_DECOYS: f64 = 16.0;

pub enum Change<'a> {
    Model(&'a str),
    Pad { to_tokens: u64 },
    Decoys(usize),
    Prune(usize),
}

pub struct Variant<'a> {
    pub name: &'static str,
    /// Whose events it changes.
    pub on: &'a Profile,
    pub change: Change<'a>,
    pub why: String,
}

/// Gives the variants, and why each other possible cause has none.
pub fn choose<'a>(
    comparison: &Comparison,
    profiles: &'a Profiles,
) -> (Vec<Variant<'a>>, Vec<String>) {
    let (mut variants, mut left_out) = (vec![swap(profiles)], Vec::new());
    for (name, outcome) in [
        ("padding", pad(comparison, profiles)),
        ("decoys", decoys(comparison, &profiles.baseline)),
        ("pruning", prune(comparison, &profiles.candidate)),
    ] {
        match outcome {
            Ok(variant) => variants.push(variant),
            Err(reason) => left_out.push(format!("No {name}: {reason}.")),
        }
    }
    for mix in comparison.labels.iter().filter(|mix| mix.moved) {
        left_out.push(format!(
            "The mix of {} moved, which no variant can test; replays are paired by event, so it does not bias them.",
            mix.name
        ));
    }
    (variants, left_out)
}

/// A warning for each model whose events are not the size that the log says its requests were.
pub fn size_warnings(comparison: &Comparison, profiles: &Profiles) -> Vec<String> {
    let Some(input) = comparison.shift(Variable::InputTokens) else {
        return Vec::new();
    };
    let warning = |(profile, logged): (&Profile, f64)| {
        // A log may count all of a turn's calls or only the last, so anything between them fits.
        let (last, all) = (profile.context_tokens()?, profile.sent_tokens()?);
        let meaning = if logged > all * FAR_APART {
            "The events lack context that production had, so a replay is not faithful, and padding would \
             stand in for what is missing. Export them with the whole prompt and every tool result."
        } else if logged * FAR_APART < last {
            "The log may leave out cached tokens, or describe other traffic, so check any padding's target."
        } else {
            return None;
        };
        Some(format!(
            "Warning: the log gives {} a mean of {logged:.0} input tokens, but its events hold about {all:.0} \
             over a turn's calls. {meaning}",
            profile.model
        ))
    };
    [
        (&profiles.baseline, input.baseline),
        (&profiles.candidate, input.candidate),
    ]
    .into_iter()
    .filter_map(warning)
    .collect()
}

fn rose(comparison: &Comparison, variable: Variable) -> Option<&Shift> {
    (comparison.shift(variable)).filter(|shift| shift.moved && shift.candidate > shift.baseline)
}

fn needs_events(profile: &Profile) -> Result<(), String> {
    if profile.is_empty() {
        Err(format!("there are no events of {}", profile.model))
    } else {
        Ok(())
    }
}

fn swap(profiles: &Profiles) -> Variant<'_> {
    let (baseline, candidate) = (&profiles.baseline, &profiles.candidate);
    let (name, on, to, verdict) = if candidate.is_empty() {
        ("upgrade", baseline, candidate, "worse")
    } else {
        ("rollback", candidate, baseline, "better")
    };
    Variant {
        name,
        on,
        change: Change::Model(&to.model),
        why: format!(
            "Is it the model? The events of {} go to {}. If this is {verdict}, the model is a cause.",
            on.model, to.model
        ),
    }
}

fn pad<'a>(comparison: &Comparison, profiles: &'a Profiles) -> Result<Variant<'a>, String> {
    let (baseline, candidate) = (&profiles.baseline, &profiles.candidate);
    needs_events(baseline)?;
    let (wanted, basis) = candidate_context(comparison, profiles)?;
    let now = baseline.context_tokens().unwrap_or(wanted);
    if wanted < now * LONGER {
        return Err(format!(
            "one context of {} is about {wanted:.0} tokens against {now:.0}, so any rise in input is from making more calls",
            candidate.model
        ));
    }
    let window =
        known_model(&baseline.model).map(|known| known.context_tokens as f64 * WINDOW_SHARE);
    let target = wanted.min(window.unwrap_or(MOST_TOKENS)).round();
    // Padding needs room for a few words.
    let most_chars = target * baseline.chars_per_token() - 100.0;
    if !baseline
        .sampled()
        .any(|size| size.context_chars < most_chars)
    {
        return Err(format!(
            "no sampled event of {} is shorter than {target} tokens",
            baseline.model
        ));
    }
    let mut why = format!(
        "Is it the longer context? The events of {} grow from about {now:.0} tokens to the context of {}. {basis}",
        baseline.model, candidate.model
    );
    if target < wanted.round() {
        why += &format!(" That is {wanted:.0}, cut here to fit the window.");
    }
    if candidate.chars_per_token() * LONGER < baseline.chars_per_token() {
        why += " Part of the rise is the tokenizer, which makes more tokens of the same text.";
    }
    Ok(Variant {
        name: "long-context",
        on: baseline,
        change: Change::Pad {
            to_tokens: target as u64,
        },
        why,
    })
}

/// The tokens in one context of the candidate, and where that figure comes from.
fn candidate_context(
    comparison: &Comparison,
    profiles: &Profiles,
) -> Result<(f64, String), String> {
    let (baseline, candidate) = (&profiles.baseline, &profiles.candidate);
    if comparison.shift(Variable::InputTokens).is_none() {
        let tokens = candidate
            .context_tokens()
            .ok_or("nothing tells the candidate's input tokens")?;
        return Ok((
            tokens,
            "The log has no usage to compare, so that is estimated from its text.".into(),
        ));
    }
    let input = rose(comparison, Variable::InputTokens)
        .ok_or("input tokens did not clearly rise")?
        .candidate;
    let measured = if candidate.is_empty() {
        baseline
    } else {
        candidate
    };
    if measured.logs_last_call {
        let basis = "The log's usage fits each turn's last call, not their sum, so its mean is taken as one context.";
        return Ok((input, basis.into()));
    }
    let share = measured.last_call_share().unwrap_or(1.0);
    let basis = format!(
        "Its mean of {input:.0} input tokens is summed over a turn's calls, while to_tokens is one context: \
         the last call's, which is {:.0}% of the sum in the events of {}.",
        share * 100.0,
        measured.model
    );
    Ok((input * share, basis))
}

/// The rise in the candidate's tool use: in the tools on offer, or else in the calls.
fn tool_rise(comparison: &Comparison) -> Result<&Shift, String> {
    let rise = rose(comparison, Variable::ToolsOffered).or(rose(comparison, Variable::ToolCalls));
    rise.ok_or_else(|| "tool use did not clearly rise".into())
}

fn decoys<'a>(comparison: &Comparison, baseline: &'a Profile) -> Result<Variant<'a>, String> {
    let rise = tool_rise(comparison)?;
    let (before, after) = (rise.baseline, rise.candidate);
    needs_events(baseline)?;
    let (count, why) = if rise.name == Variable::ToolsOffered {
        (
            after - before,
            format!("Tools on offer went from {before:.1} to {after:.1}."),
        )
    } else {
        let why = format!(
            "Tool calls went from {before:.1} to {after:.1} an answer. A decoy invites a call and cannot force one, \
             so compare this arm's calls with that, and adjust the count."
        );
        (
            ((after - before) * DECOYS_PER_CALL).max(DECOYS_PER_CALL),
            why,
        )
    };
    Ok(Variant {
        name: "decoys",
        on: baseline,
        change: Change::Decoys(count.round().clamp(1.0, MOST_DECOYS) as usize),
        why: format!(
            "Is it the extra tool use? {} is offered more tools, which find nothing. {why}",
            baseline.model
        ),
    })
}

fn prune<'a>(comparison: &Comparison, candidate: &'a Profile) -> Result<Variant<'a>, String> {
    let wanted = tool_rise(comparison)?.baseline.round().max(1.0) as usize;
    needs_events(candidate)?;
    // Removing a tool that an event called also removes its evidence, and the variant would then
    // measure retrieval.
    let mut called: Vec<usize> = candidate.sampled().map(|size| size.tools_called).collect();
    called.sort_unstable();
    let needed = called.get(called.len() * 95 / 100).copied().unwrap_or(0);
    let keep = wanted.max(needed);
    if !candidate.sampled().any(|size| size.tools_offered > keep) {
        return Err(format!(
            "the events of {} offer no tools beyond the {keep} that they need",
            candidate.model
        ));
    }
    let mut why = format!(
        "Would fewer tools help? {} keeps {keep}, starting with those that the event called.",
        candidate.model
    );
    if keep > wanted {
        why += &format!(" Matching the baseline's {wanted} would take away evidence.");
    }
    Ok(Variant {
        name: "fewer-tools",
        on: candidate,
        change: Change::Prune(keep),
        why,
    })
}
