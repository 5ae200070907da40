//! One plugin's definitions, as its settings shape them.

use super::schema::Schema;
use super::template::UriTemplate;
use super::{Section, apps, check};
use crate::crypto::Digest;
use crate::loader::Artifact;
use crate::model::{Access, Changes, Definition, Payload, TaskSupport, object};
use crate::sandbox::Guest;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::json;
use std::sync::Arc;

pub struct Plugin {
    pub guest: Arc<Guest>,
    pub artifact: Arc<Artifact>,
    pub tools: Vec<Tool>,
    pub prompts: Vec<Definition>,
    pub resources: Vec<Resource>,
    pub templates: Vec<Template>,
    pub skills: Vec<Skill>,
    /// Why every call is refused: a required option has no value.
    pub unconfigured: Option<String>,
}

pub struct Tool {
    pub definition: Definition,
    pub task: TaskSupport,
    pub input: Arc<Schema>,
    pub output: Option<Arc<Schema>>,
    /// The arguments that HTTP requests repeat: each one's JSON pointer and header.
    pub headers: Vec<(String, String)>,
    pub scopes: Vec<String>,
}

pub struct Resource {
    pub definition: Definition,
    /// A skill's file is served by the host.
    pub stored: Option<Payload>,
}

pub struct Template {
    pub definition: Definition,
    pub listable: bool,
    pub matcher: UriTemplate,
}

pub struct Skill {
    pub entry: Definition,
    pub files: Vec<String>,
}

impl Plugin {
    /// The manifest and the changes must have passed `check::offer`.
    pub fn new(guest: Arc<Guest>, artifact: Arc<Artifact>, changes: &Changes) -> Self {
        let (settings, manifest) = (&guest.settings, &guest.manifest);
        let mut offer = manifest.offer.clone();
        offer.apply(changes);
        offer.retain(|_, key| !settings.hide.iter().any(|hidden| hidden == key) && apps::may_serve(settings, key));
        let shaped = |mut definition: Definition| {
            if let Some(description) = settings.describe.get(definition.key()) {
                definition.0.insert("description".into(), description.as_str().into());
            }
            apps::confine(settings, &mut definition.0);
            definition
        };
        let tools = offer.tools.into_iter().map(|tool| {
            let (definition, schema) =
                (shaped(tool.definition), |schema: &serde_json::Value| Arc::new(Schema::new(schema.clone())));
            Tool {
                task: tool.task,
                input: schema(definition.get("inputSchema")),
                output: definition.0.get("outputSchema").map(schema),
                headers: check::header_parameters(definition.get("inputSchema")).unwrap_or_default(),
                scopes: scopes_of(&guest, definition.key()),
                definition,
            }
        });
        let templates = offer.templates.into_iter().filter_map(|template| {
            let matcher = UriTemplate::parse(template.definition.key()).ok()?;
            Some(Template { definition: shaped(template.definition), listable: template.listable, matcher })
        });
        let mut resources: Vec<_> = offer
            .resources
            .into_iter()
            .map(|resource| Resource { definition: shaped(resource), stored: None })
            .collect();
        let skills = offer.skills.into_iter().map(|skill| Skill::new(skill, &mut resources)).collect();
        let missing =
            manifest.options.iter().find(|option| option.required && settings.option(manifest, &option.name).is_none());
        Self {
            tools: tools.collect(),
            templates: templates.collect(),
            prompts: offer.prompts.into_iter().map(shaped).collect(),
            unconfigured: missing.map(|option| {
                format!(
                    "{} needs the option {}; {}",
                    guest.name,
                    crate::text::quoted(&option.name),
                    guest.how_to("set")
                )
            }),
            resources,
            skills,
            artifact,
            guest,
        }
    }

    pub fn definition(&self, section: Section, index: usize) -> &Definition {
        match section {
            Section::Tools => &self.tools[index].definition,
            Section::Prompts => &self.prompts[index],
            Section::Resources => &self.resources[index].definition,
            Section::Templates => &self.templates[index].definition,
            Section::Skills => &self.skills[index].entry,
        }
    }

    pub fn definitions(&self, section: Section) -> impl Iterator<Item = &Definition> {
        let count = match section {
            Section::Tools => self.tools.len(),
            Section::Prompts => self.prompts.len(),
            Section::Resources => self.resources.len(),
            Section::Templates => self.templates.len(),
            Section::Skills => self.skills.len(),
        };
        (0..count).map(move |index| self.definition(section, index))
    }

    pub fn keeps(&self, key: &str) -> bool {
        self.guest.settings.keeps.iter().any(|kept| kept == key)
    }

    pub fn ungranted(&self) -> impl Iterator<Item = Access> {
        self.guest.settings.ungranted(&self.guest.manifest)
    }
}

/// The names under which a tool may be listed count too, as a slip here would leave it open.
fn scopes_of(guest: &Guest, tool: &str) -> Vec<String> {
    let settings = &guest.settings;
    let names_it = |key: &str| {
        key == tool
            || [key, key.strip_prefix(&format!("{}_", guest.name)).unwrap_or(key)]
                .iter()
                .any(|key| key.strip_prefix(&settings.prefix) == Some(tool))
    };
    let own = settings.tool_scopes.iter().filter(|(key, _)| names_it(key)).flat_map(|(_, scopes)| scopes);
    settings.scopes.iter().chain(own).cloned().collect()
}

impl Skill {
    /// Adds the skill's files to `resources`.
    fn new(skill: crate::model::Skill, resources: &mut Vec<Resource>) -> Self {
        const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_').remove(b'~');
        let name = skill.frontmatter.text("name");
        let uri_of = |path: &str| format!("skill://{name}/{}", utf8_percent_encode(path, ESCAPED));
        let (mut files, mut listed) = (Vec::new(), Vec::new());
        for (path, payload) in skill.files {
            let (uri, size) = (uri_of(&path), payload.bytes().len());
            let mime_type = match &payload {
                Payload::Text(_) if path.ends_with(".md") => "text/markdown",
                Payload::Text(_) => "text/plain",
                Payload::Blob(_) => "application/octet-stream",
            };
            let (title, description) = match path.as_str() {
                "SKILL.md" => (name.to_owned(), skill.frontmatter.text("description").to_owned()),
                _ => (format!("{name}/{path}"), format!("A file of the skill {name}.")),
            };
            listed.push(json!({ "uri": uri, "digest": Digest::of(payload.bytes()), "size": size }));
            let definition = object(
                json!({ "uri": uri, "name": title, "description": description, "mimeType": mime_type, "size": size }),
            );
            resources.push(Resource { definition: Definition(definition), stored: Some(payload) });
            files.push(uri);
        }
        let mut entry = skill.extra;
        entry.extend(object(
            json!({ "uri": uri_of("SKILL.md"), "frontmatter": skill.frontmatter, "resources": listed }),
        ));
        Self { entry: Definition(entry), files }
    }
}
