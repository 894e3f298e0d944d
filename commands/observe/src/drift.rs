//! Says whether two groups were asked different things, and what that does to their flags.

use reenact_document::{Document, Table, counted, known, p_value, percent};
use reenact_stats::ALPHA;

use crate::result::{BlankFlags, ChangedTopic, Comparison, Drift, ExplainedFlags};
use crate::sentences::rate;
use crate::tally::GroupTally;

/// A part of the change that is smaller than this share of it is not worth a sentence.
const SMALLEST_PART: f64 = 0.05;

pub fn measure(old: &GroupTally, new: &GroupTally, blanks: BlankFlags) -> Option<Drift> {
    let (earlier, later) = (old.asked(blanks), new.asked(blanks));
    let found = reenact_topics::drift(&earlier, &later)?;
    let topics = found.changed.into_iter().map(|topic| ChangedTopic {
        description: topic.description,
        baseline: topic.shares[0],
        candidate: topic.shares[1],
        baseline_rate: topic.flags[0].share(),
        candidate_rate: topic.flags[1].share(),
        p: topic.p,
    });
    Some(Drift {
        conversations: earlier.len() + later.len(),
        p: found.p,
        differs: found.p < ALPHA,
        topics: topics.collect(),
        flags: found.explained.map(|parts| ExplainedFlags {
            change: parts.change,
            explained: parts.mix,
            low: parts.interval.0,
            high: parts.interval.1,
            new_topics: parts.new_topics,
        }),
    })
}

/// The sentences that end the headline. They quote no question. A change in flags that chance
/// could explain, by `flags_p`, is not called a rise or a fall.
pub fn headline(drift: &Drift, baseline: &str, flags_p: Option<f64>) -> String {
    if !drift.differs {
        return " The questions do not clearly differ.".to_owned();
    }
    let mut text = " The two were asked different things.".to_owned();
    let Some(flags) = drift.flags else {
        return text;
    };
    let (explained, change) = (points(flags.explained), points(flags.change));
    let has_changed = flags_p.is_some_and(|p| p < ALPHA);
    let way = if flags.change < 0.0 { "fall" } else { "rise" };
    text += &if flags.low <= 0.0 && flags.high >= 0.0 {
        format!(" That does not clearly change how often {baseline} would have been flagged.")
    } else if !has_changed || flags.explained * flags.change <= 0.0 {
        let way = if flags.explained < 0.0 {
            "lowered"
        } else {
            "raised"
        };
        format!(
            " By itself that would have {way} the flag rate by about {explained}, so it may hide a change."
        )
    } else if flags.explained / flags.change >= 1.0 - SMALLEST_PART {
        format!(" That explains about all of the {way} of {change} in flags.")
    } else {
        let share = percent(flags.explained / flags.change);
        format!(" That explains about {share} of the {way} of {change} in flags, and perhaps more.")
    };
    if has_changed && flags.change > 0.0 && flags.new_topics > SMALLEST_PART * flags.change {
        text += &format!(
            " Topics that {baseline} was hardly asked account for {} of the rise, and the log cannot say how it would have done on them.",
            points(flags.new_topics.min(flags.change))
        );
    }
    text
}

fn points(change: f64) -> String {
    format!("{:.1} points", change.abs() * 100.0)
}

/// Adds the topics that changed, and the figures behind the headline.
pub fn section(document: &mut Document, drift: &Drift, comparison: &Comparison) {
    let Comparison {
        baseline,
        candidate,
        ..
    } = comparison;
    document.heading("The questions");
    let finding = match (drift.differs, drift.topics.is_empty()) {
        (false, _) => "differ no more than chance explains",
        (true, true) => "differ, though no single topic clearly grew",
        (true, false) => "differ, and these topics grew or shrank",
    };
    document.paragraph(format!(
        "The first questions of {} {finding} (p is {}, allowing for the search).",
        counted(drift.conversations as u64, "conversation"),
        p_value(Some(drift.p))
    ));
    let mut table = Table::new().text(&["topic"]).figures(&[
        "share before",
        "share after",
        "flagged before",
        "flagged after",
        "p",
    ]);
    for topic in &drift.topics {
        table.row([
            topic.description.clone(),
            rate(topic.baseline),
            rate(topic.candidate),
            known(topic.baseline_rate, rate),
            known(topic.candidate_rate, rate),
            p_value(Some(topic.p)),
        ]);
    }
    document.table(table);
    if let Some(flags) = drift.flags {
        let [explained, low, high, change] = [flags.explained, flags.low, flags.high, flags.change]
            .map(|change| format!("{:+.1}", change * 100.0));
        document.paragraph(format!(
            "Had {baseline} been asked {candidate}'s questions, its flag rate would have changed by {explained} points \
             [{low}, {high}]. The real change is {change}. Words show only part of what makes a question hard, so the \
             questions may explain more."
        ));
    }
}
