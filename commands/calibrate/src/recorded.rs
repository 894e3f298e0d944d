//! Measuring judges on pairs of answers.
//!
//! `file` and `stored` read `pairs` and their recorded verdicts, from a pairs file or a run folder.
//! A `study` names judges to `ask`, on those pairs and on copies with `planted` errors, and keeps
//! its calls in a folder that `place` finds.

use std::path::Path;

use reenact_plan::Error;

use crate::measure::calibrate;
use crate::pairs::Keep;
use crate::result::Calibration;
use crate::{file, stored};

/// Measures the judges whose verdicts are in a pairs file or a run folder. It makes no call.
pub fn recorded(path: &Path) -> Result<Calibration, Error> {
    let (key, pairs) = if path.is_dir() {
        ("run", stored::read(path, Keep::Verdicts)?)
    } else {
        ("pairs", file::read(path, Keep::Verdicts)?)
    };
    if pairs.hearing.judges.is_empty() {
        return Err(Error::bad_input(format!(
            "{0} holds no judge's verdicts on pairs; to ask judges, calibrate a .toml study with \
             {key} = \"{0}\" and a [[judges]] table for each",
            path.display()
        )));
    }
    Ok(calibrate(&pairs.hearing))
}
