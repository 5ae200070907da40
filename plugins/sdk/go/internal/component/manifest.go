//go:build wasip1

package component

import (
	"toolbay/internal/abi"
	"toolbay/internal/wit"
)

// Each type here has the layout of the WIT type of the same name, in manifest.wit.

type toolDefinition struct {
	name               text
	title, description optionalText
	inputSchema        text
	outputSchema       optionalText
	task               uint8
	extra              optionalText
}

func lowerTool(from wit.Tool) toolDefinition {
	return toolDefinition{
		name:         abi.NewString(from.Name),
		title:        abi.OptionalString(from.Title),
		description:  abi.OptionalString(from.Description),
		inputSchema:  abi.NewString(from.InputSchema),
		outputSchema: abi.OptionalString(from.OutputSchema),
		task:         from.Task,
		extra:        abi.OptionalString(from.Extra),
	}
}

type templateDefinition struct {
	uriTemplate, name            text
	title, description, mimeType optionalText
	listable                     bool
	extra                        optionalText
}

func lowerTemplate(from wit.Template) templateDefinition {
	r := lowerResource(from.Resource)
	return templateDefinition{r.uri, r.name, r.title, r.description, r.mimeType, from.Listable, r.extra}
}

type promptArgument struct {
	name        text
	description optionalText
	required    bool
	extra       optionalText
}

func lowerPromptArgument(from wit.PromptArgument) promptArgument {
	return promptArgument{
		name:        abi.NewString(from.Name),
		description: abi.OptionalString(from.Description),
		required:    from.Required,
		extra:       abi.OptionalString(from.Extra),
	}
}

type promptDefinition struct {
	name               text
	title, description optionalText
	arguments          abi.List[promptArgument]
	extra              optionalText
}

func lowerPrompt(from wit.Prompt) promptDefinition {
	return promptDefinition{
		name:        abi.NewString(from.Name),
		title:       abi.OptionalString(from.Title),
		description: abi.OptionalString(from.Description),
		arguments:   abi.MapList(from.Arguments, lowerPromptArgument),
		extra:       abi.OptionalString(from.Extra),
	}
}

type skillFile struct {
	path    text
	payload payload
}

type skillDefinition struct {
	files abi.List[skillFile]
	extra optionalText
}

func lowerSkill(files []wit.SkillFile) skillDefinition {
	return skillDefinition{files: abi.MapList(files, func(from wit.SkillFile) skillFile {
		return skillFile{abi.NewString(from.Path), lowerPayload(from.Payload)}
	})}
}

type offer struct {
	tools     abi.List[toolDefinition]
	resources abi.List[resourceDefinition]
	templates abi.List[templateDefinition]
	prompts   abi.List[promptDefinition]
	skills    abi.List[skillDefinition]
}

func lowerOffer(from wit.Offer) offer {
	return offer{
		tools:     abi.MapList(from.Tools, lowerTool),
		resources: lowerResources(from.Resources),
		templates: abi.MapList(from.Templates, lowerTemplate),
		prompts:   abi.MapList(from.Prompts, lowerPrompt),
		skills:    abi.MapList(from.Skills, lowerSkill),
	}
}

type optionDefinition struct {
	name, description text
	defaultValue      optionalText
	required          bool
}

func lowerOption(from wit.Option) optionDefinition {
	return optionDefinition{
		name:         abi.NewString(from.Name),
		description:  abi.NewString(from.Description),
		defaultValue: abi.OptionalString(from.Default),
		required:     from.Required,
	}
}

// secretRequest starts with a string, which is the whole payload of every other case of access.
type secretRequest struct {
	origin, header, prefix text
}

type accessRequest struct {
	access abi.Variant[secretRequest]
	reason text
}

func lowerRequest(from wit.AccessRequest) accessRequest {
	subject := secretRequest{abi.NewString(from.Subject), abi.NewString(from.Header), abi.NewString(from.Prefix)}
	return accessRequest{abi.NewVariant[secretRequest](uint8(from.Kind), subject), abi.NewString(from.Reason)}
}

type pluginManifest struct {
	version      text
	instructions optionalText
	offer        offer
	options      abi.List[optionDefinition]
	requests     abi.List[accessRequest]
	listCache    abi.Option[cacheHint]
	extra        optionalText
}

func lowerManifest(from wit.Manifest) pluginManifest {
	return pluginManifest{
		version:      abi.NewString(from.Version),
		instructions: abi.OptionalString(from.Instructions),
		offer:        lowerOffer(from.Offer),
		options:      abi.MapList(from.Options, lowerOption),
		requests:     abi.MapList(from.Requests, lowerRequest),
		listCache:    lowerCacheHint(from.ListCache),
		extra:        abi.OptionalString(from.Extra),
	}
}

type changes struct {
	offer  offer
	hidden abi.List[text]
}

func lowerChanges(from wit.Changes) changes {
	return changes{lowerOffer(from.Offer), abi.MapList(from.Hidden, abi.NewString)}
}
