//! Tools for the Tasks extension.

use crate::input;
use toolbay_sdk::*;

/// Never a task.
#[tool(read_only)]
pub fn greet(name: Option<String>) -> String {
    format!("Hello, {}!", name.as_deref().unwrap_or("World"))
}

/// Sleeps.
#[tool(read_only, task = Task::Optional)]
pub fn slow_compute(seconds: f64, label: Option<String>) -> Result<String> {
    std::thread::sleep(std::time::Duration::try_from_secs_f64(seconds)?);
    Ok(format!("Computed {}", label.unwrap_or_default()))
}

/// Ends with an error result.
#[tool(read_only, task = Task::Always)]
pub fn failing_job() -> Result<()> {
    Err(Error::new("The job failed"))
}

/// Ends with a protocol error.
#[tool(read_only, task = Task::Optional)]
pub fn protocol_error_job() -> Result<()> {
    Err(Error::protocol("The job broke"))
}

/// Asks two things at once from within a task.
#[tool(read_only, task = Task::Optional)]
pub fn multi_input() -> Result<String> {
    let (name, sure) = (input::field("name", "Your name?", "name", "string"), ask::confirm("sure", "Go on?"));
    Ok(format!("{} {}", name?, sure?))
}

/// Asks from within a task.
#[tool(read_only, task = Task::Optional)]
pub fn confirm_delete(filename: &str) -> Result<String> {
    let sure = ask::confirm("sure", &format!("Delete {filename}?"))?;
    Ok(format!("{} {filename}", if sure { "Deleted" } else { "Kept" }))
}

/// Asks, and then becomes a task.
#[tool(read_only)]
pub fn test_tool_with_task() -> Result<String> {
    let greeting = input::elicitation()?;
    continue_as_task()?;
    Ok(greeting)
}

/// Asks from within a task, whatever the client would prefer.
#[tool(read_only, task = Task::Always)]
pub fn confirm_in_task() -> Result<bool> {
    ask::confirm("sure", "Go on?")
}
