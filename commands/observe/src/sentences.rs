//! An observation's headline and notes.

use std::collections::HashMap;

use reenact_document::{counted, grouped, list, out_of, p_value, percent};
use reenact_stats::ALPHA;

use crate::compare::{SMALLEST_CHANGE, uncompared_labels};
use crate::result::{BlankFlags, Comparison, Group, Mix, Shift, Slice, Variable};
use crate::tally::{GroupTally, MOST_NAMES, MOST_VALUES};

/// Formats a flag rate. Most are small, so it keeps one or two decimals.
pub fn rate(share: f64) -> String {
    let decimals = if share > 0.0 && share < 0.009_95 {
        2
    } else {
        1
    };
    format!("{:.decimals$}%", share * 100.0)
}

pub fn amount(value: f64) -> String {
    if value < 100.0 {
        format!("{value:.1}")
    } else {
        grouped(value.round() as u64)
    }
}

pub fn ratio(value: f64) -> String {
    let decimals = if value > 0.0 && value < 0.1 { 3 } else { 2 };
    format!("{value:.decimals$}")
}

pub fn variable(variable: Variable) -> &'static str {
    match variable {
        Variable::InputTokens => "input tokens",
        Variable::OutputTokens => "output tokens",
        Variable::ToolCalls => "tool calls",
        Variable::ToolsOffered => "tools on offer",
        Variable::LatencyMs => "latency in ms",
        Variable::QuestionChars => "characters in the question",
    }
}

pub fn headline(
    by: &str,
    groups: &[Group],
    comparison: Option<&Comparison>,
    conversation_p: Option<f64>,
) -> String {
    let flags = || groups.iter().map(|group| &group.flags);
    let find = |name: &str| flags().find(|flags| flags.name == name);
    let compared =
        comparison.and_then(|pair| Some((pair, find(&pair.baseline)?, find(&pair.candidate)?)));
    match (compared, groups) {
        (Some((comparison, old, new)), _) => {
            verdict(comparison, conversation_p, old, new) + " " + &what_moved(comparison)
        }
        (None, [Group { flags, .. }]) => {
            let seen = flags
                .rate
                .map(|share| format!(" Users flagged {} of its answers.", rate(share)));
            format!(
                "There is nothing to compare: the only {by} is {}.{}",
                flags.name,
                seen.unwrap_or_default()
            )
        }
        (None, _) => format!(
            "There are {} groups by {by}: {}. Name two with `--baseline` and `--candidate` to compare them.",
            groups.len(),
            names(groups.iter().map(|group| &group.flags.name))
        ),
    }
}

fn verdict(
    comparison: &Comparison,
    conversation_p: Option<f64>,
    old: &Slice,
    new: &Slice,
) -> String {
    let (baseline, candidate) = (&old.name, &new.name);
    let (Some(before), Some(after), Some(p)) = (old.rate, new.rate, comparison.p) else {
        let lacking: Vec<_> = [old, new]
            .iter()
            .filter(|group| group.rated == 0)
            .map(|group| &group.name)
            .collect();
        return format!(
            "The file cannot say whether {candidate} is flagged more often: it has no flags for {}.",
            list(&lacking)
        );
    };
    let rates = format!("{} of answers against {}", rate(after), rate(before));
    let by_conversation = conversation_p.map(|_| {
        format!(
            " Events share conversations, so this rests on a test by conversation: p is {}, against {} by event.",
            p_value(conversation_p),
            p_value(Some(p))
        )
    });
    if conversation_p.unwrap_or(p) < ALPHA {
        let way = if after > before { "more" } else { "less" };
        let times = comparison.rate_ratio.filter(|&times| times >= 1.5);
        let times = times
            .map(|times| format!(", {times:.1} times the rate"))
            .unwrap_or_default();
        let mut text =
            format!("Users flagged {candidate} {way} often than {baseline}: {rates}{times}.");
        text.extend(by_conversation);
        let reaches_one = |(low, high)| {
            if after > before {
                low <= 1.0
            } else {
                high >= 1.0
            }
        };
        let explains = |mix: &&Mix| mix.moved && mix.low.zip(mix.high).is_some_and(reaches_one);
        if let Some(Mix { name, .. }) = comparison.labels.iter().find(explains) {
            text += &format!(
                " That does not hold between events of the same {name}, so the mix may explain it."
            );
        }
        return text;
    }
    let range = (comparison.low.zip(comparison.high)).map(|(low, high)| {
        format!(
            " Its odds of a flag could be from {} to {} times as high.",
            ratio(low),
            ratio(high)
        )
    });
    let mut text = format!(
        "The file does not show that {candidate} is flagged more or less often than {baseline}: {rates}, which chance could explain.{}",
        // The range takes events as independent.
        by_conversation.or(range).unwrap_or_default()
    );
    let hides =
        |mix: &&Mix| mix.moved && (mix.low > Some(1.0) || mix.high.is_some_and(|high| high < 1.0));
    // If only the test by conversation removes the difference, the mix is not what hides it.
    if p >= ALPHA
        && let Some(Mix { name, .. }) = comparison.labels.iter().find(hides)
    {
        text += &format!(
            " They do differ between events of the same {name}, so the mix may hide a change."
        );
    }
    text
}

