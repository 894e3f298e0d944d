//! Seeded single edits, across every file.

use super::{files, finished, label, mend, moved};

const EDITS_PER_FILE: usize = 8;

#[test]
fn any_byte_that_is_changed_added_or_removed_fails_and_its_file_is_named() {
    let project = finished();
    label(&project);
    let (files, mut random) = (files(&project), fastrand::Rng::with_seed(1));
    assert_eq!(files.len(), 12);
    let digest = blake3::hash(&files["manifest.json"]);
    for name in files.keys() {
        for _ in 0..EDITS_PER_FILE {
            let mut altered = files.clone();
            let bytes = altered.get_mut(name).unwrap();
            let at = random.usize(..bytes.len());
            match random.u8(..4) {
                0 => bytes.insert(at, random.u8(..)),
                1 => drop(bytes.remove(at)),
                2 => bytes.truncate(at),
                _ => bytes[at] ^= 1 << random.u8(..8),
            }
            // Only the digest can tell an altered hash from an altered file.
            let flag = match name == "manifest.json" {
                true => format!("--digest {digest}"),
                false => String::new(),
            };
            let output = moved(&altered).reenact(&format!("audit run --json {flag}"));
            assert_eq!(output.code, Some(4), "{name}, byte {at}: {}", output.stderr);
            assert_eq!(output.json()["faults"][0]["file"], **name, "byte {at}");
        }
    }
}

/// Whether this byte of a file is part of a sentence, which an audit does not compare.
fn is_in_a_sentence(name: &str, bytes: &[u8], at: usize) -> bool {
    let before = String::from_utf8_lossy(&bytes[..at]);
    let line = before.rsplit('\n').next().unwrap().trim_start();
    match name {
        "summary.md" => {
            // A table's headings, such as "Cost per 1,000", are wording too.
            let after = String::from_utf8_lossy(&bytes[at..]);
            let is_rule =
                |line: &str| line.starts_with('|') && line.chars().all(|c| "|:- ".contains(c));
            !line.starts_with('|') || after.lines().nth(1).is_some_and(is_rule)
        }
        "summary.json" => {
            let keys = ["headline", "message", "reason"];
            let is_note =
                (before.rsplit_once(r#""notes": ["#)).is_some_and(|parts| !parts.1.contains(']'));
            is_note
                || keys
                    .iter()
                    .any(|key| line.starts_with(&format!(r#""{key}""#)))
        }
        "summary.csv" => {
            let mut columns = before.lines().next().unwrap().split(',');
            let unquoted: String = line.split('"').step_by(2).collect();
            columns.nth(unquoted.matches(',').count()) == Some("reason")
        }
        _ => false,
    }
}

#[test]
fn any_figure_of_a_derived_file_fails_though_the_hashes_are_mended() {
    let (files, mut random) = (files(&finished()), fastrand::Rng::with_seed(2));
    for name in [
        "trials.jsonl",
        "facts.jsonl",
        "summary.json",
        "summary.md",
        "summary.csv",
    ] {
        let bytes = &files[name];
        let is_digit = |at: usize| bytes[at].is_ascii_digit();
        // The last digits of a long fraction can change without changing the number.
        let digits: Vec<_> = (9..bytes.len())
            .filter(|&at| is_digit(at) && !(at - 9..at).all(is_digit))
            .filter(|&at| !is_in_a_sentence(name, bytes, at))
            .collect();
        for _ in 0..EDITS_PER_FILE {
            let (mut altered, at) = (files.clone(), digits[random.usize(..digits.len())]);
            altered.get_mut(name).unwrap()[at] ^= 1;
            let project = moved(&altered);
            mend(&project);
            let output = project.reenact("audit run --json");
            assert_eq!(output.code, Some(4), "{name}, byte {at}");
            assert_eq!(output.json()["faults"][0]["file"], name, "byte {at}");
        }
    }
}
