//! Values between JSON and SQLite, with a bound on how many come back.

use crate::statements::explain;
use rusqlite::Statement;
use rusqlite::types::{self, ValueRef};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::slice::Iter;
use toolbay_sdk::{Error, Result, Value};

pub const MOST_BYTES: usize = 256 << 10;
const LONGEST_TEXT: usize = 16 << 10;
const LONGEST_BLOB: usize = 256;
/// Clients in JavaScript would round a larger integer.
const LARGEST_EXACT: u64 = (1 << 53) - 1;

#[derive(Default, Deserialize, JsonSchema)]
#[serde(transparent)]
pub struct Parameters(pub Vec<Option<Parameter>>);

#[derive(Deserialize, JsonSchema)]
#[serde(untagged)]
pub enum Parameter {
    Flag(bool),
    Integer(i64),
    Real(f64),
    Text(String),
}

#[derive(Serialize, JsonSchema)]
pub struct Rows {
    pub columns: Vec<String>,
    /// A blob is written as X'…', and an integer beyond 2^53 as a string.
    pub rows: Vec<Vec<Value>>,
    /// Whether there are more rows than these.
    pub truncated: bool,
}

pub fn bind(statement: &mut Statement, values: &mut Iter<Option<Parameter>>) -> Result<()> {
    for number in 1..=statement.parameter_count() {
        let value =
            match values.next().ok_or_else(|| Error::invalid("The query has more `?` than there are parameters."))? {
                None => types::Value::Null,
                Some(Parameter::Flag(flag)) => (*flag).into(),
                Some(Parameter::Integer(integer)) => (*integer).into(),
                Some(Parameter::Real(real)) => (*real).into(),
                Some(Parameter::Text(text)) => text.clone().into(),
            };
        statement.raw_bind_parameter(number, value)?;
    }
    Ok(())
}

pub fn check_all_used(values: Iter<Option<Parameter>>) -> Result<()> {
    if values.len() == 0 { Ok(()) } else { Err(Error::invalid("There are more parameters than the query has `?`.")) }
}

fn to_json(value: ValueRef) -> Value {
    match value {
        ValueRef::Null => Value::Null,
        ValueRef::Integer(integer) if integer.unsigned_abs() > LARGEST_EXACT => integer.to_string().into(),
        ValueRef::Integer(integer) => integer.into(),
        ValueRef::Real(real) if real.is_finite() => real.into(),
        ValueRef::Real(real) => real.to_string().into(),
        ValueRef::Text(bytes) => {
            let text = String::from_utf8_lossy(bytes);
            let shown = &text[..text.floor_char_boundary(LONGEST_TEXT)];
            if shown.len() == text.len() {
                text.into()
            } else {
                format!("{shown}… ({} bytes in all)", bytes.len()).into()
            }
        }
        ValueRef::Blob(bytes) => {
            let digits: String = bytes.iter().take(LONGEST_BLOB).map(|byte| format!("{byte:02X}")).collect();
            let rest = (bytes.len() > LONGEST_BLOB).then(|| format!("… ({} bytes in all)", bytes.len()));
            format!("X'{digits}'{}", rest.unwrap_or_default()).into()
        }
    }
}

impl Rows {
    /// Runs a statement. SQLite makes all its changes before it gives the first row.
    pub fn of(statement: &mut Statement, limit: usize) -> Result<Self> {
        let columns: Vec<_> = statement.column_names().map(String::from).collect();
        let mut found = Self { columns, rows: Vec::new(), truncated: false };
        let mut bytes = 0;
        let mut rows = statement.raw_query();
        while let Some(row) = rows.next().map_err(explain)? {
            let values: Vec<_> = (0..found.columns.len()).map(|at| to_json(row.get_ref_unwrap(at))).collect();
            bytes += values.iter().map(|value| value.as_str().map_or(8, |text| text.len() + 3)).sum::<usize>();
            if found.rows.len() == limit || bytes > MOST_BYTES && !found.rows.is_empty() {
                found.truncated = true;
                break;
            }
            found.rows.push(values);
        }
        Ok(found)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use toolbay_sdk::json;

    fn rows(sql: &str, limit: usize) -> Rows {
        Rows::of(&mut rusqlite::Connection::open_in_memory().unwrap().prepare(sql).unwrap(), limit).unwrap()
    }

    #[test]
    fn no_value_changes_on_its_way() {
        let found = rows("SELECT NULL, 9007199254740991, -9007199254740993, 1.5, 9e999, 'é', x'00ff'", 1);
        let expected = json!([[null, 9007199254740991_i64, "-9007199254740993", 1.5, "inf", "é", "X'00FF'"]]);
        assert_eq!((json!(found.rows), found.truncated), (expected, false));
    }

    #[test]
    fn an_endless_query_ends_at_the_rows_or_the_bytes_that_may_be_given() {
        let endless =
            |value| format!("WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT {value} FROM n");
        let few = rows(&endless("i"), 3);
        assert_eq!((json!(few.rows), few.truncated), (json!([[1], [2], [3]]), true));
        let wide = rows(&endless("hex(zeroblob(100000))"), 10_000);
        assert!(wide.truncated && json!(wide.rows).to_string().len() <= MOST_BYTES);
        assert!(wide.rows[0][0].as_str().unwrap().ends_with("0… (200000 bytes in all)"));
    }
}
