//! Treats a model's dated name as its plain name, since only some APIs report the date.

use reenact_records::same_model;

use crate::split::is_candidate;
use crate::tally::GroupTally;

fn is_dated_form(dated: &str, plain: &str) -> bool {
    dated != plain && dated.starts_with(plain) && same_model(dated, plain)
}

/// Merges each group with a dated name into the group with the plain name. Two groups stay apart
/// if they are the only two, or the user `named` both. Several dates of one model are merged only
/// within a canary's split, whose arms show that they are one side.
pub fn merge(groups: &mut Vec<GroupTally>, named: &[String], is_split: bool) {
    while groups.len() > 2
        && let Some((plain, dated)) = next_to_merge(groups, named, is_split)
    {
        let merged = std::mem::take(&mut groups[dated]);
        groups[plain].absorb(merged);
        groups.remove(dated);
    }
}

fn next_to_merge(
    groups: &[GroupTally],
    named: &[String],
    is_split: bool,
) -> Option<(usize, usize)> {
    groups.iter().enumerate().find_map(|(place, plain)| {
        let mut forms = groups.iter().enumerate().filter(|(_, other)| {
            is_dated_form(&other.name, &plain.name) && is_candidate(other) == is_candidate(plain)
        });
        let (dated_place, dated) = forms.next()?;
        let is_clear = is_split || forms.next().is_none();
        let are_both_named = named.contains(&plain.name) && named.contains(&dated.name);
        (is_clear && !are_both_named).then_some((place, dated_place))
    })
}

/// The index of the only group whose name is a dated form of `name`.
pub fn find(groups: &[GroupTally], name: &str) -> Option<usize> {
    let mut dated = (0..groups.len()).filter(|&at| is_dated_form(&groups[at].name, name));
    dated.next().filter(|_| dated.next().is_none())
}
