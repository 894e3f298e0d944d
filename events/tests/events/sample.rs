use proptest::prelude::*;
use reenact_events::{Place, Sample, Sampler, StratumSpec, seeded};
use serde_json::json;

use crate::{event, quick};

/// Event `i` is on line `i`. One in four is the new model's, and one in ten is flagged.
fn draw(seed: u64, strata: &[(&str, Option<u64>)], order: impl Iterator<Item = u64>) -> Sample {
    let spec = |&(table, n): &(&str, _)| StratumSpec {
        filter: toml::from_str(table).unwrap(),
        n,
    };
    let mut sampler = Sampler::new(seed, strata.iter().map(spec).collect());
    let mut event = event(json!({}));
    for line in order {
        event.id = line.to_string();
        event.model = Some(if line % 4 == 0 { "new" } else { "old" }.into());
        event.corrected = Some(line % 10 == 0);
        sampler.offer(
            Place {
                line,
                offset: 0,
                length: 0,
            },
            &event,
        );
    }
    sampler.finish()
}

fn lines(sample: &Sample) -> Vec<u64> {
    sample
        .members
        .iter()
        .map(|member| member.place.line)
        .collect()
}

#[test]
fn seeded_values_never_change() {
    assert_eq!(seeded(7, &["sample", "e1"]), 6_689_630_627_445_658_677);
    assert_ne!(seeded(7, &["ab", "c"]), seeded(7, &["a", "bc"]));
}

#[test]
fn an_event_belongs_to_its_first_stratum() {
    let strata = [
        ("corrected = true", None),
        ("model = 'new'", Some(5)),
        ("model = 'x'", Some(5)),
    ];
    let sample = draw(7, &strata, 0..100);
    let counts: Vec<_> = sample
        .strata
        .iter()
        .map(|s| (s.population, s.sampled))
        .collect();
    assert_eq!(
        (counts, sample.total),
        (vec![(10, 10), (20, 5), (0, 0)], 100)
    );
    for member in &sample.members {
        assert_eq!(
            member.stratum,
            Some(usize::from(member.place.line % 10 != 0))
        );
    }
}

#[test]
fn no_strata_means_every_event_in_a_seeded_order() {
    let sample = draw(7, &[], 0..50);
    assert!(sample.strata.is_empty() && sample.members.iter().all(|m| m.stratum.is_none()));
    let mut found = lines(&sample);
    assert_ne!(found, lines(&draw(8, &[], 0..50)));
    found.sort_unstable();
    assert_eq!(found, Vec::from_iter(0..50));
}

proptest! {
    #![proptest_config(quick())]

    #[test]
    fn a_larger_sample_extends_a_smaller_in_any_file_order(seed: u64, n in 0..30u64, more in 0..30u64) {
        let small = lines(&draw(seed, &[("", Some(n))], 0..80));
        let large = lines(&draw(seed, &[("", Some(n + more))], (0..80).rev()));
        prop_assert_eq!(&large[..n as usize], small);
    }

    #[test]
    fn every_prefix_has_each_stratum_in_proportion(seed: u64, new in 1..20u64, old in 1..60u64) {
        let sample = draw(seed, &[("model = 'new'", Some(new)), ("", Some(old))], 0..80);
        let mut seen = 0.0;
        for (index, member) in sample.members.iter().enumerate() {
            seen += f64::from(member.stratum == Some(0));
            let fair = (index + 1) as f64 * new as f64 / (new + old) as f64;
            prop_assert!((seen - fair).abs() < 1.0);
        }
    }
}
