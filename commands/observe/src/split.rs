//! Picks out the events of a canary's split, whose model was chosen at random.

use reenact_events::label::{ARM, CANDIDATE, INCUMBENT, MIXED_MODELS, SERVED_MODEL, SUBSTITUTED};
use reenact_events::telemetry::Record;

use crate::tally::GroupTally;

/// The labels of a turn that its arm's model did not answer alone.
const OTHER_MODEL_LABELS: [&str; 2] = [SUBSTITUTED, MIXED_MODELS];

/// The record as a split compares it, if its model was chosen at random.
pub fn randomised(record: &Record) -> Option<Record> {
    let label = |name: &str| record.labels.get(name).map(String::as_str);
    let is_drawn = matches!(label(ARM), Some(INCUMBENT | CANDIDATE))
        && OTHER_MODEL_LABELS
            .iter()
            .all(|name| label(name) != Some("true"));
    let mut record = is_drawn.then(|| record.clone())?;
    // Within a split this label only repeats the model.
    record.labels.remove(SERVED_MODEL);
    Some(record)
}

/// Whether all of a group's events are in the candidate's arm. The incumbent's group can have some
/// too.
pub fn is_candidate(group: &GroupTally) -> bool {
    let flags = group
        .labels
        .get(ARM)
        .and_then(|values| values.get(CANDIDATE));
    flags.is_some_and(|flags| flags.events() == group.flags.events())
}

/// Puts a canary's candidate last, since times cannot order groups that were drawn at random, and
/// gives the reason for the order. It drops the arm's label, which only repeats the model.
pub fn order_by_arm(groups: &mut [GroupTally]) -> Option<&'static str> {
    let labels = groups.iter().filter_map(|group| group.labels.get(ARM));
    let mut values = labels.flat_map(|values| values.keys());
    if !values.all(|value| value == INCUMBENT || value == CANDIDATE) {
        return None;
    }
    groups.sort_by_key(is_candidate);
    let is_told = matches!(groups, [old, .., new] if !is_candidate(old) && is_candidate(new));
    for group in groups {
        group.labels.remove(ARM);
    }
    is_told.then_some("is the canary's incumbent")
}
