//! Manifests and dynamic definitions.

use super::{Converter, Result, cache_hint, invalid};
use crate::bindings::{definitions as wit, dynamic};
use serde::Deserialize;
use serde_json::Value;
use std::fmt::Display;
use toolbay_core::model::{
    Access, AccessRequest, Changes, Definition, Fault, Feature, Manifest, Offer, OptionDefinition, Payload, Skill,
    TaskSupport, TemplateDefinition, ToolDefinition, WrittenRequest,
};

const FRONT_MATTER_SIZE: usize = 64 << 10;

/// What a manifest's `extra` adds to the WIT's frozen record.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Additions {
    requests: Vec<WrittenRequest>,
    tmp: bool,
    runs: Option<String>,
}

impl Additions {
    /// Release 1 never read `extra`, so a plugin whose `extra` is no JSON object still loads.
    fn read(extra: Option<&str>) -> Result<Self> {
        let Some(object @ Value::Object(_)) = extra.and_then(|extra| serde_json::from_str(extra).ok()) else {
            return Ok(Self::default());
        };
        serde_json::from_value(object).map_err(wrong_extra)
    }
}

fn wrong_extra(why: impl Display) -> Fault {
    invalid(format!(
        "its manifest's `extra` takes `tmp`, `runs`, and `requests` for `tcp`, `calls`, `reveal` and `secret`: {why}"
    ))
}

/// The rest have their place in the record, but for a higher limit, which no component may ask for.
fn added(request: WrittenRequest) -> Result<AccessRequest> {
    let request = AccessRequest::from(request);
    match request.access {
        Access::Tcp(_) | Access::Calls(_) | Access::Reveal(_) | Access::Secret { .. } => Ok(request),
        other => Err(wrong_extra(format!("it asks to {other}"))),
    }
}

impl Converter {
    pub fn manifest(&mut self, manifest: wit::PluginManifest) -> Result<Manifest> {
        let option = |option: wit::OptionDefinition| OptionDefinition {
            name: option.name,
            description: option.description,
            default: option.default_value,
            required: option.required,
        };
        let additions = Additions::read(manifest.extra.as_deref())?;
        let mut requests = self.each(manifest.requests, Self::request)?;
        requests.extend(self.each(additions.requests, |_, request| added(request))?);
        Ok(Manifest {
            version: Some(manifest.version),
            instructions: manifest.instructions,
            offer: self.offer(manifest.offer)?,
            options: manifest.options.into_iter().map(option).collect(),
            requests,
            tmp: additions.tmp,
            runs: self.optional_text(additions.runs)?,
            list_cache: cache_hint(manifest.list_cache),
            ..Manifest::default()
        })
    }

    pub fn changes(&mut self, changes: dynamic::Changes) -> Result<Changes> {
        Ok(Changes {
            offer: self.offer(changes.offer)?,
            hidden: self.each(changes.hidden, Self::text)?.into_iter().collect(),
        })
    }

    fn request(&mut self, request: wit::AccessRequest) -> Result<AccessRequest> {
        let access = match request.access {
            wit::Access::Read(mount) => Access::Read(mount),
            wit::Access::Write(mount) => Access::Write(mount),
            wit::Access::Net(origin) => Access::Net(origin),
            wit::Access::Env(name) => Access::Env(name),
            wit::Access::Secret(wit::SecretRequest { origin, header, prefix }) => {
                Access::Secret { origin, header, prefix, stand_in: None }
            }
            wit::Access::Allow(name) => Access::Allow(Feature::parse(&name).map_err(invalid)?),
        };
        Ok(AccessRequest { access, reason: request.reason })
    }

    fn offer(&mut self, offer: wit::Offer) -> Result<Offer> {
        Ok(Offer {
            tools: self.each(offer.tools, Self::tool)?,
            resources: self.each(offer.resources, Self::resource)?,
            templates: self.each(offer.templates, Self::template)?,
            prompts: self.each(offer.prompts, Self::prompt)?,
            skills: self.each(offer.skills, Self::skill)?,
        })
    }

    fn tool(&mut self, tool: wit::ToolDefinition) -> Result<ToolDefinition> {
        let what = format!("a schema of {}", toolbay_core::text::quoted(&tool.name));
        let members = [("name", Some(tool.name)), ("title", tool.title), ("description", tool.description)];
        let mut definition = self.definition(members, tool.extra)?;
        for (member, schema) in [("inputSchema", Some(tool.input_schema)), ("outputSchema", tool.output_schema)] {
            if let Some(schema) = schema {
                definition.0.insert(member.into(), Value::Object(self.json(&what, &schema)?));
            }
        }
        let task = match tool.task {
            wit::TaskSupport::Never => TaskSupport::Never,
            wit::TaskSupport::Optional => TaskSupport::Optional,
            wit::TaskSupport::Always => TaskSupport::Always,
        };
        Ok(ToolDefinition { definition, task, route: None })
    }

    fn template(&mut self, template: wit::TemplateDefinition) -> Result<TemplateDefinition> {
        let wit::TemplateDefinition { uri_template, name, title, description, mime_type, listable, extra } = template;
        let members = [
            ("uriTemplate", Some(uri_template)),
            ("name", Some(name)),
            ("title", title),
            ("description", description),
            ("mimeType", mime_type),
        ];
        Ok(TemplateDefinition { definition: self.definition(members, extra)?, listable })
    }

    fn prompt(&mut self, prompt: wit::PromptDefinition) -> Result<Definition> {
        let arguments = self.each(prompt.arguments, |convert, argument| {
            let Definition(mut object) = convert
                .definition([("name", Some(argument.name)), ("description", argument.description)], argument.extra)?;
            object.insert("required".into(), argument.required.into());
            Ok(object)
        })?;
        let members = [("name", Some(prompt.name)), ("title", prompt.title), ("description", prompt.description)];
        let mut definition = self.definition(members, prompt.extra)?;
        definition.0.insert("arguments".into(), arguments.into());
        Ok(definition)
    }

    fn skill(&mut self, skill: wit::SkillDefinition) -> Result<Skill> {
        let files =
            self.each(skill.files, |convert, file| Ok((convert.text(file.path)?, convert.payload(file.payload)?)))?;
        let Some((_, Payload::Text(text))) = files.iter().find(|(path, _)| path == "SKILL.md") else {
            return Err(invalid("a skill has no text file SKILL.md"));
        };
        let frontmatter = front_matter(text).map_err(|why| invalid(format!("the front matter of a SKILL.md {why}")))?;
        Ok(Skill { frontmatter, files, extra: self.extra(skill.extra)? })
    }
}

/// The error completes "the front matter of a SKILL.md".
fn front_matter(text: &str) -> std::result::Result<Definition, String> {
    let is_fence = |line: &&str| line.trim_end() == "---";
    let mut lines = text.trim_start_matches('\u{feff}').lines();
    lines.next().filter(is_fence).and(lines.clone().find(is_fence)).ok_or("is not between two lines of `---`")?;
    let yaml: String = lines.take_while(|line| !is_fence(line)).flat_map(|line| [line, "\n"]).collect();
    if yaml.len() > FRONT_MATTER_SIZE {
        return Err(format!("has over {FRONT_MATTER_SIZE} bytes"));
    }
    let options = serde_saphyr::options! { strict_booleans: true };
    let parsed: Value =
        serde_saphyr::from_str_with_options(&yaml, options).map_err(|error| format!("is not YAML: {error}"))?;
    toolbay_core::model::json::from_plugin("block", &parsed.to_string())
}
