//! Sorts the records of one trace, or of one question, into turns.

use std::collections::{BTreeMap, HashMap, HashSet, VecDeque};
use std::io;

use super::chain::{CallNode, Chain};
use super::conversations::Steps;
use super::draft::Drafts;
use super::main_turn;
use super::node::{Call, Metadata, Node};
use super::report::Reporter;
use super::temp_file::TempFile;
use super::value::hash;

/// Bounds the search for a span's ancestors, which a broken log can make endless.
const MOST_ANCESTORS: usize = 64;
/// Bounds the search for a call's copy among those that are like it.
const MOST_ALIKE: usize = 64;
const NO_CALL: &str = "the trace has no model call; export its generations or LLM spans too, \
    or say where its text is with --map";
const SIDE_CALL: &str =
    "a side call, which did not give its trace's answer; --each-turn imports these too";
const LIKELY_SIDE_CALL: &str = "taken for a side call, by a guess, since no call gave a logged \
    output of its trace; --each-turn imports these too";
const REMARK: &str =
    "the trace's last call cannot be read, and this reply may be only a remark before it";
const GUESSED: &str = "of its trace's calls, this is only guessed to be the answer that the user \
    saw and rated; export the traces with their output, or give --each-turn, and --feedback with \
    the calls' own ids";

pub(super) fn group(
    nodes: Vec<Node>,
    each_turn: bool,
    temp: &mut TempFile,
    drafts: &mut Drafts,
    reporter: &mut Reporter,
) -> io::Result<()> {
    let is_trace = nodes.iter().any(|node| node.trace.is_some());
    let (calls, others) = separate(nodes, reporter);
    if calls.is_empty() {
        others
            .iter()
            .for_each(|span| reporter.skip(span.place, NO_CALL));
        return Ok(());
    }
    reporter.report.records.other += others.len() as u64;
    let chains = chains(calls, is_trace);
    let choice = is_trace.then(|| main_turn::choose(&chains, &others, temp));
    let choice = choice.transpose()?;
    let is_guess = choice.as_ref().is_some_and(|choice| choice.is_guess);
    let main = choice.map(|choice| choice.index);
    let is_unread = main.is_some_and(|main| chains[main].last().call.has_only_answer());
    let side_call = match (is_unread, is_guess) {
        (true, _) => REMARK,
        (_, true) => LIKELY_SIDE_CALL,
        _ => SIDE_CALL,
    };
    let earlier_turns: HashSet<u64> = (main.iter())
        .flat_map(|&main| chains[main].last().call.hashes.turns.clone())
        .collect();
    let mut shared = Metadata::default();
    others
        .iter()
        .for_each(|span| shared.fill_shared(&span.metadata));
    if chains.len() > 1 && shared.conversation.is_none() {
        shared.conversation.clone_from(&chains[0].last().node.trace);
    }
    for (index, chain) in chains.iter().enumerate() {
        let ending = chain.last().call.hashes.turns.last();
        let is_earlier_turn = ending.is_some_and(|turn| earlier_turns.contains(turn));
        let is_main = main == Some(index);
        let is_wanted = is_main || !is_trace || (each_turn && !is_unread) || is_earlier_turn;
        match chain.problem().or((!is_wanted).then_some(side_call)) {
            Some(reason) => chain
                .places()
                .for_each(|place| reporter.skip(place, reason)),
            None => {
                let (mut draft, event) = chain.draft(&shared, &others, is_main, temp)?;
                (draft.repairs).extend((is_main && is_guess).then(|| GUESSED.into()));
                drafts.add(&draft, &event)?;
            }
        }
    }
    Ok(())
}

