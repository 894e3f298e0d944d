use reenact_variants::{Changes, Unchanged, apply};

use crate::{FROZEN, TAPE, call, event, results, sales, say, strings, validator};

fn cap(count: u32) -> Changes {
    Changes {
        max_calls: Some(count),
        ..Changes::default()
    }
}

#[test]
fn frozen_keeps_the_first_calls_and_the_rest_stay_available() {
    let logged = ["Tier 2", "$1,250", "40", "39"];
    for count in 0..=4 {
        let scenario = apply(&sales(), &cap(count), &FROZEN).unwrap();
        validator::assert_valid(&scenario);
        assert_eq!(
            results(&scenario.messages),
            logged[..=count.min(3) as usize]
        );
        assert_eq!(strings(scenario.tape.available()), logged[1..]);
        assert_eq!(scenario.cap.refused(), 3_u32.saturating_sub(count));
        assert_eq!(scenario.cap.is_reached(), count <= 3);
    }
}

#[test]
fn calls_past_the_cap_are_told_so() {
    let mut cap = apply(&sales(), &cap(1), &TAPE).unwrap().cap;
    assert!(!cap.is_reached());
    assert_eq!(cap.refuse(&call("stock", "{}")), None);
    assert!(cap.is_reached());
    let refusal = cap.refuse(&call("stock", "{}")).unwrap();
    assert!(refusal.text.contains("limit on tool calls"));
    assert_eq!((&*refusal.call_id, cap.refused()), ("c", 1));
}

#[test]
fn any_event_that_offers_tools_can_be_capped() {
    let capped = |tools| apply(&event(tools, &[say("user", "Hi")]), &cap(0), &TAPE);
    assert!(capped(&["search"]).unwrap().cap.is_reached());
    assert_eq!(capped(&[]).unwrap_err(), Unchanged::NoTools);
}
