//go:build wasip1

package component

import (
	"unsafe"

	"toolbay/internal/abi"
	"toolbay/internal/wit"
)

// Each type here has the layout of the WIT type of the same name, in types.wit or exports.wit.

type (
	text         = abi.String
	optionalText = abi.Option[abi.String]
	// payload is text or a blob, which are laid out alike.
	payload = abi.Variant[abi.List[byte]]
)

func lowerPayload(from wit.Payload) payload {
	if from.IsBlob {
		return abi.NewVariant[abi.List[byte]](1, abi.NewList(from.Blob))
	}
	return abi.NewVariant[abi.List[byte]](0, abi.NewString(from.Text))
}

type resourceDefinition struct {
	uri, name                           text
	title, description, mimeType, extra optionalText
}

func lowerResource(from wit.Resource) resourceDefinition {
	return resourceDefinition{
		uri:         abi.NewString(from.URI),
		name:        abi.NewString(from.Name),
		title:       abi.OptionalString(from.Title),
		description: abi.OptionalString(from.Description),
		mimeType:    abi.OptionalString(from.MIMEType),
		extra:       abi.OptionalString(from.Extra),
	}
}

func lowerResources(from []wit.Resource) abi.List[resourceDefinition] {
	return abi.MapList(from, lowerResource)
}

type resourceContents struct {
	uri      text
	mimeType optionalText
	payload  payload
	extra    optionalText
}

func lowerContents(from wit.Contents) resourceContents {
	return resourceContents{
		uri:      abi.NewString(from.URI),
		mimeType: abi.OptionalString(from.MIMEType),
		payload:  lowerPayload(from.Payload),
		extra:    abi.OptionalString(from.Extra),
	}
}

type media struct {
	data     abi.List[byte]
	mimeType text
}

type block = abi.Variant[[unsafe.Sizeof(resourceDefinition{}) / abi.WordSize]abi.Word]

type content struct {
	block block
	extra optionalText
}

func lowerContent(from wit.Content) content {
	lowered := block{Case: uint8(from.Kind)}
	switch from.Kind {
	case wit.TextBlock:
		*abi.Payload[text](&lowered) = abi.NewString(from.Text)
	case wit.ImageBlock, wit.AudioBlock:
		*abi.Payload[media](&lowered) = media{abi.NewList(from.Data), abi.NewString(from.MIMEType)}
	case wit.LinkBlock:
		*abi.Payload[resourceDefinition](&lowered) = lowerResource(from.Link)
	case wit.EmbeddedBlock:
		*abi.Payload[resourceContents](&lowered) = lowerContents(from.Embedded)
	}
	return content{lowered, abi.OptionalString(from.Extra)}
}

type cacheHint struct {
	milliseconds uint64
	forEveryone  bool
}

func lowerCacheHint(from wit.CacheHint) abi.Option[cacheHint] {
	return abi.Option[cacheHint]{IsSome: from.Milliseconds > 0, Value: cacheHint{from.Milliseconds, from.ForEveryone}}
}

type toolResult struct {
	content    abi.List[content]
	structured optionalText
	isError    bool
	extra      optionalText
}

func lowerToolResult(from wit.ToolResult) toolResult {
	return toolResult{
		content:    abi.MapList(from.Content, lowerContent),
		structured: abi.OptionalString(from.Structured),
		isError:    from.IsError,
		extra:      abi.OptionalString(from.Extra),
	}
}

type readResult struct {
	contents abi.List[resourceContents]
	cache    abi.Option[cacheHint]
	extra    optionalText
}

func lowerReadResult(from wit.ReadResult) readResult {
	return readResult{contents: abi.MapList(from.Contents, lowerContents), cache: lowerCacheHint(from.Cache)}
}

type message struct {
	// The enum role has the cases user and assistant.
	fromAssistant bool
	content       content
}

type promptResult struct {
	description optionalText
	messages    abi.List[message]
	extra       optionalText
}

func lowerPromptResult(from []wit.Message) promptResult {
	return promptResult{messages: abi.MapList(from, func(from wit.Message) message {
		return message{from.FromAssistant, lowerContent(from.Content)}
	})}
}

type suggestions struct {
	values abi.List[text]
	total  abi.Option[uint32]
}

func lowerSuggestions(values []string) suggestions {
	return suggestions{values: abi.MapList(values, abi.NewString)}
}

type failure struct {
	kind    wit.ErrorKind
	message text
	data    optionalText
}

func lowerFailure(from wit.Failure) failure {
	return failure{kind: from.Kind, message: abi.NewString(from.Message)}
}

type inputRequest struct {
	key    text
	kind   wit.InputKind
	params text
}

type question struct {
	requests abi.List[inputRequest]
	state    optionalText
}

type interruption = abi.Variant[[unsafe.Sizeof(failure{}) / abi.WordSize]abi.Word]

func lowerInterruption(from wit.Interruption) interruption {
	lowered := interruption{Case: uint8(from.Kind)}
	switch from.Kind {
	case wit.Ask:
		requests := abi.MapList(from.Requests, func(from wit.InputRequest) inputRequest {
			return inputRequest{abi.NewString(from.Key), from.Kind, abi.NewString(from.Params)}
		})
		*abi.Payload[question](&lowered) = question{requests, abi.OptionalString(from.State)}
	case wit.ContinueAsTask:
		*abi.Payload[optionalText](&lowered) = abi.OptionalString(from.State)
	case wit.Fail:
		*abi.Payload[failure](&lowered) = lowerFailure(from.Failure)
	}
	return lowered
}