/// The distinct calls, and the spans that are not calls.
fn separate(mut nodes: Vec<Node>, reporter: &mut Reporter) -> (Vec<CallNode>, Vec<Node>) {
    // If a span was exported twice, keep the copy that has an end time, which is more complete.
    nodes.sort_by_key(|node| (node.end.is_none(), node.place.number));
    let mut seen = HashSet::new();
    nodes.retain(|node| {
        let call = node.call.as_ref();
        let id = (node.span.clone()).or_else(|| call?.response.clone());
        let step = call.filter(|_| node.span.is_none());
        let step = step.map(|call| (call.hashes.after.count, call.hashes.answer));
        let is_new = id.is_none_or(|id| seen.insert((id, step)));
        if !is_new {
            reporter.skip(node.place, "the record repeats another");
        }
        is_new
    });
    let mut repeats = nested_repeats(&nodes);
    let siblings = sibling_repeats(&nodes, &repeats);
    for kept in repeats.values_mut() {
        *kept = *siblings.get(kept).unwrap_or(kept);
    }
    repeats.extend(siblings);
    for (&repeat, &kept) in &repeats {
        let aliases = std::mem::take(&mut nodes[repeat].aliases);
        nodes[kept].aliases.extend(aliases);
        let Node {
            metadata,
            span,
            call,
            ..
        } = &nodes[repeat];
        let response = call.as_ref().and_then(|call| call.response.clone());
        let (metadata, span) = (metadata.clone(), span.clone());
        nodes[kept].metadata.fill(&metadata);
        let ids = span.iter().chain(&response);
        nodes[kept].aliases.extend(ids.map(|id| hash(id)));
    }
    let (mut calls, mut others) = (Vec::new(), Vec::new());
    for (index, mut node) in nodes.into_iter().enumerate() {
        match node.call.take() {
            Some(_) if repeats.contains_key(&index) => reporter.report.records.joined += 1,
            Some(call) => {
                reporter.count_call(&call);
                calls.push(CallNode { node, call });
            }
            None => others.push(node),
        }
    }
    (calls, others)
}

/// Finds calls that were logged by nested layers of instrumentation. Maps each copy to the one to
/// keep.
fn nested_repeats(nodes: &[Node]) -> BTreeMap<usize, usize> {
    let by_span: HashMap<&str, usize> = (nodes.iter().enumerate())
        .filter_map(|(index, node)| Some((node.span.as_deref()?, index)))
        .collect();
    let parent = |&index: &usize| by_span.get(nodes[index].parent.as_deref()?).copied();
    let mut repeats = BTreeMap::new();
    for (inner, node) in nodes.iter().enumerate() {
        let Some(call) = &node.call else { continue };
        let ancestors = std::iter::successors(parent(&inner), parent).take(MOST_ANCESTORS);
        for outer in ancestors.take_while(|&outer| outer != inner) {
            let Some(wrapper) = &nodes[outer].call else {
                continue;
            };
            let is_same = (wrapper.tokens == call.tokens && call.tokens.0.is_some())
                || (wrapper.hashes.question == call.hashes.question
                    && call.hashes.question.is_some());
            let is_wrapped = parent(&inner) == Some(outer) && call.problem.is_none();
            if wrapper.lacks_content() || is_wrapped || (is_same && !call.lacks_content()) {
                repeats.insert(outer, inner);
            } else if call.lacks_content() {
                repeats.insert(inner, outer);
            }
        }
    }
    repeats
}

