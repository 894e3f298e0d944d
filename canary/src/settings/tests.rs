use super::*;

const MODELS: &str = "incumbent = 'claude-sonnet-4-6'\ncandidate = 'claude-sonnet-5-5'\n";

fn parse(text: &str) -> Result<Canary, Error> {
    Canary::parse(Path::new("live/upgrade.toml"), text)
}

fn with_models(text: &str) -> Result<Canary, Error> {
    parse(&format!("{MODELS}{text}"))
}

#[track_caller]
fn assert_refused(read: Result<Canary, Error>, line: u32, words: &str) {
    let message = read.expect_err(words).to_string();
    let place = format!("live/upgrade.toml:{line}: ");
    assert!(
        message.starts_with(&place) && message.contains(words),
        "{message}"
    );
}

#[test]
fn one_line_records_on_loopback() {
    let canary = parse("incumbent = 'claude-sonnet-4-6'").unwrap();
    assert_eq!(canary.key, Key::new("upgrade", 0));
    assert_eq!(canary.listen.to_string(), "127.0.0.1:8787");
    assert_eq!(canary.out, Path::new("live/results/upgrade-canary"));
    assert_eq!((canary.keep, canary.max_body_bytes), (Keep::Text, 32 << 20));
    assert_eq!((canary.split, canary.shadow), (None, None));
    assert!(token::read(&canary.file).unwrap().is_none());
}

#[test]
fn both_tables_are_read() {
    let text = "[split]\nshare = 0.1\nby = 'user'\nwait_hours = 0.5\n\
                [shadow]\nshare = 1\nbudget_usd = 10";
    let canary = with_models(text).unwrap();
    let split = Split {
        share: 0.1,
        by: By::User,
        margin: 0.02,
        wait: Duration::from_secs(1800),
        first_byte: None,
        fall_back: false,
    };
    let shadow = Shadowing {
        share: 1.0,
        budget_usd: 10.0,
    };
    assert_eq!((canary.split, canary.shadow), (Some(split), Some(shadow)));
}

#[test]
fn only_loopback_needs_no_token() {
    for address in ["localhost:80", "[::1]:0", "127.0.0.2:9"] {
        let canary = with_models(&format!("listen = '{address}'")).unwrap();
        assert!(canary.listen.ip().is_loopback());
    }
    for address in ["0.0.0.0:80", "[::]:80", "192.0.2.1:80"] {
        let listen = format!("listen = '{address}'\n");
        assert_refused(with_models(&listen), 3, "callers must send a token");
        with_models(&(listen + "token_env = 'UNSET_TOKEN'")).unwrap();
    }
}

#[test]
fn a_mistake_is_given_its_line_and_its_fix() {
    for (text, line, words) in [
        ("[split]\nshare = 10", 4, "for 10% write 0.1"),
        ("[split]\nshare = '2.5 %'", 4, "for 2.5% write 0.025"),
        ("[split]\nshare = '100%'", 4, "for 100% write 1.0"),
        ("[split]\nshare = 10%", 4, "for 10% write 0.1"),
        ("[split]\nshare = '0.1'", 4, "without quotes"),
        ("[split]\nshare = -0.1", 4, "from 0 to 1"),
        ("[split]\nshare = nan", 4, "from 0 to 1"),
        ("[split]\nshare = 1", 4, "1.0 if you mean that, or 0.01"),
        ("[split]\nby = 'user'", 3, "`share` is missing"),
        ("[split]\nshare = 0.1\nby = 'users'", 5, "mean `user`?"),
        ("[split]\nshare = 0.1\nmargin = 2", 5, "for 2% write 0.02"),
        ("[split]\nshare = 0.1\nmargin = 0", 5, "over 0"),
        ("[split]\nshare = 0.1\nwait_hours = inf", 5, "0 to 8760"),
        ("[split]\nshare = 0.1\nfallback = true", 5, "`fall_back`?"),
        ("[split]\nshare = 0.1\nout = 'x'", 5, "move it to the top"),
        ("margin = 0.01\n[split]\nshare = 0.1", 3, "under [split]"),
        ("share = 0.1", 3, "under [split] or [shadow]"),
        ("fall_back = true", 3, "under [split]"),
        ("split = 0.1", 3, "a [split] table"),
        ("[shadow]\nshare = 0.1", 3, "`budget_usd` is missing"),
        ("[shadow]\nshare = 0.1\nbudget_usd = inf", 5, "0 or more"),
        (
            "keep = 'telemetry'\nshadow = { share = 0.1, budget_usd = 1 }",
            3,
            "pairs are text",
        ),
        ("repeats = 2", 3, "`repeats` is for experiments"),
        ("[[variants]]\nname = 'a'", 3, "one `candidate`"),
        ("listen = 'http://127.0.0.1:8787'", 3, "an IP address and"),
        ("listen = 8787", 3, "such as \"127.0.0.1:8787\""),
        ("token_env = 'sk-123'", 3, "not a variable's name"),
        ("max_body_mb = 0", 3, "0.001 to 1024"),
        ("max_in_flight = 0", 3, "1 to 100000"),
        ("drain_s = -1", 3, "0 to 3600"),
        ("out = '~/canary'", 3, "no `~`"),
        ("name = '../up'", 3, "no slash"),
        ("format = 2", 3, "upgrade Reenact"),
    ] {
        assert_refused(with_models(text), line, words);
    }
}

#[test]
fn the_models_must_make_a_comparison() {
    let lab = "providers.lab = { api = 'openai-chat', base_url = 'http://127.0.0.1:9/v1' }\n\
               models.a = { provider = 'lab' }\n\
               models.alias = { provider = 'lab', id = 'a' }\n\
               models.b = { provider = 'lab' }\n";
    let parse = |text: &str| parse(&format!("{lab}incumbent = 'a'\n{text}"));
    let (split, shadow) = (
        "split.share = 0.1",
        "shadow = { share = 1, budget_usd = 1 }",
    );
    assert_refused(parse("candidate = 'a'"), 6, "the incumbent itself");
    assert_refused(parse("candidate = 'alias'"), 6, "the incumbent itself");
    assert_refused(parse("candidate = 'c'"), 6, "not declared");
    assert_refused(parse(split), 6, "add `candidate");
    assert_refused(parse(&format!("candidate = 'b'\n{shadow}")), 7, "price");
    let other_api = "candidate = 'claude-sonnet-5-5'\n";
    assert_refused(parse(&format!("{other_api}{split}")), 6, "use [shadow]");
    parse(&format!("{other_api}{shadow}")).unwrap();
}
