//! Two TREC runs and their judgments, as two logs with an event for each judged query.

mod lines;
mod qrels;
mod run;

use std::collections::BTreeSet;
use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::Path;

use serde::Serialize;

use crate::{Grades, Log, LogError};
use lines::Fault;
use qrels::Qrels;

/// Two runs, ready to be compared.
#[derive(Debug)]
pub struct Trec {
    /// The baseline and the candidate, with the same ids. Their events have no question or answer.
    pub logs: [Log; 2],
    /// Which queries were left out, or counted as having no results.
    pub notes: Vec<String>,
}

/// Reads the runs one after the other, so that only one is in memory at a time.
pub fn read(baseline: &Path, candidate: &Path, judgments: &Path) -> Result<Trec, LogError> {
    let qrels = qrels::read(judgments)?;
    let mut unjudged = BTreeSet::new();
    let mut convert = |path| match Converted::from_run(path, &qrels, &mut unjudged)? {
        run if run.queries.is_empty() => {
            Err(Fault::NoneJudged(judgments.display().to_string()).at(path, None))
        }
        run => Ok(run),
    };
    let (baseline, candidate) = (convert(baseline)?, convert(candidate)?);
    let asked = &baseline.queries | &candidate.queries;
    let lacking = |run: &Converted| asked.len() - run.queries.len();
    let counts = [
        (
            "Judged queries that the baseline's run lacks, which score 0 there",
            lacking(&baseline),
        ),
        (
            "Judged queries that the candidate's run lacks, which score 0 there",
            lacking(&candidate),
        ),
        (
            "Judged queries that neither run has, which are left out",
            qrels.len() - asked.len(),
        ),
        (
            "Queries with no judgments, which are left out",
            unjudged.len(),
        ),
    ];
    let notes = counts.into_iter().filter(|(_, count)| *count > 0);
    let notes = notes.map(|(what, count)| format!("{what}: {count}."));
    let finish = |run: Converted| {
        let path = run.path;
        (run.finish(&asked, &qrels)).map_err(|error| Fault::NoCopy(error).at(path, None))
    };
    Ok(Trec {
        notes: notes.collect(),
        logs: [finish(baseline)?, finish(candidate)?],
    })
}

/// A run's events, in a private file that goes when it is closed.
struct Converted<'a> {
    path: &'a Path,
    file: BufWriter<File>,
    queries: BTreeSet<String>,
}

impl<'a> Converted<'a> {
    fn from_run(
        path: &'a Path,
        qrels: &Qrels,
        unjudged: &mut BTreeSet<String>,
    ) -> Result<Self, LogError> {
        let no_copy = |error| Fault::NoCopy(error).at(path, None);
        let mut converted = Self {
            path,
            file: BufWriter::new(tempfile::tempfile().map_err(no_copy)?),
            queries: BTreeSet::new(),
        };
        for (query, results) in run::read(path)? {
            let ranked = results.ranked(path)?;
            match qrels.get(&query) {
                Some(grades) => converted.write(&query, &ranked, grades).map_err(no_copy)?,
                None => drop(unjudged.insert(query)),
            }
        }
        Ok(converted)
    }

    fn write(&mut self, id: &str, retrieved: &[&str], relevant: &Grades) -> io::Result<()> {
        #[derive(Serialize)]
        struct Line<'a> {
            id: &'a str,
            retrieved: &'a [&'a str],
            relevant: &'a Grades,
        }
        let line = Line {
            id,
            retrieved,
            relevant,
        };
        self.queries.insert(id.to_owned());
        serde_json::to_writer(&mut self.file, &line)?;
        self.file.write_all(b"\n")
    }

    /// Adds empty results for the queries that only the other run has, so that they score 0.
    fn finish(mut self, asked: &BTreeSet<String>, qrels: &Qrels) -> io::Result<Log> {
        for (query, grades) in qrels {
            if asked.contains(query) && !self.queries.contains(query) {
                self.write(query, &[], grades)?;
            }
        }
        Ok(Log::of_file(self.path, self.file.into_inner()?))
    }
}
