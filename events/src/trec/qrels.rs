//! Judgments: `query 0 document grade`, or BEIR's three columns under their header.

use std::collections::BTreeMap;
use std::path::Path;

use super::lines::{Fault, each_line};
use crate::{Grades, LogError};

/// The judgments of each query.
pub(super) type Qrels = BTreeMap<String, Grades>;

pub(super) fn read(path: &Path) -> Result<Qrels, LogError> {
    let mut qrels = Qrels::new();
    let mut is_beir = false;
    each_line(path, |_, text| {
        let columns: Vec<&str> = text.split_ascii_whitespace().collect();
        let (query, document, grade) = match columns[..] {
            ["query-id", "corpus-id", "score"] => {
                is_beir = true;
                return Ok(());
            }
            [query, document, grade] if is_beir => (query, document, grade),
            [query, _, document, grade] if !is_beir => (query, document, grade),
            _ => return Err(Fault::QrelsColumns(columns.len())),
        };
        let grade = grade
            .parse::<f64>()
            .ok()
            .filter(|grade| grade.fract() == 0.0);
        let grade = grade.ok_or(Fault::Grade)?;
        let grades = qrels.entry(query.to_owned()).or_default();
        match grades.insert(document.to_owned(), grade) {
            Some(earlier) if earlier != grade => Err(Fault::Regraded),
            _ => Ok(()),
        }
    })?;
    match qrels.is_empty() {
        true => Err(Fault::Empty("judgment").at(path, None)),
        false => Ok(qrels),
    }
}
