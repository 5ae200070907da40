/* A stand-in for the host, so that a test runs a plugin's tools without WebAssembly. */

#include "toolbay_call.h"

#ifndef __wasm__

#include <stdlib.h>
#include <string.h>

/* An option, or an entry of the store. A later one hides an earlier one with its key. */
typedef struct entry {
    struct entry *earlier;
    bool is_removed;
    /* The key and then the value, each with its NUL. */
    char texts[];
} entry;

static entry *options;
static entry *scopes[2];

static void put(entry **entries, const char *key, const char *value) {
    size_t key_size = strlen(key) + 1;
    size_t value_size = value ? strlen(value) + 1 : 0;
    entry *added = malloc(sizeof(entry) + key_size + value_size);
    if (!added) {
        abort();
    }
    added->earlier = *entries;
    added->is_removed = !value;
    memcpy(added->texts, key, key_size);
    if (value) {
        memcpy(added->texts + key_size, value, value_size);
    }
    *entries = added;
}

static const char *find(const entry *entries, const char *key) {
    for (const entry *found = entries; found; found = found->earlier) {
        if (strcmp(found->texts, key) == 0) {
            return found->is_removed ? NULL : found->texts + strlen(key) + 1;
        }
    }
    return NULL;
}

void toolbay_test_set_option(const char *name, const char *value) {
    put(&options, name, value);
}

const char *toolbay_option(const char *name) {
    const char *value = find(options, name);
    for (const toolbay_option_definition *option = toolbay_this_plugin.options; option && option->name; option++) {
        if (!value && strcmp(option->name, name) == 0) {
            value = option->default_value;
        }
    }
    return value;
}

void toolbay_progress(double done, double total, const char *message) {
    (void)done, (void)total, (void)message;
}

bool toolbay_store_get(toolbay_scope scope, const char *key, const char **value) {
    *value = find(scopes[scope], key);
    return true;
}

bool toolbay_store_set(toolbay_scope scope, const char *key, const char *value) {
    put(&scopes[scope], key, value);
    return true;
}

toolbay_result toolbay_test_call(const char *tool, const char *arguments) {
    /* These may be part of the result before, which the run frees. */
    entry *copy = NULL;
    put(&copy, tool, arguments + strspn(arguments, " \t\r\n"));
    const char *given = find(copy, tool);
    const toolbay_outcome *outcome = toolbay_run(copy->texts, strlen(tool), (toolbay_json){given, strlen(given)});
    free(copy);
    const char *text = outcome->structured ? outcome->structured : "";
    for (const toolbay_block *block = outcome->first; block; block = block->next) {
        text = block == outcome->first ? block->text : toolbay_format("%s\n%s", text, block->text);
    }
    return (toolbay_result){.text = text, .structured = outcome->structured, .is_error = outcome->is_error};
}

#endif
