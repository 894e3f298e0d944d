//! Chooses the arms that test the suspects on fresh draws, and names the causes.

use std::collections::BTreeSet;

use reenact_stats::ALPHA;

use crate::paired::Difference;

/// The sets of edits to replay, apart from the empty one.
pub struct Confirmation {
    pub arms: Vec<Vec<usize>>,
    singles: Vec<usize>,
    pairs: Vec<Vec<usize>>,
    /// Every edit, and every edit but the suspects.
    all: Vec<usize>,
    others: Vec<usize>,
}

/// An edit that does harm, or two that do more together than either alone.
pub struct Cause {
    pub edits: Vec<usize>,
    pub difference: Difference,
}

pub struct Conclusion {
    pub causes: Vec<Cause>,
    /// The effect of all the edits, less what the causes do by themselves.
    pub unexplained: Option<Difference>,
}

/// Whether the causes leave so clear a loss that the search should go on.
pub fn is_harm_left(unexplained: Option<Difference>) -> bool {
    unexplained.is_some_and(|rest| rest.is_loss(ALPHA / 2.0))
}

impl Confirmation {
    /// With no suspects, it only measures all the edits together.
    pub fn new(edits: usize, suspects: &[Vec<usize>]) -> Self {
        let all = Vec::from_iter(0..edits);
        let singles = Vec::from_iter(BTreeSet::from_iter(suspects.concat()));
        let mut pairs = Vec::from_iter(suspects.iter().filter(|term| term.len() > 1).cloned());
        // Two suspects may be the two halves of one cause.
        if pairs.is_empty() && singles.len() == 2 {
            pairs.push(singles.clone());
        }
        let others = Vec::from_iter((0..edits).filter(|edit| !singles.contains(edit)));
        let mut arms =
            BTreeSet::from_iter(singles.iter().map(|&edit| vec![edit]).chain(pairs.clone()));
        arms.insert(all.clone());
        arms.extend((singles.len() == 1 && !others.is_empty()).then(|| others.clone()));
        Self {
            arms: Vec::from_iter(arms),
            singles,
            pairs,
            all,
            others,
        }
    }

    /// How many events to replay, and how many times, for at most `replays` replays.
    pub fn size(&self, events: usize, replays: usize, baselines: usize) -> (usize, usize) {
        let each = (replays / (self.arms.len() + baselines)).max(1);
        (events.min(each), (each / events.max(1)).clamp(1, 10))
    }

    /// `units` has each event's conversation. `score` gives an event's score with a set of edits.
    /// The chance of naming a harmless edit is at most 2.5%, shared among the tests.
    pub fn conclude(
        &self,
        units: &[u64],
        score: impl Fn(&[usize], usize) -> Option<f64>,
    ) -> Conclusion {
        let averaged = |contrasts: &[[&[usize]; 2]]| {
            Difference::of(units.iter().enumerate().filter_map(|(event, &unit)| {
                let each = contrasts
                    .iter()
                    .map(|[with, without]| Some(score(with, event)? - score(without, event)?));
                Some((unit, each.sum::<Option<f64>>()? / contrasts.len() as f64))
            }))
        };
        let chance = ALPHA / 2.0 / (self.singles.len() + self.pairs.len()).max(1) as f64;
        let loss =
            |contrasts: &[[&[usize]; 2]]| averaged(contrasts).filter(|own| own.is_loss(chance));
        let mut causes = Vec::new();
        for &edit in &self.singles {
            // A lone suspect is tested both by itself and among all the other edits.
            let difference = match self.singles.len() {
                1 => loss(&[[&[edit], &[]], [&self.all, &self.others]]),
                _ => loss(&[[&[edit], &[]]]),
            };
            causes.extend(difference.map(|difference| Cause {
                edits: vec![edit],
                difference,
            }));
        }
        for pair in &self.pairs {
            let is_explained = pair
                .iter()
                .all(|edit| causes.iter().any(|cause| cause.edits == [*edit]));
            // Each must add to the other's harm, or a harmless edit would share the blame.
            let needs_both = pair.iter().all(|&edit| loss(&[[pair, &[edit]]]).is_some());
            let difference = loss(&[[pair, &[]]]).filter(|_| needs_both && !is_explained);
            causes.extend(difference.map(|difference| Cause {
                edits: pair.clone(),
                difference,
            }));
        }
        causes.sort_by(|a, b| a.difference.effect.total_cmp(&b.difference.effect));
        // A pair's effect includes that of each of its edits.
        let is_in_a_pair = |edits: &[usize]| matches!(edits, [edit] if causes.iter().any(|other| other.edits.len() > 1 && other.edits.contains(edit)));
        let unexplained = Difference::of(units.iter().enumerate().filter_map(|(event, &unit)| {
            let effect = |edits: &[usize]| Some(score(edits, event)? - score(&[], event)?);
            let apart = causes.iter().filter(|cause| !is_in_a_pair(&cause.edits));
            let explained: Option<f64> = apart.map(|cause| effect(&cause.edits)).sum();
            Some((unit, effect(&self.all)? - explained?))
        }));
        Conclusion {
            causes,
            unexplained,
        }
    }
}
