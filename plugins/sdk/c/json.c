/* Finding values in JSON text. The host has checked the text, so nothing here reports a syntax error.
 * Still, no function reads beyond the text that it is given. */

#include "toolbay_call.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* From here on, a number with a point or an exponent may have been rounded as it was read. */
static const double LEAST_INEXACT = 9007199254740992.0;
static const toolbay_json MISSING = {0};

static bool is_one_of(char character, const char *set) {
    return character && strchr(set, character);
}

/* The value that starts at `at`, after any spaces and separators. It is missing at a closing bracket. */
static toolbay_json value_at(const char *at, const char *end) {
    while (at < end && is_one_of(*at, " \t\r\n,:")) {
        at++;
    }
    const char *start = at;
    size_t depth = 0;
    bool in_string = false;
    for (; at < end; at++) {
        if (in_string && *at == '\\' && at + 1 < end) {
            at++;
        } else if (*at == '"') {
            in_string = !in_string;
        } else if (in_string) {
            continue;
        } else if (is_one_of(*at, "[{")) {
            depth++;
        } else if (depth > 0 && is_one_of(*at, "]}")) {
            depth--;
        } else if (depth == 0 && is_one_of(*at, " \t\r\n,:]}")) {
            break;
        }
    }
    return at > start ? (toolbay_json){start, (size_t)(at - start)} : MISSING;
}

static bool starts_with(toolbay_json value, const char *first_characters) {
    return value.length > 0 && is_one_of(value.text[0], first_characters);
}

/* An object is read like a list of its names and values in turn. */
static toolbay_json next_part(toolbay_json whole, toolbay_json part) {
    return value_at(part.text ? part.text + part.length : whole.text + 1, whole.text + whole.length);
}

toolbay_json toolbay_next_item(toolbay_json list, toolbay_json item) {
    return starts_with(list, "[") ? next_part(list, item) : MISSING;
}

toolbay_json toolbay_item(toolbay_json list, size_t position) {
    toolbay_json item = toolbay_next_item(list, MISSING);
    for (; item.text && position > 0; position--) {
        item = toolbay_next_item(list, item);
    }
    return item;
}

static bool is_exactly(toolbay_json value, const char *text) {
    return value.text && value.length == strlen(text) && memcmp(value.text, text, value.length) == 0;
}

static bool is_name(toolbay_json quoted, const char *name) {
    if (!memchr(quoted.text, '\\', quoted.length)) {
        return quoted.length >= 2 && is_exactly((toolbay_json){quoted.text + 1, quoted.length - 2}, name);
    }
    const char *decoded = toolbay_string(quoted);
    return decoded && strcmp(decoded, name) == 0;
}

toolbay_json toolbay_member(toolbay_json object, const char *name) {
    toolbay_json key = starts_with(object, "{") ? next_part(object, MISSING) : MISSING;
    while (key.text) {
        toolbay_json value = next_part(object, key);
        if (!value.text || is_name(key, name)) {
            return value;
        }
        key = next_part(object, value);
    }
    return MISSING;
}

bool toolbay_is_null(toolbay_json value) {
    return is_exactly(value, "null");
}

/* The four digits of a `\u` escape that starts at `at`. */
static uint32_t escaped_unit(const char *at) {
    const char digits[] = {at[2], at[3], at[4], at[5], 0};
    return (uint32_t)strtoul(digits, NULL, 16) & 0xFFFF;
}

static char *write_utf8(char *out, uint32_t point) {
    static const unsigned char LEADS[] = {0x00, 0xC0, 0xE0, 0xF0};
    int following = (point >= 0x80) + (point >= 0x800) + (point >= 0x10000);
    *out++ = (char)(LEADS[following] | point >> 6 * following);
    while (following-- > 0) {
        *out++ = (char)(0x80 | (point >> 6 * following & 0x3F));
    }
    return out;
}

const char *toolbay_bytes(toolbay_json value, size_t *length) {
    static const char LETTERS[] = "bfnrt";
    static const char CONTROLS[] = "\b\f\n\r\t";
    if (!starts_with(value, "\"")) {
        return NULL;
    }
    char *text = toolbay_allocate(value.length);
    char *out = text;
    const char *end = value.text + value.length - 1;
    for (const char *at = value.text + 1; at < end;) {
        if (*at != '\\') {
            *out++ = *at++;
        } else if (at[1] != 'u' || end - at < 6) {
            *out++ = *(is_one_of(at[1], LETTERS) ? CONTROLS + (strchr(LETTERS, at[1]) - LETTERS) : at + 1);
            at += 2;
        } else {
            uint32_t point = escaped_unit(at);
            at += 6;
            if ((point & 0xFC00) == 0xD800 && end - at >= 6) {
                point = 0x10000 + ((point & 0x3FF) << 10 | (escaped_unit(at) & 0x3FF));
                at += 6;
            }
            out = write_utf8(out, point);
        }
    }
    *length = (size_t)(out - text);
    return text;
}

const char *toolbay_string(toolbay_json value) {
    size_t length = 0;
    const char *text = toolbay_bytes(value, &length);
    return text && strlen(text) == length ? text : NULL;
}

bool toolbay_number(toolbay_json value, double *out) {
    if (!starts_with(value, "-0123456789")) {
        return false;
    }
    *out = strtod(toolbay_copy(value.text, value.length), NULL);
    return true;
}

bool toolbay_integer(toolbay_json value, int64_t *out) {
    double number = 0;
    if (!toolbay_number(value, &number)) {
        return false;
    }
    char *rest = NULL;
    errno = 0;
    long long integer = strtoll(toolbay_copy(value.text, value.length), &rest, 10);
    if (*rest == 0 && errno == 0) {
        *out = integer;
        return true;
    }
    /* JSON makes no difference between `5.0` and `5`. */
    if (number > -LEAST_INEXACT && number < LEAST_INEXACT && number == (double)(int64_t)number) {
        *out = (int64_t)number;
        return true;
    }
    return false;
}

bool toolbay_boolean(toolbay_json value, bool *out) {
    if (!is_exactly(value, "true") && !is_exactly(value, "false")) {
        return false;
    }
    *out = is_exactly(value, "true");
    return true;
}

const char *toolbay_quote(const char *text) {
    static const size_t LONGEST_ESCAPE = 6;
    if (!text) {
        return "null";
    }
    size_t length = strlen(text);
    char *quoted = toolbay_allocate(length < SIZE_MAX / 8 ? length * LONGEST_ESCAPE + 3 : SIZE_MAX);
    char *out = quoted;
    *out++ = '"';
    for (const char *at = text; *at; at++) {
        if ((unsigned char)*at < ' ' || is_one_of(*at, "\"\\")) {
            out += snprintf(out, LONGEST_ESCAPE + 1, "\\u%04x", (unsigned)*at);
        } else {
            *out++ = *at;
        }
    }
    *out = '"';
    return quoted;
}
