//! Keeps an event's answers within a day of each other, since a model can change under its name.

use futures_util::future::join_all;
use reenact_plan::{Arm, Setup};

use crate::event_run::{EventRun, Stopped, Trial};
use crate::play::ReplayResult;

const DAY: i64 = 86_400;
const APART: &str =
    "its answers and the control's were bought over a day apart; run it again with --fresh";

impl EventRun<'_> {
    /// Replays each arm's repeat. Stored answers that are over a day older than the newest are
    /// drawn again. The choice depends only on the replies, so a rerun finds the same draws stored.
    pub async fn trials_of_one_period<'t>(
        &self,
        planned: Vec<(&'t Arm, &'t Setup, u32)>,
    ) -> Result<Vec<Trial<'t>>, Stopped> {
        let trial = async |&(arm, setup, repeat): &(&'t Arm, &'t Setup, u32), day| {
            Ok(Trial {
                arm,
                model: &setup.model.id,
                scenario: &setup.scenario,
                repeat,
                played: self.play(arm, setup, repeat, day).await?,
            })
        };
        let first = join_all(planned.iter().map(|it| trial(it, None)).collect::<Vec<_>>()).await;
        let mut trials = first.into_iter().collect::<Result<Vec<_>, _>>()?;
        // The newest answer may itself be stored, and over a day older than those just drawn again.
        for redraws_all in [false, true] {
            let Some(newest) = newest_if_apart(&trials) else {
                return Ok(trials);
            };
            let is_old = |at: &usize| redraws_all || is_old(&trials[*at], newest);
            let old: Vec<usize> = (0..trials.len()).filter(is_old).collect();
            let again = old
                .iter()
                .map(|&at| trial(&planned[at], Some(newest / DAY)));
            for (again, at) in join_all(again.collect::<Vec<_>>())
                .await
                .into_iter()
                .zip(old)
            {
                trials[at] = again?;
            }
        }
        if let Some(newest) = newest_if_apart(&trials) {
            let old = trials.iter_mut().filter(|it| is_old(it, newest));
            old.for_each(|it| it.played = ReplayResult::failed(APART));
        }
        Ok(trials)
    }
}

fn is_old(trial: &Trial, newest: i64) -> bool {
    (trial.played.time).is_some_and(|time| newest.saturating_sub(time) > DAY)
}

fn newest_if_apart(trials: &[Trial]) -> Option<i64> {
    let newest = trials.iter().filter_map(|it| it.played.time).max()?;
    trials.iter().any(|it| is_old(it, newest)).then_some(newest)
}
