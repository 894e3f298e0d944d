//! Reads times of day.

use super::token::Tokens;
use super::value::Moment;

/// 14:30, 14:30:05.250Z, 2:30 PM and 2pm. Seconds are passed over.
pub(super) fn time(tokens: &Tokens, at: usize) -> Option<((Moment, usize), usize)> {
    let hour = tokens.integer(at, 1..=2).filter(|&hour| hour < 24)?;
    let (mut minute, mut end) = (0, at + 1);
    if tokens.links_digits(end, ':') {
        minute = tokens
            .integer(end + 1, 2..=2)
            .filter(|&minute| minute < 60)?;
        end += 2;
        if tokens.links_digits(end, ':') {
            end += if tokens.links_digits(end + 2, '.') {
                4
            } else {
                2
            };
        }
        end += usize::from(tokens.at(end).touches() && tokens.at(end).reads("z"));
    }
    let on_dial = (1..=12).contains(&hour);
    let (hour, either_half, end) = match half_of_day(tokens, end).filter(|_| on_dial) {
        Some((offset, end)) => (hour % 12 + offset, false, end),
        None if end == at + 1 => return None,
        None => (
            hour,
            on_dial && end == at + 3 && !tokens.str(at).starts_with('0'),
            end,
        ),
    };
    let time = Moment::Time {
        minutes: hour * 60 + minute,
        either_half,
    };
    Some(((time, at), end))
}

/// The hours that "am" or "p.m." adds, and its end.
fn half_of_day(tokens: &Tokens, at: usize) -> Option<(u16, usize)> {
    let token = tokens.at(at);
    let dotted = tokens.at(at + 1).is('.') && tokens.at(at + 2).reads("m");
    let (names, end) = if dotted {
        (["a", "p"], at + 3)
    } else {
        (["am", "pm"], at + 1)
    };
    let half = names
        .iter()
        .position(|name| token.near() && token.reads(name))?;
    Some((12 * half as u16, end))
}

pub(super) fn zone_end(tokens: &Tokens, at: usize) -> usize {
    if tokens.links_digits(at, '+') || tokens.links_digits(at, '-') {
        at + if tokens.links_digits(at + 2, ':') {
            4
        } else {
            2
        }
    } else {
        at
    }
}
