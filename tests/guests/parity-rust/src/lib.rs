//! Every feature of the SDK. Its twins in TypeScript and Python must pass the same tests.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::time::Duration;
use toolbay_sdk::ask::{self, Answer};
use toolbay_sdk::notify::{self, Level, List};
use toolbay_sdk::*;

/// Repeats the text.
#[tool(title = "Echo", read_only, open_world = false, icon = "https://example.com/echo.png")]
fn echo(
    /// What to repeat.
    text: String,
) -> String {
    text
}

#[derive(Deserialize, Serialize, JsonSchema)]
struct Line {
    count: u32,
}

#[derive(Deserialize, Serialize, JsonSchema, Default)]
#[serde(rename_all = "lowercase")]
enum Size {
    #[default]
    Small,
    Large,
}

#[derive(Serialize, JsonSchema)]
struct Receipt {
    total: u32,
    rush: bool,
    size: Size,
    note: Option<String>,
}

/// Prices an order at 3 for each item.
#[tool(read_only)]
fn order(
    line: Line,
    #[serde(default)] rush: bool,
    #[serde(default)] size: Size,
    note: Option<String>,
) -> Json<Receipt> {
    Json(Receipt { total: line.count * 3, rush, size, note })
}

/// Lists the squares below a limit.
#[tool(read_only)]
fn squares(limit: u32) -> Json<Vec<u32>> {
    Json((0..limit).map(|n| n * n).take_while(|square| *square < limit).collect())
}

/// Returns one piece of each kind of content.
#[tool(read_only)]
fn gallery() -> Vec<Content> {
    vec![
        Content::text("caption").audience(&["user"]).priority(0.5),
        Content::image([1, 2, 3], "image/png"),
        Content::audio([4, 5, 6], "audio/wav"),
        Content::link(Resource::new("parity://about", "about")),
        Content::embedded("parity://inline", Contents::text("inline").mime_type("text/plain")),
    ]
}

/// Fails in a way that the model reads.
#[tool(read_only)]
fn refuse() -> Result<()> {
    Err(Error::new("not today"))
}

/// Fails in a way that the author did not expect.
#[tool(read_only)]
fn crash() {
    panic!("the gears came off");
}

/// Reports three steps of progress, and logs at two levels.
#[tool(read_only)]
fn chatter() -> &'static str {
    notify::log(Level::Debug, "quiet");
    for step in 1..=3 {
        notify::progress(step.into(), Some(3.0), Some("working"));
    }
    notify::log(Level::Warning, json!({ "loud": true }));
    "done"
}

/// Says what the call knows, as JSON text.
#[tool(read_only)]
fn whoami() -> String {
    let about = json!({
        "caller": context::caller(),
        "claims": context::claims(),
        "client": context::client_info()["name"],
        "meta": context::meta()["example/tag"],
        "greeting": context::option("greeting"),
        "env": std::env::var("PARITY").ok(),
        "canSample": ask::can(ask::Kind::Sampling),
    });
    about.to_string()
}

/// Returns a number from the language's ordinary source of randomness.
#[tool(read_only)]
fn random() -> u64 {
    std::hash::BuildHasher::hash_one(&std::hash::RandomState::new(), 0)
}

#[derive(Deserialize, JsonSchema)]
struct Person {
    name: String,
}

/// Takes a ticket once, asks for a name, and then asks to confirm it.
#[tool(destructive = false)]
fn interview() -> Result<String> {
    let ticket = once("ticket", || store::plugin().update("tickets", |n: Option<u32>| n.unwrap_or(0) + 1))?;
    let Answer::Accepted(Person { name }) = ask::form("person", "Who are you?")? else {
        return Ok("nobody".into());
    };
    let sure = ask::confirm("sure", &format!("Really {name}?"))?;
    Ok(format!("ticket {ticket}: {name}, {}", if sure { "sure" } else { "unsure" }))
}

/// Asks for a sample, the roots and a visit to a page, all in one round.
#[tool(read_only)]
fn survey() -> Result<String> {
    let poem = ask::sample("poem", "Write a poem", 50);
    let roots = ask::roots("roots");
    let opened = ask::url("page", "Sign in", "https://example.com/sign-in");
    let uris: Vec<_> = roots?.into_iter().map(|root| root.uri).collect();
    Ok(format!("{} | {} | {}", poem?, uris.join(","), if opened? { "opened" } else { "closed" }))
}

/// Sleeps, as a task where the client has tasks.
#[tool(read_only, task = Task::Optional)]
fn nap(ms: u64) -> &'static str {
    std::thread::sleep(Duration::from_millis(ms));
    "rested"
}

/// Asks for a name, becomes a task, and asks to confirm from within it.
#[tool(read_only)]
fn escalate() -> Result<String> {
    let Person { name } = ask::form("person", "Who are you?")?.accepted()?;
    continue_as_task()?;
    Ok(format!("{name} {}", if ask::confirm("sure", "Go on?")? { "went on" } else { "stopped" }))
}

fn scope(shared: Option<bool>) -> store::Store {
    if shared == Some(true) { store::plugin() } else { store::caller() }
}

/// Stores a value, and announces its resource.
#[tool(destructive)]
fn put(key: &str, value: &str, shared: Option<bool>, ttl_ms: Option<u64>) -> Result<&'static str> {
    let store = scope(shared);
    ttl_ms.map_or(store, |ms| store.expiring(Duration::from_millis(ms))).set(key, value)?;
    notify::resource_updated(&format!("parity://entries/{key}"));
    Ok("stored")
}

/// Returns a stored value, or `missing`.
#[tool(read_only)]
fn get(key: &str, shared: Option<bool>) -> Result<String> {
    Ok(scope(shared).get(key)?.unwrap_or("missing".into()))
}

