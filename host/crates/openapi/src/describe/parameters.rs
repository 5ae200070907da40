//! An operation's parameters, in either version's form.

use super::Operation;
use super::security::Security;
use crate::document::{items, members, scalar};
use crate::media;
use serde_json::{Value, json};
use std::sync::LazyLock;
use toolbay_core::braces;
use toolbay_core::egress::is_transport_header;
use toolbay_core::model::{Field, Location, Style};
use toolbay_core::text::quoted;

/// The host sets these. OpenAPI says to ignore a parameter with one of the first three names.
const HOSTS: [&str; 5] = ["accept", "content-type", "authorization", "cookie", "accept-encoding"];

pub struct Parameter<'a> {
    pub field: Field,
    pub schema: &'a Value,
    pub description: Option<&'a str>,
    pub required: bool,
}

pub struct Parameters<'a> {
    /// Swagger's `body` and `formData` parameters.
    pub in_body: Vec<&'a Value>,
    pub others: Vec<Parameter<'a>>,
}

pub fn field(name: &str, location: Location, style: Style) -> Field {
    Field { location, style, explode: false, ..Field::member(name) }
}

/// Sets what a parameter, or the encoding of a body's member, says of how its value is written.
pub fn take_style(field: &mut Field, said: &Value, is_swagger: bool) {
    if is_swagger {
        field.explode = said["collectionFormat"] == "multi";
        field.style = match said["collectionFormat"].as_str() {
            Some("ssv") => Style::SpaceDelimited,
            Some("tsv") => Style::TabDelimited,
            Some("pipes") => Style::PipeDelimited,
            _ => field.style,
        };
        return;
    }
    let is_in_pairs = !matches!(field.location, Location::Path | Location::Header);
    field.style = match said["style"].as_str() {
        Some("label") if field.location == Location::Path => Style::Label,
        Some("matrix") if field.location == Location::Path => Style::Matrix,
        Some("spaceDelimited") => Style::SpaceDelimited,
        Some("pipeDelimited") => Style::PipeDelimited,
        Some("deepObject") if is_in_pairs => Style::DeepObject,
        _ => field.style,
    };
    field.explode = said["explode"].as_bool().unwrap_or(field.style == Style::Form && said["style"] != "simple");
    field.keeps_reserved = said["allowReserved"] == true && field.location == Location::Query;
}

pub fn of<'a>(operation: &Operation<'a>, security: &Security) -> Result<Parameters<'a>, String> {
    let mut declared = Vec::<&Value>::new();
    let mut seen = std::collections::HashSet::new();
    // An operation's own parameter takes the place of its path's.
    for parameter in items(&operation.own["parameters"]).chain(items(&operation.shared["parameters"])) {
        let parameter = operation.document.resolve(parameter)?;
        let name = scalar(&parameter["name"]).unwrap_or_default();
        let name = if parameter["in"] == "header" { name.to_ascii_lowercase() } else { name };
        if seen.insert((parameter["in"].as_str(), name)) {
            declared.push(parameter);
        }
    }
    let (in_body, declared): (Vec<_>, Vec<_>) =
        declared.into_iter().partition(|parameter| parameter["in"] == "body" || parameter["in"] == "formData");

    let path = operation.path.split('#').next().unwrap_or_default();
    let mut others = Vec::<Parameter>::new();
    for variable in braces::names_in(path) {
        static TEXT: LazyLock<Value> = LazyLock::new(|| json!({ "in": "path", "type": "string" }));
        if others.iter().all(|known| known.field.name != variable) {
            let is_its =
                |one: &&&Value| one["in"] == "path" && scalar(&one["name"]).is_some_and(|name| name == variable);
            others.push(parameter(
                operation,
                declared.iter().find(is_its).map_or(&TEXT, |one| one),
                variable,
                Location::Path,
            ));
        }
    }
    for one in declared {
        let name = scalar(&one["name"]).filter(|name| !name.is_empty()).ok_or("one of its parameters has no name")?;
        let location = match one["in"].as_str().unwrap_or_default() {
            "path" => continue,
            "query" => Location::Query,
            "header" => Location::Header,
            "cookie" => Location::Cookie,
            other => {
                return Err(format!(
                    "its parameter {} is in {}, which OpenAPI does not have",
                    quoted(&name),
                    quoted(other)
                ));
            }
        };
        let is_hosts = location == Location::Header
            && (is_transport_header(&name) || HOSTS.contains(&&*name.to_ascii_lowercase()));
        if is_hosts || security.covers(location, &name) {
            continue;
        }
        if location == Location::Query || http::HeaderName::try_from(&name).is_ok() {
            others.push(parameter(operation, one, &name, location));
        } else if one["required"] == true {
            return Err(format!("its parameter {} cannot be the name of a header or a cookie", quoted(&name)));
        }
    }
    others.sort_by_key(|parameter| parameter.field.location);
    Ok(Parameters { in_body, others })
}

fn parameter<'a>(operation: &Operation, said: &'a Value, name: &str, location: Location) -> Parameter<'a> {
    let usual = if matches!(location, Location::Path | Location::Header) { Style::Simple } else { Style::Form };
    let mut field = field(name, location, usual);
    take_style(&mut field, said, operation.document.is_swagger);
    // Swagger has a schema's keywords in the parameter itself.
    let mut schema = said.get("schema").unwrap_or(said);
    if let Some((media_type, content)) = members(&said["content"]).next() {
        schema = &content["schema"];
        field.style = if media::is_json(media_type) { Style::Json } else { usual };
    }
    let required = location == Location::Path || said["required"] == true;
    Parameter { field, schema, description: said["description"].as_str(), required }
}
