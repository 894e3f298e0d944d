//! Reads a marked sheet back, and keeps its marks in the run folder.

use std::collections::{BTreeMap, HashMap};
use std::path::Path;

use reenact_analysis::Summary;
use reenact_events::input;
use reenact_events::table::{Sheet, key};
use reenact_plan::Error;
use reenact_runfolder::{Folder, LABELS, MARK_FORMAT, Mark, StoredRun, read_summary, stored_marks};

use super::export::{BETTER, PAIR};
use super::pair::{Pair, pairs};
use crate::rebuild;

/// Adds the marks in `sheet` to the run's, replacing earlier ones on the same pairs. It gives the
/// number of marks read and the new summary.
pub fn read_marks(folder: &Path, sheet: &Path) -> Result<(usize, Summary), Error> {
    let run = StoredRun::open(folder)?;
    let is_complete = read_summary(folder)?.complete;
    let locked = Folder::try_take(folder)?.filter(|_| is_complete);
    let locked = locked.ok_or_else(|| {
        Error::bad_input(format!(
            "the run in {} is not finished; finish it first",
            folder.display()
        ))
    })?;
    let pairs = pairs(&run)?;
    let new = parse(sheet, &pairs)?;
    let (count, mut marks) = (new.len(), stored_marks(folder)?);
    marks.extend(new);
    locked.write_lines(LABELS, marks.values())?;
    let summary = rebuild::summary(folder)?;
    locked.write_summary(&summary)?;
    Ok((count, summary))
}

fn parse(path: &Path, pairs: &[Pair]) -> Result<BTreeMap<String, Mark>, Error> {
    let name = path.display().to_string();
    let reader = input::open(path)
        .map_err(|error| Error::bad_input(format!("cannot read {name}: {error}")))?;
    let sheet = Sheet::new(reader, &name, &[PAIR, BETTER]).map_err(Error::bad_input)?;
    let column = |names: &[&str]| sheet.require(names).map_err(Error::bad_input);
    let (id_column, mark_column) = (column(&[PAIR])?, column(&[BETTER, "label"])?);
    let by_id: HashMap<String, &Pair> = pairs.iter().map(|pair| (pair.id(), pair)).collect();
    let mut marks = BTreeMap::new();
    for row in sheet {
        let row = row.map_err(Error::bad_input)?;
        let complain = |what: &str| Error::bad_input(format!("{name}:{}: {what}", row.line));
        let (id, written) = (row.get(id_column).to_lowercase(), row.get(mark_column));
        if written.is_empty() {
            continue;
        }
        let pair = by_id.get(&id).ok_or_else(|| complain("this pair is not one of the run's; name the run that the sheet came from, and leave the `pair` column as it was"))?;
        let for_a = score_for_a(written).ok_or_else(|| {
            complain(&format!("`{written:.20}` is not a mark; write a, b or tie"))
        })?;
        let score = if pair.variant_is_a() {
            for_a
        } else {
            1.0 - for_a
        };
        let mark = Mark {
            format: MARK_FORMAT,
            pair: id.clone(),
            event: pair.event.clone(),
            arm: pair.arm.clone(),
            repeat: pair.repeat,
            score,
        };
        if marks
            .insert(id, mark)
            .is_some_and(|earlier| earlier.score != score)
        {
            return Err(complain(
                "an earlier row marks this pair otherwise; keep one",
            ));
        }
    }
    if marks.is_empty() {
        return Err(Error::bad_input(format!(
            "{name} has no marks; write a, b or tie in the `{BETTER}` column"
        )));
    }
    Ok(marks)
}

fn score_for_a(written: &str) -> Option<f64> {
    match key(written).trim_start_matches("answer") {
        "a" => Some(1.0),
        "b" => Some(0.0),
        "tie" | "t" | "same" | "equal" | "draw" => Some(0.5),
        _ => None,
    }
}
