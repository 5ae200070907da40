//! Read the schema of a SQLite database, and query it.

mod database;
mod rows;
mod statements;

use database::Database;
use rows::{Parameters, Rows};
use schemars::JsonSchema;
use serde::Serialize;
use toolbay_sdk::{Error, Json, Manifest, Result, export, tool};

const USUAL_ROWS: usize = 200;

/// Gives the SQL that made the database's tables, views, indexes and triggers.
#[tool(title = "Describe the database", read_only, open_world = false)]
fn describe_database(
    /// Describe only this table or view.
    table: Option<String>,
) -> Result<String> {
    let schema = Database::find()?.read(|connection| statements::schema(connection, table.as_deref()))?;
    match table {
        _ if !schema.is_empty() => Ok(schema),
        Some(table) => Err(Error::invalid(format!("There is no table or view {table:?}."))),
        None => Ok("The database has no tables.".into()),
    }
}

/// Runs one SQL statement that only reads, such as SELECT, and gives its rows.
#[tool(title = "Query the database", read_only, open_world = false)]
fn read_query(
    /// In SQLite's dialect.
    query: &str,
    /// Values for the statement's `?`, in order.
    #[serde(default)]
    parameters: Parameters,
    /// How many rows to give; 200 unless given.
    #[schemars(range(min = 1, max = 10_000))]
    limit: Option<usize>,
) -> Result<Json<Rows>> {
    let limit = limit.unwrap_or(USUAL_ROWS);
    Database::find()?.read(|connection| statements::read(connection, query, &parameters, limit)).map(Json)
}

#[derive(Serialize, JsonSchema)]
struct Written {
    /// How many rows were inserted, updated or deleted.
    changes: u64,
    /// The rows of the last statement, as from RETURNING.
    #[serde(skip_serializing_if = "Option::is_none")]
    returned: Option<Rows>,
}

/// Runs SQL statements that change the database, in one transaction: all take effect, or none does.
/// It works only if the operator has allowed writing.
#[tool(title = "Change the database", read_only = false, destructive, open_world = false)]
fn write_query(
    /// In SQLite's dialect, with no BEGIN or COMMIT.
    query: &str,
    /// Values for the statements' `?`, in order.
    #[serde(default)]
    parameters: Parameters,
) -> Result<Json<Written>> {
    Database::find()?.write(|connection| {
        let rows = statements::write(connection, query, &parameters, USUAL_ROWS)?;
        Ok(Json(Written {
            changes: connection.total_changes(),
            returned: rows.filter(|rows| !rows.columns.is_empty()),
        }))
    })
}

fn manifest(manifest: Manifest) -> Manifest {
    manifest
        .instructions("`describe_database` gives the tables that `read_query` can query.")
        .option(database::OPTION, "The database's file in the folder. It may be left out if there is only one.", None)
        .read(database::FOLDER, "The folder of the database. To allow changes, grant it with --write /data=DIR.")
        .tmp()
}

export!(describe_database, read_query, write_query; manifest = manifest);
