//! Sorts the records of one trace, or of one question, into turns.

use std::collections::{BTreeMap, HashMap, HashSet, VecDeque};
use std::io;

use super::chain::{Chain, Link};
use super::conversations::Steps;
use super::draft::Drafts;
use super::node::{Call, Facts, Node};
use super::report::Ledger;
use super::rivals;
use super::spool::Spool;

/// Bounds the search for a span's ancestors, which a broken log can make endless.
const MOST_ANCESTORS: usize = 64;
/// Bounds the search for a call's copy among those that are like it.
const MOST_ALIKE: usize = 64;
const NO_CALL: &str = "the trace has no model call; export its generations or LLM spans too";
const SIDE_CALL: &str =
    "a side call, which did not give its trace's answer; --each-turn imports these too";
const LIKELY_SIDE_CALL: &str = "taken for a side call, by a guess, since no call gave a logged \
    output of its trace; --each-turn imports these too";
const GUESSED: &str = "of its trace's calls, this is only guessed to be the answer that the user \
    saw and rated; export the traces with their output, or give --each-turn, and --feedback with \
    the calls' own ids";

pub(super) fn group(
    nodes: Vec<Node>,
    each_turn: bool,
    spool: &mut Spool,
    drafts: &mut Drafts,
    ledger: &mut Ledger,
) -> io::Result<()> {
    let is_trace = nodes.iter().any(|node| node.trace.is_some());
    let (links, others) = separate(nodes, ledger);
    if links.is_empty() {
        others.iter().for_each(|it| ledger.skip(it.place, NO_CALL));
        return Ok(());
    }
    ledger.report.records.other += others.len() as u64;
    let chains = chains(links, is_trace);
    let choice = is_trace.then(|| rivals::choose(&chains, &others, spool));
    let choice = choice.transpose()?;
    let is_guess = choice.as_ref().is_some_and(|it| it.is_guess);
    let side_call = if is_guess {
        LIKELY_SIDE_CALL
    } else {
        SIDE_CALL
    };
    let main = choice.map(|it| it.index);
    let earlier_turns: HashSet<u64> = (main.iter())
        .flat_map(|&main| chains[main].last().call.marks.turns.clone())
        .collect();
    let mut shared = Facts::default();
    others.iter().for_each(|it| shared.fill_shared(&it.facts));
    if chains.len() > 1 && shared.conversation.is_none() {
        shared.conversation.clone_from(&chains[0].last().node.trace);
    }
    for (index, chain) in chains.iter().enumerate() {
        let ending = chain.last().call.marks.turns.last();
        let is_earlier_turn = ending.is_some_and(|it| earlier_turns.contains(it));
        let is_main = main == Some(index);
        let is_wanted = is_main || !is_trace || each_turn || is_earlier_turn;
        match chain.problem().or((!is_wanted).then_some(side_call)) {
            Some(reason) => chain.places().for_each(|place| ledger.skip(place, reason)),
            None => {
                let (mut draft, event) = chain.draft(&shared, &others, is_main, spool)?;
                (draft.repairs).extend((is_main && is_guess).then(|| GUESSED.into()));
                drafts.add(&draft, &event)?;
            }
        }
    }
    Ok(())
}

