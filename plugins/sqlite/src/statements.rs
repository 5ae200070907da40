//! Running a model's SQL, which must stay within this database and this transaction.

use crate::rows::{self, MOST_BYTES, Parameters, Rows};
use rusqlite::fallible_iterator::FallibleIterator;
use rusqlite::hooks::{AuthAction, AuthContext, Authorization};
use rusqlite::{Batch, Connection, ErrorCode};
use toolbay_sdk::{Error, Result};

/// The pragmas that may be given an argument. Others could switch off the journal or the checks.
const HARMLESS_PRAGMAS: [&str; 12] = [
    "application_id",
    "foreign_key_check",
    "foreign_key_list",
    "index_info",
    "index_list",
    "index_xinfo",
    "integrity_check",
    "quick_check",
    "table_info",
    "table_list",
    "table_xinfo",
    "user_version",
];

fn authorize(context: AuthContext) -> Authorization {
    match context.action {
        AuthAction::Attach { .. } | AuthAction::Detach { .. } | AuthAction::Transaction { .. } => Authorization::Deny,
        // The library cannot tell what an ATTACH is whose file is an expression.
        AuthAction::Unknown { .. } => Authorization::Deny,
        AuthAction::Pragma { pragma_name, pragma_value: Some(_) }
            if !HARMLESS_PRAGMAS.iter().any(|known| known.eq_ignore_ascii_case(pragma_name)) =>
        {
            Authorization::Deny
        }
        _ => Authorization::Allow,
    }
}

fn guarded<T>(connection: &mut Connection, work: impl FnOnce(&Connection) -> Result<T>) -> Result<T> {
    connection.authorizer(Some(authorize))?;
    let result = work(connection);
    connection.authorizer(None::<fn(AuthContext) -> Authorization>)?;
    result
}

pub fn explain(error: rusqlite::Error) -> Error {
    match error {
        rusqlite::Error::MultipleStatement => Error::invalid("read_query takes one statement."),
        error if error.sqlite_error_code() == Some(ErrorCode::AuthorizationForStatementDenied) => {
            Error::invalid("ATTACH, BEGIN, COMMIT, ROLLBACK and pragmas that change a setting are not allowed.")
        }
        // Its own text repeats all the SQL.
        rusqlite::Error::SqlInputError { msg, offset, .. } => {
            Error::invalid(format!("{msg}, at byte {offset} of the statement"))
        }
        error => error.into(),
    }
}

pub fn read(connection: &mut Connection, sql: &str, parameters: &Parameters, limit: usize) -> Result<Rows> {
    connection.execute_batch("PRAGMA query_only = ON")?;
    guarded(connection, |connection| {
        let mut statement = connection.prepare(sql).map_err(explain)?;
        if !statement.readonly() {
            return Err(Error::invalid("This statement would change the database, which only write_query does."));
        }
        if statement.column_count() == 0 {
            return Err(Error::invalid("The query holds no statement that gives rows."));
        }
        let mut values = parameters.0.iter();
        rows::bind(&mut statement, &mut values)?;
        rows::check_all_used(values)?;
        Rows::of(&mut statement, limit)
    })
}

/// Returns the rows of the last statement.
pub fn write(connection: &mut Connection, sql: &str, parameters: &Parameters, limit: usize) -> Result<Option<Rows>> {
    guarded(connection, |connection| {
        let mut statements = Batch::new(connection, sql);
        let mut values = parameters.0.iter();
        let mut last = None;
        while let Some(mut statement) = statements.next().map_err(explain)? {
            rows::bind(&mut statement, &mut values)?;
            last = Some(Rows::of(&mut statement, limit)?);
        }
        rows::check_all_used(values)?;
        Ok(last)
    })
}

pub fn schema(connection: &Connection, table: Option<&str>) -> Result<String> {
    let mut statement = connection.prepare(
        "SELECT sql FROM sqlite_schema
         WHERE sql IS NOT NULL AND substr(name, 1, 7) != 'sqlite_' AND (?1 IS NULL OR tbl_name = ?1 COLLATE NOCASE)
         ORDER BY tbl_name, type NOT IN ('table', 'view'), name",
    )?;
    let mut schema = String::new();
    for sql in
        statement.query_map([table], |row| Ok(String::from_utf8_lossy(row.get_ref(0)?.as_bytes()?).into_owned()))?
    {
        if schema.len() > MOST_BYTES {
            return Ok(schema + "-- There is more. Give `table`, or query sqlite_schema.");
        }
        schema += &format!("{};\n", sql?);
    }
    Ok(schema.trim_end().into())
}

#[cfg(test)]
mod tests {
    use super::*;
    use toolbay_sdk::json;

    fn database() -> Connection {
        let connection = Connection::open_in_memory().unwrap();
        connection.execute_batch("CREATE TABLE t (a, b); INSERT INTO t VALUES (1, 'x'), (2, 'y')").unwrap();
        connection
    }

    #[test]
    fn no_statement_leaves_the_database_or_the_transaction() {
        let none = Parameters::default();
        for sql in ["ATTACH ':memory:' AS o", "ATTACH ':mem' || 'ory:' AS o", "COMMIT", "PRAGMA journal_mode = OFF"] {
            for refused in [read(&mut database(), sql, &none, 9).err(), write(&mut database(), sql, &none, 9).err()] {
                assert!(refused.unwrap().to_string().contains("not allowed"), "{sql}");
            }
        }
        for sql in
            ["DELETE FROM t RETURNING a", "SELECT 1; DELETE FROM t", "PRAGMA user_version = 2", "VACUUM INTO 'x'", ""]
        {
            assert!(read(&mut database(), sql, &none, 9).is_err(), "{sql}");
        }
        assert_eq!(read(&mut database(), "PRAGMA table_info(t); -- Both.", &none, 9).unwrap().rows.len(), 2);
    }

    #[test]
    fn values_are_bound_in_order_across_statements_and_all_must_be_used() {
        let sql = "INSERT INTO t VALUES (?, ?); SELECT b FROM t WHERE a = ?";
        let with = |values| write(&mut database(), sql, &toolbay_sdk::serde_json::from_value(values).unwrap(), 9);
        assert_eq!(json!(with(json!([3, "'; --", 3])).unwrap().unwrap().rows), json!([["'; --"]]));
        assert!(with(json!([3, "z"])).is_err() && with(json!([3, "z", 3, 4])).is_err());
    }
}
