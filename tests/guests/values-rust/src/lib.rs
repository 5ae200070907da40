//! The tools through which the table of awkward values is sent. Each SDK has a twin of this plugin.

#[cfg(test)]
mod rules;

use base64::prelude::{BASE64_STANDARD, Engine};
use chrono::{DateTime, FixedOffset};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use toolbay_sdk::*;

#[derive(Serialize, JsonSchema)]
struct Boxed<T> {
    value: T,
}

#[derive(Deserialize, Serialize, JsonSchema)]
struct Entry {
    name: String,
    tags: Vec<String>,
    child: Option<Box<Entry>>,
}

macro_rules! echoes {
    ($($name:ident: $ty:ty),*) => {$(
        /// Returns its value.
        #[tool(read_only)]
        fn $name(value: $ty) -> Json<Boxed<$ty>> {
            Json(Boxed { value })
        }
    )*};
}

echoes!(text: String, integer: i64, number: f64, flag: bool, gaps: Vec<Option<i64>>);
echoes!(counts: BTreeMap<String, Option<i64>>, moment: DateTime<FixedOffset>, entry: Entry);

/// Returns its bytes.
#[tool(read_only)]
fn blob(value: &str) -> Result<Json<Boxed<String>>> {
    Ok(Json(Boxed { value: BASE64_STANDARD.encode(BASE64_STANDARD.decode(value)?) }))
}

/// Returns its object as free-form data.
#[tool(read_only)]
fn data(value: serde_json::Map<String, Value>) -> Json<serde_json::Map<String, Value>> {
    Json(value)
}

fn ten() -> Option<i64> {
    Some(10)
}

/// Says which limit it was given.
#[tool(read_only)]
fn limit(#[serde(default = "ten")] value: Option<i64>) -> String {
    json!(value).to_string()
}

/// Divides.
#[tool(read_only)]
fn ratio(a: f64, b: f64) -> Json<Boxed<f64>> {
    Json(Boxed { value: a / b })
}

/// Names the entries in a map and a tuple.
#[tool(read_only)]
fn nested(by_name: BTreeMap<String, Entry>, pair: (String, Entry)) -> String {
    let names: String = by_name.into_values().map(|entry| entry.name).collect();
    format!("{names} {} {}", pair.0, pair.1.name)
}

/// Its own path.
#[resource(uri = "values://all/{+path}")]
fn all(path: String) -> String {
    path
}

/// The sum of the numbers in its path.
#[resource(uri = "values://sum{/numbers*}")]
fn sum(numbers: Vec<u32>) -> String {
    numbers.iter().sum::<u32>().to_string()
}

export!(text, integer, number, flag, gaps, counts, moment, entry, blob, data, limit, ratio, nested, all, sum);
