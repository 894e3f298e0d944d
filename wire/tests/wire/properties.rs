use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;
use reenact_wire::*;
use serde_json::json;

use crate::support::*;

const TEXT: &str = "[a-cé🙂\"\\\\\n\r {}:]{0,90}";

fn id() -> impl Strategy<Value = String> {
    let ids = [
        "",
        "a",
        "b",
        "f.g:0",
        "call00002",
        "call00003",
        &"x".repeat(50),
    ];
    select(ids.map(String::from).to_vec())
}

fn untidy_message() -> impl Strategy<Value = Message> {
    let text = || prop_oneof!["[ \n]{0,2}", TEXT].prop_map(|text| Block::Text(text.into()));
    let arguments = select(vec!["", "{}", "{\"a\": [1]}", "[1]", "{\"a\":", "null"]);
    let call = (id(), arguments).prop_map(|(id, arguments)| call(&id, "f", arguments));
    let result = (id(), TEXT).prop_map(|(id, text)| result(&id, &text));
    let role = select(vec![Role::System, Role::Developer, Role::User]);
    prop_oneof![
        (role, vec(text(), 0..3)).prop_map(|(role, content)| message(role, content)),
        vec(prop_oneof![text(), call], 0..4).prop_map(|content| message(Role::Assistant, content)),
        result.prop_map(|result| message(Role::Tool, [result])),
    ]
}

/// A reply that `api` can express.
fn reply_of(api: Api) -> impl Strategy<Value = Reply> {
    let raw = match api {
        Api::Gemini | Api::VertexGemini => json!({"text": "hm", "thought": true}),
        Api::Bedrock => json!({"reasoningContent": {"redactedContent": "aG0="}}),
        Api::Anthropic | Api::VertexAnthropic => {
            json!({"type": "thinking", "thinking": "hm", "signature": "s"})
        }
        Api::OpenAiChat => json!({"reasoning_content": "hm", "reasoning_details": [{"data": "s"}]}),
        Api::OpenAiResponses => json!({"type": "reasoning", "id": "r", "encrypted_content": "s"}),
    };
    let thinking = Block::Reasoning(Reasoning {
        api: api.format(),
        raw,
    });
    // These APIs give arguments as an object, which is written again without spaces.
    let space = if matches!(api.format(), Api::Gemini | Api::Bedrock) {
        ""
    } else {
        " "
    };
    // Gemini does not count what it writes to its cache.
    let writes = if api.format() == Api::Gemini {
        0..1
    } else {
        0..9
    };
    let stop = select(vec![Stop::End, Stop::CutOff, Stop::Refusal]);
    let tokens = proptest::option::of([1..9999_u64, 0..9, writes, 0..9]);
    let parts = (any::<bool>(), TEXT, vec((id(), TEXT), 0..3), stop, tokens);
    parts.prop_map(move |(thinks, text, calls, stop, tokens)| {
        let mut content = Vec::from_iter(thinks.then(|| thinking.clone()));
        content.extend((!text.is_empty()).then(|| Block::Text(text.into())));
        let write = |(id, text): &(String, String)| {
            call(id, "f", &format!("{{\"z\":{space}{}}}", json!(text)))
        };
        content.extend(calls.iter().map(write));
        Reply {
            model: (api != Api::Bedrock).then(|| "m".into()),
            message: message(Role::Assistant, content),
            stop: if stop == Stop::End && !calls.is_empty() {
                Stop::ToolCalls
            } else {
                stop
            },
            usage: tokens
                .and_then(|[input, read, write, output]| usage(input, read, write, output)),
        }
    })
}

fn any_reply() -> impl Strategy<Value = (Api, Reply)> {
    select(Api::ALL.to_vec()).prop_flat_map(|api| (Just(api), reply_of(api)))
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(7),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn logs_are_read_back_as_written(messages in vec(untidy_message(), 0..8)) {
        prop_assert_eq!(read_messages(&write_messages(&messages)), Ok(messages));
    }

    #[test]
    fn any_conversation_is_sent_valid_and_whole(messages in vec(untidy_message(), 0..10)) {
        let request = Request { messages, ..question() };
        for api in Api::ALL {
            let read = received(&request, api);
            // Gemini gets no id for a call that had none.
            if api.format() != Api::Gemini {
                assert_valid(&read, api);
            }
            let sent = all_text(&read).join("\n");
            for text in all_text(&request).iter().filter(|text| !text.trim().is_empty()) {
                prop_assert!(sent.contains(&**text));
            }
        }
    }

    #[test]
    fn ids_stay_the_same_as_a_conversation_grows(messages in vec(untidy_message(), 1..10), cut: Index) {
        let earlier = Request { messages: messages[..cut.index(messages.len())].to_vec(), ..question() };
        let later = Request { messages, ..question() };
        for api in Api::ALL {
            let ids = call_ids(&received(&later, api));
            prop_assert!(ids.starts_with(&call_ids(&received(&earlier, api))));
        }
    }

    #[test]
    fn replies_are_read_back_as_written((api, reply) in any_reply()) {
        prop_assert_eq!(read_reply(api, &write_reply(api, &reply)), Ok(reply));
    }

    #[test]
    fn a_stream_split_anywhere_gives_the_same_reply(
        (api, reply) in any_reply(),
        piece_size in 1..200_usize,
        line_end in select(vec!["\n", "\r\n", "\r"]),
    ) {
        let stream = String::from_utf8(write_stream(api, &reply)).unwrap().replace('\n', line_end);
        prop_assert_eq!(streamed(api, stream.as_bytes(), piece_size), Ok(reply));
    }

    #[test]
    fn a_reply_cut_anywhere_is_malformed((api, reply) in any_reply(), cut: Index) {
        let (stream, body) = (write_stream(api, &reply), write_reply(api, &reply));
        let stream = &stream[..cut.index(stream.trim_ascii_end().len())];
        for read in [streamed(api, stream, 64), read_reply(api, &body[..cut.index(body.len())])] {
            prop_assert!(matches!(read, Err(ReplyError::Malformed(_))));
        }
    }
}

fn all_text(request: &Request) -> Vec<Text> {
    let texts = request.messages.iter().flat_map(Message::texts);
    let results = request.messages.iter().flat_map(Message::tool_results);
    texts
        .chain(results.map(|result| &result.text))
        .cloned()
        .collect()
}
