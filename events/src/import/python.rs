//! Reads a list or a dictionary as Python prints it, which is how data frames write one to CSV.

use std::iter::Peekable;
use std::str::Chars;

use serde_json::{Map, Value};

const DEEPEST: usize = 64;

pub(super) fn literal(text: &str) -> Option<Value> {
    let mut parser = Parser(text.trim().chars().peekable());
    let value = parser.value(DEEPEST)?;
    parser.0.next().is_none().then_some(value)
}

struct Parser<'a>(Peekable<Chars<'a>>);

impl Parser<'_> {
    fn value(&mut self, room: usize) -> Option<Value> {
        let room = room.checked_sub(1)?;
        while self.0.next_if(|letter| letter.is_whitespace()).is_some() {}
        match self.0.next()? {
            quote @ ('\'' | '"') => self.string(quote).map(Value::String),
            opening @ ('[' | '(') => {
                let mut items = Vec::new();
                while !self.closes(if opening == '[' { ']' } else { ')' }) {
                    items.push(self.value(room)?);
                }
                Some(items.into())
            }
            '{' => {
                let mut fields = Map::new();
                while !self.closes('}') {
                    let key = self.value(room)?;
                    self.0.next_if_eq(&':')?;
                    fields.insert(key.as_str()?.into(), self.value(room)?);
                }
                Some(fields.into())
            }
            first => self.word(first, room),
        }
    }

    /// NumPy prints no commas between items, so they count as space.
    fn closes(&mut self, closing: char) -> bool {
        while (self.0)
            .next_if(|&letter| letter.is_whitespace() || letter == ',')
            .is_some()
        {}
        self.0.next_if_eq(&closing).is_some()
    }

    fn word(&mut self, first: char, room: usize) -> Option<Value> {
        let mut word = String::from(first);
        while let Some(letter) =
            (self.0).next_if(|&letter| letter.is_alphanumeric() || "+-.".contains(letter))
        {
            word.push(letter);
        }
        match &*word {
            "array" => self.array(room),
            "None" | "nan" | "inf" | "-inf" => Some(Value::Null),
            "True" | "False" => Some((word == "True").into()),
            _ => word.parse().ok().map(Value::Number),
        }
    }

    /// NumPy prints an array inside another value as `array([…], dtype=object)`.
    fn array(&mut self, room: usize) -> Option<Value> {
        self.0.next_if_eq(&'(')?;
        let items = self.value(room)?;
        self.0.find(|&letter| letter == ')').map(|_| items)
    }

    fn string(&mut self, quote: char) -> Option<String> {
        let mut text = String::new();
        loop {
            text.push(match self.0.next()? {
                letter if letter == quote => return Some(text),
                '\\' => match self.0.next()? {
                    'n' => '\n',
                    'r' => '\r',
                    't' => '\t',
                    'x' => self.code_point(2)?,
                    'u' => self.code_point(4)?,
                    'U' => self.code_point(8)?,
                    letter @ ('\\' | '\'' | '"') => letter,
                    _ => return None,
                },
                letter => letter,
            });
        }
    }

    fn code_point(&mut self, digits: usize) -> Option<char> {
        let digits: String = self.0.by_ref().take(digits).collect();
        let number = u32::from_str_radix(&digits, 16).ok()?;
        Some(char::from_u32(number).unwrap_or(char::REPLACEMENT_CHARACTER))
    }
}
