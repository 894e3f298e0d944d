//! Which judges can be on the panel, and how its median is taken.

use reenact_records::{Against, JudgeKind, Study};
use reenact_stats::median;

pub const UNDECIDED: &str = "the median depends on an unscored verdict";

/// The indexes of the judges that compare variants with the control.
pub fn candidates(study: &Study) -> Vec<usize> {
    let judges = study.judges.iter().enumerate();
    let judges = judges.filter(|(_, judge)| judge.kind == JudgeKind::Pairwise);
    let judges = judges.filter(|(_, judge)| judge.against == Against::Control);
    judges.map(|(at, _)| at).collect()
}

/// The members' median, if it is the same whatever the unscored verdicts might have been.
pub fn decided_median(scores: impl Iterator<Item = Option<f64>> + Clone) -> Option<f64> {
    let filled = |with| scores.clone().map(move |score| score.unwrap_or(with));
    let [least, most] = [0.0, 1.0].map(|unscored| median(filled(unscored).collect()));
    least.filter(|_| least == most)
}
