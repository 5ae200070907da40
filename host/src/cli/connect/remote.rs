//! The entry for a team's server, which holds its URL and never a token.

use super::formats::{self, OtherEntry};
use super::{Client, Syntax};
use anyhow::{Result, ensure};
use toml_edit::DocumentMut;
use toolbay_core::settings::{AuthSettings, Origin};
use toolbay_core::text::{is_shell_variable, with_line_ends_of};
use url::Url;

/// The keys under which the clients keep what they send to sign in.
const CREDENTIALS: [&str; 7] =
    ["headers", "headersHelper", "oauth", "auth", "bearer_token_env_var", "http_headers", "env_http_headers"];

pub struct Remote {
    name: String,
    client: Client,
    url: Url,
    token_variable: Option<String>,
}

impl Remote {
    pub fn new(name: &str, client: Client, mut url: Url, token_variable: Option<String>) -> Result<Self> {
        ensure!(matches!(url.scheme(), "http" | "https"), "--url must start with https:// or http://");
        ensure!(
            url.username().is_empty() && url.password().is_none(),
            "the URL is written to a file, so it may hold no password; name a variable with --token-env"
        );
        if url.path() == "/" {
            url.set_path("/mcp");
        }
        ensure!(
            client != Client::ClaudeDesktop,
            "Claude Desktop's file holds no URL; add {url} in the app, under Settings, Connectors"
        );
        if let Some(variable) = &token_variable {
            ensure!(is_shell_variable(variable), "--token-env takes the name of a variable, and not the token");
            AuthSettings::check_secure(&url)?;
        }
        Ok(Self { name: name.into(), client, url, token_variable })
    }

    pub fn what_it_offers(&self) -> String {
        match &self.token_variable {
            Some(variable) => format!("what {} serves, if it is started with a token in {variable}", self.url),
            None => format!("what {} serves", self.url),
        }
    }

    /// The text of the client's file, with this entry in it.
    pub fn added_to(&self, text: &str) -> Result<String> {
        if self.client.syntax() == Syntax::Toml { self.added_to_toml(text) } else { self.added_to_json(text) }
    }

    fn check_credentials(&self, old_url: Option<&str>, has_key: impl Fn(&str) -> bool) -> Result<()> {
        let moves = old_url.is_some_and(|old| Origin::of(old) != Origin::of(self.url.as_str()));
        ensure!(!moves || !CREDENTIALS.into_iter().any(has_key), OtherEntry::SignedInElsewhere);
        Ok(())
    }

    fn added_to_json(&self, text: &str) -> Result<String> {
        let root = formats::parse_json(text)?;
        let ours = formats::object_at(&root, &[self.client.syntax().servers().into(), self.name.clone()])?;
        ensure!(ours.get("command").is_none(), OtherEntry::Local);
        if self.client != Client::Cursor {
            formats::set_member(&ours, "type", "http".into());
        }
        // Gemini CLI prefers this older key, where an entry has it.
        let key = if ours.get("httpUrl").is_some() { "httpUrl" } else { "url" };
        let old_url = formats::member(&ours, key).unwrap_or_default();
        self.check_credentials(old_url.as_str(), |key| ours.get(key).is_some())?;
        formats::set_member(&ours, key, self.url.as_str().into());
        if let Some(variable) = &self.token_variable {
            let source = if matches!(self.client, Client::Cursor | Client::Vscode) { "env:" } else { "" };
            let header = format!("Bearer ${{{source}{variable}}}");
            formats::set_member(&formats::object_in(&ours, "headers")?, "Authorization", header.into());
        }
        Ok(root.to_string())
    }

    fn added_to_toml(&self, text: &str) -> Result<String> {
        let mut document: DocumentMut = text.parse()?;
        let ours = formats::table_in(formats::table_in(document.as_table_mut(), Syntax::Toml.servers())?, &self.name)?;
        ensure!(!ours.contains_key("command"), OtherEntry::Local);
        self.check_credentials(ours.get("url").and_then(|url| url.as_str()), |key| ours.contains_key(key))?;
        formats::set_text(ours, "url", self.url.as_str());
        if let Some(variable) = &self.token_variable {
            formats::set_text(ours, "bearer_token_env_var", variable);
        }
        Ok(with_line_ends_of(text, document.to_string()))
    }
}
