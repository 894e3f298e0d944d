//! A finished run's pairs: each variant's answer, as A, against the control's.

use std::collections::HashMap;
use std::path::Path;

use reenact_judges::family;
use reenact_plan::Error;
use reenact_records::{Against, JudgeKind, Judged, Orders, TrialRow};
use reenact_runfolder::{StoredRun, read_summary, stored_marks};
use reenact_trials::evidence_for_judges;
use reenact_wire::Text;

use crate::judged_pairs::{Case, JudgeVerdicts, PairVerdicts, Winner};
use crate::pairs::{Keep, PairText, Pairs};
use crate::result::ErrorSize;

/// People's labels, by event, arm and repeat.
type Labels = HashMap<(String, String, u32), Winner>;

pub fn read(folder: &Path, keep: Keep) -> Result<Pairs, Error> {
    let run = StoredRun::open(folder)?;
    if !read_summary(folder).is_ok_and(|summary| summary.complete) {
        return Err(Error::bad_input(format!(
            "the run in {} is not finished; run it again, with --keep-going if its pilot failed",
            folder.display()
        )));
    }
    let marks = stored_marks(folder)?.into_values();
    let labels: Labels = marks
        .map(|mark| {
            (
                (mark.event, mark.arm, mark.repeat),
                Winner::of_score(mark.score),
            )
        })
        .collect();
    let (study, mut pairs) = (&run.plan.study, Pairs::default());
    pairs.judged.name.clone_from(&study.name);
    pairs.judged.simulated = study.simulated;
    pairs.locale = run.plan.design["locale"].as_str().map(str::to_owned);
    for judge in &study.judges {
        let (name, judged) = (&judge.name, &mut pairs.judged);
        if (judge.kind, judge.against) == (JudgeKind::Pairwise, Against::Control) {
            judged
                .judges
                .push(JudgeVerdicts::new(name, Some(&judge.model)));
        } else {
            let note =
                format!("{name} is left out, as it did not compare variants with the control.");
            judged.notes.push(note);
        }
    }
    match keep {
        Keep::Verdicts => run.each_events_rows(|rows| {
            add_event(&mut pairs, &rows, &labels);
            Ok(())
        })?,
        Keep::Text => add_with_text(&mut pairs, &run, &labels)?,
    }
    Ok(pairs)
}

fn add_with_text(pairs: &mut Pairs, run: &StoredRun, labels: &Labels) -> Result<(), Error> {
    let (texts, pattern, mut live) = (run.texts()?, run.evidence_pattern(), 0);
    run.each_event(|stored| {
        let (event, question) = (&stored.event, texts.question(&stored));
        let logged = || evidence_for_judges(event, pattern.as_ref());
        let evidence = Text::from(texts.pooled_evidence(&stored).unwrap_or_else(logged));
        for (case, [ours, control]) in add_event(pairs, &stored.rows, labels) {
            if ours.tape.live > 0 || control.tape.live > 0 {
                live += 1;
                continue;
            }
            let answer = |row| texts.answer(&stored, row).map(Option::unwrap_or_default);
            pairs.texts.push(PairText {
                case,
                id: event.id.clone(),
                arm: Some(ours.arm.clone()),
                repeat: ours.repeat,
                question: question.clone(),
                evidence: evidence.clone(),
                answers: [answer(ours)?, answer(control)?],
            });
        }
        Ok(())
    })?;
    pairs.judged.notes.extend((live > 0).then(|| {
        format!("Pairs that used live tools ({live}) were not asked again, as the log lacks their evidence.")
    }));
    Ok(())
}

/// Adds an event's pairs and its probe. Gives each pair's index and its two trials.
fn add_event<'a>(
    pairs: &mut Pairs,
    rows: &'a [TrialRow],
    labels: &Labels,
) -> Vec<(usize, [&'a TrialRow; 2])> {
    let (controls, variants): (Vec<_>, Vec<_>) =
        rows.iter().partition(|row| row.arm == rows[0].arm);
    let probed = controls.iter().filter(|row| {
        let mut judged = row.judges.values();
        judged.any(|judged| judged.probe.is_some())
    });
    for row in probed {
        let probe = pairs.add(Case {
            group: conversation(row),
            label: Some(Winner::A),
            planted: Some(ErrorSize::Probe),
            ..Case::default()
        });
        record(pairs, probe, row, |judged| judged.probe.as_ref());
    }
    let add = |row: &'a TrialRow| {
        let control = *controls
            .iter()
            .find(|control| control.repeat == row.repeat)?;
        // A trial that failed has no answer, which is no fault of the judge's.
        let chars = [row.answer_chars?, control.answer_chars?];
        // Two copies of one answer tie without a verdict, so they would flatter any judge.
        if row.judges.values().any(|judged| judged.identical) {
            return None;
        }
        let case = pairs.add(Case {
            group: conversation(row),
            label: (labels.get(&(row.event.clone(), row.arm.clone(), row.repeat))).copied(),
            planted: None,
            lacks_evidence: false,
            chars: Some(chars),
            families: Some([family(&row.model), family(&control.model)]),
        });
        record(pairs, case, row, |judged| Some(&judged.orders));
        Some((case, [row, control]))
    };
    variants.into_iter().filter_map(add).collect()
}

fn conversation(row: &TrialRow) -> String {
    match &row.conversation {
        Some(conversation) => format!("conversation {conversation}"),
        None => format!("event {}", row.event),
    }
}

fn record(pairs: &mut Pairs, case: usize, row: &TrialRow, orders: fn(&Judged) -> Option<&Orders>) {
    for judge in &mut pairs.judged.judges {
        let judged = row.judges.get(&judge.name);
        let on_pair = judged
            .and_then(|judged| Some(PairVerdicts::of_orders(orders(judged)?, judged.cost_usd)));
        judge.by_case.extend(on_pair.map(|on_pair| (case, on_pair)));
    }
}
