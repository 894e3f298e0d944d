//! SIGHUP changes the share, and nothing else.

use reenact_wire::Api;

use super::{
    super::served::configure,
    by_hand::{ASK, CHAT, LAST_CHUNK, LAST_EVENTS, Peer, Rig},
};

fn reload(rig: &mut Rig, settings: &str, words: &str) {
    configure(
        &rig.project,
        &rig.upstream.origin,
        Api::OpenAiChat,
        settings,
    );
    rig.served.process.signal("HUP");
    rig.served.process.wait_until_it_says(words);
}

fn gets_candidate(rig: &Rig, user: usize) -> bool {
    let _client = Peer::post(
        &rig.served,
        CHAT,
        &format!("x-reenact-user: {user}\r\n"),
        ASK,
    );
    rig.upstream.accept().body().contains("new")
}

#[test]
fn a_new_share_takes_force_while_a_stream_goes_on() {
    let mut rig = Rig::new("split.share = 1.0");
    let (mut client, mut server) = rig.open_stream();
    reload(&mut rig, "split.share = 0", "new serves 0%");
    assert!(!gets_candidate(&rig, 1));
    assert!(
        rig.project
            .read("canary/canary.json")
            .contains(r#""share": 0.0"#)
    );
    server.send_chunk(LAST_EVENTS).send(LAST_CHUNK);
    client.read_until(LAST_CHUNK);

    reload(&mut rig, "split.share = 1.0", "new serves 100%");
    assert!(gets_candidate(&rig, 2));
    assert_eq!(rig.served.metric("split_share"), 1.0);
}

#[test]
fn any_other_change_is_refused_whole_and_it_serves_on() {
    let mut rig = Rig::new("split.share = 0");
    for (user, (settings, words)) in [
        (
            "split.share = 1.0\ncandidate = 'neutral'",
            "`candidate` has changed",
        ),
        (
            "split = { share = 1.0, by = 'user' }",
            "`split.by` has changed",
        ),
        ("", "`split` has changed"),
        ("split.share = 1", "would give the candidate every user"),
    ]
    .into_iter()
    .enumerate()
    {
        reload(&mut rig, settings, words);
        assert!(!gets_candidate(&rig, user));
    }
}

#[test]
fn a_share_that_cannot_be_saved_takes_force_with_a_warning() {
    let mut rig = Rig::new("split.share = 1.0");
    let manifest = rig.project.path("canary/canary.json");
    std::fs::remove_file(&manifest).unwrap();
    std::fs::create_dir(&manifest).unwrap();
    reload(&mut rig, "split.share = 0", "in force, but cannot be saved");
    assert!(!gets_candidate(&rig, 1));
}
