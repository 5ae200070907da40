/* Seeded property tests of the C header's JSON. They run under AddressSanitizer. */

#include "toolbay_call.h"

#include <assert.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static void echo(toolbay_json arguments) {
    toolbay_structured("%.*s", (int)arguments.length, arguments.text);
}

const toolbay_plugin toolbay_this_plugin = {.tools = (const toolbay_tool[]){{.name = "echo", .run = echo}, {0}}};

static uint64_t state = 13;

static uint64_t random_bits(void) {
    state = state * 6364136223846793005U + 1442695040888963407U;
    return state ^ state >> 29;
}

static size_t below(size_t limit) {
    return (size_t)(random_bits() >> 33) % limit;
}

static toolbay_json json_of(const char *text) {
    return (toolbay_json){text, strlen(text)};
}

static const char *random_text(void) {
    static const char *const PIECES[] = {"\"", "\\", "]", "}", "{", ",", ":", " ", "\n", "\x01", "a", "u", "é", "😀"};
    const char *text = "";
    for (size_t count = below(6); count > 0; count--) {
        text = toolbay_format("%s%s", text, PIECES[below(sizeof PIECES / sizeof *PIECES)]);
    }
    return text;
}

static void what_is_written_is_found_again(void) {
    const char *name = toolbay_format("name%s", random_text());
    const char *text = random_text();
    const int64_t integer = (int64_t)random_bits() >> below(64);
    const double number = (double)(int64_t)random_bits() / (double)(1 + below(1000));
    const char *decoy = toolbay_format("{%s:[%s]}", toolbay_quote(name), toolbay_quote(random_text()));
    const char *whole = toolbay_format("{\"decoy\" : %s, %s:[ %s,%" PRId64 " , %s,%.17g,null,true]}", decoy,
                                       toolbay_quote(name), toolbay_quote(text), integer, decoy, number);

    toolbay_json list = toolbay_member(json_of(whole), name);
    int64_t found_integer = 0;
    double found_number = 0;
    bool found_boolean = false;
    assert(strcmp(toolbay_string(toolbay_item(list, 0)), text) == 0);
    assert(toolbay_integer(toolbay_item(list, 1), &found_integer) && found_integer == integer);
    assert(toolbay_number(toolbay_item(list, 3), &found_number) && found_number == number);
    assert(toolbay_is_null(toolbay_item(list, 4)) && !toolbay_is_null(toolbay_item(list, 6)));
    assert(toolbay_boolean(toolbay_item(list, 5), &found_boolean) && found_boolean);
    assert(!toolbay_item(list, 6).text && !toolbay_member(json_of(whole), "nam").text);
}

/* The text is copied to a block of its exact size, so that the sanitizer sees a read beyond it. */
static void broken_text_is_not_overrun(void) {
    const char *text = toolbay_format("%s%s%s", below(2) ? "{" : "[", random_text(), random_text());
    const size_t length = strlen(text);
    char *exact = malloc(length);
    assert(exact);
    for (size_t at = 0; at < length; at++) {
        exact[at] = text[at];
    }
    const toolbay_json whole = {exact, length};
    const toolbay_json parts[] = {toolbay_member(whole, "a"), toolbay_item(whole, 0), toolbay_item(whole, 1)};
    for (size_t at = 0; at < sizeof parts / sizeof *parts; at++) {
        assert(!parts[at].text || parts[at].text + parts[at].length <= exact + length);
        toolbay_string(parts[at]);
    }
    free(exact);
}

static void escapes_and_whole_numbers_are_read_exactly(void) {
    assert(strcmp(toolbay_string(json_of("\"\\u00e9\\ud83d\\ude00\\u20AC\\t\\/\"")), "é😀€\t/") == 0);
    assert(!toolbay_string(json_of("\"a\\u0000\"")) && !toolbay_string(json_of("5")));
    int64_t integer = 0;
    assert(toolbay_integer(json_of("5.0"), &integer) && integer == 5);
    assert(toolbay_integer(json_of("-1e3"), &integer) && integer == -1000);
    const char *const inexact[] = {"5.5", "9007199254740993.0", "9223372036854775808", "\"5\""};
    for (size_t at = 0; at < sizeof inexact / sizeof *inexact; at++) {
        assert(!toolbay_integer(json_of(inexact[at]), &integer) && integer == -1000);
    }
}

int main(void) {
    for (int round = 0; round < 20000; round++) {
        what_is_written_is_found_again();
        broken_text_is_not_overrun();
        /* Starting a call frees what the round has allocated. */
        assert(toolbay_test_call("none", "{}").is_error);
    }
    escapes_and_whole_numbers_are_read_exactly();
    assert(strcmp(toolbay_test_call("echo", toolbay_test_call("echo", " {}").structured).text, "{}") == 0);
    return 0;
}
