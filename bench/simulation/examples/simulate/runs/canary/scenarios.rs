//! The splits that are simulated.

use super::traffic::{Habit, Traffic};

const RAMP: &[f64] = &[0.05, 0.2, 0.5];
const TWICE: Habit = Habit::Repeats([0.25, 0.25]);

const PLAIN: Traffic = Traffic {
    name: "Plain",
    rates: [0.03, 0.03],
    shares: &[0.5],
    habit: Habit::Once,
    delay_hours: 0.1,
    retracted: 0.0,
    unwired: [0, 0],
    abandoned: 0.0,
    early_units: 0,
    head_start_days: 0,
    units_a_day: 1000,
    units: 4000,
    units_a_look: 200,
};

/// Harmless, and small enough to run a thousand times in a test.
pub const SHORT: Traffic = Traffic {
    name: "Short, 20% flag",
    rates: [0.2, 0.2],
    units: 400,
    units_a_look: 100,
    ..PLAIN
};

const WIRED_LATE: Traffic = Traffic {
    unwired: [0, 2500],
    units: 6400,
    ..PLAIN
};

/// The ways in which traffic is awkward, each with these rates.
fn awkward(rates: [f64; 2]) -> Vec<Traffic> {
    let named = |name| Traffic {
        name,
        rates,
        ..PLAIN
    };
    let returning = |name| Traffic {
        habit: Habit::Returns,
        units_a_day: 150,
        units: 3000,
        units_a_look: 300,
        ..named(name)
    };
    vec![
        named("Plain"),
        Traffic {
            shares: &[0.05],
            units: 10_000,
            units_a_look: 500,
            ..named("Small share")
        },
        Traffic {
            habit: TWICE,
            ..named("Repeat flaggers")
        },
        Traffic {
            delay_hours: 24.0,
            units_a_day: 500,
            ..named("Late flags")
        },
        Traffic {
            shares: RAMP,
            ..named("Ramped share")
        },
        Traffic {
            shares: RAMP,
            ..returning("Returning users, ramped")
        },
    ]
}

/// None should be rolled back.
pub fn harmless() -> Vec<Traffic> {
    let mut all = awkward(PLAIN.rates);
    let better = all.last().map(|returning| Traffic {
        name: "The same, with half the flags",
        rates: [0.03, 0.015],
        ..*returning
    });
    all.extend(better);
    all.push(Traffic {
        name: "30% of flags retracted",
        retracted: 0.3,
        ..PLAIN
    });
    all.push(SHORT);
    all.push(Traffic {
        name: "Feedback wired late",
        ..WIRED_LATE
    });
    all
}

/// None should be promoted.
pub fn harmful() -> Vec<Traffic> {
    let mut all = awkward([0.03, 0.05]);
    let heavy = Traffic {
        name: "Late flags, heavy traffic",
        rates: [0.03, 0.05],
        delay_hours: 24.0,
        units_a_day: 20_000,
        units: 10_000,
        units_a_look: 500,
        ..PLAIN
    };
    all.push(heavy);
    all.push(Traffic {
        name: "The same, three days after a test call",
        early_units: 1,
        head_start_days: 3,
        ..heavy
    });
    all.push(Traffic {
        name: "The same, two weeks after 50 test calls",
        early_units: 50,
        head_start_days: 14,
        unwired: [0, 50],
        ..heavy
    });
    all.push(Traffic {
        name: "As many units flag, three times each",
        habit: Habit::Repeats([0.0, 0.5]),
        ..PLAIN
    });
    let worse = |name| Traffic {
        name,
        rates: [0.03, 0.05],
        ..WIRED_LATE
    };
    all.push(worse("Feedback wired late"));
    all.push(Traffic {
        unwired: [400, 2900],
        ..worse("An outage of feedback")
    });
    all.push(Traffic {
        unwired: [1000, 3980],
        ..worse("An outage that has only just ended")
    });
    all.push(Traffic {
        name: "40% of the candidate's users hang up",
        rates: [0.03, 0.05],
        abandoned: 0.4,
        ..PLAIN
    });
    all
}

/// 3% against 16%.
pub fn plainly_worse() -> [Traffic; 3] {
    [&[0.05], &[0.1], &[0.5]].map(|shares| Traffic {
        name: "3% against 16%",
        rates: [0.03, 0.16],
        shares,
        units: 10_000,
        units_a_look: 100,
        ..PLAIN
    })
}

/// 3% against 3%, run until it is settled.
pub fn to_promote() -> [Traffic; 3] {
    [(&[0.05], 1000), (&[0.1], 500), (&[0.5], 200)].map(|(shares, units_a_look)| Traffic {
        name: "3% against 3%",
        shares,
        units: 200 * units_a_look,
        units_a_look,
        ..PLAIN
    })
}
