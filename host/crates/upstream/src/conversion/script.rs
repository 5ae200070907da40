//! The converter's process, which answers each line of JSON with one.

use crate::packages::Runtime;
use anyhow::{Context, Result, anyhow, bail};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use std::path::Path;
use std::process::Stdio;
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader, Lines};
use tokio::process::{Child, ChildStdin, ChildStdout, Command};
use toolbay_core::kind::Converter;
use toolbay_core::settings::Time;
use toolbay_core::text::{shortened, visible};

/// For each script that runs the SDK's engine, whose frames are on V8's stack. V8 would use only one of its 8 MiB.
pub const NODE_STACK_FLAG: &str = "--stack-size=7000";
const SHOWN_LINES: usize = 40;

pub struct Script {
    child: Child,
    input: ChildStdin,
    output: Lines<BufReader<ChildStdout>>,
    /// For each answer.
    time: Time,
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Answer<T> {
    Done(T),
    /// It may hold the package's own words.
    Failed(String),
}

impl Script {
    pub fn start(node: &Runtime, converter: &Converter, folder: &Path, time: Time) -> Result<Self> {
        let mut command = Command::new(&node.program);
        command
            .arg(NODE_STACK_FLAG)
            .arg(&converter.script)
            .current_dir(folder)
            .env("TOOLBAY_TOOLCHAINS", &converter.toolchains);
        // A module that these options name would be sought among the package's, and run with no sandbox.
        command.env_remove("NODE_OPTIONS");
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).kill_on_drop(true);
        let mut child = command.spawn().context("cannot run Node.js")?;
        let input = child.stdin.take().context("it has no input")?;
        let output = BufReader::new(child.stdout.take().context("it has no output")?).lines();
        Ok(Self { child, input, output, time })
    }

    pub async fn ask<T: DeserializeOwned>(&mut self, question: &impl Serialize) -> Result<T> {
        let time = self.time;
        let line = serde_json::to_string(question)? + "\n";
        let answer = tokio::time::timeout(time.0, self.exchange(&line)).await;
        let answer =
            answer.map_err(|_| anyhow!("converting it took over {time} (`compile_timeout` under [server])"))??;
        match serde_json::from_str(&answer).context("what it lists cannot be read")? {
            Answer::Done(value) => Ok(value),
            Answer::Failed(why) => {
                let lines = why.lines().take(SHOWN_LINES).map(|line| visible(&shortened(line, 500)).into_owned());
                bail!("{}", lines.collect::<Vec<_>>().join("\n"))
            }
        }
    }

    async fn exchange(&mut self, line: &str) -> Result<String> {
        // If it has ended, its status says more than a broken pipe does.
        _ = self.input.write_all(line.as_bytes()).await;
        match self.output.next_line().await? {
            Some(answer) => Ok(answer),
            None => bail!("the converter ended with no answer ({})", self.child.wait().await?),
        }
    }
}
