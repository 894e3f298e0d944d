//! One run against another: the paired change, and the events beyond noise.
#![cfg(test)]

use reenact_analysis::Finding;
use reenact_inspect::diff::{
    Change, EventHashes, NoiseSource, RunScores, ScoreChange, compare, design_changes,
};
use reenact_records::{CONTROL, Study, TrialRow};
use serde_json::json;
use xxhash_rust::xxh3::xxh3_64;

use crate::fixtures::*;

#[expect(dead_code, reason = "The tests of the analysis use the rest.")]
#[path = "../../../analysis/tests/analysis/fixtures.rs"]
mod fixtures;

/// A run in which event `n` has these rows. A trial's `answer_chars` stands for its draw.
fn scores(study: &Study, events: usize, rows: impl Fn(usize) -> Vec<TrialRow>) -> RunScores {
    let named = |n| {
        let rows = rows(n).into_iter();
        Vec::from_iter(rows.map(|row| with(row, |row| row.event = format!("e{n}"))))
    };
    let mut scores = RunScores::new("run".into(), run(study, events, named));
    for n in 0..events {
        let draw = |row: &TrialRow| row.answer_chars.unwrap() + u64::from(row.repeat);
        scores.add_event(&named(n), EventHashes::default(), [].into(), draw);
    }
    scores
}

fn redrawn(rows: Vec<TrialRow>) -> Vec<TrialRow> {
    let drawn = |row| with(row, |row| row.answer_chars = Some(2000));
    rows.into_iter().map(drawn).collect()
}

fn change(before: &RunScores, after: &RunScores, instrument: &str) -> ScoreChange {
    let mut scores = compare([before, after], |_| None, Vec::new())
        .scores
        .into_iter();
    scores
        .find(|score| score.arm == "v" && score.instrument == instrument)
        .unwrap()
}

fn repeated(repeats: u32, score: impl Fn(u32) -> f64) -> Vec<TrialRow> {
    let rows = (0..repeats).flat_map(|repeat| {
        let rows = pair(1.0, score(repeat)).into_iter();
        rows.map(move |row| with(row, |row| row.repeat = repeat))
    });
    rows.collect()
}

#[test]
fn the_change_is_the_effect_that_one_run_would_give_for_the_same_scores() {
    let (study, conversation) = (study(&[]), |n: usize| Some(format!("c{}", n / 2)));
    let in_conversation = |n, rows: Vec<TrialRow>| {
        Vec::from_iter(
            rows.into_iter()
                .map(|row| with(row, |row| row.conversation = conversation(n))),
        )
    };
    let later = |n| in_conversation(n, pair(1.0, lost(n, 31)));
    let before = scores(&study, 80, |n| in_conversation(n, pair(1.0, 1.0)));
    let moved = change(
        &before,
        &scores(&study, 80, |n| redrawn(later(n))),
        "recall",
    );
    let summary = run(&study, 80, later);
    let effect = metric(&summary, "recall");
    assert_eq!(
        (moved.n, moved.events, moved.finding),
        (40, 80, Some(Finding::Worse))
    );
    assert_close(moved.change, -31.0 / 80.0);
    assert_close(moved.low, effect.low.unwrap());
    // The control is the other arm of Holm's family.
    assert_close(moved.p, 2.0 * effect.p.unwrap());
    assert_eq!(
        (moved.noise, moved.beyond_noise),
        (Some(NoiseSource::OppositeMoves), Some(31))
    );
}

#[test]
fn reused_answers_never_show_equivalence() {
    let study = study(&[]);
    let before = scores(&study, 60, |_| pair(1.0, 1.0));
    let first = |count| {
        let rows = |n| {
            if n < count {
                redrawn(pair(1.0, 1.0))
            } else {
                pair(1.0, 1.0)
            }
        };
        change(&before, &scores(&study, 60, rows), "recall")
    };
    assert_eq!(first(60).finding, Some(Finding::Equivalent));
    assert_eq!(
        (first(10).finding, first(10).reused),
        (Some(Finding::Inconclusive), 50)
    );
    assert_eq!(
        (first(0).finding, first(0).low, first(0).p),
        (None, None, None)
    );
}

