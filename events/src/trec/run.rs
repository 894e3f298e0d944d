//! A run: `query Q0 document rank score tag`, in any order.

use std::collections::{BTreeMap, HashMap};
use std::path::Path;

use super::lines::{Fault, each_line};
use crate::LogError;

/// One query's results. The ids are concatenated in one string, because a run may have millions.
#[derive(Default)]
pub(super) struct Results {
    ids: String,
    entries: Vec<Entry>,
}

struct Entry {
    id_end: usize,
    score: f64,
    line: u64,
}

/// Reads each query's results.
pub(super) fn read(path: &Path) -> Result<BTreeMap<String, Results>, LogError> {
    let mut run: HashMap<String, Results> = HashMap::new();
    each_line(path, |line, text| {
        let (query, document, score) = columns(text)?;
        match run.get_mut(query) {
            Some(results) => results.add(document, score, line),
            None => (run.entry(query.to_owned()).or_default()).add(document, score, line),
        }
        Ok(())
    })?;
    match run.is_empty() {
        true => Err(Fault::Empty("result").at(path, None)),
        false => Ok(run.into_iter().collect()),
    }
}

fn columns(text: &str) -> Result<(&str, &str, f64), Fault> {
    let mut columns = text.split_ascii_whitespace();
    let six = [(); 6].map(|()| columns.next());
    let [Some(query), _, Some(id), Some(rank), Some(score), Some(_)] = six else {
        return Err(Fault::RunColumns(six.iter().flatten().count()));
    };
    // Text after the tag is ignored, unless it is a second result after a missing line end.
    if columns.any(|column| column == "Q0") {
        return Err(Fault::Joined);
    }
    // The rank is not used, but a word there means that the columns are misaligned.
    rank.parse::<f64>().map_err(|_| Fault::Rank)?;
    let score = score.parse::<f64>().ok().filter(|score| !score.is_nan());
    // Adding zero makes -0 tie with 0.
    Ok((query, id, score.ok_or(Fault::Score)? + 0.0))
}

impl Results {
    fn add(&mut self, id: &str, score: f64, line: u64) {
        self.ids.push_str(id);
        self.entries.push(Entry {
            id_end: self.ids.len(),
            score,
            line,
        });
    }

    /// The ids in trec_eval's order: by score and then by id, both descending.
    pub fn ranked(&self, path: &Path) -> Result<Vec<&str>, LogError> {
        let mut lines = HashMap::with_capacity(self.entries.len());
        let mut scored = Vec::with_capacity(self.entries.len());
        let mut start = 0;
        for entry in &self.entries {
            let id = &self.ids[start..entry.id_end];
            start = entry.id_end;
            if let Some(first) = lines.insert(id, entry.line) {
                return Err(Fault::Doubled(first).at(path, Some(entry.line)));
            }
            scored.push((entry.score, id));
        }
        scored.sort_by(|a, b| b.0.total_cmp(&a.0).then_with(|| b.1.cmp(a.1)));
        Ok(scored.into_iter().map(|(_, id)| id).collect())
    }
}
