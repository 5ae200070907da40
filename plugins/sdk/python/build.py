"""Builds the project in the working folder: `python3 build.py OUT.wasm`."""

import sys

if __name__ == "__main__":
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit(
            "error: building a plugin needs Python 3.11 or newer, and this is "
            + sys.version.split()[0]
            + ". Install one from https://www.python.org/downloads/ and put it first in PATH."
        )

    from toolbay_build import main

    sys.exit(main(sys.argv[1:]))
