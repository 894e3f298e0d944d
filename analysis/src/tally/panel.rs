//! Each trial's verdicts side by side, kept until it is known which judges passed their probe.

use reenact_records::{Against, JudgeKind, Study, TrialRow};
use reenact_stats::median;

use super::Tally;
use super::judged::{Judgements, both};
use super::series::Repeats;

pub const UNDECIDED: &str = "the median depends on an unscored verdict";

/// The places in the study of the judges that compare variants with the control.
pub fn candidates(study: &Study) -> Vec<usize> {
    let judges = study.judges.iter().enumerate();
    let judges = judges.filter(|(_, it)| it.kind == JudgeKind::Pairwise);
    let judges = judges.filter(|(_, it)| it.against == Against::Control);
    judges.map(|(at, _)| at).collect()
}

/// One arm's trials, in the order of their events.
#[derive(Clone, Debug, Default)]
pub struct Ballots {
    events: Vec<u32>,
    /// For each trial, a score from each of the study's judges.
    scores: Vec<Option<f32>>,
}

impl Ballots {
    pub fn add(&mut self, event: usize, study: &Study, own: &[&TrialRow]) {
        for row in own {
            self.events.push(event as u32);
            self.scores.extend(study.judges.iter().map(|judge| {
                let (first, second) = both(&row.judges.get(&judge.name)?.orders).ok()??;
                Some(first.midpoint(second) as f32)
            }));
        }
    }

    fn medians(&self, judges: usize, members: &[usize]) -> Judgements {
        let mut panel = Judgements::default();
        let mut trials = self.scores.chunks(judges);
        for repeats_of_event in self.events.chunk_by(|a, b| a == b) {
            let mut repeats = Repeats::default();
            for scores in trials.by_ref().take(repeats_of_event.len()) {
                let scores = members.iter().map(|&at| scores[at].map(f64::from));
                repeats.add(decided_median(scores).map(Some).ok_or(UNDECIDED));
            }
            let event = repeats_of_event[0] as usize;
            panel.series.add_against(event, &repeats, 0.5);
        }
        panel
    }
}

/// The members' median, if it is the same whatever the unscored verdicts might have been.
pub fn decided_median(scores: impl Iterator<Item = Option<f64>> + Clone) -> Option<f64> {
    let [least, most] = [0.0, 1.0]
        .map(|unscored| median(scores.clone().map(|it| it.unwrap_or(unscored)).collect()));
    least.filter(|_| least == most)
}

impl Tally {
    /// Puts the panel's medians after each arm's last judge, if two or more judges can sit on it.
    pub fn seat_panel(&mut self) {
        let mut members = candidates(&self.study);
        members.retain(|&at| self.judges[at].is_sound(&self.study.thresholds));
        if members.len() < 2 {
            return;
        }
        for arm in &mut self.arms {
            let panel = arm.ballots.medians(self.study.judges.len(), &members);
            arm.judges.push(panel.into());
        }
        self.panel = members;
    }
}
