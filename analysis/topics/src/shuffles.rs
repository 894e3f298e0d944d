//! Measures how far each candidate stands out, with the scores as they are and when shuffled.

use std::collections::BTreeMap;

use crate::copies::Copies;
use crate::random::Random;

/// A group needs this many conversations, and so does the rest.
pub const FEWEST_CONVERSATIONS: usize = 5;
/// This many shuffles are summed side by side, which the processor does in a few instructions.
const BLOCK: usize = 32;
const BLOCKS: usize = 62;
/// Rounding must not make a shuffle that ties with the real scores look smaller.
const ROUNDING: f32 = 1e-4;

/// One case's result.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Score {
    /// Cases of one conversation share this number, and come in the order of their turns.
    pub conversation: usize,
    /// The variant's score less the control's, so that lower is worse.
    pub difference: f64,
}

/// How the candidates' statistics are joined into one for the whole search.
#[derive(Clone, Copy)]
pub enum Pooling {
    /// The largest, which finds one group that stands out.
    Largest,
    /// The sum of squares, which finds many small differences. It is a maximum mean discrepancy.
    Squares,
}

/// The cases that are still searched, and the candidates that can be tested on them.
pub struct Shuffles {
    /// Each case's loss, in standard deviations from the mean.
    losses: Vec<f32>,
    /// The cases of each conversation, with the conversations grouped by their number of cases.
    by_length: Vec<Vec<Vec<usize>>>,
    tested: Vec<Tested>,
}

struct Tested {
    candidate: usize,
    cases: Vec<u32>,
    /// What turns the sum of its losses into a z-score.
    scale: f32,
    /// What shrinks its real z-score for copies of one question, which a shuffle parts.
    discount: f32,
}

impl Shuffles {
    /// A case with no score is left out. There is nothing to test if all the others are equal.
    pub fn new<'a>(
        questions: &[&str],
        scores: &[Option<Score>],
        candidates: impl Iterator<Item = &'a [usize]>,
    ) -> Option<Self> {
        let present = || scores.iter().flatten().map(|score| score.difference);
        let first = present().next()?;
        present().find(|&difference| difference != first)?;
        let count = present().count() as f64;
        let mean = present().sum::<f64>() / count;
        let spread = (present().map(|value| (value - mean).powi(2)).sum::<f64>() / count).sqrt();
        let loss = |score: Score| ((mean - score.difference) / spread) as f32;
        let losses = scores.iter().map(|score| score.map(loss).map(f64::from));
        let copies = Copies::of(questions, losses);

        let mut conversations: BTreeMap<usize, Vec<usize>> = BTreeMap::new();
        for (case, score) in scores.iter().enumerate() {
            if let Some(score) = score {
                conversations
                    .entry(score.conversation)
                    .or_default()
                    .push(case);
            }
        }
        let tested = candidates.enumerate().filter_map(|(candidate, members)| {
            let scored = |&case: &usize| Some((case as u32, (*scores.get(case)?)?.conversation));
            let (cases, mut inside): (Vec<u32>, Vec<usize>) =
                members.iter().filter_map(scored).unzip();
            inside.sort_unstable();
            inside.dedup();
            let (size, rest) = (cases.len() as f64, count - cases.len() as f64);
            let scale = (count / (size * rest)).sqrt() as f32;
            (inside.len().min(rest as usize) >= FEWEST_CONVERSATIONS).then(|| Tested {
                discount: copies.discount(&cases),
                candidate,
                cases,
                scale,
            })
        });
        let tested = tested.collect();
        let mut by_length: BTreeMap<usize, Vec<Vec<usize>>> = BTreeMap::new();
        for cases in conversations.into_values() {
            by_length.entry(cases.len()).or_default().push(cases);
        }
        Some(Self {
            losses: scores.iter().map(|score| score.map_or(0.0, loss)).collect(),
            by_length: by_length.into_values().collect(),
            tested,
        })
    }

    /// The same cases with gains taken as losses.
    pub fn reversed(mut self) -> Self {
        self.losses.iter_mut().for_each(|loss| *loss = -*loss);
        self
    }

    /// The place and z-score of the first candidate that did worst.
    pub fn worst(&self) -> Option<(usize, f32)> {
        self.z_scores().min_by(|a, b| b.1.total_cmp(&a.1))
    }

    /// Each tested candidate's place, and its z-score against the rest. Higher is worse.
    fn z_scores(&self) -> impl Iterator<Item = (usize, f32)> {
        self.tested.iter().map(|tested| {
            let losses = tested.cases.iter().map(|&case| self.losses[case as usize]);
            (
                tested.candidate,
                losses.sum::<f32>() * tested.scale * tested.discount,
            )
        })
    }

    /// The share of shuffles whose pooled statistic is at least the real one. The shuffling ends
    /// early once that share is sure to pass `level`.
    pub fn p_value(&self, pooling: Pooling, level: f64, random: &mut Random) -> f64 {
        let real = (self.z_scores()).fold(0.0, |pooled, (_, z)| pooling.add(pooled, z));
        let mut block = vec![[0.0; BLOCK]; self.losses.len()];
        let (mut shuffles, mut as_large) = (1, 1);
        while shuffles < BLOCK * BLOCKS && as_large as f64 <= level * (BLOCK * BLOCKS) as f64 {
            (0..BLOCK).for_each(|column| self.shuffle_into(&mut block, column, random));
            let pooled = self.pooled(&block, pooling).into_iter();
            as_large += (pooled.filter(|&pooled| pooled >= real * (1.0 - ROUNDING))).count();
            shuffles += BLOCK;
        }
        as_large as f64 / shuffles as f64
    }

    /// Turns of one conversation tend to fail together. So a conversation's losses move as a whole
    /// to another of the same length, and are rotated there, which keeps neighbours together.
    fn shuffle_into(&self, block: &mut [[f32; BLOCK]], column: usize, random: &mut Random) {
        for conversations in &self.by_length {
            let mut sources = Vec::from_iter(conversations);
            random.shuffle(&mut sources);
            for (target, source) in conversations.iter().zip(sources) {
                let (end, start) = source.split_at(random.below(source.len()));
                for (&to, &from) in target.iter().zip(start.iter().chain(end)) {
                    block[to][column] = self.losses[from];
                }
            }
        }
    }

    fn pooled(&self, block: &[[f32; BLOCK]], pooling: Pooling) -> [f32; BLOCK] {
        let mut pooled = [0.0; BLOCK];
        for tested in &self.tested {
            let mut sums = [0.0; BLOCK];
            for &case in &tested.cases {
                let losses = &block[case as usize];
                for column in 0..BLOCK {
                    sums[column] += losses[column];
                }
            }
            for column in 0..BLOCK {
                pooled[column] = pooling.add(pooled[column], sums[column] * tested.scale);
            }
        }
        pooled
    }
}

impl Pooling {
    fn add(self, pooled: f32, z: f32) -> f32 {
        match self {
            Self::Largest => pooled.max(z),
            Self::Squares => pooled + z * z,
        }
    }
}
