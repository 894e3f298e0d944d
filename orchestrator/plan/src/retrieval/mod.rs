//! Scores a pipeline's search results, and its answer's citations and abstention.

mod patterns;
pub(crate) mod settings;

use reenact_events::Event;
use reenact_judges::Prose;
use reenact_judges::retrieval::{Cited, Sources, score_ranking};
use reenact_records::{
    ABSTENTION, CITATION_CORRECTNESS, CONTEXT_PRECISION, Citations, HIT_AT, MRR, NDCG_AT,
    RECALL_AT, RetrievalRow, Score, TrialRow,
};

use self::patterns::Patterns;
use self::settings::RetrievalSettings;
use crate::error::Error;
use crate::experiment::Experiment;
use crate::experiment::source::At;

const NO_RETRIEVED: &str = "the event has no `retrieved`";
const NO_ANSWER: &str = "there is no answer";

#[derive(Clone, Debug, Default)]
pub struct RetrievalScorer {
    settings: RetrievalSettings,
    patterns: Patterns,
    scores_rankings: bool,
}

impl RetrievalScorer {
    /// The scorer for a replay, where every arm has the logged search and only the answers differ.
    pub fn resolve(experiment: &Experiment) -> Result<Self, Error> {
        let Experiment { source, settings } = experiment;
        if settings.retrieval.k == 0 {
            let message = "`k` is how many results count as the top; make it 1 or more";
            return Err(source.error(&At::top("retrieval").then("k"), message));
        }
        Ok(Self {
            settings: settings.retrieval.clone(),
            patterns: Patterns::resolve(experiment)?,
            scores_rankings: false,
        })
    }

    /// The scorer for a comparison, where each arm made its own search.
    #[must_use]
    pub fn with_rankings(mut self) -> Self {
        self.scores_rankings = true;
        self
    }

    /// The names of the scores that it can give.
    pub fn metrics(&self) -> Vec<String> {
        let rankings = self.scores_rankings.then(|| self.ranking_names());
        let answers = [CITATION_CORRECTNESS, ABSTENTION].map(String::from);
        rankings.into_iter().flatten().chain(answers).collect()
    }

    /// Whether an answer declines, by the user's pattern or else by the built-in cues.
    pub fn declines(&self, answer: &Prose, question: &Prose) -> bool {
        self.patterns.abstains(answer, question)
    }

    /// `event` is the one that the row's answer belongs to. In a comparison, `other` is the
    /// matching event of the other log, whose relevance judgments are used if `event` has none.
    pub fn score(
        &self,
        event: &Event,
        other: Option<&Event>,
        answer: Option<&str>,
        row: &mut TrialRow,
    ) {
        let pair = EventPair { own: event, other };
        let mut detail = RetrievalRow::default();
        if self.scores_rankings {
            self.score_search(pair, &mut detail, row);
        }
        // A turn that ends in tool calls neither cites nor abstains.
        let is_search_alone = other.is_some() && answer.is_none();
        if !is_search_alone && pair.any(|event| event.has_answer() && !event.ends_in_call()) {
            let reply = answer.map(|text| self.read(pair, text, row.declines));
            detail.answerable = pair.answerable();
            detail.abstained = reply.and_then(|reply| reply.abstained);
            detail.citations = reply.and_then(|reply| reply.cited).map(|cited| {
                let mut citations = Citations::default();
                citations.total = cited.total;
                citations.not_retrieved = cited.not_retrieved;
                citations.not_relevant = cited.not_relevant;
                citations
            });
            let scores = [
                (CITATION_CORRECTNESS, self.citations(pair, reply)),
                (ABSTENTION, abstention(pair, reply)),
            ];
            let given = scores.map(|(name, score)| Some((name.to_owned(), score?)));
            row.scores.extend(given.into_iter().flatten());
        }
        if detail != RetrievalRow::default() {
            detail.judged_differently = pair.are_judged_differently();
            row.retrieval = Some(detail);
        }
    }

    fn ranking_names(&self) -> [String; 5] {
        let at_k = |stem: &str| format!("{stem}{}", self.settings.k);
        [
            at_k(RECALL_AT),
            at_k(NDCG_AT),
            MRR.to_owned(),
            CONTEXT_PRECISION.to_owned(),
            at_k(HIT_AT),
        ]
    }

