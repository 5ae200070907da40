//! `prompts/get`.

use super::jsonrpc::Body;
use super::run::Job;
use super::{Error, Request, codec};
use crate::catalog::Entry;
use crate::model::{Definition, Object, Operation, Output};
use crate::text::quoted;
use serde_json::{Value, json};
use std::sync::Arc;

pub async fn find(request: &Request, name: &str) -> Result<Entry, Error> {
    let catalog = request.host().catalog_with(|catalog| catalog.prompts.contains_key(name)).await;
    catalog.prompts.get(name).cloned().ok_or_else(|| Error::invalid_params(format!("Unknown prompt: {}", quoted(name))))
}

fn checked(prompt: &Definition, arguments: &str) -> Result<Object, String> {
    let mut given: Object = serde_json::from_str(arguments).map_err(|_| "they must be an object")?;
    given.retain(|_, value| !value.is_null());
    let declared = prompt.get("arguments").as_array().map_or(&[][..], Vec::as_slice);
    for (name, value) in &given {
        if !declared.iter().any(|argument| argument["name"] == **name) {
            return Err(format!("it has no argument {}", quoted(name)));
        }
        if !value.is_string() {
            return Err(format!("{} must be a string", quoted(name)));
        }
    }
    let mut required = declared
        .iter()
        .filter(|argument| argument["required"] == true)
        .filter_map(|argument| argument["name"].as_str());
    match required.find(|name| !given.contains_key(*name)) {
        Some(missing) => Err(format!("{} is required", quoted(missing))),
        None => Ok(given),
    }
}

pub async fn get(request: &Arc<Request>) -> Result<Body, Error> {
    let name = request.required("name", &request.params.name)?;
    let Entry { plugin, index } = find(request, name).await?;
    let prompt = &plugin.prompts[index];
    let arguments = checked(prompt, request.params.arguments.as_ref().map_or("{}", |arguments| arguments.get()));
    let arguments = arguments.map_err(|why| Error::invalid_params(format!("Invalid arguments for {name}: {why}")))?;
    let job = Job::new(
        request,
        &plugin,
        Operation::Prompt { name: prompt.key().into(), arguments: Value::from(arguments).to_string() },
    );
    job.check_scopes()?;
    match job.finish().await? {
        Ok(Output::Prompt(result)) => {
            let mut members = result.extra;
            let description = result.description.map(Value::from).or_else(|| prompt.0.get("description").cloned());
            members.extend(description.map(|description| ("description".into(), description)));
            let messages = result
                .messages
                .into_iter()
                .map(|(role, content)| json!({ "role": role, "content": codec::content(request.revision, content) }));
            members.insert("messages".into(), messages.collect());
            Ok(members.into())
        }
        Ok(_) => Err(Error::internal("The prompt returned no messages")),
        Err(input_required) => Ok(input_required),
    }
}
