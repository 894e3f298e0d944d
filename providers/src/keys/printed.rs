//! Reads what a key command printed: a bare token, or the JSON of a cloud's own tool.

use std::time::{Duration, SystemTime};

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use serde_json::Value;

use super::credential::{Auth, Credential};
use super::key::Key;
use super::sigv4::AwsKey;

const TOKEN_KEYS: [&str; 3] = ["access_token", "accessToken", "token"];
const EXPIRY_KEYS: [&str; 5] = [
    "Expiration",
    "expires_on",
    "expires_at",
    "token_expiry",
    "exp",
];
const EXPECTED: &str = "it must print only a token, or JSON with `access_token` or `AccessKeyId`";

/// The key, and when it expires if that is told. No error quotes the output.
pub(super) fn read(
    output: &str,
    auth: &Auth,
    aws_region: Option<&str>,
    now: SystemTime,
) -> Result<(Key, Option<SystemTime>), String> {
    let output = output.trim();
    let json = match output.starts_with('{') {
        true => serde_json::from_str(output).map_err(|_| EXPECTED)?,
        false => serde_json::json!({"token": output}),
    };
    let text = |key: &str| json[key].as_str().filter(|text| !text.is_empty());
    if let (Some(id), Some(secret)) = (text("AccessKeyId"), text("SecretAccessKey")) {
        let region = aws_region
            .ok_or("it printed an AWS access key, which needs api = \"bedrock\" and a `region`")?;
        let key = AwsKey::new(id, secret, text("SessionToken"), region);
        return Ok((
            Key::Aws(key.map_err(|error| error.to_string())?),
            expiry(&json, now),
        ));
    }
    let token = TOKEN_KEYS.into_iter().find_map(text);
    let token = token
        .filter(|token| !token.contains(char::is_whitespace))
        .ok_or(EXPECTED)?;
    let credential =
        Credential::new(token.into(), auth.clone()).map_err(|error| error.to_string())?;
    let expires = expiry(&json, now).or_else(|| expiry(&claims(token)?, now));
    Ok((Key::Header(credential), expires))
}

/// The claims of a token that is a JWT, as Microsoft Entra's are.
fn claims(token: &str) -> Option<Value> {
    serde_json::from_slice(&URL_SAFE_NO_PAD.decode(token.split('.').nth(1)?).ok()?).ok()
}

fn expiry(json: &Value, now: SystemTime) -> Option<SystemTime> {
    let seconds = |value: &Value| {
        Duration::try_from_secs_f64(value.as_f64().or_else(|| value.as_str()?.parse().ok())?).ok()
    };
    let time = |value: &Value| match seconds(value) {
        Some(since_1970) => SystemTime::UNIX_EPOCH.checked_add(since_1970),
        None => value
            .as_str()?
            .parse::<jiff::Timestamp>()
            .ok()?
            .try_into()
            .ok(),
    };
    let stated = EXPIRY_KEYS.iter().find_map(|key| time(&json[key]));
    stated.or_else(|| now.checked_add(seconds(&json["expires_in"])?))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn at(seconds: u64) -> SystemTime {
        SystemTime::UNIX_EPOCH + Duration::from_secs(seconds)
    }

    #[test]
    fn each_tool_gives_its_secrets_and_its_expiry() {
        let jwt = format!("e30.{}.c2ln", URL_SAFE_NO_PAD.encode(r#"{"exp":900}"#));
        let aws = r#"{"Version":1,"AccessKeyId":"id","SecretAccessKey":"s","SessionToken":"t",
            "Expiration":"1970-01-01T01:00:00+00:00"}"#;
        for (output, secrets, expires) in [
            ("ya29.abc\r\n", vec!["ya29.abc"], None),
            (&jwt, vec![&*jwt], Some(900)),
            (
                r#"{"access_token":"a","expires_in":60}"#,
                vec!["a"],
                Some(160),
            ),
            (
                r#"{"accessToken":"a","expires_on":"700"}"#,
                vec!["a"],
                Some(700),
            ),
            (r#"{"token":"a","expires_in":1e300}"#, vec!["a"], None),
            (aws, vec!["id", "s", "t"], Some(3600)),
        ] {
            let (key, told) = read(output, &Auth::Bearer, Some("us-east-1"), at(100)).unwrap();
            assert_eq!(
                (key.secrets(), told),
                (secrets, expires.map(at)),
                "{output}"
            );
        }
    }

    #[test]
    fn other_output_is_refused_without_being_quoted() {
        let aws = r#"{"AccessKeyId":"hunter2","SecretAccessKey":"hunter2"}"#;
        for output in [
            "",
            "Your token: hunter2",
            "{hunter2",
            r#"{"a":"hunter2"}"#,
            "hunter2é",
            aws,
        ] {
            let error = read(output, &Auth::Bearer, None, at(0)).unwrap_err();
            assert!(!error.contains("hunter2"), "{error}");
        }
    }
}
