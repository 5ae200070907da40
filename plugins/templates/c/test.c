/* Run with `make check`. */

#include "toolbay.h"

#include <assert.h>
#include <string.h>

int main(void) {
    toolbay_result result = toolbay_test_call("greet", TOOLBAY_JSON({"name": "Ada"}));
    assert(strcmp(result.text, "Hello, Ada!") == 0);
    return 0;
}
