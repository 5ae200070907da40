/* One call: its memory, and the result that it builds. */

#include "toolbay_call.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct allocation {
    struct allocation *earlier;
    max_align_t bytes[];
} allocation;

static allocation *latest;
static toolbay_outcome outcome;

void *toolbay_allocate(size_t size) {
    allocation *added = size < SIZE_MAX - sizeof(allocation) ? calloc(1, sizeof(allocation) + size) : NULL;
    if (!added) {
        fputs("out of memory\n", stderr);
        abort();
    }
    added->earlier = latest;
    latest = added;
    return added->bytes;
}

const char *toolbay_copy(const void *bytes, size_t length) {
    char *copy = toolbay_allocate(length + 1);
    return length ? memcpy(copy, bytes, length) : copy;
}

static toolbay_block format_block(const char *format, va_list values) {
    va_list measured;
    va_copy(measured, values);
    int length = vsnprintf(NULL, 0, format, measured);
    va_end(measured);
    if (length < 0) {
        fprintf(stderr, "cannot format \"%s\"\n", format);
        abort();
    }
    char *text = toolbay_allocate((size_t)length + 1);
    vsnprintf(text, (size_t)length + 1, format, values);
    return (toolbay_block){.text = text, .length = (size_t)length};
}

const char *toolbay_format(const char *format, ...) {
    va_list values;
    va_start(values, format);
    const char *text = format_block(format, values).text;
    va_end(values);
    return text;
}

static void add_block(const char *format, va_list values) {
    toolbay_block *block = toolbay_allocate(sizeof *block);
    *block = format_block(format, values);
    if (outcome.last) {
        outcome.last->next = block;
    } else {
        outcome.first = block;
    }
    outcome.last = block;
    outcome.count++;
}

void toolbay_text(const char *format, ...) {
    va_list values;
    va_start(values, format);
    add_block(format, values);
    va_end(values);
}

void toolbay_error(const char *format, ...) {
    va_list values;
    va_start(values, format);
    add_block(format, values);
    va_end(values);
    outcome.is_error = true;
}

void toolbay_structured(const char *format, ...) {
    va_list values;
    va_start(values, format);
    outcome.structured = format_block(format, values).text;
    va_end(values);
}

const toolbay_outcome *toolbay_run(const char *name, size_t name_length, toolbay_json arguments) {
    while (latest) {
        allocation *earlier = latest->earlier;
        free(latest);
        latest = earlier;
    }
    outcome = (toolbay_outcome){0};
    const char *wanted = toolbay_copy(name, name_length);
    for (const toolbay_tool *tool = toolbay_this_plugin.tools; tool && tool->name; tool++) {
        if (strcmp(tool->name, wanted) == 0) {
            tool->run(arguments);
            return &outcome;
        }
    }
    toolbay_error("There is no tool %s.", wanted);
    return &outcome;
}
