//! `completion/complete`.

use super::jsonrpc::Body;
use super::run::Job;
use super::{Error, Request, prompts, resources};
use crate::model::{Operation, Output, Suggestions};
use serde::Deserialize;
use serde_json::json;
use std::collections::BTreeMap;
use std::sync::Arc;

const MOST_VALUES: usize = 100;

#[derive(Deserialize)]
struct Complete {
    #[serde(rename = "ref")]
    reference: Reference,
    argument: Argument,
    context: Option<Context>,
}

#[derive(Deserialize)]
#[serde(tag = "type")]
enum Reference {
    #[serde(rename = "ref/prompt")]
    Prompt { name: String },
    #[serde(rename = "ref/resource")]
    Resource { uri: String },
}

#[derive(Deserialize)]
struct Argument {
    name: String,
    value: String,
}

#[derive(Deserialize)]
struct Context {
    arguments: Option<BTreeMap<String, String>>,
}

pub async fn complete(request: &Arc<Request>) -> Result<Body, Error> {
    let Complete { reference, argument, context } = request.param()?;
    let (of_prompt, plugin, target) = match reference {
        Reference::Prompt { name } => {
            let entry = prompts::find(request, &name).await?;
            let own_name = entry.plugin.prompts[entry.index].key().to_owned();
            (true, entry.plugin, own_name)
        }
        Reference::Resource { uri } => {
            let catalog = request.host().catalog_with(|catalog| catalog.templates.contains_key(&uri)).await;
            match catalog.templates.get(&uri) {
                Some(entry) => (false, entry.plugin.clone(), uri),
                // A plain resource is a valid reference, with nothing to complete.
                None => {
                    return resources::resolve(request, &uri)
                        .await
                        .map(|_| write(Suggestions::default()))
                        .map_err(|error| Error::invalid_params(error.message));
                }
            }
        }
    };
    let others = json!(context.and_then(|context| context.arguments).unwrap_or_default()).to_string();
    let operation = Operation::Complete { of_prompt, target, argument: argument.name, typed: argument.value, others };
    match Job::new(request, &plugin, operation).run_once().await? {
        Output::Suggestions(suggestions) => Ok(write(suggestions)),
        _ => Err(Error::internal("The completer returned no suggestions")),
    }
}

fn write(Suggestions { mut values, total }: Suggestions) -> Body {
    let total = values.len().max(total.unwrap_or(0) as usize);
    values.truncate(MOST_VALUES);
    json!({ "completion": { "values": values, "total": total, "hasMore": total > values.len() } }).into()
}
