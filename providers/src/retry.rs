//! How long to wait before another try, and when to give up.

use std::time::{Duration, SystemTime};

use reqwest::header::HeaderMap;

use crate::Cause;
use crate::classify::is_transient;

const FIRST_BACKOFF: Duration = Duration::from_millis(250);
const LONGEST_BACKOFF: Duration = Duration::from_secs(8);
/// For longer waits than these, it is better to stop the run and resume later.
const LONGEST_DELAY: Duration = Duration::from_secs(120);
const LONGEST_WAIT: Duration = Duration::from_secs(300);
/// A server that has never answered probably has a wrong address, so it gets few retries.
const FIRST_CONTACT_RETRIES: u32 = 3;
const FIRST_CONTACT_TIME: Duration = Duration::from_secs(3);

/// Retry and timeout limits for one call.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct RetryPolicy {
    /// The most tries after the first.
    pub retries: u32,
    /// The time allowed for each try, up to the reply's last byte.
    pub timeout: Duration,
}

impl Default for RetryPolicy {
    fn default() -> Self {
        Self {
            retries: 7,
            timeout: Duration::from_secs(600),
        }
    }
}

/// What a server's headers say about trying again.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct RetryHint {
    pub(crate) delay: Option<Duration>,
    pub(crate) should_retry: Option<bool>,
}

impl RetryHint {
    pub(crate) fn read(headers: &HeaderMap, now: SystemTime) -> Self {
        let text = |name: &str| headers.get(name)?.to_str().ok();
        let number = |name: &str, per_second: f64| {
            let number = text(name)?
                .parse::<f64>()
                .ok()
                .filter(|number| *number >= 0.0)?;
            Some(Duration::try_from_secs_f64(number / per_second).unwrap_or(Duration::MAX))
        };
        let date = || {
            httpdate::parse_http_date(text("retry-after")?)
                .ok()?
                .duration_since(now)
                .ok()
        };
        Self {
            delay: number("retry-after-ms", 1e3)
                .or_else(|| number("x-amz-retry-after", 1e3))
                .or_else(|| number("retry-after", 1.0))
                .or_else(date),
            should_retry: text("x-should-retry").and_then(|value| value.parse().ok()),
        }
    }

    /// Google and OpenAI also give the delay in an error's body, and a daily quota will not lift.
    pub(crate) fn or_in_body(self, body: &[u8]) -> Self {
        let body = String::from_utf8_lossy(body);
        let delay = ["retryDelay", "etry in ", "ry again in "]
            .into_iter()
            .find_map(|marker| {
                let rest = body
                    .split_once(marker)?
                    .1
                    .trim_start_matches(['\\', '"', ':', ' ']);
                let end =
                    rest.find(|letter: char| !letter.is_ascii_alphanumeric() && letter != '.');
                let written = rest[..end.unwrap_or(rest.len())].trim_end_matches('.');
                written
                    .parse::<jiff::SignedDuration>()
                    .ok()?
                    .try_into()
                    .ok()
            });
        let mut quotas = body.split("quotaId").skip(1);
        let is_daily = body.contains("Too many tokens per day")
            || quotas.any(|rest| {
                rest.split([',', '}'])
                    .next()
                    .is_some_and(|id| id.contains("PerDay"))
            });
        Self {
            delay: self.delay.or(delay),
            should_retry: self.should_retry.or(is_daily.then_some(false)),
        }
    }

    /// The server's delay, if it is short enough to sleep through.
    pub(crate) fn acceptable_delay(self) -> Option<Duration> {
        self.delay.filter(|delay| *delay <= LONGEST_DELAY)
    }
}

/// One call's retries so far.
#[derive(Debug, Default)]
pub(crate) struct Retries {
    made: u32,
    waited: Duration,
}

impl Retries {
    /// The wait before the next try, or the cause to give up with.
    ///
    /// `held` is how long the server has held all calls. A retry joins the back of the queue, so in
    /// a long queue it would take hours for one call to use up its own retries.
    pub(crate) fn next(
        &mut self,
        allowed: u32,
        cause: Cause,
        hint: RetryHint,
        held: Duration,
    ) -> Result<Duration, Cause> {
        if cause == Cause::NoMoney || !hint.should_retry.unwrap_or(is_transient(cause)) {
            return Err(cause);
        }
        let too_long = match cause {
            Cause::RateLimited | Cause::Unreachable => cause,
            _ => Cause::Unavailable,
        };
        // Jitter only ever lengthens the server's delay.
        let wait = match hint.delay {
            Some(delay) if delay > LONGEST_DELAY => return Err(too_long),
            Some(delay) => delay + delay.min(LONGEST_BACKOFF).mul_f64(fastrand::f64() / 4.0),
            // Most limits are by the minute, so the usual number of retries must outlast one.
            None if cause == Cause::RateLimited => (FIRST_BACKOFF * 2)
                .saturating_mul(2u32.pow(self.made.min(6)))
                .mul_f64(1.0 + fastrand::f64() / 4.0),
            None => backoff(self.made).mul_f64(1.0 - fastrand::f64() / 4.0),
        };
        if self.made >= allowed {
            return Err(cause);
        }
        self.made += 1;
        self.waited += wait;
        if self.waited.max(held) > LONGEST_WAIT {
            return Err(too_long);
        }
        Ok(wait)
    }

