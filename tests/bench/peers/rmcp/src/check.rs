//! Uses the parity plugin with rmcp's client, over stdio and HTTP, in each era.
//! The folder holds parity.wasm, allowed sampling, roots and URL elicitation. The URL serves that folder.

#![expect(deprecated, reason = "sampling, roots and the legacy era's subscriptions are checked on purpose")]

use anyhow::{Context, Result, bail, ensure};
use rmcp::model::*;
use rmcp::service::{
    ClientLifecycleMode, ClientServiceExt, NotificationContext, RequestContext, RunningService, ServiceError,
};
use rmcp::transport::{IntoTransport, StreamableHttpClientTransport, TokioChildProcess};
use rmcp::{ClientHandler, RoleClient};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use std::time::{Duration, SystemTime};
use tokio::sync::watch;

const DEADLINE: Duration = Duration::from_secs(120);

/// Answers every question, and keeps what the server sent.
struct Handler {
    version: ProtocolVersion,
    questions: watch::Sender<Vec<Value>>,
    steps: watch::Sender<Vec<ProgressNotificationParam>>,
    updated: watch::Sender<Option<String>>,
}

type Client = RunningService<RoleClient, Handler>;

fn typed<T: DeserializeOwned>(value: Value) -> T {
    serde_json::from_value(value).expect("the check's own JSON fits rmcp's type")
}

#[track_caller]
fn same(actual: impl Serialize, expected: Value) -> Result<()> {
    let actual = json!(actual);
    ensure!(actual == expected, "{}: {actual} is not {expected}", std::panic::Location::caller());
    Ok(())
}

impl ClientHandler for Handler {
    fn get_info(&self) -> ClientConfig {
        typed(json!({
            "protocolVersion": self.version,
            "clientInfo": { "name": "rust-check", "version": "1.0.0" },
            "capabilities": {
                "elicitation": { "form": {}, "url": {} },
                "sampling": {},
                "roots": {},
                "extensions": { "io.modelcontextprotocol/tasks": {} },
            },
        }))
    }

    async fn create_elicitation(
        &self,
        params: ElicitRequestParams,
        _: RequestContext<RoleClient>,
    ) -> Result<ElicitResult, ErrorData> {
        let (question, mut answer) = (json!(params), json!({ "action": "accept" }));
        for (name, field) in question["requestedSchema"]["properties"].as_object().into_iter().flatten() {
            answer["content"][name] = if field["type"] == "boolean" { json!(true) } else { json!("Ada") };
        }
        self.questions.send_modify(|questions| questions.push(question));
        Ok(typed(answer))
    }

    async fn create_message(
        &self,
        params: CreateMessageRequestParams,
        _: RequestContext<RoleClient>,
    ) -> Result<CreateMessageResult, ErrorData> {
        let asked = &json!(params.messages)[0]["content"]["text"];
        let text = format!("{} in {}", asked.as_str().unwrap_or_default(), params.max_tokens);
        Ok(typed(json!({ "role": "assistant", "model": "check", "content": { "type": "text", "text": text } })))
    }

    async fn list_roots(&self, _: RequestContext<RoleClient>) -> Result<ListRootsResult, ErrorData> {
        Ok(typed(json!({ "roots": [{ "uri": "file:///project" }] })))
    }

    async fn on_progress(&self, params: ProgressNotificationParam, _: NotificationContext<RoleClient>) {
        self.steps.send_modify(|steps| steps.push(params));
    }

    async fn on_resource_updated(&self, params: ResourceUpdatedNotificationParam, _: NotificationContext<RoleClient>) {
        self.updated.send_replace(Some(params.uri));
    }
}

fn is_modern(client: &Client) -> bool {
    client.service().version == ProtocolVersion::V_2026_07_28
}

fn request(tool: &'static str, arguments: Value) -> CallToolRequestParams {
    CallToolRequestParams::new(tool).with_arguments(typed(arguments))
}

/// The text of a successful call.
async fn text(client: &Client, tool: &'static str, arguments: Value) -> Result<String> {
    let result = client.call_tool(request(tool, arguments)).await?;
    ensure!(result.is_error != Some(true) && result.content.len() == 1, "{result:?}");
    Ok(result.content[0].as_text().context("the result is not text")?.text.clone())
}

async fn read(client: &Client, uri: &str) -> Result<Value> {
    Ok(json!(client.read_resource(ReadResourceRequestParams::new(uri)).await?.contents.first()))
}

async fn negotiation(client: &Client) -> Result<()> {
    same(&client.peer_info().context("the server is unknown")?.protocol_version, json!(client.service().version))
}