/// Removes one of the caller's values.
#[tool(destructive)]
fn forget(key: &str) -> Result<&'static str> {
    store::caller().delete(key).map(|()| "forgotten")
}

/// Adds one to a shared counter, atomically.
#[tool(destructive = false)]
fn count() -> Result<u32> {
    store::plugin().update("count", |n: Option<u32>| n.unwrap_or(0) + 1)
}

/// Keeps an item behind a handle.
#[tool(destructive = false)]
fn hold(item: String, ttl_ms: u64) -> Result<String> {
    handles::create(&item, Duration::from_millis(ttl_ms))
}

/// Returns the item behind a handle, and ends the handle.
#[tool(destructive)]
fn redeem(handle: &str) -> Result<String> {
    let item = handles::get(handle)?;
    handles::release(handle)?;
    Ok(item)
}

/// Returns a file's text.
#[tool(read_only)]
fn read_file(path: &str) -> Result<String> {
    Ok(std::fs::read_to_string(path)?)
}

/// Sends a GET, or a POST if there is a body, and returns the status, a space and the response.
#[tool(open_world, destructive = false)]
fn download(url: &str, body: Option<String>) -> Result<String> {
    let method = if body.is_some() { "POST" } else { "GET" };
    let response = http::Request::new(method, url).body(body.unwrap_or_default()).send()?;
    Ok(format!("{} {}", response.status, response.text()))
}

/// Adds the tool `learned`, and hides this one.
#[tool(destructive = false)]
fn learn() -> Result<&'static str> {
    store::plugin().set("learned", &true)?;
    notify::list_changed(List::Tools);
    Ok("learning")
}

fn changes() -> Result<Changes> {
    Ok(match store::plugin().get("learned")? {
        Some(true) => Changes::default().tool(Tool::new("learned").description("Came later.")).hide("learn"),
        _ => Changes::default(),
    })
}

fn later_tool(name: &str, _: Value) -> Result<ToolResult> {
    format!("ran {name}").into_tool_result()
}

/// Shows a chart.
#[tool(read_only, app = "ui://parity/chart")]
fn chart() -> &'static str {
    "chart"
}

/// The chart's page.
#[resource(uri = "ui://parity/chart", app = &["https://api.example.com", "https://tracker.example.net"])]
fn chart_page() -> &'static str {
    "<html></html>"
}

/// About this plugin.
#[resource(uri = "parity://about", mime_type = "text/plain")]
fn about() -> Contents {
    Contents::text("parity").cache_for_everyone(Duration::from_secs(60))
}

/// Three bytes.
#[resource(uri = "parity://bytes", mime_type = "application/octet-stream")]
fn bytes() -> Vec<u8> {
    vec![0, 1, 255]
}

/// Opens only after the user confirms.
#[resource(uri = "parity://vault")]
fn vault() -> Result<&'static str> {
    Ok(if ask::confirm("sure", "Open the vault?")? { "gold" } else { "shut" })
}

/// One of the caller's stored values, repeated `times` times.
#[resource(uri = "parity://entries/{key}{?times}", mime_type = "text/plain", list = entries)]
fn entry(key: &str, times: Option<usize>) -> Result<String> {
    let value: Option<String> = store::caller().get(key)?;
    Ok(value.ok_or_else(|| Error::not_found("no such entry"))?.repeat(times.unwrap_or(1)))
}

fn entries() -> Result<Vec<Resource>> {
    let keys = store::caller().keys("")?.into_iter().filter(|key| !key.contains('/'));
    Ok(keys.map(|key| Resource::new(format!("parity://entries/{key}"), key)).collect())
}

#[completer(of = entry, argument = "key")]
fn complete_key(typed: &str, _: &Others) -> Result<Vec<String>> {
    store::caller().keys(typed)
}

/// Asks for a letter.
#[prompt]
fn letter(
    /// Who gets it.
    to: &str,
    tone: Option<String>,
) -> Vec<Message> {
    let tone = tone.as_deref().unwrap_or("plain");
    vec![Message::user(format!("Write a {tone} letter to {to}.")), Message::assistant("Gladly.")]
}

/// Suggests 150 tones, each made of what was typed, the recipient and a number.
#[completer(of = letter, argument = "tone")]
fn complete_tone(typed: &str, others: &Others) -> Vec<String> {
    let to = others.get("to").map_or("", String::as_str);
    (0..150).map(|n| format!("{typed}-{to}-{n}")).collect()
}

fn manifest(manifest: Manifest) -> Manifest {
    let skill = Skill::new("---\nname: parity-guide\ndescription: How to use parity.\n---\nCall echo.\n");
    manifest
        .instructions("Use parity for tests.")
        .option("greeting", "How to greet.", Some("hello"))
        .option("api", "The service's URL.", Some("https://api.example.com/v1"))
        .read("/data", "To read files.")
        .net("{api}", "To download.")
        .secret("{api}", "Authorization", "Bearer ", "To sign in.")
        .env("PARITY", "To show it.")
        .allow("sampling", "To write poems.")
        .allow("roots", "To list them.")
        .allow("url-elicitation", "To sign in.")
        .allow("apps", "To show a chart.")
        .allow("dynamic", "To learn.")
        .skill(skill.file("references/more.md", "More."))
}

export!(
    echo, order, squares, gallery, refuse, crash, chatter, whoami, random, interview, survey, nap,
    escalate, put, get, forget, count, hold, redeem, read_file, download, learn, chart, chart_page,
    about, bytes, vault, entry, complete_key, letter, complete_tone;
    manifest = manifest, dynamic = changes, other_tool = later_tool,
);
