//! Caveats that stay with the tables in every format.

use reenact_document::{counted, list};
use reenact_records::{METHOD, Source, Thresholds};

use crate::comparison::words;
use crate::summary::Summary;
use crate::tally::Tally;
use crate::{panel, savings};

pub fn write(tally: &Tally, summary: &Summary) -> Vec<String> {
    let study = &tally.study;
    let mut notes = study.notes.clone();
    notes.extend(savings::notes(tally, summary));
    notes.extend(words::notes(summary));
    if study.method < METHOD {
        notes.push(
            "An earlier method scored this run. Its verdicts follow from the stored scores, which hold no \
             grades and no test of small errors. Run it again for those: its replays come from the cache."
                .into(),
        );
    }
    if study.frozen {
        notes.push("Tools were frozen: the logged results were supplied, and only the answer was written again.".into());
        if !summary.ranking.is_empty() {
            notes.push("With frozen tools, the ranking's cost and latency leave out the calls that would choose them.".into());
        }
    }
    for stand_in in &study.stand_ins {
        notes.push(format!(
            "{} stands in for {} in the control.",
            stand_in.served_by, stand_in.logged
        ));
    }
    for arm in &summary.arms {
        if arm.ablation && !arm.combination {
            notes.push(format!(
                "{} is an ablation: it takes evidence away on purpose.",
                arm.name
            ));
        }
        if arm.unchanged > 0 {
            let events = counted(arm.unchanged, "event");
            notes.push(format!(
                "{} leaves out {events} that it cannot change.",
                arm.name
            ));
        }
    }
    notes.extend(
        summary
            .judges
            .iter()
            .filter_map(|judge| length_bias(summary, judge)),
    );
    notes.extend(panel::notes(tally, summary));
    notes.extend(null_scorers(tally));
    notes.extend(dropped_spans(tally));
    notes.extend(changed_thresholds(&study.thresholds));
    notes
}

fn length_bias(summary: &Summary, judge: &str) -> Option<String> {
    let arms = summary.variants().filter(|arm| {
        arm.metrics
            .get(judge)
            .is_some_and(|metric| metric.favours_longer)
    });
    let arms: Vec<&str> = arms.map(|arm| arm.name.as_str()).collect();
    (!arms.is_empty()).then(|| {
        format!(
            "Warning: {judge} favours the longer answer in {}, even where that answer recalls no more \
             facts. That may be length bias; compare its length-adjusted score and recall.",
            list(&arms)
        )
    })
}

fn null_scorers(tally: &Tally) -> impl Iterator<Item = String> {
    let is_null = |name: &&String| {
        let mut series = tally.arms.iter().filter_map(|arm| arm.scores.get(*name));
        tally.study.instrument(name).source == Source::Scorer
            && series.all(|series| series.scored == 0 && series.unscored.is_empty())
    };
    let names = tally
        .control()
        .into_iter()
        .flat_map(|arm| arm.scores.keys());
    (names.filter(is_null))
        .map(|name| format!("The scorer {name} gave null for every trial, so it measured nothing."))
}

fn dropped_spans(tally: &Tally) -> Option<String> {
    let totals = &tally.control()?.totals;
    let kinds = [
        (
            totals.dropped_echoes,
            "fact",
            "that the question already gives",
        ),
        (
            totals.dropped_invented,
            "extracted span",
            "not found in the reference",
        ),
    ];
    let dropped = kinds.into_iter().filter(|kind| kind.0 > 0);
    let dropped: Vec<String> = dropped
        .map(|(count, noun, why)| format!("{} {why}", counted(count, noun)))
        .collect();
    (!dropped.is_empty()).then(|| format!("Recall leaves out {}.", list(&dropped)))
}

fn changed_thresholds(thresholds: &Thresholds) -> Option<String> {
    // The thresholds are compared as JSON, so that a new one cannot be forgotten here.
    let defaults = serde_json::to_value(Thresholds::default()).ok()?;
    let chosen = serde_json::to_value(thresholds).ok()?;
    let changed = chosen
        .as_object()?
        .iter()
        .filter(|(key, value)| defaults[key] != **value);
    let changed: Vec<String> = changed
        .map(|(key, value)| format!("{key} = {value} (default {})", defaults[key]))
        .collect();
    (!changed.is_empty()).then(|| format!("Changed check thresholds: {}.", list(&changed)))
}