#[test]
fn unscored_trials_count_against_a_finding() {
    let study = study(&[]);
    let before = scores(&study, 60, |_| pair(1.0, 1.0));
    let rows = |n| {
        redrawn(if n < 9 {
            vec![row(CONTROL, 1.0), failed("v")]
        } else {
            pair(1.0, 1.0)
        })
    };
    let moved = change(&before, &scores(&study, 60, rows), "recall");
    assert_eq!((moved.n, moved.finding), (51, Some(Finding::Inconclusive)));
}

#[test]
fn a_pairwise_score_gives_a_finding_only_against_the_same_control() {
    let study = judged_study();
    let variant = |score| judged(row("v", 1.0), orders(score, score), None);
    let before = scores(&study, 40, |_| vec![sound_control(), variant(0.5)]);
    let same = scores(&study, 40, |_| {
        [vec![sound_control()], redrawn(vec![variant(0.0)])].concat()
    });
    assert_eq!(
        change(&before, &same, "judge").finding,
        Some(Finding::Worse)
    );
    // Here it may be the control that got better.
    let other = scores(&study, 40, |_| redrawn(vec![sound_control(), variant(0.0)]));
    let moved = change(&before, &other, "judge");
    assert_eq!(
        (moved.finding, moved.movers.len()),
        (Some(Finding::Inconclusive), 0)
    );
}

#[test]
fn a_failed_check_in_either_run_hides_every_figure() {
    let study = study(&[]);
    let sound = scores(&study, 40, |_| pair(1.0, 1.0));
    let unfaithful = scores(&study, 40, |_| redrawn(pair(0.0, 0.0)));
    for runs in [[&sound, &unfaithful], [&unfaithful, &sound]] {
        for score in compare(runs, |_| None, Vec::new()).scores {
            assert_eq!(
                (score.finding, score.change, score.after),
                (Some(Finding::Withheld), None, None)
            );
            assert!(score.movers.is_empty() && score.worst.is_empty());
        }
    }
}

#[test]
fn one_broken_event_stands_out_only_with_repeats() {
    let study = study(&[]);
    let broken = |events, repeats| {
        let before = scores(&study, events, |_| repeated(repeats, |_| 1.0));
        let after = scores(&study, events, |n| {
            redrawn(repeated(repeats, |_| lost(n, 1)))
        });
        change(&before, &after, "recall").movers[0].beyond_noise
    };
    assert_eq!(
        [broken(40, 2), broken(40, 1), broken(8, 2)],
        [Some(true), Some(false), None]
    );
}

#[test]
fn chance_alone_seldom_puts_an_event_beyond_noise() {
    let study = study(&[]);
    let uniform = |seed: String| xxh3_64(seed.as_bytes()) as f64 / u64::MAX as f64;
    let shapes: [fn(usize, f64) -> f64; 3] = [
        |_, draw| draw,
        |_, draw| f64::from(draw > 0.03),
        |event, draw| if event < 5 { draw } else { 0.9 + draw / 10.0 },
    ];
    for repeats in [[1, 1], [2, 2], [1, 3]] {
        let worlds = (0..60).filter(|&world| {
            let [before, after] = [0, 1].map(|run| {
                scores(&study, 40, |n| {
                    let draw = |repeat| uniform(format!("{world} {run} {n} {repeat}"));
                    let rows = repeated(repeats[run], |repeat| shapes[world % 3](n, draw(repeat)));
                    if run == 0 { rows } else { redrawn(rows) }
                })
            });
            change(&before, &after, "recall").beyond_noise.unwrap() > 0
        });
        let alarms = worlds.count();
        assert!(alarms <= 6, "{alarms} of 60 with {repeats:?}");
    }
}

#[test]
fn designs_are_matched_by_name_and_prose_is_not_printed() {
    let variants = |text| json!([{"name": "a", "system": text}, {"name": "b", "model": "x"}]);
    let before = json!({"seed": 1, "variants": variants("Be brief.")});
    let mut after = json!({"seed": 2, "variants": variants("Be kind."), "gates": []});
    after["variants"].as_array_mut().unwrap().reverse();
    assert_eq!(
        design_changes(&before, &after),
        [
            Change::new("seed", "1 → 2"),
            Change::new("variants.a.system", "changed")
        ]
    );
}
