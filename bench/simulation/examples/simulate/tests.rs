//! The quick rows of the simulation at their full size, and the others at a small one.

use reenact_document::document_markdown;

use crate::runs::canary::{AnyLook, TARGET, quantile, scenarios, simulate};

const CANARIES: u32 = 1000;
const DOCS: &str = include_str!("../../../../docs/canary-methods.md");

#[test]
fn of_a_thousand_harmless_upgrades_at_most_five_percent_are_rolled_back() {
    let any_look = AnyLook::of(scenarios::SHORT, CANARIES);
    let share = any_look.rolled_back.share().unwrap();
    assert!(share > 0.0 && share <= TARGET, "{share}");
    let row = format!("| {} | 400 | {:.1} |", scenarios::SHORT.name, share * 100.0);
    assert!(DOCS.contains(&row), "{row}");
}

#[test]
fn the_docs_give_the_median_traffic_to_roll_back_three_against_sixteen_percent() {
    for traffic in scenarios::plainly_worse() {
        let units = (0..CANARIES).map(|number| traffic.units_to_harm(number).unwrap());
        let units: Vec<_> = units.collect();
        let (share, median) = (traffic.shares[0] * 100.0, quantile(&units, 0.5));
        let row = format!("| {} | {share:.0}% | 100.0 | {median:.0} (", traffic.name);
        assert!(DOCS.contains(&row), "{row}");
    }
}

#[test]
fn every_scenario_meets_its_target_within_the_error_of_a_small_simulation() {
    let results = simulate(4, 0, 2.5);
    let tables = document_markdown(&results.document);
    assert_eq!(results.misses, [""; 0], "{tables}");
}

#[test]
fn the_findings_meet_their_targets_within_the_error_of_a_small_simulation() {
    let results = crate::runs::simulate(&crate::runs::Effort {
        experiments: 60,
        sizes: &[10, 40],
        planned_effect: 0.15,
        tolerance: 2.5,
    });
    let tables = document_markdown(&results.document);
    assert_eq!(results.misses, [""; 0], "{tables}");
}

#[test]
fn stopping_early_meets_its_targets_within_the_error_of_a_small_simulation() {
    let results = crate::runs::stopping::simulate(10, 2.5);
    let tables = document_markdown(&results.document);
    assert_eq!(results.misses, [""; 0], "{tables}");
}