/// Like [`nested_repeats`], for spans that are not inside one another.
fn sibling_repeats(nodes: &[Node], nested: &BTreeMap<usize, usize>) -> BTreeMap<usize, usize> {
    let mut calls: Vec<(usize, &Node, &Call)> = (nodes.iter().enumerate())
        .filter(|(index, node)| node.trace.is_some() && !nested.contains_key(index))
        .filter_map(|(index, node)| Some((index, node, node.call.as_ref()?)))
        .filter(|(_, _, call)| call.problem.is_none() || call.lacks_content())
        .collect();
    // The fullest copy comes first, and is kept.
    calls.sort_by_key(|(_, node, call)| {
        let lacks = (
            call.lacks_content(),
            !call.offers_tools,
            call.tokens.0.is_none(),
        );
        (lacks, node.start)
    });
    let (mut by_content, mut by_tokens) = (HashMap::new(), HashMap::new());
    let mut repeats = BTreeMap::new();
    for (index, node, call) in calls {
        let hashes = &call.hashes;
        let content = (
            hashes.question,
            hashes.before.calls,
            hashes.after.calls,
            hashes.answer,
        );
        let same_content: &mut Vec<_> = by_content.entry(content).or_default();
        let same_tokens: &mut Vec<_> = by_tokens.entry(call.tokens).or_default();
        let alike = match call.lacks_content() {
            true if call.tokens.0.is_none() => continue,
            true => &*same_tokens,
            false => &*same_content,
        };
        let mut alike = alike.iter().rev().take(MOST_ALIKE);
        match alike.find(|&&(_, kept)| is_one_call(kept, (node, call))) {
            Some(&(kept, _)) => {
                repeats.insert(index, kept);
            }
            None => {
                same_content.push((index, (node, call)));
                same_tokens.push((index, (node, call)));
            }
        }
    }
    repeats
}

/// Whether two records with the same content are one call. A retry has its own response id and
/// time.
fn is_one_call((node, call): (&Node, &Call), (other, its_call): (&Node, &Call)) -> bool {
    if let (Some(one), Some(another)) = (&call.response, &its_call.response) {
        return one == another;
    }
    let begins_within = |one: &Node, another: &Node| {
        let starts = one.start.zip(another.start);
        starts.is_some_and(|(at, start)| {
            at == start || (start..another.end.unwrap_or(start)).contains(&at)
        })
    };
    let models = call.model().zip(its_call.model());
    models.is_none_or(|(one, another)| one.contains(another) || another.contains(one))
        && (begins_within(node, other) || begins_within(other, node))
}

/// Puts each call after the one whose tool calls it answers.
fn chains(mut calls: Vec<CallNode>, is_trace: bool) -> Vec<Chain> {
    calls.sort_by_key(|CallNode { node, call }| {
        let is_timed = is_trace && node.start.is_some();
        let steps = call.hashes.before.count;
        (
            node.start.filter(|_| is_timed),
            steps,
            node.start,
            node.place.number,
        )
    });
    let mut chains: Vec<Chain> = Vec::new();
    let mut waiting: HashMap<_, VecDeque<(usize, usize)>> = HashMap::new();
    let mut latest_open: Option<(usize, usize)> = None;
    for step in calls {
        let hashes = &step.call.hashes;
        let key = |steps: Steps, id| (hashes.question, steps.calls, id);
        let is_open = |&(index, length): &(usize, usize)| chains[index].len() == length;
        // Some servers give calls no id, and the client makes one up.
        let by_steps = [hashes.before.id, None].into_iter().find_map(|id| {
            let queue = waiting.get_mut(&key(hashes.before, id))?;
            std::iter::from_fn(|| queue.pop_front()).find(is_open)
        });
        let by_time = latest_open.filter(is_open).filter(|&(index, _)| {
            let asked = chains[index].question();
            let goes_on = hashes
                .question
                .is_none_or(|question| Some(question) == asked && hashes.before.count > 0);
            is_trace && goes_on && step.call.problem.is_none()
        });
        let index = by_steps
            .or(by_time)
            .map_or(chains.len(), |(index, _)| index);
        if hashes.after.count > hashes.before.count && hashes.answer.is_none() {
            let state = (index, chains.get(index).map_or(0, Chain::len) + 1);
            let queue = waiting
                .entry(key(hashes.after, hashes.after.id))
                .or_default();
            queue.push_back(state);
            latest_open = Some(state);
        }
        match chains.get_mut(index) {
            Some(chain) => chain.push(step),
            None => chains.push(Chain::new(step)),
        }
    }
    chains
}
