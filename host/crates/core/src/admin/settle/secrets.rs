//! Settling the requests for secrets.

use super::{Operator, Request, Settling};
use crate::admin::choices::given;
use crate::admin::secrets::TypedSecret;
use crate::model::Access;
use crate::paths::absolute;
use crate::settings::edit::Change;
use crate::settings::{Place, Sent};
use std::path::Path;

impl Settling<'_> {
    pub(super) fn sent_secret(&mut self, request: &Request) -> anyhow::Result<Option<TypedSecret>> {
        let Access::Secret { origin, header, prefix, stand_in } = request.access else { return Ok(None) };
        let origin = request.settings.requested_origin(self.manifest, origin);
        let Some(origin) = origin.filter(|origin| request.settings.reaches(origin)) else { return Ok(None) };
        let sent = Sent {
            origin: origin.clone(),
            place: Place::parse(header),
            prefix: prefix.clone(),
            stand_in: stand_in.clone(),
        };
        let fields = sent.fields();
        self.secret(request, &format!("{origin} {header}"), fields, |operator| operator.secret(&origin, header))
    }

    pub(super) fn revealed_secret(&mut self, request: &Request, variable: &str) -> anyhow::Result<Option<TypedSecret>> {
        self.secret(request, variable, vec![("reveal", variable.into())], |operator| operator.revealed_secret(variable))
    }

    /// Writes a secret with these `fields`, if it is given a source or a value is typed.
    fn secret(
        &mut self,
        request: &Request,
        purpose: &str,
        mut fields: Vec<(&'static str, String)>,
        ask: impl FnOnce(&mut dyn Operator) -> anyhow::Result<Option<String>>,
    ) -> anyhow::Result<Option<TypedSecret>> {
        let mut typed = None;
        if let Some(variable) = given(&self.choices.secret_variables, &request.names) {
            fields.push(("from_env", variable.to_owned()));
        } else if let Some(file) = given(&self.choices.secret_files, &request.names) {
            fields.push(("from_file", absolute(Path::new(file))?.display().to_string()));
        } else {
            let value = match self.choices.value_for(request.access) {
                Some(value) => Some(value.trim().to_owned()),
                None if request.is_granted => None,
                None => ask(self.operator)?,
            };
            let Some(value) = value else { return Ok(None) };
            let secret = typed.insert(TypedSecret::new(&self.secrets_folder, purpose, value));
            fields.push(("from_file", secret.file.display().to_string()));
        }
        self.withdraw(request.access, &request.settings);
        self.editor.apply(Change::AddSecret { fields, oauth: None });
        Ok(typed)
    }
}
