//! The official SDKs, with nothing changed but their base URL.

use serde_json::json;

use super::app::{Log, serve};
use super::sdks::{assert_recorded, shop};
use crate::harness::{APIS, Call, Mock, Response};

const PRODUCTS: [&str; 2] = ["kettle", "toaster"];

/// Turns away the first call and a loop's second, for the SDK to try again.
fn assistant(call: &Call) -> Response {
    let question = call.question();
    let product = question.rsplit(' ').next().unwrap().trim_end_matches('?');
    match (call.number, call.results().last()) {
        (0 | 2, _) => Response::error(529, "overloaded_error", "Busy."),
        (_, None) => Response::tool_call("get_price", &json!({"product": product}).to_string()),
        (_, Some(result)) => Response::text(&format!("Voilà, the {product}: {result}")),
    }
}

#[test]
#[ignore = "needs the Python packages: see .ci/run"]
fn the_official_sdks_stream_tool_loops_as_they_do_without_the_proxy() {
    for api in APIS {
        let (direct, behind) = (Mock::new(assistant), Mock::new(assistant));
        let expected = shop(api, &direct.origin, "old", &PRODUCTS);
        let (project, served) = serve(&behind, api, "");
        let turns = shop(api, &served.origin, "old", &PRODUCTS);
        let log = Log::at_the_end(&project, served);

        let bodies =
            |mock: &Mock| Vec::from_iter(mock.calls().iter().map(|call| call.body.clone()));
        assert_eq!((bodies(&behind), behind.count()), (bodies(&direct), 6));
        for (turn, expected) in turns.iter().zip(&expected) {
            assert_eq!(turn["answer"], expected["answer"]);
            assert!(turn["answer"].as_str().unwrap().contains('$'));
        }
        assert_recorded(&project, &log, &turns);
    }
}
