//! A stand-in for the host, so that `cargo test` runs a plugin's functions without WebAssembly.
//!
//! Each test thread starts with an empty store, no options, no answers, no server and no other tools.

pub(crate) mod host;

use crate::bindings::toolbay::plugin::types::Interruption;
use crate::error::Cause;
use crate::{Error, Result, Value, ask, http};
use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;
use std::time::Instant;

/// The host ends a request that has taken more rounds than this.
const MOST_ROUNDS: usize = 100;

type Server = Rc<dyn Fn(&http::Request) -> http::Response>;
type OtherTool = Rc<dyn Fn(Value) -> Value>;

/// What the rounds of one request have gathered.
#[derive(Default)]
struct Carried {
    answers: BTreeMap<String, String>,
    state: Option<String>,
    in_task: bool,
}

#[derive(Default)]
struct StandIn {
    options: BTreeMap<String, String>,
    answers: BTreeMap<String, String>,
    entries: BTreeMap<(u8, String), (Vec<u8>, Option<Instant>)>,
    server: Option<Server>,
    /// By name, each with its definition.
    tools: BTreeMap<String, (Value, OtherTool)>,
    /// Absent while a function is called directly, when it has every answer at once.
    carried: Option<Carried>,
}

thread_local!(static HOST: RefCell<StandIn> = RefCell::default());

/// Sets an option, as the operator would.
pub fn set_option(name: &str, value: &str) {
    HOST.with_borrow_mut(|host| host.options.insert(name.into(), value.into()));
}

/// Gives the client's answer to the question `key`, such as
/// `json!({"action": "accept", "content": {"confirm": true}})`.
pub fn set_answer(key: &str, answer: Value) {
    HOST.with_borrow_mut(|host| host.answers.insert(key.into(), answer.to_string()));
}

/// Answers the plugin's HTTP requests. Each step of a redirect is a request of its own.
pub fn set_server(server: impl Fn(&http::Request) -> http::Response + 'static) {
    HOST.with_borrow_mut(|host| host.server = Some(Rc::new(server)));
}

/// Adds a tool for the plugin to [call](crate::calls). Its definition needs a `name`, and `run` turns
/// its arguments into MCP's `CallToolResult`.
pub fn set_tool(definition: Value, run: impl Fn(Value) -> Value + 'static) {
    let name = definition["name"].as_str().unwrap_or_default().to_owned();
    HOST.with_borrow_mut(|host| host.tools.insert(name, (definition, Rc::new(run))));
}

pub(crate) fn server() -> Result<Server> {
    let server = HOST.with_borrow(|host| host.server.clone());
    server.ok_or_else(|| Error::new("a test has no network; answer its requests with `testing::set_server`"))
}

/// Runs a function as the host does. It gets an answer of [`set_answer`] only after it has asked, and
/// then runs again from its top. So a side effect that lacks its [`once`](crate::once) shows.
///
/// # Panics
///
/// If the function asks a question that has no answer, or never stops asking.
pub fn rounds<T>(mut function: impl FnMut() -> Result<T>) -> Result<T> {
    HOST.with_borrow_mut(|host| host.carried = Some(Carried::default()));
    for _ in 0..MOST_ROUNDS {
        let round = ask::round(|| match function() {
            Err(pause @ Error(Cause::Waiting | Cause::AsTask)) => Err(pause),
            outcome => Ok(outcome),
        });
        match round {
            Ok(outcome) => {
                ask::forget_round();
                HOST.with_borrow_mut(|host| host.carried = None);
                return outcome;
            }
            Err(pause) => HOST.with_borrow_mut(|host| host.resume(pause)),
        }
    }
    panic!("the function was still asking after {MOST_ROUNDS} rounds; an answer of the wrong shape is asked for again");
}

impl StandIn {
    fn resume(&mut self, pause: Interruption) {
        let carried = self.carried.get_or_insert_default();
        match pause {
            Interruption::Ask(question) => {
                carried.state = question.state;
                for request in question.requests {
                    let Some(answer) = self.answers.get(&request.key) else {
                        panic!("the function asked {:?}, which has no answer: {}", request.key, request.params);
                    };
                    carried.answers.insert(request.key, answer.clone());
                }
            }
            Interruption::ContinueAsTask(state) => {
                carried.state = state;
                carried.in_task = true;
            }
            Interruption::Fail(failure) => panic!("{}", failure.message),
        }
    }
}
