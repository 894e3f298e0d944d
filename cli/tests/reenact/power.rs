//! `reenact power`, for rates and from a run.

use serde_json::Value;

use crate::harness::{Mock, Project, SWAP, assert_near, faithful, sales};

#[test]
fn rates_give_a_power_a_size_and_days_however_they_are_typed() {
    let project = Project::empty();
    let ask = |rest: &str| project.reenact(&format!("power --rates {rest}")).exits(0);
    let clean = ask("0.03,0.16 --n 30 --json").json();
    assert_eq!((clean["power"].as_f64().unwrap() * 1e4).round(), 1806.0);
    for typed in ["3%,16%", "3%, 16%", ".03 .16"] {
        assert_eq!(ask(&format!("{typed} --n 30 --json")).json(), clean);
    }
    let canary = ask("3%,16% --power 80% --per-day 200 --share 5% --json").json();
    assert_eq!([&canary["n"], &canary["days"]], [85, 9]);
    ask("3%,16% --per-day 20")
        .prints("80% power is 85 events an arm (80.55%)")
        .prints("single look");
}

#[test]
fn a_question_with_no_answer_says_why() {
    let project = Project::empty();
    for (arguments, says) in [
        ("--rates 3,16", "write 3%"),
        ("--rates 0,03,0,16", "decimal points"),
        ("--rates nan,0.1", "not a share"),
        ("--rates 0.1,0.1", "equal"),
        ("--rates 0.5,0.5001", "more than 1,000,000 events an arm"),
        ("--rates 0.1,0.2 --n 0", "from 1 to 1,000,000"),
        ("--rates 0.1,0.2 --n 9 --power 0.8", "cannot be used with"),
        ("--rates 0.1,0.2 --power 80", "write 80%"),
        ("--rates 0.1,0.2 --power 1", "from 0.5 to 0.9999"),
        ("--rates 0.1,0.2 --alpha 0", "alpha must be"),
        ("--rates 0.1,0.2 --per-day 0", "above 0"),
        ("--from nowhere", "--effect"),
        ("--from nowhere --effect 0.05", "cannot read nowhere"),
    ] {
        project
            .reenact(&format!("power {arguments}"))
            .exits(2)
            .says(says);
    }
}

fn plan_from_last_run(project: &Project) -> Value {
    let run = project.last_run();
    let arguments = format!("power --from {} --effect 0.1 --json", run.display());
    project.reenact(&arguments).exits(0).json()
}

#[test]
fn a_run_served_from_the_cache_is_priced_as_the_one_that_paid() {
    let mock = Mock::new(faithful);
    let settings = format!("{SWAP}\nrepeats = 2\njudges = [{{ model = 'neutral' }}]");
    let project = Project::new(&mock, &sales(6), &settings);
    let paid = project.run().exits(0).summary();
    assert_eq!(paid["noise"]["judge"]["events"], 6);
    let first = plan_from_last_run(&project);
    assert_near(&project.run().exits(0).summary()["spent_usd"], 0.0);
    assert_eq!(plan_from_last_run(&project), first);

    let cost = |arm: &str, key: &str| paid.arm(arm)["usage"][key].as_f64().unwrap();
    let both = |key| cost("control", key) + cost("swap", key);
    assert!(both("judge_cost_usd") > 0.0 && both("probe_cost_usd") > 0.0);
    let per_event = (both("total_cost_usd") + both("judge_cost_usd")) / 12.0;
    assert_eq!([&first["events"], &first["repeats"]], [30, 1]);
    assert_near(&first["usd"], 30.0 * per_event + both("probe_cost_usd"));
}

#[test]
fn a_judge_with_no_price_leaves_the_cost_unknown() {
    let mock = Mock::new(faithful);
    let settings =
        format!("{SWAP}\nmodels.free.provider = 'mock'\njudges = [{{ model = 'free' }}]");
    let project = Project::new(&mock, &sales(6), &settings);
    project.run().exits(0);
    assert_eq!(plan_from_last_run(&project).get("usd"), Some(&Value::Null));
}