    fn score_search(&self, pair: EventPair, detail: &mut RetrievalRow, row: &mut TrialRow) {
        let results = pair.own.retrieved.as_deref();
        detail.results = results.map(|results| results.len() as u64);
        let Some(grades) = pair.first(|event| event.relevant.as_ref()) else {
            return;
        };
        let relevant = grades.values().filter(|grade| **grade > 0.0).count() as u64;
        // A search cannot fail if there is nothing to find.
        let has_nothing_to_find =
            grades.is_empty() || (relevant == 0 && pair.answerable() == Some(false));
        if has_nothing_to_find || !pair.any(|event| event.retrieved.is_some()) {
            return;
        }
        let scores = match results {
            Some(results) => {
                let RetrievalSettings { k, gain, .. } = self.settings;
                let ranking = score_ranking(results, grades, k as usize, gain);
                (detail.relevant, detail.hit) = (Some(relevant), Some(ranking.is_hit));
                let hit = f64::from(ranking.is_hit);
                [
                    ranking.recall,
                    ranking.ndcg,
                    ranking.reciprocal_rank,
                    ranking.precision,
                    hit,
                ]
                .map(Score::Value)
            }
            None => [NO_RETRIEVED; 5].map(unscored),
        };
        (row.scores).extend(self.ranking_names().into_iter().zip(scores));
    }

    fn read(&self, pair: EventPair, answer: &str, declines: bool) -> Reply {
        let applies = pair.any(|event| event.retrieved.is_some()) || pair.answerable().is_some();
        Reply {
            cited: self.cited(pair, answer),
            abstained: (applies && (declines || !answer.trim().is_empty())).then_some(declines),
        }
    }

    fn cited(&self, pair: EventPair, answer: &str) -> Option<Cited> {
        let grades = pair.first(|event| event.relevant.as_ref());
        let sources = Sources::new(pair.own.retrieved.as_deref()?, grades);
        Some(self.patterns.cited(&sources, answer))
    }

    /// If a logged answer cites, an answer that cites nothing scores 0. Otherwise a pipeline could
    /// stop citing unnoticed.
    fn citations(&self, pair: EventPair, reply: Option<Reply>) -> Option<Score> {
        if let Some(correct) = reply.and_then(|reply| reply.cited?.correctness()) {
            return Some(Score::Value(correct));
        }
        let cites = |pair: EventPair| {
            let cited = self.cited(pair, &pair.own.answer());
            cited.is_some_and(|cited| cited.total > 0)
        };
        let is_expected = cites(pair) || pair.swapped().is_some_and(cites);
        is_expected.then(|| match reply {
            None => unscored(NO_ANSWER),
            Some(reply) if reply.cited.is_none() => unscored(NO_RETRIEVED),
            Some(reply) if reply.abstained == Some(true) => Score::NotApplicable,
            Some(_) => Score::Value(0.0),
        })
    }
}

/// An empty answer is wrong whether or not the question can be answered.
fn abstention(pair: EventPair, reply: Option<Reply>) -> Option<Score> {
    let should_abstain = !pair.answerable()?;
    Some(match reply {
        Some(reply) => Score::Value(f64::from(reply.abstained == Some(should_abstain))),
        None => unscored(NO_ANSWER),
    })
}

fn unscored(reason: &str) -> Score {
    Score::Unscored(reason.to_owned())
}

/// What was read from an answer.
#[derive(Clone, Copy)]
struct Reply {
    cited: Option<Cited>,
    abstained: Option<bool>,
}

/// An arm's event, with the other log's event for the same question.
#[derive(Clone, Copy)]
struct EventPair<'a> {
    own: &'a Event,
    other: Option<&'a Event>,
}

impl<'a> EventPair<'a> {
    fn first<T>(self, field: impl Fn(&'a Event) -> Option<T>) -> Option<T> {
        field(self.own).or_else(|| field(self.other?))
    }

    fn any(self, holds: impl Fn(&Event) -> bool) -> bool {
        holds(self.own) || self.other.is_some_and(holds)
    }

    fn swapped(self) -> Option<Self> {
        Some(Self {
            own: self.other?,
            other: Some(self.own),
        })
    }

    /// Unless a log says otherwise, a question with a relevant document can be answered.
    fn answerable(self) -> Option<bool> {
        self.first(|event| event.answerable).or_else(|| {
            let grades = self.first(|event| event.relevant.as_ref())?;
            grades.values().any(|grade| *grade > 0.0).then_some(true)
        })
    }

    fn are_judged_differently(self) -> bool {
        // Judging a document irrelevant is the same as not judging it.
        let relevant = |pair: Self| {
            let grades = pair.first(|event| event.relevant.as_ref());
            grades
                .into_iter()
                .flatten()
                .filter(|(_, grade)| **grade > 0.0)
        };
        self.swapped().is_some_and(|other| {
            self.answerable() != other.answerable() || !relevant(self).eq(relevant(other))
        })
    }
}
