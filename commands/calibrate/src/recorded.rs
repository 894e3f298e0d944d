//! Measures judges from verdicts that are already stored.

use std::path::Path;

use reenact_plan::Error;

use crate::measure::calibrate;
use crate::pairs::Keep;
use crate::result::Calibration;
use crate::{pairs_file, run_pairs};

/// Measures the judges whose verdicts are in a pairs file or a run folder. It makes no call.
pub fn recorded(path: &Path) -> Result<Calibration, Error> {
    let (key, pairs) = if path.is_dir() {
        ("run", run_pairs::read(path, Keep::Verdicts)?)
    } else {
        ("pairs", pairs_file::read(path, Keep::Verdicts)?)
    };
    if pairs.judged.judges.is_empty() {
        return Err(Error::bad_input(format!(
            "{0} holds no judge's verdicts on pairs; to ask judges, calibrate a .toml study with \
             {key} = \"{0}\" and a [[judges]] table for each",
            path.display()
        )));
    }
    Ok(calibrate(&pairs.judged))
}
