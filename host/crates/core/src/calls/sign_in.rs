//! The host's own questions, which come before a plugin runs for a caller who has no token of their own
//! towards its server: first the page to sign in on, and then the code that the last page showed.

use super::Job;
use crate::model::{Carried, Failure, InputKind, InputRequest, Refusal, object};
use crate::oauth::{Login, Logins};
use crate::settings::Account;
use serde_json::json;

/// The answers to these never reach the plugin.
const PAGE: &str = "toolbay/sign-in";
const CODE: &str = "toolbay/sign-in-code";

impl Job {
    pub(super) fn may_need_sign_in(&self) -> bool {
        self.config().settings.has_account(Account::PerCaller) && !self.requester.caller().is_operator()
    }

    /// The next question, if the caller has yet to sign in.
    pub(super) async fn sign_in(&self, carried: &mut Carried) -> Result<Option<InputRequest>, Failure> {
        let config = self.config();
        let Some(logins) = &config.logins else { return Ok(None) };
        let all: Vec<_> = Login::all(&config.name, &config.settings, Some(self.requester.caller())).collect();
        let mut question = None;
        for login in all.iter().filter(|login| login.caller.is_some()) {
            question = self.next_step(logins, login, carried).await.map_err(|error| {
                tracing::warn!(
                    "{}: a caller cannot sign in: {}",
                    config.name,
                    crate::text::visible(&format!("{error:#}"))
                );
                Refusal::NotSignedIn(login.origin.to_string(), "that cannot be done now, and the server's log says why")
            })??;
            if question.is_some() {
                break;
            }
        }
        carried.answers.retain(|key, _| key != PAGE && key != CODE);
        Ok(question)
    }

    async fn next_step(
        &self,
        logins: &Logins,
        login: &Login,
        carried: &mut Carried,
    ) -> anyhow::Result<Result<Option<InputRequest>, Refusal>> {
        if !self.requester.caller().is_signed_in() {
            let why = "that needs [auth], without which this server cannot tell its callers apart";
            return Ok(Err(Refusal::NotSignedIn(login.origin.to_string(), why)));
        }
        let Some(can_do_without) = logins.awaits_sign_in(login).await? else { return Ok(Ok(None)) };
        // The caller has declined nothing, so what the login wants stays for their next direct call.
        if self.requester.nest().is_some_and(|nest| !nest.may_ask) {
            let why = "that cannot be done from within another tool's call; call it directly";
            return Ok(if can_do_without {
                Ok(None)
            } else {
                Err(Refusal::NotSignedIn(login.origin.to_string(), why))
            });
        }
        let page = carried.answers.shift_remove(PAGE);
        let code = carried.answers.shift_remove(CODE);
        let client = self.requester.client();
        let refusal = if !client.can_answer(InputKind::Url) || !client.can_answer(InputKind::Form) {
            "this client can open no page for that, or ask for no code; sign in once from one that can"
        } else if page.iter().chain(&code).any(|answer| answer["action"] != "accept") {
            logins.abandon(login).await?;
            "that was declined"
        } else if let Some(code) = code {
            if logins.confirm(login, code["content"]["code"].as_str().unwrap_or_default()).await? {
                return Ok(Ok(None));
            }
            "the code was not the one that the last page showed; call again"
        } else {
            let link = if page.is_some() { None } else { logins.link(login).await? };
            return Ok(Ok(Some(link.map_or_else(|| ask_for_code(login), |url| ask_to_open(login, &url)))));
        };
        if can_do_without {
            logins.want_nothing(login).await?;
            return Ok(Ok(None));
        }
        Ok(Err(Refusal::NotSignedIn(login.origin.to_string(), refusal)))
    }
}

fn ask_to_open(login: &Login, url: &url::Url) -> InputRequest {
    let message = format!("Sign in to {}, so that it is used with your own account.", login.origin);
    InputRequest { key: PAGE.into(), kind: InputKind::Url, params: object(json!({ "message": message, "url": url })) }
}

fn ask_for_code(login: &Login) -> InputRequest {
    let message = format!("Once you have signed in to {}, the last page shows a code. Type it here.", login.origin);
    let code = json!({ "type": "string", "title": "Code" });
    let schema = json!({ "type": "object", "properties": { "code": code }, "required": ["code"] });
    let params = object(json!({ "message": message, "requestedSchema": schema }));
    InputRequest { key: CODE.into(), kind: InputKind::Form, params }
}
