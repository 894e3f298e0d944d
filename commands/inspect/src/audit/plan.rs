//! Checks `plan.json` against the plan that the folder's settings and events give.

use std::fs;

use reenact_plan::{EVENTS, Error, INPUTS, Plan, PlanRecord};
use reenact_records::METHOD;
use reenact_runfolder::{JOURNAL, PLAN, TRIALS, read_inputs, read_plan};
use serde_json::{Value, json};

use super::faults::{Fault, Strings};
use super::folder::AuditedFolder;

pub fn read(folder: &AuditedFolder) -> Result<Option<PlanRecord>, Error> {
    folder.open(PLAN)?;
    let record = read_plan(folder.path).ok().flatten();
    if record.is_none() {
        folder.fault(Fault::of(PLAN), "the file cannot be read as a plan");
    }
    Ok(record)
}

/// Plans the run again and compares the two plans. It gives `None` if the run cannot be planned.
pub fn reopen(folder: &AuditedFolder, stored: &PlanRecord) -> Option<Plan> {
    let is_empty = |name| !fs::metadata(folder.path.join(name)).is_ok_and(|file| file.len() > 0);
    if folder.is_truncated() && [EVENTS, TRIALS, JOURNAL].into_iter().all(is_empty) {
        // It was killed before it began.
        return None;
    }
    let plan = read_inputs(folder.path)
        .map_err(folder.cannot_read(INPUTS))
        .and_then(|inputs| Plan::reopen(folder.path, inputs, stored));
    let plan = plan
        .map_err(|error| {
            let problem =
                format!("the run cannot be planned again, so no trial is checked: {error}");
            folder.fault(Fault::of(PLAN), problem);
        })
        .ok()?;
    // The file is read as plain JSON, since a `PlanRecord` would hide a field that was added or
    // left out.
    let written = fs::read(folder.path.join(PLAN)).unwrap_or_default();
    let written: Value = serde_json::from_slice(&written).unwrap_or_default();
    let mut both = [written, json!(plan.record_like(stored))];
    (both.iter_mut()).for_each(|record| drop_what_may_differ(record, stored.study.method));
    folder.faults.compare(
        &Fault::of(PLAN),
        "it does not follow from the settings and the events",
        both.each_ref(),
        Strings::Withheld,
    );
    let mut members = plan.members.iter().zip(1..);
    if let Some((_, line)) = members.find(|(member, line)| member.place.line != *line) {
        folder.fault(
            Fault::at(EVENTS, line),
            "this event is out of the order that the seed gives",
        );
    }
    Some(plan)
}

/// Drops the notes, which may be reworded. If another method made the plan, it also drops the
/// judges' prompts, the pilot and the scoring by field, which depend on the method.
fn drop_what_may_differ(record: &mut Value, method: u32) {
    let judges = record["study"]["judges"].as_array().map_or(0, Vec::len);
    let of_judges = (0..judges).map(|at| (format!("/study/judges/{at}"), "hash"));
    let of_method = [("/study".to_owned(), "method"), (String::new(), "pilot")]
        .into_iter()
        .chain([("/study".to_owned(), "fields")])
        .chain(of_judges);
    let of_method = of_method.filter(|_| method != METHOD);
    for (place, key) in of_method.chain([("/study".to_owned(), "notes")]) {
        if let Some(Value::Object(object)) = record.pointer_mut(&place) {
            object.remove(key);
        }
    }
}
