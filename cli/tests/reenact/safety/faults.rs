//! Seeded runs that are killed, billed for errors and given a log that grows, against the provider's own bill.

use std::{thread, time::Duration};

use fastrand::Rng;

use super::*;

const RUNS: usize = 200;
const BUDGET_USD: f64 = 0.4;
const USD_A_TOKEN: f64 = 2e-6;

/// It bills a reply up to its cap, or for far more if it has none, and often hides the bill.
fn unreliable(seed: u64, bill: Bill) -> Mock {
    let outage = Rng::with_seed(seed).usize(..60);
    Mock::new(move |call| {
        let mut dice = Rng::with_seed(seed << 32 | call.number as u64);
        if (outage..outage + 40).contains(&call.number) && seed.is_multiple_of(3) {
            return Response::error(503, "overloaded", "Come back later.");
        }
        let most = cap(call).unwrap_or(60_000);
        let (input, output) = (call.body.len() as u64 / 4, dice.u64(most / 2..most));
        bill.add((input + output) as f64 * USD_A_TOKEN);
        match dice.u8(..10) {
            0 | 1 => Response::error(
                [500, 502, 504, 524][dice.usize(..4)],
                "gateway",
                "Timed out.",
            ),
            2 => billing(knows(call), 0, 0),
            3 => billing(knows(call), input, output).ending_early(),
            _ => billing(knows(call), input, output),
        }
    })
}

#[test]
fn no_budget_is_passed_in_200_runs() {
    let (mut runs, mut most_usd) = (0, 0.0_f64);
    for seed in 0.. {
        let (mut dice, bill) = (Rng::with_seed(seed), Bill::default());
        let mock = unreliable(seed, bill.clone());
        let price = "price = { input = 2, output = 2 }";
        let settings = format!(
            "{SWAP}\nbudget_usd = {BUDGET_USD}\nproviders.mock.api = '{}'\nmodels.old.{price}\nmodels.new.{price}",
            ["openai-chat", "anthropic", "openai-responses"][dice.usize(..3)]
        );
        let (mut events, mut first) = (40, 0);
        let project = Project::new(&mock, &lookups(events), &settings);
        let command = [
            "run test.toml --keep-going",
            "run test.toml --keep-going --fresh",
        ][dice.usize(..2)];
        for _ in 0..5 {
            let running = project.start(command);
            if dice.bool() {
                thread::sleep(Duration::from_millis(dice.u64(..200)));
                drop(running);
            } else {
                running.finish().exits(3);
            }
            runs += 1;
            // The log grows, and now and then its oldest lines are dropped.
            (events, first) = (
                events + dice.usize(..3),
                first + usize::from(dice.u8(..4) == 0),
            );
            project.write_lines("events.jsonl", &lookups(events)[first..]);
        }
        assert!(
            bill.usd() <= BUDGET_USD,
            "seed {seed} was billed ${}",
            bill.usd()
        );
        most_usd = most_usd.max(bill.usd());
        if runs >= RUNS {
            break;
        }
    }
    assert!(
        most_usd > BUDGET_USD * 0.75,
        "no run came near its budget: ${most_usd}"
    );
}
