//! `toolbay login` and `toolbay logout`.

mod browser;

use super::{Place, grant, terminal};
use crate::refusal;
use crate::wiring::{Needs, Wired};
use anyhow::Result;
use std::path::PathBuf;
use toolbay_core::admin::{LoginChoices, SignedOut};
use toolbay_core::paths::{self, Format};
use toolbay_core::settings::{Account, OAuth};
use url::Url;

/// Sign in to a remote server or an API with OAuth; Toolbay keeps and renews the tokens
#[derive(clap::Args)]
#[command(after_help = "Examples:
  toolbay login tracker
  toolbay login tracker --no-open          Over SSH: open the link elsewhere, and paste where it ends
  toolbay login billing --client-id abc --client-secret-file ~/secrets/billing --redirect http://localhost:8765/callback
  toolbay login billing --service --client-id abc --client-secret-env BILLING_SECRET
  toolbay login tracker --per-caller

What these flags give is written to toolbay.toml, so a later login needs none of them.")]
pub struct Args {
    /// The plugin's name
    name: String,

    /// Print the link, and open no browser
    #[arg(long)]
    no_open: bool,

    /// Get tokens for the client itself, with no person and no browser (client credentials)
    #[arg(long, group = "account")]
    service: bool,

    /// Have each signed-in caller use their own account; yours is used to list the server's tools
    #[arg(long, group = "account")]
    per_caller: bool,

    /// Have every caller use your account, as is the default
    #[arg(long, group = "account")]
    shared: bool,

    /// A scope to ask for [default: those that the server or the document names]
    #[arg(long)]
    scope: Vec<String>,

    /// A client that you have registered [default: Toolbay registers one]
    #[arg(long, value_name = "ID")]
    client_id: Option<String>,

    /// The environment variable that holds its secret, or its private key in PEM
    #[arg(long, value_name = "VAR", group = "secret")]
    client_secret_env: Option<String>,

    /// The file that holds its secret or its key
    #[arg(long, value_name = "FILE", group = "secret")]
    client_secret_file: Option<PathBuf>,

    /// A client metadata document of yours, for a server that takes its URL as a client's id
    #[arg(long, value_name = "URL")]
    client_metadata: Option<Url>,

    /// Where the browser is sent back to [default: a free port of 127.0.0.1]
    #[arg(long, value_name = "URL")]
    redirect: Option<Url>,

    /// The authorization server [default: the one that the server or the document names]
    #[arg(long, value_name = "URL")]
    issuer: Option<String>,

    /// The page to sign in on, of an authorization server that publishes no metadata
    #[arg(long, value_name = "URL", requires = "token_url")]
    authorization_url: Option<Url>,

    /// Where such a server gives tokens
    #[arg(long, value_name = "URL")]
    token_url: Option<Url>,

    /// What the token is asked for [default: a remote server's URL]
    #[arg(long, value_name = "URL")]
    resource: Option<String>,

    /// Where the token is sent, for a plugin that reaches several origins
    #[arg(long)]
    origin: Option<String>,
}

/// Delete a plugin's tokens, those of its callers too
#[derive(clap::Args)]
#[command(after_help = "Example:\n  toolbay logout tracker")]
pub struct Logout {
    /// The plugin's name
    name: String,
}

pub async fn run(place: Place, args: Args) -> Result<()> {
    let host = Wired::open(place.paths, Needs::Calls(place.store))?;
    let accounts =
        [(args.service, Account::Service), (args.per_caller, Account::PerCaller), (args.shared, Account::Shared)];
    let choices = LoginChoices {
        origin: args.origin,
        account: accounts.into_iter().find(|(is_chosen, _)| *is_chosen).map(|(_, account)| account),
        secret_variable: args.client_secret_env,
        secret_file: args.client_secret_file.as_deref().map(paths::absolute).transpose()?,
        oauth: OAuth {
            account: Account::default(),
            resource: args.resource,
            issuer: args.issuer,
            authorization_url: args.authorization_url,
            token_url: args.token_url,
            client_id: args.client_id,
            client_metadata: args.client_metadata,
            redirect: args.redirect,
            scopes: Some(args.scope).filter(|scopes| !scopes.is_empty()),
        },
    };
    sign_in(&host, &args.name, choices, !args.no_open).await?;
    read_first_words(&host, &args.name).await
}

pub async fn sign_in(host: &Wired, name: &str, choices: LoginChoices, opens_browser: bool) -> Result<()> {
    let admin = host.admin();
    let sign_in = admin.prepare_login(name, choices).await?;
    let origin = sign_in.login.origin.clone();
    let account = sign_in.login.oauth.account;
    let server = sign_in.provider.metadata.token_endpoint.origin().ascii_serialization();
    terminal::print(&format!("{name} gets its tokens for {origin} from {server}."))?;
    if account == Account::Service {
        admin.login_as_service(sign_in).await?;
    } else {
        let way_back = browser::WayBack::open(sign_in.login.oauth.redirect.clone()).await?;
        let attempt = admin.begin_login(&sign_in, way_back.url.clone()).await?;
        let query = way_back.follow(&attempt, opens_browser, host.server.input_timeout).await?;
        admin.finish_login(sign_in, &attempt, &query).await?;
    }
    terminal::print(&format!("{name} is signed in to {origin}."))?;
    if account == Account::PerCaller && host.settings.current().auth.public_url.is_none() {
        terminal::remark("Warning: callers can sign in only once [auth] has a `public_url`.");
    }
    Ok(())
}

/// A server that lets nobody in without a token tells only now what it offers.
async fn read_first_words(host: &Wired, name: &str) -> Result<()> {
    let was_unlisted = host.intake.accepted.record(name).is_none_or(|record| record.manifest.unlisted);
    if Format::of(&host.paths.plugin_file(name)).is_whole() || !was_unlisted {
        return Ok(());
    }
    let admin = host.admin();
    let worded = |error| refusal::worded(name, error);
    let review = admin.review(name, async { Default::default() }).await.map_err(worded)?;
    if let Some(failure) = &review.failure {
        anyhow::bail!("{name} is signed in, and yet {}", failure.problem.in_lines());
    }
    terminal::print(&grant::screen::with_its_grants(&review, false))?;
    admin.grant(admin.propose_pin(review).map_err(worded)?).await.map_err(worded)
}

pub async fn logout(place: Place, Logout { name }: Logout) -> Result<()> {
    let host = Wired::open(place.paths, Needs::Store(place.store))?;
    terminal::print(&match host.admin().logout(&name).await? {
        SignedOut::HadNoTokens => format!("{name} was not signed in."),
        SignedOut::Revoked => format!("{name} is signed out, and its server has revoked your token."),
        SignedOut::Deleted => {
            format!(
                "{name} is signed out. The token is deleted here but was not revoked, which you can do on its server's site."
            )
        }
    })
}
