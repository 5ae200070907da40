/* Uses each part of the C header. Its first tools are those of the table of awkward values. */

#include "toolbay.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

static int texts_returned;

static toolbay_json value_of(toolbay_json arguments) {
    return toolbay_member(arguments, "value");
}

/* A text with a NUL is no C string, so only its start can go back. */
static void text(toolbay_json arguments) {
    size_t length = 0;
    const char *bytes = toolbay_bytes(value_of(arguments), &length);
    const char *string = toolbay_string(value_of(arguments));
    texts_returned++;
    toolbay_text("%zu bytes", length);
    toolbay_structured("{\"value\":%s,\"start\":%s}", toolbay_quote(string), toolbay_quote(bytes));
}

static void calls(toolbay_json arguments) {
    (void)arguments;
    toolbay_text("%d", texts_returned);
}

static void integer(toolbay_json arguments) {
    int64_t value = 0;
    if (toolbay_integer(value_of(arguments), &value)) {
        toolbay_structured("{\"value\":%" PRId64 "}", value);
    } else {
        toolbay_error("That is not exactly a 64-bit integer.");
    }
}

static void number(toolbay_json arguments) {
    double value = 0;
    toolbay_number(value_of(arguments), &value);
    toolbay_structured("{\"value\":%.17g}", value);
}

static void flag(toolbay_json arguments) {
    bool value = false;
    toolbay_boolean(value_of(arguments), &value);
    toolbay_structured("{\"value\":%s}", value ? "true" : "false");
}

static void data(toolbay_json arguments) {
    toolbay_json value = value_of(arguments);
    toolbay_structured("%.*s", (int)value.length, value.text);
}

static void surroundings(toolbay_json arguments) {
    (void)arguments;
    char line[16] = "";
    FILE *granted = fopen("/data/a.txt", "r");
    FILE *temporary = fopen("/tmp/a.txt", "w");
    toolbay_progress(1, 2, "looking");
    toolbay_text("%s", toolbay_option("units"));
    toolbay_text("%s %s", getenv("PLAIN"), getenv("SECRET"));
    toolbay_text("%s", granted && fgets(line, sizeof line, granted) ? line : "no file");
    toolbay_text("%s", temporary ? "a temporary file" : "no temporary file");
}

/* Returns an entry, and then replaces or removes it. */
static void exchange(toolbay_json arguments) {
    const char *key = toolbay_string(toolbay_member(arguments, "key"));
    const char *old = NULL;
    if (toolbay_store_get(TOOLBAY_PLUGIN, key, &old) &&
        toolbay_store_set(TOOLBAY_PLUGIN, key, toolbay_string(value_of(arguments)))) {
        toolbay_text("%s", old ? old : "missing");
    }
}

#define TOOL(function, schema)                                                                                         \
    {                                                                                                                  \
        .name = #function, .description = "A tool.", .effect = TOOLBAY_READ_ONLY, .run = (function),                   \
        .input_schema = "{\"type\":\"object\",\"properties\":{\"value\":" schema "}}"                                  \
    }

static const toolbay_tool tools[] = {
    TOOL(text, "{\"type\":\"string\"}"),
    TOOL(integer, "{\"type\":\"integer\"}"),
    TOOL(number, "{\"type\":\"number\"}"),
    TOOL(flag, "{\"type\":\"boolean\"}"),
    TOOL(data, "{\"type\":\"object\",\"properties\":{}}"),
    TOOL(exchange, "{\"type\":\"string\"}"),
    {.name = "calls", .description = "A tool.", .effect = TOOLBAY_ADDS, .run = calls},
    {.name = "surroundings", .description = "A tool.", .effect = TOOLBAY_DESTRUCTIVE, .run = surroundings},
    {0},
};

static const toolbay_option_definition options[] = {
    {.name = "units", .description = "The units.", .default_value = "metric"},
    {0},
};

static const toolbay_request requests[] = {
    {.reveal = "SECRET", .reason = "To say \"it\"."},
    {.read = "/data", .reason = "To read."},
    {.env = "PLAIN", .reason = "To say it."},
    {0},
};

const toolbay_plugin toolbay_this_plugin = {
    .instructions = "Returns what it is given.", .tools = tools, .options = options, .requests = requests, .tmp = true};
