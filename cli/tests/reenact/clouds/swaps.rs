//! Whole experiments, and the commands that read them afterwards.

use reenact_wire::Api;
use serde_json::json;

use super::{CLOUDS, SIGNATURE, on_cloud, thinking, thoughtful};
use crate::harness::{APIS, Mock, Project, SWAP, assert_has, assert_near, sales};

const JUDGE: &str = "judges = [{ model = 'neutral' }]";

#[test]
fn each_cloud_swaps_with_an_older_api_in_both_directions_and_passes_its_audit() {
    for (index, api) in CLOUDS.into_iter().enumerate() {
        for (turn, hosted) in ["old", "new"].into_iter().enumerate() {
            let (mock, other) = (Mock::new(thoughtful), APIS[(index + turn) % 3]);
            let cloud = on_cloud(api, &[hosted, "neutral"]);
            let settings = format!("{SWAP}\n{JUDGE}\nproviders.mock.api = '{other}'\n{cloud}");
            let project = Project::new(&mock, &sales(3), &settings);
            let summary = project.run().exits(0).summary();
            for arm in ["control", "swap"] {
                assert_near(&summary.metric(arm, "recall")["mean"], 1.0);
            }
            assert_eq!(summary.metric("swap", "judge")["n"], 3, "{api}");
            assert_near(&summary["spent_usd"], mock.spent_usd());

            let second_steps =
                mock.calls_where(|call| call.api == api && !call.results().is_empty());
            assert_eq!(second_steps.len(), 3, "{api}");
            for call in second_steps {
                assert_eq!((call.model(), call.json().get("model")), (hosted, None));
                assert_has(&call.body, &thinking(api).to_string());
                assert_has(&call.body, SIGNATURE);
            }
            let judged = mock.calls_where(|call| call.is_judge());
            assert!(
                judged
                    .iter()
                    .all(|call| call.api == api && call.request.output.is_some())
            );

            let (run, calls) = (project.last_run().display().to_string(), mock.count());
            project.reenact(&format!("audit {run}")).exits(0);
            let shown = project.reenact(&format!("show {run} e1")).exits(0);
            let shown = shown.prints("listed at $1050").stdout;
            assert_eq!(shown.contains("Hmm."), hosted == "new", "{api}");
            project.run().exits(0);
            assert_eq!(mock.count(), calls, "{api}");
        }
    }
}

#[test]
fn two_models_at_one_address_never_share_a_reply() {
    for api in CLOUDS {
        let mock = Mock::new(thoughtful);
        let settings = |id: &str| {
            format!(
                "{SWAP}\nmodels.new.id = '{id}'\n{}",
                on_cloud(api, &["old", "new"])
            )
        };
        let project = Project::new(&mock, &sales(2), &settings("first"));
        project.run().exits(0);
        let first = project.last_run().display().to_string();
        let id = "arn:aws:bedrock:us-east-1:1:profile/second@1";
        project.configure(&mock, &settings(id));
        project.run().exits(0);
        let second = project.last_run().display().to_string();
        assert_eq!(
            mock.calls_where(|call| call.model() == id).len(),
            4,
            "{api}"
        );
        let explained = project.reenact(&format!("cache explain {first} {second}"));
        explained.exits(0).prints("model");

        let calls = mock.count();
        project
            .reenact(&format!("cache rebuild {first} {second} --cache rebuilt"))
            .exits(0);
        project
            .reenact("run test.toml --cache rebuilt --out again")
            .exits(0);
        for shard in [0, 1] {
            let arguments =
                format!("run test.toml --cache rebuilt --shard {shard}/2 --out part{shard}");
            project.reenact(&arguments).exits(0);
        }
        project.reenact("merge part0 part1 --out merged").exits(0);
        project.reenact("audit merged").exits(0);
        assert_eq!(mock.count(), calls, "{api}");
    }
}

#[test]
fn streams_caps_and_cache_marks_leave_the_audit_whole() {
    let mut events = sales(3);
    for event in &mut events {
        event["params"] = json!({});
        event["messages"][0]["content"] = "You help the sales team. ".repeat(200).into();
    }
    for api in CLOUDS {
        let mock = Mock::new(thoughtful);
        let cloud = on_cloud(api, &["old", "new"]);
        let own = format!("prompt_cache = true\nstream = {}", api.can_stream());
        let project = Project::new(
            &mock,
            &events,
            &format!("{SWAP}\nbudget_usd = 5\n{cloud}{own}"),
        );
        assert_near(
            &project.run().exits(0).summary().metric("swap", "recall")["mean"],
            1.0,
        );
        for call in mock.calls() {
            assert_eq!(call.hints.stream, api.can_stream());
            assert!(call.request.params["max_tokens"].is_u64());
            let is_gemini = api.format() == Api::Gemini;
            assert_eq!(call.query.as_deref(), is_gemini.then_some("alt=sse"));
            assert_eq!(
                call.json().get("stream").is_some(),
                api == Api::VertexAnthropic
            );
            assert_eq!(call.body.contains(SIGNATURE), !call.results().is_empty());
        }
        let marked = mock.calls_where(|call| call.body.contains("cachePoint"));
        assert_eq!(!marked.is_empty(), api == Api::Bedrock);
        project
            .reenact(&format!("audit {}", project.last_run().display()))
            .exits(0);
    }
}

#[test]
fn a_judge_can_answer_by_a_tool_on_each_cloud_of_the_simulator() {
    let mut events = sales(3);
    events
        .iter_mut()
        .for_each(|event| event["model"] = reenact_simulator::MODELS[0].into());
    for api in CLOUDS {
        let project = Project::empty();
        project.write_lines("events.jsonl", &events);
        let [old, new, judge] = [0, 1, 2].map(|index| reenact_simulator::MODELS[index]);
        project.write(
            "test.toml",
            format!(
                "events = 'events.jsonl'\nvariants = [{{ name = 'swap', model = '{new}' }}]\n\
             judges = [{{ model = '{judge}' }}]\nchecks.fidelity_fail = 0\n\
             providers.sim = {{ api = '{api}', simulator = {{}} }}\n\
             models.{old}.provider = 'sim'\nmodels.{new}.provider = 'sim'\n\
             models.{judge} = {{ provider = 'sim', structured = 'tool' }}"
            ),
        );
        let summary = project.run().exits(0).summary();
        assert_eq!(summary.metric("swap", "judge")["n"], 3, "{api}");
    }
}
