/* The component's exports and imports. The bindings free whatever an export returns, so all of that is
 * copied into memory of its own. */

#include "toolbay_call.h"

#ifdef __wasm__

#include "toolbay_wit.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef toolbay_wit_string_t string;
typedef toolbay_wit_option_string_t optional_string;
typedef toolbay_plugin_definitions_plugin_manifest_t manifest;

/* The bindings call this to pull in an object that has the world's types. `toolbay build` adds those itself. */
void __component_type_object_force_link_toolbay_wit(void) {} // NOLINT(bugprone-reserved-identifier)

/* Zeroed room for a list. The bindings do not free an empty one. */
static void *new_list(size_t count, size_t item_size) {
    void *items = count ? calloc(count, item_size) : NULL;
    if (count && !items) {
        abort();
    }
    return items;
}

static string owned_bytes(const char *text, size_t length) {
    uint8_t *bytes = new_list(length, 1);
    return (string){.ptr = length ? memcpy(bytes, text, length) : bytes, .len = length};
}

static string owned(const char *text) {
    return owned_bytes(text, text ? strlen(text) : 0);
}

static optional_string owned_if_any(const char *text) {
    return (optional_string){.is_some = text != NULL, .val = owned(text)};
}

static string borrowed(const char *text) {
    return (string){.ptr = (uint8_t *)text, .len = text ? strlen(text) : 0};
}

/* Copies a string that the host has given, and frees that. */
static const char *taken(string *given) {
    const char *copy = toolbay_copy(given->ptr, given->len);
    toolbay_wit_string_free(given);
    return copy;
}

static const char *annotations_of(toolbay_effect effect) {
    switch (effect) {
    case TOOLBAY_READ_ONLY:
        return "{\"annotations\":{\"readOnlyHint\":true}}";
    case TOOLBAY_ADDS:
        return "{\"annotations\":{\"destructiveHint\":false}}";
    case TOOLBAY_DESTRUCTIVE:
        return "{\"annotations\":{\"destructiveHint\":true}}";
    default:
        return NULL;
    }
}

static void describe_tools(manifest *described) {
    const toolbay_tool *tools = toolbay_this_plugin.tools;
    size_t count = 0;
    while (tools && tools[count].name) {
        count++;
    }
    toolbay_plugin_definitions_tool_definition_t *definitions = new_list(count, sizeof *definitions);
    for (size_t at = 0; at < count; at++) {
        if (!tools[at].run) {
            (void)fputs(toolbay_format("the tool %s has no .run\n", toolbay_quote(tools[at].name)), stderr);
            abort();
        }
        const char *schema = tools[at].input_schema;
        definitions[at].name = owned(tools[at].name);
        definitions[at].description = owned_if_any(tools[at].description);
        definitions[at].input_schema = owned(schema ? schema : "{\"type\":\"object\",\"properties\":{}}");
        definitions[at].output_schema.is_some = tools[at].output_schema != NULL;
        definitions[at].output_schema.val = owned(tools[at].output_schema);
        definitions[at].extra.is_some = annotations_of(tools[at].effect) != NULL;
        definitions[at].extra.val = owned(annotations_of(tools[at].effect));
    }
    described->offer.tools.ptr = definitions;
    described->offer.tools.len = count;
}

static void describe_options(manifest *described) {
    const toolbay_option_definition *options = toolbay_this_plugin.options;
    size_t count = 0;
    while (options && options[count].name) {
        count++;
    }
    toolbay_plugin_definitions_option_definition_t *definitions = new_list(count, sizeof *definitions);
    for (size_t at = 0; at < count; at++) {
        definitions[at].name = owned(options[at].name);
        definitions[at].description = owned(options[at].description);
        definitions[at].default_value = owned_if_any(options[at].default_value);
        definitions[at].required = options[at].required;
    }
    described->options.ptr = definitions;
    described->options.len = count;
}

