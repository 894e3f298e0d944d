//! What must hold of any two systems, tried on seeded ones. The error rate needs thousands of
//! runs, and is in the analysis crate's simulation.

use super::*;

/// A system of its own kind for each seed: so often wrong, declining or in another style.
fn system(seed: u64) -> impl Fn(usize) -> String {
    let mut dice = fastrand::Rng::with_seed(seed);
    let [wrong, declined, styled] = [0.7, 0.3, 1.0].map(|most| most * dice.f64().powi(2));
    move |n| match fastrand::Rng::with_seed(seed << 20 | n as u64).f64() {
        roll if roll < wrong => with_wrong_price(n),
        roll if roll < wrong + declined => "I don't know.".into(),
        roll if roll > 1.0 - styled => restyled(n),
        _ => truth(n),
    }
}

#[test]
fn swapping_two_logs_mirrors_the_verdict() {
    let mut seen = std::collections::BTreeSet::new();
    for seed in 0..12 {
        let given = [Given::Expected, Given::SoundJudge, Given::Nothing][seed as usize % 3];
        let Swap {
            project,
            mock: _mock,
        } = Swap::new(1, [truth, truth], given);
        project.write_lines("a.jsonl", &log(40, system(2 * seed), given));
        project.write_lines("b.jsonl", &log(40, system(2 * seed + 1), given));
        let [there, back] = ["a.jsonl b.jsonl", "b.jsonl a.jsonl"].map(|logs| {
            let compare = format!("compare {logs} --config compare.toml --keep-going --json");
            project.reenact(&compare).summary().arm("candidate").clone()
        });
        let mirrored = match there["verdict"].as_str().unwrap() {
            "worse" => "better",
            "better" => "worse",
            other => other,
        };
        assert_eq!(back["verdict"], mirrored, "seed {seed}");
        assert_eq!(
            there["paired"]["broke"], back["paired"]["mended"],
            "seed {seed}"
        );
        seen.insert(mirrored.to_owned());
    }
    assert!(seen.len() >= 3, "the seeds give only {seen:?}");
}

#[test]
fn style_is_not_harm_even_to_a_judge_that_prefers_one() {
    for systems in [[truth, restyled], [restyled, truth]] as [[System; 2]; 2] {
        for (given, verdict) in [
            (Given::Nothing, "same"),
            (Given::Expected, "equivalent"),
            (Given::SoundJudge, "equivalent"),
        ] {
            assert_eq!(
                Swap::new(40, systems, given).verdicts(),
                [verdict; 2],
                "{given:?}"
            );
        }
    }
    let summary = Swap::new(40, [restyled, truth], Given::SoundJudge).run(0);
    assert_eq!(summary.metric("swap", "judge")["finding"], "worse");
}

#[test]
fn with_nothing_to_grade_by_a_terser_model_only_differs() {
    let terse: System = |n| truth(n).lines().next().unwrap().to_owned();
    for systems in [[truth, terse], [terse, truth]] {
        assert_eq!(
            Swap::new(40, systems, Given::Nothing).verdicts(),
            ["differs"; 2]
        );
    }
}
