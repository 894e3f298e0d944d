//! Puts two answers to a pairwise judge, in both orders.

use futures_util::future::{BoxFuture, join};
use reenact_calls::ReplySource;
use reenact_events::Expected;
use reenact_judges::{Grade, Pair, read_pair_grades, read_verdict};
use reenact_plan::Judge;
use reenact_records::{GradePair, Orders, Score};
use reenact_runfolder::{Label, Shown};
use reenact_wire::Media;

use super::judge_call::{Receipt, ask_instrument};
use crate::event_run::Stopped;

/// What a judge said of two answers, over both orders.
pub struct Compared {
    pub orders: Orders,
    pub grades: Option<GradePair>,
    pub receipt: Receipt,
    /// Whether `orders` is a tie because the answers are the same, and not by the judge's verdict.
    pub identical: bool,
}

impl Compared {
    /// The result for two copies of the first answer: a tie, with that answer's grade for both.
    /// It stays unscored if the judge failed, or a failing judge would leave nothing but ties.
    pub fn into_tie(mut self) -> Self {
        let Orders { first, second } = &mut self.orders;
        if let (Score::Value(first), Score::Value(second)) = (first, second) {
            (*first, *second) = (0.5, 0.5);
        }
        if let Some(grades) = &mut self.grades {
            grades.other = grades.own;
        }
        self.identical = true;
        self
    }
}

/// Two answers to put to a judge. The scores are for `ours`.
#[derive(Clone, Copy)]
pub struct Comparison<'a> {
    pub question: &'a str,
    pub evidence: &'a str,
    /// The images and files of the question and the evidence.
    pub media: &'a [Media],
    /// Replaces `evidence` if either answer called a live tool.
    pub with_live: Option<&'a str>,
    pub expected: Option<&'a Expected>,
    /// It is false if the right response is to decline, and otherwise `None`.
    pub answerable: Option<bool>,
    pub ours: &'a str,
    pub theirs: &'a str,
}

/// Asks a judge to compare two answers, in both orders.
pub fn compare<'f>(
    replies: &'f dyn ReplySource,
    judge: &'f Judge,
    comparison: Comparison<'f>,
    label: impl Fn(Shown) -> Label<'f>,
) -> BoxFuture<'f, Result<Compared, Stopped>> {
    let labels = [label(Shown::First), label(Shown::Second)];
    compare_boxed(replies, judge, comparison, labels)
}

/// This is not generic, so that the future is compiled only once.
fn compare_boxed<'f>(
    replies: &'f dyn ReplySource,
    judge: &'f Judge,
    comparison: Comparison<'f>,
    labels: [Label<'f>; 2],
) -> BoxFuture<'f, Result<Compared, Stopped>> {
    Box::pin(ask_both_orders(replies, judge, comparison, labels))
}

async fn ask_both_orders(
    replies: &dyn ReplySource,
    judge: &Judge,
    comparison: Comparison<'_>,
    [first, second]: [Label<'_>; 2],
) -> Result<Compared, Stopped> {
    let Comparison {
        with_live,
        answerable,
        ours,
        theirs,
        ..
    } = comparison;
    let ask = |answer_a, answer_b, label| {
        let pair = Pair {
            question: comparison.question,
            evidence: with_live.unwrap_or(comparison.evidence),
            expected: comparison.expected,
            answerable,
            answer_a,
            answer_b,
        };
        let request = judge.instructions().pairwise(&pair, with_live.is_some());
        ask_instrument(
            replies,
            &judge.model,
            request,
            comparison.media,
            label,
            |reply| Ok((read_verdict(reply)?.score_for_a(), read_pair_grades(reply))),
        )
    };
    let (first, second) = join(ask(ours, theirs, first), ask(theirs, ours, second)).await;
    let ((first, receipt), (second, other)) = (first?, second?);
    let in_first = first.as_ref().ok().and_then(|(_, grades)| *grades);
    let in_second = second.as_ref().ok().and_then(|(_, grades)| *grades);
    let in_second = in_second.map(|[a, b]| [b, a]);
    // Declining is the right answer to a question that has none.
    let settle = |grade| match grade {
        Grade::Declined if answerable == Some(false) => Grade::Correct,
        grade => grade,
    };
    let grades = in_first.zip(in_second).and_then(|orders| {
        GradePair::median(<[_; 2]>::from(orders).map(|[own, other]| GradePair {
            own: settle(own),
            other: settle(other),
        }))
    });
    Ok(Compared {
        orders: Orders {
            first: first.map_or_else(Score::Unscored, |(score, _)| Score::Value(score)),
            second: second.map_or_else(Score::Unscored, |(score, _)| Score::Value(1.0 - score)),
        },
        grades,
        // For the same text twice, both orders are one call.
        receipt: if ours == theirs {
            receipt
        } else {
            receipt.and(other)
        },
        identical: false,
    })
}

pub fn unscored(reason: &str) -> Compared {
    unasked(Score::Unscored(reason.to_owned()))
}

pub fn unasked(score: Score) -> Compared {
    Compared {
        orders: Orders {
            first: score.clone(),
            second: score,
        },
        grades: None,
        receipt: Receipt::empty(),
        identical: false,
    }
}
