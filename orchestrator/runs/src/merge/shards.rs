//! Checks that some folders are all the shards of one study, finished and unaltered.

use std::path::{Path, PathBuf};

use reenact_analysis::Ending;
use reenact_plan::{Error, PlanRecord, Shard};
use reenact_runfolder::{altered_files, read_plan, read_summary};
use serde_json::{Value, json};

const MOST_NAMED: usize = 20;

/// One shard's folder.
pub struct ShardFolder {
    pub path: PathBuf,
    pub share: Shard,
    pub failed_pilot: bool,
}

/// The study's plan, and its shards in order. There is at least one.
pub fn gather(paths: &[PathBuf]) -> Result<(PlanRecord, Vec<ShardFolder>), Error> {
    let (mut problems, mut found) = (Vec::new(), Vec::new());
    for path in paths {
        let record = read_plan(path)?;
        match record.and_then(|record| Some((record.shard?, record))) {
            Some((shard, record)) => found.push((shard, path, record)),
            None => problems.push(format!(
                "{} is not a shard's folder; name those that `reenact run --shard` wrote",
                path.display()
            )),
        }
    }
    found.sort_by_key(|(shard, ..)| shard.index);
    let Some((first_shard, first_path, first)) = found.first() else {
        return Err(refusal(problems));
    };
    let (expected, mut shards) = (terms(*first_shard, first), Vec::<ShardFolder>::new());
    for (shard, path, record) in &found {
        let name = path.display();
        let mut pairs = terms(*shard, record).into_iter().zip(&expected);
        if let Some(((what, _), _)) = pairs.find(|(own, expected)| own != *expected) {
            problems.push(format!(
                "{name} and {} differ in {what}",
                first_path.display()
            ));
        } else if let Some(duplicate) = shards.last().filter(|last| last.share == *shard) {
            problems.push(format!(
                "shard {shard} is given twice, as {} and {name}",
                duplicate.path.display()
            ));
        } else {
            let ending = read_summary(path).ok().map(|summary| summary.ending);
            problems.extend(flaw(path, *shard, ending.as_ref())?);
            shards.push(ShardFolder {
                path: (*path).clone(),
                share: *shard,
                failed_pilot: ending == Some(Ending::Pilot),
            });
        }
    }
    let count = first_shard.count;
    let is_missing = |&index: &u32| {
        found
            .binary_search_by_key(&index, |(shard, ..)| shard.index)
            .is_err()
    };
    let missing = (0..count).filter(is_missing);
    problems.extend(missing.map(|index| format!("shard {index}/{count} is missing")));
    if problems.is_empty() && shards.iter().any(|shard| !shard.failed_pilot) {
        problems.extend(shards.iter().filter(|shard| shard.failed_pilot).map(|shard| {
            format!(
                "shard {} in {} stopped at a failed pilot, and others went on; see its summary.md, \
                 and run it again with --keep-going to let the whole study's checks decide",
                shard.share,
                shard.path.display()
            )
        }));
    }
    match found.into_iter().next() {
        Some((_, _, mut record)) if problems.is_empty() => {
            record.shard = None;
            Ok((record, shards))
        }
        _ => Err(refusal(problems)),
    }
}

/// What shards must agree on, with the plainest causes first. Budgets and limits may differ.
fn terms(shard: Shard, record: &PlanRecord) -> [(&'static str, Value); 5] {
    let prices: Vec<_> = record.prices().collect();
    [
        ("the number of shards", json!(shard.count)),
        ("the name given to --fresh", json!(record.fresh)),
        (
            "the release of Reenact",
            json!([record.reenact, record.study.method]),
        ),
        (
            "the plan (the experiment or its inputs)",
            json!(record.hash),
        ),
        ("their prices", json!(prices)),
    ]
}

fn flaw(path: &Path, shard: Shard, ending: Option<&Ending>) -> Result<Option<String>, Error> {
    let name = path.display();
    if !matches!(ending, Some(Ending::Shard | Ending::Pilot)) {
        return Ok(Some(format!(
            "shard {shard} in {name} is unfinished; wait for it, or run its command again"
        )));
    }
    let altered = altered_files(path).join(", ");
    Ok((!altered.is_empty()).then(|| {
        format!("shard {shard} in {name} was altered ({altered}); `reenact audit` says how")
    }))
}

fn refusal(mut problems: Vec<String>) -> Error {
    let more = problems.len().saturating_sub(MOST_NAMED);
    problems.truncate(MOST_NAMED);
    problems.extend((more > 0).then(|| format!("and {more} more")));
    if problems.is_empty() {
        problems.push("no folder was named".into());
    }
    Error::bad_input(format!(
        "the shards cannot be merged:\n  {}",
        problems.join("\n  ")
    ))
}
