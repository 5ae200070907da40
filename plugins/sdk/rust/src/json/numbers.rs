//! Reading numbers exactly. serde_json reads some long numbers as their neighbours. Its feature
//! `float_roundtrip` mends that, but makes a small plugin a fifth larger.

use serde_json::{Number, Value};
use std::ops::Range;

/// From here on, a number with a point or an exponent may have been rounded as it was read.
const LEAST_INEXACT: f64 = (1_u64 << 53) as f64;
/// serde_json reads a number exactly if it has no exponent, and at most so many characters.
const SHORT: usize = 15;

/// Where the numbers in a JSON text are.
fn places(text: &str) -> impl Iterator<Item = Range<usize>> {
    let bytes = text.as_bytes();
    let mut at = 0;
    std::iter::from_fn(move || {
        while let Some(first) = bytes.get(at) {
            let start = at;
            at += 1;
            if *first == b'"' {
                at = end_of_string(text, at);
            } else if matches!(first, b'-' | b'0'..=b'9') {
                at += bytes[at..].iter().take_while(|byte| b"0123456789.eE+-".contains(byte)).count();
                return Some(start..at);
            }
        }
        None
    })
}

fn end_of_string(text: &str, mut at: usize) -> usize {
    while let Some(quote) = text[at..].find('"') {
        let backslashes = text.as_bytes()[at..at + quote].iter().rev().take_while(|byte| **byte == b'\\').count();
        at += quote + 1;
        if backslashes % 2 == 0 {
            return at;
        }
    }
    text.len()
}

pub fn may_be_misread(text: &str) -> bool {
    places(text).any(|place| place.len() > SHORT || text[place].bytes().any(|byte| byte.eq_ignore_ascii_case(&b'e')))
}

pub fn has_wide_integer(text: &str) -> bool {
    let is_wide = |number: &str| !number.contains(['.', 'e', 'E']) && read_integer(number).is_none();
    places(text).any(|place| is_wide(&text[place]))
}

fn read_integer(text: &str) -> Option<Number> {
    text.parse::<u64>().map(Number::from).or_else(|_| text.parse::<i64>().map(Number::from)).ok()
}

/// JSON makes no difference between `5.0` and `5`, but serde takes only the second for an integer.
fn read_one(text: &str) -> Option<Number> {
    read_integer(text).or_else(|| {
        let float: f64 = text.parse().ok()?;
        let is_whole = float.abs() < LEAST_INEXACT && (float as i64 as f64).to_bits() == float.to_bits();
        if is_whole { Some((float as i64).into()) } else { Number::from_f64(float) }
    })
}

/// Parses the text with each number's position in a list in its place, and then puts the numbers back.
pub fn parse_exactly(text: &str) -> serde_json::Result<Value> {
    let mut numbers = Vec::new();
    let mut numbered = String::new();
    let mut copied = 0;
    for place in places(text) {
        let Some(number) = read_one(&text[place.clone()]) else {
            return Err(serde::de::Error::custom(format_args!("{} is no number, or too large", &text[place])));
        };
        numbered += &text[copied..place.start];
        numbered += &numbers.len().to_string();
        numbers.push(number);
        copied = place.end;
    }
    let mut value = serde_json::from_str(&(numbered + &text[copied..]))?;
    put_back(&numbers, &mut value);
    Ok(value)
}

fn put_back(numbers: &[Number], value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(|item| put_back(numbers, item)),
        Value::Object(members) => members.values_mut().for_each(|member| put_back(numbers, member)),
        Value::Number(position) => {
            if let Some(number) = position.as_u64().and_then(|position| numbers.get(position as usize)) {
                *position = number.clone();
            }
        }
        _ => {}
    }
}
