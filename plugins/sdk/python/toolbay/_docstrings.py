"""Descriptions from docstrings in the styles of Google, Sphinx and NumPy."""

import inspect
import re

_NAMES = "Args|Arguments|Parameters|Attributes"
_GOOGLE = re.compile(rf"^(?:{_NAMES}):\n((?:[ \t]+.*\n|\n)+)", re.MULTILINE)
_NUMPY = re.compile(rf"^(?:{_NAMES})\n-+\n((?:(?!.+\n-+\n).*\n)+)", re.MULTILINE)
_SPHINX = re.compile(r"^:(param|ivar|type) (?:[^:\n]* )?(\w+):(.*\n(?:[ \t]+.*\n)*)", re.MULTILINE)
_GOOGLE_ENTRY = re.compile(r"^([ \t]+)\**(\w+)(?: \(.*?\))?:(.*\n(?:\1[ \t]+.*\n)*)", re.MULTILINE)
_NUMPY_ENTRY = re.compile(r"^(\w+)(?: ?:.*)?\n((?:[ \t]+.*\n)+)", re.MULTILINE)


def parse(docstring: str | None) -> tuple[str | None, dict[str, str]]:
    """The description, and apart from it that of each parameter or attribute."""
    text = inspect.cleandoc(docstring or "") + "\n"
    entries = [(name, about) for tag, name, about in _SPHINX.findall(text) if tag != "type"]
    for section in _GOOGLE.findall(text):
        entries += [(name, about) for _, name, about in _GOOGLE_ENTRY.findall(section)]
    for section in _NUMPY.findall(text):
        entries += _NUMPY_ENTRY.findall(section)
    for style in (_SPHINX, _GOOGLE, _NUMPY):
        text = style.sub("", text)
    return text.strip() or None, {name: " ".join(about.split()) for name, about in entries}
