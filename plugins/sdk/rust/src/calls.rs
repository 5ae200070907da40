//! Calling the tools of other plugins, which needs the grant that [`Manifest::calls`](crate::Manifest::calls) asks for.
//!
//! Such a call is the caller's own. It needs their scopes, counts towards their rate, waits for approval
//! where the tool does, and ends when the call that made it ends.

#[cfg(not(target_arch = "wasm32"))]
use crate::testing::host::calls as host;
use crate::{Error, Result, Value, json};
#[cfg(target_arch = "wasm32")]
use bindings::toolbay::calls::calls as host;
use serde::{Serialize, de::DeserializeOwned};

#[cfg(target_arch = "wasm32")]
mod bindings {
    wit_bindgen::generate!({
        path: "../../../wit/calls",
        world: "imports",
        with: { "wasi:io/poll@0.2.0": wasip2::io::poll },
    });
}

/// A call that has been started. Dropping it cancels the call.
#[derive(Debug)]
pub struct Pending {
    tool: String,
    call: host::Pending,
}

/// What a tool has returned: MCP's `CallToolResult`.
#[derive(Clone, Debug, PartialEq)]
pub struct Reply(pub Value);

/// Calls a tool by the name that clients know, and waits for it. An error result is an `Err`.
pub fn call(tool: &str, arguments: &impl Serialize) -> Result<Reply> {
    start(tool, arguments)?.wait()
}

/// Starts a call, so that several can run side by side.
pub fn start(tool: &str, arguments: &impl Serialize) -> Result<Pending> {
    Ok(Pending { tool: tool.into(), call: host::start(tool, &json::write(arguments)?) })
}

/// The definitions of the tools that this plugin may call for this caller, with the best match first.
pub fn find(words: &str, limit: u32) -> Result<Vec<Value>> {
    host::find(words, limit).iter().map(|tool| Ok(json::read(tool)?)).collect()
}

impl Pending {
    /// Waits for the call. An error result is an `Err`, whose message names the tool.
    pub fn wait(self) -> Result<Reply> {
        let tool = self.tool.clone();
        let reply = self.wait_for_any_result()?;
        if reply.is_error() {
            return Err(Error::new(format!("{tool} failed: {}", reply.text())));
        }
        Ok(reply)
    }

    /// As [`wait`](Self::wait), but only a call that had no result at all is an `Err`.
    pub fn wait_for_any_result(self) -> Result<Reply> {
        Ok(Reply(json::read(&self.call.finish().map_err(Error::new)?)?))
    }
}

impl Reply {
    /// Whether the tool says that it has failed.
    pub fn is_error(&self) -> bool {
        self.0["isError"] == true
    }

    /// Its texts, each on a line of its own.
    pub fn text(&self) -> String {
        let content = self.0["content"].as_array().into_iter().flatten();
        content.filter_map(|block| block["text"].as_str()).collect::<Vec<_>>().join("\n")
    }

    /// Its structured content.
    pub fn structured<T: DeserializeOwned>(&self) -> Result<T> {
        let value =
            self.0.get("structuredContent").ok_or_else(|| Error::new("the result has no structured content"))?;
        Ok(T::deserialize(value)?)
    }
}

#[cfg(test)]
mod tests {
    use crate::{calls, json, testing};

    #[test]
    fn a_test_answers_calls_and_an_error_result_names_its_tool() {
        testing::set_tool(json!({ "name": "half" }), |arguments| match arguments["of"].as_u64() {
            Some(number) => json!({ "content": [], "structuredContent": { "half": number / 2 } }),
            None => json!({ "content": [{ "type": "text", "text": "no number" }], "isError": true }),
        });
        let reply = calls::call("half", &json!({ "of": 8 })).unwrap();
        assert_eq!(reply.structured::<crate::Value>().unwrap(), json!({ "half": 4 }));
        assert_eq!(calls::call("half", &json!({})).unwrap_err().to_string(), "half failed: no number");
        assert!(calls::start("half", &json!({})).unwrap().wait_for_any_result().unwrap().is_error());
        assert_eq!(calls::call("third", &json!({})).unwrap_err().to_string(), "Unknown tool: \"third\"");
        assert_eq!(calls::find("half", 5).unwrap(), [json!({ "name": "half" })]);
        assert!(calls::find("third", 5).unwrap().is_empty());
    }
}
