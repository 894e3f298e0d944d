//! A diff as a document: the finding, what was different, the scores, then the events.

use std::collections::HashSet;

use reenact_analysis::Finding;
use reenact_document::{
    Document, Table, counted, effect, gather, grouped, known, list, p_value, shell_word, signed,
};

use super::paired::ALL_REUSED;
use super::result::{Diff, EventChange, Events, NoiseSource, ScoreChange};

const MOVERS: usize = 10;
const WORST_OF_AN_ARM: usize = 3;
const IDS_NAMED: usize = 3;

pub fn headline(scores: &[ScoreChange], events: &Events) -> String {
    if events.shared == 0 {
        return "The runs share no event, so no score can be compared.".to_owned();
    }
    if scores.is_empty() {
        return "No arm is scored in both runs, so no score can be compared.".to_owned();
    }
    let with = |finding| {
        scores
            .iter()
            .filter(move |score| score.finding == Some(finding))
    };
    let mut sentences = Vec::new();
    for finding in [Finding::Worse, Finding::Better] {
        let moved = with(finding).map(|score| {
            let size = known(score.change, signed);
            (
                &score.arm,
                format!("{} ({size}{})", score.instrument, margin_note(score)),
            )
        });
        sentences.extend(gather(moved).iter().map(|(arm, instruments)| {
            format!(
                "In the second run, {arm} is {finding} on {}.",
                list(instruments)
            )
        }));
    }

    let reused = scores
        .iter()
        .filter(|score| score.reason.as_deref() == Some(ALL_REUSED));
    let counts = [
        (with(Finding::Equivalent).count(), "equivalent"),
        (with(Finding::Inconclusive).count(), "inconclusive"),
        (with(Finding::Withheld).count(), "withheld"),
        (reused.count(), "from the same answers, so untested"),
    ];
    let counts = counts.iter().filter(|(count, _)| *count > 0);
    let counts: Vec<_> = counts
        .map(|(count, how)| format!("{count} {how}"))
        .collect();
    let lead = match sentences.is_empty() {
        true => "No change in a score is shown. Comparisons",
        false => "Other comparisons",
    };
    if !counts.is_empty() {
        sentences.push(format!("{lead}: {}.", counts.join("; ")));
    } else if sentences.is_empty() {
        sentences.push("No instrument of both runs gives a finding.".to_owned());
    }
    sentences.join(" ")
}

fn margin_note(score: &ScoreChange) -> &'static str {
    if score.within_margin {
        ", within the margin"
    } else {
        ""
    }
}

/// Lays a diff out for any renderer.
pub fn document(diff: &Diff) -> Document {
    let [before, after] = &diff.runs;
    let mut document = Document::new(format!("{} → {}", before.folder, after.folder));
    document.paragraph(&diff.headline);
    for run in diff.runs.iter().filter(|run| !run.complete) {
        let folder = &run.folder;
        document.paragraph(format!("{folder} is not finished, so this is provisional."));
    }
    if before.simulated || after.simulated {
        document.paragraph("These results are simulated, and say nothing about any real model.");
    }
    changes(&mut document, diff);
    scores(&mut document, &diff.scores);
    let can_repeat = !before.comparison && !after.comparison;
    let mover = movers(&mut document, &diff.scores, can_repeat);
    if let Some((score, event)) = mover.or(worst(&mut document, &diff.scores)) {
        document.paragraph("To see what an event was sent and what it answered:");
        let (event, arm) = (shell_word(&event.event), shell_word(&score.arm));
        let show = |folder| format!("reenact show {} {event} --arm {arm}", shell_word(folder));
        document.list(vec![show(&before.folder), show(&after.folder)]);
    }
    document
}

fn changes(document: &mut Document, diff: &Diff) {
    document.heading("What changed");
    let table = Table::new().text(&["What", "Arms", "How"]);
    let mut table = table.figures(&["Events"]).text(&["Such as"]);
    let alike = (diff.changes.iter()).map(|change| {
        (
            (&change.what, &change.detail, change.events, &change.example),
            &change.arm,
        )
    });
    for ((what, detail, events, example), arms) in gather(alike) {
        let arms: Vec<&str> = arms.into_iter().flatten().map(String::as_str).collect();
        table.row([
            what.clone(),
            arms.join(", "),
            detail.clone(),
            events.map(grouped).unwrap_or_default(),
            example.clone().unwrap_or_default(),
        ]);
    }
    let events = &diff.events;
    let unpaired = [
        (&events.only_before, "only in the first run"),
        (&events.only_after, "only in the second run"),
        (
            &events.other_content,
            "same id, but another question or right answer; left out",
        ),
    ];
    for (ids, how) in unpaired.iter().filter(|(ids, _)| !ids.is_empty()) {
        let (count, named) = (grouped(ids.len() as u64), &ids[..ids.len().min(IDS_NAMED)]);
        table.row(["events", "", *how, &count, &named.join(", ")]);
    }
    let shared = format!("The runs share {}.", counted(events.shared, "event"));
    document.paragraph(match table.rows.is_empty() {
        true => format!("{shared} Nothing differs in their designs, requests or served models."),
        false => shared,
    });
    document.table(table);
}

