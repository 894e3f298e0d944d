//! Divides the trials at the looks of a study that may stop early.

use std::borrow::Cow;
use std::ops::Range;

use reenact_plan::{Arm, Plan};
use reenact_records::EarlyStopDesign;

/// The positions from each look to the next. A study with no looks has one step.
pub fn steps(plan: &Plan) -> Vec<Range<usize>> {
    let looks = plan
        .study
        .stop_early
        .iter()
        .flat_map(|design| &design.looks);
    let ends = looks
        .map(|&events| events as usize)
        .chain([plan.members.len()]);
    let steps = ends.scan(0, |start, end| Some(std::mem::replace(start, end)..end));
    steps.collect()
}

/// The steps that are batched together. Each group about doubles the events so far.
pub fn in_rounds(steps: &[Range<usize>]) -> Vec<&[Range<usize>]> {
    let (mut groups, mut left) = (Vec::new(), steps);
    while let Some(first) = left.first() {
        let enough = EarlyStopDesign::FIRST_ROUND.max(2 * first.start);
        let last = left.iter().position(|step| step.end >= enough);
        let (group, rest) = left.split_at(last.map_or(left.len(), |last| last + 1));
        groups.push(group);
        left = rest;
    }
    groups
}

/// The arms whose index `is_open`.
pub fn open_arms(arms: &[Arm], is_open: impl Fn(usize) -> bool) -> Cow<'_, [Arm]> {
    if (0..arms.len()).all(&is_open) {
        return Cow::Borrowed(arms);
    }
    let open = arms.iter().enumerate().filter(|&(at, _)| is_open(at));
    open.map(|(_, arm)| arm.clone()).collect()
}
