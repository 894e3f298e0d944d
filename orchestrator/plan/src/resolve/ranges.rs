//! Checks the ranges of top-level numbers, and the experiment's name.

use crate::error::Error;
use crate::experiment::Experiment;
use crate::experiment::source::At;

const MOST_REPEATS: u32 = 1000;
const MOST_STEPS: u32 = 500;

pub fn check_ranges(experiment: &Experiment) -> Result<(), Error> {
    let Experiment { source, settings } = experiment;
    let require = |holds: bool, at: At, message: &str| {
        if holds {
            Ok(())
        } else {
            Err(source.error(&at, message))
        }
    };
    let repeats = settings
        .repeats
        .is_none_or(|repeats| (1..=MOST_REPEATS).contains(&repeats));
    require(
        repeats,
        At::top("repeats"),
        &format!("`repeats` must be from 1 to {MOST_REPEATS}"),
    )?;
    let margin = settings
        .margin
        .is_none_or(|margin| margin > 0.0 && margin < 1.0);
    require(
        margin,
        At::top("margin"),
        "`margin` is a share, over 0 and under 1; for 10% write 0.1",
    )?;
    let budget = settings
        .budget_usd
        .is_none_or(|budget| budget.is_finite() && budget >= 0.0);
    require(
        budget,
        At::top("budget_usd"),
        "`budget_usd` must be 0 or more; remove it to have no cap",
    )?;
    let steps = (1..=MOST_STEPS).contains(&settings.replay.max_steps);
    require(
        steps,
        At::top("replay").then("max_steps"),
        &format!("`max_steps` must be from 1 to {MOST_STEPS}"),
    )?;
    for (key, value) in serde_json::json!(settings.checks)
        .as_object()
        .into_iter()
        .flatten()
    {
        let is_share = value
            .as_f64()
            .is_some_and(|share| (0.0..=1.0).contains(&share));
        require(
            is_share,
            At::top("checks").then(key),
            &format!("`{key}` is a share, from 0 to 1"),
        )?;
    }
    Ok(())
}

/// The experiment's name. It is used for a folder, so it must not be a path.
pub fn name(experiment: &Experiment) -> Result<String, Error> {
    let Experiment { source, settings } = experiment;
    let name = settings.name.clone().unwrap_or_else(|| {
        source
            .path()
            .file_stem()
            .unwrap_or_default()
            .to_string_lossy()
            .into_owned()
    });
    if name.trim().is_empty()
        || name.len() > 200
        || name.starts_with('.')
        || name.contains(|c: char| c.is_control() || "/\\:".contains(c))
    {
        let message =
            "`name` is used for a folder; make it short, with no slash, colon or leading dot";
        return Err(source.error(&At::top("name"), message));
    }
    Ok(name)
}
