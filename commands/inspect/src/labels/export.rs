//! Writes a blind sheet of pairs for people to mark.

use std::collections::{HashMap, HashSet};
use std::io::{self, Write};
use std::path::Path;

use reenact_plan::{Error, suggest};
use reenact_report::spreadsheet_text;
use reenact_runfolder::{
    Kind, Output, RunTexts, StoredEvent, StoredRun, read_summary, stored_marks,
};
use reenact_variants::logged_evidence;
use regex::Regex;

use super::pair::{Pair, pairs};

/// The two columns that are read back from a marked sheet.
pub const PAIR: &str = "pair";
pub const BETTER: &str = "better";
/// Spreadsheets hold 32,767 UTF-16 units in a cell.
const CELL_UNITS: usize = 32_000;

/// Writes up to `per_arm` pairs that have no mark yet for each of `arms`, by default every
/// variant but the combinations of an attribution, to the new file `sheet`. Gives how many it wrote.
pub fn export(
    folder: &Path,
    sheet: &Path,
    per_arm: usize,
    arms: &[String],
) -> Result<usize, Error> {
    let run = StoredRun::open(folder)?;
    let sheet = Output::new(sheet, Kind::SHEET, [folder])?;
    let names = run.plan.study.arms.iter().map(|arm| arm.name.as_str());
    let variants = || names.clone().filter(|&name| name != run.control());
    if let Some(unknown) = arms
        .iter()
        .find(|name| !variants().any(|variant| variant == *name))
    {
        return Err(Error::bad_input(format!(
            "the run has no variant `{unknown}`; {}",
            suggest(unknown, variants())
        )));
    }
    let summary = read_summary(folder)?;
    let mut arms = arms.to_vec();
    if arms.is_empty() {
        let singles = summary.arms.iter().filter(|arm| !arm.combination);
        arms.extend(singles.map(|arm| arm.name.clone()));
    }
    let marked: HashSet<String> = stored_marks(folder)?.into_keys().collect();
    let (mut chosen, mut taken) = (pairs(&run)?, HashMap::new());
    chosen.retain(|pair| {
        let count = taken.entry(pair.arm.clone()).or_insert(0);
        let is_wanted =
            arms.contains(&pair.arm) && !marked.contains(&pair.id()) && *count < per_arm;
        *count += usize::from(is_wanted);
        is_wanted
    });
    if chosen.is_empty() {
        return Err(Error::bad_input(format!(
            "{} has no unmarked pair of a variant's answer and the control's",
            folder.display()
        )));
    }
    let rows = rows(&run, &chosen)?;
    let mut draft = sheet.draft()?;
    write(&mut draft, &rows).map_err(|error| sheet.failure(&error))?;
    draft.finish()?;
    Ok(rows.len())
}

fn rows(run: &StoredRun, chosen: &[Pair]) -> Result<Vec<[String; 6]>, Error> {
    let pattern = run.evidence_pattern();
    let texts = run.texts()?;
    let mut by_event: HashMap<&str, Vec<usize>> = HashMap::new();
    for (at, pair) in chosen.iter().enumerate() {
        by_event.entry(&pair.event).or_default().push(at);
    }
    let mut rows = vec![Default::default(); chosen.len()];
    run.each_event(|stored| {
        for &at in by_event.get(stored.event.id.as_str()).into_iter().flatten() {
            rows[at] = row(&chosen[at], &stored, &texts, pattern.as_ref())?;
        }
        Ok(())
    })?;
    Ok(rows)
}

fn row(
    pair: &Pair,
    stored: &StoredEvent,
    texts: &RunTexts,
    pattern: Option<&Regex>,
) -> Result<[String; 6], Error> {
    let answer = |arm: &str| {
        let mut rows = stored.rows.iter();
        let row = rows.find(|row| row.arm == arm && row.repeat == pair.repeat);
        let answer = row.map(|row| texts.answer(stored, row)).transpose()?;
        Ok::<_, Error>(cell(&answer.flatten().unwrap_or_default()))
    };
    let control = stored.rows.first().map_or("", |row| &row.arm);
    let (a, b) = if pair.variant_is_a() {
        (pair.arm.as_str(), control)
    } else {
        (control, pair.arm.as_str())
    };
    // The turn's own results come last in a log. They are put first, so that cutting a long cell
    // keeps them.
    let passages = logged_evidence(&stored.event, pattern).into_iter().rev();
    let evidence: Vec<_> = passages
        .map(|passage| format!("[{}]\n{}", passage.source, passage.text))
        .collect();
    let pooled = texts.pooled_evidence(stored);
    Ok([
        pair.id(),
        String::new(),
        cell(&texts.question(stored)),
        answer(a)?,
        answer(b)?,
        cell(&pooled.unwrap_or_else(|| evidence.join("\n\n"))),
    ])
}

fn cell(text: &str) -> String {
    let mut units = 0;
    let cut = text.char_indices().find(|(_, c)| {
        units += c.len_utf16();
        units > CELL_UNITS
    });
    spreadsheet_text(&cut.map_or_else(
        || text.to_owned(),
        |(at, _)| format!("{} [cut to fit a cell]", &text[..at]),
    ))
}

fn write(file: &mut impl Write, rows: &[[String; 6]]) -> io::Result<()> {
    // Without a byte-order mark, Excel reads UTF-8 as a legacy code page.
    file.write_all("\u{feff}".as_bytes())?;
    let mut writer = csv::Writer::from_writer(file);
    writer.write_record([PAIR, BETTER, "question", "answer_a", "answer_b", "evidence"])?;
    rows.iter().try_for_each(|row| writer.write_record(row))?;
    writer.flush()
}
