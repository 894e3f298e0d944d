//! Chooses, among the turns of one trace, the one that the user saw.

use std::collections::HashSet;
use std::io;

use super::chain::{CallNode, Chain};
use super::node::{Node, load_body};
use super::temp_file::TempFile;
use super::value::{hash, last_question, quotes};

/// Each turn is compared with this many of the trace's last.
const MOST_COMPARED: usize = 16;
/// Roughly the longest that a title, a label or a rewritten query can be, in bytes.
const SHORT_REPLY: usize = 200;

pub(super) struct Choice {
    pub index: usize,
    /// Whether another question of the trace could as well have been the user's.
    pub is_guess: bool,
}

struct Texts {
    question: String,
    reply_length: usize,
}

/// Picks the turn whose answer is the trace's output. Failing that, it prefers a turn whose
/// question is the trace's input, one that had tools, one that the others quote, and the last.
pub(super) fn choose(chains: &[Chain], others: &[Node], temp: &mut TempFile) -> io::Result<Choice> {
    if chains.len() == 1 {
        let (index, is_guess) = (0, false);
        return Ok(Choice { index, is_guess });
    }
    let outputs: HashSet<&u64> = others.iter().flat_map(|node| &node.outputs).collect();
    let inputs: HashSet<&u64> = others.iter().flat_map(|node| &node.inputs).collect();
    let turns = |index: usize| &chains[index].last().call.hashes.turns[..];
    let histories: HashSet<&u64> = (0..chains.len())
        .flat_map(|index| turns(index).iter().rev().skip(1))
        .collect();
    let texts = chains.iter().map(|chain| texts(chain, temp));
    let texts = texts.collect::<io::Result<Vec<_>>>()?;
    let is_output = |index: usize| {
        let answer = chains[index].last().call.hashes.answer;
        answer.is_some_and(|answer| outputs.contains(&answer))
    };
    let best = (0..chains.len()).max_by_key(|&index| {
        let (CallNode { node, call }, own) = (chains[index].last(), &texts[index]);
        let quoting: Vec<&Texts> = (texts.iter().rev().take(MOST_COMPARED))
            .filter(|other| {
                other.question != own.question && quotes(&other.question, &own.question)
            })
            .collect();
        // A classifier may get the bare question, and the answering call get it inside a template.
        let is_classifier = (1..=SHORT_REPLY).contains(&own.reply_length)
            && quoting.iter().any(|other| other.reply_length > SHORT_REPLY);
        let is_input = !is_classifier && inputs.contains(&hash(&own.question));
        let is_earlier = (turns(index).last()).is_some_and(|turn| histories.contains(turn));
        let is_quoted = !(is_classifier || is_earlier || quoting.is_empty());
        let when = (node.end.or(node.start), node.place.number);
        // If the answering model went on, and its input cannot be read, an earlier reply is only a
        // remark on the way.
        let is_unread_ending = index + 1 == chains.len()
            && call.has_only_answer()
            && call.model() == chains[0].last().call.model();
        (
            is_output(index),
            is_unread_ending,
            is_input,
            call.offers_tools,
            is_quoted,
            when,
        )
    });
    let index = best.unwrap_or_default();
    let own_turns: HashSet<&u64> = turns(index).iter().collect();
    let is_other_question = |other: usize| {
        texts[other].question != texts[index].question
            && !turns(other)
                .last()
                .is_some_and(|turn| own_turns.contains(turn))
    };
    let is_guess = !is_output(index) && (0..chains.len()).any(is_other_question);
    Ok(Choice { index, is_guess })
}

/// Reads the texts from the bodies, because a failed call has no hashes but still has a question.
fn texts(chain: &Chain, temp: &mut TempFile) -> io::Result<Texts> {
    let input = load_body(temp, &chain.first().node)?.input;
    let output = load_body(temp, &chain.last().node)?.output;
    let reply = reenact_wire::read_messages(&output.into()).unwrap_or_default();
    Ok(Texts {
        question: last_question(&input).unwrap_or_default(),
        reply_length: reply.iter().map(|message| message.text().len()).sum(),
    })
}
