//! Checks the ranges of top-level numbers, and the experiment's name.

use crate::error::Error;
use crate::experiment::Experiment;
use crate::experiment::source::At;

const MOST_REPEATS: u32 = 1000;
const MOST_STEPS: u32 = 500;

pub fn check_ranges(Experiment { source, settings }: &Experiment) -> Result<(), Error> {
    let refuse = |at: At, message: &str| Err(source.error(&at, message));
    if !(1..=MOST_REPEATS).contains(&settings.repeats.unwrap_or(1)) {
        let message = format!("`repeats` must be from 1 to {MOST_REPEATS}");
        return refuse(At::top("repeats"), &message);
    }
    if !(settings.margin).is_none_or(|margin| margin > 0.0 && margin < 1.0) {
        let message = "`margin` is a share, over 0 and under 1; for 10% write 0.1";
        return refuse(At::top("margin"), message);
    }
    if !(0.0..f64::INFINITY).contains(&settings.budget_usd.unwrap_or(0.0)) {
        let message = "`budget_usd` must be 0 or more; remove it to have no cap";
        return refuse(At::top("budget_usd"), message);
    }
    if !(1..=MOST_STEPS).contains(&settings.replay.max_steps) {
        let message = format!("`max_steps` must be from 1 to {MOST_STEPS}");
        return refuse(At::top("replay").then("max_steps"), &message);
    }
    let checks = serde_json::json!(settings.checks);
    for (key, value) in checks.as_object().into_iter().flatten() {
        if !(value.as_f64()).is_some_and(|share| (0.0..=1.0).contains(&share)) {
            let message = format!("`{key}` is a share, from 0 to 1");
            return refuse(At::top("checks").then(key), &message);
        }
    }
    Ok(())
}

/// The experiment's name. It is used for a folder, so it must not be a path.
pub fn experiment_name(experiment: &Experiment) -> Result<String, Error> {
    let Experiment { source, settings } = experiment;
    let stem = source.path().file_stem().unwrap_or_default();
    let name = (settings.name.clone()).unwrap_or_else(|| stem.to_string_lossy().into_owned());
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
