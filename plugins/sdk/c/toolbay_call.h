/* What the SDK's own files share: the call that is running. */

#ifndef TOOLBAY_CALL_H
#define TOOLBAY_CALL_H

#include "toolbay.h"

typedef struct toolbay_block {
    const char *text;
    size_t length;
    struct toolbay_block *next;
} toolbay_block;

typedef struct {
    toolbay_block *first;
    toolbay_block *last;
    size_t count;
    const char *structured;
    bool is_error;
} toolbay_outcome;

/* Zeroed memory that lasts until the call ends. Running out of it ends the plugin. */
void *toolbay_allocate(size_t size);

/* A copy of some bytes, with a NUL after them. */
const char *toolbay_copy(const void *bytes, size_t length);

const char *toolbay_format(const char *format, ...) TOOLBAY_PRINTF;

/* Frees all that the call before has allocated, and runs a tool. */
const toolbay_outcome *toolbay_run(const char *name, size_t name_length, toolbay_json arguments);

#endif
