//! Golden values are from scipy (`fisher_exact`, `binomtest`, `mannwhitneyu`, `chi2_contingency`)
//! and statsmodels (`StratifiedTable`).
#![cfg(test)]

use reenact_events::telemetry::Record;
use reenact_observe::{BlankFlags, Comparison, Observation, ObserveError, Observer, Question};

fn group(model: &str, flagged: u64, events: u64) -> Vec<Record> {
    let record = |at| Record {
        model: Some(model.into()),
        corrected: Some(at < flagged),
        ..Record::default()
    };
    (0..events).map(record).collect()
}

fn with(mut records: Vec<Record>, change: impl Fn(usize, &mut Record)) -> Vec<Record> {
    records
        .iter_mut()
        .enumerate()
        .for_each(|(at, record)| change(at, record));
    records
}

fn observe(groups: impl IntoIterator<Item = Vec<Record>>) -> Observation {
    let mut observer = Observer::new(Question::default());
    groups
        .into_iter()
        .flatten()
        .for_each(|record| observer.add(record));
    observer.finish(Vec::new()).unwrap()
}

#[track_caller]
fn assert_near(found: Option<f64>, expected: f64) {
    assert!(
        (found.unwrap() - expected).abs() <= expected * 2e-5,
        "{found:?} is not {expected}"
    );
}

#[test]
fn rates_match_the_references() {
    let seen = observe([group("old", 6, 202), group("new", 27, 168)]);
    assert!(
        seen.headline
            .starts_with("Users flagged new more often than old: 16.1% of answers against 3.0%")
    );
    assert_near(seen.groups[0].flags.low, 0.013_682_775);
    assert_near(seen.groups[0].flags.high, 0.063_276_74);
    let Comparison {
        rate_ratio,
        odds_ratio,
        low,
        high,
        p,
        ..
    } = seen.comparison.unwrap();
    for (found, expected) in [
        (rate_ratio, 5.4107),
        (odds_ratio, 6.2553),
        (low, 2.5162),
        (high, 15.551),
        (p, 1.168_97e-5),
    ] {
        assert_near(found, expected);
    }
    for (a, n, b, m, p) in [
        (5, 10, 5, 10, 1.0),
        (3, 10, 7, 10, 0.178_895_408),
        (10, 10, 0, 10, 1.082_508_8e-5),
        (1, 3, 400, 1000, 1.0),
        (3000, 100_000, 3200, 100_000, 0.010_240_763),
    ] {
        assert_near(
            observe([group("old", a, n), group("new", b, m)])
                .comparison
                .unwrap()
                .p,
            p,
        );
    }
}

#[test]
fn an_empty_cell_is_corrected_or_unknown() {
    let one = observe([group("old", 0, 50), group("new", 5, 50)])
        .comparison
        .unwrap();
    assert_eq!((one.rate_ratio, one.zero_corrected), (None, true));
    assert_near(one.odds_ratio, 5.5 * 50.5 / (45.5 * 0.5));
    assert_near(one.p, 0.056_284_494);
    let both = observe([group("old", 0, 50), group("new", 0, 50)])
        .comparison
        .unwrap();
    assert_eq!(
        (both.odds_ratio, both.high, both.p),
        (None, None, Some(1.0))
    );
}

#[test]
fn a_blank_is_a_no_only_where_nothing_says_no() {
    let blank_from = |first, model| {
        with(group(model, 2, 10), |at, record| {
            record.corrected = record.corrected.filter(|_| at < first)
        })
    };
    let explicit = observe([blank_from(4, "old"), blank_from(10, "new")]);
    assert_eq!(
        (
            explicit.groups[0].flags.events,
            explicit.groups[0].flags.rate
        ),
        (10, Some(0.5))
    );
    assert!(
        explicit
            .headline
            .contains("blank for 0% of new and 60% of old")
    );
    let marked = observe([blank_from(2, "old"), blank_from(2, "new")]);
    assert_eq!(
        (marked.blank_flags, marked.groups[0].flags.rate),
        (BlankFlags::No, Some(0.2))
    );
    assert_eq!(observe([blank_from(0, "old")]).groups[0].flags.rate, None);
}

#[test]
fn the_earlier_group_is_the_baseline_and_weeks_start_on_monday() {
    let on = |time: &str, model| {
        with(group(model, 1, 2), |_, record| {
            record.time = time.parse().ok()
        })
    };
    let seen = observe([
        on("2026-07-06T00:00Z", "new"),
        on("2026-07-05T23:59Z", "old"),
    ]);
    assert_eq!(seen.comparison.unwrap().baseline, "old");
    assert!(seen.notes[0].contains("earlier by time"));
    assert_eq!(
        [&seen.groups[0].weeks[0].name, &seen.groups[1].weeks[0].name],
        ["2026-06-29", "2026-07-06"]
    );
}