/// The distinct calls, and the spans that are not calls.
fn separate(mut nodes: Vec<Node>, ledger: &mut Ledger) -> (Vec<Link>, Vec<Node>) {
    // Of a span that was exported twice, the copy that has ended is the fuller.
    nodes.sort_by_key(|node| (node.end.is_none(), node.place.number));
    let mut seen = HashSet::new();
    nodes.retain(|node| {
        let call = node.call.as_ref();
        let id = (node.span.clone()).or_else(|| call?.response.clone());
        let step = call.filter(|_| node.span.is_none());
        let step = step.map(|it| (it.marks.after.count, it.marks.answer));
        let is_new = id.is_none_or(|id| seen.insert((id, step)));
        if !is_new {
            ledger.skip(node.place, "the record repeats another");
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
            facts, span, call, ..
        } = &nodes[repeat];
        let response = call.as_ref().and_then(|it| it.response.clone());
        let (facts, span) = (facts.clone(), span.clone());
        nodes[kept].facts.fill(&facts);
        let ids = span.iter().chain(&response);
        nodes[kept].aliases.extend(ids.map(|id| super::hash(id)));
    }
    let (mut links, mut others) = (Vec::new(), Vec::new());
    for (index, mut node) in nodes.into_iter().enumerate() {
        match node.call.take() {
            Some(_) if repeats.contains_key(&index) => ledger.report.records.joined += 1,
            Some(call) => {
                ledger.count_call(&call);
                links.push(Link { node, call });
            }
            None => others.push(node),
        }
    }
    (links, others)
}

/// The calls that several layers of instrumentation each logged, with the copy that is kept.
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
                || (wrapper.marks.question == call.marks.question && call.marks.question.is_some());
            if wrapper.is_hollow() || (is_same && !call.is_hollow()) {
                repeats.insert(outer, inner);
            } else if call.is_hollow() {
                repeats.insert(inner, outer);
            }
        }
    }
    repeats
}

/// The same, for instrumentations whose spans are not inside one another.
fn sibling_repeats(nodes: &[Node], nested: &BTreeMap<usize, usize>) -> BTreeMap<usize, usize> {
    let mut calls: Vec<(usize, &Node, &Call)> = (nodes.iter().enumerate())
        .filter(|(index, node)| node.trace.is_some() && !nested.contains_key(index))
        .filter_map(|(index, node)| Some((index, node, node.call.as_ref()?)))
        .filter(|(_, _, call)| call.problem.is_none() || call.is_hollow())
        .collect();
    // The fullest copy comes first, and is kept.
    calls.sort_by_key(|(_, node, call)| {
        let lacks = (
            call.is_hollow(),
            !call.offers_tools,
            call.tokens.0.is_none(),
        );
        (lacks, node.start)
    });
    let (mut by_content, mut by_tokens) = (HashMap::new(), HashMap::new());
    let mut repeats = BTreeMap::new();
    for (index, node, call) in calls {
        let marks = &call.marks;
        let content = (
            marks.question,
            marks.before.calls,
            marks.after.calls,
            marks.answer,
        );
        let same_content: &mut Vec<_> = by_content.entry(content).or_default();
        let same_tokens: &mut Vec<_> = by_tokens.entry(call.tokens).or_default();
        let alike = match call.is_hollow() {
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

/// A retry says the same too, but has its own response id and its own time.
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
fn chains(mut links: Vec<Link>, is_trace: bool) -> Vec<Chain> {
    links.sort_by_key(|Link { node, call }| {
        let is_timed = is_trace && node.start.is_some();
        let steps = call.marks.before.count;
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
    for link in links {
        let marks = &link.call.marks;
        let key = |steps: Steps, id| (marks.question, steps.calls, id);
        let is_open = |&(index, length): &(usize, usize)| chains[index].len() == length;
        // Some servers give calls no id, and the client makes one up.
        let by_steps = [marks.before.id, None].into_iter().find_map(|id| {
            let queue = waiting.get_mut(&key(marks.before, id))?;
            std::iter::from_fn(|| queue.pop_front()).find(is_open)
        });
        let by_time = latest_open.filter(is_open).filter(|&(index, _)| {
            let asked = chains[index].question();
            let goes_on = marks
                .question
                .is_none_or(|it| Some(it) == asked && marks.before.count > 0);
            is_trace && goes_on && link.call.problem.is_none()
        });
        let index = by_steps
            .or(by_time)
            .map_or(chains.len(), |(index, _)| index);
        if marks.after.count > marks.before.count && marks.answer.is_none() {
            let state = (index, chains.get(index).map_or(0, Chain::len) + 1);
            let queue = waiting.entry(key(marks.after, marks.after.id)).or_default();
            queue.push_back(state);
            latest_open = Some(state);
        }
        match chains.get_mut(index) {
            Some(chain) => chain.push(link),
            None => chains.push(Chain::new(link)),
        }
    }
    chains
}