fn what_moved(comparison: &Comparison) -> String {
    let describe = |shift: &Shift| {
        let [before, after] = [shift.baseline, shift.candidate].map(amount);
        format!("{} ({before} to {after})", variable(shift.name))
    };
    let variables = comparison
        .variables
        .iter()
        .filter(|shift| shift.moved)
        .map(describe);
    let labels = comparison.labels.iter().filter(|mix| mix.moved);
    let moved: Vec<String> = variables
        .chain(labels.map(|mix| format!("the mix of {}", mix.name)))
        .collect();
    if !moved.is_empty() {
        format!("What moved with it: {}.", list(&moved))
    } else if comparison.variables.is_empty() && comparison.labels.is_empty() {
        "The file has no measures or labels to compare.".into()
    } else {
        "No measure or label clearly moved with it.".into()
    }
}

/// Warns if one group has many more blank flags. Blanks are not random, so that can make or hide a
/// difference.
pub fn uneven_blanks(old: &GroupTally, new: &GroupTally, blanks: BlankFlags) -> Option<String> {
    let [before, after] =
        [old, new].map(|group| group.flags.blank as f64 / group.flags.events() as f64);
    let is_uneven = (before - after).abs() >= SMALLEST_CHANGE && before.max(after) < 1.0;
    (blanks == BlankFlags::Unknown && is_uneven).then(|| {
        format!(
            " Take care: the flag is blank for {} of {} and {} of {}, so the rates may not be comparable.",
            percent(after), new.name, percent(before), old.name
        )
    })
}

pub fn counting_notes(
    groups: &[GroupTally],
    blanks: BlankFlags,
    flags_advice: Option<&str>,
) -> Vec<String> {
    let sum = |count: fn(&GroupTally) -> u64| groups.iter().map(count).sum::<u64>();
    let (blank, events) = (
        sum(|group| group.flags.blank),
        sum(|group| group.flags.events()),
    );
    let mut notes = Vec::new();
    if blank > 0 {
        let how = match blanks {
            BlankFlags::No => {
                "They count as not flagged, as in a file that marks only bad answers; `--blank-flags unknown` leaves them out."
            }
            BlankFlags::Unknown if blank == events => flags_advice
                .unwrap_or("Give events a `corrected` of true or false to compare their rates."),
            BlankFlags::Unknown => {
                "They are left out of the rates, since a blank is not a no where others are explicit; `--blank-flags no` counts them as not flagged."
            }
        };
        notes.push(format!(
            "The flag is blank in {} events. {how}",
            out_of(blank, events)
        ));
    }
    let mut spellings = HashMap::new();
    for GroupTally { name, aliases, .. } in groups {
        if !aliases.is_empty() {
            let dated = names(aliases.iter());
            notes.push(format!(
                "`{name}` includes {dated}, as a dated name of the same model."
            ));
        }
        let bare = name
            .trim_matches(|c: char| !c.is_alphanumeric())
            .to_lowercase();
        notes.extend(spellings.insert(bare, name).map(|other| {
            format!(
                "`{other}` and `{name}` are counted apart; if they are one group, spell them alike."
            )
        }));
    }
    if groups.iter().any(|group| group.has_too_many_names) {
        notes.push(format!(
            "Only a group's first {MOST_NAMES} tools and {MOST_NAMES} labels are counted."
        ));
    }
    notes
}

pub fn comparison_notes(old: &GroupTally, new: &GroupTally) -> Vec<String> {
    let mut notes = Vec::new();
    if let Some((a, b)) = old.span.zip(new.span)
        && (a.1 < b.0 || b.1 < a.0)
    {
        notes.push("The two never ran at the same time, so anything else that changed between them is mixed in.".into());
    }
    let later_turns = old.later_turns + new.later_turns;
    if later_turns > 0 {
        notes.push(format!(
            "Conversations have {} beyond their first. The headline's test of the flags allows for that. The intervals and the other tests take events as independent, so they may be too sure.",
            counted(later_turns, "turn")
        ));
    }
    let uncompared = uncompared_labels(old, new);
    if !uncompared.is_empty() {
        notes.push(format!(
            "Not compared, for having over {MOST_VALUES} values: {}.",
            names(uncompared.iter())
        ));
    }
    notes
}

/// Lists the first few names, for a message.
pub fn names(names: impl ExactSizeIterator<Item = impl AsRef<str>>) -> String {
    const SHOWN: usize = 20;
    let more = names.len().saturating_sub(SHOWN);
    let mut shown: Vec<String> = names
        .take(SHOWN)
        .map(|name| format!("`{}`", name.as_ref()))
        .collect();
    shown.extend((more > 0).then(|| format!("{more} more")));
    if shown.is_empty() {
        "no labels".into()
    } else {
        list(&shown)
    }
}
