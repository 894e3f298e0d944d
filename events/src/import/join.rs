//! Sorts the records of one trace, or of one question, into turns.

use std::collections::{HashMap, HashSet, VecDeque};
use std::io;

use super::chain::{Chain, Link};
use super::conversations::Steps;
use super::draft::Drafts;
use super::node::{Facts, Node};
use super::report::Ledger;
use super::spool::Spool;

/// Bounds the search for a span's ancestors, which a broken log can make endless.
const MOST_ANCESTORS: usize = 64;
const NO_CALL: &str = "the trace has no model call; export its generations or LLM spans too";
const SIDE_CALL: &str =
    "a side call, which did not give its trace's answer; --each-turn imports these too";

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
    let main = main_chain(&chains, &others).filter(|_| is_trace);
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
        match chain.problem().or((!is_wanted).then_some(SIDE_CALL)) {
            Some(reason) => chain.places().for_each(|place| ledger.skip(place, reason)),
            None => {
                let (draft, event) = chain.draft(&shared, &others, is_main, spool)?;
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
    let repeats = nested_repeats(&nodes);
    for (&repeat, &kept) in &repeats {
        let Node { facts, span, .. } = &nodes[repeat];
        let (facts, span) = (facts.clone(), span.clone());
        nodes[kept].facts.fill(&facts);
        nodes[kept].aliases.extend(span.as_deref().map(super::hash));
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
fn nested_repeats(nodes: &[Node]) -> std::collections::BTreeMap<usize, usize> {
    let by_span: HashMap<&str, usize> = (nodes.iter().enumerate())
        .filter_map(|(index, node)| Some((node.span.as_deref()?, index)))
        .collect();
    let parent = |&index: &usize| by_span.get(nodes[index].parent.as_deref()?).copied();
    let mut repeats = std::collections::BTreeMap::new();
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

/// The turn that the user saw: the one whose answer is the trace's output, else one that had
/// tools, else the last.
fn main_chain(chains: &[Chain], others: &[Node]) -> Option<usize> {
    let said: HashSet<&u64> = others.iter().flat_map(|node| &node.said).collect();
    (0..chains.len()).max_by_key(|&index| {
        let Link { node, call } = chains[index].last();
        let is_output = call.marks.answer.is_some_and(|it| said.contains(&it));
        let when = (node.end.or(node.start), node.place.number);
        (is_output, call.offers_tools, when)
    })
}