#[test]
fn moving_takes_both_a_test_and_a_size() {
    let fill = |model, events, calls: fn(usize) -> usize, latency: f64, output: f64| {
        with(group(model, 0, events), |at, record| {
            record.tool_calls = Some(calls(at) as f64);
            record.latency_ms = Some(latency);
            record.output_tokens = Some(if at == 0 { output } else { at as f64 + 1.0 });
        })
    };
    let seen = observe([
        fill("old", 40, |at| at % 7, 100.0, 1.0),
        fill("new", 30, |at| at % 9 + 1, 105.0, 900.0),
    ]);
    let output = seen.groups[0].measures[0];
    assert_eq!((output.mean, output.median), (20.5, 20.5));
    assert_near(Some(output.p95), 38.05);
    let shifts = seen.comparison.unwrap().variables;
    assert_eq!(
        shifts.iter().map(|shift| shift.moved).collect::<Vec<_>>(),
        [false, true, false]
    );
    // Second smallest of three, so Holm doubles it.
    assert_near(shifts[1].p, 2.0 * 0.005_858_221_4);
    assert!(shifts[2].p < Some(1e-9));
}

#[test]
fn a_change_of_mix_is_not_blamed_on_the_model() {
    let topic = |name: &str, records| {
        with(records, |_, record| {
            drop(record.labels.insert("topic".into(), name.into()))
        })
    };
    let seen = observe([
        topic("easy", group("old", 10, 100)),
        topic("hard", group("old", 10, 20)),
        topic("easy", group("new", 2, 20)),
        topic("hard", group("new", 50, 100)),
    ]);
    assert!(
        seen.headline
            .contains("does not hold between events of the same topic")
    );
    let mix = &seen.comparison.unwrap().labels[0];
    for (found, expected) in [
        (mix.p, 5.267_118_7e-25),
        (mix.odds_ratio, 1.0),
        (mix.low, 0.438_958_87),
        (mix.high, 2.278_117_8),
    ] {
        assert_near(found, expected);
    }
}

#[test]
fn blanks_that_decide_the_answer_must_be_explained() {
    // Each group is 200 events: so many yeses, so many noes, and the rest blank.
    let finish = |counts: [(u64, u64); 2], blank_flags| {
        let mut observer = Observer::new(Question {
            blank_flags,
            ..Question::default()
        });
        for (model, (yes, no)) in ["old", "new"].into_iter().zip(counts) {
            let records = with(group(model, yes, 200), |at, record| {
                record.corrected = record.corrected.filter(|_| (at as u64) < yes + no)
            });
            records.into_iter().for_each(|record| observer.add(record));
        }
        observer.finish(Vec::new()).map(|seen| seen.headline)
    };
    let stray = [(5, 0), (40, 1)];
    let error = finish(stray, None).unwrap_err();
    assert_eq!(error, ObserveError::UnclearBlanks("354 of 400".into(), 1));
    assert!(error.to_string().contains("`--blank-flags no`"));
    assert!(
        finish(stray, Some(BlankFlags::No))
            .unwrap()
            .contains("20.0% of answers against 2.5%")
    );
    assert!(
        finish(stray, Some(BlankFlags::Unknown))
            .unwrap()
            .contains("97.6%")
    );
    assert!(finish([(5, 0), (6, 1)], None).is_err());
    assert!(finish([(3, 7), (27, 63)], None).is_err());
    assert!(
        finish([(2, 58), (25, 35)], None)
            .unwrap()
            .contains("41.7% of answers against 3.3%")
    );
}

#[test]
fn flags_that_share_conversations_are_tested_by_conversation() {
    let seen = |flagged, name: fn(usize) -> Option<usize>| {
        observe([("old", 0), ("new", flagged)].map(|(model, flagged)| {
            with(group(model, flagged, 100), |at, record| {
                record.conversation = name(at).map(|name| format!("{model}{name}"))
            })
        }))
    };
    let (one_of_five, apart) = (seen(20, |at| Some(at / 20)), seen(20, Some));
    assert_eq!(one_of_five.comparison, apart.comparison);
    assert_eq!(apart.conversation_p, None);
    assert_near(one_of_five.conversation_p, 1.0);
    assert!(one_of_five.headline.starts_with("The file does not show"));
    assert!(
        one_of_five
            .headline
            .contains("p is 1.000, against <0.001 by event")
    );

    let one_among_singles = seen(20, |at| (at < 20).then_some(0));
    assert!(one_among_singles.conversation_p > Some(0.25));
    // Fisher's p for 10 of 10 conversations against none is smaller than the robust test's.
    let all = seen(100, |at| Some(at / 10));
    assert!(all.conversation_p > Some(1e-4) && all.conversation_p < Some(1e-3));
    let spread = seen(20, |at| Some(at % 20));
    assert!(spread.headline.starts_with("Users flagged new more often"));
}