/* The WIT has no case for `reveal`, which goes into the manifest's `extra`. */
static void describe_requests(manifest *described) {
    const toolbay_request *requests = toolbay_this_plugin.requests;
    size_t count = 0;
    size_t reveals = 0;
    for (; requests && (requests[count].read || requests[count].write || requests[count].env || requests[count].reveal);
         count++) {
        reveals += requests[count].reveal != NULL;
    }
    toolbay_plugin_definitions_access_request_t *asked = new_list(count - reveals, sizeof *asked);
    described->requests.ptr = asked;
    described->requests.len = count - reveals;
    const char *added = "";
    for (size_t at = 0; at < count; at++) {
        const toolbay_request *request = &requests[at];
        const char *reason = request->reason ? request->reason : "";
        if (request->reveal) {
            const char *variable = toolbay_quote(request->reveal);
            added = toolbay_format("%s%s{\"reveal\":%s,\"reason\":%s}", added, *added ? "," : "", variable,
                                   toolbay_quote(reason));
            continue;
        }
        if (request->read) {
            asked->access.tag = TOOLBAY_PLUGIN_DEFINITIONS_ACCESS_READ;
            asked->access.val.read = owned(request->read);
        } else if (request->write) {
            asked->access.tag = TOOLBAY_PLUGIN_DEFINITIONS_ACCESS_WRITE;
            asked->access.val.write = owned(request->write);
        } else {
            asked->access.tag = TOOLBAY_PLUGIN_DEFINITIONS_ACCESS_ENV;
            asked->access.val.env = owned(request->env);
        }
        asked->reason = owned(reason);
        asked++;
    }
    const char *tmp = toolbay_this_plugin.tmp ? "true" : "false";
    described->extra.is_some = true;
    described->extra.val = owned(toolbay_format("{\"requests\":[%s],\"tmp\":%s}", added, tmp));
}

void exports_toolbay_plugin_manifest_describe(manifest *described) {
    *described = (manifest){
        .version = owned(toolbay_this_plugin.version ? toolbay_this_plugin.version : "0.0.0"),
        .instructions = owned_if_any(toolbay_this_plugin.instructions),
    };
    describe_tools(described);
    describe_options(described);
    describe_requests(described);
}

bool exports_toolbay_plugin_tools_call(string *name, string *arguments,
                                       exports_toolbay_plugin_tools_tool_result_t *result,
                                       exports_toolbay_plugin_tools_interruption_t *interruption) {
    (void)interruption;
    const toolbay_json given = {(const char *)arguments->ptr, arguments->len};
    const toolbay_outcome *outcome = toolbay_run((const char *)name->ptr, name->len, given);
    toolbay_plugin_types_content_t *content = new_list(outcome->count, sizeof *content);
    *result = (exports_toolbay_plugin_tools_tool_result_t){
        .content = {.ptr = content, .len = outcome->count},
        .structured = {.is_some = outcome->structured != NULL, .val = owned(outcome->structured)},
        .is_error = outcome->is_error,
    };
    const toolbay_block *block = outcome->first;
    for (size_t at = 0; at < outcome->count; at++, block = block->next) {
        content[at].block.tag = TOOLBAY_PLUGIN_TYPES_BLOCK_TEXT;
        content[at].block.val.text = owned_bytes(block->text, block->length);
    }
    toolbay_wit_string_free(name);
    toolbay_wit_string_free(arguments);
    return true;
}

const char *toolbay_option(const char *name) {
    string wanted = borrowed(name);
    string value;
    return toolbay_plugin_context_get_option(&wanted, &value) ? taken(&value) : NULL;
}

void toolbay_progress(double done, double total, const char *message) {
    string text = borrowed(message);
    toolbay_plugin_notify_progress(done, &total, message ? &text : NULL);
}

static toolbay_plugin_store_scope_t scope_of(toolbay_scope scope) {
    return scope == TOOLBAY_CALLER ? TOOLBAY_PLUGIN_STORE_SCOPE_CALLER : TOOLBAY_PLUGIN_STORE_SCOPE_PLUGIN;
}

/* Every case of the error holds a sentence, in the same place. */
static bool fail_with(toolbay_plugin_store_store_error_t *error) {
    toolbay_error("%s", taken(&error->val.full));
    return false;
}

bool toolbay_store_get(toolbay_scope scope, const char *key, const char **value) {
    string wanted = borrowed(key);
    toolbay_wit_option_list_u8_t found;
    toolbay_plugin_store_store_error_t error;
    *value = NULL;
    if (!toolbay_plugin_store_get(scope_of(scope), &wanted, &found, &error)) {
        return fail_with(&error);
    }
    if (found.is_some) {
        *value = taken(&(string){.ptr = found.val.ptr, .len = found.val.len});
    }
    return true;
}

bool toolbay_store_set(toolbay_scope scope, const char *key, const char *value) {
    string wanted = borrowed(key);
    toolbay_plugin_store_store_error_t error;
    if (!value) {
        return toolbay_plugin_store_delete(scope_of(scope), &wanted, &error) || fail_with(&error);
    }
    toolbay_wit_list_u8_t bytes = {.ptr = (uint8_t *)value, .len = strlen(value)};
    return toolbay_plugin_store_set(scope_of(scope), &wanted, &bytes, NULL, &error) || fail_with(&error);
}

#endif
