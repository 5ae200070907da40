"""What runs in the child process of `trial`. It answers with one JSON object on standard output."""

import json
import os
import sys
from pathlib import Path
from typing import NoReturn

from . import fallback, guard, plugin


def main(sdk: str, root: str, packages: str, job: str, *arguments: str) -> NoReturn:
    answer = os.fdopen(os.dup(1), "w", encoding="utf-8")
    # What the project prints goes with its errors, which nobody reads.
    os.dup2(2, 1)
    # This is the order in which a component looks for modules.
    sys.path.remove(sdk)
    sys.path += [root, packages, sdk]
    guard.install(caches=Path(packages).parent)
    if job == "plugin":
        outcome = plugin.load(Path(root), *arguments)
    else:
        outcome = fallback.try_without(list(arguments))
    json.dump(outcome, answer)
    answer.flush()
    # The project's threads and exit handlers are not waited for.
    os._exit(0)
