//! Measuring judges on pairs of answers.
//!
//! `file` and `stored` read `pairs` and their recorded verdicts, from a pairs file or a run folder.
//! A `study` names judges to `ask`, on those pairs and on copies with `planted` errors, and keeps
//! its calls in a folder that `place` finds.

mod ask;
mod file;
mod pairs;
pub(crate) mod place;
mod planted;
mod stored;
mod study;

use std::path::Path;

use reenact_analysis::calibrate::{Calibration, calibrate};

use self::pairs::Keep;
pub use self::{
    ask::{Conducted, conduct},
    study::Study,
};
use crate::Error;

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
