//! Installing, granting and trying one server. Each step can be done again after an interruption.

use super::journal::Journal;
use super::plan::{Plan, descriptor_of};
use crate::cli::{converter, login, terminal};
use crate::wiring::Wired;
use crate::{refusal, sentences};
use anyhow::{Result, bail, ensure};
use std::path::PathBuf;
use toolbay_core::admin::{Choices, Install, LoginChoices, Operator, Review, Source, StateChoice};
use toolbay_core::catalog::STATUS_URI;
use toolbay_core::model::{Access, OptionDefinition};
use toolbay_core::settings::Origin;

/// Returns how many tools it has. A plugin that does not work is removed again.
pub async fn bring(host: &Wired, plan: &Plan, journal: &mut Journal, may_ask: bool) -> Result<usize> {
    let name = &plan.plugin;
    if !plan.is_there {
        journal.note_plugin(name, plan.identity, None)?;
    }
    let tried = async {
        if !plan.is_there {
            install_and_grant(host, plan).await?;
        }
        try_it(host, plan, may_ask).await
    };
    match tried.await {
        Ok(tools) => {
            journal.note_plugin(name, plan.identity, descriptor_of(host, name))?;

            Ok(tools)
        }
        Err(why) if plan.is_there => Err(why),
        Err(why) => {
            if !host.admin().is_free(name).await? {
                host.admin()
                    .remove(name, || Ok(StateChoice::Delete))
                    .await
                    .map_err(|error| refusal::worded(name, error))?;
            }
            journal.forget_plugin(name)?;
            Err(why)
        }
    }
}

async fn review(host: &Wired, name: &str) -> Result<Review> {
    host.admin().review(name, async { Default::default() }).await.map_err(|error| refusal::worded(name, error))
}

async fn install_and_grant(host: &Wired, plan: &Plan) -> Result<()> {
    let name = &plan.plugin;
    let admin = host.admin();
    let worded = |error| refusal::worded(name, error);
    let mut source = plan.source();
    if let Source::Converted(conversion) = &mut source {
        conversion.converter = converter::prepare(&host.paths).await?;
    }
    let install = Install { name: name.clone(), source, digest: None, state: Some(StateChoice::Keep) };
    let installed = admin.install(&install, &|_| {}, || Ok(None)).await.map_err(worded)?;
    for remark in installed.remarks.into_iter().chain(sentences::renames(&installed.renames)) {
        terminal::print(&format!("{name}: {remark}"))?;
    }
    let is_folder = |access: &&Access| matches!(access, Access::Read(_) | Access::Write(_));
    let choices = Choices {
        options: plan.options.clone(),
        additions: plan.grants.iter().filter(is_folder).cloned().collect(),
        ..Choices::default()
    };
    let proposal = admin.propose(review(host, name).await?, &choices, &mut AsPlanned(plan)).map_err(worded)?;
    admin.grant(proposal).await.map_err(worded)
}

async fn try_it(host: &Wired, plan: &Plan, may_ask: bool) -> Result<usize> {
    let name = &plan.plugin;
    let admin = host.admin();
    let mut tried = review(host, name).await?;
    // A server that refuses the token of its entry did not work for the client either.
    if tried.failure.as_ref().is_some_and(|failure| failure.wants_sign_in) && plan.secrets.is_empty() {
        ensure!(may_ask, "it wants a sign-in, which import asks for only without --yes");
        terminal::print(&format!("{name} wants a sign-in."))?;
        login::sign_in(host, name, LoginChoices { oauth: plan.server.oauth.clone(), ..LoginChoices::default() }, true)
            .await?;
        tried = review(host, name).await?;
    }
    if let Some(failure) = &tried.failure {
        ensure!(
            !failure.wants_sign_in,
            "its server does not take its token (401); renew that in its entry, and import again"
        );

        bail!("{}", failure.problem.in_lines());
    }
    let manifest = tried.manifest.clone();
    ensure!(tried.settings.enabled && !manifest.unlisted, "its plugin {name} is disabled, or has lost its grants");
    ensure!(manifest.skipped.iter().all(|(key, _)| key != STATUS_URI), "it is a Toolbay itself");
    if plan.is_there {
        ensure!(
            tried.settings.digest.is_none_or(|pin| pin == tried.digest),
            "its plugin waits for `toolbay grant {name}`"
        );
    }
    let server = &plan.server;
    let is_hidden = |tool: &String| {
        server.hidden_tools.contains(tool) || server.only_tools.as_ref().is_some_and(|only| !only.contains(tool))
    };
    let hidden: Vec<_> =
        manifest.offer.tools.iter().map(|tool| tool.definition.key().to_owned()).filter(is_hidden).collect();
    let tools = manifest.offer.tools.len() - hidden.len();
    let worded = |error| refusal::worded(name, error);
    let mut proposal = admin.propose_pin(tried).map_err(worded)?;
    proposal.hide(hidden);
    if let Some(seconds) = server.timeout_seconds.filter(|_| !plan.is_there) {
        proposal.set_timeout(seconds);
    }
    admin.grant(proposal).await.map_err(worded)?;
    Ok(tools)
}

/// Grants just what the plan showed.
struct AsPlanned<'a>(&'a Plan);

impl Operator for AsPlanned<'_> {
    fn option(&mut self, _: &OptionDefinition) -> Result<Option<String>> {
        Ok(None)
    }

    fn folder(&mut self, request: &Access) -> Result<Option<PathBuf>> {
        let (Access::Read(folder) | Access::Write(folder)) = request else { return Ok(None) };
        Ok(self.0.grants.contains(request).then(|| folder.into()))
    }

    fn variable(&mut self, _: &Access) -> Result<Option<String>> {
        Ok(None)
    }

    fn secret(&mut self, wanted_origin: &Origin, wanted_header: &str) -> Result<Option<String>> {
        Ok(self.0.grants.iter().find_map(|grant| match grant {
            Access::Secret { origin, header, stand_in, .. }
                if *origin == wanted_origin.to_string() && header == wanted_header =>
            {
                self.0.secrets.get(stand_in.as_ref().unwrap_or(header)).cloned()
            }
            _ => None,
        }))
    }

    fn revealed_secret(&mut self, variable: &str) -> Result<Option<String>> {
        Ok(self.0.secrets.get(variable).filter(|_| self.0.grants.contains(&Access::Reveal(variable.into()))).cloned())
    }

    fn allows(&mut self, request: &Access) -> Result<bool> {
        let is_option =
            matches!(request, Access::Tcp(endpoint) if self.0.options.iter().any(|(_, value)| value == endpoint));
        Ok(is_option || self.0.grants.contains(request))
    }

    fn allows_denied(&mut self, _: &Access) -> Result<bool> {
        Ok(false)
    }
}
