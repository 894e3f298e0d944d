//! A split's tables.

use reenact_document::{Document, Table, counted, grouped, known, out_of, section};
use reenact_observe::{rate, shift_table};
use reenact_stats::share;

use crate::decision::result::Hold;
use crate::report::content::{ArmTurns, Report, SplitReport};
use crate::report::phrases::{e_value, hours, moment, points, signed_points};

pub fn tables(document: &mut Document, report: &Report, split: &SplitReport) {
    let (old, new) = (split.turns.incumbent, split.turns.candidate);
    let harm = split.evidence.harm;
    if old.total + new.total + harm.against_candidate + harm.against_incumbent == 0 {
        return;
    }
    let candidate = report.candidate.as_deref().unwrap_or_default();
    let names = [&*report.incumbent, candidate];
    flags(document, names, split);
    document.list(tests(split));
    section(
        document,
        "What moved",
        shift_table(["mean per answer", names[0], names[1]], &split.variables),
        "To have moved, a mean must change by a tenth, with an adjusted p under 0.05. That takes answers as \
         independent and holds for one look, so it suggests causes and decides nothing.",
    );
    failures(document, names, [old, new]);
}

fn flags(document: &mut Document, names: [&str; 2], split: &SplitReport) {
    let (evidence, units) = (&split.evidence, format!("{}s", split.by));
    let mut table = Table::new()
        .text(&["arm", "model", "counting"])
        .figures(&["flagged", "rate", "waiting"]);
    let by_unit = [evidence.incumbent, evidence.candidate];
    let by_answer = [split.turns.incumbent.answers, split.turns.candidate.answers];
    for (noun, arms) in [(&*units, by_unit), ("answers", by_answer)] {
        let labels = ["incumbent", "candidate"].into_iter().zip(names);
        for ((name, model), arm) in labels.zip(arms) {
            let flagged = out_of(arm.flagged, arm.counted);
            let rate = known(share(arm.flagged, arm.counted), rate);
            table.row([name, model, noun, &flagged, &rate, &grouped(arm.waiting)]);
        }
    }
    let mut caption = format!(
        "The verdict rests on {units}: one is flagged if it flagged any answer of its first day."
    );
    if split.wait_hours > 0.0 {
        caption += &format!(" Each waits {} before it counts.", hours(split.wait_hours));
    }
    if evidence.silent_units > 0 {
        caption += &format!(
            " Left out: {} that began in a stretch with no flag, though flags were plainly due.",
            counted(evidence.silent_units, split.by)
        );
    }
    if let Some(longer) = evidence.longer_wait_hours {
        caption += &format!(
            " Flags come later than `wait_hours`, so {units} were given {}.",
            hours(longer)
        );
    }
    section(document, "Flags", table, &caption);
}

fn tests(split: &SplitReport) -> Vec<String> {
    let (evidence, unit) = (&split.evidence, split.by);
    let harm = &evidence.harm;
    let outcome = match harm.shown_at {
        Some(time) => format!("shown on {}", moment(time)),
        None if harm.e_value >= harm.threshold => {
            "not shown, since it does not hold with the flags in the order of their turns"
                .to_owned()
        }
        None => "not shown".to_owned(),
    };
    let mut items = vec![match harm.against_candidate + harm.against_incumbent {
        0 => format!("Harm: {outcome}. No flag counts yet."),
        all => format!(
            "Harm: {outcome}. Of {} with a flag that counts, the candidate had {}. The E-value is {}.",
            counted(all, unit),
            grouped(harm.against_candidate),
            e_value(harm)
        ),
    }];
    if split.flags_waiting > 0 {
        items.push(format!(
            "Flags received, and waiting until their turns are old enough: {}.",
            grouped(split.flags_waiting)
        ));
    }
    items.extend(evidence.difference.map(|rise| {
        format!(
            "Rise in flagged {unit}s: {} points, 95% interval {} to {}. To promote, all of that must be \
             under {}.",
            signed_points(rise.estimate),
            signed_points(rise.low),
            signed_points(rise.high),
            points(evidence.margin)
        )
    }));
    if (evidence.holds.iter()).any(|hold| matches!(hold, Hold::FlagsStillArriving { .. })) {
        items.push(
            "These figures are provisional: flags that are still to come may raise them.".into(),
        );
    }
    items
}

fn failures(document: &mut Document, names: [&str; 2], arms: [ArmTurns; 2]) {
    type Count = fn(&ArmTurns) -> u64;
    let mut table = Table::new().text(&["turns"]).figures(&names);
    let rows: [(&str, Count); 4] = [
        ("ended in an error status", |arm| arm.errors),
        ("broke off, or reached no model", |arm| arm.broken),
        ("went to the incumbent instead", |arm| arm.substituted),
        ("were left by the client", |arm| arm.abandoned),
    ];
    for (name, count) in rows {
        if arms.iter().any(|arm| count(arm) > 0) {
            let cells = arms.map(|arm| out_of(count(&arm), arm.total));
            table.row([name, &cells[0], &cells[1]]);
        }
    }
    document.heading("Failures");
    if table.rows.is_empty() {
        return document.paragraph("No turn failed in either arm.");
    }
    document.table(table);
    if arms[1].substituted > 0 {
        document.paragraph(
            "A turn stays in its arm whoever answers it, so the incumbent's help makes the arms look alike.",
        );
    }
}
