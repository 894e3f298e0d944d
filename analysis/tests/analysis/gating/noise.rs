//! How often gates trip on noise alone, and on a real loss. `docs/reports.md` quotes these runs.

use reenact_records::FIDELITY;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::*;

const MEAN: f64 = 0.7;
/// Each is a share of this many trials: from pass or fail to nearly continuous.
const INSTRUMENTS: [(&str, u32); 3] = [("pass", 1), ("rubric", 4), ("overlap", 10)];
const EVENTS: usize = 120;

/// Two variants, three instruments and two labels of three and four values, with a `worse` gate
/// and a floor on each instrument at its true mean: 54 tests. The first variant loses `loss` in one
/// of the three languages.
fn simulate(seed: u64, loss: f64) -> Summary {
    let floors = INSTRUMENTS.map(|(name, _)| floor(name, MEAN));
    let mut study = gated(floors.into_iter().chain([WORSE]), &["lang", "plan"]);
    study.arms.push(design("w", &[]));
    let drawn = std::cell::Cell::new(0_u64);
    let is_hit = |chance: f64| {
        let draw = xxh3_64_with_seed(&drawn.replace(drawn.get() + 1).to_le_bytes(), seed);
        (draw as f64) < chance * u64::MAX as f64
    };
    let blanks = [CONTROL, "v", "w"].map(|arm| {
        with(row(arm, 1.0), |row| {
            row.scores.retain(|name, _| name == FIDELITY);
            row.facts = FactCounts::default();
        })
    });
    run(&study, EVENTS, |event| {
        let mut rows = blanks.to_vec();
        for row in &mut rows {
            let is_harmed = row.arm == "v" && event % 3 == 0;
            let chance = if is_harmed { MEAN - loss } else { MEAN };
            for (name, trials) in INSTRUMENTS {
                let hits = (0..trials).filter(|_| is_hit(chance)).count();
                let share = Score::Value(hits as f64 / f64::from(trials));
                row.scores.insert(name.into(), share);
            }
            let labels = [("lang", event % 3), ("plan", event % 4)];
            row.labels = labels.map(|(name, n)| (name.into(), n.to_string())).into();
        }
        rows
    })
}

#[test]
fn noise_alone_holds_under_one_release_in_twenty() {
    const RUNS: u64 = 200;
    let (mut held, mut unadjusted) = (0, 0);
    for summary in (0..RUNS).map(|seed| simulate(seed, 0.0)) {
        held += u64::from(summary.is_held());
        let mut highs = summary.slices.iter().filter_map(|slice| slice.high);
        unadjusted += u64::from(highs.any(|high| high < 0.0));
    }
    println!("held {held}, unadjusted {unadjusted}, of {RUNS}");
    assert!(held <= RUNS / 20, "{held}");
    // Read one at a time, the slices' intervals would raise many alarms.
    assert!(unadjusted > RUNS / 5, "{unadjusted}");
}

#[test]
fn a_real_loss_in_one_slice_is_found() {
    const RUNS: u64 = 30;
    let is_found = |summary: &Summary| {
        let gate = &summary.gates[3];
        gate.status == GateStatus::Failed && gate.message.contains("does harm with lang = 0")
    };
    let found = (0..RUNS).map(|seed| simulate(seed, 0.3)).filter(is_found);
    let found = found.count() as u64;
    println!("found {found} of {RUNS}");
    assert!(found >= RUNS * 8 / 10, "{found}");
}