    /// Whether to give up on a server that has never answered, after a try that took this long.
    pub(crate) fn first_contact_failed(&self, took: Duration) -> bool {
        self.made >= FIRST_CONTACT_RETRIES || took + self.waited >= FIRST_CONTACT_TIME
    }
}

/// The wait after so many retries.
pub(crate) fn backoff(made: u32) -> Duration {
    FIRST_BACKOFF
        .saturating_mul(2u32.saturating_pow(made))
        .min(LONGEST_BACKOFF)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Every wait until the call gives up, in seconds, and the cause it ends with.
    fn waits(cause: Cause, delay_s: Option<u64>, should_retry: Option<bool>) -> (Vec<f64>, Cause) {
        let hint = RetryHint {
            delay: delay_s.map(Duration::from_secs),
            should_retry,
        };
        let (mut retries, mut waits) = (Retries::default(), Vec::new());
        loop {
            match retries.next(7, cause, hint, Duration::ZERO) {
                Ok(wait) => waits.push(wait.as_secs_f64()),
                Err(cause) => return (waits, cause),
            }
        }
    }

    #[test]
    fn backoff_doubles_to_eight_seconds_with_jitter() {
        fastrand::seed(1);
        let (waits, cause) = waits(Cause::ServerError, None, None);
        assert_eq!((waits.len(), cause), (7, Cause::ServerError));
        for (wait, full) in waits.into_iter().zip([0.25, 0.5, 1.0, 2.0, 4.0, 8.0, 8.0]) {
            assert!((0.75 * full..full).contains(&wait), "{wait} for {full}");
        }
    }

    #[test]
    fn the_servers_delay_is_obeyed_until_it_adds_up_to_minutes() {
        let (waits, cause) = waits(Cause::RateLimited, Some(60), None);
        assert_eq!((waits.len(), cause), (4, Cause::RateLimited));
        assert!(waits.iter().all(|wait| (60.0..=62.0).contains(wait)));
    }

    #[test]
    fn a_rate_limit_with_no_hint_is_outlasted_by_a_minute() {
        let (waits, _) = waits(Cause::RateLimited, None, None);
        assert!(waits.iter().sum::<f64>() > 60.0, "{waits:?}");
    }

    #[test]
    fn reads_a_delay_and_a_daily_quota_from_the_body() {
        let read = |body: &str| RetryHint::default().or_in_body(body.as_bytes());
        for (body, millis) in [
            (
                r#"{"error":{"details":[{"retryDelay": "34.07s"}]}}"#,
                34_070,
            ),
            (r#"{"error":{"message":"Please retry in 2.5s."}}"#, 2500),
            (
                r#"{"error":{"message":"Please try again in 1m20s. Visit"}}"#,
                80_000,
            ),
            (r#"{"error":{"message":"Please try again in 20ms."}}"#, 20),
        ] {
            assert_eq!(
                read(body).delay,
                Some(Duration::from_millis(millis)),
                "{body}"
            );
        }
        let quota = |id: &str| read(&format!(r#"{{"quotaId":"{id}","x":"PerDay"}}"#)).should_retry;
        assert_eq!(
            [
                quota("RequestsPerDayPerProject"),
                quota("RequestsPerMinute")
            ],
            [Some(false), None]
        );
    }

    #[test]
    fn a_long_delay_stops_the_run() {
        assert_eq!(
            waits(Cause::RateLimited, Some(121), None),
            (vec![], Cause::RateLimited)
        );
        assert_eq!(
            waits(Cause::ServerError, Some(u64::MAX), None),
            (vec![], Cause::Unavailable)
        );
    }

    #[test]
    fn a_gate_held_for_minutes_stops_a_call_on_its_first_try() {
        let held = Duration::from_secs(301);
        let next = Retries::default().next(7, Cause::RateLimited, RetryHint::default(), held);
        assert_eq!(next, Err(Cause::RateLimited));
    }

    #[test]
    fn the_server_decides_what_is_retried_unless_money_ran_out() {
        assert_eq!(waits(Cause::ServerError, None, Some(false)).0.len(), 0);
        assert_eq!(waits(Cause::RejectedRequest, None, Some(true)).0.len(), 7);
        assert_eq!(waits(Cause::NoMoney, None, Some(true)).0.len(), 0);
    }

    #[test]
    fn reads_each_form_of_delay() {
        let read = |pairs: &[(&'static str, &str)]| {
            let mut headers = HeaderMap::new();
            for (name, value) in pairs {
                headers.insert(*name, value.parse().unwrap());
            }
            RetryHint::read(&headers, SystemTime::UNIX_EPOCH)
                .delay
                .map(|delay| delay.as_millis())
        };
        assert_eq!(
            read(&[("retry-after-ms", "250"), ("retry-after", "9")]),
            Some(250)
        );
        assert_eq!(read(&[("retry-after", "1.5")]), Some(1500));
        assert_eq!(
            read(&[("retry-after", "Thu, 01 Jan 1970 00:00:07 GMT")]),
            Some(7000)
        );
        assert_eq!(
            read(&[("retry-after", "1e99")]),
            Some(Duration::MAX.as_millis())
        );
        for nonsense in ["-1", "NaN", "soon"] {
            assert_eq!(read(&[("retry-after", nonsense)]), None);
        }
    }
}
