"""Which world a plugin is built for.

The world is fixed before the plugin is imported, so its source has to tell. A plugin that calls no
tools does not import `toolbay:calls`, and so also runs on a host from before that package.
"""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from .project import Project

PLAIN = "toolbay:python/python"
WITH_CALLS = "toolbay:python/python-with-calls"

# A false match, as in a comment, only adds an import that is never called.
_USE_OF_CALLS = re.compile(
    rb"""
    \btoolbay\.calls\b
    | \brequests\.calls\(
    | \bfrom \s+ toolbay \s+ import \b (?: \s* \( [^)]* | (?: \\\r?\n | [^\n] )* ) \bcalls\b
    """,
    re.VERBOSE,
)


def of(project: Project) -> str:
    sources = (*_sources(project.root), *_sources(project.packages))
    calls_tools = any(_USE_OF_CALLS.search(source.read_bytes()) for source in sources)
    return WITH_CALLS if calls_tools else PLAIN


def _sources(root: Path) -> Iterator[Path]:
    """The modules under a folder, but for those that no component carries."""
    for folder, inner_folders, files in os.walk(root):
        if "pyvenv.cfg" in files:
            inner_folders.clear()
            continue
        inner_folders[:] = [name for name in inner_folders if _is_carried(name)]
        paths = (Path(folder, name) for name in files if name.endswith(".py"))
        yield from (path for path in paths if path.is_file())


def _is_carried(folder: str) -> bool:
    return not folder.startswith(".") and folder != "node_modules"
