//! Effects corrected by a few marks.

use reenact_analysis::Labelled;

use crate::fixtures::assert_close;

#[test]
fn the_estimate_and_weight_match_ppi_python() {
    let marks = [1.0, 0.0, 0.5, 0.0, 1.0, 0.0, 0.0, 0.5, 1.0, 0.0, 0.0, 0.0].map(Some);
    let scores = [
        0.75, 0.25, 0.5, 0.0, 1.0, 0.5, 0.25, 0.75, 0.5, 0.0, 0.25, 0.125,
    ];
    let marks: Vec<_> = marks.into_iter().chain([None; 40]).collect();
    let scores: Vec<_> = scores
        .into_iter()
        .chain((0..40).map(|i| f64::from(i * 7 % 9) / 8.0))
        .collect();
    let estimate = Labelled::estimate(&marks, &scores).unwrap();
    assert_close(Some(estimate.weight), 0.7645603777827747);
    assert_close(Some(estimate.effect + 0.5), 0.40262161756989734);
    // Its own interval is the unguarded normal one, 0.230 to 0.575.
    assert!(estimate.low.unwrap() + 0.5 < 0.230 && estimate.high.unwrap() + 0.5 > 0.575);
}

#[test]
fn a_judge_that_contradicts_the_marks_gets_no_weight() {
    let marks = [Some(1.0), Some(0.0), Some(0.0), Some(0.0), None, None];
    let estimate = Labelled::estimate(&marks, &[0.0, 1.0, 1.0, 1.0, 1.0, 1.0]).unwrap();
    assert_eq!((estimate.weight, estimate.effect), (0.0, -0.25));
    assert_eq!(Labelled::estimate(&[None], &[1.0]), None);
}

mod public_data {
    use std::collections::BTreeMap;

    use xxhash_rust::xxh3::xxh3_64;

    use super::*;

    /// Whether each answer was accepted, by question and answer.
    fn verdicts(file: &str) -> BTreeMap<(String, String), f64> {
        let path = format!(
            "{}/../../shared/data/nq301/{file}",
            env!("CARGO_MANIFEST_DIR")
        );
        let rows = csv::ReaderBuilder::new()
            .delimiter(b'\t')
            .flexible(true)
            .from_path(path)
            .unwrap()
            .into_records();
        let verdict = |row: csv::StringRecord| {
            let accepted = ["No", "Yes"].iter().position(|word| *word == &row[3])?;
            Some(((row[1].to_owned(), row[2].to_owned()), accepted as f64))
        };
        rows.filter_map(|row| verdict(row.unwrap())).collect()
    }

    #[test]
    #[ignore = "needs the public data in ../shared"]
    fn intervals_cover_what_people_said_of_nq301() {
        const DRAWS: u32 = 2000;
        let by_gpt4 = verdicts("NQ301_gpt-4.tsv");
        let both = verdicts("NQ301_human.tsv")
            .into_iter()
            .filter_map(|(key, mark)| Some((mark, *by_gpt4.get(&key)?)));
        let both: Vec<(f64, f64)> = both.collect();
        assert_eq!(both.len(), 1486);
        let truth = both.iter().map(|pair| pair.0).sum::<f64>() / 1486.0 - 0.5;
        for marked in [20, 50, 100] {
            let (mut covered, mut width, mut width_alone) = (0, 0.0, 0.0);
            for draw in 0..DRAWS {
                let pick = |at: u32| {
                    both[xxh3_64(&[draw, at].map(u32::to_le_bytes).concat()) as usize % both.len()]
                };
                let (marks, scores): (Vec<_>, Vec<_>) = (0..500)
                    .map(|at| ((at < marked).then_some(pick(at).0), pick(at).1))
                    .unzip();
                let ends = |scores: &[f64]| {
                    Labelled::estimate(&marks, scores)
                        .and_then(|estimate| estimate.low.zip(estimate.high))
                        .unwrap()
                };
                let ((low, high), alone) = (ends(&scores), ends(&[0.5; 500]));
                covered += u32::from((low..=high).contains(&truth));
                width += (high - low) / f64::from(DRAWS);
                width_alone += (alone.1 - alone.0) / f64::from(DRAWS);
            }
            let coverage = f64::from(covered) / f64::from(DRAWS);
            println!(
                "{marked} marks: coverage {coverage:.3}, width {width:.3}, marks alone {width_alone:.3}"
            );
            assert!(coverage >= 0.93 && width < width_alone);
        }
    }
}