async fn lists(client: &Client) -> Result<()> {
    let echo = json!(client.list_all_tools().await?.iter().find(|tool| tool.name == "echo"));
    let facts = [&echo["title"], &echo["annotations"]["readOnlyHint"], &echo["inputSchema"]["required"]];
    same(facts, json!(["Echo", true, ["text"]]))?;
    same(client.list_all_prompts().await?.iter().map(|prompt| &prompt.name).collect::<Vec<_>>(), json!(["letter"]))?;
    ensure!(client.list_all_resources().await?.iter().any(|resource| resource.uri == "parity://about"));
    let templates = client.list_all_resource_templates().await?;
    ensure!(templates.iter().any(|template| template.uri_template == "parity://entries/{key}{?times}"));
    Ok(())
}

async fn echo(client: &Client) -> Result<()> {
    same(text(client, "echo", json!({ "text": "héllo\n世界" })).await?, json!("héllo\n世界"))
}

async fn structured_output(client: &Client) -> Result<()> {
    let receipt = client.call_tool(request("order", json!({ "line": { "count": 2 }, "note": "soon" }))).await?;
    same(receipt.structured_content, json!({ "total": 6, "rush": false, "size": "small", "note": "soon" }))?;
    let squares = client.call_tool(request("squares", json!({ "limit": 5 }))).await?;
    same(squares.structured_content, json!({ "result": [0, 1, 4] }))
}

async fn each_kind_of_content(client: &Client) -> Result<()> {
    let gallery = client.call_tool(request("gallery", json!({}))).await?;
    let kinds: Vec<_> = gallery.content.iter().map(|block| json!(block)["type"].take()).collect();
    same(kinds, json!(["text", "image", "audio", "resource_link", "resource"]))
}

async fn errors(client: &Client) -> Result<()> {
    let refusal = client.call_tool(request("refuse", json!({}))).await?;
    same((refusal.is_error, refusal.content.first()), json!([true, { "type": "text", "text": "not today" }]))?;
    match client.call_tool(request("absent", json!({}))).await {
        Err(ServiceError::McpError(error)) => same(error.code, json!(-32602)),
        other => bail!("an unknown tool gave {other:?}"),
    }
}

async fn progress(client: &Client) -> Result<()> {
    same(text(client, "chatter", json!({})).await?, json!("done"))?;
    let mut steps = client.service().steps.subscribe().wait_for(|steps| steps.len() >= 3).await?.clone();
    // rmcp handles each notification in a task of its own, so their order is lost.
    steps.sort_by(|a, b| a.progress.total_cmp(&b.progress));
    let steps: Vec<_> = steps.into_iter().map(|step| (step.progress, step.total, step.message)).collect();
    same(steps, json!([[1.0, 3.0, "working"], [2.0, 3.0, "working"], [3.0, 3.0, "working"]]))
}

async fn two_rounds_of_elicitation(client: &Client) -> Result<()> {
    let outcome = text(client, "interview", json!({})).await?;
    let questions = client.service().questions.send_replace(Vec::new());
    ensure!(outcome.starts_with("ticket ") && outcome.ends_with(": Ada, sure"), "{outcome}");
    same(questions.len(), json!(2))?;
    for (question, words) in questions.iter().zip(["Who are you?", "Really Ada?"]) {
        let message = question["message"].as_str().unwrap_or_default();
        ensure!(message.contains("parity") && message.contains(words), "{question}");
    }
    Ok(())
}

async fn sampling_roots_and_url_elicitation(client: &Client) -> Result<()> {
    let outcome = text(client, "survey", json!({})).await?;
    ensure!(outcome.ends_with("Write a poem in 50 | file:///project | opened"), "{outcome}");
    let questions = client.service().questions.send_replace(Vec::new());
    same(questions.iter().map(|question| &question["url"]).collect::<Vec<_>>(), json!(["https://example.com/sign-in"]))
}

async fn resources(client: &Client) -> Result<()> {
    same(&read(client, "parity://about").await?["text"], json!("parity"))?;
    same(&read(client, "parity://bytes").await?["blob"], json!("AAH/"))
}

async fn prompt(client: &Client) -> Result<()> {
    let params = typed(json!({ "name": "letter", "arguments": { "to": "Ada", "tone": "warm" } }));
    let turn = |role, text| json!({ "role": role, "content": { "type": "text", "text": text } });
    let expected = json!([turn("user", "Write a warm letter to Ada."), turn("assistant", "Gladly.")]);
    same(client.get_prompt(params).await?.messages, expected)
}

