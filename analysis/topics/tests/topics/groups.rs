//! The search for groups, on made-up questions.

use fastrand::Rng;
use reenact_topics::{
    Candidate, Group, Score, embedding_candidates, text_candidates, worse_groups,
};

pub const TOPICS: [&str; 6] = [
    "refunds", "delivery", "password", "invoice", "warranty", "voucher",
];

pub fn question(topic: usize, rng: &mut Rng) -> String {
    let opening = ["Tell me about", "I need help with", "Any news on"][rng.usize(..3)];
    let ending = ["today", "this week", "again", "soon"][rng.usize(..4)];
    format!("{opening} my {} {ending}?", TOPICS[topic])
}

fn search(questions: &[String], scores: &[Score], seed: u64) -> Vec<Group> {
    let questions = Vec::from_iter(questions.iter().map(String::as_str));
    worse_groups(&[], scores, &text_candidates(&questions, seed), seed)
}

fn alone(differences: impl Iterator<Item = f64>) -> Vec<Score> {
    let score = |(conversation, difference)| Score {
        conversation,
        difference,
    };
    differences.enumerate().map(score).collect()
}

#[test]
fn two_harmed_topics_are_named_and_a_helped_one_is_not() {
    let mut rng = Rng::with_seed(1);
    let questions = Vec::from_iter((0..300).map(|case| question(case % 6, &mut rng)));
    let scores = alone((0..300).map(|case| [-1.0, -0.6, 0.0, 0.0, 0.0, 0.0][case % 6]));
    let groups = search(&questions, &scores, 1);
    let described = Vec::from_iter(groups.iter().map(|group| &group.description));
    assert_eq!(
        described,
        [
            "questions that mention \"refunds\"",
            "questions that mention \"delivery\""
        ]
    );
    assert_eq!(groups[0].members, Vec::from_iter((0..300).step_by(6)));

    let helped = alone((0..300).map(|case| f64::from(case % 6 == 0)));
    let groups = search(&questions, &helped, 1);
    assert!(
        groups
            .iter()
            .all(|group| !group.description.contains("refunds"))
    );
}

#[test]
fn conversations_that_fail_whole_do_not_make_a_group() {
    let named = (0..200).filter(|&seed| {
        let mut rng = Rng::with_seed(seed);
        let (mut questions, mut scores) = (Vec::new(), Vec::new());
        for conversation in 0..50 {
            let (topic, difference) = (rng.usize(..6), -f64::from(rng.f64() < 0.2));
            for _ in 0..rng.usize(2..6) {
                questions.push(question(topic, &mut rng));
                scores.push(Score {
                    conversation,
                    difference,
                });
            }
        }
        !search(&questions, &scores, seed).is_empty()
    });
    let named = named.count();
    assert!(named <= 16, "{named} of 200");
}

#[test]
fn a_loss_in_the_later_turns_of_every_conversation_is_found() {
    let scores = Vec::from_iter((0..120).map(|case| Score {
        conversation: case / 4,
        difference: -f64::from(case % 4 == 3),
    }));
    let last_turns = Candidate {
        description: "last turns".into(),
        members: (3..120).step_by(4).collect(),
    };
    assert_eq!(worse_groups(&[], &scores, &[last_turns], 0).len(), 1);
}

#[test]
fn text_without_spaces_is_searched_too() {
    let texts = [
        "我想申请退款",
        "我想修改密码",
        "退货地址在哪里",
        "货款什么时候到",
    ];
    let questions = Vec::from_iter((0..80).map(|case| texts[case % 4].to_owned()));
    let groups = search(
        &questions,
        &alone((0..80).map(|case| -f64::from(case % 4 == 0))),
        0,
    );
    assert_eq!(groups[0].members, Vec::from_iter((0..80).step_by(4)));
}

#[test]
fn embeddings_find_a_topic_that_shares_no_word() {
    let mut rng = Rng::with_seed(2);
    let questions = Vec::from_iter((0..200).map(|case| format!("q{case}")));
    let questions = Vec::from_iter(questions.iter().map(String::as_str));
    let vectors = Vec::from_iter((0..200).map(|case| {
        Vec::from_iter((0..300).map(|place| f32::from(place % 5 == case % 5) + rng.f32()))
    }));
    let scores = alone((0..200).map(|case| -f64::from(case % 5 == 0)));
    assert_eq!(
        worse_groups(&[], &scores, &text_candidates(&questions, 0), 0),
        []
    );
    let groups = worse_groups(
        &[],
        &scores,
        &embedding_candidates(&questions, &vectors, 0),
        0,
    );
    assert_eq!(groups[0].members, Vec::from_iter((0..200).step_by(5)));
}

#[test]
fn no_questions_and_equal_scores_give_no_group() {
    assert_eq!(search(&[], &[], 0), []);
    let mut rng = Rng::with_seed(3);
    let questions = Vec::from_iter((0..90).map(|case| question(case % 6, &mut rng)));
    assert_eq!(search(&questions, &alone((0..90).map(|_| -0.1)), 0), []);
}

#[test]
fn copies_of_a_question_that_broke_do_not_make_its_words_a_group() {
    let names_a_topic = |&seed: &u64| {
        let rng = &mut Rng::with_seed(seed);
        let distinct = Vec::from_iter((0..100).map(|number| {
            let text = format!("{} {number}", question(number % 6, rng));
            (text, rng.u8(..10) == 0)
        }));
        let asked = Vec::from_iter((0..400).map(|_| &distinct[rng.usize(..100)]));
        let questions = Vec::from_iter(asked.iter().map(|own| own.0.as_str()));
        let scores = Vec::from_iter((0..400).map(|conversation| Score {
            conversation,
            difference: -f64::from(asked[conversation].1),
        }));
        let groups = worse_groups(
            &questions,
            &scores,
            &text_candidates(&questions, seed),
            seed,
        );
        groups
            .iter()
            .any(|group| !group.description.starts_with("events that ask"))
    };
    let named = (0..20).filter(names_a_topic).count();
    println!("A topic was named in {named} of 20 runs.");
    assert!(named <= 3);
}
