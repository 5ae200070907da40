#include "toolbay.h"

static void greet(toolbay_json arguments) {
    const char *name = toolbay_string(toolbay_member(arguments, "name"));
    if (!name) {
        toolbay_error("A name cannot have a NUL in it.");
        return;
    }
    toolbay_text("Hello, %s!", name);
}

static const toolbay_tool tools[] = {
    {
        .name = "greet",
        .description = "Greets someone by name.",
        .input_schema = TOOLBAY_JSON({
            "type": "object",
            "properties": {"name": {"type": "string", "description": "Who to greet."}},
            "required": ["name"]
        }),
        .effect = TOOLBAY_READ_ONLY,
        .run = greet,
    },
    {0},
};

const toolbay_plugin toolbay_this_plugin = {.version = "0.1.0", .tools = tools};