async fn completion(client: &Client) -> Result<()> {
    let context = typed(json!({ "arguments": { "to": "Ada" } }));
    let found = client.complete_prompt_argument("letter", "tone", "w", Some(context)).await?;
    let values: Vec<_> = (0..100).map(|n| format!("w-Ada-{n}")).collect();
    same(found, json!({ "values": values, "total": 150, "hasMore": true }))
}

async fn subscription(client: &Client) -> Result<()> {
    let key = SystemTime::UNIX_EPOCH.elapsed()?.as_nanos().to_string();
    let uri = format!("parity://entries/{key}");
    let put = text(client, "put", json!({ "key": key, "value": "new" }));
    if is_modern(client) {
        let mut stream = client.listen(SubscriptionFilter::builder().resource_subscription(&uri).build()).await?;
        same(put.await?, json!("stored"))?;
        match stream.next().await? {
            Some(ServerNotification::ResourceUpdatedNotification(notice)) => same(notice.params.uri, json!(uri))?,
            other => bail!("the stream gave {other:?}"),
        }
        stream.cancel().await?;
    } else {
        client.subscribe(typed(json!({ "uri": uri }))).await?;
        same(put.await?, json!("stored"))?;
        same(&*client.service().updated.subscribe().wait_for(Option::is_some).await?, json!(uri))?;
        client.unsubscribe(typed(json!({ "uri": uri }))).await?;
    }
    same(&read(client, &uri).await?["text"], json!("new"))
}

/// The client declares the extension in both eras, and it must stay off in the legacy one.
async fn optional_task(client: &Client) -> Result<()> {
    let result = match (client.call_tool_once(request("nap", json!({ "ms": 10 }))).await?, is_modern(client)) {
        (CallToolResponse::Complete(result), false) => json!(result),
        (CallToolResponse::Task(CreateTaskResult { task, .. }), true) => loop {
            match client.get_task(GetTaskParams::new(task.task_id.clone())).await?.task.payload {
                TaskPayload::Completed { result } => break json!(result),
                TaskPayload::Working => {
                    let interval = task.poll_interval_ms.context("the task has no poll interval")?;
                    tokio::time::sleep(Duration::from_millis(interval)).await;
                }
                other => bail!("the task became {other:?}"),
            }
        },
        (other, _) => bail!("the call gave {other:?}"),
    };
    same(&result["content"], json!([{ "type": "text", "text": "rested" }]))
}

/// Runs one case, prints its line, and says whether it passed.
async fn check(label: &str, name: &str, case: impl Future<Output = Result<()>>) -> bool {
    let label = format!("{label}: {}", name.replace('_', " "));
    let outcome = tokio::time::timeout(DEADLINE, case).await.unwrap_or_else(|late| Err(late.into()));
    match &outcome {
        Ok(()) => println!("ok {label}"),
        Err(error) => println!("FAILED {label}: {error:#}"),
    }
    outcome.is_ok()
}

async fn session<E: std::error::Error + Send + Sync + 'static, A>(
    label: &str,
    version: ProtocolVersion,
    transport: impl IntoTransport<RoleClient, E, A>,
) -> Result<bool> {
    let lifecycle = if version == ProtocolVersion::V_2026_07_28 {
        ClientLifecycleMode::Discover { preferred_versions: vec![version.clone()] }
    } else {
        ClientLifecycleMode::Initialize
    };
    let handler =
        Handler { version, questions: Default::default(), steps: Default::default(), updated: Default::default() };
    let connecting = tokio::time::timeout(DEADLINE, handler.serve_with_lifecycle(transport, lifecycle));
    let client = connecting.await?.with_context(|| format!("{label}: cannot connect"))?;
    let mut passed = true;
    macro_rules! check_each {
        ($($case:ident),*) => { $(passed &= check(label, stringify!($case), Box::pin($case(&client))).await;)* };
    }
    check_each!(negotiation, lists, echo, structured_output, each_kind_of_content, errors, progress);
    check_each!(two_rounds_of_elicitation, sampling_roots_and_url_elicitation);
    check_each!(resources, prompt, completion, subscription, optional_task);
    client.cancel().await?;
    Ok(passed)
}

pub async fn run(toolbay: &str, folder: &str, url: &str) -> Result<()> {
    let mut passed = true;
    for (era, version) in [("legacy", ProtocolVersion::V_2025_11_25), ("modern", ProtocolVersion::V_2026_07_28)] {
        let mut serve = tokio::process::Command::new(toolbay);
        serve.args(["serve", "--dir", folder]).kill_on_drop(true);
        passed &= session(&format!("stdio {era}"), version.clone(), TokioChildProcess::new(serve)?).await?;
        passed &= session(&format!("http {era}"), version, StreamableHttpClientTransport::from_uri(url)).await?;
    }
    ensure!(passed, "some cases failed");
    Ok(())
}
