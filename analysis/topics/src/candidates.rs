//! Proposes groups of questions from their text alone, and describes each in plain words.

use std::collections::{BTreeMap, HashSet};

use reenact_document::list;

use crate::clusters::{Cluster, Vector, clusters, normalized};
use crate::random::Random;
use crate::shuffles::FEWEST_CONVERSATIONS;
use crate::terms::Terms;

/// Nobody knows how large a topic is, so the questions are clustered at each of these counts.
const CLUSTER_COUNTS: [usize; 7] = [3, 6, 12, 24, 48, 96, 144];
/// One clustering splits some topics by chance, and another is unlikely to split the same ones.
const CLUSTERINGS_OF_EACH_COUNT: usize = 3;
/// Words that need not be neighbours are paired among this many of a question's rarest.
const MOST_WORDS_TO_PAIR: usize = 8;
const WORDS_IN_A_DESCRIPTION: usize = 3;
/// Embeddings are projected to this many dimensions, which bounds the time to cluster them.
const EMBEDDING_DIMENSIONS: usize = 128;

/// A group that may turn out to matter. It must be chosen without looking at any score.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Candidate {
    pub description: String,
    /// The places of its cases, in ascending order.
    pub members: Vec<usize>,
}

impl Candidate {
    pub(crate) fn cases(&self) -> &[usize] {
        &self.members
    }
}

/// The copies of each question, the questions that share a word or two words, and clusters of
/// questions with similar words.
pub fn text_candidates(questions: &[&str], seed: u64) -> Vec<Candidate> {
    let mut copies: BTreeMap<&str, Vec<usize>> = BTreeMap::new();
    for (place, question) in questions.iter().enumerate() {
        copies.entry(question).or_default().push(place);
    }
    let copied = copies.into_iter().filter(|(_, members)| members.len() > 1);
    let copied = copied.map(|(question, members)| Candidate {
        description: format!("events that ask \"{question}\""),
        members,
    });
    distinct(copied.chain(from_terms(&Terms::of(questions), seed)))
}

pub fn from_terms(terms: &Terms, seed: u64) -> Vec<Candidate> {
    let mentions = terms.terms.iter().map(|term| Candidate {
        description: format!("questions that mention \"{}\"", term.text),
        members: term.questions.clone(),
    });
    let clustered = clustered(terms, &terms.vectors, seed);
    distinct(mentions.chain(word_pairs(terms)).chain(clustered))
}

/// Clusters of questions whose embeddings are alike. There is one vector for each question.
pub fn embedding_candidates(questions: &[&str], vectors: &[Vec<f32>], seed: u64) -> Vec<Candidate> {
    let projected = projected(&vectors[..vectors.len().min(questions.len())], seed);
    distinct(clustered(&Terms::of(questions), &projected, seed).into_iter())
}

/// Keeps the first description of each set of questions, since the simplest come first.
fn distinct(candidates: impl Iterator<Item = Candidate>) -> Vec<Candidate> {
    let mut seen = HashSet::new();
    candidates
        .filter(|candidate| candidate.members.len() >= FEWEST_CONVERSATIONS)
        .filter(|candidate| seen.insert(candidate.members.clone()))
        .collect()
}

fn word_pairs(terms: &Terms) -> Vec<Candidate> {
    let mut counts: BTreeMap<(usize, usize), usize> = BTreeMap::new();
    for vector in &terms.vectors {
        let rarest = &vector[..vector.len().min(MOST_WORDS_TO_PAIR)];
        for (place, &(a, _)) in rarest.iter().enumerate() {
            for &(b, _) in &rarest[..place] {
                *counts.entry((a.min(b), a.max(b))).or_default() += 1;
            }
        }
    }
    let shared = (counts.into_iter()).filter(|&(_, count)| count >= FEWEST_CONVERSATIONS);
    let candidate = |((a, b), _): ((usize, usize), usize)| {
        let (a, b) = (&terms.terms[a], &terms.terms[b]);
        let has_both = |question: &usize| b.questions.binary_search(question).is_ok();
        Candidate {
            description: format!(
                "questions that mention both \"{}\" and \"{}\"",
                a.text, b.text
            ),
            members: a.questions.iter().copied().filter(has_both).collect(),
        }
    };
    shared.map(candidate).collect()
}

/// Each cluster, and its more typical half, since a cluster also collects what fits nowhere else.
fn clustered(terms: &Terms, vectors: &[Vector], seed: u64) -> Vec<Candidate> {
    let mut random = Random::new(seed);
    let mut candidates = Vec::new();
    let counts = CLUSTER_COUNTS.into_iter();
    for count in counts.filter(|count| count * 2 * FEWEST_CONVERSATIONS <= vectors.len()) {
        for _ in 0..CLUSTERINGS_OF_EACH_COUNT {
            for Cluster { members, typical } in clusters(vectors, count, &mut random) {
                let parts = [&members[..], &members[..typical]];
                candidates.extend(parts.map(|part| described(terms, part.to_vec())));
            }
        }
    }
    candidates
}

/// Names a cluster by the words that are common in it and rare elsewhere.
fn described(terms: &Terms, mut members: Vec<usize>) -> Candidate {
    members.sort_unstable();
    let mut counts: BTreeMap<usize, usize> = BTreeMap::new();
    for &(term, _) in members.iter().flat_map(|&member| &terms.vectors[member]) {
        *counts.entry(term).or_default() += 1;
    }
    let overlap = |(term, inside): (usize, usize)| {
        let term = &terms.terms[term];
        let overlap = inside as f64 / (term.questions.len() + members.len()) as f64;
        (overlap, &term.text)
    };
    let mut words = Vec::from_iter(counts.into_iter().map(overlap));
    words.sort_by(|a, b| b.0.total_cmp(&a.0));
    let best = words.iter().take(WORDS_IN_A_DESCRIPTION);
    let quoted = Vec::from_iter(best.map(|(_, word)| format!("\"{word}\"")));
    let description = match quoted[..] {
        [] => "questions that are alike in meaning".to_owned(),
        _ => format!("similar questions, with words such as {}", list(&quoted)),
    };
    Candidate {
        description,
        members,
    }
}

/// Centres the embeddings, and adds each dimension with a random sign to one of fewer dimensions.
/// That keeps the angles between them roughly as they were.
fn projected(vectors: &[Vec<f32>], seed: u64) -> Vec<Vector> {
    let dimensions = vectors.iter().map(Vec::len).max().unwrap_or(0);
    let mut random = Random::new(seed);
    let signs = Vec::from_iter((0..dimensions).map(|_| [-1.0, 1.0][random.below(2)]));
    let mut mean = vec![0.0; dimensions];
    for vector in vectors {
        (mean.iter_mut().zip(vector)).for_each(|(sum, value)| *sum += value / vectors.len() as f32);
    }
    let project = |vector: &Vec<f32>| {
        let mut sums = vec![0.0; EMBEDDING_DIMENSIONS.min(dimensions)];
        for (place, value) in vector.iter().enumerate() {
            sums[place % EMBEDDING_DIMENSIONS] += signs[place] * (value - mean[place]);
        }
        normalized(sums.into_iter().enumerate().collect())
    };
    vectors.iter().map(project).collect()
}
