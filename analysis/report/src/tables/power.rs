//! The output of `reenact power`.

use reenact_analysis::{Design, RatePlan, ReplayPlan};
use reenact_document::{Document, Table, counted, dollars, grouped};

/// A share as it was typed, without the error of multiplying by 100.
fn typed(share: f64) -> String {
    format!("{}%", (share * 1e12).round() / 1e10)
}

pub fn rate_plan_document(plan: &RatePlan) -> Document {
    let [one, other] = plan.rates.map(typed);
    let (events, power) = (counted(plan.n, "event"), plan.power * 100.0);
    let answer = match plan.wanted_power.map(typed) {
        Some(wanted) => {
            format!("The fewest with {wanted} power is {events} an arm ({power:.2}%)")
        }
        None => format!("With {events} an arm, the power is {power:.2}%"),
    };
    let mut document = Document::new(format!("{one} against {other}"));
    document.paragraph(format!(
        "{answer}, by Fisher's exact test at a two-sided {}.",
        plan.alpha
    ));
    if let Some(canary) = plan.canary {
        document.paragraph(format!(
            "At {} events a day, {} of them to the candidate, both arms have that many after {}.",
            canary.per_day,
            typed(canary.share),
            counted(canary.days, "day")
        ));
    }
    document.list(plan.notes.clone());
    document
}

/// The answer, its alternatives, and what it assumes.
pub fn replay_plan_document(plan: &ReplayPlan) -> Document {
    let Design {
        events,
        repeats,
        usd,
    } = plan.design;
    let cost = usd.map_or("an unknown cost".to_owned(), |_| {
        format!("about {}", dollars(usd))
    });
    let mut document = Document::new(format!("Sizing a run like {}", plan.experiment));
    let caveat = match (plan.valid, plan.complete) {
        (false, _) => " That run failed a check, and what it withheld is left out.",
        (true, false) => " That run is incomplete.",
        (true, true) => "",
    };
    let exception = match leaves_some_out(plan) {
        true => " (but for the variants already found worse or better)",
        false => "",
    };
    let (events, repeats) = (counted(events, "event"), counted(repeats.into(), "repeat"));
    let (scope, action) = match plan.is_comparison {
        true => (
            "on each instrument",
            format!("compare both pipelines on {events}"),
        ),
        false => (
            "in each variant and instrument",
            format!("replay {events} with {repeats}"),
        ),
    };
    document.paragraph(format!(
            "To detect an effect of {} with {} power {scope} below{exception}, {action}, for {cost}.{caveat}",
            plan.effect,
            typed(plan.power),
        ));
    document.table(table(plan));
    document.paragraph(
        "Events, and the cost of the whole experiment at that size. The effect is on each \
             instrument's own scale: a judge's is half as long as recall's.",
    );
    document.heading("Notes");
    document.list(plan.notes.clone());
    document
}

fn leaves_some_out(plan: &ReplayPlan) -> bool {
    plan.needs.iter().any(|need| need.left_out)
}

fn table(plan: &ReplayPlan) -> Table {
    let arm = if plan.is_comparison {
        "Pipeline"
    } else {
        "Variant"
    };
    let mut table = Table::new().text(&[arm, "Instrument"]);
    for design in &plan.alternatives {
        let heading = match plan.is_comparison {
            true => "Events".to_owned(),
            false => counted(design.repeats.into(), "repeat"),
        };
        table = table.figures(&[&heading]);
    }
    let cell = |design: &Design| match design.usd {
        Some(_) => format!("{} ({})", grouped(design.events), dollars(design.usd)),
        None => grouped(design.events),
    };
    let needs = plan.needs.iter();
    let rows = needs.map(|need| ([&*need.arm, &*need.instrument], &need.designs));
    let arms = match leaves_some_out(plan) {
        true => "all not yet worse or better",
        false => "all",
    };
    let all = (plan.needs.len() > 1).then_some(([arms, "all"], &plan.alternatives));
    for (names, designs) in rows.chain(all) {
        let names = names.into_iter().map(String::from);
        table.row(names.chain(designs.iter().map(cell)));
    }
    table
}
