//! Chooses which waiting calls a round sends, regardless of the order in which they arrived.

use super::queue::QueueEntry;
use crate::budget::Budget;

/// Moves the calls to send to the front and counts them, or says why no round is worth sending.
pub fn choose(calls: &mut [QueueEntry], budget: &Budget) -> Result<usize, String> {
    let room = |calls: &[QueueEntry]| budget.room_for(calls.iter().map(|call| call.worst));
    // Calls are grouped by event, so that a budget that runs out leaves whole events, long or short.
    calls.sort_by_cached_key(|call| {
        let could_never_fit = !budget.has_left(call.worst);
        (could_never_fit, call.event_rank, call.worst, call.key)
    });
    room(calls).or_else(|_| {
        // One expensive call may have crowded out many others.
        calls.sort_by_key(|call| call.worst);
        room(calls)
    })
}

#[cfg(test)]
mod tests {

    use reenact_cache::Key;
    use reenact_runfolder::{Extent, Money};

    use super::*;

    /// The indexes of the calls that one dollar sends. Each call is an event's rank and a worst case.
    fn sent(calls: &[(u64, f64)]) -> Result<Vec<u64>, String> {
        let folder = tempfile::tempdir().unwrap();
        let budget = Budget::open(Some(1.0), Money::default(), folder.path()).unwrap();
        let outcomes = (0..20).map(|seed| {
            let entry = |(&(event_rank, usd), offset): (&(u64, f64), u64)| QueueEntry {
                event_rank,
                key: Key::try_from(format!("{offset:032x}")).unwrap(),
                extent: Extent { offset, length: 1 },
                worst: Money::from_usd(usd),
            };
            let mut calls: Vec<_> = calls.iter().zip(0..).map(entry).collect();
            fastrand::Rng::with_seed(seed).shuffle(&mut calls);
            let count = choose(&mut calls, &budget)?;
            Ok(calls[..count]
                .iter()
                .map(|call| call.extent.offset)
                .collect())
        });
        let mut outcomes: Vec<_> = outcomes.collect();
        outcomes.dedup();
        assert_eq!(outcomes.len(), 1, "the order of asking decided it");
        outcomes.remove(0)
    }

    #[test]
    fn a_call_that_can_never_fit_holds_up_no_other() {
        assert_eq!(sent(&[(0, 5.0), (0, 0.3), (1, 0.3)]), Ok(vec![1, 2]));
    }

    #[test]
    fn an_event_is_finished_before_cheaper_ones_begin() {
        let calls = [(0, 0.45), (0, 0.45), (1, 0.2), (2, 0.2), (3, 0.2)];
        assert_eq!(sent(&calls), Ok(vec![0, 1]));
    }

    #[test]
    fn a_dear_call_gives_way_where_it_would_end_the_run() {
        let calls = Vec::from_iter([(0, 0.99)].into_iter().chain((1..=40).map(|at| (at, 0.1))));
        assert_eq!(sent(&calls), Ok((1..=10).collect()));
    }

    #[test]
    fn a_round_is_refused_when_no_order_sends_enough() {
        let reason = sent(&[(0, 0.6); 21]).unwrap_err();
        assert!(reason.contains("only 1 of 21"), "{reason}");
    }
}
