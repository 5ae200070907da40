/* Write Toolbay plugins in C.
 *
 * A plugin defines `toolbay_this_plugin`, which lists its tools. Text is UTF-8. Whatever a function
 * here returns lasts until the call ends, and is then freed for you.
 */

#ifndef TOOLBAY_H
#define TOOLBAY_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define TOOLBAY_PRINTF __attribute__((format(printf, 1, 2)))

/* Reading arguments */

/* One JSON value, as it stands in a text. `text` is NULL for a value that is missing. */
typedef struct {
    const char *text;
    size_t length;
} toolbay_json;

/* A member of an object, or an item of a list. Either is missing if there is no such thing. */
toolbay_json toolbay_member(toolbay_json object, const char *name);
toolbay_json toolbay_item(toolbay_json list, size_t position);

/* The first item of a list for a missing `item`, and else the one after `item`. */
toolbay_json toolbay_next_item(toolbay_json list, toolbay_json item);

bool toolbay_is_null(toolbay_json value);

/* The string that a value holds. NULL if it is none, or has a NUL in it, which C would take for its end. */
const char *toolbay_string(toolbay_json value);

/* As `toolbay_string`, but with the length in bytes, and so with any NUL. */
const char *toolbay_bytes(toolbay_json value, size_t *length);

/* Each returns false, and leaves `*out` as it was, if the value is not exactly one of its type. */
bool toolbay_integer(toolbay_json value, int64_t *out);
bool toolbay_number(toolbay_json value, double *out);
bool toolbay_boolean(toolbay_json value, bool *out);

/* Writing results */

/* Adds a block of text to the result. */
void toolbay_text(const char *format, ...) TOOLBAY_PRINTF;

/* Adds a block of text, and makes the result an error that the model reads. */
void toolbay_error(const char *format, ...) TOOLBAY_PRINTF;

/* Sets the structured content, which must be a JSON object. Put strings in with `toolbay_quote`. */
void toolbay_structured(const char *format, ...) TOOLBAY_PRINTF;

/* A string as JSON, with its quotes. */
const char *toolbay_quote(const char *text);

/* The host */

/* The value that the operator gave an option, or else its default, or else NULL. */
const char *toolbay_option(const char *name);

/* Reports progress, if the client asked for it. */
void toolbay_progress(double done, double total, const char *message);

typedef enum { TOOLBAY_PLUGIN, TOOLBAY_CALLER } toolbay_scope;

/* Reads an entry of the store into `*value`, which is NULL if there is none. The SDKs of other
 * languages keep JSON there. On a failure, both functions call `toolbay_error` and return false. */
bool toolbay_store_get(toolbay_scope scope, const char *key, const char **value);

/* Writes an entry, or with NULL removes it. */
bool toolbay_store_set(toolbay_scope scope, const char *key, const char *value);

/* Defining the plugin. Each list ends with `{0}`. */

/* Turns JSON that is written in the source into a string. */
#define TOOLBAY_JSON(...) #__VA_ARGS__

typedef enum { TOOLBAY_UNSAID, TOOLBAY_READ_ONLY, TOOLBAY_ADDS, TOOLBAY_DESTRUCTIVE } toolbay_effect;

typedef struct {
    const char *name;
    const char *description;
    /* A JSON Schema of an object, which the host checks the arguments against. NULL for no arguments. */
    const char *input_schema;
    /* A JSON Schema that the host checks the structured content against, or NULL. */
    const char *output_schema;
    toolbay_effect effect;
    void (*run)(toolbay_json arguments);
} toolbay_tool;

typedef struct {
    const char *name;
    const char *description;
    const char *default_value;
    bool required;
} toolbay_option_definition;

/* Something that only the operator can grant. Set one of the first four, and the reason. */
typedef struct {
    /* The path at which a folder of the operator's choice appears, for reading or for writing too. */
    const char *read;
    const char *write;
    /* The name of an environment variable, or of one that holds a secret. */
    const char *env;
    const char *reveal;
    const char *reason;
} toolbay_request;

typedef struct {
    const char *version;
    /* How to use the plugin, for the model. */
    const char *instructions;
    const toolbay_tool *tools;
    const toolbay_option_definition *options;
    const toolbay_request *requests;
    /* Whether each instance gets an empty `/tmp` of its own. */
    bool tmp;
} toolbay_plugin;

extern const toolbay_plugin toolbay_this_plugin;

/* Testing, without WebAssembly */

#ifndef __wasm__

typedef struct {
    /* The blocks of text, with a line break between. With none, the structured content. */
    const char *text;
    const char *structured;
    bool is_error;
} toolbay_result;

/* Calls a tool with arguments that nothing has checked. The result lasts until the next call. */
toolbay_result toolbay_test_call(const char *tool, const char *arguments);

/* Sets an option, as the operator would. */
void toolbay_test_set_option(const char *name, const char *value);

#endif

#ifdef __cplusplus
}
#endif

#endif
