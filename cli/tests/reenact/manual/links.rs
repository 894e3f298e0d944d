//! The links of the README and the docs.

use std::{
    collections::BTreeSet,
    fs,
    path::{Path, PathBuf},
};

use super::{ROOT, markdown, page};

fn in_repository(name: &str) -> PathBuf {
    Path::new(ROOT).join(name).canonicalize().unwrap()
}

fn docs() -> Vec<PathBuf> {
    let entries = fs::read_dir(in_repository("docs")).unwrap();
    entries.map(|entry| entry.unwrap().path()).collect()
}

/// A file's relative links, each with the file that it leads to, if that file and the anchor exist.
fn links(from: &Path) -> Vec<(String, Option<PathBuf>)> {
    if from.extension().is_none_or(|extension| extension != "md") {
        return Vec::new();
    }
    let resolve = |link: &str| {
        let (name, anchor) = link.split_once('#').unwrap_or((link, ""));
        let to = match name {
            "" => from.to_owned(),
            _ => from.parent()?.join(name).canonicalize().ok()?,
        };
        let has_anchor = || {
            markdown::anchors(&page(&to))
                .iter()
                .any(|heading| heading == anchor)
        };
        // The site that mdBook builds holds only the files in docs.
        let root = from.parent()?;
        (to.starts_with(root) && (anchor.is_empty() || has_anchor())).then_some(to)
    };
    let all = markdown::links(&page(from)).into_iter();
    all.filter(|link| !link.contains("://"))
        .map(|link| (link.clone(), resolve(&link)))
        .collect()
}

#[test]
fn every_relative_link_and_anchor_resolves() {
    let mut broken = Vec::new();
    for from in docs()
        .into_iter()
        .chain(["README.md", "CHANGELOG.md"].map(in_repository))
    {
        let dead = links(&from).into_iter().filter(|(_, to)| to.is_none());
        broken.extend(dead.map(|(link, _)| format!("{}: {link}", from.display())));
    }
    assert!(broken.is_empty(), "these lead nowhere: {broken:#?}");
}

#[test]
fn every_file_in_docs_is_reachable_from_the_readme() {
    let (mut reached, mut next) = (BTreeSet::new(), vec![in_repository("README.md")]);
    while let Some(file) = next.pop() {
        if reached.insert(file.clone()) {
            next.extend(links(&file).into_iter().filter_map(|(_, to)| to));
        }
    }
    let mut orphans = docs();
    orphans.retain(|file| !reached.contains(file));
    assert!(orphans.is_empty(), "no link leads to {orphans:#?}");
}
