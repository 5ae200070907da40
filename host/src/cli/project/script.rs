//! Building with an SDK's own script, as Python and TypeScript do.

use super::{Project, command, definitions, node, python};
use anyhow::{Result, ensure};
use std::ffi::OsStr;
use std::path::PathBuf;
use toolbay_core::paths::create_private;
use toolbay_upstream::NODE_STACK_FLAG;

pub struct Script<'a> {
    project: &'a Project,
    interpreter: PathBuf,
    flags: &'static [&'static str],
    file: PathBuf,
}

impl<'a> Script<'a> {
    pub fn for_node(project: &'a Project) -> Result<Self> {
        Ok(Self { project, interpreter: node()?, flags: &[NODE_STACK_FLAG], file: project.sdk().join("build.mjs") })
    }

    pub async fn for_python(project: &'a Project) -> Result<Self> {
        Ok(Self {
            project,
            interpreter: python::interpreter().await?,
            flags: &[],
            file: project.sdk().join("build.py"),
        })
    }

    /// Returns whether it succeeded. If not, it has said why.
    async fn run(&self, arguments: &[&OsStr]) -> Result<bool> {
        create_private(&self.project.toolchains)?;
        let mut command = command(&self.interpreter, &self.project.root);
        command.args(self.flags).arg(&self.file).args(arguments).env("TOOLBAY_TOOLCHAINS", &self.project.toolchains);
        Ok(command.status().await?.success())
    }

    pub async fn restore(&self) -> Result<()> {
        ensure!(self.run(&["--restore".as_ref()]).await?, "{} was not restored", self.project.name);
        Ok(())
    }

    /// Returns the file of the component.
    pub async fn build(&self) -> Result<PathBuf> {
        let name = &self.project.name;
        let described = definitions::fresh_file(self.project)?;
        ensure!(self.run(&["--describe".as_ref(), described.as_ref()]).await?, "{name} did not build");
        definitions::check(self.project, &described)?;
        let component = self.project.component_file();
        ensure!(self.run(&[component.as_ref()]).await?, "{name} did not build");
        Ok(component)
    }
}
