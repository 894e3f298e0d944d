//! Two variants' changes as one.

use reenact_variants::{Changes, Prune, SystemChange};
use reenact_wire::{Params, merge_params};

/// Combines two variants' changes. The error is the key of a change that they cannot both make.
pub fn merge(one: &Changes, other: &Changes) -> Result<Changes, &'static str> {
    let Changes {
        model,
        params,
        system,
        redact,
        trim,
        prune,
        decoys,
        max_calls,
        pad,
    } = other;
    Ok(Changes {
        model: either("model", &one.model, model)?,
        params: joined("params", &one.params, params, join_params)?,
        system: joined("system", &one.system, system, join_system)?,
        redact: either("redact", &one.redact, redact)?,
        trim: either("trim", &one.trim, trim)?,
        prune: joined("prune", &one.prune, prune, join_prune)?,
        decoys: either("decoys", &one.decoys, decoys)?,
        max_calls: either("max_calls", &one.max_calls, max_calls)?,
        pad: either("pad", &one.pad, pad)?,
    })
}

fn either<T: Clone>(
    key: &'static str,
    one: &Option<T>,
    other: &Option<T>,
) -> Result<Option<T>, &'static str> {
    joined(key, one, other, |_, _| None)
}

fn joined<T: Clone>(
    key: &'static str,
    one: &Option<T>,
    other: &Option<T>,
    join: fn(&T, &T) -> Option<T>,
) -> Result<Option<T>, &'static str> {
    match (one, other) {
        (Some(one), Some(other)) => join(one, other).map(Some).ok_or(key),
        _ => Ok(one.as_ref().or(other.as_ref()).cloned()),
    }
}

/// If the result depends on the order of merging, then two keys name the same setting.
fn join_params(one: &Params, other: &Params) -> Option<Params> {
    let is_apart = !other.keys().any(|key| one.contains_key(key))
        && merge_params(one, other) == merge_params(other, one);
    is_apart.then(|| one.clone().into_iter().chain(other.clone()).collect())
}

fn join_system(one: &SystemChange, other: &SystemChange) -> Option<SystemChange> {
    match (one, other) {
        (SystemChange::Append(one), SystemChange::Append(other)) => {
            Some(SystemChange::Append(format!("{one}\n\n{other}")))
        }
        _ => None,
    }
}

fn join_prune(one: &Prune, other: &Prune) -> Option<Prune> {
    match (one, other) {
        (Prune::Drop(one), Prune::Drop(other)) => Some(Prune::Drop([&one[..], other].concat())),
        _ => None,
    }
}