fn scores(document: &mut Document, scores: &[ScoreChange]) {
    if scores.is_empty() {
        return;
    }
    let table = Table::new().text(&["Arm", "Instrument"]);
    let figures = [
        "n",
        "Reused",
        "First",
        "Second",
        "Change [95% interval]",
        "p",
    ];
    let mut table = table.figures(&figures).text(&["Finding"]);
    for score in scores {
        let finding = score.finding.map(|finding| finding.to_string());
        let count = |count| known(score.after, |_| grouped(count));
        table.row([
            score.arm.clone(),
            score.instrument.clone(),
            count(score.n),
            count(score.reused),
            two_decimals(score.before),
            two_decimals(score.after),
            effect(score.change, score.low, score.high),
            p_value(score.p),
            finding.unwrap_or_default() + margin_note(score),
        ]);
    }
    document.heading("Scores");
    document.table(table);
    document.paragraph(
        "Each change is the second run less the first, paired by event and averaged within the n \
         conversations; p is Holm-adjusted across arms. Reused counts the events on which both runs \
         hold the same answer.",
    );
    let reasons = scores
        .iter()
        .filter_map(|score| Some((score.reason.as_deref()?, score)));
    let reasons = gather(reasons)
        .into_iter()
        .map(|(reason, scores)| format!("{}: {}.", named(&scores), reason.trim_end_matches('.')));
    document.list(reasons.collect());
}

/// Names some scores, as in `control and swap (judge, recall)`.
fn named(scores: &[&ScoreChange]) -> String {
    let by_arm = gather(
        scores
            .iter()
            .map(|score| (&score.arm, score.instrument.as_str())),
    );
    let alike = gather(by_arm.into_iter().map(|(arm, names)| (names, arm)));
    let each = (alike.iter()).map(|(names, arms)| format!("{} ({})", list(arms), names.join(", ")));
    each.collect::<Vec<_>>().join("; ")
}

fn two_decimals(score: Option<f64>) -> String {
    known(score, |score| format!("{score:.2}"))
}

type Listed<'a> = (&'a ScoreChange, &'a EventChange);

/// Keeps each event of an arm once, under the instrument that comes first.
fn once_each<'a>(listed: Vec<Listed<'a>>) -> impl Iterator<Item = Listed<'a>> {
    let mut seen = HashSet::new();
    let listed = listed.into_iter();
    listed.filter(move |(score, event)| seen.insert((&score.arm, &event.event)))
}

fn event_table() -> Table {
    let table = Table::new().text(&["Event", "Arm", "Instrument"]);
    table.figures(&["First", "Second", "Change"])
}

fn event_cells((score, event): Listed) -> Vec<String> {
    vec![
        event.event.clone(),
        score.arm.clone(),
        score.instrument.clone(),
        two_decimals(Some(event.before)),
        two_decimals(Some(event.after)),
        signed(event.change()),
    ]
}

fn movers<'a>(
    document: &mut Document,
    scores: &'a [ScoreChange],
    can_repeat: bool,
) -> Option<Listed<'a>> {
    let all = scores
        .iter()
        .flat_map(|score| score.movers.iter().map(move |event| (score, event)));
    let mut all: Vec<Listed> = all.collect();
    all.sort_by(|(_, a), (_, b)| {
        let by_size = b.change().abs().total_cmp(&a.change().abs());
        let [a, b] = [a, b].map(|event| event.beyond_noise == Some(true));
        b.cmp(&a).then(by_size)
    });
    let biggest = *all.first()?;
    let mut table = event_table().text(&["Beyond noise"]);
    for listed in once_each(all).take(MOVERS) {
        let verdict = match listed.1.beyond_noise {
            Some(true) => "yes",
            Some(false) => "not shown",
            None => "unknown",
        };
        table.row(event_cells(listed).into_iter().chain([verdict.to_owned()]));
    }
    document.heading("Biggest movers");
    document.table(table);
    let moved = || scores.iter().filter(|score| !score.movers.is_empty());
    let counts = moved().filter_map(|score| {
        let count = grouped(score.beyond_noise.filter(|count| *count > 0)?);
        Some(format!("{count} in {} on {}", score.arm, score.instrument))
    });
    let counts: Vec<_> = counts.collect();
    if !counts.is_empty() {
        document.paragraph(format!(
            "Events beyond noise: {}. Chance accounts for about a tenth of them at most.",
            list(&counts)
        ));
    }
    let sources = gather(moved().map(|score| (score.noise, score))).into_iter();
    let sources = sources.map(|(source, scores)| {
        let advice = match source {
            Some(NoiseSource::OppositeMoves) if can_repeat => " `repeats = 2` in both runs can.",
            _ => "",
        };
        format!("{}: {}{advice}", named(&scores), noise(source))
    });
    document.list(sources.collect());
    Some(biggest)
}

fn noise(source: Option<NoiseSource>) -> &'static str {
    match source {
        Some(NoiseSource::Repeats) => {
            "noise is estimated from the gaps between an event's repeats."
        }
        Some(NoiseSource::RepeatsOfOneRun) => {
            "noise is estimated from the gaps between an event's repeats, which only one run has."
        }
        Some(NoiseSource::OppositeMoves) => {
            "with no repeats, noise is estimated from the events that moved as far the other way. \
             That cannot single out fewer than ten events."
        }
        None => {
            "too few events were drawn again to estimate noise, so any of these moves may be chance."
        }
    }
}

fn worst<'a>(document: &mut Document, scores: &'a [ScoreChange]) -> Option<Listed<'a>> {
    let mut listed = Vec::new();
    for of_arm in scores.chunk_by(|a, b| a.arm == b.arm) {
        let mut worst = Vec::new();
        for score in of_arm {
            worst.extend(score.worst.iter().map(|event| (score, event)));
        }
        worst.sort_by(|(_, a), (_, b)| {
            (a.after.total_cmp(&b.after)).then(a.change().total_cmp(&b.change()))
        });
        listed.extend(once_each(worst).take(WORST_OF_AN_ARM));
    }
    let first = *listed.first()?;
    let mut table = event_table();
    for event in listed {
        table.row(event_cells(event));
    }
    document.heading("Worst events of the second run");
    document.table(table);
    Some(first)
}
