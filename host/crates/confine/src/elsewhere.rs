//! Systems on which a program can only run unconfined.

use crate::{Error, Mechanism, Plan, Spawned, Support, Usage};
use std::io;
use std::net::SocketAddrV4;
use std::process::{ExitStatus, Stdio};

pub struct Process(tokio::process::Child);

impl Process {
    pub async fn wait(&mut self) -> io::Result<ExitStatus> {
        self.0.wait().await
    }

    pub fn kill(&mut self) {
        _ = self.0.start_kill();
    }
}

/// These two exist only within a sandbox.
pub enum Meter {}
pub enum Refusals {}

impl Meter {
    pub fn read(&self) -> Usage {
        match *self {}
    }
}

impl Refusals {
    pub async fn wait(&self) -> io::Result<()> {
        match *self {}
    }

    pub fn take(&self) -> Option<SocketAddrV4> {
        match *self {}
    }
}

pub fn launch_if_asked() {}

pub async fn probe() -> Result<Support, Error> {
    Err(Error::Unavailable { lacks: Mechanism::Linux, cause: format!("this system is {}", std::env::consts::OS) })
}

pub async fn spawn(plan: &Plan) -> Result<Spawned, Error> {
    if plan.confinement.is_some() {
        probe().await?;
    }
    let (program, args) = plan.command.split_first().ok_or(Error::Failed("there is no program".into()))?;
    let mut command = tokio::process::Command::new(program);
    command.args(args).env_clear().envs(&plan.env).current_dir(&plan.working_folder).kill_on_drop(true);
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()?;
    Ok(Spawned {
        input: Box::new(child.stdin.take().expect("it is piped")),
        output: child.stdout.take().expect("it is piped"),
        errors: child.stderr.take().expect("it is piped"),
        inside: None,
        process: Process(child),
    })
}
